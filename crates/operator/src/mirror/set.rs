//! One StatefulSet and its pods, as the watches and the live readings have last shown them. Whichever is newer wins, so
//! the picture may lag but never goes back.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::apps::v1::StatefulSet;
use kube::{ResourceExt, api::ObjectMeta};
use trueup_plan::Set;

use super::Version;
use crate::engine::sets::{self, Sighting};

/// After this long the pods are listed again, in case a watch has gone quiet. It is shorter than a resync.
const TRUST: SignedDuration = SignedDuration::from_mins(4);

#[derive(Default)]
pub struct SetMirror {
    /// Nothing, if it is gone or must be left alone.
    set: (Version, Option<Outline>),
    /// A pod that has gone leaves its version behind.
    pods: BTreeMap<u32, (Version, Option<Box<Sighting>>)>,
    listing: Option<Listing>,
    /// The UID of the pod that we last removed, and when.
    removed: Option<(String, Timestamp)>,
}

#[derive(PartialEq)]
struct Outline {
    facts: Set,
    claim_templates: Vec<String>,
    /// As much as it takes to find a rival.
    metadata: ObjectMeta,
}

/// A list of all its pods. A watch tells only what has changed since.
struct Listing {
    uid: String,
    generation: i64,
    version: Version,
    at: Timestamp,
}

impl SetMirror {
    /// Returns false only if this is known to change nothing that a plan depends on.
    pub fn see_set(&mut self, version: Version, set: Option<&StatefulSet>) -> bool {
        let outline = set.filter(|set| sets::obstacle(set).is_none()).map(|set| {
            let ObjectMeta { name, namespace, labels, owner_references, .. } = set.metadata.clone();
            let metadata = ObjectMeta { name, namespace, labels, owner_references, ..ObjectMeta::default() };
            // Only scaling needs the version, and that is never done from here.
            let facts = Set { resource_version: String::new(), ..sets::facts(set, []) };
            Outline { facts, claim_templates: sets::claim_templates(set), metadata }
        });
        let is_news = outline.is_none() || outline != self.set.1;
        if version > self.set.0 {
            self.set = (version, outline);
        }
        is_news
    }

    /// Returns false only if this is known to change nothing that a plan depends on.
    pub fn see_pod(&mut self, ordinal: u32, version: Version, pod: Option<Sighting>) -> bool {
        let known = self.pods.get(&ordinal);
        let is_same = known.and_then(|(_, known)| known.as_ref()).zip(pod.as_ref()).is_some_and(|(a, b)| a.is_like(b));
        if Some(version) > self.listing.as_ref().map(|listing| listing.version).max(known.map(|(version, _)| *version))
        {
            self.pods.insert(ordinal, (version, pod.map(Box::new)));
        }
        !is_same
    }

    /// Takes in all the pods that there were at `version`.
    pub fn see_list(&mut self, set: &StatefulSet, version: Version, pods: &BTreeMap<u32, Sighting>, now: Timestamp) {
        self.pods.retain(|_, (known, _)| *known > version);
        for (ordinal, pod) in pods {
            self.pods.entry(*ordinal).or_insert_with(|| (version, Some(Box::new(pod.clone()))));
        }
        // Until its controller has seen this generation, it may still make pods for the last.
        let generation = set.metadata.generation.filter(|_| sets::is_observed(set));
        self.listing = generation.zip(set.uid()).map(|(generation, uid)| Listing { uid, generation, version, at: now });
    }

    pub fn see_removal(&mut self, uid: &str, now: Timestamp) {
        self.removed = Some((uid.into(), now));
    }

    /// When we removed a pod that still shows as if we hadn't. A plan from that could abandon its step, and with it the
    /// soak.
    pub fn unseen_removal(&self) -> Option<Timestamp> {
        let (uid, at) = self.removed.as_ref()?;
        self.present().any(|(_, pod)| pod.is_staying(uid)).then_some(*at)
    }

    /// The pod, if it is known at exactly this version.
    pub fn pod_at(&self, ordinal: u32, resource_version: &str) -> Option<Sighting> {
        self.pods.get(&ordinal)?.1.as_deref().filter(|pod| pod.resource_version == resource_version).cloned()
    }

    fn is_listed(&self, set: &Set, now: Timestamp) -> bool {
        self.listing.as_ref().is_some_and(|listing| {
            listing.uid == set.uid && listing.generation == set.generation && now.duration_since(listing.at) < TRUST
        })
    }

    fn present(&self) -> impl Iterator<Item = (u32, &Sighting)> {
        self.pods.iter().filter_map(|(ordinal, (_, pod))| Some((*ordinal, pod.as_deref()?)))
    }

    /// Whether `set`, as just read, is known to have no pod but those that it wants. They can then be read by name.
    pub fn has_no_surplus(&self, set: &Set, now: Timestamp) -> bool {
        self.is_listed(set, now) && self.present().all(|(ordinal, _)| set.ordinals().contains(&ordinal))
    }

    /// The set as it was last seen, if it has no surplus.
    pub fn without_surplus(&self, now: Timestamp) -> Option<&Set> {
        self.set.1.as_ref().map(|set| &set.facts).filter(|set| self.has_no_surplus(set, now))
    }

    /// The set with its pods, unless it takes a live reading to know them.
    pub fn recall(&self, now: Timestamp) -> Option<(Set, ObjectMeta)> {
        let Outline { facts, claim_templates, metadata } =
            self.set.1.as_ref().filter(|set| self.is_listed(&set.facts, now) && self.unseen_removal().is_none())?;
        let own = |(ordinal, pod): (u32, &Sighting)| {
            (pod.controller.as_ref() == Some(&facts.uid))
                .then(|| (ordinal, pod.facts(facts.min_ready, claim_templates)))
        };
        Some((Set { pods: self.present().map(own).collect::<Option<_>>()?, ..facts.clone() }, metadata.clone()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};
    use trueup_health::Grace;

    use super::*;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    fn set(generation: i64, observed: i64) -> StatefulSet {
        let spec = json!({"replicas": 2, "selector": {}, "template": {}, "updateStrategy": {"type": "OnDelete"}});
        let status = json!({"replicas": 2, "observedGeneration": observed, "updateRevision": "new"});
        let metadata = json!({"name": "web", "uid": "set", "generation": generation});
        from_value(json!({"metadata": metadata, "spec": spec, "status": status})).unwrap()
    }

    fn pod_of(owner: &str, uid: &str) -> Sighting {
        let owner = json!({"apiVersion": "v1", "kind": "StatefulSet", "name": "web", "uid": owner, "controller": true});
        let pod = from_value(json!({"metadata": {"uid": uid, "ownerReferences": [owner]}})).unwrap();
        Sighting::of(&pod, &Grace::default())
    }

    fn pod(uid: &str) -> Sighting {
        pod_of("set", uid)
    }

    /// Pod 0 is `a`, as of version 10, and there is no other.
    fn listed() -> SetMirror {
        let mut mirror = SetMirror::default();
        mirror.see_set(Version(1), Some(&set(1, 1)));
        mirror.see_list(&set(1, 1), Version(10), &[(0, pod("a"))].into(), NOW);
        mirror
    }

    fn uids(mirror: &SetMirror) -> Option<Vec<String>> {
        Some(mirror.recall(NOW)?.0.pods.into_values().map(|pod| pod.uid).collect())
    }

    #[test]
    fn a_late_event_takes_nothing_back() {
        let mut mirror = listed();
        mirror.see_pod(0, Version(8), None);
        mirror.see_pod(1, Version(9), Some(pod("long gone")));
        mirror.see_set(Version(0), None);
        assert_eq!(uids(&mirror).unwrap(), ["a"]);

        mirror.see_pod(0, Version(12), None);
        mirror.see_pod(0, Version(11), Some(pod("a")));
        assert_eq!(uids(&mirror).unwrap(), [""; 0]);
    }

    #[test]
    fn a_late_list_takes_nothing_back() {
        let mut mirror = listed();
        mirror.see_pod(0, Version(21), None);
        mirror.see_pod(1, Version(22), Some(pod("c")));
        mirror.see_list(&set(1, 1), Version(20), &[(0, pod("a")), (1, pod("b"))].into(), NOW);
        assert_eq!(uids(&mirror).unwrap(), ["c"]);
    }

    #[test]
    fn it_knows_nothing_without_a_recent_list_for_this_generation() {
        let mut mirror = listed();
        assert!(mirror.recall(NOW + TRUST).is_none());
        mirror.see_set(Version(11), Some(&set(2, 2)));
        assert_eq!(uids(&mirror), None);
        mirror.see_list(&set(2, 1), Version(12), &BTreeMap::new(), NOW);
        assert_eq!(uids(&mirror), None);
        mirror.see_list(&set(2, 2), Version(13), &BTreeMap::new(), NOW);
        assert!(uids(&mirror).is_some());
    }

    #[test]
    fn it_knows_nothing_until_it_shows_our_own_removal() {
        let mut mirror = listed();
        mirror.see_removal("a", NOW);
        mirror.see_pod(1, Version(11), Some(pod("b")));
        assert_eq!(uids(&mirror), None);
        mirror.see_pod(0, Version(12), None);
        assert_eq!(uids(&mirror).unwrap(), ["b"]);
    }

    #[test]
    fn a_surplus_pod_or_a_strangers_needs_a_list() {
        let (mut mirror, facts) = (listed(), sets::facts(&set(1, 1), []));
        assert!(mirror.has_no_surplus(&facts, NOW));
        mirror.see_pod(2, Version(11), Some(pod("surplus")));
        assert!(!mirror.has_no_surplus(&facts, NOW));
        mirror.see_pod(1, Version(12), Some(pod_of("another set", "b")));
        assert_eq!(uids(&mirror), None);
    }
}
