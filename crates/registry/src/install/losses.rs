//! Images that go out of reach, through a change or with their claim. Only the user can accept that.

use serde_json::json;
use trueup_health::Verdict;

use super::{Installation, stored_revision};
use crate::{
    ImageComparison, Scope, Server,
    names::{self, CLAIM},
    observation::text,
    revision::{Revision, short_digest},
    verdict::RunningPod,
};

pub const IMAGES_MISSING: &str = "ImagesOutOfReach";

/// What a change could do to the images.
pub struct Stake {
    pub scope: Scope,
    /// Whether they count as missing if they cannot be compared.
    pub needs_proof: bool,
    /// The last good revision's mark, if finding that is proof too.
    pub mark: Option<String>,
}

impl Stake {
    pub fn comparison(&self, with: Option<Server>) -> ImageComparison {
        ImageComparison { with, scope: self.scope, mark: self.mark.clone() }
    }
}

impl<'a> Installation<'a> {
    /// None, if the user has given the images up.
    pub(super) fn stake_in(&self, wanted: &Revision) -> Option<Stake> {
        let is_claim_gone = self.claim_in_use().is_some_and(|claim| self.uid_of_claim(claim).is_none());
        if is_claim_gone || self.is_accepted(&self.loss_by_change(&wanted.name)) {
            return None;
        }
        // A new key must get in though the old one has been revoked.
        Some(match self.current.as_ref().filter(|current| wanted.names_the_store_of(current)) {
            Some(current) if wanted.sees_the_images_of(current) => {
                Stake { scope: Scope::Sample, needs_proof: false, mark: None }
            }
            Some(current) if wanted.has_the_store_of(current) => {
                Stake { scope: Scope::All, needs_proof: true, mark: None }
            }
            namesake => Stake { scope: Scope::All, needs_proof: true, mark: namesake.map(Revision::mark) },
        })
    }

    /// The pod of the last good revision, if that serves.
    pub(super) fn server_in_use(&self) -> Option<Server> {
        let serves =
            self.judgement.verdict == Verdict::Ready && (self.running.is_none() || self.running == self.last_good());
        let identity = self.current.as_ref().map_or(&self.identity, |current| &current.content.identity);
        RunningPod::of(self.observation, &self.judgement).filter(|_| serves).map(|pod| pod.server(identity))
    }

    /// The claim of the last good revision. The status tells it even if that revision's Secret is lost.
    pub(super) fn claim_in_use(&self) -> Option<&str> {
        match (&self.current, self.last_good().map(|_| self.stored.storage.storage.as_str())) {
            (Some(current), _) => current.content.claim.as_deref(),
            (None, Some("filesystem")) => Some(CLAIM.name),
            (None, Some("pvc")) => Some(&self.stored.storage.pvc),
            (None, _) => None,
        }
    }

    pub(super) fn uid_of_claim(&self, name: &str) -> Option<&'a str> {
        self.observation.find(names::claim(name)).map(|claim| text(&claim["metadata"]["uid"]))
    }

    /// What the status keeps of this revision's claim. A new UID replaces the last only if no loss is hidden by that.
    pub(super) fn claim_to_record(&self, serving: &Revision) -> Option<String> {
        let claim = serving.content.claim.as_deref()?;
        let is_settled = self.claim_in_use() != Some(claim) || self.unaccepted_loss_of_claim().is_none();
        self.uid_of_claim(claim).filter(|_| is_settled).map(Into::into).or_else(|| self.stored.claim_uid.clone())
    }

    /// The claim of a revision that has been left, after its successor's trial, no longer matters.
    pub(super) fn lost_claim(&self) -> Option<String> {
        let running = stored_revision(self.observation, self.running);
        let has_moved_on = running.is_some_and(|running| running.content.claim.as_deref() != self.claim_in_use());
        self.unaccepted_loss_of_claim().filter(|_| !has_moved_on)
    }

    /// What to say if the claim that held the images is gone or replaced.
    pub(super) fn unaccepted_loss_of_claim(&self) -> Option<String> {
        let (claim, earlier) = (self.claim_in_use()?, self.stored.claim_uid.as_deref());
        let loss = Some(short_digest(earlier.or(self.last_good())?)).filter(|loss| !self.is_accepted(loss))?;
        let command = self.command_to_accept(&loss);
        match self.uid_of_claim(claim) {
            None => Some(format!(
                "PersistentVolumeClaim {claim} is gone, with every image; restore it, or go on without them: {command}"
            )),
            Some(uid) if earlier.is_some_and(|earlier| earlier != uid) => Some(format!(
                "PersistentVolumeClaim {claim} has been replaced, so any image may be missing; \
                 to go on with what it holds: {command}"
            )),
            Some(_) => None,
        }
    }

    /// Names this change, and not the same one made again later, when the last good revision's Secret has been made anew.
    pub(super) fn loss_by_change(&self, revision: &str) -> String {
        let last_good = self.last_good().unwrap_or_default();
        let uid = self.observation.find(names::secret(last_good)).map_or("", |secret| text(&secret["metadata"]["uid"]));
        short_digest(&format!("{last_good} {revision} {uid}"))
    }

    pub(super) fn is_accepted(&self, loss: &str) -> bool {
        self.observation.resource.spec.storage.accept_missing_images == loss
    }

    pub(super) fn command_to_accept(&self, loss: &str) -> String {
        self.observation.command_to_set(&json!({"storage": {"acceptMissingImages": loss}}))
    }
}
