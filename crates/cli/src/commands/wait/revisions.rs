//! Ties a wait to the revisions that it began with: a way back from them is a failure, and a way on is followed.

use std::collections::{BTreeSet, HashMap};

use futures::future::join_all;
use serde_json::Value;
use trueup_cluster::{ApiCatalog, ClusterReader, Reference, Source, Subject};
use trueup_health::{Comparison, Evidence, Judgement, Verdict};

use crate::report::{Item, ROLLED_BACK};

#[derive(Default)]
pub struct Revisions {
    lineages: HashMap<Reference, Lineage>,
    /// The generation of each object when the wait for it began, by UID.
    generations: HashMap<Value, Option<i64>>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
                let course = self.course(evidence.owner_of(object).unwrap_or(object), &evidence.workloads_of(object));
                self.revise(item, course);
            }
        }
        self.has_landed |= is_in_place;
    }

    /// Reads the earlier templates of the workloads seen so far. Without the right to, fewer rollbacks are known.
    pub async fn read_history(&mut self, cluster: &ClusterReader, catalog: &ApiCatalog, all_namespaces: bool) {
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
        let mut by_owner: HashMap<Value, Vec<Value>> = HashMap::new();
        for revision in history {
            by_owner.entry(revision["metadata"]["ownerReferences"][0]["uid"].clone()).or_default().push(revision);
        }
        for lineage in self.lineages.values_mut() {
            lineage.learn(by_owner.get(&lineage.uid).map_or(&[], Vec::as_slice));
        }
    }

    /// `source` is the object that a user edits to change the workloads.
    fn course(&mut self, source: &Value, workloads: &[&Value]) -> Course {
        let (uid, generation) = (&source["metadata"]["uid"], source["metadata"]["generation"].as_i64());
        if !self.has_landed {
            self.generations.remove(uid);
        }
        let is_edited = *self.generations.entry(uid.clone()).or_insert(generation) < generation;
        // An operator may still be carrying out the spec that the wait began with, and that may be a revert.
        let is_operated =
            source["kind"] != "StatefulRollout" && workloads.iter().all(|it| it["metadata"]["uid"] != *uid);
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

    /// The history is read after the workload, so it may hold a revision that is newer than the wait.
    fn learn(&mut self, history: &[Value]) {
        let template_of = |revision: &Value| template(revision.get("data").unwrap_or(revision));
        let first = history.iter().find(|revision| template_of(revision) == self.began_with);
        let earlier = history.iter().filter(|revision| first.is_none_or(|first| !is_made_after(revision, first)));
        self.earlier.extend(earlier.map(template_of));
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

/// A rollback gives an old revision the highest number, and times are in whole seconds, so it takes both to tell.
fn is_made_after(revision: &Value, other: &Value) -> bool {
    let number = |revision: &Value| {
        let annotation = &revision["metadata"]["annotations"]["deployment.kubernetes.io/revision"];
        revision["revision"].as_i64().or_else(|| annotation.as_str()?.parse().ok())
    };
    let [created, other_created] = [revision, other].map(|it| it["metadata"]["creationTimestamp"].as_str());
    number(revision) > number(other) && created >= other_created
}

/// The pod template of a workload or of one of its revisions, without what tells the two apart.
fn template(holder: &Value) -> Value {
    let (mut template, hash) = (holder["spec"]["template"].clone(), "pod-template-hash");
    for (parent, field) in [("", "$patch"), ("/metadata", "creationTimestamp"), ("/metadata/labels", hash)] {
        template.pointer_mut(parent).and_then(Value::as_object_mut).map(|fields| fields.remove(field));
    }
    template
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn set(generation: i64, version: &str) -> Value {
        json!({
            "apiVersion": "apps/v1", "kind": "StatefulSet",
            "metadata": {"name": "hot", "uid": "set", "generation": generation},
            "spec": {"template": {"metadata": {"labels": {"version": version}}}},
        })
    }

    fn revision(number: i64, second: u8, version: &str) -> Value {
        let created = format!("2026-01-01T00:00:0{second}Z");
        let metadata = json!({"creationTimestamp": created, "ownerReferences": [{"uid": "set"}]});
        json!({"metadata": metadata, "revision": number, "data": set(0, version)})
    }

    /// The course of a wait that begins with version b, reads this history, and then sees `version`.
    fn course(sources: Option<[&Value; 2]>, history: &[Value], version: &str) -> Course {
        let (mut revisions, sets) =
            (Revisions { has_landed: true, ..Revisions::default() }, [set(1, "b"), set(2, version)]);
        let sources = sources.unwrap_or(sets.each_ref());
        revisions.course(sources[0], &[&sets[0]]);
        revisions.learn(history.iter().cloned());
        revisions.course(sources[1], &[&sets[1]])
    }

    #[test]
    fn a_revision_that_comes_before_the_history_is_read_is_still_newer() {
        let history = [revision(1, 0, "a"), revision(2, 1, "b"), revision(3, 1, "c")];
        assert_eq!([course(None, &history, "a"), course(None, &history, "c")], [Course::Back, Course::Newer]);
        let replica_sets = history.map(|revision| {
            let mut replica_set = json!({"metadata": revision["metadata"], "spec": revision["data"]["spec"]});
            let number = revision["revision"].to_string();
            replica_set["metadata"]["annotations"] = json!({"deployment.kubernetes.io/revision": number});
            replica_set
        });
        assert_eq!(course(None, &replica_sets, "c"), Course::Newer);
    }

    #[test]
    fn a_rollback_that_comes_before_the_history_is_read_is_still_one() {
        assert_eq!(course(None, &[revision(3, 0, "a"), revision(2, 1, "b")], "a"), Course::Back);
    }

    #[test]
    fn a_revert_that_its_owner_asked_for_before_the_wait_is_no_rollback_of_a_set() {
        let owner =
            |generation| json!({"kind": "PostgresCluster", "metadata": {"uid": "owner", "generation": generation}});
        let history = [revision(1, 0, "a"), revision(2, 1, "b")];
        assert_eq!(course(Some([&owner(3), &owner(3)]), &history, "a"), Course::Same);
        assert_eq!(course(Some([&owner(2), &owner(3)]), &history, "a"), Course::Back);
    }
}
