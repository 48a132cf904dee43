//! Images that sort otherwise than the indexes do.

use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{api::text, patroni::leads, world::World};

const OTHER: &str = "postgres:2-other";

/// The version of the one collation in use.
pub fn version_in(pod: &Value) -> &'static str {
    if text(&pod["spec"]["containers"][0]["image"]).ends_with("other") { "2.41" } else { "2.36" }
}

fn with_an_index() -> World {
    let mut world = World::running();
    world.database.sorted_by = Some("2.36");
    world
}

fn versions(world: &World) -> Vec<&'static str> {
    world.members().iter().map(|pod| version_in(pod)).collect()
}

#[test]
fn another_library_reaches_no_member_until_the_indexes_may_be_rebuilt() {
    let mut world = with_an_index();
    let before = world.members();
    world.edit(json!({"image": OTHER}));
    world.always_settles_at("CollationChanged");
    assert!(world.verdict().1.starts_with("image postgres:2-other has version 2.41"));
    assert_eq!(world.members(), before);

    world.edit(json!({"onCollationChange": "Reindex"}));
    world.always_settles_at("Ready");
    assert_eq!((versions(&world), world.database.sorted_by), (vec!["2.41"; 2], Some("2.41")));
}

#[test]
fn a_set_that_is_made_meanwhile_gets_the_last_image_and_a_like_one_rolls() {
    let mut world = with_an_index();
    world.edit(json!({"image": OTHER}));
    world.edit(crate::world::instances(&[("a", 2), ("b", 1)]));
    world.settles_at("CollationChanged");
    assert_eq!(versions(&world), ["2.36"; 3]);

    world.edit(json!({"image": "postgres:3"}));
    world.settles_at("Ready");
    assert!(world.members().iter().all(|pod| pod["spec"]["containers"][0]["image"] == "postgres:3"));
}

#[test]
fn a_rebuild_that_fails_or_is_left_to_the_user_is_never_ready() {
    let mut world = with_an_index();
    world.failing.insert("reindex");
    world.edit(json!({"image": OTHER, "onCollationChange": "Reindex"}));
    assert!(world.settles_at("ReindexFailed").contains("the reindex went wrong"));

    world.edit(json!({"onCollationChange": null}));
    assert!(world.settles_at("CollationChanged").contains("To have them rebuilt"));
    world.edit(json!({"onCollationChange": "Manual"}));
    assert!(world.settles_at("CollationChanged").contains("REFRESH"));
    world.database.sorted_by = Some("2.41");
    world.settles_at("Ready");
}

#[test]
fn an_upgrade_to_another_library_is_refused() {
    let mut world = with_an_index();
    let spec = json!({
        "postgresClusterName": "shop", "fromPostgresVersion": 17, "toPostgresVersion": 18, "toPostgresImage": OTHER,
    });
    let (kind, metadata) = ("PostgresUpgrade", json!({"name": "asked"}));
    world.api.create(json!({"apiVersion": "trueup.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}));
    world.settles_at("Ready");
    let status = &world.api.get(kind, "asked").unwrap()["status"];
    assert!(status["state"] == "Failed" && text(&status["conditions"][0]["message"]).contains("2.41"), "{status}");
}

#[test]
fn the_old_image_is_no_way_back_once_a_primary_has_had_the_other() {
    let mut world = with_an_index();
    world.edit(json!({"image": OTHER, "onCollationChange": "Manual"}));
    while !world.members().iter().any(|pod| leads(pod) && version_in(pod) == "2.41") {
        if world.pass(None).changes.is_empty() {
            world.tick();
        }
    }
    let mut at_once = world.clone();
    at_once.edit(json!({"image": "postgres:1"}));
    assert!(at_once.settles_at("CollationChanged").contains("built with another"));
    assert_eq!(versions(&at_once), ["2.36"; 2]);

    world.settles_at("CollationChanged");
    world.edit(json!({"image": "postgres:1", "onCollationChange": null}));
    let message = world.settles_at("CollationChanged");
    assert!(message.contains("held back") && message.contains("fit neither"), "{message}");
    assert_eq!(versions(&world), ["2.41"; 2]);
    world.edit(json!({"onCollationChange": "Reindex"}));
    world.settles_at("Ready");
    assert_eq!(world.database.sorted_by, Some("2.36"));
}

#[test]
fn members_are_held_to_a_collation_that_comes_into_use_unless_its_indexes_are_out_of_order_or_may_be() {
    let required = |world: &mut World| {
        world.api.now += SignedDuration::from_mins(5);
        for _ in 0..3 {
            world.pass(None);
        }
        world
            .api
            .get("ConfigMap", "shop-programs")
            .is_some_and(|map| text(&map["data"]["collations.json"]).contains("2.3"))
    };
    assert!(!required(&mut World::running()));
    let mut world = with_an_index();
    assert!(required(&mut world));

    let mut allowed = world.clone();
    allowed.edit(json!({"onCollationChange": "Reindex"}));
    world.database.sorted_by = Some("2.31");
    assert_eq!([required(&mut allowed), required(&mut world)], [false; 2]);
}
