//! What the user asked about, in one cluster: the reads that it takes, and the verdicts that follow.

mod definitions;
mod dry_runs;
mod release;
mod removed_jobs;
mod shipment;

use std::sync::Arc;

use serde_json::Value;
use trueup_cluster::{ApiCatalog, ClusterReader, ClusterSnapshot, ReadError, Reference, Selection, Source, Subject};
use trueup_health::{Comparison, Evidence, Judgement, Verdict};

use self::definitions::Definitions;
use self::dry_runs::DryRuns;
use self::release::HelmRelease;
use self::removed_jobs::RemovedJobs;
use self::shipment::Shipment;
pub use self::shipment::{leave_out, needs_no_name};
use crate::goal::{Goal, KubeContext};
use crate::judging::Judging;
use crate::report::{ClusterReport, Item, within};

/// The reason of a verdict on an object whose API is down.
pub const API_UNAVAILABLE: &str = "ApiUnavailable";

pub struct Site<'w> {
    pub cluster: Arc<ClusterReader>,
    /// What to read. A release decides that, so it can change.
    pub selection: Selection,
    context: String,
    goal: &'w Goal,
    shipment: Shipment,
    release: Option<HelmRelease>,
    definitions: Definitions,
    dry_runs: DryRuns,
    removed_jobs: RemovedJobs,
}

impl<'w> Site<'w> {
    /// Connects, and reads everything once.
    pub async fn open(context: &KubeContext, goal: &'w Goal) -> Result<(Self, ClusterSnapshot), ReadError> {
        let cluster = Arc::new(context.connect().await?);
        let catalog = ApiCatalog::discover(&cluster).await?;
        let namespace = goal.selection.namespace(cluster.default_namespace())?;
        let release = goal.release.as_deref().map(|name| HelmRelease::new(name, namespace, &catalog)).transpose()?;
        let mut site = Self {
            cluster,
            selection: goal.selection.clone(),
            context: context.name.clone(),
            goal,
            shipment: Shipment::default(),
            release,
            definitions: Definitions::default(),
            dry_runs: DryRuns::default(),
            removed_jobs: RemovedJobs::default(),
        };
        site.load_shipment()?;
        site.read_release().await?;
        let snapshot = ClusterSnapshot::read(&site.cluster, catalog, &site.selection).await?;
        Ok((site, snapshot))
    }

    /// Where the release's records are kept, if there is one to follow.
    pub fn release_records(&self) -> Option<&Source> {
        self.release.as_ref().map(HelmRelease::records)
    }

    /// Takes up the release's latest revision, if there is a release.
    pub async fn read_release(&mut self) -> Result<(), ReadError> {
        let Some(release) = &mut self.release else { return Ok(()) };
        if release.read(&self.cluster).await? { self.load_shipment() } else { Ok(()) }
    }

    /// Judges a snapshot as of now. `review` may revise the verdicts, with what they were made from.
    pub async fn report(
        &mut self,
        snapshot: &ClusterSnapshot,
        judging: &Judging,
        review: impl FnOnce(&mut [Item], &[Subject<'_>], &Evidence<'_>),
    ) -> ClusterReport {
        let (mut subjects, mut evidence) = match snapshot.view() {
            Ok(view) => view,
            Err(error) => return ClusterReport::failed(&self.context, error),
        };
        subjects.retain(|subject| match subject {
            Subject::Present(object) => !self.selection.excludes(snapshot.catalog(), &Reference::of(object)),
            // Hooks come and go, and whoever runs them answers for them.
            Subject::Absent(reference) | Subject::Unserved(reference) => !self.shipment.is_hook(reference),
        });

        let judge = judging.round();
        let is_unknown = |object: &Value| judge(object, &evidence).verdict == Verdict::Unknown;
        let definitions = self.definitions.of(&subjects, is_unknown, snapshot, &self.cluster).await;
        evidence.extend(definitions.iter().map(Arc::as_ref));

        let mut items = self.judge(&subjects, &evidence, snapshot, judging).await;
        review(&mut items, &subjects, &evidence);
        let left_out = [self.shipment.left_out.clone(), leave_out(&mut items, &subjects, &self.selection)].concat();
        items.splice(0..0, self.release.as_ref().map(|release| release.item(&self.context)));
        let place = place_of(snapshot.namespace(), snapshot);
        ClusterReport { place, left_out, ..ClusterReport::new(Some(&self.context), items) }
    }

    /// One item for each subject, in their order.
    async fn judge(
        &mut self,
        subjects: &[Subject<'_>],
        evidence: &Evidence<'_>,
        snapshot: &ClusterSnapshot,
        judging: &Judging,
    ) -> Vec<Item> {
        let (catalog, context) = (snapshot.catalog(), Some(self.context.as_str()));
        let shipped = subjects.iter().map(|subject| match subject {
            Subject::Present(live) => Some((self.shipment.manifest(&Reference::of(live))?, *live)),
            _ => None,
        });
        let shipped: Vec<_> = shipped.map(|pair| pair.filter(|_| !self.goal.names_only)).collect();
        let comparisons = self.dry_runs.compare(&shipped, &self.cluster, catalog).await;
        let has_landed = comparisons.iter().flatten().all(Comparison::is_applied);
        let deployed_at = comparisons.iter().flatten().filter_map(Comparison::applied_at).max();

        let (judge, mut items) = (judging.round(), Vec::new());
        for (subject, comparison) in subjects.iter().zip(&comparisons) {
            items.push(match subject {
                Subject::Present(object) => {
                    let judgement = judge(object, evidence);
                    let judgement = comparison.iter().fold(judgement, |it, comparison| comparison.amend(it));
                    Item::of(context, object, self.dry_runs.explain(judgement, object))
                }
                Subject::Absent(reference) => {
                    let place = place_of(reference.namespace.as_deref(), snapshot);
                    let missing = Judgement::new(Verdict::Missing, "NotFound", format!("it does not exist{place}"));
                    let job = self.shipment.manifest(reference).filter(|manifest| manifest.is_removed_when_finished());
                    let judgement = match job.filter(|_| has_landed && self.selection.keeps_finished_jobs) {
                        Some(job) => {
                            let events = self.removed_jobs.events(reference, &self.cluster, catalog).await;
                            job.judge_removed(events, deployed_at)
                                .unwrap_or_else(|| removed_jobs::untold(missing, reference))
                        }
                        None => missing,
                    };
                    Item::new(context, reference.clone(), judgement)
                }
                Subject::Unserved(reference) => Item::new(context, reference.clone(), unserved(reference, catalog)),
            });
        }
        items
    }

    fn load_shipment(&mut self) -> Result<(), ReadError> {
        let namespace = self.goal.selection.namespace(self.cluster.default_namespace())?;
        let mut shipment = Shipment::new(namespace, self.goal.selection.labels.clone());
        for object in self.goal.files.iter().flatten() {
            shipment.add(object.clone(), false);
        }
        if let Some(release) = &self.release {
            release.ship(&mut shipment, self.goal.until_deleted)?;
        }
        let is_named = self.goal.files.is_some() || self.release.is_some();
        self.selection.manifests = is_named.then(|| shipment.references());
        (self.shipment, self.dry_runs) = (shipment, DryRuns::default());
        Ok(())
    }
}

fn unserved(Reference { kind, api_version, .. }: &Reference, catalog: &ApiCatalog) -> Judgement {
    if catalog.is_unavailable(api_version) {
        let message = format!("the server of {api_version} is down; see `kubectl get apiservices`");
        return Judgement::new(Verdict::Unknown, API_UNAVAILABLE, message);
    }
    let message = format!("the cluster does not serve {kind} in {api_version}; is its CRD installed?");
    Judgement::new(Verdict::Missing, "KindNotServed", message)
}

fn place_of(namespace: Option<&str>, snapshot: &ClusterSnapshot) -> String {
    match namespace {
        Some(name) if snapshot.lacks_namespace(name) => format!(": there is no namespace {name}"),
        namespace => within(namespace),
    }
}

fn annotation<'a>(object: &'a Value, key: &str) -> &'a str {
    object["metadata"]["annotations"][key].as_str().unwrap_or_default()
}
