//! Running the pod that tries new settings. It stays for as long as they are refused, and is the record of why.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    ResourceExt,
    api::{ApiResource, DeleteParams},
};
use serde_json::{Value, json};
use trueup_health::{Evidence, Judge, Verdict};

use crate::{
    ApiError, objects,
    postgres::{
        cluster::Cluster,
        manifests::trial::{self, COMPONENT, SUBJECT},
        shortfall::Shortfall,
        store::Store,
    },
};

#[derive(Debug, PartialEq)]
pub enum Trial {
    Passed,
    Refused(String),
    /// It has no result yet.
    Pending(Shortfall),
}

impl Trial {
    pub fn shortfall(self) -> Option<Shortfall> {
        if let Self::Pending(shortfall) = self { Some(shortfall) } else { None }
    }
}

pub async fn run(
    cluster: &Cluster,
    store: &Store<'_>,
    config: &Value,
    retry: Option<&String>,
    judge: &Judge,
) -> Result<Trial, ApiError> {
    let (name, wanted) = (cluster.child(COMPONENT), trial::pod(cluster, config, retry));
    let pending = |detail: &str| format!("pod {name} is to try the new settings before any member gets them{detail}");
    let stall = |why: &str| Trial::Pending(Shortfall::stall("SettingsUnproven", pending(&format!(", but {why}"))));
    let Some(pod) = store.kube.get(&store.kube.api::<Pod>(&cluster.name.namespace), &name).await? else {
        let api = store.kube.untyped(&cluster.name.namespace, &ApiResource::erase::<Pod>(&()));
        return match objects::create(store.kube, "create it".into(), &api, &wanted).await {
            // A quota or a rule of admission must not keep the rest of the cluster from being looked after.
            Err(error) if matches!(error.code, Some(400 | 403 | 422)) => Ok(stall(&format!("trueup {error}"))),
            created => created.map(|_| Trial::Pending(Shortfall::wait("Reconfiguring", pending("")))),
        };
    };
    let Some(subject) = pod.annotations().get(SUBJECT) else { return Ok(stall("another pod has that name")) };
    let object = json!(pod);
    let is_current = wanted["metadata"]["annotations"][SUBJECT] == *subject;
    let is_going = pod.metadata.deletion_timestamp.is_some();
    if let Some(result) = result(&object["status"]).filter(|_| is_current && !is_going) {
        return Ok(result);
    }
    let judgement = judge.judge(&object, &Evidence::new(), Timestamp::now());
    if !is_current || object["status"]["phase"] == "Failed" {
        delete(cluster, store, &pod).await?;
    } else if judgement.verdict == Verdict::Failed && !is_going {
        return Ok(stall(&judgement.message));
    }
    Ok(Trial::Pending(Shortfall::wait("Reconfiguring", pending(""))))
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

pub async fn clean_up(cluster: &Cluster, store: &Store<'_>) -> Result<(), ApiError> {
    match store.kube.get(&store.kube.api::<Pod>(&cluster.name.namespace), &cluster.child(COMPONENT)).await? {
        Some(pod) if pod.annotations().contains_key(SUBJECT) => delete(cluster, store, &pod).await,
        _ => Ok(()),
    }
}

async fn delete(cluster: &Cluster, store: &Store<'_>, pod: &Pod) -> Result<(), ApiError> {
    if pod.metadata.deletion_timestamp.is_some() {
        return Ok(());
    }
    let (name, api) = (pod.name_any(), store.kube.untyped(&cluster.name.namespace, &ApiResource::erase::<Pod>(&())));
    objects::delete(store.kube, format!("delete pod {name}"), &api, (&name, pod.uid()), DeleteParams::default()).await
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
