//! Patroni's configuration, and the ConfigMaps that it keeps its state in.
//!
//! They are ConfigMaps and not Endpoints because whoever picks the image has the pods' rights, and the right to write
//! Endpoints can route traffic into other namespaces. They are made here so that the pods need no right to create any.

use serde_json::{Value, json};
use trueup_api::postgres::{InstanceSet, PATRONI_PORT};
use trueup_reconcile::json::{self, drop_nulls, merge};

use super::{ChildKind, Manifest, programs, size};
use crate::{
    cluster::{COMPONENT_LABEL, Cluster, KEYS, PORT, ROLE_LABEL},
    extensions,
    settings::{Settings, fixed_parameters},
    sql::{OPERATOR, POOLER, REPLICATOR},
};

pub const DATA: &str = "/pgdata/data";
/// A setting of PostgreSQL's that holds a digest of the others, so that a member can be asked which it has loaded.
pub const MARKER: &str = "trueup.configuration";
/// On the ConfigMap with the dynamic configuration: the [`Settings`] that it was made from.
pub const SETTINGS: &str = "trueup.dev/settings";
/// The suffix of the ConfigMap with the dynamic configuration and the database's identity.
pub const CONFIG: &str = "ha-config";
pub const LOCK: &str = "ha-leader";
pub const SYNC: &str = "ha-sync";
const FAILOVER: &str = "ha-failover";
/// Unless the spec has rules of its own. `all` doesn't cover replication.
const CLIENT_RULES: [&str; 2] = ["hostssl all all all scram-sha-256", "hostssl replication all all scram-sha-256"];
const SCOPE_LABEL: &str = "trueup.dev/patroni";

/// The labels by which Patroni finds its members and its state.
pub fn labels(cluster: &Cluster) -> Value {
    json!({SCOPE_LABEL: scope(cluster)})
}

fn scope(cluster: &Cluster) -> String {
    cluster.child("ha")
}

/// The names of Patroni's ConfigMaps.
pub fn maps(cluster: &Cluster) -> [String; 4] {
    [CONFIG, LOCK, FAILOVER, SYNC].map(|suffix| cluster.child(suffix))
}

fn map(cluster: &Cluster, suffix: &str, mut metadata: Value) -> Manifest {
    merge(&mut metadata, json!({"labels": labels(cluster)}));
    Manifest { kind: ChildKind::ConfigMap, name: cluster.child(suffix), body: json!({"metadata": metadata}) }
}

pub fn lock(cluster: &Cluster) -> Manifest {
    map(cluster, LOCK, json!({"labels": {COMPONENT_LABEL: "lock"}}))
}

/// The maps that Patroni fills in.
pub fn state(cluster: &Cluster) -> [Manifest; 3] {
    [lock(cluster), map(cluster, FAILOVER, json!({})), map(cluster, SYNC, json!({}))]
}

/// `patronictl pause` is a person's decision, and no new configuration.
pub fn config(cluster: &Cluster, settings: &Settings, is_paused: bool) -> Manifest {
    let mut config = dynamic(cluster, settings);
    config["postgresql"]["parameters"][MARKER] = digest(cluster, settings).into();
    if is_paused {
        config["pause"] = true.into();
    }
    map(cluster, CONFIG, json!({"annotations": {"config": config.to_string(), SETTINGS: json!(settings).to_string()}}))
}

/// The value of [`MARKER`] on a member that has loaded these settings.
pub fn digest(cluster: &Cluster, settings: &Settings) -> String {
    json::digest(&dynamic(cluster, settings))
}

/// The spec's part of the dynamic configuration.
pub fn asked_for(cluster: &Cluster) -> Value {
    let patroni = &cluster.spec.patroni;
    let mut config = Value::from(patroni.dynamic_configuration.clone());
    for (key, seconds) in [("ttl", patroni.leader_lease_duration_seconds), ("loop_wait", patroni.sync_period_seconds)] {
        if let Some(seconds) = seconds {
            config[key] = seconds.into();
        }
    }
    let mut config = normalised(config);
    // Anything else is refused for its form.
    if [&config["postgresql"], &config["postgresql"]["parameters"]].iter().all(|map| map.is_null() || map.is_object()) {
        configure_archive(cluster, &mut config);
        extensions::configure(cluster, &mut config);
    }
    config
}

/// Lays what archiving and following need over the spec's part of the dynamic configuration.
fn configure_archive(cluster: &Cluster, config: &mut Value) {
    let command = |arguments: &[&str]| programs::command(arguments).join(" ");
    if cluster.spec.pgbackrest().is_some() {
        let parameters = json!({"archive_mode": "on", "archive_command": command(&["pgbackrest-push", "\"%p\""])});
        merge(config, json!({"postgresql": {"parameters": parameters}}));
        // It bounds what is lost with all the volumes.
        let timeout = &mut config["postgresql"]["parameters"]["archive_timeout"];
        if timeout.is_null() {
            *timeout = "60s".into();
        }
    }
    if cluster.spec.followed_repo().is_some() {
        config["standby_cluster"] = json!({"restore_command": command(&["follow", "%f", "\"%p\""])});
    }
}

/// The spec's part of a configuration that was stored with no [`SETTINGS`] beside it.
pub fn without_ours(stored: &Value) -> Value {
    let mut config = normalised(json!(stored.as_object().cloned().unwrap_or_default()));
    if let Some(parameters) = config.pointer_mut("/postgresql/parameters").and_then(Value::as_object_mut) {
        parameters.retain(|name, _| name != MARKER && fixed_parameters().get(name).is_none());
    }
    if let Some(rules) = config.pointer_mut("/postgresql/pg_hba") {
        let theirs = rules.as_array().and_then(|rules| rules.strip_prefix(&*own_rules()));
        *rules = json!(theirs.filter(|theirs| *theirs != [CLIENT_RULES[0]]));
    }
    normalised(config)
}

/// PostgreSQL ignores the case of a parameter's name, and to Patroni a null is nothing.
fn normalised(mut config: Value) -> Value {
    config["pause"] = Value::Null;
    drop_nulls(&mut config);
    if let Some(Value::Object(parameters)) = config.pointer_mut("/postgresql/parameters") {
        *parameters = parameters.iter().map(|(name, value)| (name.to_ascii_lowercase(), value.clone())).collect();
    }
    config
}

fn own_rules() -> Vec<Value> {
    let mut rules = vec![json!("local all postgres peer")];
    for (database, role) in
        [("replication", REPLICATOR), ("postgres", REPLICATOR), ("postgres", POOLER), ("all", OPERATOR)]
    {
        rules.push(format!("hostssl {database} {role} all cert").into());
    }
    rules.push(format!("host all {REPLICATOR},{POOLER},{OPERATOR} all reject").into());
    rules
}

/// Our defaults, the spec's over them, and over those what the cluster cannot work without.
pub fn dynamic(cluster: &Cluster, settings: &Settings) -> Value {
    let mut postgresql = json!({"use_pg_rewind": true, "parameters": sized_parameters(cluster, settings)});
    // Commits wait for this long when the synchronous standby's node is lost. PostgreSQL's default is a minute.
    postgresql["parameters"]["wal_sender_timeout"] = "20s".into();
    let mut config = json!({"synchronous_mode": true, "failsafe_mode": true, "postgresql": postgresql});
    // Patroni knows no nodes. With this many standbys, a commit is on two nodes whichever member leads.
    if let Some(count) = settings.most_on_a_node {
        config["synchronous_node_count"] = count.into();
    }
    // Otherwise a new primary commits alone until Patroni has chosen a standby, as it does after every switchover.
    if settings.has_a_spare_replica {
        config["synchronous_mode_strict"] = true.into();
    }
    merge(&mut config, json!(settings.applied.as_object().cloned().unwrap_or_default()));

    let theirs = config["postgresql"]["pg_hba"].as_array().filter(|rules| !rules.is_empty()).cloned();
    let rules = [own_rules(), theirs.unwrap_or_else(|| CLIENT_RULES.map(Value::from).into())].concat();
    merge(&mut config, json!({"postgresql": {"pg_hba": rules, "parameters": fixed_parameters()}}));
    if settings.checks_clients_apart {
        config["postgresql"]["parameters"]["ssl_ca_file"] = format!("{KEYS}/replicator.crt").into();
    }
    config
}

/// The defaults that depend on the size of the volumes, the number of members and what was taken back.
fn sized_parameters(cluster: &Cluster, settings: &Settings) -> Value {
    let size = |set: &InstanceSet| size(set.wal_volume_claim_spec.as_ref().unwrap_or(&set.data_volume_claim_spec));
    let mut parameters = settings.restated_defaults();
    // Any member can become the primary, and Patroni keeps the slots on all.
    if let Some(smallest) = cluster.spec.instances.iter().filter_map(size).min() {
        let quarter = ((smallest / 4) >> 20).clamp(64, i32::MAX.unsigned_abs().into());
        parameters["max_slot_wal_keep_size"] = format!("{quarter}MB").into();
        parameters["max_wal_size"] = format!("{}MB", quarter.min(1024)).into();
    }
    // Patroni's ten are enough for as many replicas. More takes a restart, so they come ten at a time.
    if settings.most_members > 11 {
        let count = settings.most_members.next_multiple_of(10) + 10;
        parameters["max_wal_senders"] = count.into();
        if settings.applied["postgresql"]["use_slots"] != false {
            parameters["max_replication_slots"] = count.into();
        }
    }
    parameters
}

/// What never changes in a pod's life. Kubernetes fills in each `$(NAME)` from the container's environment.
pub fn local(cluster: &Cluster, set: &InstanceSet) -> Value {
    let file = |name: &str| format!("{KEYS}/{name}");
    let replicator = json!({
        "username": REPLICATOR,
        "sslmode": "verify-ca",
        "sslrootcert": file("ca.crt"),
        "sslcert": file("replicator.crt"),
        "sslkey": file("replicator.key"),
    });
    let mut local = json!({
        "name": "$(POD_NAME)",
        "scope": scope(cluster),
        "kubernetes": {
            "namespace": cluster.name.namespace,
            "labels": {},
            "scope_label": SCOPE_LABEL,
            "role_label": ROLE_LABEL,
            "leader_label_value": "primary",
        },
        "restapi": {
            "listen": format!("0.0.0.0:{PATRONI_PORT}"),
            "connect_address": format!("$(POD_IP):{PATRONI_PORT}"),
            "authentication": {"username": OPERATOR, "password": "$(API_PASSWORD)"},
            "certfile": file("server.crt"),
            "keyfile": file("server.key"),
        },
        // With a client certificate, `insecure` waives only the name. Members call each other by address.
        "ctl": {"insecure": true, "cacert": file("ca.crt"), "certfile": file("replicator.crt"), "keyfile": file("replicator.key")},
        "bootstrap": {
            "dcs": {},
            "initdb": ["data-checksums", {"encoding": "UTF8"}],
            "post_bootstrap": format!("psql -X -c 'CREATE ROLE {OPERATOR} SUPERUSER LOGIN' -d"),
        },
        "postgresql": {
            "listen": format!("0.0.0.0:{PORT}"),
            "connect_address": format!("$(POD_IP):{PORT}"),
            "data_dir": DATA,
            "pgpass": "/tmp/pgpass",
            "use_unix_socket": true,
            "basebackup": [{"checkpoint": "fast"}],
            "authentication": {"superuser": {"username": "postgres"}, "replication": replicator, "rewind": replicator},
        },
        "watchdog": {"mode": "off"},
    });
    if set.wal_volume_claim_spec.is_some() {
        super::extend(&mut local["bootstrap"]["initdb"], [json!({"waldir": "/pgwal/data"})]);
        super::extend(&mut local["postgresql"]["basebackup"], [json!({"waldir": "/pgwal/data"})]);
    }
    local
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(configuration: &Value) -> (Cluster, Settings) {
        let cluster = Cluster::example(json!({"patroni": {"dynamicConfiguration": configuration}}));
        let settings = Settings::running(Some(asked_for(&cluster)));
        (cluster, settings)
    }

    fn made_from(configuration: &Value) -> Value {
        let (cluster, settings) = with(configuration);
        dynamic(&cluster, &settings)
    }

    #[test]
    fn the_spec_overrides_defaults_but_cannot_lock_the_cluster_out_of_itself() {
        let postgresql =
            json!({"parameters": {"SSL": "off", "work_mem": "8MB"}, "pg_hba": ["host all all all reject"]});
        let config = made_from(&json!({"synchronous_mode": false, "postgresql": postgresql}));
        let Value::Array(rules) = &config["postgresql"]["pg_hba"] else { panic!("{config}") };
        assert_eq!((rules.len(), &rules[6]), (7, &postgresql["pg_hba"][0]));
        assert_eq!(config["synchronous_mode"], false);
        assert_eq!(["ssl", "work_mem"].map(|name| &config["postgresql"]["parameters"][name]), ["on", "8MB"]);

        for nonsense in [json!({"postgresql": 1}), json!({"postgresql": {"parameters": [], "pg_hba": "x"}})] {
            assert_eq!(made_from(&nonsense)["postgresql"]["parameters"]["ssl"], "on");
        }
    }

    #[test]
    fn a_pause_of_patronis_is_kept_and_is_no_new_configuration() {
        let (cluster, settings) = with(&json!({}));
        let map = config(&cluster, &settings, true);
        let config: Value = map.body["metadata"]["annotations"]["config"].as_str().unwrap().parse().unwrap();
        assert_eq!(config["pause"], true);
        assert_eq!(config["postgresql"]["parameters"][MARKER], digest(&cluster, &settings));
    }

    #[test]
    fn the_specs_part_is_found_again_in_a_stored_configuration() {
        let theirs = json!({"parameters": {"work_mem": "8MB"}, "pg_hba": ["host all all all reject"]});
        let mut stored = made_from(&json!({"postgresql": theirs}));
        // 0.1.0, which stored such configurations, had no default for this.
        stored["postgresql"]["parameters"].as_object_mut().unwrap().remove("wal_sender_timeout");
        let found = &without_ours(&stored)["postgresql"];
        assert_eq!([&found["parameters"], &found["pg_hba"]], [&theirs["parameters"], &theirs["pg_hba"]]);
        stored["postgresql"]["pg_hba"][6] = CLIENT_RULES[0].into();
        assert_eq!(without_ours(&stored)["postgresql"].get("pg_hba"), None);
    }

    #[test]
    fn wal_gets_a_share_of_the_smallest_claim_and_every_member_a_sender() {
        let set =
            |name, size| json!({"name": name, "dataVolumeClaimSpec": {"resources": {"requests": {"storage": size}}}});
        let sized = |size, most_members| {
            let mut settings = Settings::default();
            settings.most_members = most_members;
            sized_parameters(&Cluster::example(json!({"instances": [set("a", "1Ti"), set("b", size)]})), &settings)
        };
        assert_eq!(sized("1Gi", 11), json!({"max_slot_wal_keep_size": "256MB", "max_wal_size": "256MB"}));
        let large = sized("100Gi", 12);
        assert_eq!([&large["max_slot_wal_keep_size"], &large["max_wal_size"]], ["25600MB", "1024MB"]);
        assert_eq!([&large["max_wal_senders"], &large["max_replication_slots"]], [30, 30]);
    }
}
