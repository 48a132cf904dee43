//! Reading the cluster into a snapshot.

use std::collections::BTreeMap;

use futures::future::{try_join, try_join_all};
use jiff::Timestamp;
use k8s_openapi::api::{
    apps::v1::StatefulSet,
    autoscaling::v2::HorizontalPodAutoscaler,
    core::v1::{Container, Pod, PodSpec, PodTemplateSpec},
    policy::v1::PodDisruptionBudget,
};
use kube::{
    ResourceExt,
    api::{DynamicObject, ListParams},
    core::Selector,
};
use trueup_api::{Journal, StatefulRolloutSpec, names};
use trueup_plan::{Reason, Snapshot};

use super::{Assignment, Engine, Subject, guard, policy, sets, sets::Sighting};
use crate::{ApiError, lean::LeanSet};

/// A snapshot, and the objects behind it that the executor needs.
pub struct Reading {
    pub snapshot: Snapshot,
    pub assignment: Assignment,
    pub pods: BTreeMap<String, Pod>,
    /// Each set's newest pod template.
    pub templates: BTreeMap<String, PodTemplateSpec>,
    pub(super) guard: Option<PodDisruptionBudget>,
}

impl Reading {
    /// What the resource alone tells.
    pub fn of(mut assignment: Assignment) -> Self {
        assignment.spec = assignment.spec.and_then(|spec| policy::check(&spec).map(|()| spec));
        let (owner, blank) = (&assignment.owner, StatefulRolloutSpec::default());
        let snapshot = Snapshot {
            now: Timestamp::now(),
            read_at: Timestamp::now(),
            policy: policy::policy(&assignment, assignment.spec.as_ref().unwrap_or(&blank)),
            sets: Vec::new(),
            obstacle: assignment.spec.as_ref().err().map(|why| Reason::InvalidSpec { why: why.clone() }),
            peers: assignment.peers.clone(),
            journal: assignment.journal.clone(),
            deleting: owner.metadata.deletion_timestamp.is_some(),
            has_finalizer: owner.finalizers().iter().any(|finalizer| finalizer == names::UNDO_FINALIZER),
            guard: None,
            answers: Vec::new(),
            aged: false,
        };
        Self { snapshot, assignment, pods: BTreeMap::new(), templates: BTreeMap::new(), guard: None }
    }

    /// Takes in a write of the resource's status that was under way during the reading.
    pub fn see_stored(&mut self, owner: DynamicObject, journal: Journal) {
        (self.snapshot.journal, self.snapshot.now) = (journal.clone(), Timestamp::now());
        (self.assignment.journal, self.assignment.owner) = (journal, owner);
    }

    pub(super) fn refresh(&mut self, fresh: Self) {
        self.snapshot.refresh(fresh.snapshot);
        (self.assignment, self.pods, self.guard) = (fresh.assignment, fresh.pods, fresh.guard);
        self.templates = fresh.templates;
    }

    /// The template that the pod's replacement would get.
    pub fn template_of(&self, pod: &str) -> Option<&PodTemplateSpec> {
        self.templates.get(sets::split_name(pod)?.0)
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

impl Engine {
    pub async fn observe(&self, subject: &impl Subject) -> Result<Option<Reading>, ApiError> {
        let Some(assignment) = subject.read().await? else { return Ok(None) };
        let mut reading = Reading::of(assignment);
        let spec = reading.assignment.spec.clone().unwrap_or_default();
        // An undo needs no more than this, so nothing else that fails can hold up a deletion.
        if !reading.snapshot.deleting && reading.snapshot.obstacle.is_none() {
            Box::pin(self.read_sets(subject, &spec, &mut reading)).await?;
            reading.guard = self.read_guard(&reading).await?;
            reading.snapshot.guard = reading.guard.as_ref().map(|guard| guard::protected(guard, &reading));
            reading.snapshot.now = Timestamp::now();
        }
        Ok(Some(reading))
    }

    async fn read_sets(
        &self,
        subject: &impl Subject,
        spec: &StatefulRolloutSpec,
        reading: &mut Reading,
    ) -> Result<(), ApiError> {
        let (namespace, mirror) = (reading.assignment.namespace(), subject.mirror());
        let ((claimed, mut obstacles), mut expected) =
            try_join(self.claimed_sets(&namespace, spec), self.read_expected_pods(&namespace, mirror.as_ref())).await?;
        for set in claimed {
            obstacles
                .extend(subject.rival(&set.metadata).map(|rival| Reason::Contested { set: set.name_any(), rival }));
            obstacles.extend(sets::obstacle(&set));
            if sets::is_too_large(&set) {
                continue;
            }
            if reading.snapshot.policy.replicas.contains_key(&set.name_any()) {
                obstacles.extend(self.autoscaler_of(&namespace, &set.name_any()).await?);
            }
            let (pods, listed) = self.read_pods(&set, &mut expected, mirror.as_ref()).await?;
            let known = |pod: &Pod| mirror.as_ref()?.known(pod);
            let sighting = |pod: &Pod| known(pod).unwrap_or_else(|| Sighting::of(pod, &self.grace));
            let sightings = pods.iter().map(|(ordinal, pod)| (*ordinal, sighting(pod))).collect();
            if let Some(mirror) = &mirror {
                mirror.saw(&set, &sightings, listed);
            }
            let mut facts = sets::facts(&set, &sightings);
            for (pod, fact) in pods.values().zip(facts.pods.values_mut()) {
                let (annotations, dialect) = (pod.annotations(), &reading.assignment.dialect);
                fact.requested = dialect.replace_annotation.is_some_and(|key| annotations.contains_key(key));
                fact.pending_restart =
                    spec.driver.as_ref().is_some_and(|driver| trueup_drivers::is_restart_pending(driver, annotations));
            }
            self.place(spec, &set, &pods, &mut facts).await?;
            reading.snapshot.sets.push(facts);
            reading.pods.extend(pods.into_values().map(|pod| (pod.name_any(), pod)));
            reading.templates.extend(set.metadata.name.zip(set.spec.map(|spec| spec.template)));
        }
        reading.snapshot.obstacle = obstacles.into_iter().next();
        Ok(())
    }

    /// The sets in the order that they roll, and those that are missing.
    async fn claimed_sets(
        &self,
        namespace: &str,
        spec: &StatefulRolloutSpec,
    ) -> Result<(Vec<StatefulSet>, Vec<Reason>), ApiError> {
        let api = self.kube.api::<LeanSet>(namespace);
        if let Some(selector) = spec.selector.clone().and_then(|selector| Selector::try_from(selector).ok()) {
            let mut sets = self.kube.list(&api, &ListParams::default().labels_from(&selector)).await?;
            sets.sort_by_key(ResourceExt::name_any);
            let nothing = sets.is_empty().then(|| Reason::NothingSelected { selector: selector.to_string() });
            return Ok((sets.into_iter().map(Into::into).collect(), nothing.into_iter().collect()));
        }
        let sets = try_join_all(spec.stateful_sets.iter().map(|name| self.kube.get(&api, name))).await?;
        let missing = spec.stateful_sets.iter().zip(&sets).filter(|(_, set)| set.is_none());
        let missing = missing.map(|(name, _)| Reason::SetMissing { set: name.clone() }).collect();
        Ok((sets.into_iter().flatten().map(Into::into).collect(), missing))
    }

    async fn autoscaler_of(&self, namespace: &str, set: &str) -> Result<Option<Reason>, ApiError> {
        let all = self.kube.list(&self.kube.api::<HorizontalPodAutoscaler>(namespace), &ListParams::default()).await?;
        let scales_set = |autoscaler: &&HorizontalPodAutoscaler| {
            let target = autoscaler.spec.as_ref().map(|spec| &spec.scale_target_ref);
            target.is_some_and(|target| target.kind == "StatefulSet" && target.name == set)
        };
        Ok(all
            .iter()
            .find(scales_set)
            .map(|found| Reason::Autoscaled { set: set.into(), autoscaler: found.name_any() }))
    }
}
