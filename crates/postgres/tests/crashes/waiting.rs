//! A cluster that waits makes no list. Every pass that changes nothing is held to that, so these only have to get there.

use serde_json::json;
use trueup_postgres::KIND;

use crate::world::{NAME, World, asynchronous, instances, parameters, with_pooler};

#[track_caller]
fn waits(world: &mut World, reason: &str, words: &str) {
    let message = world.settles_at(reason);
    assert!(message.contains(words), "{message}");
}

#[test]
fn for_a_pod() {
    let mut world = World::running();
    world.stuck.insert("shop-a-2");
    world.edit(instances(&[("a", 3)]));
    waits(&mut world, "WaitingForPod", "shop-a-2");
}

#[test]
fn for_a_primary() {
    let mut world = World::running();
    world.api.delete("Pod", "shop-a-0");
    world.api.delete("Pod", "shop-a-1");
    world.tick();
    world.stuck.extend(["shop-a-0", "shop-a-1"]);
    waits(&mut world, "Degraded", "shop-a-");
    assert!(world.resource().unwrap()["status"]["postgres"]["primary"].is_null());
}

#[test]
fn for_the_pooler() {
    let mut world = World::running();
    world.stuck.insert("shop-pgbouncer");
    world.edit(with_pooler());
    waits(&mut world, "WaitingForPooler", "PgBouncer");
}

#[test]
fn for_a_trial_of_settings() {
    let mut world = World::running();
    world.stuck.insert("shop-settings-check");
    world.edit(parameters(&json!({"work_mem": "8MB"})));
    waits(&mut world, "Reconfiguring", "is to try the new settings");
}

#[test]
fn for_a_users_secret() {
    let mut world = World::running();
    world.edit(json!({"users": [{"name": "app", "secretName": "theirs"}]}));
    waits(&mut world, "WaitingForSecret", "Secret theirs does not exist");
}

#[test]
fn for_a_spec_that_has_the_retained_volumes() {
    let mut world = World::running();
    world.api.delete(KIND, NAME);
    world.settles_at("Gone");
    world.create(instances(&[("b", 1)]));
    waits(&mut world, "DataLeftOut", "pgdata-shop-a-");
}

/// No watch reports these pods to a cluster whose sets have other names.
#[test]
fn for_the_pods_of_an_earlier_cluster() {
    let mut world = World::running();
    world.edit(asynchronous());
    world.edit(instances(&[("a", 2), ("b", 1)]));
    world.settles_at("Ready");
    world.stuck.insert("shop-b-0");
    world.api.delete(KIND, NAME);
    world.settles_at("Gone");
    world.api.delete("PersistentVolumeClaim", "pgdata-shop-b-0");
    world.create(asynchronous());
    waits(&mut world, "FirstStart", "pod shop-b-0 of an earlier cluster");

    world.api.delete("Secret", "shop-system");
    waits(&mut world, "SecretMissing", "Secret shop-system is gone");
}
