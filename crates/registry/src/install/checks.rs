//! Proving a revision: its pod has to write to its store and read from it.
//!
//! Kubernetes would hand the clients to a new pod as soon as that listens. So where another revision has served, the new
//! one is first run on trial, out of the Services, and the registry's own Deployment changes only once that has passed.

use trueup_api::printable;
use trueup_health::{Judgement, Verdict};

use super::{Installation, losses::IMAGES_MISSING};
use crate::{
    Check, CheckResult, ImageComparison, LastCheck, RegistrySettings,
    names::TRIAL,
    revision::Revision,
    verdict::{self, RunningPod},
};

impl Installation<'_> {
    /// Whether a last good revision is at stake, and the two can run side by side.
    pub(super) fn needs_trial(&self, wanted: &Revision) -> bool {
        let shares_claim = wanted.is_exclusive() && wanted.content.claim.as_deref() == self.claim_in_use();
        self.last_good().is_some_and(|name| name != wanted.name)
            && self.running != Some(&wanted.name)
            && !shares_claim
            && !self.current.as_ref().is_some_and(Revision::is_volatile)
    }

    /// Ready only if the trial has passed in this very pass, so that no comparison of images is ever an old one.
    pub(super) fn judge_trial(&mut self, wanted: &Revision, settings: &RegistrySettings) -> Judgement {
        // A pass makes one check, and if it has only now found a revision to protect, that was the one.
        let has_asked = self.observation.finding == Some(CheckResult::InUse);
        if self.has_new_target() || has_asked || !self.manifests.has_trial_of(wanted) {
            return Judgement::new(Verdict::Progressing, "Installation", "it is being made");
        }
        let judgement = verdict::judge(self.observation, TRIAL, settings);
        let Some(pod) = RunningPod::of(self.observation, &judgement) else { return judgement };
        let stake = self.stake_in(wanted);
        let comparison = stake.as_ref().map(|stake| stake.comparison(self.server_in_use()));
        let finding = match (self.ask(&pod, wanted, comparison), stake) {
            (Some(CheckResult::NotCompared(_)), Some(stake)) if !stake.needs_proof => Some(CheckResult::Passed),
            (finding, _) => finding,
        };
        match finding {
            Some(CheckResult::Passed) if pod.is_ready => {
                Judgement::new(Verdict::Ready, "Checked", "its pod has passed")
            }
            finding => self.with_finding(judgement, &pod, finding, settings),
        }
    }

    pub(super) fn check_registry(&mut self, settings: &RegistrySettings) {
        if self.checked_pod.is_some() { self.recheck(settings) } else { self.check_new_pod(settings) }
    }

    fn target_to_check(&self) -> Option<Revision> {
        self.target.clone().filter(|target| self.runs_target() && !target.is_inherited())
    }

    /// Holds the Deployment's judgement back until its pod has passed, and again whenever the pod has been unready.
    pub(super) fn check_new_pod(&mut self, settings: &RegistrySettings) {
        let Some(target) = self.target_to_check().filter(|_| self.checked_pod.is_none()) else { return };
        if let Some(pod) = RunningPod::of(self.observation, &self.judgement) {
            // A store that hangs takes long to check, and must not keep a Ready alive that is known to be over.
            let has_lapsed = self.judgement.verdict != Verdict::Ready || self.stored.checked_pod_uid.is_some();
            let must_announce = self.has_new_target() || has_lapsed && self.stored.conditions.is_true("Ready");
            let finding = if must_announce { None } else { self.ask(&pod, &target, None) };
            self.checked_pod = (pod.is_ready && finding == Some(CheckResult::Passed)).then(|| pod.uid.into());
            self.last_check = self.checked_pod.as_ref().map(|uid| LastCheck::passed(uid, self.observation.now));
            self.judgement = self.with_finding(self.judgement.clone(), &pod, finding, settings);
        }
        if self.checked_pod.is_none() {
            self.hold_back();
        }
    }

    /// A store can fill, or stop taking a key's writes, under a pod that stays ready. That pod is left to serve pulls.
    fn recheck(&mut self, settings: &RegistrySettings) {
        // A store that hangs must not delay news of anything else.
        let is_at_rest = self.judgement.verdict == Verdict::Ready && !self.has_new_target();
        let Some(target) = self.target_to_check().filter(|_| is_at_rest) else { return };
        let Some(pod) = RunningPod::of(self.observation, &self.judgement) else { return };
        let now = self.observation.now;
        if self.last_check.as_ref().is_none_or(|last| last.is_stale(now)) {
            let Some(finding) = self.ask(&pod, &target, None) else { return };
            let last = match finding {
                CheckResult::Passed => LastCheck::passed(pod.uid, now),
                _ => LastCheck::failed(pod.uid, now, self.last_check.as_ref()),
            };
            if last.has_failed() {
                (self.checked_pod, self.last_check) = (None, None);
                self.judgement = self.with_finding(self.judgement.clone(), &pod, Some(finding), settings);
                return;
            }
            self.last_check = Some(last);
        }
        // A blip doesn't end Ready, but Ready doesn't begin during one.
        if self.last_check.as_ref().is_some_and(LastCheck::is_in_doubt) && !self.stored.conditions.is_true("Ready") {
            self.hold_back();
        }
    }

    fn hold_back(&mut self) {
        if self.judgement.verdict == Verdict::Ready {
            self.judgement.verdict = Verdict::Progressing;
            (self.judgement.reason, self.judgement.message) =
                ("CheckingStorage".into(), "its storage is being checked".into());
        }
    }

    pub(super) fn ask(
        &mut self,
        pod: &RunningPod,
        revision: &Revision,
        comparison: Option<ImageComparison>,
    ) -> Option<CheckResult> {
        let (server, writes) = (pod.server(&revision.content.identity), !revision.is_read_only());
        let mark = revision.mark();
        self.finding_of(if pod.is_ready {
            Check::Storage { server, writes, mark, comparison }
        } else {
            Check::Health(server)
        })
    }

    pub(super) fn finding_of(&mut self, check: Check) -> Option<CheckResult> {
        self.check = self.observation.finding.is_none().then_some(check);
        self.observation.finding.clone()
    }

    /// A fault has the grace of a configuration error.
    pub(super) fn is_overdue(&self, pod: &RunningPod, settings: &RegistrySettings) -> bool {
        pod.since.checked_add(settings.grace.start_error).is_ok_and(|end| end <= self.observation.now)
    }

    /// Images that are missing won't turn up by themselves, so that has no grace.
    fn with_finding(
        &self,
        mut judgement: Judgement,
        pod: &RunningPod,
        finding: Option<CheckResult>,
        settings: &RegistrySettings,
    ) -> Judgement {
        let is_overdue = self.is_overdue(pod, settings);
        let (reason, message, is_fatal) = match finding {
            None | Some(CheckResult::Passed | CheckResult::InUse) => return judgement,
            Some(CheckResult::Failed(fault)) => ("StorageCheckFailed", format!("pod {} {fault}", pod.name), is_overdue),
            Some(CheckResult::NotCompared(why) | CheckResult::Unreadable(why)) => (
                IMAGES_MISSING,
                format!("it may leave every image out of reach, and they cannot be compared: {why}"),
                is_overdue,
            ),
            Some(CheckResult::Lacks { missing, compared, example }) => (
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
