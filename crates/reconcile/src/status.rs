//! From a [`Report`] to a status, by the rules that every resource of ours shares: the same four conditions, each with its
//! generation, and no write if nothing has changed.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube_core::{DynamicObject, ResourceExt};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use trueup_api::{Conditions, Explanation, printable};

use crate::{ApiError, Event, Report, State};

const MAX_MESSAGE: usize = 2048;

/// A status that differs from the stored one.
pub struct Update {
    pub status: Value,
    /// To publish once it is stored.
    pub events: Vec<Event>,
}

/// The status to store for this report, unless the resource has it already.
pub fn update(resource: &DynamicObject, report: Report, now: Timestamp) -> Option<Update> {
    let earlier = stored_conditions(resource);
    let generation = resource.metadata.generation.unwrap_or_default();
    let conditions = conditions(&report, generation, &earlier, now);

    let mut status = report.fields.as_object().cloned().unwrap_or_default();
    status.insert("observedGeneration".into(), generation.into());
    status.insert("conditions".into(), json!(conditions.conditions));
    let status = Value::Object(status);
    let events = report.events.into_iter().chain(transition_event(&earlier, &conditions)).collect();
    (status != resource.data["status"]).then_some(Update { status, events })
}

/// The stored status. One that cannot be read is an error and never a blank: it may record a debt.
pub fn stored<S: DeserializeOwned + Default>(resource: &DynamicObject) -> Result<S, ApiError> {
    let kind = resource.types.as_ref().map_or("resource", |types| &types.kind);
    let what = || format!("read the status of {kind} {}", resource.name_any());
    let status = Option::deserialize(&resource.data["status"]);
    Ok(status.map_err(|error| ApiError::new(what(), error.to_string()))?.unwrap_or_default())
}

pub fn stored_conditions(resource: &DynamicObject) -> Conditions {
    Conditions::deserialize(&resource.data["status"]).unwrap_or_default()
}

/// The rule for Degraded: whether this generation has been Ready, and nothing has been asked of it since.
pub fn was_ready(stored: &Conditions, generation: Option<i64>) -> bool {
    stored.get("Ready").is_some_and(|ready| {
        ready.observed_generation == generation && (ready.status == "True" || ready.reason == "Degraded")
    })
}

fn conditions(report: &Report, generation: i64, earlier: &Conditions, now: Timestamp) -> Conditions {
    let condition = |kind: &str, holds: Option<bool>, reason: &str, message: &str| {
        let status = holds.map_or("Unknown", |holds| if holds { "True" } else { "False" });
        let message = printable(message);
        let unchanged = earlier.get(kind).filter(|earlier| earlier.status == status);
        Condition {
            type_: kind.into(),
            status: status.into(),
            reason: reason.into(),
            message: message[..message.floor_char_boundary(MAX_MESSAGE)].into(),
            observed_generation: Some(generation),
            last_transition_time: unchanged.map_or(Time(now), |earlier| earlier.last_transition_time.clone()),
        }
    };
    let Explanation { reason, message } = &report.explanation;
    let in_state = |kind: &str, state: State| match report.state {
        current if current == state => condition(kind, Some(true), reason, message),
        _ => condition(kind, Some(false), &format!("Not{kind}"), ""),
    };
    let serving = report.available.map_or("NotObserved", |serves| if serves { "Serving" } else { "NotServing" });
    let mut conditions = vec![
        condition(
            "Ready",
            Some(report.state == State::Ready),
            if report.degraded { "Degraded" } else { reason },
            message,
        ),
        condition("Available", report.available, serving, if report.available == Some(false) { message } else { "" }),
        in_state("Reconciling", State::Progressing),
        in_state("Stalled", State::Stalled),
    ];
    conditions
        .extend(report.warnings.iter().map(|(kind, why)| condition(kind, Some(false), &why.reason, &why.message)));
    conditions.extend(report.own_conditions.iter().map(|own| condition(own.kind, own.holds, own.reason, &own.message)));
    if report.is_partial {
        let is_left = |stored: &&Condition| conditions.iter().all(|new| new.type_ != stored.type_);
        let rest: Vec<Condition> = earlier.conditions.iter().filter(is_left).cloned().collect();
        conditions.extend(rest);
    }
    Conditions { observed_generation: generation, conditions }
}

/// An Event for becoming Ready, Stalled or Degraded.
fn transition_event(earlier: &Conditions, now: &Conditions) -> Option<Event> {
    let name = |conditions: &Conditions| match conditions.get("Ready")? {
        ready if ready.status == "True" => Some("Ready"),
        _ if conditions.is_true("Stalled") => Some("Stalled"),
        ready => (ready.reason == "Degraded").then_some("Degraded"),
    };
    let reason = name(now).filter(|reason| name(earlier) != Some(reason))?;
    Some(Event { reason, message: now.get("Ready")?.message.clone(), warning: reason != "Ready" })
}

#[cfg(test)]
mod tests {
    use trueup_api::OwnCondition;

    use super::*;

    fn report(state: State, reason: &str) -> Report {
        let explanation = Explanation { reason: reason.into(), message: format!("because of {reason}") };
        Report { available: Some(true), ..Report::new(state, explanation, Value::Null) }
    }

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn each_state_reads_as_kstatus_expects() {
        for (state, expected) in [
            (State::Ready, vec!["Ready", "Available"]),
            (State::Progressing, vec!["Available", "Reconciling"]),
            (State::Held, vec!["Available"]),
            (State::Stalled, vec!["Available", "Stalled"]),
        ] {
            let all = conditions(&report(state, "Why"), 7, &Conditions::default(), at(0)).conditions;
            assert_eq!(all.iter().filter(|c| c.status == "True").map(|c| &c.type_).collect::<Vec<_>>(), expected);
            assert!(all.len() == 4 && all.iter().all(|c| c.observed_generation == Some(7)));
        }
    }

    #[test]
    fn what_does_not_serve_says_why() {
        for (available, message) in [(Some(true), ""), (None, ""), (Some(false), "because of Why")] {
            let report = Report { available, ..report(State::Stalled, "Why") };
            assert_eq!(
                conditions(&report, 1, &Conditions::default(), at(0)).get("Available").unwrap().message,
                message
            );
        }
    }

    #[test]
    fn no_control_character_reaches_a_condition() {
        let why = Explanation { reason: "Vetoed".into(), message: "index a\x1b[2J\nb".into() };
        let report = Report {
            explanation: why.clone(),
            own_conditions: vec![OwnCondition::new("Own", None, "Why", &why.message)],
            warnings: vec![("Warning", why)],
            ..report(State::Stalled, "")
        };
        let all = conditions(&report, 1, &Conditions::default(), at(0));
        for kind in ["Ready", "Stalled", "Own", "Warning"] {
            assert_eq!(all.get(kind).unwrap().message, r"index a\u{1b}[2J b");
        }
    }

    #[test]
    fn a_transition_time_moves_only_with_the_status() {
        let first = conditions(&report(State::Progressing, "Draining"), 1, &Conditions::default(), at(10));
        assert_eq!(conditions(&report(State::Progressing, "Draining"), 1, &first, at(20)), first);

        let reworded = conditions(&report(State::Progressing, "Soaking"), 2, &first, at(20));
        assert_eq!(reworded.get("Ready").unwrap().last_transition_time, Time(at(10)));
        let ready = conditions(&report(State::Ready, "Complete"), 2, &reworded, at(30));
        assert_eq!(ready.get("Ready").unwrap().last_transition_time, Time(at(30)));
        assert_eq!(ready.get("Available").unwrap().last_transition_time, Time(at(10)));
    }

    #[test]
    fn ending_ready_in_haste_changes_nothing_else() {
        let own_conditions = vec![OwnCondition::new("Own", Some(true), "Why", "")];
        let ready = Report { own_conditions, fields: json!({"journal": 1}), ..report(State::Ready, "Complete") };
        let mut resource: DynamicObject = serde_json::from_value(json!({"metadata": {"generation": 1}})).unwrap();
        resource.data["status"] = update(&resource, ready, at(0)).unwrap().status;

        let why = report(State::Progressing, "WaitingForPod").explanation;
        let (before, after) = (&resource.data["status"], update(&resource, Report::degraded(&resource, why), at(1)));
        let after = after.unwrap().status;
        let is_kept = |at: usize| before["conditions"][at] == after["conditions"][at];
        assert_eq!([0, 1, 2, 3, 4].map(is_kept), [false, true, false, true, true]);
        assert_eq!((&after["conditions"][0]["reason"], &after["journal"]), (&json!("Degraded"), &json!(1)));
    }

    #[test]
    fn a_lost_pod_is_degraded_and_a_stall_keeps_its_own_reason() {
        let ready = conditions(&report(State::Ready, "Complete"), 1, &Conditions::default(), at(0));
        let lost = Report { degraded: true, ..report(State::Stalled, "CrashLoopBackOff") };
        let lost = conditions(&lost, 1, &ready, at(1));
        assert_eq!(lost.get("Ready").unwrap().reason, "Degraded");
        assert_eq!(lost.get("Stalled").unwrap().reason, "CrashLoopBackOff");
        assert_eq!(transition_event(&ready, &lost).unwrap().reason, "Stalled");
        assert_eq!(transition_event(&lost, &lost), None);
    }
}
