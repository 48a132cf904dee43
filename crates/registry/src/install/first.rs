//! A first installation that is changed before it was ever Ready.
//!
//! Its store may have held images all along, and its pod takes pushes from the moment that it listens. If so, it counts
//! as the last good revision, and the change has to prove itself like any other. One with a wrong bucket or key is simply
//! replaced.

use super::{Installation, stored_revision};
use crate::{Check, CheckResult, revision::Revision, verdict::RunningPod};

impl Installation<'_> {
    /// Asks in the very pass that would replace the pod, so that the answer is never an old one.
    pub(super) fn protect_first_installation(&mut self, wanted: &Revision) {
        if self.last_good().is_some() || self.stored.update_revision.as_ref() != Some(&wanted.name) {
            return;
        }
        let first = stored_revision(self.observation, self.running).filter(|first| first.name != wanted.name);
        let pod = RunningPod::of(self.observation, &self.judgement).filter(|pod| pod.is_ready);
        let Some((first, pod)) = first.zip(pod) else { return };
        let (server, writes) = (pod.server(&first.content.identity), !first.is_read_only());
        if self.finding_of(Check::Use { server, writes, mark: first.mark() }) == Some(CheckResult::InUse) {
            self.current = Some(first);
        }
    }
}
