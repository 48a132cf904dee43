//! The status of a pass. The fields that describe the installation change only once the new one serves.

use jiff::SignedDuration;
use serde_json::json;
use trueup_api::{Access, DockerRegistryStatus, Explanation, OwnCondition, RegistryState, SecretStatus};
use trueup_health::Verdict;
use trueup_reconcile::Event;

use super::{Installation, losses::IMAGES_MISSING};
use crate::{
    LastCheck, RegistryOutcome, identity,
    names::{CREDENTIALS, DEPLOYMENT, Id, TRIAL},
    observation::version_of,
    outcome::{flag, was_at_rest},
    references,
    route::Route,
    verdict::replica_failure,
};

/// Part of the evidence is in Events, which are not watched.
const WHILE_STARTING: SignedDuration = SignedDuration::from_secs(3);
/// For a failed registry, and for a Gateway, which the operator may have no right to watch.
const OTHERWISE: SignedDuration = SignedDuration::from_secs(30);

impl Installation<'_> {
    pub(super) fn outcome(&self) -> RegistryOutcome {
        let (state, reason, message) = self.state();
        let status = self.fields();
        let conditions = self.conditions(state, &message, status.current_revision.is_some());
        let is_same_goal = was_at_rest(&self.observation.resource) && !self.has_new_target();
        RegistryOutcome {
            conditions,
            degraded: is_same_goal && state != RegistryState::Ready,
            available: Some(self.target.is_some() && self.is_available()),
            wake_at: self
                .next_look()
                .and_then(|delay| self.observation.now.checked_add(delay).ok())
                .into_iter()
                .chain(self.judgement.recheck_at)
                .chain(self.last_check.as_ref().map(LastCheck::next_at).filter(|at| *at > self.observation.now))
                .min(),
            repairs: self.repairs(),
            warnings: self.has_earlier_template.then(|| self.template_warning()).into_iter().collect(),
            ..RegistryOutcome::new(status, state, reason, message)
        }
    }

    fn template_warning(&self) -> (&'static str, Explanation) {
        let command = self.observation.command_to_set(&json!({"updateTemplates": true}));
        let message = format!("the pod gets this version's template with its next change, or now with {command}");
        ("TemplatesCurrent", Explanation { reason: "EarlierTemplate".into(), message })
    }

    fn repairs(&self) -> Vec<Event> {
        let Some(current) = self.current.as_ref().filter(|_| !self.must_announce()) else { return Vec::new() };
        let claim = (self.lacks_claim() && current.has_managed_claim()).then_some((
            "ClaimReplaced",
            "PersistentVolumeClaim dockerregistry was deleted; the new one has none of its images",
        ));
        let credentials = identity::is_spoilt(self.observation).then_some((
            "CredentialsRestored",
            "Secret dockerregistry-config needs a password, and a username with no colon, control character or \
             leading #; the earlier username and password were put back",
        ));
        let event = |(reason, message): (_, &str)| Event { reason, message: message.into(), warning: true };
        claim.into_iter().chain(credentials).map(event).collect()
    }

    fn is_done(&self) -> bool {
        self.target_serves() && !self.must_announce()
    }

    fn state(&self) -> (RegistryState, &str, String) {
        let judged = format!("{} {}: {}", DEPLOYMENT.kind, DEPLOYMENT.name, self.judgement.message);
        let is_change = self
            .target
            .as_ref()
            .is_some_and(|target| self.current.as_ref().is_none_or(|current| current.name != target.name));
        if self.is_claim_lost {
            (RegistryState::Warning, "ClaimLost", self.warning())
        } else if let Some(refusal) = self.rollback.as_ref().filter(|rollback| rollback.cause.reason == IMAGES_MISSING)
        {
            let message = format!(
                "Warning: the change was not made, since {}. Copy the images to Deployment dockerregistry-trial and \
                 run `trueup retry` on this resource, or go on without them: {}",
                refusal.cause.message,
                self.command_to_accept(&self.loss_by_change(&refusal.revision))
            );
            (RegistryState::Warning, IMAGES_MISSING, message)
        } else if let Some(rollback) = &self.rollback {
            let message = format!(
                "the change failed, and was rolled back to the last configuration that worked: {}. \
                 Mend the cause, or give the annotation trueup.dev/retry a new value to try the same again",
                rollback.cause.message
            );
            (RegistryState::Error, &rollback.cause.reason, message)
        } else if self.runs_target() && self.judgement.verdict == Verdict::Failed {
            let way_out = self.last_comparison().map(|_| {
                format!(
                    ". It may have taken pushes, so it is not rolled back, and no other store is taken until the earlier \
                     one has been compared. To do without that: {}",
                    self.command_to_end_move()
                )
            });
            (RegistryState::Error, &self.judgement.reason, judged + &way_out.unwrap_or_default())
        } else if let Some(failed) = self.last_comparison().filter(|comparison| comparison.verdict == Verdict::Failed) {
            let message = format!(
                "Warning: the store has changed, but {}. To go on without them: {}",
                failed.message,
                self.command_to_end_move()
            );
            (RegistryState::Warning, IMAGES_MISSING, message)
        } else if !self.problems.is_empty() && (self.is_done() || !is_change) {
            (RegistryState::Warning, "ConfigurationErr", self.warning())
        } else if let Some(comparison) = self.last_comparison().filter(|_| self.is_done()) {
            (RegistryState::Processing, &comparison.reason, comparison.message.clone())
        } else if self.is_done() && !self.holds_spec() {
            (RegistryState::Ready, "Installed", "DockerRegistry installed".into())
        } else if let Some(trial) = self.trial.as_ref().filter(|_| !self.must_announce()) {
            (RegistryState::Processing, &trial.reason, format!("{} {}: {}", TRIAL.kind, TRIAL.name, trial.message))
        } else if self.must_announce() || !self.runs_target() || self.judgement.verdict == Verdict::Ready {
            (RegistryState::Processing, "Installation", "Installing for configuration".into())
        } else {
            (RegistryState::Processing, &self.judgement.reason, judged)
        }
    }

    fn holds_spec(&self) -> bool {
        self.moving.as_ref().is_some_and(|moving| moving.holds_spec)
    }

    fn command_to_end_move(&self) -> String {
        self.command_to_accept(&self.loss_by_change(self.target_name().unwrap_or_default()))
    }

    fn warning(&self) -> String {
        format!("Warning: {}", self.problems.join("; "))
    }

    fn fields(&self) -> DockerRegistryStatus {
        let mut status = DockerRegistryStatus {
            served: flag(true),
            update_revision: self.target_name().map(Into::into).or_else(|| self.stored.update_revision.clone()),
            rollback: self.rollback.clone(),
            checked_pod_uid: self.checked_pod.clone(),
            secrets: self.secrets(),
            ..self.stored.clone()
        };
        // Without a last good revision, the stored fields can only be another operator's claims.
        if status.current_revision.is_none() && self.current.is_none() {
            (status.storage, status.internal_access, status.external_access) = Default::default();
        }
        if self.last_comparison().is_some() {
            // Without its Secret, only these fields tell of the last good revision's claim.
            if let Some(serving) = self.target.as_ref().filter(|_| self.is_done() && self.current.is_some()) {
                status.storage = serving.content.storage.clone();
            }
        } else if let Some(serving) = if self.is_done() || self.holds_spec() { &self.target } else { &self.current } {
            status.current_revision = Some(serving.name.clone());
            status.storage = serving.content.storage.clone();
            status.claim_uid = self.claim_to_record(serving);
        }
        if let Some(port) = self.manifests.node_port().filter(|_| self.is_done()) {
            status.internal_access = Access {
                enabled: flag(true),
                secret_name: CREDENTIALS.name.into(),
                push_address: self.manifests.push_address(),
                pull_address: format!("localhost:{port}"),
                gateway: String::new(),
            };
        }
        let closes_route = self.route.is_none() && status.external_access.enabled == "True" && !self.must_announce();
        if self.is_done() || closes_route {
            status.external_access = Route::access(self.route.as_ref());
        }
        status
    }

    /// Those whose edit is a change: the store's keys, and the registry's own password.
    fn secrets(&self) -> Vec<SecretStatus> {
        let named = references(&self.observation.resource.spec.storage).into_iter();
        let record = |id: Id<'_>| SecretStatus {
            name: id.name.into(),
            resource_version: self.observation.find(id).and_then(version_of),
        };
        named.filter(|id| id.kind == CREDENTIALS.kind && *id != CREDENTIALS).chain([CREDENTIALS]).map(record).collect()
    }

    fn conditions(&self, state: RegistryState, message: &str, has_served: bool) -> Vec<OwnCondition> {
        let configured = if self.problems.is_empty() {
            OwnCondition::new("Configured", Some(true), "Configured", "Configuration ready")
        } else {
            OwnCondition::new("Configured", Some(false), "ConfigurationErr", &self.warning())
        };
        let installed = match state {
            RegistryState::Error => OwnCondition::new("Installed", Some(false), "InstallationErr", message),
            RegistryState::Warning if has_served => OwnCondition::new("Installed", Some(true), "Installed", message),
            _ if has_served => OwnCondition::new("Installed", Some(true), "Installed", "DockerRegistry installed"),
            RegistryState::Warning => OwnCondition::new("Installed", Some(false), "InstallationErr", message),
            _ => OwnCondition::new("Installed", None, "Installation", "Installing for configuration"),
        };
        let refusal = replica_failure(self.observation).filter(|_| !self.is_done());
        let refusal =
            refusal.map(|why| OwnCondition::new("DeploymentFailure", Some(true), "DeploymentReplicaFailure", why));
        [configured, installed].into_iter().chain(refusal).collect()
    }

    fn next_look(&self) -> Option<SignedDuration> {
        match self.trial.as_ref().or(self.last_comparison()).unwrap_or(&self.judgement).verdict {
            Verdict::Progressing => Some(WHILE_STARTING),
            Verdict::Failed => Some(OTHERWISE),
            _ => self.observation.resource.spec.external_access.enabled.then_some(OTHERWISE),
        }
    }
}
