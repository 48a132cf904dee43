//! Renewing the certificates, and serving a user's own. Both go by reload, a step at a time, each once every member and
//! pooler has loaded the one before. The authority's key is never kept, so a renewal brings a new authority.

mod steps;
mod validity;

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube_core::{DynamicObject, ResourceExt};
use trueup_api::{Explanation, postgres::Ledger};
use trueup_plan::PodRef;
use trueup_reconcile::{Blocker, Read, json::sha256};

pub use self::steps::MARKER;
use self::steps::{Files, Goal, Keys};
use crate::{
    accounts::generate,
    cluster::{Cluster, KEYS, RENEW},
    configuration::Configuration,
    database::{Database, attempt, execute, query},
    flow::{Call, ChildError, Flow},
    manifests::{ChildKind, patroni, pooler, secrets},
    members::{NUDGE, nudge},
    store::Store,
    warnings::Warning,
};

const DAY: i64 = 24;
/// With this much left, the next authority is published beside the present one.
const ANNOUNCE: SignedDuration = SignedDuration::from_hours(365 * DAY);
/// With this much left, it takes over.
const SWITCH: SignedDuration = SignedDuration::from_hours(180 * DAY);
const WARN_OF_CUSTOM: SignedDuration = SignedDuration::from_hours(7 * DAY);
/// The files that tell whether a member has the Secret as it is.
const OF_MEMBERS: [&str; 3] = ["ca.crt", "server.crt", "replicator.crt"];

#[derive(Default)]
pub struct Certificates {
    pub blocker: Option<Blocker>,
    pub warning: Option<Warning>,
}

fn files(secret: &DynamicObject) -> Files {
    let keys = secret.data["data"].as_object().into_iter().flat_map(|data| data.keys());
    keys.filter_map(|key| Some((key.clone(), String::from_utf8(secrets::value(secret, key)?).ok()?))).collect()
}

fn read(cluster: &Cluster, store: &Store<'_>) -> Option<Keys> {
    store.get(ChildKind::Secret, &cluster.system_secret()).map(|secret| Keys::of(files(secret)))
}

/// Whether PostgreSQL must not check clients against `ca.crt`: a user's authority could then make anybody the superuser.
pub fn trusts_a_stranger(cluster: &Cluster, store: &Store<'_>) -> bool {
    read(cluster, store).is_some_and(|keys| keys.trusts_a_stranger())
}

pub fn maintain(
    database: Database<'_>,
    store: &mut Store<'_>,
    configuration: &mut Configuration,
    ledger: &mut Ledger,
    now: Timestamp,
) -> Result<Certificates, ChildError> {
    let cluster = database.cluster;
    let blocked = |blocker| Ok(Certificates { blocker: Some(blocker), warning: None });
    let changing = |message: String| blocked(Blocker::wait("ChangingCertificates", message));
    let Some(mut keys) = read(cluster, store) else { return Ok(Certificates::default()) };
    if let Some(version) = keys.version().filter(|version| ledger.certificates.as_deref() != Some(version)) {
        if let Some(why) = load(database, store, &keys, version)? {
            return changing(why);
        }
        ledger.certificates = Some(version.into());
    }
    let custom = match custom(cluster, store, now)? {
        Ok(custom) => custom,
        Err(why) => return blocked(why),
    };

    let request = cluster.annotation(RENEW);
    let is_due = |left| keys.is_asked_to_renew(request) || validity::expires_by(&keys.own, "server.crt", now + left);
    let (is_announced, may_switch) = (is_due(ANNOUNCE), is_due(SWITCH));
    if is_announced && keys.next.is_none() {
        keys = keys.with_next(&generate(store, Call::NewKeys, &cluster.system_secret())?);
    }
    let is_loaded = ledger.configuration == Some(patroni::digest(cluster, &configuration.settings));
    let checks_clients_apart = keys.trusts_a_stranger() || (configuration.settings.checks_clients_apart && is_loaded);
    if let Some(files) = keys.step(Goal { custom: custom.as_ref(), checks_clients_apart, may_switch, request }) {
        store.ensure(cluster, secrets::secret(cluster.system_secret(), files))?;
        return changing("the members have yet to load the new certificates".into());
    }
    if custom.is_some() && !checks_clients_apart {
        configuration.settings.checks_clients_apart = true;
        configuration.store(cluster, store)?;
        return changing("the members have yet to load the settings that your certificate needs".into());
    }
    Ok(Certificates { blocker: None, warning: warning(cluster, &keys, custom.as_ref(), now) })
}

/// While a user's Secret cannot be used, the members keep what they have.
fn custom(cluster: &Cluster, store: &mut Store<'_>, now: Timestamp) -> Flow<Result<Option<Files>, Blocker>> {
    let Some(name) = cluster.spec.secrets.custom_tls_secret.as_ref().map(|it| &it.name) else { return Ok(Ok(None)) };
    let Some(files) = store.find(ChildKind::Secret, name)?.as_ref().map(files) else {
        return Ok(Err(Blocker::wait("WaitingForSecret", format!("Secret {name} does not exist"))));
    };
    let hosts: Vec<String> =
        ["primary"].into_iter().chain(cluster.spec.pooler().map(|_| "pgbouncer")).map(|it| cluster.child(it)).collect();
    let refusal =
        |why| Blocker::stall("CertificateRefused", format!("Secret {name} {why}, so the members keep what they have"));
    Ok(validity::check(&files, &hosts, now).map(|()| Some(files)).map_err(refusal))
}

fn warning(cluster: &Cluster, keys: &Keys, custom: Option<&Files>, now: Timestamp) -> Option<Warning> {
    let (reason, message) = match custom {
        Some(custom) if validity::expires_by(custom, "tls.crt", now + WARN_OF_CUSTOM) => {
            ("CertificateExpiring", "the certificate of customTLSSecret expires within a week".into())
        }
        None if keys.next.is_some() => {
            let secret = cluster.authority_secret();
            (
                "AuthorityChanging",
                format!("a new authority takes over within half a year; give clients the ca.crt of Secret {secret}"),
            )
        }
        _ => return None,
    };
    Some(("CertificatesCurrent", Explanation { reason: reason.into(), message }))
}

/// Has each member and pooler load these keys. Says which has not.
fn load(
    Database { cluster, members }: Database<'_>,
    store: &mut Store<'_>,
    keys: &Keys,
    version: &str,
) -> Flow<Option<String>> {
    let selector = cluster.labels_of(pooler::COMPONENT);
    let poolers = store.io.list(Read::all::<Pod>(&cluster.name.namespace).labels(selector).watched())?;
    for pod in poolers {
        let reference = PodRef { name: pod.name_any(), uid: pod.uid().unwrap_or_default(), ordinal: 0 };
        nudge(&mut store.io, cluster, &reference, pod.annotations().get(NUDGE), version)?;
    }
    for member in members {
        nudge(&mut store.io, cluster, &member.pod, member.nudged.as_ref(), version)?;
    }
    let content = OF_MEMBERS.map(|name| format!("pg_read_binary_file('{KEYS}/{name}')")).join(" || ");
    let wanted = sha256(&OF_MEMBERS.map(|name| keys.files.get(name).map_or("", String::as_str)).concat());
    for pod in members.iter().map(|member| &member.pod) {
        match attempt(query::<String>(
            &mut store.io,
            pod,
            &format!("SELECT to_json(encode(sha256({content}), 'hex'))"),
        ))? {
            Ok(found) if found == wanted => {}
            Ok(_) => return Ok(Some(format!("pod {} has yet to get the new certificates from its kubelet", pod.name))),
            Err(why) => return Ok(Some(format!("pod {} cannot be asked for its certificates: {why}", pod.name))),
        }
    }
    if !poolers.is_empty()
        && let Err(why) = store.io.command(|| Call::ReloadPoolers { marker: format!("{MARKER}{version}") })?
    {
        return Ok(Some(why));
    }
    for pod in members.iter().map(|member| &member.pod) {
        let server = attempt(execute(&mut store.io, pod, "postgres", || vec!["SELECT pg_reload_conf()".into()]))?;
        if let Err(why) = server.and(store.io.command(|| Call::Reload(pod.clone()))?) {
            return Ok(Some(format!("pod {} could not be reloaded: {why}", pod.name)));
        }
    }
    Ok(None)
}
