//! The dynamic configuration, from the spec to the members. It gets there only once a server has started with it, and
//! is taken back if it stops a member all the same.

mod trial;

use std::collections::BTreeMap;

use jiff::Timestamp;
use kube_core::ResourceExt;
use serde_json::{Map, Value, json};
use trueup_api::postgres::OperationPhase;
use trueup_health::Judge;
use trueup_reconcile::{Blocker, json};

use self::trial::Trial;
use crate::{
    cluster::Cluster,
    flow::ChildError,
    manifests::{
        ChildKind,
        patroni::{self, CONFIG, SETTINGS},
    },
    members::Member,
    settings::{Settings, Stage, boolean, integer},
    store::Store,
};

/// The settings that members have, and why those are not the spec's.
#[derive(Clone, Default)]
pub struct Configuration {
    pub settings: Settings,
    pub blocker: Option<Blocker>,
    /// Whether no member has been given any of the spec's changes.
    pub is_withheld: bool,
    /// Whether somebody has run `patronictl pause`.
    pub is_paused: bool,
}

impl Configuration {
    /// Takes the spec's settings as far as they can go now, and stores the result for Patroni.
    pub fn advance(
        cluster: &Cluster,
        store: &mut Store<'_>,
        trusts_a_stranger: bool,
        judge: &Judge,
        now: Timestamp,
    ) -> Result<Self, ChildError> {
        let annotation = |key: &str| store.get(ChildKind::ConfigMap, &cluster.child(CONFIG))?.annotations().get(key);
        let stored: Option<Value> = annotation("config").and_then(|text| text.parse().ok());
        let ours = annotation(SETTINGS).and_then(|text| serde_json::from_str(text).ok());
        let mut settings = ours.unwrap_or_else(|| Settings::running(stored.as_ref().map(patroni::without_ours)));
        settings.most_members = settings.most_members.max(cluster.size());
        settings.checks_clients_apart |= trusts_a_stranger;

        let (wanted, retry) = (patroni::asked_for(cluster), &cluster.retry);
        // Another image or more memory may be what the settings lacked.
        let resources: Vec<_> = cluster.spec.instances.iter().map(|set| &set.placement.resources).collect();
        let attempt = json::digest(&json!([wanted, cluster.spec.image, resources, retry]));
        let mut stage = settings.stage(&wanted, &attempt);
        let mut trial = None;
        if stage == Stage::Unproven {
            let mut candidate = settings.clone();
            candidate.applied.clone_from(&wanted);
            trial = Some(trial::run(cluster, store, &patroni::dynamic(cluster, &candidate), judge, now)?);
        } else if cluster.status.conditions.why("Ready", cluster.generation).is_none() {
            trial::clean_up(cluster, store)?;
        }
        match &trial {
            Some(Trial::Passed) => stage = Stage::proven(&wanted),
            Some(Trial::Refused(why)) => stage = Stage::Refused(why.clone()),
            _ => {}
        }
        if stage == Stage::Proven {
            settings.apply(&wanted, &attempt, &cluster.status.postgres.members);
            stage = settings.stage(&wanted, &attempt);
        }

        let is_withheld = matches!(stage, Stage::Unproven | Stage::Refused(_));
        let blocker = match stage {
            Stage::Applied => None,
            Stage::Refused(why) => Some(settings.refusal(&wanted, &why)),
            Stage::Unproven => trial.and_then(Trial::blocker),
            Stage::Proven | Stage::LimitsHeld => {
                Some(Blocker::wait("Reconfiguring", "limits are lowered once the other settings are in effect".into()))
            }
        };
        // A new cluster has no earlier settings to go on with.
        if let Some(blocker) = blocker.clone().filter(|_| stored.is_none() && is_withheld) {
            return Err(ChildError::Blocked(blocker));
        }
        let is_paused = stored.as_ref().is_some_and(|config| boolean(&config["pause"]) == Some(true));
        let mut configuration = Self { settings, blocker, is_withheld, is_paused };
        let operation = cluster.status.ledger.operation.as_ref();
        if stored.is_none() || operation.is_some_and(|it| it.phase == OperationPhase::Switching) {
            configuration.expect_spares(cluster.size());
        }
        configuration.store(cluster, store)?;
        Ok(configuration)
    }

    pub fn store(&self, cluster: &Cluster, store: &mut Store<'_>) -> Result<(), ChildError> {
        store.ensure(cluster, patroni::config(cluster, &self.settings, self.is_paused))
    }

    /// Gives the members their last good settings back, if those are known.
    pub fn take_back(&mut self, cluster: &Cluster, why: &str, defaults: Map<String, Value>) {
        self.settings.take_back(why, defaults);
        // Otherwise the spec has moved on, perhaps to the fix.
        if !self.is_withheld {
            self.blocker = Some(self.settings.refusal(&patroni::asked_for(cluster), why));
        }
    }

    /// Has commits wait for enough standbys that one is on another node. It asks for fewer only once all `wanted` members
    /// have a node, or each pod that is replaced would bring two changes.
    pub fn follow_nodes(&mut self, members: &[Member], wanted: usize) {
        let by_node = count_by_node(members);
        let most = by_node.values().copied().max().filter(|most| *most > 1 && by_node.len() > 1);
        let stored = &mut self.settings.most_on_a_node;
        *stored = if by_node.values().sum::<usize>() < wanted { most.max(*stored) } else { most };
    }

    /// For members that are about to start with new data. The primary's Services take clients long before a replica has
    /// cloned, so commits wait from the first.
    fn expect_spares(&mut self, size: u32) {
        self.settings.has_a_spare_replica = size > 2 && self.is_synchronous();
    }

    /// Has every commit wait for a replica, where no one loss would then stop writes. That is decided while all the spec's
    /// members `are_in_service`, and stands while some are out, unless the spec has a `size` that leaves no spare.
    pub fn follow_spares(&mut self, members: &[Member], size: u32, are_in_service: bool) {
        // After a pause the primary starts alone, and is for a moment all that the engine wants.
        if are_in_service && members.len() >= size as usize {
            let leaves_one = count_by_node(members).into_values().any(|lost| members.len() - lost == 1);
            self.settings.has_a_spare_replica = members.len() > 2 && !leaves_one;
        }
        self.settings.has_a_spare_replica &= size > 2 && self.is_synchronous();
    }

    /// Whether a commit waits even while Patroni has no synchronous standby.
    pub fn is_strict(&self) -> bool {
        let asked = boolean(&self.settings.applied["synchronous_mode_strict"]);
        self.is_synchronous() && asked.unwrap_or(self.settings.has_a_spare_replica)
    }

    /// Whether the count of standbys is left to [`Self::follow_nodes`], so that one on another node is chosen if it streams.
    pub fn spans_nodes(&self) -> bool {
        self.settings.applied["synchronous_node_count"].is_null()
    }

    /// Whether a commit waits for a synchronous standby, when there is one.
    pub fn is_synchronous(&self) -> bool {
        let applied = &self.settings.applied;
        let commit = &applied["postgresql"]["parameters"]["synchronous_commit"];
        let wants_standby = integer(&applied["synchronous_node_count"]) != Some(0)
            || boolean(&applied["synchronous_mode_strict"]) == Some(true);
        let is_on = [&applied["synchronous_mode"], commit].iter().all(|value| boolean(value) != Some(false));
        is_on && wants_standby && commit != "local"
    }
}

fn count_by_node(members: &[Member]) -> BTreeMap<&String, usize> {
    let mut counts: BTreeMap<&String, usize> = BTreeMap::new();
    for node in members.iter().filter_map(|member| member.node.as_ref()) {
        *counts.entry(node).or_default() += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on(node: char) -> Member {
        Member { node: (node != '-').then(|| node.into()), ..Member::example("m", json!({})) }
    }

    #[test]
    fn every_commit_waits_for_a_replica_unless_one_loss_would_leave_none() {
        let (cluster, mut configuration) = (Cluster::example(json!({})), Configuration::default());
        let mut is_strict = |applied: Value, nodes: &str, size, are_in_service| {
            configuration.settings.applied = applied;
            configuration.follow_spares(&nodes.chars().map(on).collect::<Vec<_>>(), size, are_in_service);
            let config = patroni::dynamic(&cluster, &configuration.settings);
            assert_eq!(config["synchronous_mode_strict"] == true, configuration.is_strict(), "{config}");
            configuration.is_strict()
        };
        for (nodes, size, are_in_service, expected) in [
            ("abc", 3, false, false),
            ("abc", 3, true, true),
            ("a--", 3, false, true),
            ("a", 3, true, true),
            ("abc", 2, false, false),
            ("aa", 3, true, false),
            ("aaa", 3, true, true),
            ("aab", 3, true, false),
            ("aabb", 4, true, true),
            ("aaab", 4, true, false),
        ] {
            assert_eq!(is_strict(json!({}), nodes, size, are_in_service), expected, "{nodes} of {size}");
        }
        for (name, value) in [
            ("synchronous_mode_strict", json!(false)),
            ("synchronous_mode", json!(false)),
            ("synchronous_node_count", json!(0)),
        ] {
            assert!(!is_strict(json!({name: value}), "abc", 3, true), "{name}");
        }
        assert!(is_strict(json!({"synchronous_mode_strict": true}), "ab", 2, true));
    }

    #[test]
    fn the_first_commit_to_new_data_waits_too() {
        for (applied, size, expected) in
            [(json!({}), 3, true), (json!({}), 2, false), (json!({"synchronous_node_count": 0}), 3, false)]
        {
            let mut configuration = Configuration { settings: Settings::running(Some(applied)), ..Default::default() };
            configuration.expect_spares(size);
            configuration.follow_spares(&[on('a')], size, false);
            let config = patroni::dynamic(&Cluster::example(json!({})), &configuration.settings);
            assert_eq!(config["synchronous_mode_strict"] == true, expected, "{config}");
        }
    }

    #[test]
    fn commits_wait_for_as_many_standbys_as_one_node_has_members() {
        let (cluster, mut configuration) = (Cluster::example(json!({})), Configuration::default());
        for (nodes, count) in [
            ("abc", None),
            ("aaa", None),
            ("aa-", None),
            ("aab", Some(2)),
            ("a-b", Some(2)),
            ("ab", Some(2)),
            ("aaab", Some(3)),
            ("aabb", Some(2)),
            ("acb", None),
        ] {
            configuration.follow_nodes(&nodes.chars().map(on).collect::<Vec<_>>(), 3);
            let config = patroni::dynamic(&cluster, &configuration.settings);
            assert_eq!(config["synchronous_node_count"].as_u64(), count, "{nodes}");
        }
        assert!(configuration.spans_nodes());
        configuration.settings.applied = json!({"synchronous_node_count": 1});
        configuration.follow_nodes(&['a', 'a', 'b'].map(on), 3);
        assert_eq!(patroni::dynamic(&cluster, &configuration.settings)["synchronous_node_count"], 1);
        assert!(!configuration.spans_nodes());
    }
}
