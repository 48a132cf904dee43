//! A user's PodDisruptionBudget in the place of the guard.
//!
//! Kubernetes refuses to evict a pod under two budgets with an error that ends a drain. So a pod that has a budget
//! already is left out of the guard, and we reserve all the disruptions that this budget allows. That is an entry in
//! `status.disruptedPods`, as an eviction makes, but dated so far ahead that it never lapses. The spec is not touched,
//! so no chart conflicts, and it holds while no operator runs.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::{
    ResourceExt,
    core::{Selector, SelectorExt},
};
use serde_json::{Value, json};
use trueup_plan::OtherBudget;
use trueup_reconcile::json::digest;

/// The start of the year 2200.
const FAR_AHEAD: i64 = 7_258_118_400;

/// One of the namespace's other budgets, as it concerns this resource.
pub struct Budget {
    pub name: String,
    /// Our pods that it covers, with those that are yet to be made.
    covered: BTreeSet<String>,
    /// Those of them that exist and stay, each with whether it is Ready.
    present: BTreeMap<String, bool>,
    /// How many must stay Ready. Unknown until its controller has seen it.
    desired: Option<usize>,
    is_current: bool,
    spares_unready: bool,
    /// Whether it covers no pod but ours, and none that a third budget covers.
    is_ours_alone: bool,
    /// The pods in whose names we have reserved a disruption.
    pub reserved: BTreeSet<String>,
    date: Timestamp,
}

/// The date of a resource's reservations. It differs between resources, so that each knows its own.
pub fn date(kind: &str, name: &str) -> Timestamp {
    let identity = digest(&json!([kind, name]));
    let offset = identity.bytes().fold(0, |sum, byte| (sum * 31 + i64::from(byte)) % 1_000_000_000);
    Timestamp::from_second(FAR_AHEAD + offset).unwrap_or(Timestamp::MAX)
}

pub fn selector(budget: &PodDisruptionBudget) -> Option<Selector> {
    Selector::try_from(budget.spec.as_ref()?.selector.clone()?).ok()
}

pub fn selects(budget: &PodDisruptionBudget, labels: &BTreeMap<String, String>) -> bool {
    selector(budget).is_some_and(|selector| selector.matches(labels))
}

impl Budget {
    /// Those that cover one of the pods with these `labels`, or have a reservation of this `date`. `staying` has the
    /// pods that exist and are not terminating, each with whether it is Ready.
    pub fn all(
        budgets: &[PodDisruptionBudget],
        labels: &BTreeMap<String, BTreeMap<String, String>>,
        staying: &BTreeMap<String, bool>,
        date: Timestamp,
    ) -> Vec<Self> {
        let covered_by = |budget| labels.iter().filter(move |(_, labels)| selects(budget, labels)).map(|(pod, _)| pod);
        let mut times_covered: BTreeMap<&String, usize> = BTreeMap::new();
        budgets.iter().flat_map(covered_by).for_each(|pod| *times_covered.entry(pod).or_default() += 1);
        let describe = |budget| {
            let covered: BTreeSet<String> = covered_by(budget).cloned().collect();
            let status = budget.status.clone().unwrap_or_default();
            let disrupted = status.disrupted_pods.into_iter().flatten();
            let policy = budget.spec.as_ref().and_then(|spec| spec.unhealthy_pod_eviction_policy.as_deref());
            Self {
                name: budget.name_any(),
                present: covered.iter().filter_map(|pod| Some((pod.clone(), *staying.get(pod)?))).collect(),
                desired: status.observed_generation.and_then(|_| status.desired_healthy.try_into().ok()),
                is_current: status.observed_generation == budget.metadata.generation,
                spares_unready: policy == Some("AlwaysAllow"),
                is_ours_alone: covered.iter().all(|pod| times_covered[pod] == 1),
                reserved: disrupted.filter(|(_, time)| time.0 == date).map(|(pod, _)| pod).collect(),
                covered,
                date,
            }
        };
        budgets.iter().map(describe).filter(|it| !(it.covered.is_empty() && it.reserved.is_empty())).collect()
    }

    /// Takes note of the pods that its selector finds. Its own count leaves out those that have no controller.
    pub fn finds(&mut self, running: &[String]) {
        self.is_ours_alone &= running.iter().all(|pod| self.covered.contains(pod));
    }

    /// How many disruptions it allows when all its pods are Ready, if it can stand in for the guard.
    fn slack(&self) -> Option<usize> {
        self.desired.filter(|_| self.is_ours_alone).map(|desired| self.covered.len().saturating_sub(desired))
    }

    /// The pods that the guard must leave to it.
    pub fn stands_in_for(&self) -> impl Iterator<Item = &String> {
        self.covered.iter().filter(|_| self.slack().is_some())
    }

    /// What it is to this pod. One that allows nothing anyway needs no reservation, and is met by an eviction.
    pub fn to(&self, pod: &str) -> Option<OtherBudget> {
        let (name, is_ready, desired) = (self.name.clone(), *self.present.get(pod)?, self.desired?);
        let Some(slack) = self.slack() else { return Some(OtherBudget::Overlapping { name }) };
        let others_ready = self.present.iter().filter(|(other, is_ready)| **is_ready && *other != pod).count();
        let allows = self.is_current && (others_ready >= desired || (self.spares_unready && !is_ready));
        (slack > 0).then_some(OtherBudget::Reserved { name, allows })
    }

    /// The reservations that make it refuse every eviction, whichever pods become Ready. One lapses with its pod, so
    /// those that are `guarded`, and will stay, are taken first.
    pub fn wanted(&self, guarded: Option<&BTreeSet<String>>) -> BTreeSet<String> {
        let Some((guarded, slack)) = guarded.zip(self.slack()) else { return BTreeSet::new() };
        let mut pods: Vec<&String> = self.present.keys().collect();
        pods.sort_by_key(|pod| (!guarded.contains(*pod), !self.reserved.contains(*pod)));
        pods.into_iter().take(slack).cloned().collect()
    }

    /// The merge patch of its status that leaves exactly these reservations.
    pub fn patch(&self, wanted: &BTreeSet<String>) -> Value {
        let entry = |pod: &String| (pod.clone(), json!(wanted.contains(pod).then_some(self.date)));
        let entries: Value = self.reserved.union(wanted).map(entry).collect();
        // Its controller would get there a moment later.
        json!({"status": {"disruptedPods": entries, "disruptionsAllowed": 0}})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PODS: [&str; 3] = ["web-0", "web-1", "web-2"];

    fn budget(expected: u32, desired: u32, disrupted: &Value) -> PodDisruptionBudget {
        let status = json!({
            "observedGeneration": 1, "expectedPods": expected, "desiredHealthy": desired, "disruptedPods": disrupted,
            "currentHealthy": 0, "disruptionsAllowed": 0,
        });
        let spec = json!({"selector": {"matchLabels": {"app": "web"}}});
        let budget = json!({"metadata": {"name": "web", "generation": 1}, "spec": spec, "status": status});
        serde_json::from_value(budget).unwrap()
    }

    fn survey(budgets: &[PodDisruptionBudget], ready: [bool; 3]) -> Budget {
        let labels = PODS.map(|pod| (pod.into(), [("app".into(), "web".into())].into())).into();
        let staying = PODS.map(String::from).into_iter().zip(ready).collect();
        Budget::all(budgets, &labels, &staying, Timestamp::from_second(FAR_AHEAD).unwrap()).remove(0)
    }

    fn set(pods: &[&str]) -> BTreeSet<String> {
        pods.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn all_the_slack_is_reserved_and_moves_off_a_pod_that_leaves() {
        let disrupted = json!({"web-1": "2200-01-01T00:00:00Z", "web-0": "2026-01-01T00:00:00Z"});
        let one = survey(&[budget(3, 2, &disrupted)], [true; 3]);
        assert_eq!([&one.reserved, &one.wanted(Some(&set(&PODS)))], [&set(&["web-1"]); 2]);
        assert_eq!(one.wanted(Some(&set(&["web-0", "web-2"]))), set(&["web-0"]));
        assert!(one.wanted(None).is_empty());
        // A pod that is unready now may be Ready before we look again.
        assert_eq!(survey(&[budget(3, 1, &json!({}))], [true, false, false]).wanted(Some(&set(&PODS))).len(), 2);
    }

    #[test]
    fn a_reserved_budget_still_holds_us() {
        let allows = |ready, pod| match survey(&[budget(3, 2, &json!({}))], ready).to(pod) {
            Some(OtherBudget::Reserved { allows, .. }) => allows,
            other => panic!("{other:?}"),
        };
        assert!(allows([true; 3], "web-0") && allows([false, true, true], "web-0"));
        assert!(!allows([true, false, true], "web-0") && !allows([false, false, true], "web-0"));
        assert_eq!(survey(&[budget(3, 3, &json!({}))], [true; 3]).to("web-0"), None);
    }

    #[test]
    fn a_budget_that_is_not_ours_alone_is_never_used_up() {
        for (budgets, running) in [(1, ["web-0", "other"]), (2, ["web-0", "web-1"])] {
            let mut budget = survey(&vec![budget(3, 2, &json!({})); budgets], [true; 3]);
            budget.finds(&running.map(String::from));
            assert_eq!(budget.to("web-0"), Some(OtherBudget::Overlapping { name: "web".into() }));
            assert!(budget.wanted(Some(&set(&PODS))).is_empty() && budget.stands_in_for().next().is_none());
        }
    }
}
