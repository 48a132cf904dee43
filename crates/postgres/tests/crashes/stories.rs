//! What happens in a cluster's life. Wherever it says `always`, the operator crashes at every change in turn.

use serde_json::json;
use trueup_postgres::KIND;

use crate::{
    api::name,
    checks::DELETE_DATA,
    kubernetes::{CLAIM, UNKNOWN_PARAMETER},
    patroni::{CONFIG, loaded},
    world::{NAME, World, asynchronous, instances, parameters, with_pooler},
};

const CLAIMS: [&str; 2] = ["pgdata-shop-a-0", "pgdata-shop-a-1"];

fn pod_uids(world: &World) -> Vec<String> {
    world.members().iter().map(|pod| pod["metadata"]["uid"].to_string()).collect()
}

fn identity(world: &World) -> String {
    world.note("ConfigMap", CONFIG, "initialize")
}

#[test]
fn first_start() {
    let mut world = World::empty();
    world.create(with_pooler());
    world.always_settles_at("Ready");
    assert_eq!(world.names("Secret"), ["shop-cluster-cert", "shop-pguser-shop", "shop-system"]);
    assert_eq!(world.names(CLAIM), CLAIMS);
}

#[test]
fn a_new_user_and_a_removed_one() {
    let mut world = World::running();
    world.edit(json!({"users": [{"name": "app", "databases": ["orders"]}]}));
    world.always_settles_at("Ready");
    let removed = &world.database.roles["shop"];
    assert!(!removed.can_log_in && !removed.is_user && world.database.databases.contains("shop"));
}

#[test]
fn a_setting_that_needs_a_restart() {
    let mut world = World::running();
    let before = pod_uids(&world);
    world.edit(parameters(&json!({"shared_buffers": "256MB"})));
    world.always_settles_at("Ready");
    assert!(pod_uids(&world).iter().all(|uid| !before.contains(uid)));
    assert_eq!(world.names("Pod"), ["shop-a-0", "shop-a-1"]);
}

#[test]
fn a_setting_that_fails_its_trial_reaches_no_member() {
    let mut world = World::running();
    let before = world.members();
    world.edit(parameters(&json!({UNKNOWN_PARAMETER: "1GB"})));
    let message = world.always_settles_at("SettingRefused");
    assert!(message.contains("unrecognized configuration parameter"), "{message}");
    assert_eq!(world.members(), before);

    world.edit(json!({"patroni": null}));
    world.always_settles_at("Ready");
    assert_eq!(world.api.all("Pod"), before);
}

#[test]
fn a_setting_that_stops_a_member_is_taken_back() {
    let mut world = World::running();
    let primary = pod_uids(&world).remove(1);
    world.edit(parameters(&json!({"huge_pages": "on"})));
    let message = world.always_settles_at("SettingRefused");
    assert!(message.contains("did not start with it in pod shop-a-0"), "{message}");
    assert!(world.members().iter().all(|pod| loaded(pod).is_object() && loaded(pod)["huge_pages"].is_null()));
    assert_eq!(pod_uids(&world)[1], primary);
}

#[test]
fn scaling_down_and_removing_a_set_keep_the_volumes() {
    let mut world = World::running();
    world.edit(instances(&[("a", 1)]));
    world.always_settles_at("Ready");
    world.edit(instances(&[("a", 1), ("b", 1)]));
    world.settles_at("Ready");
    world.edit(instances(&[("b", 1)]));
    world.always_settles_at("Ready");
    assert_eq!(world.names(CLAIM), [CLAIMS[0], CLAIMS[1], "pgdata-shop-b-0"]);
}

/// Outside synchronous mode, only the order of starting keeps the member that stopped first from leading.
#[test]
fn pause_and_resume() {
    let mut world = World::running();
    world.edit(asynchronous());
    world.settles_at("Ready");
    world.edit(json!({"pause": true}));
    world.always_settles_at("Stopped");
    assert!(world.members().is_empty());
    world.edit(json!({"pause": false}));
    world.always_settles_at("Ready");
}

#[test]
fn hand_edits_are_taken_back_before_any_pod_is_replaced() {
    let mut world = World::running();
    let (pods, set) = (world.members(), world.api.get("StatefulSet", "shop-a").unwrap());
    let service = world.api.get("Service", "shop-primary").unwrap();
    world.api.patch("StatefulSet", "shop-a", &json!({"spec": {"template": {"spec": {"nodeSelector": {"a": "b"}}}}}));
    world.api.patch("Service", "shop-primary", &json!({"spec": {"selector": {"trueup.dev/role": "replica"}}}));
    world.api.delete("Role", "shop-instance");
    world.always_settles_at("Ready");
    assert_eq!(world.api.get("StatefulSet", "shop-a").unwrap()["spec"], set["spec"]);
    assert_eq!(world.api.get("Service", "shop-primary").unwrap()["spec"], service["spec"]);
    assert_eq!((world.names("Role"), world.members()), (vec!["shop-instance"], pods));
}

#[test]
fn a_lost_system_secret_is_made_again_only_once_no_member_runs() {
    let mut world = World::running();
    let database = identity(&world);
    world.api.delete("Secret", "shop-system");
    let message = world.always_settles_at("Degraded");
    assert!(message.contains("Secret shop-system is gone") && !world.names("Secret").contains(&"shop-system"));

    world.members().iter().for_each(|pod| world.api.delete("Pod", name(pod)));
    world.always_settles_at("Ready");
    let authority = |secret| world.api.get("Secret", secret).unwrap()["data"]["ca.crt"].clone();
    assert_eq!((authority("shop-cluster-cert"), identity(&world)), (authority("shop-system"), database));
}

/// The volume of `shop-a-1` lacks commits, and its pod starts first.
#[test]
fn a_cluster_made_anew_over_retained_volumes() {
    let mut world = World::running();
    world.edit(asynchronous());
    world.edit(instances(&[("a", 1)]));
    world.settles_at("Ready");
    let database = identity(&world);
    world.api.delete(KIND, NAME);
    world.settles_at("Gone");
    world.create(asynchronous());
    world.always_settles_at("Ready");
    assert_eq!(identity(&world), database);
}

#[test]
fn deletion_keeps_the_data_and_a_cluster_made_anew_without_it_starts_empty() {
    let mut world = World::running();
    let database = identity(&world);
    world.api.delete(KIND, NAME);
    world.always_settles_at("Gone");
    let mut kinds: Vec<&str> = world.api.objects.keys().map(|(kind, _)| kind.as_str()).collect();
    kinds.dedup();
    assert_eq!((kinds, world.names(CLAIM)), (vec!["ConfigMap", CLAIM, "Secret"], CLAIMS.into()));

    for claim in CLAIMS {
        world.api.remove(CLAIM, claim);
    }
    world.create(instances(&[("a", 1)]));
    world.always_settles_at("Ready");
    assert_ne!(identity(&world), database);
}

#[test]
fn deletion_with_the_finalizer_leaves_only_what_is_somebody_elses() {
    let mut world = World::running();
    for kind in [CLAIM, "Secret"] {
        world.api.create(json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "pgdata-shop-other-0"}}));
    }
    world.api.patch(KIND, NAME, &json!({"metadata": {"finalizers": [DELETE_DATA]}}));
    world.settles_at("Ready");
    world.api.delete(KIND, NAME);
    world.always_settles_at("Gone");
    assert_eq!(world.api.objects.keys().map(|(_, name)| name).collect::<Vec<_>>(), ["pgdata-shop-other-0"; 2]);
}
