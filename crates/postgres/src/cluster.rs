//! A PostgresCluster as typed values, and the names of all that belongs to it.

use std::collections::{BTreeMap, BTreeSet};

use kube_core::{DynamicObject, ResourceExt};
use serde::Deserialize;
use serde_json::{Value, json};
use trueup_api::{
    names::RETRY,
    postgres::{InstanceSet, OnCollationChange, OperationPhase, PostgresClusterSpec, PostgresClusterStatus, User},
};
use trueup_reconcile::{Name, json};

pub const KIND: &str = "PostgresCluster";
/// On every object of a cluster: the cluster's name.
pub const CLUSTER_LABEL: &str = "trueup.dev/postgres-cluster";
/// On pods, `database`, `pgbouncer`, `repo` or `job`; on Patroni's lock, `lock`.
pub const COMPONENT_LABEL: &str = "trueup.dev/component";
pub const SET_LABEL: &str = "trueup.dev/instance-set";
/// Patroni sets this on its own pod: `primary`, `replica`, or nothing while PostgreSQL is down.
pub const ROLE_LABEL: &str = "trueup.dev/role";
/// The primary's pod and the operator set this on a member that follows the primary. The replicas' Service selects by it.
pub const IN_STEP_LABEL: &str = "trueup.dev/in-step";
/// On a PostgresCluster: promote a member. The value is good for one offer, so it cannot accept a later loss.
pub const PROMOTE: &str = "trueup.dev/promote";
/// On a PostgresCluster: write to an archive that another cluster wrote last. The value is the name of its last backup.
pub const TAKE_OVER: &str = "trueup.dev/take-over-archive";
/// On a PostgresCluster: each new value replaces its certificates and their authority.
pub const RENEW: &str = "trueup.dev/renew-certificates";
/// The component of the members.
pub const DATABASE: &str = "database";
/// Where pods find their part of the system Secret.
pub const KEYS: &str = "/etc/trueup/keys";
pub const PORT: u16 = 5432;

pub struct Cluster {
    pub name: Name,
    pub uid: String,
    pub generation: Option<i64>,
    /// The annotation that `trueup retry` sets.
    pub retry: Option<String>,
    pub resource_version: Option<String>,
    pub(crate) annotations: BTreeMap<String, String>,
    pub spec: PostgresClusterSpec,
    /// As the last pass left it.
    pub status: PostgresClusterStatus,
}

impl Cluster {
    /// Fails with why the spec cannot be used.
    pub fn of(object: &DynamicObject, status: PostgresClusterStatus) -> Result<Self, String> {
        let spec = PostgresClusterSpec::deserialize(&object.data["spec"]).map_err(|error| error.to_string())?;
        let (name, uid) = (Name::of(&object.metadata), object.uid().unwrap_or_default());
        let (generation, resource_version) = (object.metadata.generation, object.resource_version());
        let (retry, annotations) = (object.annotations().get(RETRY).cloned(), object.annotations().clone());
        Ok(Self { name, uid, generation, retry, resource_version, annotations, spec, status })
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.annotations.get(key).map(String::as_str)
    }

    /// How many members the spec asks for, paused or not.
    pub fn size(&self) -> u32 {
        self.spec.instances.iter().map(|set| set.replicas).sum()
    }

    pub fn child(&self, suffix: &str) -> String {
        format!("{}-{suffix}", self.name.name)
    }

    pub fn stateful_set(&self, set: &InstanceSet) -> String {
        self.child(&set.name)
    }

    /// The name by which any pod reaches one of the cluster's Services.
    pub fn host(&self, service: &str) -> String {
        format!("{}.{}.svc", self.child(service), self.name.namespace)
    }

    /// Every key and password that members, poolers and the operator know each other by.
    pub fn system_secret(&self) -> String {
        self.child("system")
    }

    /// What clients verify the cluster with.
    pub fn authority_secret(&self) -> String {
        self.child("cluster-cert")
    }

    /// The key of pgBackRest's servers and clients.
    pub fn repo_secret(&self) -> String {
        self.child("pgbackrest-tls")
    }

    /// The user's Secrets with options for the repositories.
    pub fn repo_secrets(&self) -> impl Iterator<Item = &str> {
        let sources = self.spec.pgbackrest().into_iter().flat_map(|spec| &spec.options.configuration);
        sources.filter_map(|source| Some(source.secret.as_ref()?.name.as_str()))
    }

    /// Every Secret whose edit calls for work before the cluster is ready again.
    pub fn secrets(&self) -> BTreeSet<String> {
        let custom = self.spec.secrets.custom_tls_secret.iter().map(|secret| secret.name.as_str());
        let theirs = self.repo_secrets().chain(custom).map(String::from);
        self.users().iter().map(|user| self.user_secret(user)).chain([self.system_secret()]).chain(theirs).collect()
    }

    pub fn users(&self) -> Vec<User> {
        let name = &self.name.name;
        let namesake = || vec![User { name: name.clone(), databases: vec![name.clone()], ..User::default() }];
        self.spec.users.clone().unwrap_or_else(namesake)
    }

    /// A name that doesn't fit a Secret's keeps what does, and gets a digest to tell it from its look-alikes.
    pub fn user_secret(&self, user: &User) -> String {
        if let Some(name) = &user.secret_name {
            return name.clone();
        }
        let lower = user.name.to_ascii_lowercase();
        let mut words: Vec<&str> =
            lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
        let digest = json::digest(&json!(user.name));
        if words.join("-") != user.name {
            words.push(&digest[..8]);
        }
        self.child(&format!("pguser-{}", words.join("-")))
    }

    /// The labels that select the pods of `database` or of `pgbouncer`.
    pub fn selector(&self, component: &str) -> Value {
        json!({CLUSTER_LABEL: self.name.name, COMPONENT_LABEL: component})
    }

    /// The members' selector, as a list request and kubectl take it.
    pub fn member_labels(&self) -> String {
        self.labels_of(DATABASE)
    }

    pub fn labels_of(&self, component: &str) -> String {
        format!("{CLUSTER_LABEL}={},{COMPONENT_LABEL}={component}", self.name.name)
    }

    pub fn owner_reference(&self) -> Value {
        json!({"apiVersion": "trueup.dev/v1alpha1", "kind": KIND, "name": self.name.name, "uid": self.uid, "controller": true})
    }

    /// The image that members keep, while the spec's has yet to pass the check of collations. Going back to the last
    /// one needs none.
    pub fn kept_image(&self) -> Option<&str> {
        let (spec, status) = (&self.spec, &self.status);
        let phase = status.ledger.operation.as_ref().map(|operation| operation.phase);
        let has_other_data = phase.is_some_and(|phase| phase.stops_members() || phase == OperationPhase::Starting);
        let has_passed = status.ledger.collations.passed.as_ref() == Some(&spec.image);
        let is_checked = spec.on_collation_change == OnCollationChange::Refuse && !has_other_data && !has_passed;
        self.last_image().filter(|last| is_checked && **last != spec.image)
    }

    /// The ID of an image whose collations a member must have in order to start. An operation may bring other data.
    pub fn proven_image(&self) -> Option<&str> {
        let ledger = &self.status.ledger;
        let is_required = self.spec.on_collation_change == OnCollationChange::Refuse && ledger.operation.is_none();
        ledger.collations.proven_image.as_deref().filter(|_| is_required)
    }

    /// The last image that every member ran, unless a primary has written under other collations since.
    pub fn last_image(&self) -> Option<&str> {
        self.status.ledger.collations.written_under.as_deref().or(self.status.postgres.image.as_deref())
    }

    /// Whether a switchover can hold the clients. In session mode each keeps its server, so a pause would never take hold.
    pub fn can_hold_clients(&self) -> bool {
        self.spec.pooler().is_some_and(|pooler| {
            !pooler.config.global.get("pool_mode").is_some_and(|mode| mode.trim().eq_ignore_ascii_case("session"))
        })
    }
}

#[cfg(test)]
impl Cluster {
    /// The cluster `shop` of namespace `db`, with three members in the set `a` unless `spec` says otherwise.
    pub fn example(spec: Value) -> Self {
        let set = json!({"name": "a", "replicas": 3, "dataVolumeClaimSpec": {}});
        let mut whole = json!({"image": "postgres:1", "postgresVersion": 17, "instances": [set]});
        json::merge(&mut whole, spec);
        let object =
            json!({"metadata": {"name": "shop", "namespace": "db", "uid": "1", "generation": 1}, "spec": whole});
        Self::of(&serde_json::from_value(object).unwrap(), PostgresClusterStatus::default()).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_user_gets_a_secret_of_their_own_with_a_valid_name() {
        let cluster = Cluster::example(json!({}));
        let secret = |name: &str| cluster.user_secret(&User { name: name.into(), ..User::default() });
        assert_eq!(secret("app-1"), "shop-pguser-app-1");
        let odd = ["app_1", "App-1", "app--1", "-app-1", "app.1", "'; --", "\"", "żółw"].map(secret);
        assert_eq!(odd.iter().collect::<BTreeSet<_>>().len(), odd.len());
        for name in odd {
            let is_word = |word: &str| !word.is_empty() && word.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9'));
            assert!(name.split('-').all(is_word) && name != secret("app-1"), "{name}");
        }
    }
}
