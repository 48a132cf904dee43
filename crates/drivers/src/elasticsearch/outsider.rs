//! A pod that is no member cannot be drained. May it go as it is?

use trueup_plan::{Answer, PodRef};

use super::{
    ElasticsearchDriver, Error, NOT_A_MEMBER, SearchClient,
    cluster::{SearchCluster, SearchNode, keeps_its_data, node_of},
    upgrade::{self, ON_A_CLAIM},
};
use crate::{Namespace, RolledPod};

/// Where the makers' images and Bitnami's keep their data. They count only when no node can be asked.
const USUAL_PATHS: [&str; 4] = [
    "/usr/share/elasticsearch/data",
    "/usr/share/opensearch/data",
    "/bitnami/elasticsearch/data",
    "/bitnami/opensearch/data",
];

pub(super) struct Outsider<'a, N> {
    pub spec: &'a ElasticsearchDriver,
    pub namespace: &'a N,
    pub client: &'a SearchClient<'a, N>,
    pub cluster: &'a SearchCluster,
    pub reference: &'a PodRef,
    pub pod: &'a RolledPod,
}

impl<N: Namespace> Outsider<'_, N> {
    pub async fn verdict(&self) -> Result<Answer, Error> {
        Ok(match self.objection().await? {
            Some(Answer::No(why) | Answer::Refused(why)) => Answer::Indispensable(why),
            _ => Answer::No(NOT_A_MEMBER.into()),
        })
    }

    /// The answer to a drain, if the pod must stay.
    pub async fn objection(&self) -> Result<Option<Answer>, Error> {
        // Any primary that the cluster has lost could be on its disk.
        if let Some(shard) = self.cluster.shards.iter().find(|shard| shard.is_lost())
            && !self.keeps_its_data().await
        {
            let shard = shard.label();
            let why = format!("{NOT_A_MEMBER}, and may hold unassigned {shard}, which would be lost with the pod");
            return Ok(Some(Answer::No(why)));
        }
        Ok(self.downgrade().await?.map(Answer::Refused))
    }

    /// Why its replacement could never start. A pod that has not served may not have opened its data, and then going
    /// back is the cure.
    async fn downgrade(&self) -> Result<Option<String>, Error> {
        if self.pod.never_ready {
            return Ok(None);
        }
        let pods = self.namespace.set_pods().await?;
        Ok(match upgrade::downgrade_of_outsider(&self.pod.name, &self.cluster.nodes, &pods) {
            Some((present, older)) if self.keeps_its_data().await => Some(upgrade::refusal(present, older, ON_A_CLAIM)),
            _ => None,
        })
    }

    async fn keeps_its_data(&self) -> bool {
        let Self { spec, namespace, pod, .. } = *self;
        let own_word = async {
            let itself = SearchClient::at(namespace.pod(self.reference, spec.port).await?, spec, namespace);
            keeps_its_data(&itself, "_local", pod).await
        };
        match (own_word.await, likeness(self.cluster, &namespace.members(), pod)) {
            (Ok(persists), _) => persists,
            (Err(_), Some(node)) => keeps_its_data(self.client, &node.id, pod).await.unwrap_or(false),
            (Err(_), None) => false,
        }
    }
}

/// The node most likely to have the same data paths as this pod: one of its set, or else the elected manager.
fn likeness<'a>(cluster: &'a SearchCluster, members: &[RolledPod], pod: &RolledPod) -> Option<&'a SearchNode> {
    let set = |pod: &RolledPod| pod.name.rsplit_once('-').map(|(set, _)| set.to_owned());
    let mut siblings = members.iter().filter(|other| set(other) == set(pod));
    siblings.find_map(|other| node_of(&cluster.nodes, other)).or_else(|| cluster.nodes.iter().find(|n| n.is_elected()))
}

/// The verdict on a pod whose cluster doesn't answer. An error lets a crashing pod go, so that a fix can reach a
/// cluster that is down. That must not be how every emptyDir of the cluster is wiped.
pub(super) fn judge_unasked(pod: &RolledPod, error: Error) -> Result<Answer, Error> {
    if may_lose_data(pod) { Ok(Answer::Indispensable(with_risk(pod, error))) } else { Err(error) }
}

/// A failed drain suggests a waiver, so it has to say what that could cost.
pub(super) fn with_risk(pod: &RolledPod, error: Error) -> String {
    if may_lose_data(pod) {
        format!("{error}; its data is not known to be on a claim, and may be lost with the pod")
    } else {
        error.into()
    }
}

fn may_lose_data(pod: &RolledPod) -> bool {
    !pod.never_ready && !USUAL_PATHS.iter().any(|path| pod.persists(path))
}
