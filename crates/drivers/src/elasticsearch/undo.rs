//! The record of a change, and taking the change back.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use trueup_plan::{Answer, Ending};

use super::{
    ElasticsearchDriver, Error, SearchClient,
    allocator::{Unrecovered, unrecovered},
    changes::DrainChange,
    cluster::SearchCluster,
};
use crate::{LookupError, Namespace};

/// Each node that doesn't answer an undo costs a timeout.
pub(super) const MAX_WITNESSES: usize = 3;

/// A debt's record.
#[derive(Serialize, Deserialize)]
pub(crate) struct UndoRecord {
    #[serde(flatten)]
    pub(super) change: DrainChange,
    pub(super) connection: ElasticsearchDriver,
    /// The UUID of the cluster that was changed.
    pub(super) cluster: Option<String>,
    /// Other managers' addresses, for when it cannot be undone through the Service.
    #[serde(default)]
    pub(super) witnesses: Vec<IpAddr>,
}

/// The cluster that a change was made to, unless it is gone. The Service may have no pod left, or lead to a
/// replacement that is broken or has founded a cluster of its own, so other nodes are tried too.
pub(super) async fn find_cluster<'a, N: Namespace>(
    record: &UndoRecord,
    spec: &'a ElasticsearchDriver,
    namespace: &'a N,
) -> Result<Option<(SearchClient<'a, N>, SearchCluster)>, Error> {
    let is_it =
        |cluster: &SearchCluster| record.cluster.as_ref().zip(cluster.uuid.as_ref()).is_none_or(|(a, b)| a == b);
    let (mut failure, mut is_replaced) = (None, false);
    match SearchClient::connect(spec, namespace).await {
        Ok(client) => match SearchCluster::read(&client).await {
            Ok(cluster) if is_it(&cluster) => return Ok(Some((client, cluster))),
            Ok(_) => is_replaced = true,
            Err(error) => failure = Some(error),
        },
        Err(LookupError::Gone(_)) => {}
        Err(error) => failure = Some(error.into()),
    }

    let mut calls = 0;
    for ip in record
        .witnesses
        .iter()
        .copied()
        .chain(namespace.members().into_iter().filter_map(|pod| pod.ips.first().copied()))
    {
        let client = match namespace.pod_at(ip, spec.port).await {
            Ok(endpoint) => SearchClient::at(endpoint, spec, namespace),
            Err(LookupError::Gone(_)) => continue,
            Err(error) => return Err(failure.unwrap_or_else(|| error.into())),
        };
        match SearchCluster::read(&client).await {
            Ok(cluster) if is_it(&cluster) => return Ok(Some((client, cluster))),
            // After a rebuild, an old address may be anybody's.
            Err(error) if !is_replaced => failure = failure.or(Some(error)),
            _ => {}
        }
        calls += 1;
        if calls == MAX_WITNESSES {
            break;
        }
    }
    failure.map_or(Ok(None), Err)
}

pub(super) async fn take_back(
    client: &SearchClient<'_, impl Namespace>,
    cluster: &SearchCluster,
    change: &DrainChange,
    ending: Ending,
) -> Result<Answer, Error> {
    let Some(write) = change.undoing(cluster)? else { return Ok(Answer::Yes) };
    match (change, ending) {
        // The step is not over, and nobody else's may begin, until the shards are back.
        (DrainChange::Claim { .. }, Ending::Completed) => match unrecovered(client, cluster).await? {
            Some(Unrecovered::UnderWay { remaining }) => {
                return Ok(Answer::NotYet { remaining: Some(remaining.into()) });
            }
            Some(Unrecovered::Stuck(why)) => return Ok(Answer::Unrecovered(why)),
            None => {}
        },
        // The node would get its vote back, and then leave with it.
        (DrainChange::Unvote { id, leaves: true }, Ending::Completed) if cluster.has_node(id) => {
            return Ok(Answer::NotYet { remaining: None });
        }
        _ => {}
    }
    write.send(client).await?;
    // With no compare-and-swap, only reading back shows that it held.
    let is_undone = change.undoing(&SearchCluster::read(client).await?)?.is_none();
    Ok(if is_undone { Answer::Yes } else { Answer::Failed("somebody wrote the setting back".into()) })
}
