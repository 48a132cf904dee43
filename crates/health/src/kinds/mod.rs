//! The kinds whose rules are code: Kubernetes' own, and trueup's.
//!
//! To add one, write a module with its `KINDS`, and list those in `ALL`.

mod autoscaler;
pub(crate) mod cluster;
mod configuration;
mod consumers;
mod daemon_set;
mod deployment;
mod job;
mod network;
mod plain;
mod pod;
mod postgres_request;
mod registry;
mod rollout_status;
mod secrets;
mod set_pods;
mod stateful_rollout;
mod stateful_set;
mod storage;

pub(crate) use cluster::deletion_obstacles;
pub(crate) use configuration::has_dated_data;
pub use job::NO_LOG;
pub(crate) use network::needs_pods_found;
pub(crate) use plain::exists;
pub(crate) use registry::refine as refine_registry;
pub(crate) use secrets::recorded as recorded_secrets;
pub(crate) use stateful_rollout::judge as judge_as_rollout;

use crate::case::Case;
use crate::object::Object;
use crate::{Judgement, Related};

const ALL: &[&[BuiltInKind]] = &[
    autoscaler::KINDS,
    cluster::KINDS,
    configuration::KINDS,
    daemon_set::KINDS,
    deployment::KINDS,
    job::KINDS,
    network::KINDS,
    pod::KINDS,
    postgres_request::KINDS,
    stateful_rollout::KINDS,
    stateful_set::KINDS,
    storage::KINDS,
];

type JudgeFn = for<'a> fn(Object<'a>, Case<'a>) -> Judgement;

pub(crate) struct BuiltInKind {
    /// Each API group that has served it. The core group is "".
    groups: &'static [&'static str],
    name: &'static str,
    pub judge: JudgeFn,
    pub related: &'static [Related],
}

impl BuiltInKind {
    const fn new(groups: &'static [&'static str], name: &'static str, judge: JudgeFn) -> Self {
        Self { groups, name, judge, related: &[] }
    }

    /// Names the evidence that the rule reads, so that it gets fetched and watched.
    const fn reading(self, related: &'static [Related]) -> Self {
        Self { related, ..self }
    }
}

pub(crate) fn built_in(group: &str, name: &str) -> Option<&'static BuiltInKind> {
    const PLAIN: BuiltInKind = BuiltInKind::new(&[], "", |_, _| exists());
    let listed = ALL.iter().copied().flatten().find(|kind| kind.name == name && kind.groups.contains(&group));
    listed.or_else(|| plain::is_plain_data(group, name).then_some(&PLAIN))
}

pub(crate) fn is_registry(object: Object<'_>) -> bool {
    object.kind() == "DockerRegistry" && object.group() == "operator.kyma-project.io"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_kind_has_two_rules() {
        let mut seen = std::collections::BTreeSet::new();
        for kind in ALL.iter().copied().flatten() {
            assert!(kind.groups.iter().all(|group| seen.insert((group, kind.name))), "{}", kind.name);
        }
    }
}
