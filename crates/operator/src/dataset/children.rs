//! Making a data set's budget, Service and StatefulSet, and bringing the set up to the data set's generation.
//! Nothing here deletes anything.

use futures::future::try_join3;
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{Pod, Service},
    policy::v1::PodDisruptionBudget,
};
use kube::{
    Resource, ResourceExt,
    api::{ApiResource, DynamicObject, ListParams},
};
use serde_json::Value;
use trueup_api::Explanation;
use trueup_plan::Note;

use super::{DataSets, autoscaling, manifests, typed};
use crate::{
    ApiError, Kube,
    controller::{self, Controller, Key, Name},
    events, objects,
};

/// What became of the children.
#[derive(Default)]
pub struct Children {
    /// Why they don't carry the data set's generation.
    pub obstacle: Option<Explanation>,
    /// Whether the name of the StatefulSet is taken by somebody else's.
    pub set_is_foreign: bool,
    /// Likewise, of the budget.
    pub budget_is_foreign: bool,
    /// The set's count before the engine's pass.
    pub replicas: Option<u64>,
    /// The digest of the set's template, if that is now known to be right.
    pub template_digest: Option<String>,
}

/// Looks at the children, and changes nothing.
pub async fn survey(kube: &Kube, key: &Key, data_set: &DynamicObject) -> Result<Children, ApiError> {
    let parent = Parent { kube, key, data_set };
    Ok(parent.assess(&parent.find_all().await?))
}

pub async fn make(controller: &DataSets, key: &Key, data_set: &DynamicObject) -> Result<Children, ApiError> {
    // The engine reports both of these.
    let Some(spec) = typed(data_set).ok().filter(|_| data_set.metadata.deletion_timestamp.is_none()) else {
        return Ok(Children::default());
    };
    let parent = Parent { kube: &controller.engine.kube, key, data_set };
    let found = parent.find_all().await?;
    let (mut children, [set, service, budget]) = (parent.assess(&found), found);
    let is_contested = set.live.as_ref().is_some_and(|set| controller.claims.rival(key, &set.metadata).is_some());
    if children.obstacle.is_some() || is_contested {
        return Ok(children);
    }

    let written = async {
        parent.create(&budget, manifests::budget(data_set), "CreatedPDB").await?;
        parent.create(&service, manifests::service(data_set), "CreatedService").await?;
        if set.live.is_some() {
            return parent.update(&set).await;
        }
        let replicas = autoscaling::desired_replicas(&spec).max(parent.room_for_orphans().await?);
        parent.create(&set, manifests::stateful_set(data_set, replicas), "CreatedStatefulSet").await
    };
    match written.await {
        Ok(set) => children.template_digest = set.as_ref().map(manifests::template_digest),
        Err(error) => children.obstacle = Some(objects::invalid_spec(&error).ok_or(error)?),
    }
    Ok(children)
}

struct Parent<'a> {
    kube: &'a Kube,
    key: &'a Key,
    data_set: &'a DynamicObject,
}

struct Child {
    resource: ApiResource,
    /// Whatever has its name now.
    live: Option<DynamicObject>,
}

impl Parent<'_> {
    async fn find<K: Resource<DynamicType = ()>>(&self) -> Result<Child, ApiError> {
        let resource = ApiResource::erase::<K>(&());
        Ok(Child { live: controller::get(self.kube, &resource, &self.key.name).await?, resource })
    }

    async fn find_all(&self) -> Result<[Child; 3], ApiError> {
        let found = try_join3(self.find::<StatefulSet>(), self.find::<Service>(), self.find::<PodDisruptionBudget>());
        Ok(found.await?.into())
    }

    fn assess(&self, all @ [set, _, budget]: &[Child; 3]) -> Children {
        Children {
            obstacle: all.iter().find_map(|child| self.conflict(child)),
            set_is_foreign: self.conflict(set).is_some(),
            budget_is_foreign: self.conflict(budget).is_some(),
            replicas: set.live.as_ref().and_then(|set| set.data["spec"]["replicas"].as_u64()),
            template_digest: None,
        }
    }

    /// Why this child cannot be made, if its name is taken.
    fn conflict(&self, child: &Child) -> Option<Explanation> {
        let owners = child.live.as_ref()?.owner_references();
        if owners.iter().any(|owner| Some(&owner.uid) == self.data_set.metadata.uid.as_ref()) {
            return None;
        }
        let owner = match owners.first() {
            None => "has no owner".into(),
            Some(owner) => format!("belongs to {} {} with UID {}", owner.kind, owner.name, owner.uid),
        };
        let message = format!(
            "{} {} {owner}, and so is left alone; remove it, or give this data set another name",
            child.resource.kind, self.key.name.name
        );
        Some(Explanation { reason: "NameTaken".into(), message })
    }

    /// The count that keeps the pods of a set that was deleted without them, which is how claim templates are changed.
    /// With fewer, Kubernetes would delete the highest of them undrained.
    async fn room_for_orphans(&self) -> Result<Option<u32>, ApiError> {
        let Name { namespace, name } = &self.key.name;
        let params = ListParams::default().labels(&format!("{}={name}", manifests::DATA_SET_LABEL));
        let pods = self.kube.list(&self.kube.api::<Pod>(namespace), &params).await?;
        let orphans = pods.iter().filter(|pod| pod.owner_references().is_empty());
        let count =
            |pod: &Pod| pod.name_any().strip_prefix(name)?.strip_prefix('-')?.parse::<u32>().ok()?.checked_add(1);
        Ok(orphans.filter_map(count).max())
    }

    /// Returns the child, if it was missing.
    async fn create(
        &self,
        child: &Child,
        manifest: Value,
        reason: &'static str,
    ) -> Result<Option<DynamicObject>, ApiError> {
        if child.live.is_some() {
            return Ok(None);
        }
        let subject = format!("{} {}", child.resource.kind, self.key.name.name);
        let api = self.kube.untyped(&self.key.name.namespace, &child.resource);
        let created = objects::create(self.kube, format!("create {subject}"), &api, &manifest).await?;
        self.tell(reason, format!("Created {subject}"));
        Ok(Some(created))
    }

    /// Returns the set as it is stored now, unless it is being deleted.
    async fn update(&self, set: &Child) -> Result<Option<DynamicObject>, ApiError> {
        let Some(live) = set.live.as_ref().filter(|live| live.metadata.deletion_timestamp.is_none()) else {
            return Ok(None);
        };
        let wanted = manifests::updated_set(self.data_set, live);
        if wanted == *live {
            return Ok(Some(wanted));
        }
        let (name, api) = (&self.key.name.name, self.kube.untyped(&self.key.name.namespace, &set.resource));
        let stored = self
            .kube
            .send(format!("update StatefulSet {name}"), api.replace(name, &objects::post_as_us(), &wanted))
            .await?;
        if !manifests::carries_generation(live, self.data_set) {
            let generation = self.data_set.metadata.generation.unwrap_or_default();
            self.tell("UpdatedStatefulSet", format!("Updated StatefulSet {name} to generation {generation}"));
        } else if manifests::template_digest(&stored) != manifests::template_digest(live) {
            let message = format!("Took back an edit of StatefulSet {name}'s template; edit the data set instead");
            self.tell("UpdatedStatefulSet", message);
        }
        Ok(Some(stored))
    }

    /// At once, and not with the status: the rest of the pass may fail, and the next has nothing left to tell.
    fn tell(&self, reason: &'static str, message: String) {
        let note = Note { reason, message, warning: false };
        events::publish(self.kube, &self.data_set.object_ref(&DataSets::resource()), vec![note]);
    }
}
