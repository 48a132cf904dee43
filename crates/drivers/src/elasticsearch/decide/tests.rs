//! The rows here have the shapes that the `_cat` APIs give.

use serde_json::{Value, from_value, json};

use super::*;
use crate::elasticsearch::cluster::SettingScope;

const CLAIM: &str = "cluster.metadata.trueup.db_es-1";

fn node(id: &str, roles: &str) -> Value {
    json!({"id": id, "name": format!("es-{id}"), "ip": "10.0.0.1", "version": "8.19.0", "node.role": roles, "master": "-"})
}

fn shard(prirep: &str, state: &str, id: Option<&str>) -> Value {
    json!({"index": "logs", "shard": "0", "prirep": prirep, "state": state, "id": id, "node": id})
}

fn relocating(from: &str, to: &str) -> Value {
    let mut row = shard("p", "RELOCATING", Some(from));
    row["node"] = format!("es-{from} -> 10.0.0.2 {to} es-{to}").into();
    row
}

/// Node `a` is to go, and has the cluster to itself.
struct Case {
    cluster: Value,
    mode: Mode,
    purpose: Purpose,
    keeps_its_data: bool,
    recorded: Vec<DrainChange>,
}

fn claim() -> DrainChange {
    DrainChange::Claim { key: CLAIM.into(), holder: "us".into() }
}

impl Case {
    fn new(shards: &[Value]) -> Self {
        let cluster = json!({
            "nodes": [node("a", "dim"), node("b", "dim"), node("c", "dim")],
            "shards": shards,
            "settings": {"persistent": {CLAIM: "us"}, "transient": {}},
            "votes": {"last_committed_config": ["a", "b", "c"]},
        });
        Self { cluster, mode: Mode::Auto, purpose: Purpose::Replace, keeps_its_data: true, recorded: vec![claim()] }
    }

    fn excluded(shards: &[Value]) -> Self {
        let mut case = Self::new(shards).set("persistent", EXCLUDE, "a");
        case.recorded.push(DrainChange::Exclude {
            id: "a".into(),
            scope: SettingScope::Persistent,
            before: Value::Null,
        });
        case
    }

    fn set(mut self, scope: &str, key: &str, value: &str) -> Self {
        self.cluster["settings"][scope][key] = value.into();
        self
    }

    #[track_caller]
    fn leads_to(&self, expected: &str) {
        let cluster: SearchCluster = from_value(self.cluster.clone()).unwrap();
        let Self { mode, purpose, keeps_its_data, .. } = *self;
        let (node, recorded) = (&cluster.nodes[0], &self.recorded);
        let (outlook, claim) = (UpgradeOutlook::default(), claim());
        let departure = Departure {
            cluster: &cluster,
            node,
            keeps_its_data,
            outlook,
            abandons_copies: false,
            unrecovered: None,
            mode,
            purpose,
            claim,
            recorded,
        };
        let next = departure.next();
        assert!(format!("{next:?}").contains(expected), "{next:?}");
    }

    fn undo(&self, change: &DrainChange) -> Option<Value> {
        match change.undoing(&from_value(self.cluster.clone()).unwrap()).unwrap()? {
            ApiWrite::Setting { value, .. } => Some(value),
            other => Some(format!("{other:?}").into()),
        }
    }
}

fn replicated() -> [Value; 2] {
    [shard("p", "STARTED", Some("a")), shard("r", "STARTED", Some("b"))]
}

#[test]
fn auto_restarts_only_with_a_volume_and_a_started_copy_elsewhere() {
    Case::new(&replicated()).leads_to("Record(HoldAllocation");
    Case { keeps_its_data: false, ..Case::new(&replicated()) }.leads_to("Record(Exclude");
    Case::new(&[shard("p", "STARTED", Some("a")), shard("r", "INITIALIZING", Some("b"))]).leads_to("Record(Exclude");
    Case::new(&[shard("p", "STARTED", Some("a")), shard("s", "STARTED", Some("b"))]).leads_to("Record(Exclude");
    Case { mode: Mode::Restart, keeps_its_data: false, ..Case::new(&[]) }.leads_to("would lose its data");
}

/// elastic/cloud-on-k8s#2627
#[test]
fn a_node_that_leaves_for_good_is_emptied_though_other_copies_exist() {
    Case { purpose: Purpose::Remove, mode: Mode::Restart, ..Case::excluded(&replicated()) }.leads_to("AskAllocator");
}

/// elastic/cloud-on-k8s#3867
#[test]
fn an_empty_node_is_not_drained_while_an_unassigned_shard_could_be_its_own() {
    let mut replica = shard("r", "UNASSIGNED", None);
    Case::excluded(&[shard("p", "UNASSIGNED", None)]).leads_to("could be on its disk");
    Case::excluded(&[shard("p", "STARTED", Some("b")), replica.clone()]).leads_to("Answer(Yes)");
    replica["unassigned.details"] = "node_left [a]".into();
    Case::excluded(&[shard("p", "STARTED", Some("b")), replica]).leads_to("could be on its disk");
}

/// opensearch-project/opensearch-k8s-operator#1133
#[test]
fn a_relocation_counts_at_both_ends() {
    Case::excluded(&[relocating("a", "b")]).leads_to("remaining: Some(Amount(1.0))");
    Case::excluded(&[relocating("b", "a")]).leads_to("remaining: Some(Amount(1.0))");
    Case::excluded(&[relocating("b", "c")]).leads_to("Answer(Yes)");
}

#[test]
fn an_exclusion_that_a_transient_setting_hides_is_made_again_there() {
    Case::excluded(&[]).set("transient", EXCLUDE, "x").leads_to(r#"Record(Exclude { id: "a", scope: Transient"#);
}

fn holding() -> Case {
    let mut case = Case::new(&replicated()).set("persistent", ALLOCATION, "primaries");
    case.recorded.push(DrainChange::HoldAllocation { scope: SettingScope::Persistent, before: Value::Null });
    case
}

const LIFTS_THE_HOLD: &str = r#"allocation.enable", value: Null"#;

#[test]
fn a_restart_becomes_a_migration_when_the_other_copy_is_lost() {
    let mut case = holding();
    case.leads_to("Flush");
    case.cluster["shards"][1] = shard("r", "UNASSIGNED", None);
    case.leads_to(LIFTS_THE_HOLD);
    case.set("persistent", ALLOCATION, "all").leads_to("Record(Exclude");
}

/// elastic/cloud-on-k8s#9732
#[test]
fn a_removal_wins_over_a_restart_and_a_migration_never_becomes_one() {
    Case { purpose: Purpose::Remove, ..holding() }.leads_to(LIFTS_THE_HOLD);
    Case::excluded(&replicated()).leads_to("AskAllocator");
}

#[test]
fn of_two_claims_made_at_once_the_later_key_yields_and_neither_goes_on_meanwhile() {
    let (earlier, later) = ("cluster.metadata.trueup.db_es-0", "cluster.metadata.trueup.db_es-2");
    Case::new(&[]).set("persistent", earlier, "them").leads_to("Busy");
    Case::new(&[]).set("persistent", later, "them").leads_to("NotYet");
    Case::excluded(&[]).set("persistent", earlier, "them").leads_to("Answer(Yes)");

    let mut unclaimed = Case::new(&[]);
    unclaimed.cluster["settings"]["persistent"] = json!({});
    unclaimed.leads_to("Write(Setting");
    unclaimed.set("persistent", later, "them").leads_to("Busy");
}

#[test]
fn the_earlier_key_yields_to_a_later_one_that_has_begun_its_drain() {
    let rival = || Case::new(&[]).set("persistent", "cluster.metadata.trueup.db_es-2", "them");
    rival().set("persistent", EXCLUDE, "c").leads_to("Busy");
    rival().set("transient", ALLOCATION, "primaries").leads_to("Busy");
    let mut unvoted = rival();
    unvoted.cluster["votes"]["voting_config_exclusions"] = json!([{"node_id": "c"}]);
    unvoted.leads_to("Busy");
}

#[test]
fn values_in_the_configuration_file_are_kept() {
    Case::new(&replicated()).set("configured", ALLOCATION, "none").leads_to("Flush");
    let configured = |case: Case| case.set("configured", EXCLUDE, "x");
    let mut unwritten = configured(Case::excluded(&[]));
    unwritten.cluster["settings"]["persistent"] = json!({CLAIM: "us"});
    unwritten.leads_to(r#"value: String("x,a")"#);
    let written = configured(Case::excluded(&[]).set("persistent", EXCLUDE, "x,a"));
    assert_eq!(written.undo(&written.recorded[1]), Some(Value::Null));
}

#[test]
fn a_replica_that_the_node_lost_to_an_upgrade_does_not_hold_it() {
    let mut replica = shard("r", "UNASSIGNED", None);
    replica["unassigned.details"] = "node_left [a]".into();
    let mut case = Case::excluded(&[shard("p", "STARTED", Some("b")), replica]);
    case.cluster["nodes"][1]["version"] = "9.1.0".into();
    case.leads_to("Answer(Yes)");
}

#[test]
fn the_quorum_is_kept() {
    let with = |nodes: Value, voters: Value| {
        let mut case = Case::excluded(&[]);
        (case.cluster["nodes"], case.cluster["votes"]["last_committed_config"]) = (nodes, voters);
        case
    };
    let pair = || json!([node("a", "dim"), node("b", "dim")]);
    with(pair(), json!(["a"])).leads_to("Record(Unvote");
    with(pair(), json!(["b"])).leads_to("Answer(Yes)");
    with(pair(), json!(["a", "b", "c"])).leads_to("while manager c is away");
    Case { purpose: Purpose::Remove, ..Case::excluded(&[]) }.leads_to("Record(Unvote");

    let lone = || with(json!([node("a", "dim"), node("b", "di")]), json!(["a"]));
    lone().leads_to("Answer(Yes)");
    Case { keeps_its_data: false, ..lone() }.leads_to("the only manager");
    let with_a_voter = with(json!([node("a", "dim"), node("b", "mv"), node("c", "mv")]), json!(["a", "b", "c"]));
    Case { purpose: Purpose::Remove, ..with_a_voter }.leads_to("the only manager");
}

#[test]
fn an_undo_removes_only_our_entry_and_restores_only_our_value() {
    let exclude = DrainChange::Exclude { id: "a".into(), scope: SettingScope::Persistent, before: "x, y".into() };
    for (now, expected) in [("x,y,a", Some("x, y")), ("x,a,z", Some("x,z")), ("x,ab", None)] {
        assert_eq!(Case::new(&[]).set("persistent", EXCLUDE, now).undo(&exclude), expected.map(Value::from));
    }
    let hold = DrainChange::HoldAllocation { scope: SettingScope::Persistent, before: Value::Null };
    assert_eq!(Case::new(&[]).set("persistent", ALLOCATION, "primaries").undo(&hold), Some(Value::Null));
    assert_eq!(Case::new(&[]).set("persistent", ALLOCATION, "none").undo(&hold), None);
}
