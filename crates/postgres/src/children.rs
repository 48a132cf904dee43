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
    certificates,
    cluster::{CLUSTER_LABEL, Cluster},
    configuration::Configuration,
    counts::{self, LiveSet},
    election::{self, Record},
    flow::{ChildError, Flow},
    intent,
    lineage::Lineage,
    manifests::{ChildKind, members, patroni, programs},
    store::{Objects, Store},
    templates, validation,
    volumes::{self, SEEDED},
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
    pub(crate) lineage: Option<Lineage>,
    /// Whether no member may start, as the cluster has yet to get its data.
    pub(crate) needs_seed: bool,
    /// A digest of what the members are told of the repositories, if there are any.
    pub(crate) archive_digest: Option<String>,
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
    if obstacle.is_some() {
        children.secrets = accounts::secret_versions(cluster, &mut store, &children.accounts)?;
    }
    Ok(Children { obstacle, counts: existing_counts(cluster, &store), objects: store.objects, ..children })
}

impl Children {
    /// Whether the StatefulSets must not exist, as the data is being replaced.
    pub(crate) fn stops_members(&self, cluster: &Cluster) -> bool {
        self.needs_seed || cluster.status.ledger.operation.as_ref().is_some_and(|it| it.phase.stops_members())
    }

    fn make(
        &mut self,
        cluster: &Cluster,
        store: &mut Store<'_>,
        judge: &Judge,
        now: Timestamp,
    ) -> Result<(), ChildError> {
        validation::check(cluster).map_err(|why| ChildError::Blocked(Blocker::stall("InvalidSpec", why)))?;
        let is_operating = cluster.status.ledger.operation.is_some();
        let is_new =
            !is_operating && cluster.status.host.is_none() && store.all(ChildKind::StatefulSet).next().is_none();
        let needs_keys = store.get(ChildKind::Secret, &cluster.system_secret()).is_none();
        if needs_keys {
            check_that_no_member_runs(cluster, store)?;
        }
        if is_new && lacks_its_source(cluster, store) {
            check_that_no_claim_has_data(cluster, store)?;
        }
        if is_new || (needs_keys && !self.stops_members(cluster)) {
            election::before_cold_start(cluster, store, is_new, now)?;
        }
        (self.needs_seed, self.lineage) = (is_new && lacks_its_source(cluster, store), store.lineage(cluster));
        accounts::make_system_secrets(cluster, store)?;
        for user in cluster.users() {
            match accounts::make(cluster, store, user)? {
                Ok(account) => self.accounts.push(account),
                Err(blocker) => drop(self.missing_password.get_or_insert(blocker)),
            }
        }
        self.secrets = accounts::secret_versions(cluster, store, &self.accounts)?;
        self.make_programs(cluster, store)?;
        let trusts_a_stranger = certificates::trusts_a_stranger(cluster, store);
        let (configuration, are_stopped) =
            (Configuration::advance(cluster, store, trusts_a_stranger, judge, now)?, self.stops_members(cluster));
        make_members(cluster, store, self.configuration.insert(configuration), are_stopped)
    }

    /// Once there, they stay, as a pod of an earlier template may mount them.
    fn make_programs(&mut self, cluster: &Cluster, store: &mut Store<'_>) -> Result<(), ChildError> {
        let ledger = &cluster.status.ledger;
        let tries_image = cluster.kept_image().is_some() && !ledger.collations.in_use.is_empty();
        let has_job =
            self.needs_seed || ledger.operation.is_some() || tries_image || ledger.collations.reindexing.is_some();
        let is_run = cluster.proven_image().is_some()
            || cluster.spec.instances.iter().any(|set| members::runs_programs(cluster, set, self.lineage.as_ref()));
        if has_job || is_run || store.get(ChildKind::ConfigMap, &programs::name(cluster)).is_some() {
            let settings = programs::settings(cluster, self.lineage.as_ref(), &self.secrets);
            self.archive_digest = cluster.spec.pgbackrest().and(settings["digest"].as_str()).map(Into::into);
            store.ensure(cluster, programs::config_map(cluster, &settings))?;
        }
        Ok(())
    }
}

fn existing_counts(cluster: &Cluster, store: &Store<'_>) -> Vec<(String, u32)> {
    let mut counts = counts::wanted(cluster, &LiveSet::all(store));
    counts.retain(|(name, _)| store.get(ChildKind::StatefulSet, name).is_some());
    counts
}

fn lacks_its_source(cluster: &Cluster, store: &Store<'_>) -> bool {
    cluster.spec.has_source() && !Record::read(cluster, store).tells_of_data()
}

/// A seed gives up whatever the members' volumes hold, and without Patroni's record nobody knows what that is.
fn check_that_no_claim_has_data(cluster: &Cluster, store: &mut Store<'_>) -> Result<(), ChildError> {
    let may_have_data = |claim: &&DynamicObject| {
        let is_kept = claim.metadata.deletion_timestamp.is_none() && !claim.annotations().contains_key(SEEDED);
        is_kept && election::member_of(cluster, claim).is_some()
    };
    let Some(claim) = volumes::claims(cluster, &mut store.io)?.iter().find(may_have_data) else { return Ok(()) };
    let message = format!(
        "claim {} may hold data, which a dataSource would replace. To start from the claims, remove dataSource; to give \
         them up, delete them",
        claim.name_any()
    );
    Err(ChildError::Blocked(Blocker::stall("DataInTheWay", message)))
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

fn make_members(
    cluster: &Cluster,
    store: &mut Store<'_>,
    configuration: &Configuration,
    are_stopped: bool,
) -> Result<(), ChildError> {
    for set in LiveSet::all(store).iter().filter(|set| are_stopped || set.is_spent(cluster)) {
        store.delete(ChildKind::StatefulSet, &set.name)?;
    }
    let live = LiveSet::all(store);
    let pods = counts::pod_names(cluster, &live);
    check_names(cluster, store, &pods)?;
    let sets = cluster.spec.instances.iter().zip(counts::wanted(cluster, &live));
    let sets = sets.map(|(set, (_, replicas))| templates::stateful_set(cluster, store, set, replicas).0);
    // A new template may depend on the new settings, as less memory does on fewer buffers.
    let must_wait = |name: &str| {
        let live = store.get(ChildKind::StatefulSet, name);
        live.is_some_and(|live| cluster.kept_image().is_some() || (configuration.is_withheld && is_sound(live)))
    };
    let manifests: Vec<_> = patroni::state(cluster)
        .into_iter()
        .chain(members::rights(cluster, &pods))
        .chain(members::services(cluster))
        .chain(sets.filter(|set| !are_stopped && !must_wait(&set.name)))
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
