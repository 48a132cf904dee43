//! Making all that the members need, before the engine has its turn.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    ResourceExt,
    api::{DynamicObject, ListParams},
};
use serde_json::Value;
use trueup_api::{SecretStatus, postgres::User};
use trueup_health::Judge;

use super::{
    cluster::{CLUSTER_LABEL, Cluster},
    counts::{self, LiveSet},
    credentials, election, intent,
    manifests::{Kind, members, patroni, secrets},
    settings::Configuration,
    shortfall::{Setback, Shortfall},
    store::Store,
    templates,
};
use crate::ApiError;

/// A user of the spec, with what their Secret says.
pub struct Account {
    pub user: User,
    pub password: Vec<u8>,
    pub secret_uid: String,
    pub secret_version: String,
}

/// What became of the children.
#[derive(Default)]
pub struct Children {
    /// Why they are not all as the spec has them.
    pub obstacle: Option<Shortfall>,
    /// The StatefulSets that exist, each with its count.
    pub counts: Vec<(String, u32)>,
    /// The users that have a password.
    pub accounts: Vec<Account>,
    /// Why some user has none.
    pub missing_password: Option<Shortfall>,
    /// The versions of the users' Secrets and of the cluster's own.
    pub secrets: Vec<SecretStatus>,
    /// Absent if an obstacle came first.
    pub configuration: Option<Configuration>,
}

impl Children {
    /// The children as they stand.
    pub fn survey(cluster: &Cluster, store: &Store<'_>) -> Self {
        let mut counts = counts::wanted(cluster, &LiveSet::all(store));
        counts.retain(|(name, _)| store.get(Kind::StatefulSet, name).is_some());
        Self { counts, ..Self::default() }
    }

    pub async fn make(
        cluster: &Cluster,
        resource: &DynamicObject,
        store: &mut Store<'_>,
        judge: &Judge,
    ) -> Result<Self, ApiError> {
        let mut children = Self::default();
        let made = async {
            cluster.check().map_err(|why| Setback::Obstacle(Shortfall::stall("InvalidSpec", why)))?;
            let is_new = cluster.status.host.is_none() && store.all(Kind::StatefulSet).next().is_none();
            let needs_keys = store.get(Kind::Secret, &cluster.system_secret()).is_none();
            if needs_keys {
                check_that_no_member_runs(cluster, store).await?;
            }
            if is_new || needs_keys {
                Box::pin(election::before_cold_start(cluster, store, is_new)).await?;
            }
            make_system_secrets(cluster, store).await?;
            for user in cluster.users() {
                match make_account(cluster, store, user).await? {
                    Ok(account) => children.accounts.push(account),
                    Err(shortfall) => drop(children.missing_password.get_or_insert(shortfall)),
                }
            }
            let configuration = Box::pin(Configuration::advance(cluster, resource, store, judge)).await?;
            make_members(cluster, store, children.configuration.insert(configuration)).await
        };
        let obstacle = Setback::obstacle(made.await)?;
        let secrets = secret_versions(cluster, store, &children.accounts).await?;
        Ok(Self { obstacle, counts: Self::survey(cluster, store).counts, secrets, ..children })
    }
}

/// An account's is the one that its password came from. The rest are recorded too, or an obstacle would read as stale.
async fn secret_versions(
    cluster: &Cluster,
    store: &Store<'_>,
    accounts: &[Account],
) -> Result<Vec<SecretStatus>, ApiError> {
    let used: BTreeMap<_, _> = accounts.iter().map(|it| (cluster.user_secret(&it.user), &it.secret_version)).collect();
    let names: BTreeSet<_> =
        cluster.users().iter().map(|user| cluster.user_secret(user)).chain([cluster.system_secret()]).collect();
    let mut secrets = Vec::new();
    for name in names {
        let resource_version = match used.get(&name) {
            Some(version) => Some((*version).clone()),
            None => store.find(Kind::Secret, &name).await?.and_then(|secret| secret.metadata.resource_version),
        };
        secrets.push(SecretStatus { name, resource_version });
    }
    Ok(secrets)
}

/// They would trust the old keys, and we only the new ones.
async fn check_that_no_member_runs(cluster: &Cluster, store: &Store<'_>) -> Result<(), Setback> {
    let (namespace, members) = (&cluster.name.namespace, cluster.member_labels());
    let running = ListParams::default().labels(&members).fields("status.phase=Running");
    if store.kube.list(&store.kube.api::<Pod>(namespace), &running).await?.is_empty() {
        return Ok(());
    }
    let message = format!(
        "Secret {} is gone, and the members still use it; restore it, or restart them all with a new one: \
         `kubectl delete pods -n {namespace} -l {members}`",
        cluster.system_secret()
    );
    Err(Setback::Obstacle(Shortfall::stall("SecretMissing", message)))
}

async fn make_system_secrets(cluster: &Cluster, store: &mut Store<'_>) -> Result<(), Setback> {
    let name = cluster.system_secret();
    if store.get(Kind::Secret, &name).is_none() {
        let keys = credentials::system(cluster, Timestamp::now()).map_err(|why| cannot_make(&name, why))?;
        store.ensure(cluster, secrets::secret(name.clone(), keys)).await?;
    }
    let authority = store.get(Kind::Secret, &name).and_then(|system| secrets::value(system, "ca.crt"));
    store
        .ensure(cluster, secrets::secret(cluster.authority_secret(), authority.map(|pem| ("ca.crt".into(), pem))))
        .await
}

/// A new password changes the Secret's version, and so is applied before the cluster is next called ready.
async fn make_account(
    cluster: &Cluster,
    store: &mut Store<'_>,
    user: User,
) -> Result<Result<Account, Shortfall>, Setback> {
    let name = cluster.user_secret(&user);
    let live = store.find(Kind::Secret, &name).await?;
    let stored = live.as_ref().and_then(|secret| secrets::value(secret, "password"));
    // A Secret that somebody else has made is only read.
    let is_theirs = stored.is_some() && store.get(Kind::Secret, &name).is_none();
    let password = match stored {
        Some(password) => password,
        // Its owner may be about to make it, and has given the application a password of their own.
        None if user.secret_name.is_some() => {
            let lack = if live.is_some() { "has no password" } else { "does not exist" };
            let message = format!("Secret {name} {lack}, so user {} is left as it is", user.name);
            return Ok(Err(Shortfall::wait("WaitingForSecret", message)));
        }
        None => credentials::password().map_err(|why| cannot_make(&name, why))?.into(),
    };
    if !is_theirs {
        store.ensure(cluster, secrets::for_user(cluster, &user, &password)).await?;
    }
    let secret = store.get(Kind::Secret, &name).or(live.as_ref());
    let secret_uid = secret.and_then(ResourceExt::uid).unwrap_or_default();
    let secret_version = secret.and_then(ResourceExt::resource_version).unwrap_or_default();
    Ok(Ok(Account { user, password, secret_uid, secret_version }))
}

fn cannot_make(secret: &str, why: String) -> ApiError {
    ApiError::new(format!("make Secret {secret}"), why)
}

async fn make_members(cluster: &Cluster, store: &mut Store<'_>, configuration: &Configuration) -> Result<(), Setback> {
    for set in LiveSet::all(store).iter().filter(|set| set.is_spent(cluster)) {
        store.delete(Kind::StatefulSet, &set.name).await?;
    }
    let live = LiveSet::all(store);
    let pods = counts::pod_names(cluster, &live);
    check_names(cluster, store, &pods).await?;
    let sets = cluster.spec.instances.iter().zip(counts::wanted(cluster, &live));
    let sets = sets.map(|(set, (_, replicas))| templates::stateful_set(cluster, store, set, replicas).0);
    // A new template may depend on the new settings, as less memory does on fewer buffers.
    let must_wait = |name: &str| configuration.is_withheld && store.get(Kind::StatefulSet, name).is_some_and(is_sound);
    let manifests: Vec<_> = patroni::state(cluster)
        .into_iter()
        .chain(members::rights(cluster, &pods))
        .chain(members::services(cluster))
        .chain([members::disruption_budget(cluster)])
        .chain(sets.filter(|set| !must_wait(&set.name)))
        .collect();
    for manifest in manifests {
        store.ensure(cluster, manifest).await?;
    }
    Ok(())
}

/// Whether a StatefulSet is as we left it, with all its pods ready. If not, the spec's template may be the cure.
fn is_sound(set: &DynamicObject) -> bool {
    let count = |number: &Value| number.as_u64().unwrap_or(0);
    !intent::is_edited(Kind::StatefulSet, set)
        && count(&set.data["status"]["readyReplicas"]) >= count(&set.data["spec"]["replicas"])
}

/// Rights go by name, so the members must get none to a name that somebody else's pod has, or is going to have.
async fn check_names(cluster: &Cluster, store: &Store<'_>, pods: &[String]) -> Result<(), Setback> {
    for set in &cluster.spec.instances {
        store.claim(Kind::StatefulSet, &cluster.stateful_set(set)).await?;
    }
    let rules = store.get(Kind::Role, &cluster.child("instance")).and_then(|role| role.data["rules"].as_array());
    let granted: Vec<&Value> =
        rules.into_iter().flatten().filter_map(|rule| rule["resourceNames"].as_array()).flatten().collect();
    let api = store.kube.api::<Pod>(&cluster.name.namespace);
    for name in pods.iter().filter(|name| !granted.iter().any(|granted| granted == name)) {
        let pod = store.kube.get(&api, name).await?;
        if pod.is_some_and(|pod| pod.labels().get(CLUSTER_LABEL) != Some(&cluster.name.name)) {
            let message = format!("pod {name} is not this cluster's; remove it, or give the instance set another name");
            return Err(Setback::Obstacle(Shortfall::stall("NameTaken", message)));
        }
    }
    Ok(())
}
