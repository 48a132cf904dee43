//! Proving a revision: its pod has to write to its store and read from it.
//!
//! Kubernetes would hand the clients to a new pod as soon as that listens. So where another revision has served, the new
//! one is first run on trial, out of the Services, and the registry's own Deployment changes only once that has passed.

use trueup_api::printable;
use trueup_health::{Judgement, Verdict};

use super::{Pass, losses::IMAGES_MISSING};
use crate::{
    Check, Comparison, Finding, Settings,
    names::TRIAL,
    revision::Revision,
    verdict::{self, Pod},
};

impl Pass<'_> {
    /// Whether a last good revision is at stake, and the two can run side by side.
    pub(super) fn needs_trial(&self, wanted: &Revision) -> bool {
        let shares_claim = wanted.is_exclusive() && wanted.content.claim.as_deref() == self.claim_in_use();
        self.last_good().is_some_and(|name| name != wanted.name)
            && self.running != Some(&wanted.name)
            && !shares_claim
            && !self.current.as_ref().is_some_and(Revision::is_volatile)
    }

    /// Ready only if the trial has passed in this very pass, so that no comparison of images is ever an old one.
    pub(super) fn judge_trial(&mut self, wanted: &Revision, settings: &Settings) -> Judgement {
        if self.has_new_target() || !self.manifests.has_trial_of(wanted) {
            return Judgement::new(Verdict::Progressing, "Installation", "it is being made");
        }
        let judgement = verdict::judge(self.observation, TRIAL, settings);
        let Some(pod) = Pod::of(self.observation, &judgement) else { return judgement };
        let stake = self.stake_in(wanted);
        let comparison =
            stake.as_ref().and_then(|stake| Some(Comparison { with: self.server_in_use()?, scope: stake.scope }));
        let finding = match (self.ask(&pod, wanted, comparison), stake) {
            (Some(Finding::Passed), Some(stake))
                if pod.is_ready && stake.needs_proof && self.server_in_use().is_none() =>
            {
                Some(Finding::NotCompared("the registry that has them doesn't serve".into()))
            }
            (Some(Finding::NotCompared(_)), Some(stake)) if !stake.needs_proof => Some(Finding::Passed),
            (finding, _) => finding,
        };
        match finding {
            Some(Finding::Passed) if pod.is_ready => Judgement::new(Verdict::Ready, "Checked", "its pod has passed"),
            finding => self.with_finding(judgement, &pod, finding, settings),
        }
    }

    /// Holds the Deployment's judgement back until its pod has passed. That is checked once, and again whenever the pod
    /// has been unready, so a registry at rest is left alone.
    pub(super) fn check_registry(&mut self, settings: &Settings) {
        let Some(target) = self.target.clone().filter(|target| self.runs_target() && !target.is_inherited()) else {
            return;
        };
        if self.checked_pod.is_some() {
            return;
        }
        if let Some(pod) = Pod::of(self.observation, &self.judgement) {
            // A store that hangs takes long to check, and must not keep a Ready alive that is known to be over.
            let has_lapsed = self.judgement.verdict != Verdict::Ready || self.stored.checked_pod_uid.is_some();
            let must_announce = self.has_new_target() || has_lapsed && self.stored.conditions.is_true("Ready");
            let finding = if must_announce { None } else { self.ask(&pod, &target, None) };
            self.checked_pod = (pod.is_ready && finding == Some(Finding::Passed)).then(|| pod.uid.into());
            self.judgement = self.with_finding(self.judgement.clone(), &pod, finding, settings);
        }
        if self.checked_pod.is_none() && self.judgement.verdict == Verdict::Ready {
            self.judgement.verdict = Verdict::Progressing;
            (self.judgement.reason, self.judgement.message) =
                ("CheckingStorage".into(), "its storage is being checked".into());
        }
    }

    pub(super) fn ask(&mut self, pod: &Pod, revision: &Revision, comparison: Option<Comparison>) -> Option<Finding> {
        let (server, writes) = (pod.server(&revision.content.identity), !revision.is_read_only());
        let check = if pod.is_ready { Check::Storage { server, writes, comparison } } else { Check::Health(server) };
        self.check = self.observation.finding.is_none().then_some(check);
        self.observation.finding.clone()
    }

    /// A fault has the grace of a configuration error.
    pub(super) fn is_overdue(&self, pod: &Pod, settings: &Settings) -> bool {
        pod.since.checked_add(settings.grace.start_error).is_ok_and(|end| end <= self.observation.now)
    }

    /// Images that are missing won't turn up by themselves, so that has no grace.
    fn with_finding(
        &self,
        mut judgement: Judgement,
        pod: &Pod,
        finding: Option<Finding>,
        settings: &Settings,
    ) -> Judgement {
        let is_overdue = self.is_overdue(pod, settings);
        let (reason, message, is_fatal) = match finding {
            None | Some(Finding::Passed) => return judgement,
            Some(Finding::Failed(fault)) => ("StorageCheckFailed", format!("pod {} {fault}", pod.name), is_overdue),
            Some(Finding::NotCompared(why)) => (
                IMAGES_MISSING,
                format!("it may leave every image out of reach, and they cannot be compared: {why}"),
                is_overdue,
            ),
            Some(Finding::Lacks { missing, compared, example }) => (
                IMAGES_MISSING,
                format!(
                    "it would leave {missing} of the {compared} images that were compared out of reach, such as {}",
                    printable(&example)
                ),
                true,
            ),
        };
        judgement.verdict = if is_fatal { Verdict::Failed } else { Verdict::Progressing };
        (judgement.reason, judgement.message) = (reason.into(), message);
        judgement
    }
}
