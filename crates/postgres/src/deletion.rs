//! Deleting a cluster's data, for those who have asked for exactly that.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube_core::{ApiResource, DynamicObject, ResourceExt};
use trueup_api::{Journal, postgres::PostgresCluster};
use trueup_reconcile::{Io, Name, Read, Write};

use crate::{
    cluster::COMPONENT_LABEL,
    flow::Flow,
    manifests::{ChildKind, repo_host},
    store::{Store, labelled},
};

/// The user sets one of these on the resource. trueup never does.
const FINALIZERS: [&str; 2] = ["trueup.dev/delete-pvc", "percona.com/delete-pvc"];

/// Whether the resource is being deleted, and asks for its data to go too. An undo needs the Secret, and so comes first.
pub fn must_delete_data(resource: &DynamicObject, journal: &Journal) -> bool {
    let is_asked = resource.finalizers().iter().any(|finalizer| FINALIZERS.contains(&finalizer.as_str()));
    is_asked && resource.metadata.deletion_timestamp.is_some() && !journal.owes_undo()
}

/// Deletes the volumes and what is kept for their sake, and then lets the resource go.
pub fn delete_data(io: Io<'_>, resource: &DynamicObject) -> Flow<()> {
    let (name, uid) = (Name::of(&resource.metadata), resource.uid().unwrap_or_default());
    let mut store = Store::read(io, &name, &uid, &[ChildKind::StatefulSet, ChildKind::ConfigMap, ChildKind::Secret])?;
    // The sets go first, or they would claim new volumes. The keys go last, as pods cannot start without them.
    delete_all(&mut store, ChildKind::StatefulSet)?;
    // Not even this deletes a backup.
    let selector = format!("{},{COMPONENT_LABEL}!={}", labelled(&name), repo_host::COMPONENT);
    let claims = Read::all::<PersistentVolumeClaim>(&name.namespace).labels(selector);
    for claim in store.io.list(claims.clone())? {
        store.io.write(Write::delete(&claims.resource, &Name::of(&claim.metadata), claim.metadata.uid.as_deref()))?;
    }
    delete_all(&mut store, ChildKind::ConfigMap)?;
    delete_all(&mut store, ChildKind::Secret)?;
    store
        .io
        .write(Write::finalizers(&ApiResource::erase::<PostgresCluster>(&()), resource, &FINALIZERS, None))
        .map(drop)
}

fn delete_all(store: &mut Store<'_>, kind: ChildKind) -> Flow<()> {
    let names: Vec<String> = store.all(kind).map(ResourceExt::name_any).collect();
    names.iter().try_for_each(|name| store.delete(kind, name))
}
