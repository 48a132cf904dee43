//! The versions of a driver's Secrets, for the status to say which it was checked with.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use trueup_api::SecretStatus;
use trueup_drivers::Contact;

use crate::{Kube, engine::Reading};

/// Read before any call, so that none uses an older Secret than is recorded. One that cannot be read is left out, and
/// the driver's check says why.
pub async fn versions(kube: &Kube, reading: &Reading, contacts: &[Contact]) -> Vec<SecretStatus> {
    let namespace = reading.assignment.owner.namespace().unwrap_or_default();
    let names: BTreeSet<&String> = contacts.iter().flat_map(Contact::secrets).collect();
    let (api, mut versions) = (kube.api::<Secret>(&namespace), Vec::new());
    for name in names {
        if let Ok(secret) = kube.send(format!("read Secret {name}"), api.get_metadata_opt(name)).await {
            let resource_version = secret.and_then(|secret| secret.metadata.resource_version);
            versions.push(SecretStatus { name: name.clone(), resource_version });
        }
    }
    versions
}
