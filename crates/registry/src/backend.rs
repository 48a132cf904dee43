//! Where the images go: from `spec.storage` and what it refers to, to a back end that can be tried.

use http::Uri;
use serde_json::{Value, json};
use trueup_api::{GcsStorage, RegistryStorage, S3Storage, StorageStatus};

use crate::{
    RegistryObservation,
    names::{self, CLAIM, Id, is_dns_name},
    observation::{decode, items, name_of, secret_key},
    outcome::flag,
};

pub const DATA_FOLDER: &str = "/var/lib/registry";
pub const CONFIG_FOLDER: &str = "/etc/distribution";
pub const KEY_FILE: &str = "keyfile.json";
const GCS_CHUNK: i64 = 256 * 1024;

#[derive(Default)]
pub struct StorageBackend {
    pub status: StorageStatus,
    /// The name of distribution's storage driver.
    pub driver: &'static str,
    pub parameters: Value,
    /// The parameters that are secret.
    pub keys: Vec<(&'static str, String)>,
    pub key_file: Option<String>,
    /// The host and port of a store that the user named.
    pub endpoint: Option<String>,
    pub claim: Option<String>,
    /// Whether only one node at a time can use it.
    pub is_exclusive: bool,
}

/// The Secrets and claims that the spec names.
pub fn references(storage: &RegistryStorage) -> Vec<Id<'_>> {
    let secrets = [
        storage.azure.as_ref().map(|azure| &azure.secret_name),
        storage.s3.as_ref().map(|s3| &s3.secret_name),
        storage.gcs.as_ref().map(|gcs| &gcs.secret_name),
        storage.btp_object_store.as_ref().map(|btp| &btp.secret_name),
    ];
    let secrets = secrets.into_iter().flatten().map(|name| names::secret(name));
    secrets.chain(storage.pvc.iter().map(|pvc| names::claim(&pvc.name))).filter(|id| is_dns_name(id.name)).collect()
}

/// The back end, or why the spec cannot work.
pub fn resolve(observation: &RegistryObservation) -> Result<StorageBackend, String> {
    let RegistryStorage { delete_enabled, azure, s3, gcs, btp_object_store, pvc, .. } =
        &observation.resource.spec.storage;
    let keys = |field, name| Keys::find(observation, field, name);
    let mut chosen: Vec<_> = [
        azure.as_ref().map(|azure| ("azure", keys("azure", &azure.secret_name).and_then(on_azure))),
        s3.as_ref().map(|s3| ("s3", keys("s3", &s3.secret_name).and_then(|keys| on_s3(s3, keys)))),
        gcs.as_ref().map(|gcs| ("gcs", keys("gcs", &gcs.secret_name).and_then(|keys| on_gcs(gcs, keys)))),
        btp_object_store
            .as_ref()
            .map(|btp| ("btpObjectStore", keys("btpObjectStore", &btp.secret_name).and_then(on_btp))),
        pvc.as_ref().map(|pvc| ("pvc", on_users_claim(observation, &pvc.name))),
    ]
    .into_iter()
    .flatten()
    .collect();
    if chosen.len() > 1 {
        let fields: Vec<_> = chosen.iter().map(|(field, _)| *field).collect();
        return Err(format!("only one storage back end may be set, and spec.storage has {}", fields.join(" and ")));
    }
    let mut backend = match chosen.pop() {
        Some((_, backend)) => backend?,
        None => on_claim(CLAIM.name, observation.find(CLAIM))?.called("filesystem"),
    };
    backend.status.delete_enabled = flag(*delete_enabled);
    Ok(backend)
}

impl StorageBackend {
    fn called(mut self, name: &str) -> Self {
        self.status.storage = name.into();
        self
    }
}

/// The user's Secret. Keys are never optional: without them a driver would act with the node's own cloud identity.
#[derive(Clone, Copy)]
struct Keys<'a>(&'a Value);

impl<'a> Keys<'a> {
    fn find(observation: &'a RegistryObservation, field: &str, name: &str) -> Result<Self, String> {
        if !is_dns_name(name) {
            return Err(format!("spec.storage.{field}.secretName must name a Secret, and is {name:?}"));
        }
        let missing = || format!("Secret {name} not found in namespace {}; create it", observation.namespace());
        observation.find(names::secret(name)).map(Self).ok_or_else(missing)
    }

    fn get(self, key: &str) -> Result<String, String> {
        secret_key(self.0, key).ok_or_else(|| format!("Secret {} has no text under the key {key}", name_of(self.0)))
    }

    fn google_key(self, key: &str, unwrap: fn(&str) -> Option<String>) -> Result<String, String> {
        let is_json = |text: &String| serde_json::from_str::<Value>(text).is_ok_and(|json| json.is_object());
        let malformed = || format!("the key {key} of Secret {} is not a service account's JSON key", name_of(self.0));
        unwrap(&self.get(key)?).filter(is_json).ok_or_else(malformed)
    }
}

fn on_claim(name: &str, claim: Option<&Value>) -> Result<StorageBackend, String> {
    // Only the running pod holds such a claim, so rolling out any change would finish the deletion.
    if claim.is_some_and(|claim| !claim["metadata"]["deletionTimestamp"].is_null()) {
        return Err(format!(
            "PersistentVolumeClaim {name:?} is being deleted, and its images go once no pod mounts it; \
             copy out those that you need, then delete the pod"
        ));
    }
    let is_shared = |claim: &Value| items(&claim["spec"]["accessModes"]).iter().any(|mode| mode == "ReadWriteMany");
    Ok(StorageBackend {
        driver: "filesystem",
        parameters: json!({"rootdirectory": DATA_FOLDER}),
        claim: Some(name.into()),
        is_exclusive: !claim.is_some_and(is_shared),
        ..StorageBackend::default()
    })
}

fn on_users_claim(observation: &RegistryObservation, name: &str) -> Result<StorageBackend, String> {
    let Some(claim) = observation.find(names::claim(name)) else {
        let namespace = observation.namespace();
        return Err(format!("PersistentVolumeClaim {name:?} not found in namespace {namespace}; create it"));
    };
    let mut backend = on_claim(name, Some(claim))?.called("pvc");
    backend.status.pvc = name.into();
    Ok(backend)
}

fn on_azure(keys: Keys) -> Result<StorageBackend, String> {
    let parameters = json!({
        "accountname": keys.get("accountName")?,
        "container": keys.get("container")?,
        "credentials": {"type": "shared_key"},
    });
    let keys = vec![("accountkey", keys.get("accountKey")?)];
    Ok(StorageBackend { driver: "azure", parameters, keys, ..StorageBackend::default() }.called("azure"))
}

fn on_s3(s3: &S3Storage, keys: Keys) -> Result<StorageBackend, String> {
    if s3.bucket.is_empty() || s3.region.is_empty() {
        return Err("spec.storage.s3 needs a bucket and a region".into());
    }
    let secure = s3.secure.unwrap_or(true);
    let mut backend = amazon(&s3.bucket, &s3.region, keys.get("accessKey")?, keys.get("secretKey")?);
    backend.parameters["encrypt"] = s3.encrypt.into();
    backend.parameters["secure"] = secure.into();
    if !s3.region_endpoint.is_empty() {
        let malformed = "spec.storage.s3.regionEndpoint must be a host or an HTTP or HTTPS URL, with no password in it";
        backend.endpoint = Some(host_and_port(&s3.region_endpoint, secure).ok_or(malformed)?);
        backend.parameters["regionendpoint"] = s3.region_endpoint.as_str().into();
        // Version 2.8 does this by itself, and version 3 only when told.
        backend.parameters["forcepathstyle"] = s3.force_path_style.unwrap_or(true).into();
    }
    Ok(backend.called("s3"))
}

fn host_and_port(endpoint: &str, secure: bool) -> Option<String> {
    let (scheme, rest) = endpoint.split_once("://").unwrap_or((if secure { "https" } else { "http" }, endpoint));
    let usual_port = [("http", 80), ("https", 443)].into_iter().find(|(known, _)| *known == scheme)?.1;
    let url: Uri = format!("{scheme}://{rest}").parse().ok()?;
    let authority = url.authority().filter(|authority| !authority.as_str().contains('@'))?;
    Some(format!("{}:{}", authority.host(), authority.port_u16().unwrap_or(usual_port)))
}

fn on_gcs(gcs: &GcsStorage, keys: Keys) -> Result<StorageBackend, String> {
    if gcs.bucket.is_empty() {
        return Err("spec.storage.gcs needs a bucket".into());
    }
    if gcs.chunksize < 0 || gcs.chunksize % GCS_CHUNK != 0 {
        return Err(format!("spec.storage.gcs.chunksize must be a positive multiple of {GCS_CHUNK}"));
    }
    let mut backend = google(&gcs.bucket, keys.google_key("accountkey", |key| Some(key.into()))?);
    if !gcs.rootdirectory.is_empty() {
        backend.parameters["rootdirectory"] = gcs.rootdirectory.as_str().into();
    }
    if gcs.chunksize > 0 {
        backend.parameters["chunksize"] = gcs.chunksize.into();
    }
    Ok(backend.called("gcs"))
}

/// A binding doesn't say whose cloud it is on, but its keys do.
fn on_btp(keys: Keys) -> Result<StorageBackend, String> {
    const GOOGLE_KEY: &str = "base64EncodedPrivateKeyData";
    let (has, secret) = (|key| keys.get(key).is_ok(), name_of(keys.0));
    if has("host") {
        let (id, key) = (keys.get("access_key_id")?, keys.get("secret_access_key")?);
        Ok(amazon(&keys.get("bucket")?, &keys.get("region")?, id, key).called("btp-objectstore-aws"))
    } else if has("sas_token") {
        Err(format!("Secret {secret} binds an object store on Azure, whose SAS token the registry cannot use"))
    } else if has(GOOGLE_KEY) {
        Ok(google(&keys.get("bucket")?, keys.google_key(GOOGLE_KEY, decode)?).called("btp-objectstore-gcp"))
    } else {
        Err(format!("Secret {secret} binds no known object store: it has neither host nor {GOOGLE_KEY}"))
    }
}

fn amazon(bucket: &str, region: &str, id: String, key: String) -> StorageBackend {
    StorageBackend {
        driver: "s3",
        parameters: json!({"bucket": bucket, "region": region, "secure": true}),
        keys: vec![("accesskey", id), ("secretkey", key)],
        ..StorageBackend::default()
    }
}

fn google(bucket: &str, key: String) -> StorageBackend {
    let parameters = json!({"bucket": bucket, "keyfile": format!("{CONFIG_FOLDER}/{KEY_FILE}")});
    StorageBackend { driver: "gcs", parameters, key_file: Some(key), ..StorageBackend::default() }
}
