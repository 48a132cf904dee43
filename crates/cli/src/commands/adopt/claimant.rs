//! Adopting a set that a rollout claims already. That rollout may be a chart's, so it is never edited.

use anyhow::{bail, ensure};
use kube::ResourceExt;
use serde_json::{Value, json};
use trueup_api::StatefulRollout;
use trueup_operator::DRIVER_REACHABLE;
use trueup_reconcile::json::{is_subset, replacing};

/// Passes only if the rollout has what the flags ask for. `asked` is part of a spec, with a null for `--driver none`.
pub fn check(claimant: &StatefulRollout, set: &str, asked: Value) -> anyhow::Result<()> {
    let (name, namespace) = (claimant.name_any(), claimant.namespace().unwrap_or_default());
    ensure!(
        claimant.metadata.deletion_timestamp.is_none(),
        "StatefulRollout {name} claims StatefulSet {set} but is being deleted; adopt again once it is gone \
         (`trueup status sro/{name} -n {namespace}` shows where it stands)"
    );
    if is_subset(&asked, &json!(claimant.spec)) {
        return Ok(());
    }
    let claims = format!("StatefulRollout {name} already claims StatefulSet {set}");
    if let Some((present, _)) = driver_of(claimant).filter(|_| asked.get("driver") == Some(&Value::Null)) {
        let command = command(claimant, asked);
        bail!("{claims}, with the driver {present}; to do without, run {command} when no update is under way");
    }
    bail!("{claims}, with other settings; to give it these, run {}", command(claimant, asked))
}

/// The command that gives a rollout whose driver fails what a first adoption would, unless it has just that.
pub fn correction(claimant: &StatefulRollout, proposed: &Value) -> Option<String> {
    let (present, stored) = driver_of(claimant)?;
    let mut patch = proposed.get(present)?.clone();
    replace_secrets(stored, &mut patch);
    (!is_subset(&patch, stored)).then(|| command(claimant, json!({"driver": proposed})))
}

fn driver_of(claimant: &StatefulRollout) -> Option<(&str, &Value)> {
    claimant.spec.driver.as_ref()?.only()
}

fn command(claimant: &StatefulRollout, mut asked: Value) -> String {
    let fails = claimant.status.as_ref().is_some_and(|status| status.conditions.get(DRIVER_REACHABLE).is_some());
    if let (Some((present, stored)), Some(Value::Object(driver))) = (driver_of(claimant), asked.get_mut("driver")) {
        match driver.entry(present).or_insert(Value::Null) {
            Value::Null => {}
            settings if fails => replace_secrets(stored, settings),
            _ => {}
        }
    }
    // JSON's own escape keeps a quote from ending the shell's.
    let patch = json!({"spec": asked}).to_string().replace('\'', r"\u0027");
    let (name, namespace) = (claimant.name_any(), claimant.namespace().unwrap_or_default());
    format!("`kubectl patch sro/{name} -n {namespace} --type merge -p '{patch}'`")
}

/// Makes a merge patch replace each stored use of a Secret whole, or it would keep the mistake.
fn replace_secrets(stored: &Value, settings: &mut Value) {
    for (field, usage) in stored.as_object().into_iter().flatten().filter(|(_, it)| it.get("secretName").is_some()) {
        settings[field] = replacing(usage, &settings[field]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(driver: &Value, asked: Value) -> Option<String> {
        let spec = json!({"statefulSets": ["web"], "soak": "5s", "driver": driver});
        let rollout = serde_json::from_value(json!({"metadata": {"name": "web", "namespace": "db"}, "spec": spec}));
        check(&rollout.unwrap(), "web", asked).err().map(|error| error.to_string())
    }

    #[test]
    fn flags_that_the_rollout_meets_pass_and_none_is_ignored() {
        let etcd = json!({"etcd": {"port": 2379, "maxLag": 5}});
        assert_eq!(refusal(&etcd, json!({"soak": "5s", "driver": {"etcd": {"port": 2379}}})), None);
        assert_eq!(refusal(&Value::Null, json!({"driver": null})), None);
        assert!(refusal(&etcd, json!({"driver": null})).unwrap().contains(r#"-p '{"spec":{"driver":null}}'`"#));
        assert!(refusal(&etcd, json!({"soak": "6s"})).unwrap().ends_with(r#"-p '{"spec":{"soak":"6s"}}'`"#));
    }

    #[test]
    fn a_driver_that_fails_keeps_nothing_of_a_secrets_use_that_is_no_longer_asked_for() {
        let (tls, login) = (json!({"secretName": "tls", "serverName": "wrong"}), json!({"secretName": "login"}));
        let stored = json!({"etcd": {"maxLag": 5, "tls": tls, "credentials": login}});
        let fault = json!({
            "type": DRIVER_REACHABLE, "status": "False", "reason": "DriverUnreachable", "message": "",
            "lastTransitionTime": "2026-01-01T00:00:00Z",
        });
        let rollout =
            json!({"metadata": {"name": "web"}, "spec": {"driver": stored}, "status": {"conditions": [fault]}});
        let rollout = serde_json::from_value(rollout).unwrap();
        let command = correction(&rollout, &json!({"etcd": {"tls": {"secretName": "tls"}}})).unwrap();
        let etcd = json!({"tls": {"secretName": "tls", "serverName": null}, "credentials": null});
        assert!(command.contains(&json!({"etcd": etcd}).to_string()), "{command}");
        assert_eq!(correction(&rollout, &json!({"etcd": {"tls": tls, "credentials": login}})), None);
        assert_eq!(correction(&rollout, &Value::Null), None);

        // One that works keeps them.
        let asked = json!({"driver": {"etcd": {"port": 1, "tls": {"secretName": "tls"}}}});
        assert!(!refusal(&stored, asked).unwrap().contains("null"));
    }

    #[test]
    fn the_patch_takes_another_driver_out_and_is_one_word_to_a_shell() {
        let asked = json!({"driver": {"http": {"gate": {"path": "/it's"}}}});
        let refusal = refusal(&json!({"etcd": {}}), asked.clone()).unwrap();
        let [_, patch, _] = refusal.split('\'').collect::<Vec<_>>()[..] else { panic!("{refusal}") };
        let driver = json!({"etcd": null, "http": asked["driver"]["http"]});
        assert_eq!(patch.parse::<Value>().unwrap(), json!({"spec": {"driver": driver}}));
    }
}
