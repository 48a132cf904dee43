use serde_json::{Value, json};
use trueup_reconcile::Write;
use trueup_registry::copies::Sharing;

use crate::world::{RunningPod, World};

const KYMAS: &str = "kyma-system/kyma-gateway";

fn exposed() -> World {
    let mut world = World::installed();
    world.gateways.extend([(KYMAS, json!(["*.example.com"])), ("edge/private", json!(["./*", "shop/a.example.org"]))]);
    world.edit(json!({"externalAccess": {"enabled": true}}));
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"]);
    world
}

fn routed_host(world: &World) -> &Value {
    let host = &world.get("VirtualService", "dockerregistry")["spec"]["hosts"][0];
    assert_eq!(host, &world.status()["externalAccess"]["pushAddress"]);
    assert_eq!(host.is_null(), world.get("Secret", "dockerregistry-config-external").is_null());
    host
}

#[test]
fn a_taken_port_is_given_up_and_the_one_found_is_kept() {
    let mut world = World::new(json!({}));
    world.taken_ports.push(32137);
    world.run(RunningPod::Serves);
    world.taken_ports.clear();
    world.remove("Service", "dockerregistry");
    world.run(RunningPod::Serves);
    assert_eq!(world.status()["internalAccess"]["pullAddress"], "localhost:30001");
    assert_eq!(world.secret_key("dockerregistry-config", "pullRegAddr"), "localhost:30001");
}

#[test]
fn the_host_follows_from_the_gateway_or_the_spec() {
    let mut world = exposed();
    assert_eq!(routed_host(&world), "registry-default-shop.example.com");
    world.edit(json!({"externalAccess": {"enabled": true, "gateway": "edge/private", "host": "A.example.org"}}));
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"]);
    assert_eq!(routed_host(&world), "a.example.org");
    world.edit(json!({}));
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Ready"]);
    assert_eq!((routed_host(&world), &world.status()["externalAccess"]), (&Value::Null, &json!({"enabled": "False"})));
}

#[test]
fn a_route_that_cannot_work_leaves_the_old_one() {
    for (gateway, host, why) in [
        ("edge/private", "", "host must be set"),
        ("private", "a.example.org", "NAMESPACE/NAME"),
        ("edge/a/b", "a.example.org", "NAMESPACE/NAME"),
        ("edge/absent", "a.example.org", "not found"),
        ("edge/private", "b.example.org", "no server"),
        ("", "*.example.com", "not a host name"),
    ] {
        let mut world = exposed();
        world.edit(json!({"externalAccess": {"enabled": true, "gateway": gateway, "host": host}}));
        assert_eq!(world.run(RunningPod::Serves), ["Warning"]);
        assert!(world.message().contains(why), "{}", world.message());
        assert_eq!(routed_host(&world), "registry-default-shop.example.com");
    }
}

#[test]
fn a_route_is_withdrawn_with_its_gateway_or_when_asked_whatever_else_is_wrong() {
    let mut world = exposed();
    world.gateways.remove(KYMAS);
    assert_eq!(world.run(RunningPod::Serves), ["Warning"]);
    assert_eq!(routed_host(&world), &Value::Null);

    let mut world = exposed();
    world.edit(json!({"storage": {"pvc": {"name": "absent"}}}));
    assert_eq!(world.run(RunningPod::Starts), ["Warning"]);
    assert_eq!(routed_host(&world), &Value::Null);
}

#[test]
fn without_istio_the_registry_still_installs() {
    let mut world = World::new(json!({"externalAccess": {"enabled": true}}));
    assert_eq!(world.run(RunningPod::Serves), ["Processing", "Warning"]);
    assert!(world.message().contains("needs Istio"));
    assert_eq!(world.status()["internalAccess"]["enabled"], "True");
}

#[test]
fn copies_go_only_where_they_are_wanted_and_replace_only_copies() {
    let asks = |source| json!({"trueup.dev/registry-credentials": source});
    let namespaces = [
        ("shop", asks("shop")),
        ("asks", asks("shop")),
        ("asks-another", asks("other")),
        ("silent", json!({})),
        ("left", json!({})),
        ("has-kymas", json!({})),
        ("has-own", asks("shop")),
        ("has-anothers", asks("shop")),
        ("kyma-system", json!({})),
    ]
    .map(|(name, labels)| json!({"metadata": {"name": name, "labels": labels}}));
    let secrets = [
        ("left", json!({"trueup.dev/copied-from": "shop"})),
        ("has-kymas", json!({})),
        ("has-own", json!({"dockerregistry.kyma-project.io/managed-by": "user"})),
        ("has-anothers", json!({"trueup.dev/copied-from": "other"})),
    ]
    .map(|(namespace, labels)| json!({"metadata": {"namespace": namespace, "name": "key", "labels": labels}}));
    let originals = [json!({"metadata": {"name": "key"}, "data": {"password": "eA=="}})];
    let writes = |to_all| -> Vec<String> {
        let sharing =
            Sharing { home: "shop", to_all, originals: &originals, namespaces: &namespaces, secrets: &secrets };
        let told = |verb, secret: Value| format!("{verb} {}", secret["metadata"]["namespace"].as_str().unwrap());
        let tell = |write| match write {
            Write::Create(secret) => told("create", secret),
            Write::Merge(secret) => told("patch", secret),
            Write::Delete(secret) => told("delete", secret),
            _ => unreachable!(),
        };
        sharing.writes().into_iter().map(tell).collect()
    };
    assert_eq!(writes(false), ["delete left", "create asks"]);
    assert_eq!(writes(true), ["create asks", "create asks-another", "create silent", "patch left", "patch has-kymas"]);
}

#[test]
fn a_server_that_never_sees_a_request_admits_no_host() {
    for (protocol, tls, state) in [
        ("TCP", json!(null), "Warning"),
        ("TLS", json!({"mode": "SIMPLE"}), "Warning"),
        ("HTTPS", json!({"mode": "PASSTHROUGH"}), "Warning"),
        ("HTTP", json!({"httpsRedirect": true}), "Warning"),
        ("HTTPS", json!({"mode": "MUTUAL"}), "Ready"),
        ("http", json!(null), "Ready"),
    ] {
        let mut world = exposed();
        world.server = json!({"port": {"protocol": protocol}, "tls": tls});
        world.run(RunningPod::Serves);
        assert_eq!(
            (world.status()["state"].as_str(), routed_host(&world).is_null()),
            (Some(state), state == "Warning"),
            "{protocol} {tls}"
        );
    }
}

#[test]
fn a_pods_own_label_does_not_open_the_debug_port_to_it() {
    let world = World::installed();
    let policy = world.get("NetworkPolicy", "kyma-project.io--dockerregistry-allow-metrics-policy");
    let peers = policy["spec"]["ingress"][0]["from"].as_array().unwrap();
    assert!(
        !peers.is_empty() && peers.iter().all(|peer| peer["namespaceSelector"]["matchLabels"].is_object()),
        "{policy}"
    );
}
