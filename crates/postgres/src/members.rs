//! The members' pods, with what Patroni last published on each. That can be a loop old.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use k8s_openapi::api::core::v1::Pod;
use kube_core::{ApiResource, ResourceExt};
use serde_json::json;
use trueup_api::postgres::Published;
use trueup_plan::{PodRef, Set};

use trueup_reconcile::{Io, Write};

use crate::{
    cluster::{Cluster, DATABASE, IN_STEP_LABEL, ROLE_LABEL},
    flow::Flow,
};

/// On a pod: the last versions of its files that it was waited on for.
pub const NUDGE: &str = "trueup.dev/files";

/// How long a replica may be without its stream and still serve reads. Each loses it for a moment in a switchover.
pub const GRACE: SignedDuration = SignedDuration::from_secs(15);

/// A wanted pod that exists.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub struct Member {
    pub pod: PodRef,
    pub is_ready: bool,
    pub node: Option<String>,
    /// Whether that node has stopped reporting, so that all else here is old.
    pub is_lost: bool,
    /// Whether its container keeps exiting, as it does when PostgreSQL outgrows the memory limit.
    pub is_crashing: bool,
    /// Whether its label sends the primary's clients to it.
    pub is_labelled_primary: bool,
    /// Whether its label lets it serve reads.
    pub is_labelled_in_step: bool,
    pub says: Published,
    pub image: String,
    /// What that name stood for on its node. Empty until it has started.
    pub image_id: String,
    /// The last line that its container printed when it last exited. It may hold anything, and so is not for a status.
    pub last_words: Option<String>,
    /// Its annotation [`NUDGE`].
    pub nudged: Option<String>,
}

/// A kubelet brings a pod's Secrets and ConfigMaps up to date about once a minute, and whenever the pod changes.
pub fn nudge(io: &mut Io<'_>, cluster: &Cluster, pod: &PodRef, last: Option<&String>, version: &str) -> Flow<()> {
    // Two changes may be under way at once.
    let mut versions: Vec<&str> = last.into_iter().flat_map(|last| last.split(',')).collect();
    if !versions.contains(&version) {
        versions.truncate(1);
        versions.insert(0, version);
        let patch = json!({"metadata": {"uid": pod.uid, "annotations": {NUDGE: versions.join(",")}}});
        let _only_saves_time =
            io.try_write(Write::patch(&ApiResource::erase::<Pod>(&()), &cluster.name.sibling(&pod.name), patch))?;
    }
    Ok(())
}

impl Member {
    pub fn all(sets: &[Set], pods: &BTreeMap<String, Pod>) -> Vec<Self> {
        let member = |(ordinal, pod): (u32, &trueup_plan::Pod)| {
            let live = pods.get(&pod.name)?;
            let mut statuses = live.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
            let container = statuses.find(|it| it.name == DATABASE);
            let exit = container.and_then(|it| it.last_state.as_ref()?.terminated.as_ref());
            Some(Self {
                pod: PodRef { name: pod.name.clone(), uid: pod.uid.clone(), ordinal },
                is_ready: pod.is_ready(),
                node: pod.node.clone(),
                is_lost: pod.is_on_lost_node(),
                is_crashing: pod.trouble.as_ref().is_some_and(|trouble| trouble.reason == "CrashLoopBackOff"),
                is_labelled_primary: live.labels().get(ROLE_LABEL).is_some_and(|role| role == "primary"),
                is_labelled_in_step: live.labels().contains_key(IN_STEP_LABEL),
                says: Published::of(live.annotations()),
                image: live
                    .spec
                    .iter()
                    .flat_map(|spec| &spec.containers)
                    .filter(|it| it.name == DATABASE)
                    .find_map(|it| it.image.clone())
                    .unwrap_or_default(),
                image_id: container.map(|it| it.image_id.clone()).unwrap_or_default(),
                last_words: exit.and_then(|exit| Some(exit.message.as_ref()?.lines().last()?.into())),
                nudged: live.annotations().get(NUDGE).cloned(),
            })
        };
        sets.iter().flat_map(Set::present).filter_map(member).collect()
    }

    /// Of two that say so, one is out of date, and clients are sent to both.
    pub fn primary(members: &[Self]) -> Option<&Self> {
        let mut leading = members.iter().filter(|member| member.leads());
        leading.next().filter(|_| leading.next().is_none())
    }

    /// Patroni 3 says master. The leader of a standby cluster counts too.
    pub fn leads(&self) -> bool {
        let is_primary = self.says.state == "running"
            && (self.follows_a_repository() || matches!(self.says.role.as_str(), "primary" | "master"));
        self.is_ready && self.is_labelled_primary && is_primary
    }

    pub fn follows_a_repository(&self) -> bool {
        self.says.role == "standby_leader"
    }

    /// From Patroni 4.1, one that doesn't stream is unready, so readiness doesn't tell.
    pub fn runs_as_replica(&self) -> bool {
        self.says.state == "running" && self.says.role == "replica"
    }

    pub fn is_cloning(&self) -> bool {
        self.says.state == "creating replica"
    }

    pub fn has_no_data(&self) -> bool {
        self.says.role == "uninitialized"
    }

    /// Patroni 3 adds the stage of a restart that failed.
    pub fn failed_to_start(&self) -> bool {
        self.is_crashing || self.says.state == "start failed" || self.says.state.starts_with("restart failed")
    }
}

#[cfg(test)]
impl Member {
    pub fn example(name: &str, says: serde_json::Value) -> Self {
        let says: Published = serde_json::from_value(says).unwrap();
        Self {
            pod: PodRef { name: name.into(), uid: name.into(), ordinal: 0 },
            is_ready: says.state == "running",
            node: None,
            is_lost: false,
            is_crashing: false,
            is_labelled_primary: says.role == "primary",
            is_labelled_in_step: false,
            says,
            image: String::new(),
            image_id: String::new(),
            last_words: None,
            nudged: None,
        }
    }
}
