//! A move to another store, from the moment that the Deployment is given it.
//!
//! The old pod takes pushes until it ends, so the comparison on trial cannot be the last. Once that pod is gone, the last
//! good revision runs on trial in its turn, and stays the last good one until the registry has all of its images. The new
//! pod takes pushes too, so a move is never rolled back: going back is a change like any other.

use trueup_api::printable;
use trueup_health::{Judgement, Verdict};

use super::{Installation, losses::IMAGES_MISSING, stored_revision};
use crate::{
    CheckResult, RegistrySettings,
    names::{ON_TRIAL, REVISION, TRIAL},
    observation::name_of,
    revision::Revision,
    verdict::{self, RunningPod},
};

pub struct StoreMove {
    /// How the last comparison is going, until it has passed or the user has waived it.
    pub comparison: Option<Judgement>,
    /// Whether the spec asks for something that has to wait for the end of the move.
    pub holds_spec: bool,
}

impl Installation<'_> {
    /// The revision that took over, if it may not see the images of the last good one.
    pub(super) fn moved_to(&self, wanted: Option<&Revision>) -> Option<Revision> {
        let last_good = self.last_good()?;
        // If the Deployment has been deleted, the trial still shows that a move was under way.
        let is_left =
            self.observation.find(TRIAL).is_some_and(|it| it["metadata"]["annotations"][REVISION] == last_good);
        let name = self.running.or(self.stored.update_revision.as_deref().filter(|_| is_left));
        let name = name.filter(|name| *name != last_good)?;
        let moved = stored_revision(self.observation, Some(name));
        moved.or_else(|| wanted.filter(|wanted| wanted.name == name).cloned()).filter(|moved| match &self.current {
            Some(current) => !current.is_volatile() && !moved.sees_the_images_of(current),
            None => moved.content.claim.is_none() || moved.content.claim.as_deref() != self.claim_in_use(),
        })
    }

    /// A change within the new store goes ahead, since it may be what mends the new pod.
    pub(super) fn finish_move(&mut self, moved: Revision, wanted: Option<Revision>, settings: &RegistrySettings) {
        let wanted = wanted.filter(|wanted| wanted.sees_the_images_of(&moved));
        let holds_spec = wanted.is_none();
        let target = wanted.unwrap_or(moved);
        self.target = Some(target.clone());
        // A pass makes one check, and that of the new pod comes first.
        let may_ask = self.checked_pod.is_some();
        // The comparison checks it again.
        self.check_new_pod(settings);
        self.moving =
            Some(StoreMove { comparison: self.compare_with_old_store(&target, may_ask, settings), holds_spec });
    }

    fn compare_with_old_store(
        &mut self,
        target: &Revision,
        may_ask: bool,
        settings: &RegistrySettings,
    ) -> Option<Judgement> {
        let waiting = |why: &str| Some(Judgement::new(Verdict::Progressing, "ComparingImages", why));
        let unknown = |why: &str| {
            let message =
                format!("the earlier store may hold images that this one lacks, and cannot be compared: {why}");
            Some(Judgement::new(Verdict::Failed, IMAGES_MISSING, message))
        };
        if self.unaccepted_loss_of_claim().is_some() && !self.is_accepted(&self.loss_by_change(&target.name)) {
            return unknown("its claim is gone or replaced");
        }
        let stake = self.stake_in(target)?;
        let Some(left) = &self.current else { return unknown("the Secret of its revision is lost") };
        if let Some(pod) = self.earlier_pod() {
            return waiting(&format!("the earlier store is compared once pod {pod} has ended"));
        }
        let starting = waiting("the earlier store is compared once more, through Deployment dockerregistry-trial");
        if !(may_ask && self.target_serves() && self.manifests.has_trial_of(left)) {
            return starting;
        }
        let trial = verdict::judge(self.observation, TRIAL, settings);
        let old = RunningPod::of(self.observation, &trial);
        let is_overdue =
            trial.verdict == Verdict::Failed || old.as_ref().is_some_and(|old| self.is_overdue(old, settings));
        let with = old.filter(|old| old.is_ready).map(|old| old.server(&left.content.identity));
        // The mark is no match for a comparison, so the old pod gets its time to start.
        let comparison = (with.is_some() || is_overdue && stake.mark.is_some()).then(|| stake.comparison(with));
        let Some((comparison, new)) = comparison.zip(RunningPod::of(self.observation, &self.judgement)) else {
            return if trial.verdict == Verdict::Failed { unknown(&trial.message) } else { starting };
        };
        match self.ask(&new, target, Some(comparison)) {
            Some(CheckResult::Passed) => None,
            Some(CheckResult::Lacks { missing, compared, example }) => {
                let message = format!(
                    "{missing} of the {compared} images in the earlier store are missing from this one, incomplete or \
                     different, such as {}. Copy them from Deployment dockerregistry-trial",
                    printable(&example)
                );
                Some(Judgement::new(Verdict::Failed, IMAGES_MISSING, message))
            }
            Some(CheckResult::NotCompared(why) | CheckResult::Unreadable(why)) if is_overdue => unknown(&why),
            Some(CheckResult::Failed(fault)) if is_overdue => unknown(&format!("pod {} {fault}", new.name)),
            _ => starting,
        }
    }

    /// A pod that could still complete a push to the earlier store, as one does while it terminates.
    pub(super) fn earlier_pod(&self) -> Option<&str> {
        let is_new =
            |name: &str| self.runs_target() && self.judgement.pods.iter().any(|pod| pod.updated && pod.name == name);
        let pods = self.observation.objects.iter().filter(|object| object["kind"] == "Pod");
        pods.filter(|pod| !matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed")))
            .filter(|pod| pod["metadata"]["labels"][ON_TRIAL].is_null())
            .map(name_of)
            .find(|name| !is_new(name))
    }

    /// How the last comparison of a move is going, if one is due.
    pub(super) fn last_comparison(&self) -> Option<&Judgement> {
        self.moving.as_ref()?.comparison.as_ref()
    }
}
