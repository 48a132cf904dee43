//! The members: their StatefulSets, their rights and the Services in front of them.

use k8s_openapi::api::core::v1::PersistentVolumeClaimSpec;
use serde_json::{Value, json};
use trueup_api::postgres::{Expose, InstanceSet, PATRONI_PORT};
use trueup_reconcile::json::merge;

use super::{ChildKind, Edition, Manifest, Pod, budget, extend, patroni, programs, service};
use crate::{
    cluster::{Cluster, DATABASE, IN_STEP_LABEL, PORT, ROLE_LABEL, SET_LABEL},
    lineage::Lineage,
    members::GRACE,
    sql::{OPERATOR, REPLICATOR},
};

/// The claim of pod POD is VOLUME-POD.
pub const VOLUME: &str = "pgdata";
const METRICS_PORT: u16 = 9187;

/// One of a member's claims. What PostgreSQL keeps there is in its folder `data`.
pub struct Volume<'a> {
    pub name: String,
    pub path: String,
    pub spec: &'a PersistentVolumeClaimSpec,
}

impl Volume<'_> {
    pub fn claim_of(&self, member: &str) -> String {
        format!("{}-{member}", self.name)
    }
}

pub fn volumes(set: &InstanceSet) -> Vec<Volume<'_>> {
    let own = [(VOLUME, Some(&set.data_volume_claim_spec)), ("pgwal", set.wal_volume_claim_spec.as_ref())];
    let own = own
        .into_iter()
        .filter_map(|(name, spec)| Some(Volume { name: name.into(), path: format!("/{name}"), spec: spec? }));
    let tablespaces = set.tablespace_volumes.iter().map(|it| Volume {
        name: format!("tablespace-{}", it.name),
        path: format!("/tablespaces/{}", it.name),
        spec: &it.data_volume_claim_spec,
    });
    own.chain(tablespaces).collect()
}

pub fn selector(cluster: &Cluster, set: &InstanceSet) -> Value {
    let mut selector = cluster.selector(DATABASE);
    selector[SET_LABEL] = json!(set.name);
    selector
}

/// The programs that run beside Patroni. As containers, a fault of theirs would take the member out of service.
fn companions(cluster: &Cluster) -> impl Iterator<Item = &'static str> {
    cluster.spec.pgbackrest().map(|_| "agent").into_iter().chain(cluster.spec.metrics.enabled.then_some("metrics"))
}

fn needs_preparing(set: &InstanceSet, lineage: Option<&Lineage>) -> bool {
    lineage.is_some() || volumes(set).len() > 1
}

pub fn runs_programs(cluster: &Cluster, set: &InstanceSet, lineage: Option<&Lineage>) -> bool {
    companions(cluster).next().is_some() || needs_preparing(set, lineage)
}

/// It has no retention policy for its claims, so neither scaling down nor deleting it deletes a volume.
pub fn stateful_set(
    cluster: &Cluster,
    set: &InstanceSet,
    replicas: u32,
    edition: Edition,
    lineage: Option<&Lineage>,
) -> Manifest {
    let (selector, claims) = (selector(cluster, set), volumes(set));
    let mut pod = pod(cluster, set, edition);
    pod.volumes.splice(..0, claims.iter().map(|claim| (claim.path.as_str(), json!({"name": claim.name}))));
    if runs_programs(cluster, set, lineage) {
        pod.volumes.push(programs::volume(cluster));
    } else if edition != Edition::First {
        // The check of collations comes and goes with the ConfigMap.
        let (path, mut volume) = programs::volume(cluster);
        volume["configMap"]["optional"] = true.into();
        pod.volumes.push((path, volume));
    }
    if let Some(spec) = cluster.spec.pgbackrest() {
        pod.volumes.extend(programs::repo_volumes(cluster, &spec.options));
    }
    let mut template = pod.template(cluster, edition);
    if needs_preparing(set, lineage) {
        template["spec"]["initContainers"] = json!([preparation(cluster, &template["spec"]["containers"][0], lineage)]);
    }
    add_the_users_own(&mut template, set);
    let spec = json!({"serviceAccountName": cluster.child("instance"), "terminationGracePeriodSeconds": 300});
    merge(&mut template, json!({"metadata": {"labels": selector}, "spec": spec}));
    merge(&mut template["metadata"]["labels"], patroni::labels(cluster));
    let spec = json!({
        "replicas": replicas,
        "serviceName": cluster.child("pods"),
        "selector": {"matchLabels": selector},
        "podManagementPolicy": "Parallel",
        "updateStrategy": {"type": "OnDelete"},
        "template": template,
        "volumeClaimTemplates": claims.iter().map(|it| json!({"metadata": {"name": it.name}, "spec": it.spec})).collect::<Vec<_>>(),
    });
    Manifest { kind: ChildKind::StatefulSet, name: cluster.stateful_set(set), body: json!({"spec": spec}) }
}

/// It may wait for a primary for longer than a probe would.
fn preparation(cluster: &Cluster, database: &Value, lineage: Option<&Lineage>) -> Value {
    let shared =
        ["image", "imagePullPolicy", "resources", "securityContext", "terminationMessagePolicy", "volumeMounts"];
    let mut container: Value = shared.into_iter().map(|field| (field, database[field].clone())).collect();
    let command = programs::command(&["prepare", &cluster.child("primary"), lineage.map_or("", |it| &it.id)]);
    merge(&mut container, json!({"name": "prepare", "command": command}));
    container
}

fn add_the_users_own(template: &mut Value, set: &InstanceSet) {
    let own = &set.additions;
    for (list, more) in [("env", &own.env), ("envFrom", &own.env_from), ("volumeMounts", &own.volume_mounts)] {
        if !more.is_empty() {
            extend(&mut template["spec"]["containers"][0][list], more.iter().cloned());
        }
    }
    extend(&mut template["spec"]["volumes"], own.sidecar_volumes.iter().cloned());
    extend(&mut template["spec"]["containers"], own.sidecars.iter().cloned());
    if !own.sidecars.is_empty() || !template["spec"]["initContainers"].is_null() {
        template["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"] = DATABASE.into();
    }
}

fn pod<'a>(cluster: &Cluster, set: &'a InstanceSet, edition: Edition) -> Pod<'a> {
    let field = |name: &str, path: &str| json!({"name": name, "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": path}}});
    let get = |path: &str| json!({"path": path, "port": PATRONI_PORT, "scheme": "HTTPS"});
    // Patroni 4.1 would call a replica unready at 1 MiB of lag. Earlier ones ignore the parameter.
    let readiness = if edition == Edition::First { "/readiness" } else { "/readiness?lag=1024TB" };
    let mut container = json!({
        "image": cluster.kept_image().unwrap_or(&cluster.spec.image),
        "command": command(cluster, edition),
        "env": [
            field("POD_NAME", "metadata.name"),
            field("POD_IP", "status.podIP"),
            {"name": "API_PASSWORD", "valueFrom": {"secretKeyRef": {"name": cluster.system_secret(), "key": "password"}}},
            {"name": "PATRONI_CONFIGURATION", "value": patroni::local(cluster, set).to_string()},
            {"name": "PGHOST", "value": "/tmp"},
        ],
        "ports": [{"name": "postgres", "containerPort": PORT}, {"name": "patroni", "containerPort": PATRONI_PORT}],
        "readinessProbe": {"httpGet": get(readiness), "periodSeconds": 2, "timeoutSeconds": 5},
        "livenessProbe": {"httpGet": get("/liveness"), "initialDelaySeconds": 60, "timeoutSeconds": 5, "failureThreshold": 6},
        "terminationMessagePolicy": "FallbackToLogsOnError",
    });
    if edition != Edition::First {
        container["lifecycle"] = json!({"preStop": {"exec": {"command": ["sh", "-c", until_stoppable()]}}});
    }
    if cluster.spec.metrics.enabled {
        extend(&mut container["ports"], [json!({"name": "metrics", "containerPort": METRICS_PORT})]);
    }
    Pod {
        component: DATABASE,
        placement: &set.placement,
        keys: &["ca.crt", "server.crt", "server.key", "replicator.crt", "replicator.key"],
        container,
        volumes: vec![
            ("/tmp", json!({"name": "tmp", "emptyDir": {}})),
            ("/dev/shm", json!({"name": "shm", "emptyDir": {"medium": "Memory"}})),
        ],
    }
}

/// The first process ignores SIGTERM until it handles that, and the pod would then run for its whole grace period.
/// Patroni does by the time that it listens.
fn until_stoppable() -> String {
    format!(
        "waited=0\n\
         until [ $waited -ge 30 ] || grep -q ':{PATRONI_PORT:04X} 00000000:0000 0A ' /proc/net/tcp; do \
           sleep 1; waited=$((waited + 1)); \
         done"
    )
}

/// Some storage drivers make every file writable by the group at each mount, which PostgreSQL refuses.
fn start(version: u32) -> String {
    let (check, data) = (check_version(version), patroni::DATA);
    format!("{check}\nif [ -d {data} ]; then chmod 0700 {data}; fi\nexec patroni")
}

/// A clone or a rewind would wait two hours for a source whose node is lost. A service is the only way to give libpq's
/// timeouts to all that Patroni runs. The server is kept from it, as its connections are the user's own.
const TIMEOUTS: &str = r#"mkdir -p /tmp/libpq
printf '[member]\nkeepalives_idle=10\nkeepalives_interval=5\ntcp_user_timeout=30000\n' >/tmp/libpq/pg_service.conf
printf '#!/bin/sh\nunset PGSERVICE PGSYSCONFDIR\nexec "%s" "$@"\n' "$(command -v postgres)" >/tmp/libpq/postgres
chmod +x /tmp/libpq/postgres
export PGSERVICE=member PGSYSCONFDIR=/tmp/libpq PATH="/tmp/libpq:$PATH""#;

/// Puts `pg_rewind.sh` in the folder that [`TIMEOUTS`] has made.
const REWIND: &str = r#"printf '%s\n' "$3" >/tmp/libpq/pg_rewind
chmod +x /tmp/libpq/pg_rewind
sh /tmp/libpq/pg_rewind --tidy || exit 1"#;

/// Starts `in_step.py` before Patroni, and again if it dies. It is no probe, since only the primary can tell a replica
/// that is cut off from one that has no primary to follow.
fn command(cluster: &Cluster, edition: Edition) -> Value {
    let start = start(cluster.spec.postgres_version);
    if edition == Edition::First {
        return json!(["sh", "-c", start]);
    }
    let is_code = |line: &&str| line.starts_with("#!") || !(line.is_empty() || line.trim_start().starts_with('#'));
    let [program, rewind] = [include_str!("in_step.py"), include_str!("pg_rewind.sh")]
        .map(|source| source.lines().filter(is_code).collect::<Vec<_>>().join("\n"));
    // It spares our own roles, and whoever has come in over the socket to copy data out.
    let end_sessions = format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' \
         AND client_addr IS NOT NULL AND left(usename, {}) <> '{OPERATOR}'",
        OPERATOR.len()
    );
    let settings = json!({
        "endSessions": end_sessions,
        "namespace": cluster.name.namespace,
        "members": cluster.member_labels(),
        "label": IN_STEP_LABEL,
        "role": ROLE_LABEL,
        "grace": GRACE.as_secs(),
        "replicator": REPLICATOR,
        "data": patroni::DATA,
        "port": PATRONI_PORT,
    });
    let companion = |name| format!("while {}; sleep 1; do :; done &\n", programs::command(&[name]).join(" "));
    let companions: String = companions(cluster).map(companion).collect();
    let check = programs::check_collations();
    let script = format!(
        "command -v python3 >/dev/null || {{ echo 'the image has no python3 on its path' >&2; exit 1; }}\n\
         {check}\n\
         while sleep 1; do python3 -ISuc \"$1\" \"$2\"; done &\n{companions}{TIMEOUTS}\n{REWIND}\n{start}"
    );
    json!(["sh", "-c", script, "sh", program, settings.to_string(), rewind])
}

pub(super) fn check_version(version: u32) -> String {
    format!(
        "postgres --version | grep -q '(PostgreSQL) {version}[^0-9]' \
           || {{ echo 'the image has no PostgreSQL {version}, which postgresVersion names' >&2; exit 1; }}"
    )
}

/// Patroni may change these pods and its own four ConfigMaps. To change any other pod would be to run code as that.
pub fn rights(cluster: &Cluster, pods: &[String]) -> [Manifest; 3] {
    let name = cluster.child("instance");
    let maps = patroni::maps(cluster);
    let mut rules = vec![
        json!({"apiGroups": [""], "resources": ["configmaps", "pods"], "verbs": ["list", "watch"]}),
        json!({"apiGroups": [""], "resources": ["configmaps"], "resourceNames": maps, "verbs": ["get", "patch"]}),
    ];
    // A rule with no names would be about every pod.
    if !pods.is_empty() {
        rules.push(json!({"apiGroups": [""], "resources": ["pods"], "resourceNames": pods, "verbs": ["patch"]}));
    }
    let binding = json!({
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": cluster.name.namespace}],
    });
    [
        (ChildKind::ServiceAccount, json!({})),
        (ChildKind::Role, json!({"rules": rules})),
        (ChildKind::RoleBinding, binding),
    ]
    .map(|(kind, body)| Manifest { kind, name: name.clone(), body })
}

pub fn services(cluster: &Cluster) -> [Manifest; 3] {
    let (all, plain) = (cluster.selector(DATABASE), Expose::default());
    let mut pods = service(cluster.child("pods"), &all, &plain);
    // A service mesh lets members call each other only on ports that a Service lists.
    let api = json!({"name": "patroni", "port": PATRONI_PORT, "protocol": "TCP"});
    let ports = json!([pods.body["spec"]["ports"][0], api]);
    merge(&mut pods.body["spec"], json!({"clusterIP": "None", "publishNotReadyAddresses": true, "ports": ports}));
    let primary = in_role(cluster, "primary");
    [
        pods,
        service(cluster.child("primary"), &primary, &plain),
        service(cluster.child("ha"), &primary, &cluster.spec.expose),
    ]
}

/// Before Patroni 4.1 a replica is ready as soon as it runs, however old its data.
pub fn replicas_service(cluster: &Cluster) -> Manifest {
    let mut selector = in_role(cluster, "replica");
    selector[IN_STEP_LABEL] = "true".into();
    service(cluster.child("replicas"), &selector, &cluster.spec.expose_replicas)
}

fn in_role(cluster: &Cluster, role: &str) -> Value {
    let mut selector = cluster.selector(DATABASE);
    selector[ROLE_LABEL] = role.into();
    selector
}

/// One budget over all sets, as any member may be the primary's only standby.
pub fn disruption_budget(cluster: &Cluster) -> Manifest {
    budget(cluster.child("instance"), &cluster.selector(DATABASE))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn template(spec: Value) -> Value {
        let cluster = Cluster::example(spec);
        stateful_set(&cluster, &cluster.spec.instances[0], 3, Edition::Latest, None).body["spec"]["template"].take()
    }

    #[test]
    fn only_what_a_pod_runs_is_in_its_template() {
        let elsewhere = json!({
            "instances": [{"name": "a", "replicas": 5, "dataVolumeClaimSpec": {}}],
            "users": [{"name": "x"}],
            "pause": true,
            "proxy": {"pgBouncer": {}},
            "patroni": {"syncPeriodSeconds": 1, "dynamicConfiguration": {"postgresql": {"parameters": {"work_mem": 1}}}},
        });
        assert_eq!(template(elsewhere), template(json!({})));
        assert_ne!(template(json!({"image": "postgres:2"})), template(json!({})));
    }

    #[test]
    fn a_template_cannot_claim_a_role_or_another_cluster() {
        let labels = json!({ROLE_LABEL: "primary", "trueup.dev/patroni": "other-ha", "team": "a"});
        let set = json!({"name": "a", "dataVolumeClaimSpec": {}, "metadata": {"labels": labels}});
        let labels = &template(json!({"instances": [set]}))["metadata"]["labels"];
        assert_eq!([&labels["trueup.dev/patroni"], &labels["team"]], ["shop-ha", "a"]);
        assert_eq!(labels.get(ROLE_LABEL), None);
    }

    #[test]
    fn every_right_to_write_names_its_objects() {
        for pods in [vec![], vec!["shop-a-0".to_owned()]] {
            let [_, role, _] = rights(&Cluster::example(json!({})), &pods);
            for rule in role.body["rules"].as_array().unwrap() {
                assert!(rule["verbs"] == json!(["list", "watch"]) || rule["resourceNames"][0].is_string(), "{rule}");
            }
        }
    }
}
