//! A cluster's objects as they are now, and the one way to bring one up to its manifest.

use std::collections::BTreeMap;

use kube_core::{DynamicObject, ResourceExt};
use serde_json::{Value, json};
use trueup_reconcile::{
    ApiError, Blocker, Event, Io, Name, Read, Write,
    json::{drop_nulls, is_subset},
};

use crate::{
    cluster::{CLUSTER_LABEL, COMPONENT_LABEL, Cluster, KIND},
    flow::{ChildError, Flow},
    intent::{complete, has_intent, is_current, is_edited, spec_patch, stored_label},
    lineage::{self, Lineage},
    manifests::{
        ChildKind, Manifest,
        patroni::{CONFIG, LOCK},
    },
};

/// The objects that have the cluster's label.
pub type Objects = BTreeMap<(ChildKind, String), DynamicObject>;

pub struct Store<'a> {
    pub io: Io<'a>,
    pub objects: Objects,
    cluster: &'a Name,
    uid: &'a str,
}

impl<'a> Store<'a> {
    pub fn new(io: Io<'a>, cluster: &'a Name, uid: &'a str, objects: Objects) -> Self {
        Self { io, objects, cluster, uid }
    }

    pub fn read(mut io: Io<'a>, cluster: &'a Name, uid: &'a str, kinds: &[ChildKind]) -> Flow<Self> {
        // Patroni renews its lock in every loop, so no watch follows that one, and it is read by name.
        let selector = format!("{},{COMPONENT_LABEL}!=lock", labelled(cluster));
        let list = |kind: &ChildKind| Read::list(kind.resource(), &cluster.namespace).labels(&selector).watched();
        let lock = Read::get(ChildKind::ConfigMap.resource(), &cluster.sibling(&format!("{}-{LOCK}", cluster.name)));
        let reads = kinds.iter().map(list).chain(kinds.contains(&ChildKind::ConfigMap).then_some(lock));
        let found = io.read_all(reads.collect())?.iter();
        let labelled = found.filter(|object| object.labels().get(CLUSTER_LABEL) == Some(&cluster.name));
        let entry = |object: &DynamicObject| Some(((ChildKind::of(object)?, object.name_any()), object.clone()));
        Ok(Self::new(io, cluster, uid, labelled.filter_map(entry).collect()))
    }

    /// An object that has been orphaned is ours again.
    fn is_ours(&self, object: &DynamicObject) -> bool {
        let mut owners = object.owner_references().iter();
        owners.all(|owner| owner.uid == self.uid || owner.controller != Some(true))
    }

    pub fn get(&self, kind: ChildKind, name: &str) -> Option<&DynamicObject> {
        self.objects.get(&(kind, name.into())).filter(|object| self.is_ours(object))
    }

    pub fn all(&self, kind: ChildKind) -> impl Iterator<Item = &DynamicObject> {
        let ours = self.objects.iter().filter(move |((of, _), object)| *of == kind && self.is_ours(object));
        ours.map(|(_, object)| object)
    }

    pub fn lineage(&self, cluster: &Cluster) -> Option<Lineage> {
        let map = self.get(ChildKind::ConfigMap, &cluster.child(CONFIG))?;
        serde_json::from_str(map.annotations().get(lineage::ANNOTATION)?).ok()
    }

    /// Whatever has this name, ours or not.
    pub fn find(&mut self, kind: ChildKind, name: &str) -> Flow<Option<DynamicObject>> {
        match self.objects.get(&(kind, name.into())) {
            Some(object) => Ok(Some(object.clone())),
            None => Ok(self.io.get(Read::get(kind.resource(), &self.cluster.sibling(name)))?.cloned()),
        }
    }

    /// Our object of this name, or nothing if the name is free.
    pub fn claim(&mut self, kind: ChildKind, name: &str) -> Result<Option<DynamicObject>, ChildError> {
        match self.find(kind, name)? {
            Some(live) if self.get(kind, name).is_none() || live.metadata.deletion_timestamp.is_some() => {
                Err(ChildError::Blocked(self.name_taken_by(kind, &live)))
            }
            live => Ok(live),
        }
    }

    /// Writes the object if it differs from its manifest, and never somebody else's.
    pub fn ensure(&mut self, cluster: &Cluster, manifest: Manifest) -> Result<(), ChildError> {
        let (kind, name) = (manifest.kind, manifest.name.clone());
        let live = self.claim(kind, &name)?;
        let mut wanted = complete(cluster, manifest, live.as_ref());
        let mut stored = match live {
            Some(live) if is_current(&wanted, &json!(live)) && !is_edited(kind, &live) => live,
            Some(live) => self.update(kind, wanted, live)?,
            // Two operators must not both believe that their password is the stored one.
            None if kind == ChildKind::Secret => {
                drop_nulls(&mut wanted);
                self.write(Write::Create(wanted))?
            }
            None => self.write(Write::Apply(wanted))?,
        };
        // The label tells what we stored, whatever has changed since.
        if let Some(label) = stored_label(kind, &stored) {
            stored.metadata = self.patch(kind, &name, json!({"metadata": {"labels": label}}))?.metadata;
        }
        self.objects.insert((kind, name), stored);
        Ok(())
    }

    fn update(&mut self, kind: ChildKind, mut wanted: Value, mut live: DynamicObject) -> Flow<DynamicObject> {
        let name = live.name_any();
        // A Secret's content is not in the intent, and its password is there to be edited.
        if kind != ChildKind::Secret && has_intent(&wanted, &live) {
            let message = format!("Taking back an edit of {kind:?} {name}; make the change in the {KIND}");
            self.io.publish(Event { reason: "EditReverted", message, warning: true })?;
        }
        if let Some(patch) = spec_patch(kind, &wanted, &live) {
            live = self.patch(kind, &name, patch)?;
            if kind == ChildKind::StatefulSet {
                wanted["spec"]["replicas"] = live.data["spec"]["replicas"].clone();
            }
        }
        // These kinds' manifests hold something that was read from them. The rest have a status that changes all the time.
        if kind.outlives_the_cluster() || kind == ChildKind::StatefulSet {
            wanted["metadata"]["resourceVersion"] = json!(live.resource_version());
        }
        // An apply would not remove the keys that a Secret was created with.
        self.write(if kind == ChildKind::Secret { Write::Merge(wanted) } else { Write::Apply(wanted) })
    }

    /// Sets annotations of an object of ours, unless it has changed since it was read.
    pub fn annotate(&mut self, kind: ChildKind, name: &str, annotations: &Value) -> Flow<()> {
        let Some(live) = self.get(kind, name) else { return Ok(()) };
        if !is_subset(annotations, &json!(live.annotations())) {
            let metadata = json!({"annotations": annotations, "resourceVersion": live.resource_version()});
            let stored = self.patch(kind, name, json!({"metadata": metadata}))?;
            self.objects.insert((kind, name.into()), stored);
        }
        Ok(())
    }

    /// Deletes an object of ours, if there is one.
    pub fn delete(&mut self, kind: ChildKind, name: &str) -> Flow<()> {
        if let Some(object) = self.get(kind, name).filter(|object| object.metadata.deletion_timestamp.is_none()) {
            let delete = Write::delete(&kind.resource(), &self.cluster.sibling(name), object.metadata.uid.as_deref());
            self.io.write(delete)?;
            self.objects.remove(&(kind, name.into()));
        }
        Ok(())
    }

    fn patch(&mut self, kind: ChildKind, name: &str, changes: Value) -> Flow<DynamicObject> {
        self.write(Write::patch(&kind.resource(), &self.cluster.sibling(name), changes))
    }

    fn write(&mut self, write: Write) -> Flow<DynamicObject> {
        let stored = self.io.write(write)?.cloned();
        Ok(stored.ok_or_else(|| ApiError::new("write a child", "the API server returned no object"))?)
    }

    fn name_taken_by(&self, kind: ChildKind, live: &DynamicObject) -> Blocker {
        let name = live.name_any();
        let is_of_predecessor = !self.is_ours(live)
            && live.owner_references().iter().any(|owner| owner.kind == KIND && owner.name == self.cluster.name);
        if is_of_predecessor || live.metadata.deletion_timestamp.is_some() {
            return Blocker::wait("NameTaken", format!("an earlier {kind:?} {name} is still being deleted"));
        }
        let message =
            format!("{kind:?} {name} is not this cluster's, and so is left alone; remove it, or use another name");
        Blocker::stall("NameTaken", message)
    }
}

/// The selector of all that belongs to a cluster.
pub fn labelled(cluster: &Name) -> String {
    format!("{CLUSTER_LABEL}={}", cluster.name)
}
