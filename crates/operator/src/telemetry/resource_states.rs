//! Each resource's state. It is read from the stored status, as the watch brings it, so it says what `kubectl get` says:
//! after a restart that writes nothing too, and for no longer than the resource exists.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{Mutex, MutexGuard, PoisonError},
};

use jiff::Timestamp;
use kube::{api::DynamicObject, runtime::watcher::Event};
use prometheus_client::{collector::Collector, encoding::DescriptorEncoder, metrics::MetricType};
use serde_json::Value;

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
    details: Vec<Detail>,
}

/// A sample of one of [`DETAILS`], with the labels that it has besides the resource's.
#[derive(Debug)]
struct Detail {
    metric: &'static str,
    labels: Vec<(&'static str, String)>,
    value: i64,
}

const CONDITION: &str = "resource_condition";
const LATEST_BACKUP: &str = "postgres_latest_backup_timestamp_seconds";
const DRILL_SUCCESS: &str = "postgres_drill_success_timestamp_seconds";
const DRILL_DURATION: &str = "postgres_drill_duration_seconds";

/// The gauges that only some resources have.
const DETAILS: [(&str, &str); 4] = [
    (CONDITION, "1 for each condition of a resource, other than the four that all have."),
    (LATEST_BACKUP, "When a repository's newest backup ended."),
    (DRILL_SUCCESS, "When a drill last worked."),
    (DRILL_DURATION, "How long that drill took."),
];

fn details(status: &Value) -> Vec<Detail> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let time = |value: &Value| text(value).parse().ok().map(Timestamp::as_second);
    let mut details = Vec::new();
    let mut add =
        |metric, labels, value: Option<i64>| details.extend(value.map(|value| Detail { metric, labels, value }));
    for condition in status["conditions"].as_array().into_iter().flatten() {
        let [kind, holds, reason] = ["type", "status", "reason"].map(|field| text(&condition[field]));
        if !["Ready", "Available", "Reconciling", "Stalled"].contains(&kind.as_str()) {
            add(CONDITION, vec![("condition", kind), ("status", holds), ("reason", reason)], Some(1));
        }
    }
    for repo in status["backups"]["repos"].as_array().into_iter().flatten() {
        add(LATEST_BACKUP, vec![("repo", text(&repo["name"]))], time(&repo["latestBackupTime"]));
    }
    let drill = &status["backups"]["lastSuccessfulDrill"];
    add(DRILL_SUCCESS, Vec::new(), time(&drill["completed"]));
    add(DRILL_DURATION, Vec::new(), drill["seconds"].as_i64());
    details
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
        Self { state, reason: reason.into(), details: details(status) }
    }
}

impl Collector for Resources {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let help = "1 for each resource, with the state and the reason that its status gives.";
        let mut family = encoder.encode_descriptor("resource_state", help, None, MetricType::Gauge)?;
        for (kind, OfKind { shown, .. }) in self.kinds().iter() {
            for (Name { namespace, name }, ResourceState { state, reason, .. }) in shown {
                let labels: [(&str, &str); 5] =
                    [("kind", kind), ("namespace", namespace), ("name", name), ("state", state), ("reason", reason)];
                family.encode_family(&labels)?.encode_gauge(&1_i64)?;
            }
        }
        for (metric, help) in DETAILS {
            let mut family = encoder.encode_descriptor(metric, help, None, MetricType::Gauge)?;
            for (kind, OfKind { shown, .. }) in self.kinds().iter() {
                for (Name { namespace, name }, state) in shown {
                    for detail in state.details.iter().filter(|detail| detail.metric == metric) {
                        let own = detail.labels.iter().map(|(label, value)| (*label, value.as_str()));
                        let labels: Vec<_> = [("kind", *kind), ("namespace", namespace), ("name", name)]
                            .into_iter()
                            .chain(own)
                            .collect();
                        family.encode_family(&labels)?.encode_gauge(&detail.value)?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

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
    fn a_broken_archive_and_the_last_backup_and_drill_are_metrics() {
        let (resources, time) = (Resources::default(), "1970-01-01T00:01:00Z");
        let conditions = json!([{"type": "Ready"}, {"type": "Archiving", "status": "False", "reason": "ArchiveTaken"}]);
        let repos = json!([{"name": "repo1", "latestBackupTime": time}, {"name": "repo2"}]);
        let backups = json!({"repos": repos, "lastSuccessfulDrill": {"completed": time, "seconds": 7}});
        resources.follow(
            "A",
            &Event::Apply(resource("b", &json!({"conditions": conditions, "backups": backups}))),
            |_| true,
        );
        let (mut registry, mut page) = (prometheus_client::registry::Registry::default(), String::new());
        registry.register_collector(Box::new(resources));
        prometheus_client::encoding::text::encode(&mut page, &registry).unwrap();
        let page = page.replace(r#"kind="A",namespace="db",name="b""#, "");
        assert_eq!(
            page.lines().filter(|line| !line.starts_with('#')).skip(1).collect::<Vec<_>>(),
            [
                r#"resource_condition{,condition="Archiving",status="False",reason="ArchiveTaken"} 1"#,
                r#"postgres_latest_backup_timestamp_seconds{,repo="repo1"} 60"#,
                "postgres_drill_success_timestamp_seconds{} 60",
                "postgres_drill_duration_seconds{} 7",
            ]
        );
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
