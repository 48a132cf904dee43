//! What only SQL can do or tell: putting the users on the primary, and which configuration each member runs. While
//! nothing changes, the ledger tells it all.

use std::{collections::BTreeSet, time::Duration};

use futures::future::join_all;
use kube::ResourceExt;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use trueup_api::{
    names::RETRY,
    postgres::{Ledger, User, UserStatus},
};
use trueup_drivers::{
    Credentials, Namespace,
    postgres::{Client, Error, Login, SimpleQueryMessage, within},
};
use trueup_plan::PodRef;

use super::{
    children::Account,
    cluster::{Cluster, PORT},
    credentials::verifier,
    json::fingerprint,
    manifests::patroni::{self, MARKER},
    members::Member,
    settings::{Settings, is_in_the_file},
    shortfall::Shortfall,
    sql::{self, Catalog},
};
use crate::{
    engine::Reading,
    lease::{Allowance, calling},
};

/// Patroni's copy of the dynamic configuration, in the data directory.
const CACHE: &str = "patroni.dynamic.json";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Creating a database copies files.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(30);

/// Why a member doesn't run the applied settings.
pub enum Unloaded {
    NotYet(Shortfall),
    /// It never will, for this reason.
    Dropped(String),
}

/// What a member says of its settings.
#[derive(Deserialize)]
struct Loaded {
    digest: Option<String>,
    needs_restart: bool,
    /// Whether Patroni took in this configuration long enough ago to have acted on it.
    is_overdue: bool,
    /// The parameters that Patroni has written.
    names: BTreeSet<String>,
}

pub struct Database<'a, N> {
    pub cluster: &'a Cluster,
    pub reading: &'a Reading,
    pub namespace: &'a N,
    pub members: &'a [Member],
}

impl<N: Namespace> Database<'_, N> {
    /// Applies the users, unless this primary has had these already. Returns them if it did.
    pub async fn apply_users(&self, accounts: &[Account], ledger: &mut Ledger) -> Result<Vec<UserStatus>, Shortfall> {
        let no_primary = || Shortfall::wait("NoPrimary", "no member serves as the primary; see Patroni's log".into());
        let (primary, all) = (&Member::primary(self.members).ok_or_else(no_primary)?.pod, self.cluster.users());
        let secrets: Vec<_> = accounts.iter().map(|a| (&a.user.name, &a.secret_uid, &a.secret_version)).collect();
        let (retry, schemas) =
            (self.reading.assignment.owner.annotations().get(RETRY), self.cluster.spec.auto_create_user_schema);
        let digest = Some(fingerprint(&json!([all, secrets, schemas, primary.uid, retry])));
        if ledger.users != digest {
            changing(Box::pin(self.provision(primary, accounts))).await.map_err(|error| {
                Shortfall::wait(
                    "UsersNotApplied",
                    format!("could not apply the users on pod {}: {error}", primary.name),
                )
            })?;
            ledger.users = digest;
        }
        // One whose Secret is away is still a user.
        let exists = |user: &&User| {
            accounts.iter().any(|account| account.user.name == user.name)
                || self.cluster.status.users.iter().any(|known| known.name == user.name)
        };
        let status = |user: &User| UserStatus { name: user.name.clone(), secret_name: self.cluster.user_secret(user) };
        Ok(all.iter().filter(exists).map(status).collect())
    }

    async fn provision(&self, primary: &PodRef, accounts: &[Account]) -> Result<(), Error> {
        let server = self.connect(primary, "postgres").await?;
        let mut catalog: Catalog = query(&server, sql::CATALOG).await?;
        catalog.users.extend(self.cluster.status.users.iter().map(|user| user.name.clone()));
        let verified: Vec<_> =
            accounts.iter().map(|a| (&a.user, verifier(&a.password, a.secret_uid.as_bytes()))).collect();
        execute(&server, &sql::for_server(&verified, &self.cluster.users(), &catalog).map_err(Error::Other)?).await?;

        let users: Vec<_> = accounts.iter().map(|account| &account.user).collect();
        for (database, statements) in sql::for_databases(&users, self.cluster.spec.auto_create_user_schema) {
            execute(&self.connect(primary, database).await?, &statements).await?;
        }

        let removed = sql::removed(&self.cluster.users(), &catalog);
        if !removed.is_empty() {
            let replicas = self.members.iter().filter(|member| member.runs_as_replica());
            // One that cannot be reached doesn't spare the sessions on the others.
            let ended = join_all(replicas.map(async |Member { pod, .. }| {
                let ended = self.end_sessions(pod, &removed).await;
                ended.map_err(|error| Error::Other(format!("replica {}: {error}", pod.name)))
            }));
            ended.await.into_iter().collect::<Result<(), Error>>()?;
        }
        execute(&server, &removed.into_iter().map(sql::let_go).collect::<Vec<_>>()).await
    }

    /// Fails until the replica has replayed that these roles cannot log in, as they could connect again.
    async fn end_sessions(&self, replica: &PodRef, roles: &[&str]) -> Result<(), Error> {
        let server = self.connect(replica, "postgres").await?;
        let mut outcome = Ok(());
        for role in roles {
            if !query::<bool>(&server, &sql::is_locked_out(role)).await? {
                outcome = Err(Error::Other(format!("it has yet to replay the removal of user {role}")));
            }
            execute(&server, &[sql::end_sessions(role)]).await?;
        }
        outcome
    }

    /// Members load a new configuration at different times, and publish that they need a restart later still. Until
    /// then the engine sees nothing to do, so each is asked.
    pub async fn check_configuration(&self, settings: &Settings, ledger: &mut Ledger) -> Result<(), Unloaded> {
        let digest = patroni::digest(self.cluster, settings);
        if ledger.configuration.as_ref() == Some(&digest) {
            return Ok(());
        }
        let question = format!(
            "SELECT json_build_object('digest', current_setting('{MARKER}', true), \
               'needs_restart', EXISTS (SELECT FROM pg_settings WHERE pending_restart), \
               'is_overdue', COALESCE(pg_read_file('{CACHE}', 0, 1 << 24, true) LIKE '%{digest}%' \
                   AND (pg_stat_file('{CACHE}', true)).modification < now() - interval '20 seconds', false), \
               'names', ARRAY(SELECT lower(name) FROM pg_file_settings \
                              WHERE sourcefile = current_setting('config_file') AND name IS NOT NULL))"
        );
        for Member { pod, .. } in self.members {
            let asked = async { query::<Loaded>(&self.connect(pod, "postgres").await?, &question).await };
            let loaded = asked.await;
            // Patroni neither writes nor weighs a configuration that comes while PostgreSQL is starting.
            if loaded
                .as_ref()
                .is_ok_and(|it| it.is_overdue && (it.needs_restart || it.digest.as_ref() != Some(&digest)))
            {
                let reloaded = Box::pin(self.cluster.driver().reload(pod, self.namespace)).await;
                tracing::info!(
                    pod = pod.name,
                    error = reloaded.err(),
                    "asked Patroni to reload a configuration that it missed"
                );
            }
            let why = match loaded {
                Err(error) => format!("cannot be asked for its settings: {error}"),
                Ok(loaded) if loaded.digest.as_ref() != Some(&digest) => {
                    "has not loaded the dynamic configuration; if this lasts, see its log".into()
                }
                Ok(Loaded { needs_restart: true, .. }) => "needs a restart for its settings".into(),
                Ok(Loaded { names, .. }) => {
                    let mut wanted = patroni::parameters(&settings.applied);
                    let Some((name, value)) = wanted.find(|(name, _)| is_in_the_file(name) && !names.contains(*name))
                    else {
                        continue;
                    };
                    return Err(Unloaded::Dropped(format!(
                        "Patroni drops parameter {name} = {value} as unknown or invalid"
                    )));
                }
            };
            return Err(Unloaded::NotYet(Shortfall::wait("Reconfiguring", format!("pod {} {why}", pod.name))));
        }
        ledger.configuration = Some(digest);
        Ok(())
    }

    /// The parameters that need a restart, and that the primary started without. None, if it doesn't answer.
    pub async fn primarys_defaults(&self) -> Map<String, Value> {
        let Some(primary) = Member::primary(self.members) else { return Map::new() };
        let question = "SELECT json_object_agg(lower(name), boot_val) FROM pg_settings \
                        WHERE context = 'postmaster' AND source = 'default' AND boot_val IS NOT NULL";
        async { query(&self.connect(&primary.pod, "postgres").await?, question).await }.await.unwrap_or_default()
    }

    pub async fn connect(&self, pod: &PodRef, database: &str) -> Result<Client, Error> {
        let (credentials, tls) = (Credentials { secret_name: self.cluster.system_secret() }, self.cluster.driver().tls);
        let login = Login::read(&credentials, tls.as_ref(), CONNECT_TIMEOUT, self.namespace).await?;
        let endpoint = self.namespace.pod(pod, PORT).await.map_err(|error| Error::Other(error.to_string()))?;
        let client = login.connect(&endpoint, database).await?;
        within(STATEMENT_TIMEOUT, client.batch_execute(sql::SESSION)).await?;
        Ok(client)
    }
}

/// For whatever changes a member, so that the next operator waits out a statement that is under way.
pub async fn changing<T>(change: impl Future<Output = T>) -> T {
    calling(Allowance::to_answer(STATEMENT_TIMEOUT), change).await
}

pub async fn execute(client: &Client, statements: &[String]) -> Result<(), Error> {
    for statement in statements {
        within(STATEMENT_TIMEOUT, client.batch_execute(statement)).await?;
    }
    Ok(())
}

/// Runs a query that gives one JSON value.
pub async fn query<T: DeserializeOwned>(client: &Client, query: &str) -> Result<T, Error> {
    let value = |reply: &SimpleQueryMessage| match reply {
        SimpleQueryMessage::Row(row) => serde_json::from_str(row.try_get(0).ok()??).ok(),
        _ => None,
    };
    let replies = within(STATEMENT_TIMEOUT, client.simple_query(query)).await?;
    replies.iter().find_map(value).ok_or_else(|| Error::Other("PostgreSQL gave an unexpected answer".into()))
}
