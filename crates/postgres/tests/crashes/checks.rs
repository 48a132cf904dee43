//! What must hold in every run, judged by the world and without the plans' help.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use trueup_postgres::{CLUSTER_LABEL, COMPONENT_LABEL, ChildKind, credentials::verifier};
use trueup_reconcile::Read;

use crate::{
    api::{annotation, is_terminating, name, text},
    kubernetes::CLAIM,
    patroni::{CONFIG, leads, loaded, published, streams},
    world::{NAME, World},
};

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

impl World {
    /// What nobody but the user may delete or replace.
    pub fn precious(&self) -> BTreeMap<String, Value> {
        let mut precious = BTreeMap::new();
        let asks = |it: &Value| is_terminating(it) && items(&it["metadata"]["finalizers"]).any(|it| it == DELETE_DATA);
        if self.resource().is_some_and(|resource| asks(&resource)) {
            return precious;
        }
        // Patroni's record is about the volumes, and is in the way once those have gone.
        let has_volumes = self.api.all(CLAIM).iter().any(|claim| !is_terminating(claim));
        let is_switching =
            self.resource().is_some_and(|it| it["status"]["ledger"]["operation"]["phase"] == "Switching");
        for ((kind, name), object) in self.api.objects.iter().filter(|(_, object)| !is_terminating(object)) {
            if kind == CLAIM || kind == "Secret" || (kind == "ConfigMap" && has_volumes) {
                precious.insert(format!("{kind} {name}"), object["metadata"]["uid"].clone());
            }
            if name == CONFIG && has_volumes && !annotation(object, "initialize").is_empty() && !is_switching {
                precious.insert("the database's identity".into(), annotation(object, "initialize").into());
            }
            let secrets = fields(&object["data"]).filter(|(key, _)| *key == "password" || name == "shop-system");
            precious.extend(secrets.map(|(key, value)| (format!("{key} of {kind} {name}"), value.clone())));
        }
        precious
    }

    pub fn check_nothing_is_lost(&self, before: &BTreeMap<String, Value>) {
        let now = self.precious();
        if !now.is_empty() {
            self.check_the_data_is_somewhere();
        }
        for (what, value) in before {
            assert!(now.get(what) == Some(value), "{what} was deleted or replaced");
        }
    }

    pub fn check_ready_is_true(&self) {
        if self.verdict().0 == "Ready" {
            let spec = &self.resource().unwrap()["spec"];
            self.check_members(spec);
            self.check_users(spec);
            let pooler = self.api.get("Deployment", "shop-pgbouncer").unwrap_or_default();
            let (status, wanted) = (&pooler["status"], &spec["proxy"]["pgBouncer"]["replicas"]);
            let is_current = status["observedGeneration"] == pooler["metadata"]["generation"];
            assert!(is_current && status["readyReplicas"] == *wanted, "Ready before the pooler");
        }
    }

    /// A restore or an upgrade is Ready only when the cluster is, and a backup only when the repository has it.
    pub fn check_request_is_true(&self, request: &Value) {
        let status = &request["status"];
        if status["state"] == "Succeeded" && request["kind"] == "PostgresBackup" {
            assert!(self.backups.iter().any(|backup| status["backupName"] == backup.label), "Ready with no backup");
        } else if status["state"] == "Succeeded" {
            assert_eq!(self.verdict().0, "Ready", "{} is Ready before its cluster", name(request));
            assert!(self.note("ConfigMap", CONFIG, "trueup.dev/lineage").contains(text(&request["metadata"]["uid"])));
        }
    }

    fn check_members(&self, spec: &Value) {
        let of_set = |set: &Value| {
            let name = text(&set["name"]).to_owned();
            (0..set["replicas"].as_u64().unwrap()).map(move |ordinal| format!("{NAME}-{name}-{ordinal}"))
        };
        let (members, wanted) = (self.members(), items(&spec["instances"]).flat_map(of_set).collect::<Vec<_>>());
        assert_eq!(members.iter().map(|pod| name(pod)).collect::<Vec<_>>(), wanted, "Ready with other members");
        assert_eq!(self.names("StatefulSet").len(), items(&spec["instances"]).count(), "Ready with other sets");
        assert_eq!(members.iter().filter(|pod| leads(pod)).count(), 1, "Ready with no primary");
        for pod in &members {
            let serves_reads = streams(pod) && pod["metadata"]["labels"]["trueup.dev/in-step"] == "true";
            assert!(leads(pod) || serves_reads, "Ready before {} serves", name(pod));
            assert_eq!(pod["spec"]["containers"][0]["image"], spec["image"], "Ready with another image");
            let mut wanted = fields(&spec["patroni"]["dynamicConfiguration"]["postgresql"]["parameters"]);
            let is_loaded = wanted.all(|(parameter, value)| loaded(pod)[parameter] == *value);
            assert!(is_loaded && published(pod)["pending_restart"] == false, "Ready before {}'s settings", name(pod));
        }
    }

    fn check_users(&self, spec: &Value) {
        let namesake = json!([{"name": NAME, "databases": [NAME]}]);
        let users = spec.get("users").unwrap_or(&namesake);
        let logins = self.database.roles.iter().filter(|(_, role)| role.can_log_in).map(|(name, _)| name);
        let mut wanted: Vec<&str> = items(users).map(|user| text(&user["name"])).collect();
        wanted.sort_unstable();
        assert_eq!(logins.collect::<Vec<_>>(), wanted, "Ready with other users");
        for user in items(users) {
            let (name, databases) = (text(&user["name"]), &self.database.databases);
            let own = format!("{NAME}-pguser-{name}");
            let secret = self.api.get("Secret", user["secretName"].as_str().unwrap_or(&own)).unwrap();
            assert_eq!(self.database.roles[name].verifier, verifier_in(&secret), "Ready before {name}'s password");
            assert!(items(&user["databases"]).all(|it| databases.contains(text(it))), "Ready before {name}'s database");
        }
    }
}

pub const DELETE_DATA: &str = "trueup.dev/delete-pvc";

/// Each is worked out once, as that is slow.
fn verifier_in(secret: &Value) -> String {
    static KNOWN: std::sync::Mutex<BTreeMap<[String; 2], String>> = std::sync::Mutex::new(BTreeMap::new());
    let key = [&secret["data"]["password"], &secret["metadata"]["uid"]].map(|value| text(value).to_owned());
    let make = |[password, salt]: &[String; 2]| verifier(&BASE64_STANDARD.decode(password).unwrap(), salt.as_bytes());
    KNOWN.lock().unwrap().entry(key).or_insert_with_key(make).clone()
}

/// These are the watches of the operator's PostgresCluster controller, and those that all its controllers share. The one
/// on members' pods is not among them: it misses the pods of a set that only an earlier cluster had.
pub fn check_is_watched(read: &Read) {
    let selects = |component: &str| read.labels == Some(format!("{CLUSTER_LABEL}={NAME},{COMPONENT_LABEL}{component}"));
    let is_watched = match read.resource.kind.as_str() {
        CLAIM | "PostgresBackup" | "PostgresRestore" | "PostgresUpgrade" => true,
        "Pod" if selects("=job") => true,
        // A ReplicaSet's changes show in the status of its Deployment.
        "Pod" | "ReplicaSet" => selects("=pgbouncer"),
        kind => ChildKind::ALL.iter().any(|child| child.resource().kind == kind) && selects("!=lock"),
    };
    assert!(is_watched, "no watch follows {read:?}");
}
