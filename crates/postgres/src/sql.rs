//! The SQL that makes users and databases. Users' text enters it only as a quoted identifier, and passwords only as
//! verifiers. Every statement is safe to repeat, and none drops anything.

use std::collections::{BTreeMap, BTreeSet};

use postgres_protocol::escape::{escape_identifier as identifier, escape_literal as literal};
use serde::Deserialize;
use trueup_api::postgres::User;

/// These three log in with certificates, so the database holds no password that a lost Secret would take with it.
pub const OPERATOR: &str = "_trueup";
pub const REPLICATOR: &str = "_trueup_replicator";
pub const POOLER: &str = "_trueup_pooler";

/// The role that all users of the spec are members of. It has no rights, and tells who has been taken out.
pub const USERS: &str = "_trueup_user";

/// How the pooler learns a user's verifier.
pub const AUTH_QUERY: &str = "SELECT name, verifier FROM _trueup.login($1)";

/// No name resolves to a user's object, no verifier is logged, and nothing waits for a standby. What a failover loses
/// is applied again.
pub const SESSION: &str = "SET search_path = pg_catalog, pg_temp; SET log_statement = none; \
    SET log_min_duration_statement = -1; SET log_min_duration_sample = -1; SET log_transaction_sample_rate = 0; \
    SET log_min_error_statement = panic; SET pg_stat_statements.track_utility = off; SET pgaudit.log = none; \
    SET synchronous_commit = local; SET default_transaction_read_only = off";

/// Each attribute, and whether a role has it unless the options say otherwise.
const ATTRIBUTES: [(&str, bool); 7] = [
    ("SUPERUSER", false),
    ("CREATEDB", false),
    ("CREATEROLE", false),
    ("INHERIT", true),
    ("LOGIN", true),
    ("REPLICATION", false),
    ("BYPASSRLS", false),
];

/// Asks for the [`Catalog`].
pub const CATALOG: &str = "SELECT json_build_object(\
    'roles', ARRAY(SELECT rolname FROM pg_roles), \
    'logins', ARRAY(SELECT rolname FROM pg_roles WHERE rolcanlogin AND NOT rolsuper), \
    'users', ARRAY(SELECT pg_get_userbyid(member) FROM pg_auth_members WHERE pg_get_userbyid(roleid) = '_trueup_user'), \
    'databases', ARRAY(SELECT datname FROM pg_database), \
    'open', ARRAY(SELECT datname FROM pg_database WHERE has_database_privilege('public', oid, 'CONNECT')))";

/// What the server has already.
#[derive(Default, Deserialize)]
pub struct Catalog {
    roles: BTreeSet<String>,
    /// The ordinary roles that can log in.
    logins: BTreeSet<String>,
    /// The roles that the spec has had.
    pub users: BTreeSet<String>,
    databases: BTreeSet<String>,
    /// The databases that every role may connect to.
    open: BTreeSet<String>,
}

/// Why this user cannot be created as typed.
pub fn check(user: &User) -> Result<(), String> {
    let is_unfit = |name: &str| name.is_empty() || name.len() > 63 || name.contains(|c: char| c.is_ascii_control());
    let name = user.name.as_str();
    let is_reserved =
        ["public", "none", "pgbouncer"].contains(&name) || name.starts_with("pg_") || name.starts_with(OPERATOR);
    if is_unfit(name) || is_reserved {
        return Err(format!("{name:?} cannot be the name of a user"));
    }
    match user
        .databases
        .iter()
        .find(|name| is_unfit(name) || ["template0", "template1", "pgbouncer"].contains(&&***name))
    {
        Some(name) => Err(format!("{name:?} cannot be the name of a database")),
        None => attributes(user).map(drop),
    }
}

/// Every attribute, in our own words, so that one taken out of the options is taken from the role.
fn attributes(user: &User) -> Result<String, String> {
    let (mut held, mut limit) = (ATTRIBUTES, -1);
    let refusal = || format!("the options of user {:?} are not a list of role attributes", user.name);
    let options = user.options.to_ascii_uppercase();
    let mut words = options.split_whitespace();
    while let Some(word) = words.next() {
        if word == "CONNECTION" {
            let number = words.next().filter(|word| *word == "LIMIT").and(words.next());
            limit = number.and_then(|number| number.parse::<i32>().ok()).filter(|n| *n >= -1).ok_or_else(refusal)?;
        } else {
            let name = word.strip_prefix("NO").unwrap_or(word);
            held.iter_mut().find(|(known, _)| *known == name).ok_or_else(refusal)?.1 = name == word;
        }
    }
    let words = held.map(|(name, is_held)| if is_held { name.into() } else { format!("NO{name}") });
    Ok(format!("{} CONNECTION LIMIT {limit}", words.join(" ")))
}

/// What to run in the database `postgres`, a statement at a time, for these users with these verifiers. `all` has
/// those too whose password is not known. A user who fails the [`check`] gets no attributes.
pub fn for_server(users: &[(&User, String)], all: &[User], catalog: &Catalog) -> Vec<String> {
    let roles = [POOLER, USERS].into_iter().chain(users.iter().map(|(user, _)| user.name.as_str()));
    let missing = roles.filter(|role| !catalog.roles.contains(*role));
    let mut statements: Vec<String> = missing.map(|role| format!("CREATE ROLE {}", identifier(role))).collect();
    // Before any user can get there and take the schema's name.
    statements.push(pooler_login());

    let databases: BTreeSet<&String> = users.iter().flat_map(|(user, _)| &user.databases).collect();
    let missing = databases.iter().filter(|database| !catalog.databases.contains(**database));
    statements.extend(missing.map(|database| format!("CREATE DATABASE {} OWNER postgres", identifier(database))));
    for (user, verifier) in users {
        let role = identifier(&user.name);
        // Patroni needs the role `postgres` as it is.
        let attributes = attributes(user).ok().filter(|_| user.name != "postgres").unwrap_or_default();
        statements.push(format!(
            "ALTER ROLE {role} WITH {attributes} PASSWORD {}; GRANT {USERS} TO {role}",
            literal(verifier)
        ));
        let grant = |database: &String| format!("GRANT ALL ON DATABASE {} TO {role}", identifier(database));
        statements.extend(user.databases.iter().map(grant));
        let own = |database: &String| format!("ALTER DATABASE {} OWNER TO {role}", identifier(database));
        statements.extend(user.databases.iter().filter(|_| user.owner).map(own));
    }
    // The members and the pooler log in to that one.
    let private = databases.into_iter().filter(|database| *database != "postgres");
    statements.extend(private.map(|database| keep_others_out(database, all, catalog)));
    statements.extend(removed(all, catalog).into_iter().flat_map(lock_out));
    statements
}

/// The roles that the spec has had, and that are still to be [let go](let_go).
pub fn removed<'a>(all: &[User], catalog: &'a Catalog) -> Vec<&'a str> {
    let is_removed = |role: &&String| !role.starts_with(OPERATOR) && all.iter().all(|user| user.name != **role);
    catalog.users.intersection(&catalog.roles).filter(is_removed).map(String::as_str).collect()
}

/// Of the spec's users, only those that list a database may connect to it. Roles that were made with SQL while it was
/// open to all keep their way in.
fn keep_others_out(database: &String, users: &[User], catalog: &Catalog) -> String {
    let name = identifier(database);
    let is_foreign = |role: &&String| {
        !role.starts_with(OPERATOR) && !catalog.users.contains(*role) && users.iter().all(|user| user.name != **role)
    };
    let foreign = catalog.logins.iter().filter(is_foreign).filter(|_| catalog.open.contains(database));
    let others = users.iter().filter(|user| !user.databases.contains(database) && user.name != "postgres");
    let others = others.filter(|user| catalog.roles.contains(&user.name)).map(|user| identifier(&user.name));
    let revoke = ["PUBLIC".into()].into_iter().chain(others).collect::<Vec<_>>().join(", ");
    let grants = foreign.map(|role| format!("GRANT CONNECT ON DATABASE {name} TO {}", identifier(role)));
    grants.chain([format!("REVOKE CONNECT ON DATABASE {name} FROM {revoke} CASCADE")]).collect::<Vec<_>>().join("; ")
}

fn lock_out(name: &str) -> [String; 2] {
    // Patroni logs in as that one, over the socket.
    let change = if name == "postgres" { "PASSWORD NULL" } else { "NOLOGIN" };
    [format!("ALTER ROLE {} {change}", identifier(name)), end_sessions(name)]
}

/// Asks a replica whether it has replayed the [`lock_out`].
pub fn is_locked_out(name: &str) -> String {
    let way_in = if name == "postgres" { "rolpassword IS NOT NULL" } else { "rolcanlogin" };
    format!("SELECT to_json(NOT EXISTS (SELECT FROM pg_authid WHERE rolname = {} AND {way_in}))", literal(name))
}

pub fn end_sessions(name: &str) -> String {
    format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = {} AND client_addr IS NOT NULL",
        literal(name)
    )
}

/// Once this is done the role is no longer ours, so it can be let in again with SQL.
pub fn let_go(name: &str) -> String {
    format!("REVOKE {USERS} FROM {}", identifier(name))
}

/// What to run in each of the users' databases.
pub fn for_databases<'a>(users: &[&'a User], with_schemas: bool) -> BTreeMap<&'a str, Vec<String>> {
    let mut statements: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for user in users {
        let role = identifier(&user.name);
        let schema = with_schemas.then(|| format!("CREATE SCHEMA IF NOT EXISTS AUTHORIZATION {role}"));
        let public = user.grant_public_schema_access.then(|| format!("GRANT ALL ON SCHEMA public TO {role}"));
        for database in &user.databases {
            statements.entry(database).or_default().extend(schema.iter().chain(&public).cloned());
        }
    }
    statements
}

/// The pooler sees the verifiers of ordinary users only. It is one transaction, so the function is never public.
fn pooler_login() -> String {
    format!(
        "ALTER ROLE {POOLER} LOGIN; \
         CREATE SCHEMA IF NOT EXISTS _trueup; \
         CREATE OR REPLACE FUNCTION _trueup.login(text) RETURNS TABLE (name text, verifier text) \
           LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp \
           AS $$ SELECT rolname::text, rolpassword FROM pg_authid \
                 WHERE rolname::text = $1 AND rolcanlogin AND NOT rolsuper AND NOT rolreplication \
                   AND rolpassword IS NOT NULL AND coalesce(rolvaliduntil > now(), true) $$; \
         REVOKE ALL ON FUNCTION _trueup.login FROM PUBLIC; \
         GRANT USAGE ON SCHEMA _trueup TO {POOLER}; \
         GRANT EXECUTE ON FUNCTION _trueup.login TO {POOLER}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn user(name: &str, database: &str, options: &str) -> User {
        User { name: name.into(), databases: vec![database.into()], options: options.into(), ..User::default() }
    }

    #[test]
    fn names_stay_names_and_what_exists_is_not_created() {
        let user = user(r#"a"; DROP ROLE b; --"#, r#"it's "x""#, "");
        let (role, database) = (r#""a""; DROP ROLE b; --""#, r#""it's ""x""""#);
        let catalog = Catalog { roles: [POOLER.into(), USERS.into()].into(), ..Catalog::default() };
        let all = [user.clone()];
        let statements = for_server(&[(&user, "SCRAM".into())], &all, &catalog);
        assert_eq!(statements[0], format!("CREATE ROLE {role}"));
        assert_eq!(statements[2], format!("CREATE DATABASE {database} OWNER postgres"));
        assert_eq!(statements[4], format!("GRANT ALL ON DATABASE {database} TO {role}"));

        let catalog = Catalog {
            roles: [POOLER.into(), USERS.into(), user.name.clone()].into(),
            databases: user.databases.iter().cloned().collect(),
            ..Catalog::default()
        };
        let again = for_server(&[(&user, "SCRAM".into())], &all, &catalog);
        assert_eq!(again, [1, 3, 4, 5].map(|position| statements[position].clone()));
    }

    #[test]
    fn only_a_removed_user_is_locked_out_and_only_the_specs_users_lose_a_database() {
        let names = |names: &[&str]| names.iter().map(ToString::to_string).collect::<BTreeSet<_>>();
        let roles = names(&["a", "waiting", "gone", "by hand", POOLER]);
        let users = names(&["a", "waiting", "gone", "dropped"]);
        let catalog = Catalog { logins: roles.clone(), roles, users, databases: names(&["x"]), open: names(&["x"]) };
        let all = [user("a", "x", ""), user("waiting", "y", "")];
        let statements = for_server(&[(&all[0], "SCRAM".into())], &all, &catalog);
        let access = r#"GRANT CONNECT ON DATABASE "x" TO "by hand"; REVOKE CONNECT ON DATABASE "x" FROM PUBLIC, "waiting" CASCADE"#;
        assert_eq!(statements[statements.len() - 3..], [&[access.to_owned()], &lock_out("gone")[..]].concat());
        assert_eq!(removed(&all, &catalog), ["gone"]);
    }

    #[test]
    fn options_name_every_attribute_and_nothing_else() {
        assert_eq!(
            attributes(&user("a", "b", "createdb  NoLogin connection limit 5")).unwrap(),
            "NOSUPERUSER CREATEDB NOCREATEROLE INHERIT NOLOGIN NOREPLICATION NOBYPASSRLS CONNECTION LIMIT 5"
        );
        for options in [
            "LOGIN; DROP ROLE b",
            "LOGIN --",
            "PASSWORD 'x'",
            "CONNECTION LIMIT",
            "CONNECTION LIMIT -2",
            "IN ROLE x",
            "NO",
        ] {
            assert!(check(&user("a", "b", options)).is_err(), "{options}");
        }
    }

    #[test]
    fn a_name_that_postgresql_would_change_or_that_is_ours_is_refused() {
        let long = "ż".repeat(32);
        for (role, database) in
            [(&*long, "b"), ("a", &long), ("a\0", "b"), (POOLER, "b"), ("pg_x", "b"), ("a", "template1")]
        {
            assert!(check(&user(role, database, "")).is_err(), "{role} {database}");
        }
    }
}
