//! The registry's configuration file, in keys that distribution 2.8 and 3 both take.
//!
//! Everything is in the file, and nothing in the environment: the registry parses each variable as YAML, so a key such
//! as `a: b` or `0123` would not stay text there.

use serde_json::{Value, json};
use trueup_api::{DockerRegistrySpec, LogFormat};

use crate::{
    backend::{CONFIG_FOLDER, StorageBackend},
    names::{METRICS_PORT, PORT},
};

pub const CONFIG_FILE: &str = "config.yml";
pub const PASSWORD_FILE: &str = "htpasswd";

const CHECK_INTERVAL_SECONDS: u32 = 5;
const CHECK_THRESHOLD: u32 = 2;

/// The file without its secrets.
pub fn public(spec: &DockerRegistrySpec, backend: &StorageBackend) -> Value {
    let logging = &spec.logging;
    let mut config = json!({
        "version": "0.1",
        "log": {
            "level": logging.level,
            "formatter": if logging.format == LogFormat::Json { "json" } else { "text" },
            "accesslog": {"disabled": !logging.access_log_enabled},
            "fields": {"service": "registry"},
        },
        "storage": {
            backend.driver: backend.parameters,
            "delete": {"enabled": spec.storage.delete_enabled},
            "cache": {"blobdescriptor": "inmemory"},
        },
        "auth": {"htpasswd": {"realm": "Registry Realm", "path": format!("{CONFIG_FOLDER}/{PASSWORD_FILE}")}},
        "http": {
            "addr": format!(":{PORT}"),
            "draintimeout": "20s",
            "headers": {"X-Content-Type-Options": ["nosniff"]},
            "debug": {"addr": format!(":{METRICS_PORT}"), "prometheus": {"enabled": true, "path": "/metrics"}},
        },
        "health": {"storagedriver": {
            "enabled": true,
            "interval": format!("{CHECK_INTERVAL_SECONDS}s"),
            "threshold": CHECK_THRESHOLD,
        }},
    });
    if spec.storage.read_only {
        config["storage"]["maintenance"] = json!({"readonly": {"enabled": true}, "uploadpurging": {"enabled": false}});
    }
    if let Some(endpoint) = &backend.endpoint {
        // The storage check has no timeout, so it takes minutes to notice an address that never answers.
        config["health"]["tcp"] =
            json!([{"addr": endpoint, "timeout": "3s", "interval": "3s", "threshold": CHECK_THRESHOLD}]);
        // Such a store may be reachable from pods alone, and a node could not follow a redirect to it.
        config["storage"]["redirect"] = json!({"disable": true});
    }
    config
}

pub fn is_read_only(config: &Value) -> bool {
    config["storage"]["maintenance"]["readonly"]["enabled"] == true
}

/// The settings that say which object store holds the images, as opposed to how it is reached.
pub fn location(config: &Value) -> Value {
    let settings =
        ["s3/bucket", "s3/regionendpoint", "azure/accountname", "azure/container", "gcs/bucket", "gcs/rootdirectory"];
    json!(settings.map(|setting| config.pointer(&format!("/storage/{setting}"))))
}

/// The settings under which one [`location`] may be another bucket, from a file that has its secrets.
///
/// A name means one account on Azure and one bucket on Google Cloud, whatever the key. At Amazon it means one bucket in
/// each partition, such as China's, and the region tells the partition. Other stores may have names for each tenant, as
/// Ceph does, or answer for another bucket on another port or in another style of address.
pub fn approach(config: &Value) -> Value {
    let s3 = &config["storage"]["s3"];
    let settings: &[&str] =
        if s3["regionendpoint"].is_null() { &["region"] } else { &["region", "accesskey", "secure", "forcepathstyle"] };
    settings.iter().map(|setting| s3[setting].clone()).collect()
}

pub fn with_secrets(mut config: Value, backend: &StorageBackend, http_secret: &str) -> Value {
    config["http"]["secret"] = http_secret.into();
    for (parameter, value) in &backend.keys {
        config["storage"][backend.driver][parameter] = value.as_str().into();
    }
    config
}

/// JSON is YAML in which every string is quoted, except that YAML forbids or folds some characters that JSON allows.
pub fn to_yaml(config: &Value) -> String {
    let escaped = |c: char| if c <= '~' { c.to_string() } else { format!("\\U{:08X}", u32::from(c)) };
    format!("{config:#}\n").chars().map(escaped).collect()
}
