//! Whether a Canary's outcome is about its target as it is now. Flagger looks only once in each analysis interval.

use serde_json::Value;

use crate::Related;
use crate::case::Case;
use crate::object::{Field, Object};

/// What Flagger adds to the name of its copy of a workload, a ConfigMap or a Secret, and to the labels that select it.
const SUFFIX: &str = "-primary";

/// An account of the edit that Flagger has yet to notice. It names a field and no value, since values may be secret.
pub(super) fn lag<'a>(canary: Object<'a>, target: Object<'a>, case: Case<'a>) -> Option<String> {
    // After a failure the two differ anyway, so only a later revision tells.
    if canary.status()["phase"] == "Failed" {
        let failed_at = canary.status()["lastTransitionTime"].time()?;
        let revisions = case.index().owned(Related::ReplicaSet, target);
        let is_edited = revisions.into_iter().any(|revision| revision.created() > Some(failed_at));
        return is_edited.then(|| "it was edited after the last canary failed, and the next has not begun".to_owned());
    }
    let name = format!("{}{SUFFIX}", target.name());
    let primary = case.index().named(Related::of(target)?, target.namespace(), &name)?;
    let path = difference(&target.spec()["template"], &primary.spec()["template"])?;
    Some(format!("its spec.template{path} is not that of {name}, and the canary has not begun"))
}

/// The path of the first field that Flagger would change by promoting.
fn difference(target: &Value, primary: &Value) -> Option<String> {
    match (target, primary) {
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            let own = target.as_object().into_iter().flatten();
            let added = primary.as_object().into_iter().flatten().filter(|(key, _)| target.get(key).is_none());
            let mut keys = own.chain(added).map(|(key, _)| key).filter(|key| is_copied(key, target, primary));
            keys.find_map(|key| Some(format!(".{key}{}", difference(&target[key], &primary[key])?)))
        }
        (Value::Array(items), Value::Array(copies)) if items.len() == copies.len() => {
            let mut pairs = items.iter().zip(copies).enumerate();
            pairs.find_map(|(at, (item, copy))| Some(format!("[{at}]{}", difference(item, copy)?)))
        }
        (Value::String(text), Value::String(copy)) if copy.strip_suffix(SUFFIX) == Some(text) => None,
        _ => (target != primary).then(String::new),
    }
}

fn is_copied(key: &str, target: &Value, primary: &Value) -> bool {
    match key {
        // The first forces the primary to roll, and the second keeps a DaemonSet off every node.
        "flagger-id" | "flagger.app/scale-to-zero" => false,
        // A person may restart the primary by itself.
        "kubectl.kubernetes.io/restartedAt" => target[key].time() > primary[key].time(),
        _ => !key.contains("toolkit.fluxcd.io"),
    }
}
