//! Notes what Kubernetes and the applications show.

use std::time::Duration;

use serde_json::Value;
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};
use trueup_testkit::{Arrival, Hook, Object};

use super::{
    checker::unconverged,
    history::{Event, Pod, Recording, Status},
};
use crate::{
    postgres::rig::{KIND, message},
    three_nodes::rig::{App, EDITION, Rig},
};

const TIME_TO_CONVERGE: Duration = Duration::from_mins(8);
/// A node that has just come back has yet to report what became of its pods.
const STEADY_FOR: usize = 8;

/// Records every state of the members and the resources, until it is dropped.
pub async fn watch(rig: &Rig<'_>, recording: &Recording) -> JoinSet<()> {
    let mut watches = JoinSet::new();
    for kind in ["pods", KIND, "statefulrollouts"] {
        let (mut feed, recording) = (rig.sandbox.feed(kind).await, recording.clone());
        let note = move |object: &Value, deleted: bool| {
            if let Some(event) = if kind == "pods" { of_pod(object, deleted) } else { Some(of_resource(object)) } {
                recording.add(event);
            }
        };
        rig.sandbox.list(kind).await.iter().for_each(|object| note(object, false));
        watches.spawn(async move {
            loop {
                let Arrival { object, deleted, .. } = feed.next_if_any().await;
                note(&object, deleted);
            }
        });
    }
    watches
}

fn of_pod(pod: &Value, deleted: bool) -> Option<Event> {
    Some(Event::Pod(Pod {
        app: App::all().find(|app| app.members().iter().any(|member| member == pod.name()))?,
        name: pod.name().into(),
        uid: pod.uid().into(),
        node: pod["spec"]["nodeName"].as_str().map(Into::into),
        is_ready: pod.is_ready() && !deleted,
        is_removed: pod.is_terminating() || deleted,
        edition: pod["metadata"]["annotations"][EDITION].as_str().map_or(0, |edition| edition.parse().unwrap()),
    }))
}

fn steps(resource: &Value) -> impl Iterator<Item = &Value> {
    resource["status"]["journal"]["steps"].as_array().into_iter().flatten()
}

fn of_resource(resource: &Value) -> Event {
    Event::Status(Status {
        app: App::all().find(|app| app.set().starts_with(resource.name())).unwrap(),
        is_ready: resource.is_ready(),
        steps: steps(resource).filter_map(|step| step["uid"].as_str().map(Into::into)).collect(),
        message: message(resource).into(),
    })
}

pub async fn until_converged(rig: &Rig<'_>, recording: &Recording) {
    let converging = async {
        let mut steady = 0;
        while steady < STEADY_FOR {
            sleep(Duration::from_secs(1)).await;
            steady = if unconverged(&recording.history(), rig.apps).is_empty() { steady + 1 } else { 0 };
        }
    };
    // The checker says what is missing.
    let _ = timeout(TIME_TO_CONVERGE, converging).await;
}

/// What the driver may change in OpenSearch.
pub async fn settings(rig: &Rig<'_>) -> Value {
    if rig.apps.contains(&App::OpenSearch) { rig.search.settings().await } else { Value::Null }
}

pub async fn look_for_debts(rig: &Rig<'_>, settings_before: &Value, recording: &Recording) {
    let owe = |app, what: String| recording.add(Event::Owed(app, what));
    for app in rig.apps {
        steps(&rig.sandbox.get(&app.resource()).await).for_each(|step| owe(*app, step.to_string()));
    }
    if rig.apps.contains(&App::Postgres) {
        rig.paused_poolers().await.into_iter().for_each(|pod| owe(App::Postgres, format!("{pod} is paused")));
    }
    for (_, valkey) in rig.stores.iter().filter(|(app, _)| *app == App::Valkey) {
        valkey
            .ask("leftovers")
            .await
            .as_array()
            .unwrap()
            .iter()
            .for_each(|pod| owe(App::Valkey, format!("{pod} is held")));
    }
    let settings = settings(rig).await;
    if settings != *settings_before {
        owe(App::OpenSearch, settings.to_string());
    }
    let calls = rig.sandbox.hooks().calls();
    for pod in rig.sandbox.list("pods").await {
        let last = calls.iter().rfind(|call| call.uid == pod.uid() && matches!(call.hook, Hook::Drain | Hook::Undo));
        if last.is_some_and(|call| call.hook == Hook::Drain) {
            owe(App::Hooked, format!("{} is drained", pod.name()));
        }
    }
}
