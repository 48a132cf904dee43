//! How many pods each StatefulSet should have now. The engine gets it there, one pod at a time.

use kube_core::ResourceExt;
use trueup_plan::Set;

use crate::{cluster::Cluster, manifests::ChildKind, store::Store};

/// A StatefulSet of the cluster as it stands.
pub struct LiveSet {
    pub name: String,
    pub replicas: u32,
    /// Its pods, those that are shutting down included. Unknown until its controller has seen this generation.
    pub pods: Option<u32>,
}

impl LiveSet {
    pub fn all(store: &Store<'_>) -> Vec<Self> {
        let count = |number: &serde_json::Value| number.as_u64().and_then(|n| n.try_into().ok()).unwrap_or(0);
        let live = store.all(ChildKind::StatefulSet).map(|set| {
            let is_observed = set.data["status"]["observedGeneration"].as_i64() == set.metadata.generation;
            let pods = is_observed.then(|| count(&set.data["status"]["replicas"]));
            Self { name: set.name_any(), replicas: count(&set.data["spec"]["replicas"]), pods }
        });
        live.collect()
    }

    /// Whether it has been taken out of the spec, and nothing is left of it but its volumes.
    pub fn is_spent(&self, cluster: &Cluster) -> bool {
        let status = &cluster.status;
        (self.replicas, self.pods) == (0, Some(0))
            && asked_for(cluster, &self.name).is_none()
            && status.ledger.last_standing.as_ref() != Some(&self.name)
            && status.journal.steps.iter().all(|step| step.set != self.name)
    }
}

fn asked_for(cluster: &Cluster, name: &str) -> Option<u32> {
    cluster.spec.instances.iter().find(|set| cluster.stateful_set(set) == name).map(|set| set.replicas)
}

/// The spec's sets in its order, and then those that it no longer has.
fn names(cluster: &Cluster, live: &[LiveSet]) -> Vec<String> {
    let removed = live.iter().filter(|set| asked_for(cluster, &set.name).is_none()).map(|set| set.name.clone());
    cluster.spec.instances.iter().map(|set| cluster.stateful_set(set)).chain(removed).collect()
}

/// Each set with its count, in the order that they roll.
pub fn wanted(cluster: &Cluster, live: &[LiveSet]) -> Vec<(String, u32)> {
    let (status, names) = (&cluster.status, names(cluster, live));
    // Members that stopped earlier lack the last commits, and could win an election if they started first.
    let first = status.ledger.last_standing.as_ref().filter(|set| names.contains(set));
    // With no primary, nobody can tell which member has the newest data, so none is given up.
    let is_leaderless = status.postgres.primary.is_none() && status.journal.steps.is_empty();
    let count = |name: &String| {
        let asked = asked_for(cluster, name).unwrap_or(0);
        match first {
            _ if cluster.spec.pause => 0,
            Some(first) => u32::from(first == name),
            None if is_leaderless => {
                live.iter().find(|set| set.name == *name).map_or(asked, |set| set.replicas.max(asked))
            }
            None => asked,
        }
    };
    names.iter().map(|name| (name.clone(), count(name))).collect()
}

/// Whether these counts are the spec's, and no stage on the way there.
pub fn are_final(cluster: &Cluster, counts: &[(String, u32)]) -> bool {
    counts.iter().all(|(name, count)| asked_for(cluster, name) == Some(*count))
}

/// The name of every member that the spec asks for, or that a set still has.
pub fn member_names(cluster: &Cluster, live: &[LiveSet]) -> Vec<String> {
    names_below(cluster, live, |set| set.replicas)
}

/// The name of every pod that is a member, is about to be, or has yet to say that it leaves.
pub fn pod_names(cluster: &Cluster, live: &[LiveSet]) -> Vec<String> {
    // A pod above the count may be shutting down, though the set has not reported it yet.
    names_below(cluster, live, |set| set.pods.unwrap_or(set.replicas + 1).max(set.replicas))
}

fn names_below(cluster: &Cluster, live: &[LiveSet], present: fn(&LiveSet) -> u32) -> Vec<String> {
    let of_set = |name: String| {
        let present = live.iter().find(|set| set.name == name).map(present);
        (0..present.max(asked_for(cluster, &name)).unwrap_or(0)).map(move |ordinal| format!("{name}-{ordinal}"))
    };
    names(cluster, live).into_iter().flat_map(of_set).collect()
}

/// The set to start alone after a pause: the one whose pod was seen to be the primary with no other left.
pub fn last_standing(cluster: &Cluster, sets: &[Set], has_primary: bool, earlier: Option<String>) -> Option<String> {
    let holders: Vec<&Set> = sets.iter().flat_map(|set| set.pods.keys().map(move |_| set)).collect();
    match holders.as_slice() {
        [only] if has_primary && cluster.spec.pause && only.pods.contains_key(&0) => Some(only.name.clone()),
        [] | [_] if !has_primary => earlier,
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn live(sets: &[(&str, u32)]) -> Vec<LiveSet> {
        sets.iter().map(|&(name, replicas)| LiveSet { name: name.into(), replicas, pods: Some(replicas) }).collect()
    }

    fn counts(cluster: &Cluster, sets: &[(&str, u32)]) -> Vec<u32> {
        wanted(cluster, &live(sets)).into_iter().map(|(_, count)| count).collect()
    }

    #[test]
    fn a_removed_set_goes_to_nothing_unless_there_is_no_primary() {
        let (mut cluster, sets) = (Cluster::example(json!({})), [("shop-a", 5), ("shop-old", 2)]);
        assert_eq!(counts(&cluster, &sets), [5, 2]);
        cluster.status.postgres.primary = Some("shop-old-1".into());
        assert_eq!(counts(&cluster, &sets), [3, 0]);
        assert!(!are_final(&cluster, &wanted(&cluster, &live(&sets))));
        assert_eq!(pod_names(&cluster, &live(&sets)).len(), 7);
    }

    #[test]
    fn the_last_to_stop_starts_alone_even_if_its_set_was_removed_meanwhile() {
        let (mut cluster, sets) = (Cluster::example(json!({"pause": true})), [("shop-a", 0), ("shop-old", 0)]);
        assert!(live(&sets)[1].is_spent(&cluster) && !live(&sets)[0].is_spent(&cluster));
        cluster.status.ledger.last_standing = Some("shop-old".into());
        assert_eq!(counts(&cluster, &sets), [0, 0]);
        assert!(!live(&sets)[1].is_spent(&cluster));

        cluster.spec.pause = false;
        assert_eq!(counts(&cluster, &sets), [0, 1]);
        assert_eq!(last_standing(&cluster, &[], false, Some("shop-old".into())), Some("shop-old".into()));
        assert_eq!(counts(&cluster, &sets[..1]), [3]);
    }
}
