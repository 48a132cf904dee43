//! Reading the cluster into an observation. The resource is read before its sets, and each set before its pods, so that
//! nothing is judged by what is older than itself.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use jiff::Timestamp;
use k8s_openapi::{
    api::{apps::v1::StatefulSet, autoscaling::v2::HorizontalPodAutoscaler, core::v1::Pod},
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{
    Resource, ResourceExt,
    api::{DynamicObject, ObjectMeta},
    core::Selector,
};
use serde::Deserialize;
use trueup_api::{Journal, StatefulRolloutSpec, StatefulRolloutStatus, names, postgres::PostgresCluster};
use trueup_plan::{Peer, Reason, RolloutInput, Snapshot, Turn};
use trueup_reconcile::{ApiError, Read, status};

use super::{guard, observation::Observation, placement, pods, policy, sets};
use crate::runtime::{Pass, requests, without_managed_fields::BarePod};

/// The part of its status that every resource with rolled pods has.
#[derive(Default, Deserialize)]
struct Journalled {
    #[serde(default)]
    journal: Journal,
}

pub async fn observe(pass: &Pass<'_>, input: &RolloutInput) -> Result<Observation, ApiError> {
    let (resource, mut input) = (pass.resource(), input.clone());
    input.spec = input.spec.and_then(|spec| policy::check(&spec).map(|()| spec));
    let spec = input.spec.clone().unwrap_or_default();
    let snapshot = Snapshot {
        now: Timestamp::now(),
        read_at: pass.read_at(),
        policy: policy::policy(&resource, &spec, &input.replicas),
        sets: Vec::new(),
        obstacle: input.spec.as_ref().err().map(|why| Reason::InvalidSpec { why: why.clone() }),
        peers: Vec::new(),
        journal: status::stored::<Journalled>(&resource)?.journal,
        deleting: resource.metadata.deletion_timestamp.is_some(),
        has_finalizer: resource.finalizers().iter().any(|finalizer| finalizer == names::UNDO_FINALIZER),
        guard: None,
        guard_has_gaps: false,
        has_reservations: false,
        answers: Vec::new(),
        aged: false,
        cached: false,
    };
    let (sets, pods, guard, budgets) = Default::default();
    let mut observation = Observation { snapshot, resource, input, sets, pods, guard, budgets, gated_at: None };
    // An undo needs no more than this, so nothing else that fails can hold up a deletion.
    if !observation.snapshot.deleting && observation.snapshot.obstacle.is_none() {
        let at_work = observation.input.turn_of.clone().map(|name| Peer { name, turn: Turn::Working, stalled: false });
        observation.snapshot.peers = peers(pass, &spec).await?.into_iter().chain(at_work).collect();
        read_sets(pass, &spec, &mut observation).await?;
        guard::observe(pass, &mut observation).await?;
    } else if observation.snapshot.has_finalizer {
        // Reservations are owed like an undo, and the finalizer must stay while there are any.
        guard::observe_reservations(pass, &mut observation).await?;
    }
    (observation.snapshot.now, observation.snapshot.cached) = (Timestamp::now(), pass.has_used_stale());
    Ok(observation)
}

/// Read after our own journal was stored, and so never from the cache. That is what makes taking turns safe.
async fn peers(pass: &Pass<'_>, spec: &StatefulRolloutSpec) -> Result<Vec<Peer>, ApiError> {
    let mut peers: Vec<Peer> = Vec::new();
    for key in pass.context.claims.peers(&pass.key(), spec) {
        let reply = requests::read(&pass.context.kube, &Read::get(pass.kind.clone(), &key.name)).await?;
        let Some(peer) = reply.objects::<DynamicObject>()?.pop() else { continue };
        let status: StatefulRolloutStatus = status::stored(&peer)?;
        let is_whole = status.available_replicas == status.replicas;
        peers.push(Peer {
            turn: Turn::of(&status.journal.steps, is_whole, key.name < pass.name),
            stalled: status.conditions.is_true("Stalled"),
            name: key.to_string(),
        });
    }
    Ok(peers)
}

async fn read_sets(pass: &Pass<'_>, spec: &StatefulRolloutSpec, observation: &mut Observation) -> Result<(), ApiError> {
    let (claimed, mut obstacles) = claimed_sets(pass, spec).await?;
    for set in claimed {
        let name = set.name_any();
        obstacles.extend(rival(pass, &set.metadata).map(|rival| Reason::Contested { set: name.clone(), rival }));
        obstacles.extend(sets::obstacle(&set));
        if sets::is_too_large(&set) {
            continue;
        }
        if observation.snapshot.policy.replicas.contains_key(&name) {
            obstacles.extend(autoscaler_of(pass, &name).await?);
        }
        let pods = read_pods(pass, &set).await?;
        let mut facts = sets::facts(&set);
        for (ordinal, pod) in &pods {
            facts.pods.insert(*ordinal, pods::facts(pod, &set, &observation.input, &pass.context.grace));
        }
        // Nodes and volumes are cluster-wide, so they are read only where that is asked for, or known to be allowed.
        if spec.guard_evictions || !spec.preferred_nodes.is_empty() || observation.input.sees_nodes {
            Box::pin(placement::place(pass, spec, &set, &pods, &mut facts)).await?;
        }
        observation.snapshot.sets.push(facts);
        observation.pods.extend(pods.into_values().map(|pod| (pod.name_any(), pod)));
        observation.sets.insert(name, set);
    }
    observation.snapshot.obstacle = obstacles.into_iter().next();
    Ok(())
}

/// The sets in the order that they roll, and those that are missing.
async fn claimed_sets(
    pass: &Pass<'_>,
    spec: &StatefulRolloutSpec,
) -> Result<(Vec<StatefulSet>, Vec<Reason>), ApiError> {
    let all = || Read::all::<StatefulSet>(&pass.name.namespace);
    if let Some(selector) = spec.selector.clone().and_then(|selector| Selector::try_from(selector).ok()) {
        let mut sets: Vec<StatefulSet> = pass.list(&all().labels(selector.to_string()).watched()).await?;
        sets.sort_by_key(ResourceExt::name_any);
        let nothing = sets.is_empty().then(|| Reason::NothingSelected { selector: selector.to_string() });
        return Ok((sets, nothing.into_iter().collect()));
    }
    let reads: Vec<Read> = spec.stateful_sets.iter().map(|name| all().named(name)).collect();
    let sets: Vec<Option<StatefulSet>> = try_join_all(reads.iter().map(|read| pass.get(read))).await?;
    let missing = spec.stateful_sets.iter().zip(&sets).filter(|(_, set)| set.is_none());
    let missing = missing.map(|(name, _)| Reason::SetMissing { set: name.clone() }).collect();
    Ok((sets.into_iter().flatten().collect(), missing))
}

async fn read_pods(pass: &Pass<'_>, set: &StatefulSet) -> Result<BTreeMap<u32, Pod>, ApiError> {
    let selector = set.spec.as_ref().and_then(|spec| Selector::try_from(spec.selector.clone()).ok());
    let read = Read::all::<Pod>(&pass.name.namespace).labels(selector.unwrap_or_default().to_string()).watched();
    Ok(sets::pods_of(set, pass.list::<BarePod>(&read).await?.into_iter().map(Pod::from)))
}

/// The kind and name of another resource that claims this StatefulSet.
fn rival(pass: &Pass<'_>, set: &ObjectMeta) -> Option<String> {
    // The owner's operator may be another process, or es-operator, so its ownership is claim enough.
    let rolls = |owner: &&OwnerReference| {
        let is_postgres =
            owner.kind == PostgresCluster::kind(&()) && owner.api_version == PostgresCluster::api_version(&());
        (is_postgres || owner.kind == trueup_dataset::KIND) && Some(&owner.uid) != pass.resource().metadata.uid.as_ref()
    };
    let owner = set.owner_references.iter().flatten().find(rolls);
    pass.context.claims.rival(&pass.key(), set).or_else(|| owner.map(|owner| format!("{} {}", owner.kind, owner.name)))
}

async fn autoscaler_of(pass: &Pass<'_>, set: &str) -> Result<Option<Reason>, ApiError> {
    // No watch follows autoscalers. A new one is found before the next change is made, or at the next resync; but the
    // removal of one that is in the way has to be polled for.
    let stalled = status::stored_conditions(&pass.resource());
    let is_polled = stalled.get("Stalled").is_some_and(|stalled| stalled.reason == "Autoscaled");
    let read = Read { is_watched: !is_polled, ..Read::all::<HorizontalPodAutoscaler>(&pass.name.namespace) };
    let scales_set = |autoscaler: &DynamicObject| {
        let target = &autoscaler.data["spec"]["scaleTargetRef"];
        target["kind"] == "StatefulSet" && target["name"] == set
    };
    let found = pass.list(&read).await?.into_iter().find(scales_set);
    Ok(found.map(|found| Reason::Autoscaled { set: set.into(), autoscaler: found.name_any() }))
}
