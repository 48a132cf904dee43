//! Changes of version: which version a node comes back with, and whose turn that makes it.

use std::collections::BTreeMap;

use super::cluster::{SearchNode, node_at};
use super::version::Version;
use crate::SetPod;

/// What the namespace's templates mean for a node that is to go.
#[derive(Debug, Default)]
pub(super) struct UpgradeOutlook {
    /// The version of its set's template, if that is known and older than its own.
    pub downgrade: Option<Version>,
    /// Whether any node, this one included, is due for an upgrade.
    pub is_upgrade_due: bool,
    /// The nodes of other rollouts that must be upgraded before this one.
    pub ahead: Option<String>,
}

impl UpgradeOutlook {
    /// `own` names the pods of the node's own rollout, which are put in order by their ranks.
    pub fn of(node: &SearchNode, nodes: &[SearchNode], pods: &[SetPod], own: &[String]) -> Self {
        let fleet = VersionedNodes::of(nodes, pods);
        let due: Vec<_> = fleet.0.iter().filter(|(node, pod)| fleet.is_due(node, pod)).collect();
        let pod = fleet.0.iter().find(|(other, _)| other.id == node.id).map(|(_, pod)| *pod);
        let next = pod.and_then(|pod| fleet.next_version(pod));

        // Only a node that is itself due is waited for, so a tier that nobody upgrades holds nobody up.
        let is_due = due.iter().any(|(other, _)| other.id == node.id);
        let earlier =
            due.iter().filter(|(other, pod)| is_due && other.tier() < node.tier() && !own.contains(&pod.name));
        let ahead = earlier.clone().min_by_key(|(other, pod)| (other.tier(), &pod.set)).map(|(_, pod)| {
            format!("StatefulSet {}, as earlier tiers are upgraded first ({} to go)", pod.set, earlier.count())
        });
        Self {
            downgrade: next.filter(|next| node.version.is_newer_than(*next)),
            is_upgrade_due: !due.is_empty(),
            ahead,
        }
    }
}

/// The version that a pod which is no member runs, and its template's, if both are known and that is older.
pub(super) fn downgrade_of_outsider(name: &str, nodes: &[SearchNode], pods: &[SetPod]) -> Option<(Version, Version)> {
    let (fleet, pod) = (VersionedNodes::of(nodes, pods), pods.iter().find(|pod| pod.name == name && pod.is_outdated)?);
    let (present, next) = (fleet.version_in(&pod.images, &pod.set)?, fleet.next_version(pod)?);
    present.is_newer_than(next).then_some((present, next))
}

pub(super) const ON_A_CLAIM: &str = "does not start on the data that this has written";

/// `why` says what the older version cannot do.
pub(super) fn refusal(present: Version, older: Version, why: &str) -> String {
    format!(
        "it runs version {present}, and the template's {older} {why}; put {present} or later back in the template. \
         The only way back to {older} is a new cluster, restored from a snapshot taken before the upgrade"
    )
}

/// The nodes whose pods are known.
struct VersionedNodes<'a>(Vec<(&'a SearchNode, &'a SetPod)>);

impl<'a> VersionedNodes<'a> {
    fn of(nodes: &'a [SearchNode], pods: &'a [SetPod]) -> Self {
        Self(pods.iter().filter_map(|pod| Some((node_at(nodes, &pod.name, &pod.ips)?, pod))).collect())
    }

    /// A new image of unknown version may be an upgrade.
    fn is_due(&self, node: &SearchNode, pod: &SetPod) -> bool {
        pod.is_outdated && self.next_version(pod).is_none_or(|next| next.is_newer_than(node.version))
    }

    /// The version that would replace this pod. A node that runs the template already is the best witness.
    fn next_version(&self, pod: &SetPod) -> Option<Version> {
        let updated = self.newest(|other| other.set == pod.set && !other.is_outdated);
        updated.or_else(|| self.version_in(&pod.next_images, &pod.set))
    }

    /// The version of a node that runs these images, or else their tag. That is believed only of a container whose
    /// tag is the version of some node of the set.
    fn version_in(&self, images: &BTreeMap<String, String>, set: &str) -> Option<Version> {
        self.newest(|pod| images.iter().all(|(name, image)| pod.images.get(name) == Some(image))).or_else(|| {
            let tagged = self.0.iter().filter(|(_, pod)| pod.set == set).flat_map(|(node, pod)| {
                pod.images.iter().filter(|(_, image)| Version::in_tag_of(image) == Some(node.version))
            });
            // Beats and other sidecars share the server's version numbers.
            let (container, _) = tagged.min_by_key(|(_, image)| !image.contains("search:"))?;
            Version::in_tag_of(images.get(container)?)
        })
    }

    fn newest(&self, is_witness: impl Fn(&SetPod) -> bool) -> Option<Version> {
        self.0.iter().filter(|(_, pod)| is_witness(pod)).map(|(node, _)| node.version).max()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    /// The outlook of the first of these nodes, each given as `SET ROLES VERSION IMAGE NEXT_IMAGE`.
    fn outlook(rows: &[&str]) -> UpgradeOutlook {
        let (mut nodes, mut pods): (Vec<SearchNode>, Vec<SetPod>) = (Vec::new(), Vec::new());
        for (row, number) in rows.iter().zip(0..) {
            let [set, roles, version, image, next] = row.split(' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
            let (name, ip) = (format!("{set}-{number}"), [10, 0, 0, number].into());
            let node = json!({"id": name, "name": name, "ip": ip, "version": version, "node.role": roles});
            nodes.push(from_value(node).unwrap());
            let images = |image: &str| [("beat".into(), "beat:8.19.0".into()), ("es".into(), image.into())].into();
            pods.push(SetPod {
                name,
                set: set.into(),
                ips: vec![ip],
                is_outdated: image != next,
                images: images(image),
                next_images: images(next),
            });
        }
        let own: Vec<String> = pods.iter().filter(|pod| pod.set == pods[0].set).map(|pod| pod.name.clone()).collect();
        UpgradeOutlook::of(&nodes[0], &nodes, &pods, &own)
    }

    #[test]
    fn a_downgrade_is_known_from_a_node_that_runs_the_image_or_from_tags_that_are_versions() {
        for (rows, expected) in [
            (&["a d 3.5.0 opensearch:3.5.0 host:5000/opensearch:2.19.1-r1@sha256:0"][..], Some("2.19.1")),
            (&["a d 8.19.0 elasticsearch:8.19.0 elasticsearch:8.9.0"], Some("8.9.0")),
            (&["a d 3.5.0 ours:new ours:old", "a d 2.19.1 ours:old ours:old"], Some("2.19.1")),
            (&["a d 3.5.0 ours:new ours:old", "b d 2.19.1 ours:old ours:other"], Some("2.19.1")),
            (&["a d 2.19.1 opensearch:2.19.1 opensearch:3.5.0"], None),
            (&["a d 3.5.0 ours:14.0.0 ours:1.0.0"], None),
            (&["a d 7.10.2 elasticsearch:7.10.2 opensearch:1.3.0"], None),
        ] {
            assert_eq!(outlook(rows).downgrade.map(|version| version.to_string()).as_deref(), expected, "{rows:?}");
        }
    }

    #[test]
    fn a_node_waits_for_the_earlier_tiers_of_others_only_while_they_are_due_too() {
        let due = |set: &str, roles: &str| format!("{set} {roles} 8.1.0 search:8.1.0 search:9.1.0");
        let order = ["f", "c", "sw", "hs", "di", "dm"];
        for (position, roles) in order.iter().enumerate() {
            for (other_position, other) in order.iter().enumerate() {
                let ahead = outlook(&[&due("a", roles), &due("b", other)]).ahead;
                assert_eq!(ahead.is_some(), other_position < position, "{roles} and {other}");
            }
        }
        let hot = due("hot", "h");
        let ahead = outlook(&[&hot, &due("warm", "w"), &due("cold", "c")]).ahead.unwrap();
        assert!(ahead.starts_with("StatefulSet cold,") && ahead.ends_with("(2 to go)"), "{ahead}");
        for other in
            ["warm w 8.1.0 search:8.1.0 search:8.1.0", "warm w 8.1.0 search:8.1.0 search:8.0.0", &due("hot", "w")]
        {
            assert_eq!(outlook(&[&hot, other]).ahead, None, "{other}");
        }
        assert_eq!(outlook(&["hot h 8.1.0 search:8.1.0 search:8.1.0-r2", &due("warm", "w")]).ahead, None);
    }
}
