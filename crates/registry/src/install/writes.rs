//! The writes of a pass. None of them deletes a claim.

use serde_json::Value;
use trueup_reconcile::Write;

use super::Installation;
use crate::{
    identity::Identity,
    names::{ALLOW_EGRESS, CLAIM, CREDENTIALS, EXTERNAL_CREDENTIALS, ROUTE, TRIAL},
    observation::{encode, name_of},
    revision::{self, Revision},
    write,
};

impl Installation<'_> {
    /// The writes, and the Secrets to share with other namespaces.
    pub(super) fn writes(&self) -> (Vec<Write>, Option<Vec<Value>>) {
        let manifests = self.manifests;
        let mut revisions: Vec<_> = self.target.iter().chain(&self.current).chain(&self.rejected).collect();
        revisions.dedup_by_key(|revision| revision.name.clone());
        // Revisions are stored even before the status names them: they hold what was generated, and affect nothing yet.
        let records = revisions.iter().map(|revision| manifests.apply(manifests.revision(revision)));
        if self.must_announce() {
            return (records.flatten().collect(), None);
        }

        let mut writes = Vec::new();
        if self.route.is_none() {
            writes.extend([manifests.remove(ROUTE), manifests.remove(EXTERNAL_CREDENTIALS)]);
        }
        let Some(target) = &self.target else { return (writes.into_iter().flatten().collect(), None) };
        writes.extend(records);
        writes.extend(self.surroundings(&revisions));
        let installed = if self.trial.is_some() { self.current.as_ref() } else { Some(target) };
        writes.extend(installed.map(|revision| manifests.apply(manifests.deployment(revision))));
        writes.push(self.trial_write(target));

        // Clients get a new password only once the registry takes it.
        let serving = self.current.as_ref().filter(|_| !self.target_serves()).unwrap_or(target);
        let credentials = self.credentials(&serving.content.identity);
        writes.extend(credentials.iter().map(|secret| manifests.apply(self.keeping_edit(secret.clone()))));
        writes.extend(self.route.iter().map(|route| manifests.apply(manifests.virtual_service(route))));
        if self.target_serves() {
            writes.extend(self.tidying(target, &revisions));
        }
        (writes.into_iter().flatten().collect(), self.target_serves().then_some(credentials))
    }

    /// A trial is never changed. One for another revision goes first, so that its pod cannot pass for this one's.
    fn trial_write(&self, target: &Revision) -> Option<Write> {
        let manifests = self.manifests;
        let on_trial = match self.last_comparison() {
            Some(_) => self.current.as_ref(),
            None => self.trial.as_ref().map(|_| target),
        };
        // The old pod may hold the claim that a move's trial needs.
        let must_wait = self.moving.is_some() && self.earlier_pod().is_some();
        match (on_trial, self.observation.find(TRIAL)) {
            (Some(revision), None) if !must_wait => manifests.apply(manifests.trial(revision)),
            (Some(revision), Some(_)) if manifests.has_trial_of(revision) => None,
            _ if self.rejected.is_some() => None,
            _ => manifests.remove(TRIAL),
        }
    }

    /// What the pods need around them. Until the target serves, that includes the needs of the last good revision.
    fn surroundings(&self, revisions: &[&Revision]) -> Vec<Option<Write>> {
        let manifests = self.manifests;
        let egress = if revisions.iter().any(|revision| revision.content.claim.is_none()) {
            manifests.apply(manifests.egress_policy())
        } else {
            manifests.remove(ALLOW_EGRESS)
        };
        let mut writes = vec![self.lacks_claim().then(|| Write::Create(manifests.claim())), egress];
        writes.extend(manifests.policies().map(|policy| manifests.apply(policy)));
        writes.extend([manifests.open_port(), manifests.apply(manifests.metrics())]);
        writes
    }

    /// Whether the target needs the managed claim, and there is none. The name of one that was lost stays free, for a
    /// restored volume.
    pub(super) fn lacks_claim(&self) -> bool {
        !self.is_claim_lost
            && self.target.as_ref().is_some_and(Revision::has_managed_claim)
            && self.observation.find(CLAIM).is_none()
    }

    /// These two keys of the registry's own Secret are how the user asks for a change, so they may be ahead of it.
    fn keeping_edit(&self, mut secret: Value) -> Value {
        if name_of(&secret) == CREDENTIALS.name {
            secret["data"]["username"] = encode(&self.identity.username).into();
            secret["data"]["password"] = encode(&self.identity.password).into();
        }
        secret
    }

    /// They name the node port, so they wait for the Service.
    fn credentials(&self, identity: &Identity) -> Vec<Value> {
        let manifests = self.manifests;
        let internal = manifests.node_port().map(|port| {
            manifests.credentials(CREDENTIALS, identity, &manifests.push_address(), &format!("localhost:{port}"))
        });
        internal
            .into_iter()
            .chain(self.route.iter().map(|route| manifests.external_credentials(identity, route)))
            .collect()
    }

    /// The last good revision keeps what it needs until the stored status has stopped naming it.
    fn tidying(&self, target: &Revision, revisions: &[&Revision]) -> Vec<Option<Write>> {
        let is_spent = |secret: &&Value| {
            self.observation.owns(secret) && revisions.iter().all(|revision| revision.name != name_of(secret))
        };
        let mut writes: Vec<_> = revision::secrets(self.observation).filter(is_spent).map(write::removing).collect();
        // Kyma's pods mount this ConfigMap.
        let config = target.content.public_config.as_ref().filter(|_| !revisions.iter().any(|one| one.is_inherited()));
        writes.extend(config.map(|config| self.manifests.apply(self.manifests.config(config))));
        writes
    }
}
