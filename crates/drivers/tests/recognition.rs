//! Pod templates in the shapes that public charts give them.

use serde_json::{Value, json};
use trueup_drivers::recognise;

fn proposed(pod: &Value) -> Value {
    json!(recognise(pod).map(|driver| driver.spec_from(&[], pod).unwrap()))
}

fn container(name: &str, image: &str, port: u16, env: &Value) -> Value {
    let variable = |(name, value): (&String, &Value)| match value {
        Value::Array(from) => json!({"name": name, "valueFrom": {"secretKeyRef": {"name": from[0], "key": from[1]}}}),
        value => json!({"name": name, "value": value}),
    };
    let env: Value = env.as_object().unwrap().iter().map(variable).collect();
    json!({"name": name, "image": image, "ports": [{"containerPort": port}], "env": env})
}

#[test]
fn a_password_and_an_authority_are_traced_from_their_files_to_their_secrets() {
    let env = json!({"REDIS_PASSWORD_FILE": "/opt/redis/secrets/redis-password", "REDIS_TLS_CA_FILE": "/opt/redis/certs/ca.crt"});
    let mut server = container("redis", "docker.io/bitnami/redis:8.2", 6380, &env);
    server["volumeMounts"] = json!([
        {"name": "scratch", "mountPath": "/opt/redis"},
        {"name": "password", "mountPath": "/opt/redis/secrets/"},
        {"name": "certificates", "mountPath": "/opt/redis/certs"},
    ]);
    let volumes = json!([
        {"name": "scratch", "emptyDir": {}},
        {"name": "password", "secret": {"secretName": "mine", "items": [{"key": "pw", "path": "redis-password"}]}},
        {"name": "certificates", "secret": {"secretName": "shop-crt"}},
    ]);
    let pod =
        json!({"containers": [server, container("sentinel", "redis-sentinel", 26380, &json!({}))], "volumes": volumes});
    let (credentials, tls) = (json!({"secretName": "mine", "key": "pw"}), json!({"secretName": "shop-crt"}));
    assert_eq!(
        proposed(&pod),
        json!({"valkey": {"port": 6380, "sentinelPort": 26380, "credentials": credentials, "tls": tls}})
    );
}

#[test]
fn each_store_is_known_by_its_first_container() {
    let login = |key: &str, user: &str| json!({"secretName": "db", "key": key, "username": user});
    let mut official = container(
        "db",
        "mongo@sha256:0a",
        27017,
        &json!({"MONGO_INITDB_ROOT_USERNAME": "admin", "MONGO_INITDB_ROOT_PASSWORD": ["db", "pw"]}),
    );
    official["command"] = json!(["sh", "-c", "exec mongod --replSet=rs0"]);
    for (main, expected) in [
        (official, json!({"mongodb": {"port": 27017, "credentials": login("pw", "admin")}})),
        (
            container(
                "etcd",
                "registry:5000/mirror/store:3.6",
                1,
                &json!({"ETCD_LISTEN_CLIENT_URLS": "http://0.0.0.0:2479", "ETCD_ROOT_PASSWORD": ["db", "root"]}),
            ),
            json!({"etcd": {"port": 2479, "credentials": login("root", "root")}}),
        ),
        (
            container("openbao", "openbao", 8200, &json!({"BAO_ADDR": "http://127.0.0.1:8300"})),
            json!({"vault": {"port": 8300}}),
        ),
        (
            container("shop-redis-cluster", "bitnami/redis-cluster:8", 6379, &json!({"REDIS_NODES": "a b"})),
            json!({"valkey": {"port": 6379}}),
        ),
    ] {
        assert_eq!(proposed(&json!({"containers": [main]})), expected);
    }
}

#[test]
fn a_sidecar_or_a_server_with_no_failover_gets_no_driver() {
    let plain = |name: &str| container(name, name, 80, &json!({}));
    for containers in [vec![plain("web"), plain("vault")], vec![plain("redis")], vec![plain("mongodb")], vec![]] {
        assert_eq!(proposed(&json!({"containers": containers})), Value::Null);
    }
}
