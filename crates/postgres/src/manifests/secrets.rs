//! The Secrets.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;
use kube_core::DynamicObject;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};
use trueup_api::postgres::User;

use super::{ChildKind, Manifest};
use crate::cluster::{Cluster, PORT};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// A user's Secret has these only with a database or a pooler, and must lose them when that goes.
const OPTIONAL_KEYS: [&str; 7] =
    ["dbname", "uri", "jdbc-uri", "pgbouncer-host", "pgbouncer-port", "pgbouncer-uri", "pgbouncer-jdbc-uri"];

pub fn secret<V: Into<Vec<u8>>>(name: String, data: impl IntoIterator<Item = (String, V)>) -> Manifest {
    let data: BTreeMap<String, ByteString> =
        data.into_iter().map(|(key, value)| (key, ByteString(value.into()))).collect();
    Manifest { kind: ChildKind::Secret, name, body: json!({"data": data}) }
}

/// What a Secret holds under a key, unless that is nothing.
pub fn value(secret: &DynamicObject, key: &str) -> Option<Vec<u8>> {
    ByteString::deserialize(&secret.data["data"][key]).ok().map(|bytes| bytes.0).filter(|bytes| !bytes.is_empty())
}

/// All that a client needs to connect as this user.
pub fn for_user(cluster: &Cluster, user: &User, password: &[u8]) -> Manifest {
    let mut data: Vec<(String, Vec<u8>)> =
        vec![("user".into(), user.name.clone().into()), ("password".into(), password.into())];
    data.extend(user.databases.first().map(|database| ("dbname".into(), database.clone().into())));
    let pooled = cluster.spec.pooler().map(|_| ("pgbouncer-", cluster.host("pgbouncer")));
    for (prefix, host) in [("", cluster.host("primary"))].into_iter().chain(pooled) {
        let mut add = |key: &str, value: String| data.push((format!("{prefix}{key}"), value.into()));
        if let Some(database) = user.databases.first() {
            let [name, password, database] =
                [user.name.as_bytes(), password, database.as_bytes()].map(|text| percent_encode(text, RESERVED));
            add("uri", format!("postgresql://{name}:{password}@{host}:{PORT}/{database}"));
            add("jdbc-uri", format!("jdbc:postgresql://{host}:{PORT}/{database}?user={name}&password={password}"));
        }
        add("host", host);
        add("port", PORT.to_string());
    }
    let mut manifest = secret(cluster.user_secret(user), data);
    for key in OPTIONAL_KEYS {
        if manifest.body["data"].get(key).is_none() {
            manifest.body["data"][key] = Value::Null;
        }
    }
    manifest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_passwords_stay_in_their_place_in_a_uri() {
        let user = json!({"name": "a@b", "databases": ["c/d?host=e"]});
        let cluster = Cluster::example(json!({"users": [user], "proxy": {"pgBouncer": {}}}));
        let mut body = for_user(&cluster, &cluster.users()[0], b"p:&").body;
        body["metadata"] = json!({});
        let stored: DynamicObject = serde_json::from_value(body).unwrap();
        let text = |key| String::from_utf8(value(&stored, key).unwrap()).unwrap();
        assert_eq!(text("uri"), "postgresql://a%40b:p%3A%26@shop-primary.db.svc:5432/c%2Fd%3Fhost%3De");
        assert_eq!([text("user"), text("password"), text("pgbouncer-host")], ["a@b", "p:&", "shop-pgbouncer.db.svc"]);
    }
}
