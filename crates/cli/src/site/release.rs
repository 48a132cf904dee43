//! A Helm release, read from the records that Helm keeps in Secrets.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::GzDecoder;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use trueup_cluster::{ApiCatalog, ClusterReader, ReadError, Reference, Source};
use trueup_health::{Judgement, Verdict};

use super::annotation;
use super::shipment::Shipment;
use crate::input;
use crate::report::{Item, ROLLED_BACK};

/// A record is at most 1 MiB, and text that packs better than this is no chart.
const MAX_UNPACKED: u64 = 64 << 20;

pub struct HelmRelease {
    name: String,
    records: Source,
    /// The latest revision that was seen. It is kept when the release goes, for the sake of its manifest.
    latest: Option<HelmRevision>,
    exists: bool,
    /// The revision that was the latest at the first read.
    began_with: Option<u32>,
    /// The revision that a rollback has gone to since.
    rollback: Option<u32>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct HelmRevision {
    version: u32,
    info: Info,
    manifest: String,
    hooks: Option<Vec<HelmHook>>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Info {
    status: String,
    description: String,
    last_deployed: String,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct HelmHook {
    manifest: String,
    last_run: LastRun,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct LastRun {
    /// Helm writes no time as an empty string.
    started_at: String,
}

impl HelmRelease {
    pub fn new(name: &str, namespace: &str, catalog: &ApiCatalog) -> Result<Self, ReadError> {
        let secrets = catalog.of_kind("v1", "Secret");
        let secrets =
            secrets.ok_or_else(|| ReadError::Invalid("the cluster serves no Secrets, so it has no releases".into()))?;
        let labels = Some(format!("owner=helm,name={name},status!=superseded"));
        let records = Source { labels, ..Source::all(secrets, Some(namespace)) };
        Ok(Self { name: name.to_owned(), records, latest: None, exists: false, began_with: None, rollback: None })
    }

    pub fn records(&self) -> &Source {
        &self.records
    }

    /// Reads the latest revision, and says whether it has changed.
    pub async fn read(&mut self, cluster: &ClusterReader) -> Result<bool, ReadError> {
        let records = self.records.objects(cluster).await.map_err(|error| match error {
            ReadError::Forbidden(why) => {
                ReadError::Invalid(format!("Helm keeps its releases in Secrets, and {why}; -f takes its manifest, but cannot tell if Helm has failed"))
            }
            error => error,
        })?;
        let version = |record: &&Value| record["metadata"]["labels"]["version"].as_str()?.parse::<u32>().ok();
        let unreadable = || ReadError::Invalid(format!("Helm's record of the release {} cannot be read", self.name));
        let latest = records.iter().max_by_key(version).map(|record| unpack(record).ok_or_else(unreadable));
        Ok(self.take_up(latest.transpose()?))
    }

    fn take_up(&mut self, revision: Option<HelmRevision>) -> bool {
        self.exists = revision.as_ref().is_some_and(|revision| revision.info.status != "uninstalled");
        let Some(revision) = revision.filter(|it| self.latest.as_ref() != Some(it)) else { return false };
        let began_with = *self.began_with.get_or_insert(revision.version);
        // Helm records a rollback's target only in this description.
        let target = revision.info.description.strip_prefix("Rollback to ").and_then(|target| target.parse().ok());
        self.rollback = target.filter(|target| revision.version > began_with && *target < began_with);
        self.latest = Some(revision);
        true
    }

    /// Adds the release's objects, and the hooks that ran for it. To a wait for its deletion, only what Helm deletes.
    pub fn ship(&self, shipment: &mut Shipment, until_deleted: bool) -> Result<(), ReadError> {
        let Some(revision) = self.latest.as_ref().filter(|_| self.exists || until_deleted) else { return Ok(()) };
        // A rollback copies the hooks of its target, with the record of their runs.
        let time = |text: &str| text.parse::<Timestamp>().ok();
        let has_run = |hook: &&HelmHook| {
            time(&hook.last_run.started_at).is_some_and(|at| Some(at) >= time(&revision.info.last_deployed))
        };
        let hooks = revision.hooks.iter().flatten().filter(has_run).filter(|_| !until_deleted);
        for text in [&revision.manifest].into_iter().chain(hooks.map(|hook| &hook.manifest)) {
            let invalid = |error| ReadError::Invalid(format!("the manifest of the release {}: {error:#}", self.name));
            for object in input::from_text(text).map_err(invalid)? {
                let is_kept = until_deleted && annotation(&object, "helm.sh/resource-policy") == "keep";
                if !is_kept {
                    shipment.add(object, revision.info.status == "deployed");
                }
            }
        }
        Ok(())
    }

    /// The verdict on the release itself.
    pub fn item(&self, context: &str) -> Item {
        let (namespace, name) = (self.records.namespace.clone(), self.name.clone());
        let reference = Reference { api_version: "helm.sh/v3".into(), kind: "Release".into(), namespace, name };
        let Some(revision) = self.latest.as_ref().filter(|_| self.exists) else {
            let message = format!("Helm has no such release{}", crate::report::within(reference.namespace.as_deref()));
            return Item::new(Some(context), reference, Judgement::new(Verdict::Missing, "NotFound", message));
        };
        let mut item = Item::new(Some(context), reference, self.judge(revision));
        item.instance.uid = format!("release/{}", self.name);
        item.instance.generation = Some(revision.version.into());
        item
    }

    fn judge(&self, HelmRevision { version, info, .. }: &HelmRevision) -> Judgement {
        let began_with = self.began_with.unwrap_or(*version);
        if let Some(target) = self.rollback {
            let message = format!("revision {began_with} was rolled back to {target} during the wait");
            return Judgement::new(Verdict::Failed, ROLLED_BACK, message);
        }
        let (verdict, reason) = match info.status.as_str() {
            "deployed" => (Verdict::Ready, "Deployed"),
            "failed" => (Verdict::Failed, "ReleaseFailed"),
            "pending-install" | "pending-upgrade" | "pending-rollback" => (Verdict::Progressing, "Pending"),
            "uninstalling" => (Verdict::Terminating, "Uninstalling"),
            _ => (Verdict::Unknown, "StatusUnknown"),
        };
        let follows =
            (*version > began_with).then(|| format!("; it came after {began_with} during the wait, and is followed"));
        let description = without_values(&info.description);
        let message = format!("revision {version} is {}: {description}{}", info.status, follows.unwrap_or_default());
        Judgement::new(verdict, reason, message)
    }
}

/// A Secret's data is in base64, and what Helm puts there is in base64 too.
fn unpack(record: &Value) -> Option<HelmRevision> {
    let stored = BASE64_STANDARD.decode(record["data"]["release"].as_str()?).ok()?;
    let (packed, mut json) = (BASE64_STANDARD.decode(stored).ok()?, Vec::new());
    GzDecoder::new(packed.as_slice()).take(MAX_UNPACKED).read_to_end(&mut json).ok()?;
    serde_json::from_slice(&json).ok()
}

/// Helm passes on the server's refusal, which can quote a value or the whole patch, a Secret's included.
fn without_values(description: &str) -> String {
    let quotes = ["Invalid value", "Unsupported value", "Duplicate value", "Value:", "{", "map[", "error found in"];
    let first_line = description.lines().next().unwrap_or_default();
    match quotes.iter().filter_map(|quote| first_line.find(quote)).min() {
        Some(at) => format!("{}; `helm history` has the rest", first_line[..at].trim_end_matches([' ', ':', '"', '&'])),
        None => first_line.chars().take(500).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_cut_before_the_value_that_it_quotes() {
        let refusal = r#"Upgrade "a" failed: Secret "key" is invalid: patch: Invalid value: "{\"data\":\"hunter2\"}""#;
        assert_eq!(
            without_values(refusal),
            r#"Upgrade "a" failed: Secret "key" is invalid: patch; `helm history` has the rest"#
        );
        assert_eq!(without_values("Upgrade complete"), "Upgrade complete");
    }
}
