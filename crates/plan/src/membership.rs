//! Scaling as a change of membership: a pod joins the application before it serves, and leaves before it is removed.
//!
//! Nothing is stored of either. Each wanted pod that the driver finds outside is admitted, which also mends a pod that
//! had left when its scale-down was called off.

use trueup_api::{Cause, Phase, Step};

use crate::{
    Action, Answer, Call, Membership, PodRef, Reason, Set,
    planner::{Flow, Planner, SetMember, member},
};

impl Planner<'_> {
    pub fn manages_members(&self, set: &Set) -> bool {
        self.policy.membership == Membership::Managed && self.policy.replicas.contains_key(&set.name)
    }

    /// Lowest first and one at a time, as a quorum can take only one change.
    pub fn admit_pod(&mut self) -> Flow<()> {
        let is_due = |member: &SetMember<'_>| {
            let is_settled = |step: &Step| matches!(step.phase, Phase::Removed | Phase::Soaking);
            self.manages_members(member.set)
                && member.index() < self.target_replicas(member.set)
                && self.step_of(&member.pod.name).is_none_or(is_settled)
                && matches!(self.verification(*member), Some(Answer::Outsider(_)))
        };
        let Some(member) = self.members().find(is_due) else { return Ok(()) };
        let (pod, answer) = (member.name(), self.call(Call::Join { pod: member.reference() })?);
        self.polls = true;
        self.wait(match answer {
            Answer::Refused(why) => Reason::ScalingRefused { set: member.set.name.clone(), why: why.clone() },
            answer => Reason::Joining { pod, why: answer.objection() },
        });
        Ok(())
    }

    /// The most pods that the set may have now. It grows by one, and only while it is whole. A set that has nothing in
    /// service may need all its pods to found the application.
    pub fn room(&self, set: &Set) -> u32 {
        let in_service = set.ordinals().filter(|ordinal| self.is_in_service(set, *ordinal)).count();
        let has_surplus = set.pods.keys().any(|ordinal| !set.ordinals().contains(ordinal));
        match in_service {
            _ if !self.manages_members(set) => u32::MAX,
            0 => u32::MAX,
            count => set.replicas + u32::from(count == set.ordinals().len() && !has_surplus),
        }
    }

    /// Takes an ordinal out of the application, and returns why that is not done. It may have no pod just now.
    pub fn dismiss(&mut self, set: &Set, ordinal: u32, step: Option<&mut Step>) -> Flow<Option<Reason>> {
        if !self.manages_members(set) {
            return Ok(None);
        }
        let (name, pod) = (set.pod_name(ordinal), set.pods.get(&ordinal));
        let uid = pod.map(|pod| pod.uid.clone()).unwrap_or_default();
        let leave = Call::Leave { pod: PodRef { name: name.clone(), ordinal, uid } };
        // It takes the pod out of service for good, so it needs as fresh a reading as a removal.
        if self.seen.aged && self.answer_to(&Action::Call(leave.clone())).is_none() {
            return Err(Box::new(Action::Observe));
        }
        let answer = self.call(leave)?;
        if let (Answer::Failed(_), Some(step)) = (answer, step) {
            self.doubt(step);
        }
        Ok(match answer {
            Answer::Failed(_) if pod.is_some_and(|pod| pod.waived) => None,
            Answer::Refused(why) => Some(Reason::ScalingRefused { set: set.name.clone(), why: why.clone() }),
            answer => answer.objection().map(|why| Reason::Leaving { pod: name, why }),
        })
    }

    /// A pod whose scale-down is called off may have left already.
    pub fn doubt_membership(&mut self, step: &Step) {
        let may_have_left = self.policy.membership == Membership::Managed && step.has_cause(Cause::ScaleDown);
        if let Some(stays) = self.set(&step.set).and_then(|set| member(set, step.ordinal)).filter(|_| may_have_left) {
            self.forget_verification(stays);
        }
    }

    /// A count in the spec that the driver cannot safely bring about.
    pub fn refused_scaling(&self) -> Option<Reason> {
        let Membership::Fixed(why) = self.policy.membership else { return None };
        let differs = |set: &&Set| self.policy.replicas.get(&set.name).is_some_and(|count| *count != set.replicas);
        Some(Reason::ScalingRefused { set: self.seen.sets.iter().find(differs)?.name.clone(), why: why.into() })
    }
}
