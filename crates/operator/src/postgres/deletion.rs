//! Deleting a cluster's data, for those who have asked for exactly that.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::{
    ResourceExt,
    api::{ApiResource, DeleteParams, DynamicObject},
};

use super::{
    PostgresClusters,
    manifests::Kind,
    store::{Store, labelled},
};
use crate::{
    ApiError, Kube,
    controller::{Controller, Name},
    objects,
};

/// The user sets one of these on the resource. trueup never does.
const FINALIZERS: [&str; 2] = ["trueup.dev/delete-pvc", "percona.com/delete-pvc"];

/// Deletes the volumes and what is kept for their sake, if the resource asks for it. Returns whether it did.
pub async fn delete_data(kube: &Kube, resource: &DynamicObject) -> Result<bool, ApiError> {
    let is_asked = resource.finalizers().iter().any(|finalizer| FINALIZERS.contains(&finalizer.as_str()));
    if !is_asked || resource.metadata.deletion_timestamp.is_none() {
        return Ok(false);
    }
    let (name, uid) = (Name::of(&resource.metadata), resource.uid().unwrap_or_default());
    let mut store = Store::read(kube, &name, &uid, &[Kind::StatefulSet, Kind::ConfigMap, Kind::Secret]).await?;
    // The sets go first, or they would claim new volumes. The keys go last, as pods cannot start without them.
    delete_all(&mut store, Kind::StatefulSet).await?;
    let kind = ApiResource::erase::<PersistentVolumeClaim>(&());
    let claims = kube.untyped(&name.namespace, &kind);
    for claim in objects::list(kube, Some(&name.namespace), &kind, &labelled(&name)).await? {
        let (name, params) = (claim.name_any(), DeleteParams::default());
        objects::delete(kube, format!("delete PersistentVolumeClaim {name}"), &claims, (&name, claim.uid()), params)
            .await?;
    }
    delete_all(&mut store, Kind::ConfigMap).await?;
    delete_all(&mut store, Kind::Secret).await?;
    objects::set_finalizer(kube, &PostgresClusters::resource(), resource, &FINALIZERS, None).await?;
    Ok(true)
}

async fn delete_all(store: &mut Store<'_>, kind: Kind) -> Result<(), ApiError> {
    for name in store.all(kind).map(ResourceExt::name_any).collect::<Vec<_>>() {
        store.delete(kind, &name).await?;
    }
    Ok(())
}
