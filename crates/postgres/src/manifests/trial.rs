//! The pod that starts an empty database with new settings, in the members' image and under their limits.

use serde_json::{Value, json};
use trueup_reconcile::json::{self, drop_nulls, merge};

use super::{Edition, Pod, beside_members, members, patroni};
use crate::{
    cluster::Cluster,
    settings::{self, is_in_the_file},
};

pub const COMPONENT: &str = "settings-check";
/// On the pod: a digest of what it tries.
pub const TRIED: &str = "trueup.dev/settings-check";
const FILES: &str = "/etc/trueup/settings";

/// `config` is Patroni's whole dynamic configuration.
pub fn pod(cluster: &Cluster, config: &Value, retry: Option<&String>) -> Value {
    let lines = |file: &str| {
        let lines = config["postgresql"][file].as_array().into_iter().flatten();
        lines.map(|line| settings::text(line) + "\n").collect::<String>()
    };
    let setting = |(name, value): (&String, &Value)| {
        format!("{name} = '{}'\n", settings::text(value).replace('\\', r"\\").replace('\'', "''"))
    };
    let files = [
        (
            "postgresql.conf",
            settings::parameters(config).filter(|(name, _)| is_in_the_file(name)).map(setting).collect(),
        ),
        ("pg_hba.conf", lines("pg_hba")),
        ("pg_ident.conf", lines("pg_ident")),
    ];
    // As files, so that no shell and no kubelet reads the user's text.
    let item =
        |file| json!({"path": file, "fieldRef": {"fieldPath": format!("metadata.annotations['trueup.dev/{file}']")}});
    let items: Vec<Value> = files.iter().map(|(file, _)| item(file)).collect();
    let container = json!({
        "image": cluster.spec.image,
        "command": ["sh", "-c", script(cluster.spec.postgres_version)],
        "terminationMessagePolicy": "FallbackToLogsOnError",
    });
    let volumes = vec![
        ("/pgdata", json!({"name": "data", "emptyDir": {}})),
        ("/tmp", json!({"name": "tmp", "emptyDir": {}})),
        ("/dev/shm", json!({"name": "shm", "emptyDir": {"medium": "Memory"}})),
        (FILES, json!({"name": "settings", "downwardAPI": {"items": items}})),
    ];
    let (placement, keys) = (&beside_members(cluster), &["ca.crt", "server.crt", "server.key", "replicator.crt"]);
    // The later editions only spread pods, and this one has no peer.
    let mut pod = Pod { component: COMPONENT, placement, keys, container, volumes }.template(cluster, Edition::First);
    let spec =
        json!({"restartPolicy": "Never", "automountServiceAccountToken": false, "terminationGracePeriodSeconds": 1});
    let metadata = json!({"name": cluster.child(COMPONENT), "ownerReferences": [cluster.owner_reference()]});
    merge(&mut pod, json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
    for (file, text) in files {
        pod["metadata"]["annotations"][format!("trueup.dev/{file}")] = text.into();
    }
    drop_nulls(&mut pod);
    pod["metadata"]["annotations"][TRIED] = json::digest(&json!([pod, retry])).into();
    pod["metadata"]["namespace"] = json!(cluster.name.namespace);
    pod
}

/// The server listens on no address and archives nothing. A parameter of a library gets only a warning.
fn script(version: u32) -> String {
    let (check, data) = (members::check_version(version), patroni::DATA);
    format!(
        "{check}\n\
         export PGDATA={data} PGHOST=/tmp PGPORT=5432\n\
         initdb --no-sync --encoding UTF8 --username postgres >/tmp/log 2>&1 || {{ cat /tmp/log; exit 1; }}\n\
         cat {FILES}/postgresql.conf >>{data}/postgresql.conf\n\
         cat {FILES}/pg_hba.conf >{data}/pg_hba.conf\n\
         cat {FILES}/pg_ident.conf >{data}/pg_ident.conf\n\
         pg_ctl start --silent --timeout 300 --log /tmp/server --options '-c listen_addresses= -c port=5432 \
           -c archive_mode=off -c lc_messages=C -c log_line_prefix= -c log_min_messages=warning' 2>/tmp/log \
           && psql -X -U postgres -c '' >>/tmp/server 2>&1 \
           && ! grep -q 'WARNING:.*parameter' /tmp/server && exit 0\n\
         grep -hsE 'FATAL:|HINT:|DETAIL:|CONTEXT:|WARNING:|LOG: +(invalid|unrecognized|could not|syntax|missing|end-of)|\
           parameter' /tmp/server {data}/log/* >/dev/termination-log || cat /tmp/server /tmp/log\n\
         exit 1"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_one_value() {
        let config = json!({"postgresql": {"parameters": {"a": r"it's \ $(HOME)", "b": true}}});
        let pod = pod(&Cluster::example(json!({})), &config, None);
        let file = &pod["metadata"]["annotations"]["trueup.dev/postgresql.conf"];
        assert_eq!(file, "a = 'it''s \\\\ $(HOME)'\nb = 'true'\n");
    }

    #[test]
    fn it_has_the_tightest_limit_and_needs_no_room_for_a_member() {
        let set = |name: &str, memory: &str| {
            let resources = json!({"limits": {"memory": memory}, "requests": {"memory": memory}});
            json!({"name": name, "dataVolumeClaimSpec": {}, "resources": resources, "affinity": {"podAntiAffinity": {}}})
        };
        let pod = pod(&Cluster::example(json!({"instances": [set("a", "2Gi"), set("b", "900M")]})), &json!({}), None);
        let resources = &pod["spec"]["containers"][0]["resources"];
        assert_eq!([&resources["limits"]["memory"], &resources["requests"]["memory"]], ["900M", "32Mi"]);
        assert_eq!(pod["spec"]["affinity"], json!({}));
    }
}
