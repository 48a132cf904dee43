//! A cluster's objects as they are now, and the one way to bring one up to its manifest.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::{
    ResourceExt,
    api::{DeleteParams, DynamicObject, ListParams, Patch, PatchParams},
};
use serde_json::{Value, json};
use trueup_api::names::MANAGER;
use trueup_plan::Note;

use super::{
    KIND,
    cluster::{CLUSTER_LABEL, Cluster},
    intent::{complete, has_intent, is_edited, is_within, note_of_spec, spec_patch},
    json::drop_nulls,
    manifests::{Kind, Manifest},
    shortfall::{Setback, Shortfall},
};
use crate::{
    ApiError, Kube,
    controller::{self, Name},
    events, objects,
};

pub struct Store<'a> {
    pub kube: &'a Kube,
    cluster: &'a Name,
    uid: &'a str,
    /// Those with the cluster's label.
    objects: BTreeMap<(Kind, String), DynamicObject>,
}

impl<'a> Store<'a> {
    pub async fn read(kube: &'a Kube, cluster: &'a Name, uid: &'a str, kinds: &[Kind]) -> Result<Self, ApiError> {
        let params = labelled(cluster);
        let list = async |kind: Kind| {
            let found = objects::list(kube, Some(&cluster.namespace), &kind.resource(), &params).await?;
            Ok::<Vec<_>, ApiError>(found.into_iter().map(|object| ((kind, object.name_any()), object)).collect())
        };
        let objects = try_join_all(kinds.iter().copied().map(list)).await?.into_iter().flatten().collect();
        Ok(Self { kube, cluster, uid, objects })
    }

    /// One that has been orphaned is ours again.
    fn is_ours(&self, object: &DynamicObject) -> bool {
        let mut owners = object.owner_references().iter();
        owners.all(|owner| owner.uid == self.uid || owner.controller != Some(true))
    }

    pub fn get(&self, kind: Kind, name: &str) -> Option<&DynamicObject> {
        self.objects.get(&(kind, name.into())).filter(|object| self.is_ours(object))
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &DynamicObject> {
        self.objects
            .iter()
            .filter(move |((of, _), object)| *of == kind && self.is_ours(object))
            .map(|(_, object)| object)
    }

    /// Whatever has this name, ours or not.
    pub async fn find(&self, kind: Kind, name: &str) -> Result<Option<DynamicObject>, ApiError> {
        match self.objects.get(&(kind, name.into())) {
            Some(object) => Ok(Some(object.clone())),
            None => controller::get(self.kube, &kind.resource(), &self.cluster.sibling(name)).await,
        }
    }

    /// Our object of this name, or nothing if the name is free.
    pub async fn claim(&self, kind: Kind, name: &str) -> Result<Option<DynamicObject>, Setback> {
        match self.find(kind, name).await? {
            Some(live) if self.get(kind, name).is_none() || live.metadata.deletion_timestamp.is_some() => {
                Err(Setback::Obstacle(self.conflict(kind, &live)))
            }
            live => Ok(live),
        }
    }

    /// Writes the object if it differs from its manifest, and never somebody else's.
    pub async fn ensure(&mut self, cluster: &Cluster, manifest: Manifest) -> Result<(), Setback> {
        let (kind, name) = (manifest.kind, manifest.name.clone());
        let live = self.claim(kind, &name).await?;
        let mut wanted = complete(cluster, manifest, live.as_ref());
        let api = self.kube.untyped(&self.cluster.namespace, &kind.resource());
        let what = format!("write {kind:?} {name}");
        let stored = match live {
            Some(live) if is_within(&wanted, &json!(live)) && !is_edited(kind, &live) => live,
            // Two operators must not both believe that their password is the stored one.
            None if kind == Kind::Secret => {
                drop_nulls(&mut wanted);
                objects::create(self.kube, what, &api, &wanted).await?
            }
            mut live => {
                // A Secret's content is not in the intent, and its password is there to be edited.
                if kind != Kind::Secret && live.as_ref().is_some_and(|live| has_intent(&wanted, live)) {
                    self.tell_of_edit(kind, &name);
                }
                if let Some(patch) = live.as_ref().and_then(|live| spec_patch(kind, &wanted, live)) {
                    let patched = self.merge(kind, &name, patch).await?;
                    if kind == Kind::StatefulSet {
                        wanted["spec"]["replicas"] = patched.data["spec"]["replicas"].clone();
                    }
                    live = Some(patched);
                }
                // These hold something that was read from them. The rest have a status that changes all the time.
                if let Some(live) = live.filter(|_| kind.outlives_the_cluster() || kind == Kind::StatefulSet) {
                    wanted["metadata"]["resourceVersion"] = json!(live.resource_version());
                }
                // An apply would not remove the keys that a Secret was created with.
                let (params, patch) = match kind {
                    Kind::Secret => (PatchParams::apply(MANAGER), Patch::Merge(wanted)),
                    _ => (PatchParams::apply(MANAGER).force(), Patch::Apply(wanted)),
                };
                self.kube.send(what, api.patch(&name, &params, &patch)).await?
            }
        };
        // Whatever has changed since, the note tells what we stored.
        let stored = match note_of_spec(kind, &stored) {
            Some(note) => {
                let noted = self.merge(kind, &name, json!({"metadata": {"labels": note}})).await?;
                DynamicObject { metadata: noted.metadata, ..stored }
            }
            None => stored,
        };
        self.objects.insert((kind, name), stored);
        Ok(())
    }

    /// At once, since the status may have nothing new to store.
    fn tell_of_edit(&self, kind: Kind, name: &str) {
        let cluster = ObjectReference {
            api_version: Some("trueup.dev/v1alpha1".into()),
            kind: Some(KIND.into()),
            namespace: Some(self.cluster.namespace.clone()),
            name: Some(self.cluster.name.clone()),
            uid: Some(self.uid.into()),
            ..ObjectReference::default()
        };
        let message = format!("Taking back an edit of {kind:?} {name}; make the change in the {KIND}");
        events::publish(self.kube, &cluster, vec![Note { reason: "EditReverted", message, warning: true }]);
    }

    /// Sets annotations of an object of ours, unless it has changed since it was read.
    pub async fn annotate(&mut self, kind: Kind, name: &str, annotations: Value) -> Result<(), ApiError> {
        let Some(live) = self.get(kind, name) else { return Ok(()) };
        if !is_within(&annotations, &json!(live.annotations())) {
            let metadata = json!({"annotations": annotations, "resourceVersion": live.resource_version()});
            let stored = self.merge(kind, name, json!({"metadata": metadata})).await?;
            self.objects.insert((kind, name.into()), stored);
        }
        Ok(())
    }

    async fn merge(&self, kind: Kind, name: &str, patch: Value) -> Result<DynamicObject, ApiError> {
        let api = self.kube.untyped(&self.cluster.namespace, &kind.resource());
        self.kube
            .send(format!("write {kind:?} {name}"), api.patch(name, &objects::patch_as_us(), &Patch::Merge(patch)))
            .await
    }

    fn conflict(&self, kind: Kind, live: &DynamicObject) -> Shortfall {
        let name = live.name_any();
        let is_of_predecessor = !self.is_ours(live)
            && live.owner_references().iter().any(|owner| owner.kind == KIND && owner.name == self.cluster.name);
        if is_of_predecessor || live.metadata.deletion_timestamp.is_some() {
            return Shortfall::wait("NameTaken", format!("an earlier {kind:?} {name} is still being deleted"));
        }
        let message =
            format!("{kind:?} {name} is not this cluster's, and so is left alone; remove it, or use another name");
        Shortfall::stall("NameTaken", message)
    }

    /// Deletes an object of ours, if there is one.
    pub async fn delete(&mut self, kind: Kind, name: &str) -> Result<(), ApiError> {
        if let Some(object) = self.get(kind, name).filter(|object| object.metadata.deletion_timestamp.is_none()) {
            let (what, api) =
                (format!("delete {kind:?} {name}"), self.kube.untyped(&self.cluster.namespace, &kind.resource()));
            objects::delete(self.kube, what, &api, (name, object.uid()), DeleteParams::background()).await?;
            self.objects.remove(&(kind, name.into()));
        }
        Ok(())
    }
}

pub fn labelled(cluster: &Name) -> ListParams {
    ListParams::default().labels(&format!("{CLUSTER_LABEL}={}", cluster.name))
}
