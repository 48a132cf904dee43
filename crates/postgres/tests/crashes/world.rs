//! The cluster `shop` of namespace `db`, all that surrounds it, and what its user does.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, LazyLock},
};

use jiff::SignedDuration;
use serde_json::{Value, json};
use trueup_postgres::{KIND, Memory};
use trueup_reconcile::json::merge;

use crate::{
    api::{Api, text},
    database::Database,
    jobs::Backup,
};

pub const NAME: &str = "shop";
/// Longer than the soak, and than a replica's grace.
const TICK: SignedDuration = SignedDuration::from_secs(20);

#[derive(Clone, Default)]
pub struct World {
    pub api: Api,
    pub database: Database,
    /// The pods that neither start nor finish stopping, and the Deployments that get no ready pod.
    pub stuck: BTreeSet<&'static str>,
    /// The repository's, oldest first.
    pub backups: Vec<Backup>,
    /// The tasks whose jobs fail.
    pub failing: BTreeSet<&'static str>,
    /// How many passwords and keys have been made, so that no two are alike.
    pub secrets_made: u32,
    /// All that the operator remembers between passes.
    pub memory: Memory,
}

pub fn instances(sets: &[(&str, u32)]) -> Value {
    let set = |(name, replicas): &(&str, u32)| json!({"name": name, "replicas": replicas, "dataVolumeClaimSpec": {}});
    json!({"instances": sets.iter().map(set).collect::<Vec<_>>()})
}

pub fn with_pooler() -> Value {
    json!({"proxy": {"pgBouncer": {"replicas": 1}}})
}

pub fn parameters(parameters: &Value) -> Value {
    json!({"patroni": {"dynamicConfiguration": {"postgresql": {"parameters": parameters}}}})
}

/// Patroni then elects whoever starts first.
pub fn asynchronous() -> Value {
    json!({"patroni": {"dynamicConfiguration": {"synchronous_mode": false}}})
}

impl World {
    pub fn empty() -> Self {
        let mut world = Self::default();
        world.api.now = "2026-01-01T00:00:00Z".parse().unwrap();
        world
    }

    /// A cluster of two members that is Ready.
    pub fn running() -> Self {
        static RUNNING: LazyLock<World> = LazyLock::new(|| {
            let mut world = World::empty();
            world.create(json!({}));
            world.settles_at("Ready");
            world
        });
        RUNNING.clone()
    }

    pub fn create(&mut self, changes: Value) {
        let mut spec = json!({"image": "postgres:1", "postgresVersion": 17, "rollout": {"soak": "1s"}});
        merge(&mut spec, instances(&[("a", 2)]));
        merge(&mut spec, changes);
        self.api.create(
            json!({"apiVersion": "trueup.dev/v1alpha1", "kind": KIND, "metadata": {"name": NAME}, "spec": spec}),
        );
    }

    pub fn edit(&mut self, changes: Value) {
        self.api.patch(KIND, NAME, &Value::from_iter([("spec", changes)]));
    }

    pub fn resource(&self) -> Option<Arc<Value>> {
        self.api.get(KIND, NAME)
    }

    pub fn names(&self, kind: &str) -> Vec<&str> {
        self.api.objects.keys().filter(|(of, _)| of == kind).map(|(_, name)| name.as_str()).collect()
    }

    /// `Ready`, `Gone`, or why it is not Ready; and the message.
    pub fn verdict(&self) -> (String, String) {
        let Some(resource) = self.resource() else { return ("Gone".into(), String::new()) };
        let ready = &resource["status"]["conditions"][0];
        let reason = match text(&ready["reason"]) {
            _ if ready["observedGeneration"] != resource["metadata"]["generation"] => "Unobserved",
            _ if ready["status"] == "True" => "Ready",
            reason => reason,
        };
        (reason.into(), text(&ready["message"]).into())
    }

    /// Everybody but the operator takes one step.
    pub fn tick(&mut self) {
        let kept = self.precious();
        self.api.now += TICK;
        self.run_kubernetes();
        self.run_patroni();
        self.check_nothing_is_lost(&kept);
    }

    /// The same for worlds that differ only in times and resource versions.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.api.objects.values().for_each(|object| hash(object, &mut hasher));
        (&self.database, &self.backups).hash(&mut hasher);
        hasher.finish()
    }

    /// Where the fingerprints differ.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let mut found = Vec::new();
        for key in self.api.objects.keys().chain(other.api.objects.keys()).collect::<BTreeSet<_>>() {
            let [one, another] = [self, other].map(|world| world.api.objects.get(key).cloned().unwrap_or_default());
            compare(&format!("{} {}", key.0, key.1), &one, &another, &mut found);
        }
        found.extend((self.database != other.database).then(|| format!("{:?} / {:?}", self.database, other.database)));
        found.extend((self.backups != other.backups).then(|| format!("{:?} / {:?}", self.backups, other.backups)));
        found
    }
}

fn is_time(value: &Value) -> bool {
    text(value).starts_with("2026-")
}

fn hash(value: &Value, hasher: &mut DefaultHasher) {
    match value {
        Value::Object(fields) => {
            for (key, field) in
                fields.iter().filter(|(key, _)| *key != "resourceVersion" && key.rsplit('.').next() != Some("py"))
            {
                key.hash(hasher);
                hash(field, hasher);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| hash(item, hasher)),
        _ if is_time(value) => {}
        _ => value.hash(hasher),
    }
}

fn compare(path: &str, one: &Value, another: &Value, found: &mut Vec<String>) {
    match (one, another) {
        (Value::Object(left), Value::Object(right)) => {
            let keys: BTreeSet<_> = left.keys().chain(right.keys()).filter(|key| *key != "resourceVersion").collect();
            for key in keys {
                compare(&format!("{path}.{key}"), &one[key], &another[key], found);
            }
        }
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            left.iter().zip(right).for_each(|(one, another)| compare(path, one, another, found));
        }
        _ if one == another || (is_time(one) && is_time(another)) => {}
        _ => found.push(format!("{path}: {one} / {another}")),
    }
}
