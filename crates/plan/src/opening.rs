//! Choosing the next pods, and recording the intent to remove them.

use std::collections::BTreeMap;

use trueup_api::{Cause, Motive, Phase, Standing, Step};

use crate::{
    Action, Answer, Call, Drains, Purpose, Reason,
    causes::{PodToGo, has, rank_of},
    limits::{MAX_SILENT, MAX_STEPS},
    planner::{Flow, Planner, SetMember, member},
    safety::{Healing, Veto},
};

/// The most serving pods that are being taken at once. Each costs a pass a reading or two.
const MAX_DRAINS: usize = 50;

impl<'a> Planner<'a> {
    pub fn open_steps(&mut self) -> Flow<()> {
        if self.halt().is_some() || self.seen.sets.iter().any(|set| set.revision.is_none()) {
            return Ok(());
        }
        if self.is_full_of_failures() {
            if !self.queue(&BTreeMap::new()).is_empty() {
                self.stall(Reason::TooManyFailures);
            }
            return Ok(());
        }
        self.open_for_pods_that_are_down();
        // A whole set is scaled up before any of its pods goes.
        let is_growing = self.seen.sets.iter().any(|set| self.is_growing(set));
        if !is_growing && self.queue(&BTreeMap::new()).iter().any(|candidate| self.may_serve(candidate.member)) {
            self.open_for_serving_pods()?;
        }
        Ok(())
    }

    /// They go together and lowest first: members of a quorum may need each other to become Ready.
    fn open_for_pods_that_are_down(&mut self) {
        let healing: BTreeMap<&str, Healing> =
            self.seen.sets.iter().map(|set| (set.name.as_str(), self.healing(set))).collect();
        let mut stuck: Option<Reason> = None;
        for PodToGo { member, motives, .. } in self.queue(&BTreeMap::new()) {
            let may_go = has(&motives, Cause::ScaleDown) || healing[member.set.name.as_str()].reaches(member);
            if may_go && self.journal.steps.len() < MAX_STEPS && self.is_known_down(member) {
                match self.controller_stuck(member.set, member.ordinal) {
                    None => self.open(member, motives, Standing::Down),
                    Some(reason) => stuck = stuck.or(Some(reason)),
                }
            }
        }
        if let Some(reason) = stuck {
            self.wait(reason);
        }
        self.journal.steps.sort_by_key(|step| if step.standing == Standing::Serving { u32::MAX } else { step.ordinal });
    }

    fn serving_queue(&self, ranks: &BTreeMap<String, i32>) -> Vec<PodToGo<'a>> {
        let due_earlier = self.ranks_due_earlier(ranks);
        let is_in_turn = |PodToGo { member, group: (rank, position), .. }: &PodToGo<'_>| {
            let is_early = member.is_outdated() && due_earlier[*position].is_some_and(|lowest| lowest <= *rank);
            !is_early || self.has_failed_verification(*member)
        };
        let mut queue = self.queue(ranks);
        queue.retain(|candidate| self.may_serve(candidate.member) && is_in_turn(candidate));
        queue
    }

    /// Whether a pod is due that the driver would have go before this one.
    pub fn is_outranked(&mut self, member: SetMember<'_>) -> Flow<bool> {
        if self.serving_queue(&BTreeMap::new()).is_empty() {
            return Ok(false);
        }
        let Answer::Ranks(ranks) = self.call(Call::Rank)? else { return Ok(false) };
        let own = rank_of(&member.pod.name, ranks);
        Ok(self.serving_queue(ranks).iter().any(|other| other.group.0 < own))
    }

    fn open_for_serving_pods(&mut self) -> Flow<()> {
        let unranked = BTreeMap::new();
        let (ranks, failure) = match self.call(Call::Rank)? {
            Answer::Ranks(ranks) => (ranks, None),
            answer => (&unranked, answer.objection()),
        };
        let mut queue = self.serving_queue(ranks);
        if let Some(why) = failure {
            self.wait(Reason::RankingFailed { why });
            queue.retain(|candidate| candidate.member.pod.waived);
        }
        let Some(first) = queue.first() else { return Ok(()) };
        let (group, is_scaling_down) = (first.group, has(&first.motives, Cause::ScaleDown));
        queue.retain(|candidate| {
            candidate.group == group && has(&candidate.motives, Cause::ScaleDown) == is_scaling_down
        });
        if self.journal.steps.iter().any(|step| rank_of(&step.pod, ranks) < group.0) {
            return Ok(());
        }

        let mut silent_gates = 0;
        for (place, PodToGo { member, motives, .. }) in queue.into_iter().enumerate() {
            let draining = self.journal.steps.iter().filter(|step| step.phase == Phase::Draining).count();
            if draining >= MAX_DRAINS || self.journal.steps.len() >= MAX_STEPS {
                break;
            }
            if let Some(reason) = self.hindrance(member, &motives)? {
                // A pod that blocks the controller goes first if it can go at all.
                let is_final = matches!(reason, Reason::ClaimTemplateAdded { .. }) && place == 0;
                if is_final && self.journal.steps.is_empty() {
                    self.stall(reason);
                } else {
                    self.wait(reason);
                }
                break;
            }
            let answer = self.call(Call::Gate { pod: member.reference(), purpose: purpose(&motives) })?;
            match self.last_objection(member, &motives, answer)? {
                None => self.open(member, motives, Standing::Serving),
                // The objection may be to this pod alone, so the others get their turn.
                Some(reason) => self.wait(reason),
            }
            silent_gates += usize::from(matches!(answer, Answer::Failed(_)));
            if silent_gates == MAX_SILENT || matches!(answer, Answer::Busy(_) | Answer::Refused(_)) {
                break;
            }
        }
        Ok(())
    }

    /// Why no step may open on this serving pod, by the answer of its `gate` and by those of the other nodes.
    pub fn last_objection(&mut self, member: SetMember<'_>, motives: &[Motive], gate: &Answer) -> Flow<Option<Reason>> {
        if let Some(reason) = gate_objection(member, gate) {
            return Ok(Some(reason));
        }
        self.doubt_silent_nodes(member)?;
        Ok(self.veto(member, motives, Standing::Serving).map(Veto::into_reason))
    }

    /// Why it is no use to start on this serving pod.
    fn hindrance(&mut self, member: SetMember<'_>, motives: &[Motive]) -> Flow<Option<Reason>> {
        if let Some(veto) = self.veto(member, motives, Standing::Serving) {
            return Ok(Some(veto.into_reason()));
        }
        // A pod that is out of its Service already needs no stand-in, and may be what keeps that from coming.
        if purpose(motives) == Purpose::Replace
            && member.pod.is_ready()
            && self.is_verified(member)
            && let Some(reason) = self.surge_pod_not_in_service(member)?
        {
            return Ok(Some(reason));
        }
        // The eviction would say the same, but only after the pod had been drained for nothing.
        let answer = self.ask(Action::CheckBudgets(member.reference()))?;
        let is_up_to_drain = matches!(answer, Answer::UnlessDrained(_)) && self.policy.drains != Drains::Nothing;
        Ok(budget_objection(member, answer).filter(|_| !is_up_to_drain))
    }

    fn surge_pod_not_in_service(&mut self, next: SetMember<'_>) -> Flow<Option<Reason>> {
        let Some(replicas) =
            self.wanted_replicas(next.set).filter(|wanted| self.may_surge(next.set) && next.index() < *wanted)
        else {
            return Ok(None);
        };
        let ordinal = next.set.lowest(replicas).end;
        let Some(extra) = member(next.set, ordinal).filter(|extra| extra.pod.is_available(self.seen.now)) else {
            let unavailable = || Reason::Unavailable { pod: next.set.pod_name(ordinal) };
            return Ok(Some(self.controller_stuck(next.set, ordinal).unwrap_or_else(unavailable)));
        };
        let objection = self.call(Call::Verify { pod: extra.reference() })?.objection();
        Ok(objection.map(|why| Reason::Unverified { pod: extra.name(), why }))
    }

    fn open(&mut self, member: SetMember<'_>, motives: Vec<Motive>, standing: Standing) {
        let step = self.new_step(member, motives, standing);
        self.journal.steps.push(step);
    }

    pub fn new_step(&mut self, member: SetMember<'_>, motives: Vec<Motive>, standing: Standing) -> Step {
        let why: Vec<String> = motives.iter().map(describe).collect();
        let verb = if purpose(&motives) == Purpose::Replace { "Replacing" } else { "Removing" };
        self.event("StepStarted", format!("{verb} pod {}: {}", member.pod.name, why.join(", and ")));
        self.wait(Reason::Starting { pod: member.name() });
        Step {
            set: member.set.name.clone(),
            ordinal: member.ordinal,
            pod: member.name(),
            uid: member.pod.uid.clone(),
            motives,
            standing,
            phase: Phase::Draining,
            since: self.seen.now,
            remaining: None,
            debts: Vec::new(),
            unanswered: false,
            in_doubt_until: None,
            held: false,
        }
    }
}

pub(crate) fn budget_objection(member: SetMember<'_>, answer: &Answer) -> Option<Reason> {
    match answer {
        Answer::No(why) | Answer::UnlessDrained(why) => {
            Some(Reason::DisruptionBudget { pod: member.name(), why: why.clone() })
        }
        answer => answer.objection().map(|why| Reason::RequestFailed { why }),
    }
}

pub(crate) fn purpose(motives: &[Motive]) -> Purpose {
    if has(motives, Cause::ScaleDown) { Purpose::Remove } else { Purpose::Replace }
}

/// A motive as a clause about its pod.
pub fn describe(motive: &Motive) -> String {
    match motive.cause {
        Cause::Outdated => format!("it is not on revision {}", motive.target),
        Cause::Cordoned => "its node is cordoned".into(),
        Cause::NotPreferred => format!("its node lacks the labels {}", motive.target),
        Cause::Requested => "it is annotated for replacement".into(),
        Cause::PendingRestart => "it has settings that need a restart".into(),
        Cause::ScaleDown => "it is above the wanted count".into(),
    }
}

/// A waiver is for a pod that cannot answer. It doesn't overrule a gate that says no.
pub(crate) fn gate_objection(member: SetMember<'_>, answer: &Answer) -> Option<Reason> {
    match answer {
        Answer::Failed(_) if member.pod.waived => None,
        Answer::Busy(peer) => Some(Reason::PeerBusy { peer: peer.clone() }),
        Answer::Refused(why) => Some(Reason::Refused { pod: member.name(), why: why.clone() }),
        _ => answer.objection().map(|why| Reason::GateClosed { pod: member.name(), why }),
    }
}
