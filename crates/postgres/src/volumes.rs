//! The claims that no StatefulSet sees to: those of repositories and jobs, and any that must grow.

use k8s_openapi::api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimSpec};
use kube_core::{ApiResource, DynamicObject, ResourceExt};
use serde_json::{Value, from_value, json};
use trueup_api::{Bytes, postgres::InstanceSet};
use trueup_reconcile::{Blocker, Io, Name, Read, Write};

use crate::{
    cluster::Cluster,
    flow::{ChildError, Flow},
    manifests::{ChildKind, members, repo_host, size},
    store::Store,
};

/// On a claim that was made for a dataSource, and so held nothing before.
pub const SEEDED: &str = "trueup.dev/seeded";

fn bytes(quantity: &Value) -> Option<u64> {
    Some(Bytes::of_quantity(&from_value(quantity.clone()).ok()?)?.0)
}

pub fn claims<'a>(cluster: &Cluster, io: &mut Io<'a>) -> Flow<&'a [DynamicObject]> {
    io.list(Read::all::<PersistentVolumeClaim>(&cluster.name.namespace).watched())
}

/// It has no owner, and so outlives the cluster.
fn create(
    io: &mut Io<'_>,
    cluster: &Cluster,
    mut metadata: Value,
    spec: &PersistentVolumeClaimSpec,
) -> Result<(), ChildError> {
    metadata["namespace"] = json!(cluster.name.namespace);
    let claim = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": spec});
    match io.try_write(Write::Create(claim))? {
        Err(error) if error.is_refusal() => Err(ChildError::Blocked(Blocker::stall("ClaimRefused", error.to_string()))),
        created => Ok(created.map(drop)?),
    }
}

pub fn claim_for_repos(cluster: &Cluster, io: &mut Io<'_>) -> Result<(), ChildError> {
    let (live, labels) = (claims(cluster, io)?, cluster.selector(repo_host::COMPONENT));
    for repo in cluster.spec.repos() {
        let (name, Some(volume)) = (repo_host::claim_name(cluster, repo), &repo.volume) else { continue };
        match live.iter().find(|claim| claim.name_any() == name) {
            None => create(io, cluster, json!({"name": name, "labels": labels}), &volume.volume_claim_spec)?,
            // Mounting it would give this cluster's author whatever it holds.
            Some(claim) if !trueup_reconcile::json::is_subset(&labels, &json!(claim.labels())) => {
                let message = format!(
                    "claim {name} is not this cluster's, and so is left alone; if it is meant for {}, label it {}",
                    repo.name,
                    cluster.labels_of(repo_host::COMPONENT).replace(',', " ")
                );
                return Err(ChildError::Blocked(Blocker::stall("NameTaken", message)));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

/// Makes those of a member's claims that don't exist, as its StatefulSet would.
pub fn claim_for_member(
    cluster: &Cluster,
    io: &mut Io<'_>,
    (set, member): (&InstanceSet, &str),
    is_seed: bool,
) -> Result<(), ChildError> {
    let live = claims(cluster, io)?;
    for volume in members::volumes(set) {
        let name = volume.claim_of(member);
        if live.iter().all(|claim| claim.name_any() != name) {
            let annotations = if is_seed { json!({SEEDED: "true"}) } else { json!({}) };
            let metadata = json!({"name": name, "labels": members::selector(cluster, set), "annotations": annotations});
            create(io, cluster, metadata, volume.spec)?;
        }
    }
    Ok(())
}

/// Has each claim grow to the spec's size, and says why one has not. A StatefulSet keeps the size that it began with.
pub fn grow(cluster: &Cluster, store: &mut Store<'_>) -> Flow<Option<Blocker>> {
    let mut wanted: Vec<(String, &PersistentVolumeClaimSpec)> = Vec::new();
    for set in &cluster.spec.instances {
        let name = cluster.stateful_set(set);
        let templates =
            store.get(ChildKind::StatefulSet, &name).and_then(|it| it.data["spec"]["volumeClaimTemplates"].as_array());
        for volume in members::volumes(set) {
            let template = templates.into_iter().flatten().find(|it| it["metadata"]["name"] == volume.name);
            let at_first = template.and_then(|it| bytes(&it["spec"]["resources"]["requests"]["storage"]));
            // A set that was made anew over smaller claims has the spec's size already, but has yet to be Ready.
            if at_first < size(volume.spec)
                || !cluster.status.conditions.is_true("Ready") && size(volume.spec).is_some()
            {
                wanted.extend(
                    (0..set.replicas).map(|ordinal| (volume.claim_of(&format!("{name}-{ordinal}")), volume.spec)),
                );
            }
        }
    }
    let repos = cluster.spec.repos().iter();
    wanted.extend(
        repos.filter_map(|it| Some((repo_host::claim_name(cluster, it), &it.volume.as_ref()?.volume_claim_spec))),
    );
    if wanted.is_empty() {
        return Ok(None);
    }
    let mut first: Option<Blocker> = None;
    for claim in claims(cluster, &mut store.io)?.iter().filter(|claim| claim.data["status"]["phase"] == "Bound") {
        if let Some((_, spec)) = wanted.iter().find(|(name, _)| *name == claim.name_any()) {
            first = first.or(grow_one(&mut store.io, claim, spec)?);
        }
    }
    Ok(first)
}

fn grow_one(io: &mut Io<'_>, claim: &DynamicObject, spec: &PersistentVolumeClaimSpec) -> Flow<Option<Blocker>> {
    let (name, wanted, status) = (claim.name_any(), size(spec), &claim.data["status"]);
    if bytes(&status["capacity"]["storage"]) >= wanted {
        return Ok(None);
    }
    let quantity = &json!(spec.resources)["requests"]["storage"];
    let growing = format!("claim {name} is to grow to {}", quantity.as_str().unwrap_or_default());
    if bytes(&claim.data["spec"]["resources"]["requests"]["storage"]) < wanted {
        let patch =
            json!({"metadata": {"uid": claim.uid()}, "spec": {"resources": {"requests": {"storage": quantity}}}});
        let resource = ApiResource::erase::<PersistentVolumeClaim>(&());
        match io.try_write(Write::patch(&resource, &Name::of(&claim.metadata), patch))? {
            Err(error) if error.is_refusal() => {
                let advice = "take the size back, or replace its set with a larger one of another name";
                return Ok(Some(Blocker::stall("VolumeNotResized", format!("{growing}, but {}; {advice}", error.why))));
            }
            patched => drop(patched?),
        }
    }
    let said = status["conditions"].as_array().into_iter().flatten().find_map(|it| it["message"].as_str());
    Ok(Some(Blocker::wait("Resizing", said.map_or(growing.clone(), |said| format!("{growing}: {said}")))))
}
