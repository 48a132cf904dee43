//! PostgreSQL's parameters within a dynamic configuration.

use serde_json::{Value, json};

use crate::cluster::KEYS;

pub fn parameters(config: &Value) -> impl Iterator<Item = (&String, &Value)> {
    config["postgresql"]["parameters"].as_object().into_iter().flatten()
}

/// A setting's value, as a file of PostgreSQL's would have it.
pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// What the cluster cannot work without.
pub fn fixed_parameters() -> Value {
    json!({
        "password_encryption": "scram-sha-256",
        "ssl": "on",
        "ssl_ca_file": format!("{KEYS}/ca.crt"),
        "ssl_cert_file": format!("{KEYS}/server.crt"),
        "ssl_key_file": format!("{KEYS}/server.key"),
        "unix_socket_directories": "/tmp",
    })
}
