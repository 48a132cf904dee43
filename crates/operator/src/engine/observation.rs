//! A snapshot, and the objects behind it that the executor and the controllers need.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Instant,
};

use k8s_openapi::api::{
    apps::v1::StatefulSet,
    core::v1::{Container, Pod, PodSpec, PodTemplateSpec},
    policy::v1::PodDisruptionBudget,
};
use kube::api::DynamicObject;
use trueup_api::DriverSpec;
use trueup_plan::{RolloutInput, Snapshot};
use trueup_reconcile::split_pod_name;

pub struct Observation {
    pub snapshot: Snapshot,
    /// It carries the annotations and the finalizer, and owns the guard budget.
    pub resource: Arc<DynamicObject>,
    /// With a spec that has been checked.
    pub input: RolloutInput,
    pub sets: BTreeMap<String, StatefulSet>,
    pub pods: BTreeMap<String, Pod>,
    pub(super) guard: Option<PodDisruptionBudget>,
    /// The users' budgets that concern the guard.
    pub(super) budgets: Vec<super::reservations::Budget>,
    /// When a gate first answered in this pass.
    pub(super) gated_at: Option<Instant>,
}

impl Observation {
    pub(super) fn refresh(&mut self, fresh: Self) {
        self.snapshot.refresh(fresh.snapshot);
        (self.resource, self.sets, self.pods) = (fresh.resource, fresh.sets, fresh.pods);
        (self.guard, self.budgets) = (fresh.guard, fresh.budgets);
    }

    pub fn wanted_pods(&self) -> BTreeSet<String> {
        self.snapshot.sets.iter().flat_map(|set| set.ordinals().map(|ordinal| set.pod_name(ordinal))).collect()
    }

    pub fn driver(&self) -> Option<&DriverSpec> {
        self.input.spec.as_ref().ok()?.driver.as_ref()
    }

    /// The template that the pod's replacement would get.
    pub fn template_of(&self, pod: &str) -> Option<&PodTemplateSpec> {
        Some(&self.sets.get(split_pod_name(pod)?.0)?.spec.as_ref()?.template)
    }

    /// Whether the port belongs to a container that the newest template adds, and the pod lacks.
    pub fn predates_port(&self, pod: &str, port: u16) -> bool {
        let declares =
            |container: &Container| container.ports.iter().flatten().any(|it| it.container_port == i32::from(port));
        let (old, new) =
            (self.pods.get(pod).map(|pod| &pod.spec), self.template_of(pod).map(|template| &template.spec));
        let (Some(Some(old)), Some(Some(new))) = (old, new) else { return false };
        let is_added = |container: &&Container| containers(old).all(|known| known.name != container.name);
        !containers(old).any(declares) && containers(new).filter(is_added).any(declares)
    }
}

fn containers(spec: &PodSpec) -> impl Iterator<Item = &Container> {
    spec.containers.iter().chain(spec.init_containers.iter().flatten())
}
