//! A cluster's roles and databases.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::{patterns::DNS_NAME, schema::is_default};

const OPTIONS: &str = "(?i)^ *(((NO)?(SUPERUSER|CREATEDB|CREATEROLE|INHERIT|LOGIN|REPLICATION|BYPASSRLS)\
                       |CONNECTION +LIMIT +(-1|[0-9]{1,9}))( +|$))*$";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": "self.name != 'postgres' || !has(self.options)",
    "message": "the user postgres takes no options",
}]))]
pub struct User {
    /// The role's name, exactly as typed.
    #[schemars(schema_with = "role_schema")]
    pub name: String,

    /// Databases to create, exactly as typed. The user is granted all privileges on each, and only users that list a
    /// database may connect to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "databases_schema")]
    pub databases: Vec<String>,

    /// Make the user the owner of their databases, which otherwise belong to postgres. Taking this out changes nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owner: bool,

    /// Role attributes, such as `CREATEDB CONNECTION LIMIT 10`. One that is left out is taken away.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(max = 200), extend("x-kubernetes-validations" = [{
        "rule": format!("self.matches('{OPTIONS}')"),
        "message": "only SUPERUSER, CREATEDB, CREATEROLE, INHERIT, LOGIN, REPLICATION, BYPASSRLS, their NO forms \
                    and CONNECTION LIMIT are accepted",
    }]))]
    pub options: String,

    /// A Secret of yours with a `password`, which is waited for and only read. Without this, trueup makes
    /// CLUSTER-pguser-NAME; status.users tells.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), regex(pattern = DNS_NAME))]
    pub secret_name: Option<String>,

    /// Let the user create objects in the schema `public` of their databases.
    #[serde(default, skip_serializing_if = "is_default")]
    pub grant_public_schema_access: bool,
}

fn name_schema(is_reserved: &str, reserved: &str) -> Schema {
    json_schema!({
        "type": "string",
        "minLength": 1,
        "maxLength": 63,
        "pattern": r"^[^\x00-\x1f\x7f]*$",
        "x-kubernetes-validations": [
            {"rule": "size(bytes(self)) <= 63", "message": "PostgreSQL would cut a name of more than 63 bytes short"},
            {"rule": format!("!({is_reserved})"), "message": format!("{reserved} are reserved")},
        ],
    })
}

fn role_schema(_: &mut SchemaGenerator) -> Schema {
    name_schema(
        "self in ['public', 'none', 'pgbouncer'] || self.startsWith('pg_') || self.startsWith('_trueup')",
        "public, none, pgbouncer and names that start with pg_ or _trueup",
    )
}

fn databases_schema(_: &mut SchemaGenerator) -> Schema {
    let name = name_schema("self in ['template0', 'template1', 'pgbouncer']", "template0, template1 and pgbouncer");
    json_schema!({"type": "array", "maxItems": 100, "items": name})
}
