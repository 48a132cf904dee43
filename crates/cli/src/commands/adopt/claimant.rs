//! Adopting a set that a rollout claims already. That rollout may be a chart's, so it is never edited.

use anyhow::{bail, ensure};
use kube::ResourceExt;
use serde_json::{Value, json};
use trueup_api::StatefulRollout;
use trueup_reconcile::json::is_subset;

/// Passes only if the rollout has what the flags ask for. `asked` is part of a spec, with a null for `--driver none`.
pub fn check(claimant: &StatefulRollout, set: &str, mut asked: Value) -> anyhow::Result<()> {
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
    if let Some((present, _)) = claimant.spec.driver.as_ref().and_then(|driver| driver.only()) {
        match asked.get_mut("driver") {
            Some(Value::Object(driver)) => drop(driver.entry(present).or_insert(Value::Null)),
            Some(_) => bail!("{claims}, with the driver {present}; take that out of it when no update is under way"),
            None => {}
        }
    }
    // JSON's own escape keeps a quote from ending the shell's.
    let patch = json!({"spec": asked}).to_string().replace('\'', r"\u0027");
    bail!(
        "{claims}, with other settings; to give it these, run \
         `kubectl patch sro/{name} -n {namespace} --type merge -p '{patch}'`"
    )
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
        assert!(refusal(&etcd, json!({"driver": null})).unwrap().contains("with the driver etcd"));
        assert!(refusal(&etcd, json!({"soak": "6s"})).unwrap().ends_with(r#"-p '{"spec":{"soak":"6s"}}'`"#));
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
