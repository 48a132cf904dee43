//! Making all that the members need, before the engine has its turn.

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube_core::{DynamicObject, ResourceExt};
use serde_json::Value;
use trueup_api::SecretStatus;
use trueup_health::Judge;
use trueup_reconcile::{Blocker, Io, Read};

use crate::{
    accounts::{self, Account},
    cluster::{CLUSTER_LABEL, Cluster},
    configuration::Configuration,
    counts::{self, LiveSet},
    election,
    flow::{ChildError, Flow},
    intent,
    manifests::{ChildKind, members, patroni},
    store::{Objects, Store},
    templates,
};

/// What became of the children.
#[derive(Clone, Default)]
pub struct Children {
    /// Why they are not all as the spec has them.
    pub(crate) obstacle: Option<Blocker>,
    /// The StatefulSets that exist, each with its count.
    pub(crate) counts: Vec<(String, u32)>,
    /// The users that have a password.
    pub(crate) accounts: Vec<Account>,
    /// Why some user has none.
    pub(crate) missing_password: Option<Blocker>,
    /// The versions of the users' Secrets and of the cluster's own.
    pub(crate) secrets: Vec<SecretStatus>,
    /// Absent if an obstacle came first.
    pub(crate) configuration: Option<Configuration>,
    pub(crate) objects: Objects,
}

/// Looks at the StatefulSets, and changes nothing.
pub fn survey(io: Io<'_>, cluster: &Cluster) -> Flow<Children> {
    let store = Store::read(io, &cluster.name, &cluster.uid, &[ChildKind::StatefulSet])?;
    Ok(Children { counts: existing_counts(cluster, &store), ..Children::default() })
}

/// Brings the children up to the spec, as far as nothing blocks that.
pub fn plan(io: Io<'_>, cluster: &Cluster, judge: &Judge, now: Timestamp) -> Flow<Children> {
    let mut store = Store::read(io, &cluster.name, &cluster.uid, &ChildKind::ALL)?;
    let mut children = Children::default();
    let obstacle = ChildError::blocker(children.make(cluster, &mut store, judge, now))?;
    let secrets = accounts::secret_versions(cluster, &mut store, &children.accounts)?;
    Ok(Children { obstacle, secrets, counts: existing_counts(cluster, &store), objects: store.objects, ..children })
}

impl Children {
    fn make(
        &mut self,
        cluster: &Cluster,
        store: &mut Store<'_>,
        judge: &Judge,
        now: Timestamp,
    ) -> Result<(), ChildError> {
        cluster.check().map_err(|why| ChildError::Blocked(Blocker::stall("InvalidSpec", why)))?;
        let is_new = cluster.status.host.is_none() && store.all(ChildKind::StatefulSet).next().is_none();
        let needs_keys = store.get(ChildKind::Secret, &cluster.system_secret()).is_none();
        if needs_keys {
            check_that_no_member_runs(cluster, store)?;
        }
        if is_new || needs_keys {
            election::before_cold_start(cluster, store, is_new, now)?;
        }
        accounts::make_system_secrets(cluster, store)?;
        for user in cluster.users() {
            match accounts::make(cluster, store, user)? {
                Ok(account) => self.accounts.push(account),
                Err(blocker) => drop(self.missing_password.get_or_insert(blocker)),
            }
        }
        let configuration = Configuration::advance(cluster, store, judge, now)?;
        make_members(cluster, store, self.configuration.insert(configuration))
    }
}

fn existing_counts(cluster: &Cluster, store: &Store<'_>) -> Vec<(String, u32)> {
    let mut counts = counts::wanted(cluster, &LiveSet::all(store));
    counts.retain(|(name, _)| store.get(ChildKind::StatefulSet, name).is_some());
    counts
}

/// Running members would trust the old keys, and we only the new ones.
fn check_that_no_member_runs(cluster: &Cluster, store: &mut Store<'_>) -> Result<(), ChildError> {
    let (namespace, members) = (&cluster.name.namespace, cluster.member_labels());
    if election::member_pods(cluster, store)?.iter().all(|pod| pod.data["status"]["phase"] != "Running") {
        return Ok(());
    }
    let message = format!(
        "Secret {} is gone, and the members still use it; restore it, or restart them all with a new one: \
         `kubectl delete pods -n {namespace} -l {members}`",
        cluster.system_secret()
    );
    Err(ChildError::Blocked(Blocker::stall("SecretMissing", message)))
}

fn make_members(cluster: &Cluster, store: &mut Store<'_>, configuration: &Configuration) -> Result<(), ChildError> {
    for set in LiveSet::all(store).iter().filter(|set| set.is_spent(cluster)) {
        store.delete(ChildKind::StatefulSet, &set.name)?;
    }
    let live = LiveSet::all(store);
    let pods = counts::pod_names(cluster, &live);
    check_names(cluster, store, &pods)?;
    let sets = cluster.spec.instances.iter().zip(counts::wanted(cluster, &live));
    let sets = sets.map(|(set, (_, replicas))| templates::stateful_set(cluster, store, set, replicas).0);
    // A new template may depend on the new settings, as less memory does on fewer buffers.
    let must_wait =
        |name: &str| configuration.is_withheld && store.get(ChildKind::StatefulSet, name).is_some_and(is_sound);
    let manifests: Vec<_> = patroni::state(cluster)
        .into_iter()
        .chain(members::rights(cluster, &pods))
        .chain(members::services(cluster))
        .chain(sets.filter(|set| !must_wait(&set.name)))
        .collect();
    for manifest in manifests {
        store.ensure(cluster, manifest)?;
    }
    Ok(())
}

/// Whether a StatefulSet is as we left it, with all its pods ready. If not, the spec's template may be the cure.
fn is_sound(set: &DynamicObject) -> bool {
    let count = |number: &Value| number.as_u64().unwrap_or(0);
    !intent::is_edited(ChildKind::StatefulSet, set)
        && count(&set.data["status"]["readyReplicas"]) >= count(&set.data["spec"]["replicas"])
}

/// Rights go by name, so the members must get none to a name that somebody else's pod has, or is going to have.
fn check_names(cluster: &Cluster, store: &mut Store<'_>, pods: &[String]) -> Result<(), ChildError> {
    for set in &cluster.spec.instances {
        store.claim(ChildKind::StatefulSet, &cluster.stateful_set(set))?;
    }
    let rules = store.get(ChildKind::Role, &cluster.child("instance")).and_then(|role| role.data["rules"].as_array());
    let granted: Vec<&Value> =
        rules.into_iter().flatten().filter_map(|rule| rule["resourceNames"].as_array()).flatten().collect();
    let ungranted: Vec<&String> = pods.iter().filter(|name| !granted.iter().any(|granted| granted == name)).collect();
    for name in ungranted {
        let pod = store.io.get(Read::all::<Pod>(&cluster.name.namespace).named(name))?;
        if pod.is_some_and(|pod| pod.labels().get(CLUSTER_LABEL) != Some(&cluster.name.name)) {
            let message = format!("pod {name} is not this cluster's; remove it, or give the instance set another name");
            return Err(ChildError::Blocked(Blocker::stall("NameTaken", message)));
        }
    }
    Ok(())
}
