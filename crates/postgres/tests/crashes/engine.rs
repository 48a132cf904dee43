//! The real rollout planner, between stand-ins for the operator's reading, its executor and its Patroni driver.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use kube_core::ResourceExt;
use serde_json::{Value, from_value, json};
use trueup_api::names::{RETRY, TRIAL, UNDO_FINALIZER};
use trueup_health::{Grace, PodHealth};
use trueup_plan::{
    Action, Answer, Budget, Call, Drains, Mark, Outcome, Peer, Plan, Pod, Policy, Reason, RolloutInput, Set, Snapshot,
    Turn, plan,
};
use trueup_postgres::KIND;
use trueup_reconcile::{Name, Write, api_resource};

use crate::{
    api::{annotation, is_terminating, name, text, untyped},
    kubernetes::{is_running, replicas},
    pass::Pass,
    patroni::{leads, published, streams},
    world::World,
};

impl Pass<'_> {
    /// Nothing, if releasing its finalizer was the end of the resource.
    pub fn roll(&mut self, input: &RolloutInput) -> Option<(Snapshot, Outcome)> {
        let mut snapshot = self.world.observe(input)?;
        for _ in 0..100 {
            let action = match plan(&snapshot) {
                Plan::Report(outcome) => return Some((snapshot, *outcome)),
                Plan::Act(action) => action,
            };
            let must_observe = action == Action::Observe || action.changes_cluster();
            for action in action.into_requests() {
                let answer = self.perform(&action);
                snapshot.learn(action, answer);
            }
            if must_observe {
                snapshot.refresh(self.world.observe(input)?);
            }
        }
        panic!("the planner never reports");
    }

    fn perform(&mut self, action: &Action) -> Answer {
        let named = |name: &str| Name { namespace: "db".into(), name: name.into() };
        let pods = api_resource("v1", "Pod");
        let write = match action {
            // No request is late here, so there is none to recall.
            Action::Observe | Action::CheckBudgets(_) | Action::Recall { .. } => return Answer::Yes,
            Action::Call(call) => return self.call_driver(call),
            Action::Evict { pod, .. } | Action::Delete { pod, .. } => {
                Write::delete(&pods, &named(&pod.name), Some(&pod.uid))
            }
            Action::Mark(pod, Mark::Trial(trial)) => {
                let annotations = json!({TRIAL: trial.as_ref().map(|trial| json!(trial).to_string())});
                Write::patch(&pods, &named(&pod.name), json!({"metadata": {"annotations": annotations}}))
            }
            Action::Scale { set, replicas, resource_version } => {
                let patch = json!({"metadata": {"resourceVersion": resource_version}, "spec": {"replicas": replicas}});
                Write::patch(&api_resource("apps/v1", "StatefulSet"), &named(set), patch)
            }
            Action::Finalizer(wanted) => {
                let (kind, resource) = (api_resource("trueup.dev/v1alpha1", KIND), self.world.resource().unwrap());
                Write::finalizers(&kind, &untyped(&resource), &[UNDO_FINALIZER], wanted.then_some(UNDO_FINALIZER))
            }
            _ => panic!("this action is not simulated: {action:?}"),
        };
        self.write(&write).map_or_else(|error| Answer::Failed(error.to_string()), |_| Answer::Yes)
    }

    /// The primary goes last, after a switchover that owes no undo.
    fn call_driver(&mut self, call: &Call) -> Answer {
        let members = self.world.members();
        let is = |holds: fn(&Value) -> bool, pod: &str| members.iter().any(|it| name(it) == pod && holds(it));
        match call {
            Call::Rank => Answer::Ranks(members.iter().map(|pod| (name(pod).into(), leads(pod).into())).collect()),
            Call::Verify { pod } if !is(leads, &pod.name) && !is(streams, &pod.name) => {
                Answer::No("it doesn't stream".into())
            }
            Call::Drain { pod, .. } if is(leads, &pod.name) && members.iter().any(|pod| streams(pod)) => {
                self.change("a switchover".into(), World::switch_over).map_or_else(Answer::Failed, |()| Answer::Yes)
            }
            _ => Answer::Yes,
        }
    }
}

impl World {
    fn observe(&self, input: &RolloutInput) -> Option<Snapshot> {
        let (resource, spec) = (untyped(&*self.resource()?), input.spec.clone().unwrap_or_default());
        let deleting = resource.metadata.deletion_timestamp.is_some();
        let policy = Policy {
            generation: resource.metadata.generation.unwrap(),
            retry: resource.annotations().get(RETRY).cloned(),
            max_unavailable: Budget::Pods(1),
            soak: spec.soak.0,
            partition: spec.partition,
            paused: spec.paused,
            deadline: spec.progress_deadline.0,
            max_attempts: spec.max_attempts,
            preferred_nodes: None,
            guard_evictions: spec.guard_evictions,
            replicas: input.replicas.clone(),
            surge: spec.surge,
            driven: spec.driver.is_some(),
            verifies: spec.driver.is_some(),
            relieves: false,
            drains: if spec.driver.is_some() { Drains::Members } else { Drains::Nothing },
            membership: trueup_plan::Membership::Implicit,
            unit: None,
        };
        let sets = spec.stateful_sets.iter().filter(|_| !deleting);
        Some(Snapshot {
            now: self.api.now,
            read_at: self.api.now,
            policy,
            sets: sets.map(|set| self.set_facts(&self.api.get("StatefulSet", set).unwrap())).collect(),
            obstacle: input.spec.clone().err().map(|why| Reason::InvalidSpec { why }),
            peers: input
                .turn_of
                .iter()
                .map(|name| Peer { name: name.clone(), turn: Turn::Working, stalled: false })
                .collect(),
            journal: from_value::<Option<_>>(resource.data["status"]["journal"].clone()).unwrap().unwrap_or_default(),
            deleting,
            has_finalizer: resource.finalizers().iter().any(|finalizer| finalizer == UNDO_FINALIZER),
            guard: None,
            guard_has_gaps: false,
            has_reservations: false,
            answers: Vec::new(),
            aged: false,
            cached: false,
        })
    }

    fn set_facts(&self, set: &Value) -> Set {
        let (metadata, status) = (&set["metadata"], &set["status"]);
        let is_observed = status["observedGeneration"] == metadata["generation"];
        let pods: BTreeMap<_, _> = self.pods_of(set).iter().map(|(ordinal, pod)| (*ordinal, pod_facts(pod))).collect();
        Set {
            name: name(set).into(),
            uid: text(&metadata["uid"]).into(),
            generation: metadata["generation"].as_i64().unwrap(),
            resource_version: text(&metadata["resourceVersion"]).into(),
            revision: is_observed.then(|| text(&status["updateRevision"]).into()),
            replicas: replicas(set),
            first_ordinal: 0,
            ordered: false,
            min_ready: SignedDuration::ZERO,
            has_volumes: true,
            pods,
        }
    }
}

fn pod_facts(pod: &Value) -> Pod {
    let (metadata, health) = (&pod["metadata"], PodHealth::of(pod, &Grace::default()));
    Pod {
        name: name(pod).into(),
        uid: text(&metadata["uid"]).into(),
        resource_version: text(&metadata["resourceVersion"]).into(),
        revision: text(&metadata["labels"]["controller-revision-hash"]).into(),
        terminating: is_terminating(pod),
        ready_since: health.ready_since,
        available_at: health.available_at(SignedDuration::ZERO),
        never_ready: health.never_ready,
        started: is_running(pod),
        pending_restart: published(pod)["pending_restart"] == true,
        trial: serde_json::from_str(annotation(pod, TRIAL)).ok(),
        ..Pod::default()
    }
}
