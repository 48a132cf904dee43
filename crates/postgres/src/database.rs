//! What only SQL can do or tell: putting the users on the primary, and which configuration each member runs. While
//! nothing changes, the ledger tells it all.

use std::collections::BTreeSet;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use trueup_api::postgres::{Ledger, User, UserStatus};
use trueup_plan::PodRef;
use trueup_reconcile::{Blocker, Io, Stop, json};

use crate::{
    accounts::Account,
    cluster::Cluster,
    credentials::verifier,
    extensions,
    flow::{Call, Flow},
    manifests::patroni::{self, MARKER},
    members::Member,
    settings::{self, Settings, is_in_the_file},
    sql::{self, Catalog},
};

/// Patroni's copy of the dynamic configuration, in the data directory.
const CACHE: &str = "patroni.dynamic.json";

/// Why a member doesn't run the applied settings.
pub enum Unloaded {
    NotYet(Blocker),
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

/// Why work inside a member has not been done.
pub enum SqlError {
    /// The member failed, or could not be reached.
    Member(String),
    Stopped(Stop<Call>),
}

impl From<Stop<Call>> for SqlError {
    fn from(stop: Stop<Call>) -> Self {
        Self::Stopped(stop)
    }
}

/// Keeps a member's failure for the plan to weigh, and lets anything else stop it.
pub fn attempt<T>(result: Result<T, SqlError>) -> Flow<Result<T, String>> {
    match result {
        Ok(done) => Ok(Ok(done)),
        Err(SqlError::Member(why)) => Ok(Err(why)),
        Err(SqlError::Stopped(stop)) => Err(stop),
    }
}

/// Runs a query that gives one JSON value.
pub fn query<T: DeserializeOwned>(io: &mut Io<'_>, pod: &PodRef, sql: &str) -> Result<T, SqlError> {
    ask(io, Call::Query { pod: pod.clone(), sql: sql.into() })
}

pub fn ask<T: DeserializeOwned>(io: &mut Io<'_>, call: Call) -> Result<T, SqlError> {
    let answer = io.query(call)?.map_err(SqlError::Member)?;
    T::deserialize(answer).map_err(|_| SqlError::Member("PostgreSQL gave an unexpected answer".into()))
}

/// The statements are built only once, as a verifier is slow to make.
pub fn execute(
    io: &mut Io<'_>,
    pod: &PodRef,
    database: &str,
    statements: impl FnOnce() -> Vec<String>,
) -> Result<(), SqlError> {
    let call = || Call::Execute { pod: pod.clone(), database: database.into(), statements: statements() };
    io.command(call)?.map(drop).map_err(SqlError::Member)
}

#[derive(Clone, Copy)]
pub struct Database<'a> {
    pub cluster: &'a Cluster,
    pub members: &'a [Member],
}

impl Database<'_> {
    /// Applies the users, unless this primary has had these already. Returns them once it has.
    pub fn apply_users(
        self,
        io: &mut Io<'_>,
        accounts: &[Account],
        ledger: &mut Ledger,
    ) -> Flow<Result<Vec<UserStatus>, Blocker>> {
        let (Self { cluster, members }, all) = (self, self.cluster.users());
        let Some(leader @ Member { pod: primary, .. }) = Member::primary(members) else {
            return Ok(Err(Blocker::wait("NoPrimary", "no member serves as the primary; see Patroni's log".into())));
        };
        // A standby cluster has its source's users, and cannot be given others.
        match (cluster.spec.followed_repo(), leader.follows_a_repository()) {
            (Some(_), true) => return Ok(Ok(Vec::new())),
            (Some(_), false) => {
                return Ok(Err(Blocker::wait("NotFollowing", format!("pod {} takes writes", primary.name))));
            }
            (None, true) => {
                return Ok(Err(Blocker::wait("Promoting", format!("pod {} is being promoted", primary.name))));
            }
            (None, false) => {}
        }
        let secrets: Vec<_> = accounts.iter().map(|a| (&a.user.name, &a.secret_uid, &a.secret_version)).collect();
        let mut applied = json!([all, secrets, cluster.spec.auto_create_user_schema, primary.uid, cluster.retry]);
        let extensions = extensions::wanted(cluster);
        if !extensions.is_empty() {
            applied = json!([applied, extensions]);
        }
        let digest = Some(json::digest(&applied));
        if ledger.users != digest {
            if let Err(why) = attempt(self.provision(io, primary, accounts))? {
                let message = format!("could not apply the users on pod {}: {why}", primary.name);
                return Ok(Err(Blocker::wait("UsersNotApplied", message)));
            }
            let databases: BTreeSet<&String> = accounts.iter().flat_map(|account| &account.user.databases).collect();
            for (database, name) in databases.into_iter().flat_map(|it| extensions.iter().map(move |name| (it, name))) {
                if let Err(why) = attempt(execute(io, primary, database, || vec![extensions::statement(name)]))? {
                    let message = format!("could not create extension {name:?} in database {database:?}: {why}");
                    let is_stalled = why.contains("is not available") || why.contains("control file");
                    return Ok(Err(Blocker { is_stalled, ..Blocker::wait("ExtensionNotCreated", message) }));
                }
            }
            ledger.users = digest;
        }
        // A user whose Secret is away is still a user.
        let exists = |user: &&User| {
            accounts.iter().any(|account| account.user.name == user.name)
                || cluster.status.users.iter().any(|known| known.name == user.name)
        };
        let status = |user: &User| UserStatus { name: user.name.clone(), secret_name: cluster.user_secret(user) };
        Ok(Ok(all.iter().filter(exists).map(status).collect()))
    }

    fn provision(self, io: &mut Io<'_>, primary: &PodRef, accounts: &[Account]) -> Result<(), SqlError> {
        let all = self.cluster.users();
        let mut catalog: Catalog = query(io, primary, sql::CATALOG)?;
        catalog.users.extend(self.cluster.status.users.iter().map(|user| user.name.clone()));
        execute(io, primary, "postgres", || {
            let verified: Vec<_> =
                accounts.iter().map(|a| (&a.user, verifier(&a.password, a.secret_uid.as_bytes()))).collect();
            sql::for_server(&verified, &all, &catalog)
        })?;

        let users: Vec<_> = accounts.iter().map(|account| &account.user).collect();
        for (database, statements) in sql::for_databases(&users, self.cluster.spec.auto_create_user_schema) {
            execute(io, primary, database, || statements)?;
        }

        let removed = sql::removed(&all, &catalog);
        if removed.is_empty() {
            return Ok(());
        }
        // A replica that cannot be reached doesn't spare the sessions on the others.
        let mut outcome = Ok(());
        for Member { pod, .. } in self.members.iter().filter(|member| member.runs_as_replica()) {
            let ended = attempt(end_sessions(io, pod, &removed))?;
            outcome = outcome.and(ended.map_err(|why| SqlError::Member(format!("replica {}: {why}", pod.name))));
        }
        outcome?;
        execute(io, primary, "postgres", || removed.into_iter().map(sql::let_go).collect())
    }

    /// Members load a new configuration at different times, and publish that they need a restart later still. Until
    /// then the engine sees nothing to do, so each is asked.
    pub fn check_configuration(
        self,
        io: &mut Io<'_>,
        settings: &Settings,
        ledger: &mut Ledger,
    ) -> Flow<Result<(), Unloaded>> {
        let digest = patroni::digest(self.cluster, settings);
        if ledger.configuration.as_ref() == Some(&digest) {
            return Ok(Ok(()));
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
            let loaded: Result<Loaded, String> = attempt(query(io, pod, &question))?;
            // Patroni neither writes nor weighs a configuration that comes while PostgreSQL is starting.
            if loaded
                .as_ref()
                .is_ok_and(|it| it.is_overdue && (it.needs_restart || it.digest.as_ref() != Some(&digest)))
            {
                // A reload that fails is asked for again by the next pass.
                let _ = io.command(|| Call::Reload(pod.clone()))?;
            }
            let why = match loaded {
                Err(error) => format!("cannot be asked for its settings: {error}"),
                Ok(loaded) if loaded.digest.as_ref() != Some(&digest) => {
                    "has not loaded the dynamic configuration; if this lasts, see its log".into()
                }
                Ok(Loaded { needs_restart: true, .. }) => "needs a restart for its settings".into(),
                Ok(Loaded { names, .. }) => {
                    let mut wanted = settings::parameters(&settings.applied);
                    let Some((name, value)) = wanted.find(|(name, _)| is_in_the_file(name) && !names.contains(*name))
                    else {
                        continue;
                    };
                    let why = format!("Patroni drops parameter {name} = {value} as unknown or invalid");
                    return Ok(Err(Unloaded::Dropped(why)));
                }
            };
            return Ok(Err(Unloaded::NotYet(Blocker::wait("Reconfiguring", format!("pod {} {why}", pod.name)))));
        }
        ledger.configuration = Some(digest);
        Ok(Ok(()))
    }

    /// The parameters that need a restart, and that the primary started without. None, if it doesn't answer.
    pub fn primarys_defaults(self, io: &mut Io<'_>) -> Flow<Map<String, Value>> {
        let Some(primary) = Member::primary(self.members) else { return Ok(Map::new()) };
        let question = "SELECT json_object_agg(lower(name), boot_val) FROM pg_settings \
                        WHERE context = 'postmaster' AND source = 'default' AND boot_val IS NOT NULL";
        Ok(attempt(query(io, &primary.pod, question))?.unwrap_or_default())
    }
}

/// Fails until the replica has replayed that these roles cannot log in, as they could connect again.
fn end_sessions(io: &mut Io<'_>, replica: &PodRef, roles: &[&str]) -> Result<(), SqlError> {
    let mut outcome = Ok(());
    for role in roles {
        if !query::<bool>(io, replica, &sql::is_locked_out(role))? {
            outcome = Err(SqlError::Member(format!("it has yet to replay the removal of user {role}")));
        }
        execute(io, replica, "postgres", || vec![sql::end_sessions(role)])?;
    }
    outcome
}
