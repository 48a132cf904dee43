//! Whether a pod may go. The same checks run when a step opens, before each call to drain, and before the removal.

use trueup_api::{Cause, Motive, Phase, Standing, Step};

use crate::{
    Reason, Set, Turn,
    causes::has,
    nodes::why_stranded,
    planner::{Planner, SetMember, member, members},
    proof::trouble_of_revision,
};

/// Why a pod may not go now.
pub(crate) enum Veto {
    /// A drain under way should be taken back, as its pod is needed.
    Retreat(Reason),
    /// A drain under way can stay as it is.
    Hold(Reason),
}

impl Veto {
    pub fn into_reason(self) -> Reason {
        let (Self::Retreat(reason) | Self::Hold(reason)) = self;
        reason
    }
}

impl Turn {
    /// Whose turn it is, going by a resource's own journal.
    pub fn of(steps: &[Step], whole: bool, precedence: bool) -> Self {
        match steps {
            [] if whole => Self::Idle,
            _ if whole && steps.iter().all(is_mere_claim) => Self::Claiming { precedence },
            _ => Self::Working,
        }
    }
}

fn is_mere_claim(step: &Step) -> bool {
    step.phase == Phase::Draining && step.standing == Standing::Serving && step.debts.is_empty()
}

impl Planner<'_> {
    /// Why no pod at all may go.
    pub fn halt(&self) -> Option<Reason> {
        let deleting = self.seen.deleting.then_some(Reason::Deleting);
        deleting.or_else(|| self.seen.obstacle.clone()).or(self.policy.paused.then_some(Reason::Paused))
    }

    /// Why this pod may not go. A pod that is already out costs nothing.
    pub fn veto(&self, member: SetMember<'_>, motives: &[Motive], standing: Standing) -> Option<Veto> {
        if let Some(reason) = self.halt() {
            return Some(Veto::Retreat(reason));
        }
        if let Some(reason) = self.controller_stuck(member.set, member.ordinal) {
            return Some(Veto::Retreat(reason));
        }
        // It would only hang, and be stopped undrained whenever its node returned.
        if member.pod.is_on_lost_node() && !has(motives, Cause::ScaleDown) {
            return why_stranded(member.pod).map(Veto::Retreat);
        }
        if standing != Standing::Serving {
            return None;
        }
        // A pod that was left drained is out already.
        if let Some(reason) = self.over_budget(member).filter(|_| !self.is_left_drained(member.pod)) {
            return Some(Veto::Retreat(reason));
        }
        if let Some(veto) = self.peers_turn(member) {
            return Some(veto);
        }
        if has(motives, Cause::ScaleDown) {
            return None;
        }
        self.lower_ordinal_unready(member.set, member.ordinal).or_else(|| self.unsafe_revision(member)).map(Veto::Hold)
    }

    fn over_budget(&self, next: SetMember<'_>) -> Option<Reason> {
        let why_out = |set: &Set, ordinal: u32| {
            let unverified = member(set, ordinal).filter(|out| self.step_of(&out.pod.name).is_none());
            let stranded = set.pods.get(&ordinal).and_then(why_stranded);
            stranded.or_else(|| self.why_held(unverified?)).or_else(|| self.why_unverified(unverified?))
        };
        for set in self.seen.sets.iter().filter(|set| set.name != next.set.name) {
            if let Some(&out) = self.out_of_service(set, next).first() {
                let not_whole = || Reason::OtherSetNotWhole { pod: next.name(), out: set.pod_name(out) };
                return Some(why_out(set, out).unwrap_or_else(not_whole));
            }
        }
        let budget = self.policy.max_unavailable.of(self.wanted_replicas(next.set).unwrap_or(next.set.replicas));
        let out = self.out_of_service(next.set, next);
        let &out = out.first().filter(|_| out.len() >= budget)?;
        let spent = || Reason::BudgetSpent { pod: next.name(), out: next.set.pod_name(out), budget };
        Some(why_out(next.set, out).unwrap_or_else(spent))
    }

    /// The ordinals of `set`, other than that of `next`, that are out or promised to a step.
    fn out_of_service(&self, set: &Set, next: SetMember<'_>) -> Vec<u32> {
        let is_own = set.name == next.set.name;
        // Pods that fail verification don't wait for each other, or no template could mend them. They still take turns.
        let is_failing = self.has_failed_verification(next);
        // Under OrderedReady, no pod is mended before a lower one that has never been Ready, so those aren't waited for.
        let holds_others_back =
            |other: &SetMember<'_>| other.pod.never_ready && (other.ordinal == next.ordinal || is_failing);
        let holder = members(set).filter(|_| is_own && set.ordered).find(holds_others_back);
        let is_held_back = |ordinal: u32| holder.is_some_and(|holder| ordinal > holder.ordinal);
        let is_excused = |ordinal: u32| {
            is_held_back(ordinal)
                || member(set, ordinal)
                    .is_some_and(|other| is_failing && other.is_outdated() && self.is_unverified(other))
        };
        let unavailable = set.ordinals().filter(|ordinal| !self.is_in_service(set, *ordinal) && !is_excused(*ordinal));
        // A surplus pod is going too, without our asking.
        let surplus = set.pods.keys().copied().filter(|ordinal| !set.ordinals().contains(ordinal));
        // A replacement that is itself outdated is judged like any other pod, or two of them would wait for each other.
        let is_promised = |step: &&Step| match (step.phase, member(set, step.ordinal)) {
            (Phase::Draining | Phase::Undoing, _) => true,
            _ if is_held_back(step.ordinal) => false,
            (_, replacement) => replacement.is_none_or(|it| it.pod.is_ready() || !it.is_outdated()),
        };
        let stepping = self.steps_before(next).filter(|step| step.set == set.name).filter(is_promised);
        let stepping = stepping.map(|step| step.ordinal);
        let drained = set.present().filter(|(_, pod)| self.is_left_drained(pod)).map(|(ordinal, _)| ordinal);
        let mut out: Vec<u32> = unavailable.chain(surplus).chain(stepping).chain(drained).collect();
        out.retain(|ordinal| !is_own || *ordinal != next.ordinal);
        out.sort_unstable();
        out.dedup();
        out
    }

    /// The other steps, less those opened after this pod's that have done nothing yet. They wait for it, so it must
    /// not wait for them.
    fn steps_before(&self, member: SetMember<'_>) -> impl Iterator<Item = &Step> {
        let steps = &self.journal.steps;
        let own = steps.iter().position(|step| step.pod == member.pod.name).unwrap_or(steps.len());
        let counts =
            move |(position, step): &(usize, &Step)| *position < own || (*position > own && !is_mere_claim(step));
        steps.iter().enumerate().filter(counts).map(|(_, step)| step)
    }

    /// Each side stores its step before it reads the other's, so of two that start at once, at least one sees both.
    fn peers_turn(&self, member: SetMember<'_>) -> Option<Veto> {
        let has_begun = self.step_of(&member.pod.name).is_some_and(|step| !step.debts.is_empty());
        let busy = || self.seen.peers.iter().filter(|peer| peer.turn != Turn::Idle);
        let prevails =
            |turn: Turn| turn == Turn::Working || (turn == Turn::Claiming { precedence: true } && !has_begun);
        match busy().find(|peer| prevails(peer.turn)) {
            Some(peer) => Some(Veto::Retreat(Reason::PeerBusy { peer: peer.name.clone() })),
            None => busy().next().map(|peer| Veto::Hold(Reason::PeerBusy { peer: peer.name.clone() })),
        }
    }

    pub fn lower_ordinal_unready(&self, set: &Set, ordinal: u32) -> Option<Reason> {
        let blocker =
            (set.first_ordinal..ordinal).find(|lower| set.ordered && !set.is_available(*lower, self.seen.now))?;
        Some(Reason::LowerOrdinalUnready { pod: set.pod_name(ordinal), blocker: set.pod_name(blocker) })
    }

    /// The StatefulSet controller fails to give a running pod a new volume, and then does nothing for any higher ordinal.
    pub fn controller_stuck(&self, set: &Set, ordinal: u32) -> Option<Reason> {
        let blocker = self.blockers.get(set.name.as_str()).filter(|blocker| blocker.ordinal < ordinal)?;
        let claim = blocker.pod.lacks_claim.clone()?;
        Some(Reason::ClaimTemplateAdded { pod: set.pod_name(ordinal), blocker: blocker.name(), claim })
    }

    /// Which of the set's pods that are down may be replaced. They cost no budget, but one that could recover by itself
    /// is not traded for one of a revision in doubt, nor taken while our own step may be what made it unready.
    pub fn healing(&self, set: &Set) -> Healing {
        let (is_troubled, is_proven) = (trouble_of_revision(set).is_some(), self.is_proven(set));
        let is_untried = members(set).all(SetMember::is_outdated) && !self.was_tried(set);
        let is_disrupting = self.journal.steps.iter().any(|step| step.standing == Standing::Serving);
        Healing {
            broken: is_proven || !is_troubled,
            unready: !is_disrupting && (is_untried || (is_proven && !is_troubled)),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Healing {
    broken: bool,
    unready: bool,
}

impl Healing {
    pub fn reaches(self, member: SetMember<'_>) -> bool {
        !member.pod.is_on_lost_node() && if member.pod.is_broken() { self.broken } else { self.unready }
    }
}
