//! The ConfigMap with the programs that run in a cluster's pods, and with what they need to know of its repositories.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use trueup_api::{
    SecretStatus,
    postgres::{PgBackRestOptions, Repo},
};
use trueup_reconcile::json::{self, merge};

use super::{ChildKind, Manifest};
use crate::{
    cluster::{Cluster, TAKE_OVER},
    lineage::Lineage,
};

const FOLDER: &str = "/etc/trueup/programs";
const REPO_KEYS: &str = "/etc/trueup/pgbackrest";
/// Percona's operator has it there, so options that name its files stay right.
const CONFIGURATION: &str = "/etc/pgbackrest/conf.d";
const SOURCES: [&str; 4] =
    ["/etc/trueup/sources/0", "/etc/trueup/sources/1", "/etc/trueup/sources/2", "/etc/trueup/sources/3"];
/// The collations that a member must have. It is there only while any are required.
const COLLATIONS: &str = "collations.json";
pub const STANZA: &str = "db";

macro_rules! programs {
    ($($name:literal)*) => { [$((concat!($name, ".py"), include_str!(concat!("../../programs/", $name, ".py")))),*] };
}

static FILES: LazyLock<(Value, String)> = LazyLock::new(|| {
    let files = programs!(
        "agent" "archive" "backup" "collations" "drill" "dump" "main" "metrics" "repository" "restore" "route" "server"
        "shell" "stand_in" "upgrade" "volumes" "wal"
    );
    let files = Value::from_iter(files);
    let digest = json::digest(&files);
    (files, digest)
});

/// The words that run one of the programs.
pub fn command(arguments: &[&str]) -> Vec<String> {
    let main = format!("{FOLDER}/main.py");
    ["python3", "-BESu", &main].iter().chain(arguments).map(ToString::to_string).collect()
}

/// The line of a member's script that ends it if the image sorts otherwise than the indexes do, as after a tag has moved.
pub fn check_collations() -> String {
    format!("[ ! -e {FOLDER}/{COLLATIONS} ] || {} || exit 1", command(&["admit"]).join(" "))
}

pub fn name(cluster: &Cluster) -> String {
    cluster.child("programs")
}

pub fn volume(cluster: &Cluster) -> (&'static str, Value) {
    (FOLDER, json!({"name": "programs", "configMap": {"name": name(cluster), "defaultMode": 0o555}}))
}

/// The key by which a cluster's pods know each other when pgBackRest calls. Every Secret here is optional, so that no
/// fault of the backups keeps a member from starting.
pub fn repo_keys(cluster: &Cluster) -> (&'static str, Value) {
    let secret = json!({"secretName": cluster.repo_secret(), "defaultMode": 0o440, "optional": true});
    (REPO_KEYS, json!({"name": "pgbackrest-keys", "secret": secret}))
}

/// All that a pod needs to reach the cluster's own repositories.
pub fn repo_volumes(cluster: &Cluster, options: &PgBackRestOptions) -> Vec<(&'static str, Value)> {
    [repo_keys(cluster)].into_iter().chain(configuration(options)).collect()
}

/// The files together, and each source by itself, so that the programs can tell when one is missing.
pub fn configuration(options: &PgBackRestOptions) -> Vec<(&'static str, Value)> {
    let mut sources: Vec<Value> = options.configuration.iter().map(|source| json!(source)).collect();
    for source in sources.iter_mut().filter_map(Value::as_object_mut).flat_map(Map::values_mut) {
        source["optional"] = true.into();
    }
    let volume = |name: &str, sources| json!({"name": name, "projected": {"sources": sources, "defaultMode": 0o440}});
    let together = (!sources.is_empty()).then(|| (CONFIGURATION, volume("pgbackrest", json!(sources))));
    let apart = sources.iter().enumerate().map(|(at, source)| volume(&format!("pgbackrest-{at}"), json!([source])));
    together.into_iter().chain(SOURCES.into_iter().zip(apart)).collect()
}

/// What the programs read. Its `digest` covers the Secrets too, so a new key has to be proved like a new bucket.
pub fn settings(cluster: &Cluster, lineage: Option<&Lineage>, secrets: &[SecretStatus]) -> Value {
    let describe = |repo: &Repo| {
        let mut described = repository(cluster, repo, &cluster.spec.pgbackrest()?.options);
        described["isOwn"] = cluster.spec.own_repos().any(|own| own.name == repo.name).into();
        Some(described)
    };
    let (namespace, name) = (&cluster.name.namespace, &cluster.name.name);
    let mut settings = json!({
        "name": format!("{namespace}/{name}"),
        "uid": cluster.uid,
        "repos": cluster.spec.repos().iter().filter_map(describe).collect::<Vec<_>>(),
        "followed": cluster.spec.followed_repo(),
        "lineage": Lineage::name(lineage),
        "upgradedFrom": lineage.and_then(|lineage| lineage.upgraded_from.as_ref()),
        "takeOver": cluster.annotation(TAKE_OVER),
        "takeOverCommand": format!("kubectl annotate -n {namespace} postgresclusters.trueup.dev/{name} --overwrite {TAKE_OVER}="),
    });
    let used: Vec<_> = secrets.iter().filter(|secret| cluster.repo_secrets().any(|name| name == secret.name)).collect();
    settings["digest"] = json::digest(&json!([settings, used])).into();
    settings
}

pub fn config_map(cluster: &Cluster, settings: &Value) -> Manifest {
    let (files, digest) = &*FILES;
    let annotations = json!({"trueup.dev/programs": digest, "trueup.dev/settings": settings["digest"]});
    let mut body = json!({"metadata": {"annotations": annotations}, "data": files});
    body["data"]["settings.json"] = settings.to_string().into();
    if cluster.proven_image().is_some() {
        body["data"][COLLATIONS] = json!({"collations": cluster.status.ledger.collations.in_use}).to_string().into();
    }
    Manifest { kind: ChildKind::ConfigMap, name: name(cluster), body }
}

/// One of `owner`'s repositories, as `repository.py` takes it. A Secret's options overrule the defaults, and no others.
pub fn repository(owner: &Cluster, repo: &Repo, access: &PgBackRestOptions) -> Value {
    let own = |options: Value| -> Value {
        let options = options.as_object().into_iter().flatten();
        options.map(|(key, value)| (format!("{}-{key}", repo.name), value.clone())).collect()
    };
    let location = match repo {
        Repo { s3: Some(s3), .. } => {
            json!({"type": "s3", "s3-bucket": s3.bucket, "s3-endpoint": s3.endpoint, "s3-region": s3.region})
        }
        Repo { gcs: Some(gcs), .. } => json!({"type": "gcs", "gcs-bucket": gcs.bucket}),
        Repo { azure: Some(azure), .. } => json!({"type": "azure", "azure-container": azure.container}),
        _ => json!({"type": "posix", "path": repo_path(repo)}),
    };
    let mut options = json!(access.global);
    merge(&mut options, own(location));
    if repo.volume.is_some() {
        merge(&mut options, host(&repo.name, &owner.child("repo")));
    }
    let mut defaults =
        own(json!({"path": format!("/pgbackrest/{}/{}/{}", owner.name.namespace, owner.name.name, repo.name)}));
    merge(&mut defaults, json!({"archive-async": "y", "start-fast": "y"}));
    let sources = access.configuration.iter().flat_map(|source| {
        let secret = source.secret.iter().map(|it| format!("Secret {}", it.name));
        secret.chain(source.config_map.iter().map(|it| format!("ConfigMap {}", it.name)))
    });
    json!({
        "name": repo.name,
        "stanza": STANZA,
        "isShared": repo.volume.is_none(),
        "sources": sources.collect::<Vec<_>>(),
        "defaults": defaults,
        "options": options,
    })
}

/// Where a repository's volume is mounted.
pub fn repo_path(repo: &Repo) -> String {
    format!("/pgbackrest/{}", repo.name)
}

/// The options by which `repo1` or `pg1` is reached through pgBackRest's server on this host.
pub fn host(prefix: &str, host: &str) -> Value {
    let file = |name: &str| format!("{REPO_KEYS}/{name}");
    let options = [
        ("", host.into()),
        ("-type", "tls".into()),
        ("-ca-file", file("ca.crt")),
        ("-cert-file", file("tls.crt")),
        ("-key-file", file("tls.key")),
    ];
    options.into_iter().map(|(key, value)| (format!("{prefix}-host{key}"), value)).collect()
}
