//! The cluster's own Secrets, and each user's.

use std::collections::BTreeMap;

use kube_core::ResourceExt;
use serde::de::DeserializeOwned;
use trueup_api::{SecretStatus, postgres::User};
use trueup_reconcile::{ApiError, Blocker};

use crate::{
    cluster::Cluster,
    flow::{Call, ChildError, Flow},
    manifests::{ChildKind, secrets},
    store::Store,
};

/// A user of the spec, with what their Secret says.
#[derive(Clone)]
pub struct Account {
    pub user: User,
    pub password: Vec<u8>,
    pub secret_uid: String,
    pub secret_version: String,
}

pub fn make_system_secrets(cluster: &Cluster, store: &mut Store<'_>) -> Result<(), ChildError> {
    let name = cluster.system_secret();
    if store.get(ChildKind::Secret, &name).is_none() {
        let keys: BTreeMap<String, String> = generate(store, Call::NewKeys, &name)?;
        store.ensure(cluster, secrets::secret(name.clone(), keys))?;
    }
    if cluster.spec.pgbackrest().is_some() && store.get(ChildKind::Secret, &cluster.repo_secret()).is_none() {
        let keys: BTreeMap<String, String> = generate(store, Call::NewRepoKeys, &cluster.repo_secret())?;
        store.ensure(cluster, secrets::secret(cluster.repo_secret(), keys))?;
    }
    let authority = store.get(ChildKind::Secret, &name).and_then(|system| secrets::value(system, "ca.crt"));
    store.ensure(cluster, secrets::secret(cluster.authority_secret(), authority.map(|pem| ("ca.crt".into(), pem))))
}

/// A new password changes the Secret's version, and so is applied before the cluster is next called ready.
pub fn make(cluster: &Cluster, store: &mut Store<'_>, user: User) -> Result<Result<Account, Blocker>, ChildError> {
    let name = cluster.user_secret(&user);
    let live = store.find(ChildKind::Secret, &name)?;
    let stored = live.as_ref().and_then(|secret| secrets::value(secret, "password"));
    // A Secret that somebody else has made is only read.
    let is_theirs = stored.is_some() && store.get(ChildKind::Secret, &name).is_none();
    let password = match stored {
        Some(password) => password,
        // The Secret's owner may be about to make it, and has given the application a password of their own.
        None if user.secret_name.is_some() => {
            let lack = if live.is_some() { "has no password" } else { "does not exist" };
            let message = format!("Secret {name} {lack}, so user {} is left as it is", user.name);
            return Ok(Err(Blocker::wait("WaitingForSecret", message)));
        }
        None => generate::<String>(store, Call::NewPassword, &name)?.into(),
    };
    if !is_theirs {
        store.ensure(cluster, secrets::for_user(cluster, &user, &password))?;
    }
    let secret = store.get(ChildKind::Secret, &name).or(live.as_ref());
    let secret_uid = secret.and_then(ResourceExt::uid).unwrap_or_default();
    let secret_version = secret.and_then(ResourceExt::resource_version).unwrap_or_default();
    Ok(Ok(Account { user, password, secret_uid, secret_version }))
}

pub fn generate<T: DeserializeOwned>(store: &mut Store<'_>, call: Call, secret: &str) -> Flow<T> {
    let made = store.io.query(call)?.and_then(|made| T::deserialize(made).map_err(|_| "it has the wrong form".into()));
    Ok(made.map_err(|why| ApiError::new(format!("make Secret {secret}"), why))?)
}

/// An account's version is the one that its password came from. The other Secrets' are recorded too, or a status that
/// tells of a blocker would read as stale.
pub fn secret_versions(cluster: &Cluster, store: &mut Store<'_>, accounts: &[Account]) -> Flow<Vec<SecretStatus>> {
    let used: BTreeMap<_, _> = accounts.iter().map(|it| (cluster.user_secret(&it.user), &it.secret_version)).collect();
    let mut secrets = Vec::new();
    for name in cluster.secrets() {
        let resource_version = match used.get(&name) {
            Some(version) => Some((*version).clone()),
            None => store.find(ChildKind::Secret, &name)?.and_then(|secret| secret.metadata.resource_version),
        };
        secrets.push(SecretStatus { name, resource_version });
    }
    Ok(secrets)
}
