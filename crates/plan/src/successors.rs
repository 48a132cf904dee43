//! Which pod a driver should pick when it has to hand one pod's work to another.

use std::collections::BTreeMap;

use trueup_api::Cause;

use crate::{
    Reason, Snapshot,
    causes::PodFault,
    planner::{Planner, SetMember},
};

/// A better successor sorts lower.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SuccessorPreference {
    /// It is as it should be, or as near as it will get.
    #[default]
    Stays,
    /// It is up to date, but above the wanted count.
    Leaves,
    /// It should be replaced, whether or not that has been given up.
    IsDue,
}

/// How good a successor each wanted pod that is there would be.
pub fn successor_preferences(snapshot: &Snapshot) -> BTreeMap<String, SuccessorPreference> {
    let planner = Planner::new(snapshot);
    let counts = |fault: &PodFault| match fault.motive.cause {
        Cause::ScaleDown => false,
        Cause::Cordoned | Cause::NotPreferred => fault.futile.is_none(),
        _ => !matches!(fault.futile, Some(Reason::BelowPartition { .. })),
    };
    let preference = |member: SetMember<'_>| {
        let is_extra = planner.wanted_replicas(member.set).is_some_and(|replicas| member.index() >= replicas);
        if planner.faults(member).iter().any(counts) || (is_extra && member.is_outdated()) {
            SuccessorPreference::IsDue
        } else if is_extra {
            SuccessorPreference::Leaves
        } else {
            SuccessorPreference::Stays
        }
    };
    planner.members().map(|member| (member.name(), preference(member))).collect()
}
