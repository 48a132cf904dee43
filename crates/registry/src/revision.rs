//! A revision: all that it takes to run the registry in one configuration, with or without the spec that asked for it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trueup_api::StorageStatus;

use crate::{
    RegistryObservation, RegistrySettings,
    backend::{KEY_FILE, StorageBackend},
    config::{self, CONFIG_FILE, PASSWORD_FILE},
    deployment,
    identity::Identity,
    names::{CLAIM, REVISION},
    observation::{encode, items, name_of, secret_key, text},
    outcome::flag,
};

const RECORD: &str = "revision.json";

#[derive(Clone)]
pub struct Revision {
    /// Of its Secret too. It holds the digest of `record`, so whoever can edit the Secret cannot change what runs.
    pub name: String,
    pub content: Content,
    record: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Content {
    pub storage: StorageStatus,
    pub identity: Identity,
    pub claim: Option<String>,
    /// The configuration without its secrets. A revision that Kyma's operator installed has none.
    pub public_config: Option<String>,
    files: BTreeMap<String, String>,
    deployment: Value,
}

impl Revision {
    pub fn wanted(
        observation: &RegistryObservation,
        settings: &RegistrySettings,
        backend: StorageBackend,
        identity: Identity,
    ) -> Self {
        let public = config::public(&observation.resource.spec, &backend);
        let public_config = Some(config::to_yaml(&public));
        let config = config::to_yaml(&config::with_secrets(public, &backend, &identity.http_secret));
        let mut files = BTreeMap::from([(CONFIG_FILE.into(), config), (PASSWORD_FILE.into(), identity.htpasswd())]);
        files.extend(backend.key_file.clone().map(|key| (KEY_FILE.into(), key)));
        let deployment = deployment::spec(&settings.image, &backend, files.keys(), observation.has_priority_class);
        Self::of(Content { storage: backend.status, identity, claim: backend.claim, public_config, files, deployment })
    }

    /// What Kyma's operator left running. Its status may name a back end that it never installed, so the pods decide.
    pub fn inherited(live: &Value, claimed: StorageStatus, identity: Identity) -> Self {
        let pod = &live["spec"]["template"]["spec"];
        let claim =
            items(&pod["volumes"]).iter().find_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str());
        let (storage, pvc) = match claim {
            Some(claim) if claim != CLAIM.name || claim == claimed.pvc => ("pvc".into(), claim.into()),
            None if uses_store(pod) => (claimed.storage, String::new()),
            _ => ("filesystem".into(), String::new()),
        };
        Self::of(Content {
            storage: StorageStatus { storage, pvc, delete_enabled: flag(claimed.delete_enabled == "True") },
            identity,
            claim: claim.map(Into::into),
            public_config: None,
            files: BTreeMap::new(),
            deployment: live["spec"].clone(),
        })
    }

    /// The revision that this Secret holds, if it is intact.
    pub fn stored_in(secret: &Value) -> Option<Self> {
        let record = secret_key(secret, RECORD).filter(|record| name_for(record) == name_of(secret))?;
        Some(Self { name: name_of(secret).into(), content: serde_json::from_str(&record).ok()?, record })
    }

    fn of(content: Content) -> Self {
        let record = json!(content).to_string();
        Self { name: name_for(&record), content, record }
    }

    pub fn is_inherited(&self) -> bool {
        self.content.public_config.is_none()
    }

    /// Whether the two differ in nothing but the pod templates of two versions of trueup.
    pub fn asks_the_same_as(&self, other: &Self) -> bool {
        let (one, other) = (&self.content, &other.content);
        (&one.storage, &one.claim, &one.files) == (&other.storage, &other.claim, &other.files)
            && deployment::choices(&one.deployment) == deployment::choices(&other.deployment)
    }

    fn config(&self) -> Option<Value> {
        serde_saphyr::from_str(self.content.public_config.as_ref()?).ok()
    }

    pub fn is_read_only(&self) -> bool {
        self.config().is_some_and(|config| config::is_read_only(&config))
    }

    fn approach(&self) -> Option<Value> {
        Some(config::approach(&serde_saphyr::from_str(self.content.files.get(CONFIG_FILE)?).ok()?))
    }

    /// What its storage checks write. Only this installation does, and only in this store.
    pub fn mark(&self) -> String {
        let location = self.config().map(|config| config::location(&config));
        let store = json!([self.content.identity.http_secret, location, self.approach()]);
        format!("trueup checks that this registry can use its store: {}", short_digest(&store.to_string()))
    }

    /// Whether the two are known to use one claim, bucket or container.
    pub fn has_the_store_of(&self, other: &Self) -> bool {
        self.names_the_store_of(other) && (self.content.claim.is_some() || self.approach() == other.approach())
    }

    /// Whether the two call their stores by one name, which may mean another bucket to each.
    pub fn names_the_store_of(&self, other: &Self) -> bool {
        match (&self.content.claim, &other.content.claim) {
            (None, None) => self
                .config()
                .zip(other.config())
                .is_some_and(|(one, other)| config::location(&one) == config::location(&other)),
            (one, other) => one == other,
        }
    }

    /// On Azure, distribution 2 and 3 give blobs different names, and an image's own name doesn't tell its version.
    fn may_differ_in_layout_from(&self, other: &Self) -> bool {
        self.content.storage.storage == "azure"
            && deployment::image(&self.content.deployment) != deployment::image(&other.content.deployment)
    }

    /// Whether a push to either is known to show in the other.
    pub fn sees_the_images_of(&self, other: &Self) -> bool {
        self.has_the_store_of(other) && !self.may_differ_in_layout_from(other)
    }

    pub fn is_exclusive(&self) -> bool {
        deployment::is_exclusive(&self.content.deployment)
    }

    pub fn is_volatile(&self) -> bool {
        is_volatile(&self.content.deployment)
    }

    pub fn has_managed_claim(&self) -> bool {
        self.content.claim.as_deref() == Some(CLAIM.name) && self.content.storage.pvc.is_empty()
    }

    pub fn secret_data(&self) -> Value {
        let files = self.content.files.iter().map(|(file, text)| (file.as_str(), text));
        files.chain([(RECORD, &self.record)]).map(|(key, text)| (key, encode(text))).collect()
    }

    pub fn deployment_spec(&self) -> Value {
        let mut spec = self.content.deployment.clone();
        if let Some(name) = spec.pointer_mut(deployment::SECRET_NAME).filter(|_| !self.is_inherited()) {
            *name = self.name.as_str().into();
        }
        spec
    }
}

/// Whether a Deployment with this spec keeps its images in an emptyDir, which Kyma's operator falls back on.
pub fn is_volatile(spec: &Value) -> bool {
    let pod = &spec["template"]["spec"];
    let is_scratch = |volume: &Value| volume["name"] == "data" && volume["emptyDir"].is_object();
    items(&pod["volumes"]).iter().any(is_scratch) && !uses_store(pod)
}

/// Whether a pod of Kyma's is set up for an object store.
fn uses_store(pod: &Value) -> bool {
    items(&pod["containers"]).iter().flat_map(|container| items(&container["env"])).any(|variable| {
        let setting = text(&variable["name"]).strip_prefix("REGISTRY_STORAGE_").unwrap_or_default();
        ["S3_", "AZURE_", "GCS_"].iter().any(|driver| setting.starts_with(driver))
    })
}

/// The revisions' Secrets, intact or not.
pub fn secrets(observation: &RegistryObservation) -> impl Iterator<Item = &Value> {
    let is_revision =
        |object: &&Value| object["kind"] == "Secret" && object["metadata"]["labels"][REVISION].is_string();
    observation.objects.iter().filter(is_revision)
}

/// The record holds random secrets, so its digest gives away none of the others.
fn name_for(record: &str) -> String {
    format!("dockerregistry-{}", short_digest(record))
}

pub fn short_digest(text: &str) -> String {
    trueup_reconcile::json::sha256(text)[..20].into()
}
