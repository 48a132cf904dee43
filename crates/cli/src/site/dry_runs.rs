//! Compares manifests with live objects, asking the server about what admission may have rewritten.

use std::collections::HashMap;

use futures::{StreamExt, stream};
use serde_json::Value;
use trueup_cluster::{ApiCatalog, ClusterReader, ReadError, Reference};
use trueup_health::{Comparison, Judgement, Manifest};

const CONCURRENT_DRY_RUNS: usize = 8;

/// The answers so far, by UID. An object is asked about once for each state of its spec.
#[derive(Default)]
pub struct DryRuns(HashMap<String, DryRunResults>);

struct DryRunResults {
    version: Value,
    results: Vec<Value>,
    /// Why there is none. The server's own words could quote a Secret, so only the kind of error is ever told.
    error: Option<ReadError>,
}

impl DryRuns {
    /// A comparison for each pair of a manifest and its live object.
    pub async fn compare<'a>(
        &mut self,
        pairs: &[Option<(&'a Manifest, &'a Value)>],
        cluster: &ClusterReader,
        catalog: &ApiCatalog,
    ) -> Vec<Option<Comparison<'a>>> {
        let mut comparisons: Vec<_> = pairs.iter().map(|pair| Some(self.known((*pair)?))).collect();
        let open = pairs.iter().zip(&comparisons).enumerate().filter_map(|(at, (pair, comparison))| {
            let (manifest, live) = (*pair)?;
            let is_answered = self.0.get(uid(live)).is_some_and(|answers| answers.is_current(live));
            Some((at, manifest, live, comparison.as_ref().filter(|_| !is_answered)?.dry_run()?))
        });
        let asked = stream::iter(open.collect::<Vec<_>>()).map(async |(at, manifest, live, patch)| {
            (at, manifest, live, ask(manifest, live, &patch, cluster, catalog).await)
        });
        let mut asked = asked.buffer_unordered(CONCURRENT_DRY_RUNS);
        while let Some((at, manifest, live, answers)) = asked.next().await {
            self.0.insert(uid(live).to_owned(), answers);
            comparisons[at] = Some(self.known((manifest, live)));
        }
        comparisons
    }

    /// Tells the reader of a `NotApplied` if it could not be checked.
    pub fn explain(&self, mut judgement: Judgement, live: &Value) -> Judgement {
        let is_forbidden =
            matches!(self.0.get(uid(live)), Some(DryRunResults { error: Some(ReadError::Forbidden(_)), .. }));
        if is_forbidden && judgement.reason == Comparison::NOT_APPLIED {
            judgement.message.push_str("; a dry run, which would tell if admission rewrote it, is forbidden");
        }
        judgement
    }

    fn known<'a>(&self, (manifest, live): (&'a Manifest, &'a Value)) -> Comparison<'a> {
        manifest.compare(live, self.0.get(uid(live)).map_or(&[], |answers| &answers.results))
    }
}

impl DryRunResults {
    /// After an error that may pass, any change to the object is a reason to ask again.
    fn is_current(&self, live: &Value) -> bool {
        self.version == *version(live, self.error.as_ref())
    }
}

async fn ask(
    manifest: &Manifest,
    live: &Value,
    patch: &Value,
    cluster: &ClusterReader,
    catalog: &ApiCatalog,
) -> DryRunResults {
    let Reference { api_version, kind, .. } = Reference::of(live);
    let (mut results, mut error) = (Vec::new(), None);
    if let Some(resource) = catalog.of_kind(&api_version, &kind) {
        match cluster.dry_run_patch(resource, live, patch).await {
            Ok(result) => results.push(result),
            Err(refusal) => error = Some(refusal),
        }
        if !manifest.compare(live, &results).is_applied() {
            results.extend(match error {
                // Of what a dry run would do, this much takes no right.
                Some(ReadError::Forbidden(_)) => cluster.pruned(resource, patch.clone()).await,
                _ => cluster.dry_run_create(resource, live, patch).await,
            });
        }
    }
    DryRunResults { version: version(live, error.as_ref()).clone(), results, error }
}

fn version<'a>(live: &'a Value, error: Option<&ReadError>) -> &'a Value {
    let generation = live["metadata"].get("generation").filter(|_| !error.is_some_and(ReadError::may_pass));
    generation.unwrap_or(&live["metadata"]["resourceVersion"])
}

fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap_or_default()
}
