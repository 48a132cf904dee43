//! Running the pod that tries new settings. It stays for as long as they are refused, and is the record of why.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube_core::{ApiResource, DynamicObject, ResourceExt};
use serde_json::{Value, json};
use trueup_health::{Evidence, Judge, Verdict};
use trueup_reconcile::{Blocker, Name, Read, Write};

use crate::{
    cluster::Cluster,
    flow::Flow,
    manifests::trial::{self, COMPONENT, TRIED},
    store::Store,
};

#[derive(Debug, PartialEq)]
pub enum Trial {
    Passed,
    Refused(String),
    /// It has no result yet.
    Pending(Blocker),
}

impl Trial {
    pub fn blocker(self) -> Option<Blocker> {
        if let Self::Pending(blocker) = self { Some(blocker) } else { None }
    }
}

pub fn run(cluster: &Cluster, store: &mut Store<'_>, config: &Value, judge: &Judge, now: Timestamp) -> Flow<Trial> {
    let (name, wanted) = (cluster.child(COMPONENT), trial::pod(cluster, config, cluster.retry.as_ref()));
    let pending = |detail: &str| format!("pod {name} is to try the new settings before any member gets them{detail}");
    let stall = |why: &str| Trial::Pending(Blocker::stall("SettingsUnproven", pending(&format!(", but {why}"))));
    let Some(pod) = find(cluster, store)? else {
        return match store.io.try_write(Write::Create(wanted))? {
            // A quota or a rule of admission must not keep the rest of the cluster from being looked after.
            Err(error) if error.is_refusal() => Ok(stall(&format!("trueup could not create it: {}", error.why))),
            Err(error) => Err(error.into()),
            Ok(_) => Ok(Trial::Pending(Blocker::wait("Reconfiguring", pending("")))),
        };
    };
    let Some(tried) = pod.annotations().get(TRIED) else { return Ok(stall("another pod has that name")) };
    let object = json!(pod);
    let is_current = wanted["metadata"]["annotations"][TRIED] == *tried;
    let is_going = pod.metadata.deletion_timestamp.is_some();
    if let Some(result) = result(&object["status"]).filter(|_| is_current && !is_going) {
        return Ok(result);
    }
    let judgement = judge.judge(&object, &Evidence::new(), now);
    if !is_current || object["status"]["phase"] == "Failed" {
        delete(store, pod)?;
    } else if judgement.verdict == Verdict::Failed && !is_going {
        return Ok(stall(&judgement.message));
    }
    Ok(Trial::Pending(Blocker::wait("Reconfiguring", pending(""))))
}

/// An eviction, which gives the pod a reason, says nothing about the settings.
fn result(status: &Value) -> Option<Trial> {
    let container = status["containerStatuses"].as_array()?.iter().find(|container| container["name"] == COMPONENT)?;
    let ended = &container["state"]["terminated"];
    let code = ended["exitCode"].as_i64().filter(|_| status["reason"].is_null())?;
    let said = ended["message"].as_str().unwrap_or_default().lines().map(str::split_whitespace);
    let said: Vec<String> = said.map(|words| words.collect::<Vec<_>>().join(" ")).collect();
    Some(match code {
        0 => Trial::Passed,
        _ if ended["reason"] == "OOMKilled" => {
            Trial::Refused("PostgreSQL outgrows its memory limit as it starts".into())
        }
        _ if said.is_empty() => Trial::Refused(format!("a trial of PostgreSQL ended with exit code {code}")),
        _ => Trial::Refused(said.join("; ")),
    })
}

pub fn clean_up(cluster: &Cluster, store: &mut Store<'_>) -> Flow<()> {
    match find(cluster, store)? {
        Some(pod) if pod.annotations().contains_key(TRIED) => delete(store, pod),
        _ => Ok(()),
    }
}

fn find<'a>(cluster: &Cluster, store: &mut Store<'a>) -> Flow<Option<&'a DynamicObject>> {
    store.io.get(Read::all::<Pod>(&cluster.name.namespace).named(&cluster.child(COMPONENT)))
}

fn delete(store: &mut Store<'_>, pod: &DynamicObject) -> Flow<()> {
    if pod.metadata.deletion_timestamp.is_none() {
        store.io.write(Write::delete(
            &ApiResource::erase::<Pod>(&()),
            &Name::of(&pod.metadata),
            pod.uid().as_deref(),
        ))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_trial_that_ran_to_its_end_has_a_result() {
        let ended = |state: Value, reason: Value| {
            result(&json!({"reason": reason, "containerStatuses": [{"name": COMPONENT, "state": state}]}))
        };
        assert_eq!(ended(json!({"running": {}}), Value::Null), None);
        assert_eq!(ended(json!({"terminated": {"exitCode": 137}}), "Evicted".into()), None);
        assert_eq!(ended(json!({"terminated": {"exitCode": 0}}), Value::Null), Some(Trial::Passed));
        let refused = json!({"terminated": {"exitCode": 1, "message": "LOG:  a\nFATAL:  b\n"}});
        assert_eq!(ended(refused, Value::Null), Some(Trial::Refused("LOG: a; FATAL: b".into())));
    }
}
