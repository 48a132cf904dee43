//! Checking the parts of a member's pod that are the user's own, which the CRD takes unread.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{Container, EnvFromSource, EnvVar, Volume, VolumeMount};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use trueup_api::postgres::{Additions, InstanceSet};

use crate::{
    cluster::Cluster,
    intent::without_quantities,
    lineage::Lineage,
    manifests::{Edition, members},
};

pub fn check(cluster: &Cluster, set: &InstanceSet) -> Result<(), String> {
    let own = &set.additions;
    if *own == Additions::default() {
        return Ok(());
    }
    known::<Container>("sidecars", &own.sidecars)?;
    known::<Volume>("sidecarVolumes", &own.sidecar_volumes)?;
    known::<VolumeMount>("volumeMounts", &own.volume_mounts)?;
    known::<EnvVar>("env", &own.env)?;
    known::<EnvFromSource>("envFrom", &own.env_from)?;

    let spec = members::stateful_set(cluster, set, 0, Edition::Latest, Some(&Lineage::default())).body["spec"].take();
    let pod = &spec["template"]["spec"];
    let lists = [
        ([&pod["containers"], &pod["initContainers"]], "/name"),
        ([&pod["containers"][0]["env"], &Value::Null], "/name"),
        ([&pod["containers"][0]["volumeMounts"], &Value::Null], "/mountPath"),
        ([&pod["volumes"], &spec["volumeClaimTemplates"]], "/name"),
    ];
    for (lists, key) in lists {
        let items = lists.into_iter().filter_map(Value::as_array).flatten();
        let mut names = items.filter_map(|item| item.pointer(key).or(item.pointer("/metadata/name"))?.as_str());
        let mut seen = BTreeSet::new();
        if let Some(name) = names.find(|name| !seen.insert(*name)) {
            return Err(format!("instance set {} uses {name:?} twice, or it is trueup's own", set.name));
        }
    }
    Ok(())
}

/// A field that Kubernetes doesn't know would be dropped, and the user would believe that it had an effect.
fn known<T: Serialize + DeserializeOwned>(field: &str, items: &[Value]) -> Result<(), String> {
    for (position, item) in items.iter().map(without_quantities).enumerate() {
        let typed = T::deserialize(&item).map_err(|error| format!("{field}[{position}]: {error}"))?;
        if let Some(path) = dropped(&item, &json!(typed)) {
            return Err(format!("{field}[{position}] has no field {}", path.trim_start_matches('.')));
        }
    }
    Ok(())
}

fn dropped(given: &Value, kept: &Value) -> Option<String> {
    match given {
        Value::Null => None,
        _ if kept.is_null() => Some(String::new()),
        Value::Object(fields) => {
            fields.iter().find_map(|(key, it)| Some(format!(".{key}{}", dropped(it, &kept[key])?)))
        }
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(at, it)| Some(format!("[{at}]{}", dropped(it, &kept[at])?)))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_or_one_of_our_names_is_refused() {
        let check = |mut set: Value| {
            set["dataVolumeClaimSpec"] = json!({});
            let cluster = Cluster::example(json!({"instances": [set]}));
            check(&cluster, &cluster.spec.instances[0])
        };
        let sidecar = json!({"name": "a", "image": "b", "resources": {"limits": {"cpu": 1}}, "stdin": false});
        assert_eq!(check(json!({"sidecars": [sidecar], "env": [{"name": "TZ", "value": "UTC"}]})), Ok(()));
        for (set, why) in [
            (
                json!({"sidecars": [{"name": "a", "ports": [{"containerPort": 1, "nam": "x"}]}]}),
                "no field ports[0].nam",
            ),
            (json!({"env": [{"name": "A", "value": 1}]}), "env[0]: invalid type"),
            (json!({"env": [{"name": "PGHOST", "value": "x"}]}), "\"PGHOST\""),
            (json!({"sidecars": [{"name": "database"}]}), "\"database\""),
            (json!({"sidecarVolumes": [{"name": "pgdata", "emptyDir": {}}]}), "\"pgdata\""),
        ] {
            let refusal = check(set).unwrap_err();
            assert!(refusal.contains(why), "{refusal}");
        }
    }
}
