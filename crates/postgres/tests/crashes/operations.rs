//! Backups, restores and upgrades. Wherever it says `always`, the operator crashes at every change in turn.

use std::sync::LazyLock;

use serde_json::{Value, json};
use trueup_postgres::KIND;

use crate::{
    api::text,
    checks::DELETE_DATA,
    jobs::LINEAGE,
    kubernetes::CLAIM,
    patroni::CONFIG,
    world::{NAME, World, asynchronous, instances},
};

fn backups() -> Value {
    json!({"backups": {"pgbackrest": {"repos": [{"name": "repo1", "volume": {"volumeClaimSpec": {}}}]}}})
}

fn backed_up() -> World {
    static WORLD: LazyLock<World> = LazyLock::new(|| {
        let mut world = World::empty();
        world.create(backups());
        world.settles_at("Ready");
        world
    });
    WORLD.clone()
}

/// Each is named `asked`.
fn ask(world: &mut World, kind: &str) {
    let spec = match kind {
        "PostgresUpgrade" => {
            json!({"postgresClusterName": NAME, "fromPostgresVersion": 17, "toPostgresVersion": 18, "toPostgresImage": "postgres:18"})
        }
        _ => json!({"pgCluster": NAME, "repoName": "repo1"}),
    };
    world.api.create(
        json!({"apiVersion": "trueup.dev/v1alpha1", "kind": kind, "metadata": {"name": "asked"}, "spec": spec}),
    );
}

fn result(world: &World, kind: &str) -> String {
    let status = &world.api.get(kind, "asked").unwrap()["status"];
    format!("{}: {}", text(&status["state"]), text(&status["conditions"][0]["message"]))
}

fn lineages(world: &World) -> [String; 2] {
    ["pgdata-shop-a-0", "pgdata-shop-a-1"].map(|claim| world.note(CLAIM, claim, LINEAGE))
}

#[test]
fn turning_backups_on_and_taking_one() {
    let mut world = World::running();
    world.edit(backups());
    world.always_settles_at("Ready");
    ask(&mut world, "PostgresBackup");
    world.always_settles_at("Ready");
    assert!(result(&world, "PostgresBackup").starts_with("Succeeded"));
    assert_eq!(world.backups.len(), 2);
}

#[test]
fn a_backup_that_keeps_failing_is_given_up() {
    let mut world = backed_up();
    world.failing.insert("backup");
    ask(&mut world, "PostgresBackup");
    world.always_settles_at("Ready");
    assert_eq!(result(&world, "PostgresBackup"), "Failed: it failed 3 times: the backup went wrong");
}

#[test]
fn backups_are_unknown_while_the_spec_cannot_be_applied() {
    let mut world = backed_up();
    world.edit(json!({"users": [{"name": "pg_reserved"}]}));
    world.settles_at("InvalidSpec");
    let status = &world.resource().unwrap()["status"];
    let conditions = status["conditions"].as_array().unwrap().iter();
    let unknown: Vec<&str> = conditions.filter(|it| it["reason"] == "NotChecked").map(|it| text(&it["type"])).collect();
    assert_eq!(unknown, ["Archiving", "BackedUp"]);
}

#[test]
fn a_restore() {
    let mut world = backed_up();
    ask(&mut world, "PostgresRestore");
    world.always_settles_at("Ready");
    assert!(result(&world, "PostgresRestore").starts_with("Succeeded"));
    assert_eq!(lineages(&world), ["PostgresRestore-asked-1"; 2]);
    assert_eq!(world.backups.last().unwrap().lineage, "PostgresRestore-asked-1");
}

#[test]
fn a_check_that_fails_stops_no_member() {
    for (kind, task) in [("PostgresRestore", "check"), ("PostgresUpgrade", "rehearsal")] {
        let mut world = backed_up();
        let before = world.members();
        world.failing.insert(task);
        ask(&mut world, kind);
        world.always_settles_at("Ready");
        assert_eq!(result(&world, kind), format!("Failed: the {task} went wrong. Nothing was changed"));
        assert_eq!(world.members(), before);
    }
}

/// Outside synchronous mode, nothing of Patroni's keeps a member with no data from going first.
#[test]
fn a_restore_or_an_upgrade_that_fails_leaves_the_old_data_running() {
    for (kind, task) in [("PostgresRestore", "restore"), ("PostgresUpgrade", "upgrade")] {
        let mut world = backed_up();
        world.edit(asynchronous());
        world.settles_at("Ready");
        let database = world.note("ConfigMap", CONFIG, "initialize");
        world.failing.insert(task);
        ask(&mut world, kind);
        world.always_settles_at("Ready");
        assert!(result(&world, kind).contains("starts again"), "{}", result(&world, kind));
        assert_eq!(
            (world.note("ConfigMap", CONFIG, "initialize"), lineages(&world)),
            (database, [""; 2].map(String::from))
        );
        assert_eq!(world.resource().unwrap()["spec"]["postgresVersion"], 17);
    }
}

#[test]
fn a_restore_that_is_deleted_half_way_goes_back() {
    let mut world = backed_up();
    ask(&mut world, "PostgresRestore");
    while !world
        .api
        .all("Pod")
        .iter()
        .any(|pod| pod["metadata"]["labels"]["trueup.dev/writes-data"].is_string() && !pod["status"].is_null())
    {
        if world.pass(None).changes.is_empty() {
            world.tick();
        }
    }
    world.api.delete("PostgresRestore", "asked");
    world.always_settles_at("Ready");
    assert_eq!(lineages(&world), [""; 2]);
}

#[test]
fn a_restore_is_for_one_cluster_and_not_for_the_next_of_its_name() {
    let mut world = backed_up();
    ask(&mut world, "PostgresRestore");
    while !result(&world, "PostgresRestore").starts_with("Running") {
        world.pass(None);
    }
    world.api.delete(KIND, NAME);
    world.settles_at("Gone");
    world.create(backups());
    world.always_settles_at("Ready");
    assert!(result(&world, "PostgresRestore").starts_with("Failed"), "{}", result(&world, "PostgresRestore"));
    assert_eq!(lineages(&world), [""; 2]);
}

#[test]
fn an_upgrade() {
    let mut world = backed_up();
    ask(&mut world, "PostgresUpgrade");
    world.always_settles_at("Ready");
    assert!(result(&world, "PostgresUpgrade").starts_with("Succeeded"), "{}", result(&world, "PostgresUpgrade"));
    assert_eq!(world.resource().unwrap()["spec"]["postgresVersion"], 18);
    assert!(world.backups.last().unwrap().database.ends_with("upgraded"));
    let lineage = world.note("ConfigMap", CONFIG, "trueup.dev/lineage");
    assert!(lineage.contains(&format!(r#""upgradedFrom":"{}""#, world.backups[0].database)), "{lineage}");
}

#[test]
fn one_manifest_starts_empty_and_later_from_its_backup() {
    let mut spec = backups();
    spec["dataSource"] = json!({"postgresCluster": {"repoName": "repo1"}, "orEmpty": true});
    spec["instances"] = instances(&[("a", 1)])["instances"].take();
    let mut world = World::empty();
    world.create(spec.clone());
    world.always_settles_at("Ready");
    world.api.patch(KIND, NAME, &json!({"metadata": {"finalizers": [DELETE_DATA]}}));
    world.api.delete(KIND, NAME);
    world.settles_at("Gone");
    assert_eq!(world.names(CLAIM), ["shop-repo1"]);

    world.create(spec);
    ask(&mut world, "PostgresRestore");
    world.always_settles_at("Ready");
    assert_eq!(world.note("ConfigMap", CONFIG, "initialize"), world.backups[0].database);
    assert!(result(&world, "PostgresRestore").contains("does not run"));
}

#[test]
fn a_data_source_replaces_no_volume_that_may_hold_data() {
    let mut world = World::empty();
    world.api.create(json!({"apiVersion": "v1", "kind": CLAIM, "metadata": {"name": "pgdata-shop-a-1"}, "spec": {}}));
    world.create(json!({"dataSource": {"postgres": {"secretName": "source"}}}));
    assert!(world.settles_at("DataInTheWay").contains("pgdata-shop-a-1"));
    assert!(world.names("Pod").is_empty());
}
