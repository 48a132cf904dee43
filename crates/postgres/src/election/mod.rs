//! While there is no primary: which volume has the newest data, and so who may lead.
//!
//! Patroni compares only the members that run. It cannot see a volume that has no pod, and outside synchronous mode it
//! elects whoever starts first. So that no volume's commits are passed over, the leader lock is reserved before such a
//! start, and goes to a member that may lack commits only when a person has accepted the loss.

mod decide;

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube_core::{DynamicObject, ResourceExt};
use serde_json::{Value, json};
use trueup_api::postgres::Ledger;
use trueup_reconcile::{Blocker, Event, Read, json::is_subset};

pub use self::decide::Record;
use self::decide::{LAST_PRIMARY, Lock, NOBODY, RESERVED_TTL, Volume, Way};
use crate::{
    cluster::{CLUSTER_LABEL, Cluster, DATABASE, PROMOTE},
    counts::{self, LiveSet},
    flow::{ChildError, Flow},
    manifests::{
        ChildKind,
        members::VOLUME,
        patroni::{self, CONFIG, LOCK, SYNC},
    },
    members::Member,
    store::Store,
    volumes::claims,
};

impl Record {
    pub fn read(cluster: &Cluster, store: &Store<'_>) -> Self {
        let annotations = |map| store.get(ChildKind::ConfigMap, &cluster.child(map)).map(ResourceExt::annotations);
        let [config, lock, sync] = [CONFIG, LOCK, SYNC].map(|map| annotations(map).cloned().unwrap_or_default());
        Self::of(&config, &lock, &sync)
    }
}

/// For when every member is about to start at once: in a new resource, which may have the volumes of an earlier one, or
/// with new keys.
pub fn before_cold_start(
    cluster: &Cluster,
    store: &mut Store<'_>,
    is_new: bool,
    now: Timestamp,
) -> Result<(), ChildError> {
    let record = Record::read(cluster, store);
    // Patroni's state may have been lost, and the volumes not.
    if record.database.is_none()
        && !record.tells_of_data()
        && store.get(ChildKind::ConfigMap, &cluster.child(CONFIG)).is_some()
    {
        return Ok(());
    }
    let volumes = volumes(cluster, store, &[], now)?;
    if volumes.is_empty() {
        // New members would wait for ever for the primary that the state tells of. The map that says that there is a
        // database goes last, so that a crash leaves this to be done again.
        for map in patroni::maps(cluster).iter().rev().filter(|_| is_new) {
            store.delete(ChildKind::ConfigMap, map)?;
        }
        return Ok(());
    }
    if let way @ Way::LeftOut { .. } = record.way(&volumes)
        && is_new
    {
        return Err(ChildError::Blocked(Blocker { is_stalled: true, ..record.explain(cluster, &way) }));
    }
    if record.keeps_commits() {
        return Ok(());
    }
    if is_new {
        let pods = member_pods(cluster, store)?;
        let is_going =
            |pod: &&DynamicObject| pod.metadata.deletion_timestamp.is_some() || !pod.owner_references().is_empty();
        if let Some(pod) = pods.iter().copied().find(is_going) {
            let message = format!("pod {} of an earlier cluster is still shutting down", pod.name_any());
            return Err(ChildError::Blocked(Blocker::wait("NameTaken", message)));
        }
        // Orphans go on as they are.
        if !pods.is_empty() {
            return Ok(());
        }
    }
    store.ensure(cluster, patroni::lock(cluster))?;
    let first = record.last_primary.as_deref().filter(|primary| volumes.get(*primary) == Some(&Volume::Unread));
    Ok(reserve_lock(cluster, store, &record, first.unwrap_or(NOBODY))?)
}

/// Says why there is no primary, if the volumes tell, and hands the lock on if that loses nothing or was asked for.
pub fn without_primary(
    cluster: &Cluster,
    store: &mut Store<'_>,
    members: &[Member],
    now: Timestamp,
    ledger: &mut Ledger,
    events: &mut Vec<Event>,
) -> Flow<Option<Blocker>> {
    let record = Record::read(cluster, store);
    if !record.tells_of_data() || matches!(record.lock, Lock::Held { until } if until > now) {
        return Ok(None);
    }
    let volumes = volumes(cluster, store, members, now)?;
    // The member that starts alone after a pause has lost its data, so the others must start to be compared.
    if ledger.last_standing.take_if(|set| volumes.get(&format!("{set}-0")) == Some(&Volume::Empty)).is_some()
        && !record.keeps_commits()
    {
        reserve_lock(cluster, store, &record, NOBODY)?;
        return Ok(None);
    }
    let way = record.way(&volumes);
    let blocker = record.explain(cluster, &way);
    match way {
        Way::Promote { member, .. }
            if record.may_promote_unasked(&way) || cluster.annotation(PROMOTE) == record.consent(&way).as_deref() =>
        {
            reserve_lock(cluster, store, &record, member)?;
            let loss = record.loss(&way).map(|loss| format!(", which gives up {loss}"));
            let message = format!("Promoting member {member}{}", loss.as_deref().unwrap_or_default());
            events.push(Event { reason: "Promoting", message: message.clone(), warning: loss.is_some() });
            Ok(Some(Blocker::wait("NoPrimary", message)))
        }
        // The claims were made ahead, and there never was a database.
        Way::NoData if !record.has_database() => {
            store.annotate(ChildKind::ConfigMap, &cluster.child(CONFIG), &json!({"initialize": null}))?;
            store.annotate(ChildKind::ConfigMap, &cluster.child(LOCK), &json!({"leader": null}))?;
            Ok(None)
        }
        _ => Ok(Some(blocker)),
    }
}

/// Patroni promotes the member that the lock names, and lets no other lead until its `ttl` has passed. The holder sets
/// that back as it renews the lock.
fn reserve_lock(cluster: &Cluster, store: &mut Store<'_>, record: &Record, holder: &str) -> Flow<()> {
    store.annotate(ChildKind::ConfigMap, &cluster.child(LOCK), &reservation(holder, record.last_primary.as_deref()))
}

/// The annotations of a lock that is reserved.
pub fn reservation(holder: &str, last_primary: Option<&str>) -> Value {
    json!({"leader": holder, "ttl": RESERVED_TTL, LAST_PRIMARY: last_primary})
}

/// Whether a claim has no volume and names nothing to get one from. A rescued volume that names the claim is bound
/// within seconds.
fn is_blank(claim: &DynamicObject, now: Timestamp) -> bool {
    let is_old = claim.creation_timestamp().is_some_and(|made| made.0 + SignedDuration::from_mins(1) < now);
    is_old && ["volumeName", "selector", "dataSourceRef"].iter().all(|source| claim.data["spec"][source].is_null())
}

/// Each volume, by the name of its member.
fn volumes(
    cluster: &Cluster,
    store: &mut Store<'_>,
    members: &[Member],
    now: Timestamp,
) -> Flow<BTreeMap<String, Volume>> {
    let wanted = counts::member_names(cluster, &LiveSet::all(store));
    let volume = |claim: &DynamicObject| {
        let name = member_of(cluster, claim).filter(|_| claim.metadata.deletion_timestamp.is_none())?;
        let volume = match members.iter().find(|member| member.pod.name == name) {
            _ if is_blank(claim, now) => Volume::Empty,
            Some(member) => Volume::of(member),
            None if wanted.contains(&name) => Volume::Unread,
            None => Volume::LeftOut,
        };
        Some((name, volume))
    };
    Ok(claims(cluster, &mut store.io)?.iter().filter_map(volume).collect())
}

/// The members' pods, an earlier cluster's too. No watch follows those of a set that this cluster never had, and a list
/// would be repeated at every poll. So they are read by name: a claim stays for as long as its pod does.
pub fn member_pods<'a>(cluster: &Cluster, store: &mut Store<'a>) -> Flow<Vec<&'a DynamicObject>> {
    let claimed = claims(cluster, &mut store.io)?.iter().filter_map(|claim| member_of(cluster, claim));
    let names: BTreeSet<String> = claimed.chain(counts::pod_names(cluster, &LiveSet::all(store))).collect();
    let reads = names.iter().map(|name| Read::all::<Pod>(&cluster.name.namespace).named(name));
    let is_member = |pod: &&DynamicObject| is_subset(&cluster.selector(DATABASE), &json!(pod.labels()));
    Ok(store.io.read_all(reads.collect())?.iter().filter(is_member).collect())
}

/// The member that would mount this claim. It goes by name, since a claim that was made by hand for a rescued volume has
/// no label.
pub fn member_of(cluster: &Cluster, claim: &DynamicObject) -> Option<String> {
    let name = claim.name_any().strip_prefix(VOLUME)?.strip_prefix('-')?.to_owned();
    let may_be_ours = name.starts_with(&cluster.child(""))
        && claim.labels().get(CLUSTER_LABEL).is_none_or(|name| *name == cluster.name.name);
    may_be_ours.then_some(name)
}
