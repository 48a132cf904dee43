//! The extensions that the spec asks for.

use postgres_protocol::escape::escape_identifier as identifier;
use serde_json::{Value, json};
use trueup_reconcile::json::merge;

use crate::{cluster::Cluster, settings};

/// Percona's operator calls these otherwise than PostgreSQL does.
const ALIASES: [(&str, &str); 2] = [("pg_audit", "pgaudit"), ("pgvector", "vector")];
/// These can be created, but do nothing or fail unless they were loaded at the start.
const PRELOADED: [&str; 4] = ["pg_stat_monitor", "pg_stat_statements", "pgaudit", "timescaledb"];

pub fn wanted(cluster: &Cluster) -> Vec<&str> {
    let enabled = cluster.spec.extensions.iter().filter(|(_, switch)| switch.enabled).map(|(name, _)| name.as_str());
    enabled.map(|name| ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, real)| real)).collect()
}

/// Adds their libraries to the spec's part of the dynamic configuration.
pub fn configure(cluster: &Cluster, config: &mut Value) {
    let own = config.pointer("/postgresql/parameters/shared_preload_libraries").map(settings::text).unwrap_or_default();
    let mut libraries: Vec<&str> = own.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    let missing: Vec<&str> =
        wanted(cluster).into_iter().filter(|it| PRELOADED.contains(it) && !libraries.contains(it)).collect();
    if !missing.is_empty() {
        libraries.extend(missing);
        merge(config, json!({"postgresql": {"parameters": {"shared_preload_libraries": libraries.join(",")}}}));
    }
}

/// It is one transaction, so only these go to the schema `public`.
pub fn statement(name: &str) -> String {
    let name = identifier(name);
    format!(
        "SET LOCAL search_path = public; CREATE EXTENSION IF NOT EXISTS {name} CASCADE; ALTER EXTENSION {name} UPDATE"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_added_once_to_the_users_own() {
        let on = json!({"enabled": true});
        let extensions =
            json!({"pg_audit": on, "pg_stat_statements": on, "pg_trgm": on, "timescaledb": {"enabled": false}});
        let mut config = json!({"postgresql": {"parameters": {"shared_preload_libraries": "a, pg_stat_statements"}}});
        configure(&Cluster::example(json!({"extensions": extensions})), &mut config);
        assert_eq!(config["postgresql"]["parameters"]["shared_preload_libraries"], "a,pg_stat_statements,pgaudit");
    }
}
