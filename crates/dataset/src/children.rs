//! Making a data set's budget, Service and StatefulSet, and bringing the set up to the data set's generation.
//! Nothing here deletes anything.

use std::convert::Infallible;

use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{Pod, Service},
    policy::v1::PodDisruptionBudget,
};
use kube_core::{DynamicObject, ObjectMeta, ResourceExt};
use serde_json::{Value, json};
use trueup_api::{ElasticsearchDataSet, Explanation};
use trueup_reconcile::{Event, Io, Name, Read, Stop, Write, is_owned_by, split_pod_name};

use crate::{
    autoscaler::desired_replicas,
    manifests,
    resource::{DATA_SET_LABEL, typed},
};

type Flow<T> = trueup_reconcile::Flow<T, Infallible>;

/// What became of the children.
#[derive(Default)]
pub struct Children {
    /// Why they don't carry the data set's generation.
    pub obstacle: Option<Explanation>,
    /// Whether the name of the StatefulSet is taken by somebody else's.
    pub(crate) set_is_foreign: bool,
    /// Whether the name of the budget is.
    pub(crate) budget_is_foreign: bool,
    /// The set's count before the engine's pass.
    pub(crate) replicas: Option<u64>,
    /// The digest of the set's template, if that is now known to be right.
    pub(crate) template_digest: Option<String>,
}

/// Looks at the children, and changes nothing.
pub fn survey(mut io: Io<'_>, data_set: &DynamicObject) -> Flow<Children> {
    Ok(LiveChildren::read(&mut io, data_set)?.assess())
}

/// Brings the children up to the spec, unless another resource claims the StatefulSet.
pub fn plan(mut io: Io<'_>, data_set: &DynamicObject, is_contested: impl Fn(&ObjectMeta) -> bool) -> Flow<Children> {
    // The engine reports a spec that cannot be read, and a deletion.
    let Some(spec) = typed(data_set).ok().filter(|_| data_set.metadata.deletion_timestamp.is_none()) else {
        return Ok(Children::default());
    };
    let live = LiveChildren::read(&mut io, data_set)?;
    let mut children = live.assess();
    if children.obstacle.is_some() || live.set.is_some_and(|set| is_contested(&set.metadata)) {
        return Ok(children);
    }
    match live.write(&mut io, &spec) {
        Ok(set) => children.template_digest = set.map(manifests::template_digest),
        Err(Stop::Failed(error)) => children.obstacle = Some(error.invalid_spec().ok_or(error)?),
        Err(stop) => return Err(stop),
    }
    Ok(children)
}

/// Whatever has each child's name now.
struct LiveChildren<'a, 'd> {
    data_set: &'d DynamicObject,
    set: Option<&'a DynamicObject>,
    service: Option<&'a DynamicObject>,
    budget: Option<&'a DynamicObject>,
}

impl<'a, 'd> LiveChildren<'a, 'd> {
    fn read(io: &mut Io<'a>, data_set: &'d DynamicObject) -> Flow<Self> {
        let Name { namespace, name } = &Name::of(&data_set.metadata);
        let kinds = [Read::all::<StatefulSet>, Read::all::<Service>, Read::all::<PodDisruptionBudget>];
        let found = io.read_all(kinds.map(|all| all(namespace).named(name)).into())?;
        let find = |kind: &str| found.iter().find(|child| kind_of(child) == kind);
        Ok(Self { data_set, set: find("StatefulSet"), service: find("Service"), budget: find("PodDisruptionBudget") })
    }

    fn assess(&self) -> Children {
        let [set, service, budget] = [self.set, self.service, self.budget].map(|child| self.name_taken_by(child?));
        Children {
            set_is_foreign: set.is_some(),
            budget_is_foreign: budget.is_some(),
            obstacle: set.or(service).or(budget),
            replicas: self.set.and_then(|set| set.data["spec"]["replicas"].as_u64()),
            template_digest: None,
        }
    }

    fn name_taken_by(&self, object: &DynamicObject) -> Option<Explanation> {
        if is_owned_by(&object.metadata, &self.data_set.metadata) {
            return None;
        }
        let owner = match object.owner_references().first() {
            None => "has no owner".into(),
            Some(owner) => format!("belongs to {} {} with UID {}", owner.kind, owner.name, owner.uid),
        };
        let (kind, name) = (kind_of(object), object.name_any());
        let message =
            format!("{kind} {name} {owner}, and so is left alone; remove it, or give this data set another name");
        Some(Explanation { reason: "NameTaken".into(), message })
    }

    /// Returns the set as it is stored now, unless it is being deleted.
    fn write(&self, io: &mut Io<'a>, spec: &ElasticsearchDataSet) -> Flow<Option<&'a DynamicObject>> {
        if self.budget.is_none() {
            create(io, manifests::budget(self.data_set), "CreatedPDB")?;
        }
        if self.service.is_none() {
            create(io, manifests::service(self.data_set), "CreatedService")?;
        }
        let Some(set) = self.set else {
            let replicas = desired_replicas(spec).max(self.room_for_orphans(io)?);
            return create(io, manifests::stateful_set(self.data_set, replicas), "CreatedStatefulSet");
        };
        if set.metadata.deletion_timestamp.is_some() { Ok(None) } else { self.update(io, set) }
    }

    /// The count that keeps the pods of a set that was deleted without them, which is how claim templates are changed.
    /// With fewer, Kubernetes would delete the highest of them undrained.
    fn room_for_orphans(&self, io: &mut Io<'_>) -> Flow<Option<u32>> {
        let Name { namespace, name } = Name::of(&self.data_set.metadata);
        let pods = io.list(Read::all::<Pod>(&namespace).labels(format!("{DATA_SET_LABEL}={name}")))?;
        let orphans = pods.iter().filter(|pod| pod.owner_references().is_empty()).map(ResourceExt::name_any);
        Ok(orphans.filter_map(|pod| split_pod_name(&pod).filter(|(set, _)| *set == name)?.1.checked_add(1)).max())
    }

    fn update(&self, io: &mut Io<'a>, live: &'a DynamicObject) -> Flow<Option<&'a DynamicObject>> {
        let (name, wanted) = (live.name_any(), manifests::updated_set(self.data_set, live));
        if wanted == *live {
            return Ok(Some(live));
        }
        let stored = io.write(Write::Replace(json!(wanted)))?;
        if !manifests::carries_generation(live, self.data_set) {
            let generation = self.data_set.metadata.generation.unwrap_or_default();
            tell(io, "UpdatedStatefulSet", format!("Updated StatefulSet {name} to generation {generation}"))?;
        } else if stored.map(manifests::template_digest) != Some(manifests::template_digest(live)) {
            let message = format!("Took back an edit of StatefulSet {name}'s template; edit the data set instead");
            tell(io, "UpdatedStatefulSet", message)?;
        }
        Ok(stored)
    }
}

fn create<'a>(io: &mut Io<'a>, manifest: Value, reason: &'static str) -> Flow<Option<&'a DynamicObject>> {
    let write = Write::Create(manifest);
    let (resource, Name { name, .. }) = write.target();
    let created = io.write(write)?;
    tell(io, reason, format!("Created {} {name}", resource.kind))?;
    Ok(created)
}

/// The Event goes out at once, and not with the status: the rest of the pass may fail, and the next has nothing to tell.
fn tell(io: &mut Io<'_>, reason: &'static str, message: String) -> Flow<()> {
    io.publish(Event { reason, message, warning: false })
}

fn kind_of(object: &DynamicObject) -> &str {
    object.types.as_ref().map_or("", |types| &types.kind)
}
