//! A pass over the served DockerRegistry: which revision should run, whether it does, and what follows from that.
//!
//! Intent comes first. A pass that finds new work only stores a status that says so, and the next pass does the work.
//! So Ready has left before any pod is touched, and a crash at any point loses nothing.

mod checks;
mod first;
mod losses;
mod moves;
mod report;
mod writes;

use trueup_api::{DockerRegistryStatus, Explanation, Rollback, names::RETRY};
use trueup_health::{Judgement, Verdict};

use self::{losses::IMAGES_MISSING, moves::StoreMove};
use crate::{
    Check, LastCheck, RegistryObservation, RegistryPlan, RegistrySettings, backend,
    identity::Identity,
    manifests::Manifests,
    names::{DEPLOYMENT, REVISION},
    revision::{self, Revision},
    route::Route,
    verdict::{self, RunningPod},
};

struct Installation<'a> {
    observation: &'a RegistryObservation,
    manifests: Manifests<'a>,
    stored: DockerRegistryStatus,
    judgement: Judgement,
    /// The UID of the Deployment's pod, if that has passed the storage check.
    checked_pod: Option<String>,
    /// The latest check of that pod.
    last_check: Option<LastCheck>,
    check: Option<Check>,
    /// The revision that the Deployment was last given.
    running: Option<&'a str>,
    identity: Identity,
    /// The last revision that worked.
    current: Option<Revision>,
    /// The revision that should run. There is none only if the spec cannot work and nothing ever has.
    target: Option<Revision>,
    /// How the target's trial is going, until it has passed. The Deployment keeps the last good revision meanwhile.
    trial: Option<Judgement>,
    /// A revision whose trial has failed. Its pod stays, for its log and for copying images to it.
    rejected: Option<Revision>,
    rollback: Option<Rollback>,
    moving: Option<StoreMove>,
    /// Whether the target has the pod template of an earlier version of trueup.
    has_earlier_template: bool,
    is_claim_lost: bool,
    /// The route that should exist after this pass.
    route: Option<Route>,
    /// Why the spec, or a part of it, cannot work.
    problems: Vec<String>,
}

pub fn plan(observation: &RegistryObservation, settings: &RegistrySettings) -> RegistryPlan {
    let mut pass = Installation::begin(observation, settings);
    pass.choose_target(settings);
    pass.choose_route();
    let (writes, shared) = pass.writes();
    let outcome = pass.outcome();
    RegistryPlan { writes, shared, outcome, check: pass.check, last_check: pass.last_check, releases_finalizer: false }
}

impl<'a> Installation<'a> {
    fn begin(observation: &'a RegistryObservation, settings: &RegistrySettings) -> Self {
        let (stored, judgement) = (observation.status(), verdict::judge(observation, DEPLOYMENT, settings));
        let deployment = observation.find(DEPLOYMENT);
        let running = deployment.and_then(|deployment| deployment["metadata"]["annotations"][REVISION].as_str());
        let latest = [stored.update_revision.as_deref(), stored.current_revision.as_deref(), running];
        let latest = latest.into_iter().find_map(|name| stored_revision(observation, name));
        let latest = latest.or_else(|| revision::secrets(observation).find_map(Revision::stored_in));
        let identity = Identity::of(observation, latest.as_ref().map(|revision| &revision.content.identity));

        // What is there when we first look counts as the last that worked. Even if it is down, its store may hold images.
        let current = match deployment.filter(|_| stored.update_revision.is_none()) {
            Some(_) if running.is_some() => stored_revision(observation, running),
            Some(deployment) => Some(Revision::inherited(deployment, stored.storage.clone(), identity.clone())),
            None => stored_revision(observation, stored.current_revision.as_deref()),
        };
        let ready_pod = RunningPod::of(observation, &judgement).filter(|pod| pod.is_ready).map(|pod| pod.uid);
        Self {
            observation,
            manifests: Manifests(observation),
            checked_pod: stored.checked_pod_uid.clone().filter(|uid| ready_pod == Some(uid)),
            last_check: observation.last_check.clone().filter(|last| ready_pod.is_some_and(|uid| last.is_of(uid))),
            check: None,
            stored,
            judgement,
            running,
            identity,
            current,
            target: None,
            trial: None,
            rejected: None,
            rollback: None,
            moving: None,
            has_earlier_template: false,
            is_claim_lost: false,
            route: None,
            problems: Vec::new(),
        }
    }

    fn choose_target(&mut self, settings: &RegistrySettings) {
        if let Some(conflict) = self.manifests.name_conflict() {
            self.problems.push(conflict);
            self.current = None;
            return;
        }
        let backend = backend::resolve(self.observation).map_err(|problem| self.problems.push(problem));
        if self.observation.find(DEPLOYMENT).is_some_and(|live| revision::is_volatile(&live["spec"])) {
            self.problems.push(
                "the registry keeps its images in an emptyDir, so a new pod would lose them; \
                 copy out those that you need, then delete Deployment dockerregistry"
                    .into(),
            );
        }
        if let Some(loss) = self.lost_claim() {
            self.is_claim_lost = true;
            self.problems.push(loss);
        }
        let wanted = backend.ok().filter(|_| self.problems.is_empty()).map(|backend| {
            self.sparing_the_pod(Revision::wanted(self.observation, settings, backend, self.identity.clone()))
        });
        if let Some(moved) = self.moved_to(wanted.as_ref()) {
            self.finish_move(moved, wanted, settings);
        } else if let Some(wanted) = wanted {
            self.pursue(wanted, settings);
        } else {
            self.target = self.current.clone().or_else(|| stored_revision(self.observation, self.running));
            self.check_registry(settings);
        }
    }

    /// A newer pod template alone restarts nothing, unless the user asks for it.
    fn sparing_the_pod(&mut self, wanted: Revision) -> Revision {
        if self.running == Some(&wanted.name) || self.observation.resource.spec.update_templates {
            return wanted;
        }
        let known = [self.last_good(), self.stored.update_revision.as_deref()];
        let known = known.map(|name| stored_revision(self.observation, name));
        let earlier = known.into_iter().flatten().find(|earlier| earlier.asks_the_same_as(&wanted));
        let Some(earlier) = earlier else { return wanted };
        self.has_earlier_template = earlier.name != wanted.name;
        earlier
    }

    /// Aims at the revision that the spec asks for, unless that has failed and there is a last good one.
    fn pursue(&mut self, wanted: Revision, settings: &RegistrySettings) {
        self.protect_first_installation(&wanted);
        let is_change = self.last_good().is_some_and(|name| name != wanted.name);
        self.rollback = self.standing_rollback(&wanted).filter(|_| is_change);
        if self.rollback.is_none() {
            self.target = Some(wanted.clone());
            if self.needs_trial(&wanted) {
                self.trial = Some(self.judge_trial(&wanted, settings)).filter(|trial| trial.verdict != Verdict::Ready);
            } else {
                self.check_registry(settings);
            }
            let progress = self.trial.as_ref().or(self.runs_target().then_some(&self.judgement));
            let failure = progress.filter(|progress| is_change && progress.verdict == Verdict::Failed);
            self.rollback = failure.map(|Judgement { reason, message, .. }| Rollback {
                revision: wanted.name.clone(),
                cause: Explanation { reason: reason.clone(), message: message.clone() },
                retry: self.observation.annotation(RETRY).into(),
            });
        }
        if self.rollback.is_some() {
            (self.target, self.trial) = (self.current.clone(), None);
            self.rejected = Some(wanted).filter(|wanted| self.manifests.has_trial_of(wanted));
        }
    }

    fn standing_rollback(&self, wanted: &Revision) -> Option<Rollback> {
        let earlier = self.stored.rollback.clone().filter(|earlier| earlier.revision == wanted.name)?;
        let is_accepted =
            earlier.cause.reason == IMAGES_MISSING && self.is_accepted(&self.loss_by_change(&wanted.name));
        (earlier.retry == self.observation.annotation(RETRY) && !is_accepted).then_some(earlier)
    }

    /// The name of the last revision that worked, even if its Secret is lost.
    fn last_good(&self) -> Option<&str> {
        self.current.as_ref().map(|current| current.name.as_str()).or(self.stored.current_revision.as_deref())
    }

    /// A route is opened or moved only to a registry that serves, and closed at once.
    fn choose_route(&mut self) {
        let standing =
            Route::advertised(&self.stored.external_access).filter(|route| route.still_stands(self.observation));
        self.route = match Route::wanted(self.observation) {
            Ok(None) => None,
            Ok(wanted) if self.target_serves() => wanted,
            Ok(_) => standing,
            Err(problem) => {
                self.problems.push(problem);
                standing
            }
        };
    }

    fn target_name(&self) -> Option<&str> {
        self.target.as_ref().map(|target| target.name.as_str())
    }

    fn runs_target(&self) -> bool {
        self.running.is_some() && self.running == self.target_name()
    }

    fn is_available(&self) -> bool {
        self.judgement.available == Some(true) && self.manifests.node_port().is_some()
    }

    fn target_serves(&self) -> bool {
        self.runs_target() && self.judgement.verdict == Verdict::Ready && self.is_available()
    }

    fn has_new_target(&self) -> bool {
        self.target.is_some() && self.target_name() != self.stored.update_revision.as_deref()
    }

    /// Whether there is work that the stored status has yet to own up to.
    fn must_announce(&self) -> bool {
        let moves_route = self.route != Route::advertised(&self.stored.external_access) && self.problems.is_empty();
        self.has_new_target() || moves_route && self.stored.conditions.is_true("Ready")
    }
}

fn stored_revision(observation: &RegistryObservation, name: Option<&str>) -> Option<Revision> {
    Revision::stored_in(observation.find(crate::names::secret(name?))?)
}
