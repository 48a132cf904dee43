//! Each resource's state. It is read from the stored status, as the watch brings it, so it says what `kubectl get` says:
//! after a restart that writes nothing too, and for no longer than the resource exists.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Mutex, MutexGuard, PoisonError},
};

use kube::{api::DynamicObject, runtime::watcher::Event};
use prometheus_client::{collector::Collector, encoding::DescriptorEncoder, metrics::MetricType};

use trueup_reconcile::Name;

#[derive(Debug, Default)]
pub struct Resources(Mutex<BTreeMap<&'static str, OfKind>>);

#[derive(Debug, Default)]
struct OfKind {
    shown: BTreeMap<Name, ResourceState>,
    /// A list that is under way. It replaces what is shown only when it is whole.
    listing: BTreeMap<Name, ResourceState>,
}

#[derive(Debug)]
struct ResourceState {
    state: &'static str,
    reason: Box<str>,
}

impl Resources {
    fn kinds(&self) -> MutexGuard<'_, BTreeMap<&'static str, OfKind>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn follow(&self, kind: &'static str, event: &Event<DynamicObject>, ours: impl Fn(&DynamicObject) -> bool) {
        let mut kinds = self.kinds();
        let OfKind { shown, listing } = kinds.entry(kind).or_default();
        let entry =
            |object: &DynamicObject| ours(object).then(|| (Name::of(&object.metadata), ResourceState::of(object)));
        match event {
            Event::Init => listing.clear(),
            Event::InitApply(object) => listing.extend(entry(object)),
            Event::InitDone => *shown = std::mem::take(listing),
            Event::Apply(object) if ours(object) => shown.extend(entry(object)),
            Event::Apply(object) | Event::Delete(object) => drop(shown.remove(&Name::of(&object.metadata))),
        }
    }
}

impl ResourceState {
    fn of(object: &DynamicObject) -> Self {
        let status = &object.data["status"];
        let conditions = status["conditions"].as_array().map_or(&[][..], Vec::as_slice);
        let reason = |kind: &str, holds: &str| {
            let found = conditions.iter().find(|condition| condition["type"] == kind && condition["status"] == holds);
            found.and_then(|condition| condition["reason"].as_str())
        };
        let readings = [
            ("Ready", reason("Ready", "True")),
            ("Stalled", reason("Stalled", "True")),
            ("Progressing", reason("Reconciling", "True").and(reason("Ready", "False"))),
            ("Held", reason("Ready", "False")),
        ];
        let is_current = status["observedGeneration"].as_i64() == object.metadata.generation;
        let reading = readings.into_iter().find_map(|(state, reason)| Some((state, reason?))).filter(|_| is_current);
        let (state, reason) = reading.unwrap_or(("Progressing", "Unobserved"));
        Self { state, reason: reason.into() }
    }
}

impl Collector for Resources {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let help = "1 for each resource, with the state and the reason that its status gives.";
        let mut family = encoder.encode_descriptor("resource_state", help, None, MetricType::Gauge)?;
        for (kind, OfKind { shown, .. }) in self.kinds().iter() {
            for (Name { namespace, name }, ResourceState { state, reason }) in shown {
                let labels: [(&str, &str); 5] =
                    [("kind", kind), ("namespace", namespace), ("name", name), ("state", state), ("reason", reason)];
                family.encode_family(&labels)?.encode_gauge(&1_i64)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn resource(name: &str, status: &Value) -> DynamicObject {
        from_value(json!({"metadata": {"namespace": "db", "name": name, "generation": 2}, "status": status})).unwrap()
    }

    #[test]
    fn a_state_is_read_from_the_conditions_of_the_current_generation() {
        let condition = |kind, status, reason| json!({"type": kind, "status": status, "reason": reason});
        let (ready, degraded) = (condition("Ready", "True", "Complete"), condition("Ready", "False", "Degraded"));
        for (generation, conditions, expected) in [
            (2, json!([ready]), ("Ready", "Complete")),
            (1, json!([ready]), ("Progressing", "Unobserved")),
            (2, json!("garbled"), ("Progressing", "Unobserved")),
            (2, json!([degraded, condition("Reconciling", "True", "WaitingForPod")]), ("Progressing", "Degraded")),
            (2, json!([degraded, condition("Stalled", "True", "Unschedulable")]), ("Stalled", "Unschedulable")),
            (2, json!([condition("Ready", "False", "Paused"), condition("Stalled", "False", "")]), ("Held", "Paused")),
        ] {
            let status = json!({"observedGeneration": generation, "conditions": conditions});
            let state = ResourceState::of(&resource("web", &status));
            assert_eq!((state.state, &*state.reason), expected);
        }
    }

    #[test]
    fn a_resource_is_shown_while_it_exists_and_is_ours() {
        let resources = Resources::default();
        let named = |name| resource(name, &Value::Null);
        let after = |event, is_ours: bool| {
            resources.follow("A", &event, |_| is_ours);
            resources.kinds()["A"].shown.keys().map(|name| name.name.clone()).collect::<String>()
        };
        for name in ["a", "b", "c", "d"] {
            after(Event::Apply(named(name)), true);
        }
        assert_eq!(after(Event::Delete(named("a")), true), "bcd");
        assert_eq!(after(Event::Apply(named("b")), false), "cd");

        // c went while the watch was down.
        assert_eq!(after(Event::Init, true), "cd");
        assert_eq!(after(Event::InitApply(named("b")), false), "cd");
        assert_eq!(after(Event::InitApply(named("d")), true), "cd");
        assert_eq!(after(Event::InitDone, true), "d");
    }
}
