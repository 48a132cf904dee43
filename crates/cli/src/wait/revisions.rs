//! Ties a wait to the revisions that it began with: a way back from them is a failure, and a way on is followed.

use std::collections::{BTreeSet, HashMap};

use futures::future::join_all;
use serde_json::Value;
use trueup_cluster::{Catalog, Cluster, Reference, Source, Subject};
use trueup_health::{Comparison, Evidence, Judgement, Verdict};

use crate::report::{Item, ROLLED_BACK};

#[derive(Default)]
pub struct Revisions {
    lineages: HashMap<Reference, Lineage>,
    /// The generation of each object when the wait for it began, by UID.
    generations: HashMap<String, Option<i64>>,
    /// What was last said of each object while it was unfinished and on its first revision, by UID.
    troubles: HashMap<String, String>,
    /// Until the manifests are in place, whatever changes is the deploy itself, even if that is a revert.
    has_landed: bool,
}

/// The pod templates of one workload.
struct Lineage {
    uid: Value,
    generation: Option<i64>,
    began_with: Value,
    latest: Value,
    earlier: Vec<Value>,
    /// The name of the revision that a StatefulSet was leaving, for a user who may not read its history.
    leaving: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Course {
    Same,
    Newer,
    Back,
}

impl Revisions {
    /// Revises each item by what has become of its subject's workloads.
    pub fn review(&mut self, items: &mut [Item], subjects: &[Subject<'_>], evidence: &Evidence<'_>) {
        let is_in_place = items.iter().all(|item| item.judgement.reason != Comparison::NOT_APPLIED);
        for (item, subject) in items.iter_mut().zip(subjects) {
            if let Subject::Present(object) = subject {
                let course = self.course(item, &evidence.workloads_of(object));
                self.revise(item, course);
            }
        }
        self.has_landed |= is_in_place;
    }

    /// Reads the earlier templates of the workloads seen so far. Without the right to, fewer rollbacks are known.
    pub async fn read_history(&mut self, cluster: &Cluster, catalog: &Catalog, all_namespaces: bool) {
        let source = |workload: &Reference| {
            let kind = if workload.kind == "Deployment" { "ReplicaSet" } else { "ControllerRevision" };
            Some(Source::all(
                catalog.of_kind("apps/v1", kind)?,
                workload.namespace.as_deref().filter(|_| !all_namespaces),
            ))
        };
        let sources: BTreeSet<_> = self.lineages.keys().filter_map(source).collect();
        let lists = join_all(sources.iter().map(|source| source.objects(cluster))).await;
        self.learn(lists.into_iter().flatten().flatten());
    }

    fn learn(&mut self, history: impl Iterator<Item = Value>) {
        let mut by_uid: HashMap<_, _> = self.lineages.values_mut().map(|it| (it.uid.clone(), it)).collect();
        for revision in history {
            if let Some(lineage) = by_uid.get_mut(&revision["metadata"]["ownerReferences"][0]["uid"]) {
                lineage.earlier.push(template(revision.get("data").unwrap_or(&revision)));
            }
        }
    }

    fn course(&mut self, item: &Item, workloads: &[&Value]) -> Course {
        let (uid, generation) = (&item.instance.uid, item.instance.generation);
        if !self.has_landed {
            self.generations.remove(uid);
        }
        let is_edited = *self.generations.entry(uid.clone()).or_insert(generation) < generation;
        // An operator may still be carrying out the spec that the wait began with, and that may be a revert.
        let is_operated = item.kind != "StatefulRollout" && workloads.iter().all(|it| it["metadata"]["uid"] != *uid);
        let is_own_change = !self.has_landed || is_operated && !is_edited;
        let courses = workloads.iter().map(|workload| {
            let lineage = self.lineages.entry(Reference::of(workload)).or_insert_with(|| Lineage::new(workload));
            lineage.advance(workload, is_own_change)
        });
        courses.chain((is_operated && is_edited).then_some(Course::Newer)).max().unwrap_or(Course::Same)
    }

    fn revise(&mut self, item: &mut Item, course: Course) {
        let (judgement, uid) = (&mut item.judgement, &item.instance.uid);
        match course {
            Course::Same if judgement.causes.is_empty() => {}
            Course::Same => drop(self.troubles.insert(uid.clone(), judgement.message.clone())),
            Course::Newer if judgement.reason == Comparison::NOT_APPLIED => {
                judgement.message.push_str("; a newer revision took its place during the wait");
            }
            Course::Newer => judgement.message.push_str("; this is a newer revision than the wait began with"),
            Course::Back => {
                let before = self.troubles.get(uid).map(|message| format!("; before that: {message}"));
                let message = format!("it was rolled back during the wait{}", before.unwrap_or_default());
                let available = judgement.available;
                *judgement = Judgement::new(Verdict::Failed, ROLLED_BACK, message);
                judgement.available = available;
            }
        }
    }
}

impl Lineage {
    fn new(workload: &Value) -> Self {
        let (metadata, status) = (&workload["metadata"], &workload["status"]);
        let is_observed = status["observedGeneration"] == metadata["generation"];
        let leaving =
            status["currentRevision"].as_str().filter(|name| !is_observed || status["updateRevision"] != *name);
        Self {
            uid: metadata["uid"].clone(),
            generation: metadata["generation"].as_i64(),
            began_with: template(workload),
            latest: template(workload),
            earlier: Vec::new(),
            leaving: leaving.map(str::to_owned),
        }
    }

    fn advance(&mut self, workload: &Value, is_own_change: bool) -> Course {
        let (metadata, status) = (&workload["metadata"], &workload["status"]);
        // Two watches of one workload lag each other.
        if metadata["uid"] != self.uid || metadata["generation"].as_i64() > self.generation {
            (self.uid, self.generation) = (metadata["uid"].clone(), metadata["generation"].as_i64());
            let template = template(workload);
            if template != self.latest {
                self.earlier.push(std::mem::replace(&mut self.latest, template));
            }
            if is_own_change {
                self.began_with = self.latest.clone();
            }
        }
        let is_observed = status["observedGeneration"].as_i64() == self.generation;
        let has_returned = is_observed && self.leaving.as_ref().is_some_and(|name| status["updateRevision"] == *name);
        match () {
            () if self.latest == self.began_with => Course::Same,
            () if has_returned || self.earlier.contains(&self.latest) => Course::Back,
            () => Course::Newer,
        }
    }
}

/// The pod template of a workload or of one of its revisions, without what tells the two apart.
fn template(holder: &Value) -> Value {
    let (mut template, hash) = (holder["spec"]["template"].clone(), "pod-template-hash");
    for (parent, field) in [("", "$patch"), ("/metadata", "creationTimestamp"), ("/metadata/labels", hash)] {
        template.pointer_mut(parent).and_then(Value::as_object_mut).map(|fields| fields.remove(field));
    }
    template
}
