//! What to report: Kyma's states, conditions and Events, and our own summary of them.

use jiff::Timestamp;
use serde_json::{Value, json};
use trueup_api::{DockerRegistry, DockerRegistryStatus, Explanation, OwnCondition, RegistryState};
use trueup_reconcile::{Event, Report, State, status};

use crate::observation::{name_of, version_of};

pub struct RegistryOutcome {
    /// The status to store, but for its conditions.
    pub status: DockerRegistryStatus,
    /// Kyma's conditions. The status writer adds ours.
    pub conditions: Vec<OwnCondition>,
    pub explanation: Explanation,
    /// Whether it fell out of Ready with nothing new asked of it.
    pub degraded: bool,
    pub available: Option<bool>,
    /// When to look again even if no watch says so.
    pub wake_at: Option<Timestamp>,
    /// Events for repairs that the plan's writes make, due whether or not the status changes.
    pub repairs: Vec<Event>,
    /// Conditions that are False but leave it Ready, by type.
    pub warnings: Vec<(&'static str, Explanation)>,
}

impl RegistryOutcome {
    pub(crate) fn new(status: DockerRegistryStatus, state: RegistryState, reason: &str, message: String) -> Self {
        Self {
            status: DockerRegistryStatus { state: Some(state), ..status },
            conditions: Vec::new(),
            explanation: Explanation { reason: reason.into(), message },
            degraded: false,
            available: None,
            wake_at: None,
            repairs: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// For a pass that could not observe or act. It claims nothing that the stored status didn't.
    pub fn failure(resource: &DockerRegistry, error: String) -> Self {
        let stored = resource.status.clone().unwrap_or_default();
        let conditions = vec![match resource.metadata.deletion_timestamp {
            Some(_) => OwnCondition::new("Deleted", Some(false), "DeletionErr", &error),
            None => OwnCondition::new("Installed", Some(false), "InstallationErr", &error),
        }];
        let degraded = was_at_rest(resource);
        Self { conditions, degraded, ..Self::new(stored, RegistryState::Error, "RequestFailed", error) }
    }

    /// What is true instead, if the API server refused one of the plan's writes.
    #[must_use]
    pub fn refused(self, resource: &DockerRegistry, error: String) -> Self {
        let mut refused = Self { available: self.available, ..Self::failure(resource, error) };
        refused.conditions.splice(0..0, self.conditions.into_iter().filter(|condition| condition.kind == "Configured"));
        refused.status.served = self.status.served;
        // A route is removed before anything else is written.
        if self.status.external_access.enabled != "True" && refused.status.external_access.enabled == "True" {
            refused.status.external_access = self.status.external_access;
        }
        refused
    }

    /// Takes in an object as one of the plan's writes has left it. A Secret is written only over the version that was
    /// read, so the status describes the new version too.
    pub fn see_written(&mut self, object: &Value) {
        let is_of_it = |name: &str| object["kind"] == "Secret" && name_of(object) == name;
        if let Some(record) = self.status.secrets.iter_mut().find(|record| is_of_it(&record.name)) {
            record.resource_version = version_of(object);
        }
    }

    /// The registry works without its copies, so this leaves it Ready.
    pub fn warn_of_copies(&mut self, error: &str) {
        self.conditions.push(OwnCondition::new("CopyWarning", Some(true), "CredentialsNotCopied", error));
    }

    pub fn state(&self) -> State {
        match self.status.state {
            Some(RegistryState::Ready) => State::Ready,
            Some(RegistryState::Warning | RegistryState::Error) => State::Stalled,
            _ => State::Progressing,
        }
    }

    pub fn report(self, resource: &DockerRegistry) -> Report {
        Report {
            is_partial: false,
            state: self.state(),
            events: self.events(resource),
            explanation: self.explanation,
            degraded: self.degraded,
            available: self.available,
            warnings: self.warnings,
            own_conditions: self.conditions,
            fields: json!(self.status),
            wake_at: self.wake_at,
        }
    }

    /// An Event for each condition and each field that differs from the stored status.
    pub fn events(&self, resource: &DockerRegistry) -> Vec<Event> {
        let stored = resource.status.clone().unwrap_or_default();
        let is_news = |now: &&OwnCondition| {
            stored
                .conditions
                .get(now.kind)
                .is_none_or(|was| was.status != now.status() || was.reason != now.reason || was.message != now.message)
        };
        let conditions = self.conditions.iter().filter(is_news).map(|condition| {
            let is_trouble = matches!(condition.kind, "DeploymentFailure" | "CopyWarning");
            let tells_of_warning = condition.kind == "Installed" && self.status.state == Some(RegistryState::Warning);
            let warning = is_trouble || tells_of_warning || condition.holds == Some(false);
            Event { reason: condition.reason, message: condition.message.clone(), warning }
        });
        let changed = fields(&stored).into_iter().zip(fields(&self.status)).filter(|(was, now)| was != now);
        let changed = changed.map(|((field, was), (_, now))| Event {
            reason: "Configuration",
            message: format!("{field} set from '{was}' to '{now}'"),
            warning: false,
        });
        conditions.chain(changed).collect()
    }
}

fn fields(status: &DockerRegistryStatus) -> [(&'static str, &str); 12] {
    let DockerRegistryStatus { storage, internal_access: internal, external_access: external, .. } = status;
    [
        ("storage", &storage.storage),
        ("pvc", &storage.pvc),
        ("deleteEnabled", &storage.delete_enabled),
        ("internalAccess.enabled", &internal.enabled),
        ("internalAccess.secretName", &internal.secret_name),
        ("internalAccess.pushAddress", &internal.push_address),
        ("internalAccess.pullAddress", &internal.pull_address),
        ("externalAccess.enabled", &external.enabled),
        ("externalAccess.secretName", &external.secret_name),
        ("externalAccess.pushAddress", &external.push_address),
        ("externalAccess.pullAddress", &external.pull_address),
        ("externalAccess.gateway", &external.gateway),
    ]
    .map(|(field, value)| (field, value.as_str()))
}

/// Whether this generation has been Ready, and nothing has been asked of it since.
pub(crate) fn was_at_rest(resource: &DockerRegistry) -> bool {
    resource.status.as_ref().is_some_and(|stored| status::was_ready(&stored.conditions, resource.metadata.generation))
}

pub(crate) fn flag(holds: bool) -> String {
    if holds { "True" } else { "False" }.into()
}
