//! PgBouncer.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use trueup_api::postgres::PgBouncer;
use trueup_reconcile::json::merge;

use super::{ChildKind, Edition, Manifest, Pod, budget, service};
use crate::{
    cluster::{Cluster, KEYS, PORT},
    sql::{AUTH_QUERY, OPERATOR, POOLER},
};

pub const COMPONENT: &str = "pgbouncer";
/// The configuration is part of the template, so that a pod never restarts into another one.
const CONFIGURATION: &str = "trueup.dev/pgbouncer-ini";
/// The last two are what clients see, if the user has a certificate of their own.
const KEY_FILES: [&str; 6] = ["ca.crt", "pooler.crt", "pooler.key", "users.txt", "front.crt", "front.key"];
/// How long open transactions get once the drain is over.
const LAST_TRANSACTIONS: u32 = 30;

/// Unless the spec names one, poolers keep the image that they have, so a database upgrade disconnects nobody.
pub fn image<'a>(cluster: &'a Cluster, pooler: &'a PgBouncer) -> &'a str {
    let running = cluster.status.pgbouncer.as_ref().and_then(|status| status.image.as_ref());
    pooler.image.as_ref().or(running).unwrap_or(&cluster.spec.image)
}

pub fn service_and_budget(cluster: &Cluster, pooler: &PgBouncer) -> [Manifest; 2] {
    let (name, selector) = (cluster.child(COMPONENT), cluster.selector(COMPONENT));
    [service(name.clone(), &selector, &pooler.expose), budget(name, &selector)]
}

/// `keys` is the UID of the system Secret. PgBouncer reads that only when it starts.
pub fn deployment(cluster: &Cluster, pooler: &PgBouncer, replicas: u32, keys: &str, edition: Edition) -> Manifest {
    let (name, selector) = (cluster.child(COMPONENT), cluster.selector(COMPONENT));
    let mut template = pod(cluster, pooler).template(cluster, edition);
    if edition != Edition::First {
        template["spec"]["tolerations"] = tolerations(pooler);
    }
    let annotations = json!({CONFIGURATION: configuration(cluster, pooler, edition), "trueup.dev/keys": keys});
    let grace = pooler.drain_seconds.saturating_add(LAST_TRANSACTIONS);
    let spec = json!({"automountServiceAccountToken": false, "terminationGracePeriodSeconds": grace});
    merge(&mut template, json!({"metadata": {"annotations": annotations}, "spec": spec}));
    let spec = json!({
        "replicas": replicas,
        "selector": {"matchLabels": selector},
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": 0, "maxSurge": "100%"}},
        "template": template,
    });
    Manifest { kind: ChildKind::Deployment, name, body: json!({"spec": spec}) }
}

fn pod<'a>(cluster: &Cluster, pooler: &'a PgBouncer) -> Pod<'a> {
    let container = json!({
        "image": image(cluster, pooler),
        "command": ["pgbouncer", "/etc/trueup/pgbouncer/pgbouncer.ini"],
        "ports": [{"name": "postgres", "containerPort": PORT}],
        "readinessProbe": {"tcpSocket": {"port": PORT}, "periodSeconds": 2},
        "lifecycle": {"preStop": {"exec": {"command": ["sh", "-c", drain(pooler.drain_seconds)]}}},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    });
    let source = json!({"apiVersion": "v1", "fieldPath": format!("metadata.annotations['{CONFIGURATION}']")});
    let file =
        json!({"name": "configuration", "downwardAPI": {"items": [{"path": "pgbouncer.ini", "fieldRef": source}]}});
    Pod {
        component: COMPONENT,
        placement: &pooler.placement,
        keys: &KEY_FILES[..if cluster.spec.secrets.custom_tls_secret.is_some() { 6 } else { 4 }],
        container,
        volumes: vec![("/etc/trueup/pgbouncer", file)],
    }
}

/// A pooler has no data, so it leaves a lost node at once, and not after Kubernetes' five minutes.
fn tolerations(pooler: &PgBouncer) -> Value {
    let mut all = json!(pooler.placement.tolerations).as_array().cloned().unwrap_or_default();
    for key in ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"] {
        if all.iter().all(|theirs| theirs["key"] != key) {
            all.push(json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 0}));
        }
    }
    all.into()
}

/// Waits for the Service to send no more clients, and then for those that it sent to leave. PgBouncer's own way of
/// waiting closes its port, and a switchover could then not hold its clients. SIGINT lets transactions end.
fn drain(seconds: u32) -> String {
    format!(
        "sleep 3; waited=3\n\
         while [ $waited -lt {seconds} ] && grep -Eq ':{PORT:04X} [0-9A-F:]+ 01 ' /proc/net/tcp; do \
           sleep 1; waited=$((waited + 1)); \
         done\n\
         kill -INT 1; sleep {LAST_TRANSACTIONS}"
    )
}

fn configuration(cluster: &Cluster, pooler: &PgBouncer, edition: Edition) -> String {
    let defaults = [
        ("pool_mode", "transaction"),
        ("max_client_conn", "1000"),
        ("ignore_startup_parameters", "extra_float_digits"),
        ("client_tls_sslmode", "require"),
        ("server_tls_sslmode", "verify-full"),
        // The default would keep clients out for a quarter of a minute after a failover.
        ("server_login_retry", "1"),
    ];
    // A primary whose node is lost resets no connection, and the system would keep each for a quarter of an hour.
    let timeouts = [
        ("tcp_user_timeout", "30000"),
        ("tcp_keepidle", "15"),
        ("tcp_keepintvl", "5"),
        ("tcp_keepcnt", "3"),
        ("server_connect_timeout", "5"),
    ];
    let timeouts: &[(&str, &str)] = if edition == Edition::First { &[] } else { &timeouts };
    let (port, users) = (PORT.to_string(), format!("{KEYS}/users.txt"));
    let [authority, certificate, key] = ["ca.crt", "pooler.crt", "pooler.key"].map(|file| format!("{KEYS}/{file}"));
    let shown = if cluster.spec.secrets.custom_tls_secret.is_some() { "front" } else { "pooler" };
    let [shown_certificate, shown_key] = ["crt", "key"].map(|part| format!("{KEYS}/{shown}.{part}"));
    let fixed = [
        ("listen_addr", "0.0.0.0"),
        ("listen_port", &port),
        ("unix_socket_dir", ""),
        ("admin_users", OPERATOR),
        ("auth_type", "scram-sha-256"),
        ("auth_file", &users),
        ("auth_user", POOLER),
        ("auth_dbname", "postgres"),
        ("auth_query", AUTH_QUERY),
        // It checks a certificate that is offered, as the operator's is, though it needs none.
        ("client_tls_ca_file", &authority),
        ("client_tls_cert_file", &shown_certificate),
        ("client_tls_key_file", &shown_key),
        ("server_tls_ca_file", &authority),
        ("server_tls_cert_file", &certificate),
        ("server_tls_key_file", &key),
    ];
    let theirs = pooler.config.global.iter().map(|(key, value)| (key.as_str(), value.as_str()));
    let settings: BTreeMap<&str, &str> =
        defaults.into_iter().chain(timeouts.iter().copied()).chain(theirs).chain(fixed).collect();
    let lines: Vec<String> = settings.into_iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
    format!("[databases]\n* = host={} port={PORT}\n\n[pgbouncer]\n{}", cluster.child("primary"), lines.concat())
}

#[cfg(test)]
mod tests {
    use trueup_api::postgres::PgBouncerStatus;

    use super::*;

    #[test]
    fn poolers_that_run_keep_their_image_unless_the_spec_names_one() {
        let image_for = |pooler, running: Option<&str>| {
            let mut cluster = Cluster::example(json!({"image": "new", "proxy": {"pgBouncer": pooler}}));
            cluster.status.pgbouncer = Some(PgBouncerStatus { image: running.map(Into::into), ..Default::default() });
            image(&cluster, cluster.spec.pooler().unwrap()).to_owned()
        };
        assert_eq!(image_for(json!({}), None), "new");
        assert_eq!(image_for(json!({}), Some("old")), "old");
        assert_eq!(image_for(json!({"image": "own"}), Some("old")), "own");
    }

    #[test]
    fn settings_override_defaults_but_not_authentication() {
        let global = json!({"pool_mode": "session", "auth_type": "trust"});
        let cluster = Cluster::example(json!({"proxy": {"pgBouncer": {"config": {"global": global}}}}));
        let text = configuration(&cluster, cluster.spec.pooler().unwrap(), Edition::Latest);
        assert!(text.contains("pool_mode = session\n") && !text.contains("trust") && !text.contains("transaction"));
        assert!(!cluster.can_hold_clients());
    }
}
