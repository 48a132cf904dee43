//! PostgreSQL: the roles and databases that statements make, and the answers to queries. Replicas replay at once.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use trueup_plan::PodRef;

use crate::{
    api::name,
    collations::version_in,
    kubernetes::is_ready,
    patroni::{leads, loaded, published, streams},
    world::World,
};

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Database {
    pub roles: BTreeMap<String, Role>,
    pub databases: BTreeSet<String>,
    /// The version of the collation that its indexes were built with, if they have one.
    pub sorted_by: Option<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Role {
    pub can_log_in: bool,
    /// Whether it is in the role that marks the spec's users.
    pub is_user: bool,
    pub verifier: String,
}

impl World {
    pub fn query(&self, pod: &PodRef, sql: &str) -> Result<Value, String> {
        let (server, Database { roles, databases, sorted_by }) = (self.connect(pod)?, &self.database);
        let roles_that = |holds: fn(&Role) -> bool| -> Vec<&String> {
            roles.iter().filter(|(_, role)| holds(role)).map(|(name, _)| name).collect()
        };
        Ok(if sql.contains("report.json") {
            self.report_of(&server)
        } else if sql.contains("pg_switch_wal") {
            json!("a segment")
        } else if sql.contains("archive_status") {
            json!(true)
        } else if sql.contains("pg_stat_replication") {
            let replicas = self.members().into_iter().filter(|pod| streams(pod));
            replicas.map(|pod| (name(&pod).to_owned(), json!({"streams": true, "lag": 0}))).collect()
        } else if sql.contains("pg_auth_members") {
            let (logins, users) = (roles_that(|role| role.can_log_in), roles_that(|role| role.is_user));
            json!({"roles": roles_that(|_| true), "logins": logins, "users": users, "databases": databases, "open": []})
        } else if sql.contains("pg_authid") {
            json!(!roles[sql.split('\'').nth(1).unwrap()].can_log_in)
        } else if sql.contains("pg_file_settings") {
            let parameters = loaded(&server);
            json!({
                "digest": parameters["trueup.configuration"],
                "needs_restart": published(&server)["pending_restart"],
                "is_overdue": false,
                "names": parameters.as_object().unwrap().keys().collect::<Vec<_>>(),
            })
        } else if sql.contains("datallowconn") {
            json!(["postgres"])
        } else if sql.contains("pg_collation") {
            let actual = version_in(&server);
            let used =
                sorted_by.map(|it| json!({"provider": "libc", "locale": "en_US", "version": it, "actual": actual}));
            json!({"hasChanged": sorted_by.is_some_and(|it| it != actual), "used": used.as_slice()})
        } else if sql.contains("boot_val") {
            json!({})
        } else {
            panic!("this query is not simulated: {sql}")
        })
    }

    /// Grants on databases and schemas are accepted, and not kept.
    pub fn execute(&mut self, pod: &PodRef, database: &str, statement: &str) -> Result<(), String> {
        let server = self.connect(pod)?;
        let Database { roles, databases, sorted_by } = &mut self.database;
        assert!(leads(&server) || statement.starts_with("SELECT"), "a replica was sent: {statement}");
        assert!(database == "postgres" || databases.contains(database), "there is no database {database}");
        let subject = statement.split('"').nth(1).unwrap_or_default();
        if statement.starts_with("CREATE ROLE") {
            assert!(roles.insert(subject.into(), Role::default()).is_none(), "role {subject} exists already");
        } else if statement.starts_with("CREATE DATABASE") {
            assert!(databases.insert(subject.into()), "database {subject} exists already");
        } else if statement.starts_with("ALTER ROLE \"") {
            let role = roles.get_mut(subject).unwrap();
            role.can_log_in = !statement.contains("NOLOGIN");
            role.is_user |= statement.contains("GRANT _trueup_user");
            if let Some(verifier) = statement.split('\'').nth(1) {
                role.verifier = verifier.into();
            }
        } else if statement.starts_with("UPDATE pg_collation SET collversion = 'mixed'") {
            *sorted_by = Some("mixed");
        } else if statement.starts_with("REVOKE _trueup_user") {
            roles.get_mut(subject).unwrap().is_user = false;
        }
        Ok(())
    }

    fn connect(&self, pod: &PodRef) -> Result<std::sync::Arc<Value>, String> {
        self.api.get("Secret", "shop-system").ok_or("the system Secret is missing")?;
        let live = self.api.get("Pod", &pod.name).filter(|live| live["metadata"]["uid"] == pod.uid && is_ready(live));
        live.ok_or_else(|| "connection refused".into())
    }
}
