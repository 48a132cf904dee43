//! Kubernetes Events. kube's recorder merges those that differ only in their message, so we create them ourselves.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1 as api},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::api::{ApiResource, ObjectMeta, PostParams};
use serde_json::json;
use trueup_api::{names::MANAGER, printable};
use trueup_cluster::Kube;
use trueup_reconcile::Event;

use super::requests::{endpoint, send};

/// The API server's limit, in bytes.
const MAX_NOTE: usize = 1024;
/// The step that an Event announces gets to the API server first.
const HEAD_START: Duration = Duration::from_millis(100);

/// Logs the Events, and creates them in the background. One is never worth failing or delaying a pass.
pub fn publish(kube: &Kube, regarding: &ObjectReference, events: Vec<Event>) {
    let namespace = regarding.namespace.clone().unwrap_or_default();
    let name = regarding.name.clone().unwrap_or_default();
    let objects: Vec<api::Event> = events.into_iter().map(|event| object(regarding, event)).collect();
    for api::Event { reason, note, .. } in &objects {
        tracing::info!(kind = regarding.kind, %namespace, %name, reason, "{}", note.as_deref().unwrap_or_default());
    }
    if objects.is_empty() {
        return;
    }
    let (kube, endpoint) = (kube.clone(), endpoint(&ApiResource::erase::<api::Event>(&()), Some(&namespace)));
    tokio::spawn(async move {
        tokio::time::sleep(HEAD_START).await;
        for object in objects {
            let request = endpoint.create(&PostParams::default(), json!(object).to_string().into_bytes());
            if let Err(error) = send(&kube, "create an Event".into(), request).await {
                tracing::warn!(%namespace, %name, "{error}");
            }
        }
    });
}

fn object(regarding: &ObjectReference, Event { reason, message, warning }: Event) -> api::Event {
    // Applications choose parts of it, and must not be able to forge a line of the log or steer a terminal.
    let mut message = printable(&message);
    message.truncate(message.floor_char_boundary(MAX_NOTE));
    let now = Timestamp::now();
    api::Event {
        // Named by time, so that a plain listing is in order.
        metadata: ObjectMeta { generate_name: Some(format!("{:x}-", now.as_nanosecond())), ..ObjectMeta::default() },
        event_time: Some(MicroTime(now)),
        regarding: Some(regarding.clone()),
        type_: Some(if warning { "Warning" } else { "Normal" }.into()),
        action: Some("Reconcile".into()),
        reason: Some(reason.into()),
        note: Some(message),
        reporting_controller: Some("trueup.dev/operator".into()),
        reporting_instance: Some(MANAGER.into()),
        ..api::Event::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_is_one_printable_line_that_the_api_server_takes() {
        let note = |message: String| {
            object(&ObjectReference::default(), Event { reason: "Why", message, warning: false }).note.unwrap()
        };
        assert_eq!(note("index a\x1b[2J\nb".into()), r"index a\u{1b}[2J b");
        assert_eq!(note("\x07".repeat(MAX_NOTE)).len(), MAX_NOTE);
    }
}
