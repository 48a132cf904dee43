//! Keeps an adopted set's count when `replicas` leaves its manifest.
//!
//! An apply resets a field that the last apply stated and this one doesn't, and for `replicas` that means one pod, with
//! no drain. So after each apply we take the field out of the record of what was stated: the managed fields, and kubectl's
//! annotation. Owning it ourselves would protect it too, but a manifest that changes the count would then conflict.
//! Helm keeps its record out of our reach, so the set is also labelled for the admission policy, which refuses a reset.
//!
//! For the same reason we own no part of the update strategy. The admission policies keep that.

use futures::future::BoxFuture;
use k8s_openapi::{api::apps::v1::StatefulSet, apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry};
use kube::api::{ApiResource, DynamicObject, ObjectMeta};
use serde_json::{Value, json};
use trueup_api::{
    Explanation,
    names::{ADOPTED, MANAGER},
};
use trueup_cluster::Kube;
use trueup_plan::Reason;
use trueup_reconcile::{ApiError, Flow, Io, Name, Read, Write};

use crate::{
    engine::Observation,
    runtime::{Abort, Context, Pass},
};

pub const CONDITION: &str = "ReplicasProtected";
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const KUBECTL: &str = "kubectl-client-side-apply";
const ATTEMPTS: usize = 5;

#[derive(PartialEq)]
pub enum Protection {
    Done,
    /// A failure must not hold up a rollout, so it is only tried again.
    Pending,
    Refused(Explanation),
}

/// Protects each of a rollout's sets that needs it.
pub async fn protect(pass: &Pass<'_>, observation: &Observation) -> Result<Protection, Abort> {
    if matches!(observation.snapshot.obstacle, Some(Reason::Contested { .. })) {
        return Ok(Protection::Pending);
    }
    let rollout_has_count = observation.input.spec.as_ref().is_ok_and(|spec| spec.replicas.is_some());
    let is_exposed = |set: &ObjectMeta| !is_labelled(set) || protection(set, rollout_has_count).is_some();
    let mut outcome = Protection::Done;
    for set in observation.sets.values().map(|set| &set.metadata).filter(|set| is_exposed(set)) {
        match pass.apply(|io| plan(io, &Name::of(set), rollout_has_count)).await {
            Err(Abort::Failed(error)) if error.is_refusal() => {
                let message = format!("taking replicas out of the manifest would leave one pod, as we {error}");
                outcome = Protection::Refused(Explanation { reason: "PatchRefused".into(), message });
            }
            Err(Abort::Failed(error)) => {
                tracing::warn!(namespace = pass.name.namespace, name = pass.name.name, "{error}");
                return Ok(Protection::Pending);
            }
            protected => protected?,
        }
    }
    Ok(outcome)
}

/// For `trueup adopt`, as the next apply may come before any operator has seen the rollout.
pub fn protect_replicas(kube: Kube, set: Name) -> BoxFuture<'static, Result<(), ApiError>> {
    Box::pin(async move {
        let (context, unread) = (Context::new(kube), DynamicObject::new(&set.name, &sets()).within(&set.namespace));
        let pass = Pass::over(&context, "StatefulSet", sets(), unread);
        pass.apply(|io| plan(io, &set, true)).await.map_err(Abort::into_error)
    })
}

fn sets() -> ApiResource {
    ApiResource::erase::<StatefulSet>(&())
}

fn plan(mut io: Io<'_>, name: &Name, rollout_has_count: bool) -> Flow<(), ()> {
    let mut attempt = 1;
    loop {
        let mut set = io.get(Read::get(sets(), name))?;
        if set.is_some_and(|set| !is_labelled(&set.metadata)) {
            set = io.write(Write::patch(&sets(), name, json!({"metadata": {"labels": {ADOPTED: "true"}}})))?;
        }
        let Some((set, patch)) = set.and_then(|set| Some((set, protection(&set.metadata, rollout_has_count)?))) else {
            return Ok(());
        };
        // kubectl takes whoever last wrote its annotation for itself, and would prune their fields on its first
        // server-side apply. So the annotation must keep its manager.
        let writer = set.metadata.managed_fields.iter().flatten().find(|entry| applies_client_side(entry));
        let manager = writer.and_then(|entry| entry.manager.clone()).unwrap_or_else(|| KUBECTL.into());
        match io.try_write(Write::patch_as(manager, &sets(), name, patch))? {
            // The set's controller is writing its status just now.
            Err(error) if error.is_conflict() && attempt < ATTEMPTS => attempt += 1,
            patched => return Ok(patched.map(drop)?),
        }
    }
}

fn is_labelled(set: &ObjectMeta) -> bool {
    set.labels.as_ref().and_then(|labels| labels.get(ADOPTED)).is_some_and(|value| value == "true")
}

/// The patch that the set needs, if any.
fn protection(set: &ObjectMeta, rollout_has_count: bool) -> Option<Value> {
    let mut changes = serde_json::Map::new();
    let applied = set.annotations.as_ref().and_then(|annotations| annotations.get(LAST_APPLIED));
    if let Some(mut manifest) = applied.and_then(|text| text.parse::<Value>().ok())
        && remove_from_spec(&mut manifest, "spec", "replicas")
    {
        changes.insert("annotations".into(), json!({LAST_APPLIED: format!("{manifest}\n")}));
    }
    let (mut entries, mut has_changed) = (set.managed_fields.clone().unwrap_or_default(), false);
    for entry in &mut entries {
        // Our own scaling would be in the way of a manifest that takes the count back.
        let is_spent = entry.manager.as_deref() == Some(MANAGER) && entry.subresource.is_some() && !rollout_has_count;
        if (is_spent || is_of_a_manifest(entry))
            && let Some(fields) = &mut entry.fields_v1
        {
            has_changed |= remove_from_spec(&mut fields.0, "f:spec", "f:replicas");
        }
        if let Some(fields) = entry.fields_v1.as_mut().filter(|_| entry.manager.as_deref() == Some(MANAGER)) {
            has_changed |= remove_from_spec(&mut fields.0, "f:spec", "f:updateStrategy");
        }
    }
    if has_changed {
        changes.insert("managedFields".into(), json!(entries));
    }
    (!changes.is_empty()).then(|| {
        changes.insert("resourceVersion".into(), json!(set.resource_version));
        json!({"metadata": changes})
    })
}

/// A tool that goes over to server-side apply carries along the fields that it had.
fn is_of_a_manifest(entry: &ManagedFieldsEntry) -> bool {
    let is_apply = entry.operation.as_deref() == Some("Apply") && entry.subresource.is_none();
    is_apply || applies_client_side(entry) || entry.manager.as_deref() == Some("helm")
}

fn applies_client_side(entry: &ManagedFieldsEntry) -> bool {
    let annotations = entry.fields_v1.as_ref().map(|fields| &fields.0["f:metadata"]["f:annotations"]);
    entry.operation.as_deref() == Some("Update")
        && annotations.is_some_and(|it| it[format!("f:{LAST_APPLIED}")].is_object())
}

/// An empty spec goes too, as among managed fields it would mean the whole of it.
fn remove_from_spec(object: &mut Value, spec: &str, field: &str) -> bool {
    let Some(object) = object.as_object_mut() else { return false };
    let removed = object.get_mut(spec).and_then(Value::as_object_mut).and_then(|spec| spec.remove(field));
    object.retain(|name, value| name != spec || *value != json!({}));
    removed.is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The managers that still have the count.
    fn owners(rollout_has_count: bool) -> Vec<String> {
        let entries = [
            ("flux", "Apply", None),
            ("helm", "Update", None),
            ("autoscaler", "Apply", Some("scale")),
            (MANAGER, "Update", Some("scale")),
        ];
        let entries = entries.map(|(manager, operation, subresource)| {
            let fields = json!({"f:spec": {"f:replicas": {}}});
            json!({"manager": manager, "operation": operation, "subresource": subresource, "fieldsV1": fields})
        });
        let set = serde_json::from_value(json!({"managedFields": entries})).unwrap();
        let patched: ObjectMeta =
            serde_json::from_value(protection(&set, rollout_has_count).unwrap()["metadata"].take()).unwrap();
        assert_eq!(protection(&patched, rollout_has_count), None);
        let entries = patched.managed_fields.unwrap().into_iter();
        entries
            .filter(|entry| entry.fields_v1.as_ref().unwrap().0 != json!({}))
            .filter_map(|entry| entry.manager)
            .collect()
    }

    #[test]
    fn no_manifest_keeps_the_count_and_we_do_only_while_the_rollout_has_it() {
        assert_eq!(owners(true), ["autoscaler", MANAGER]);
        assert_eq!(owners(false), ["autoscaler"]);
    }

    #[test]
    fn kubectls_record_loses_nothing_else_and_one_that_makes_no_sense_is_left_alone() {
        let patched = |record: &str| {
            let set = serde_json::from_value(json!({"annotations": {LAST_APPLIED: record}})).unwrap();
            protection(&set, false).map(|patch| patch["metadata"]["annotations"][LAST_APPLIED].clone())
        };
        assert_eq!(
            patched(r#"{"spec":{"replicas":3,"serviceName":"a"}}"#).unwrap(),
            "{\"spec\":{\"serviceName\":\"a\"}}\n"
        );
        assert_eq!(
            [r#"{"spec":{"serviceName":"a"}}"#, r#"{"spec":1}"#, "[]", "{"].map(patched),
            [None, None, None, None]
        );
    }
}
