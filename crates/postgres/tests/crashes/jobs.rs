//! The programs in a cluster's pods: what a job does to a volume or to the repository, and what a member does as it starts.

use serde_json::{Value, json};

use crate::{
    api::{annotation, name, text},
    collations::version_in,
    kubernetes::{CLAIM, claim_of},
    patroni::{BEHIND, CONFIG, DATA, leads, loaded},
    world::World,
};

/// On a claim: what its data descends from.
pub const LINEAGE: &str = "simulated/lineage";
/// On a claim: the lineage and the database that a job has made beside its data.
const NEXT: &str = "simulated/next";
/// Any time will do, as long as it looks like one.
const LONG_AGO: i64 = 1_767_225_600;

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Backup {
    pub label: String,
    pub database: String,
    pub lineage: String,
}

fn claim_mounted_by(pod: &Value) -> Option<&str> {
    let volumes = pod["spec"]["volumes"].as_array()?;
    volumes.iter().find(|volume| volume["name"] == "pgdata")?["persistentVolumeClaim"]["claimName"].as_str()
}

impl World {
    /// A job that writes does its harm as it starts, and its good only as it ends.
    pub fn start_job(&mut self, pod: &Value) {
        let job: Value = annotation(pod, "trueup.dev/task").parse().unwrap();
        if let Some(claim) = claim_mounted_by(pod) {
            assert!(self.members().is_empty(), "{} has a volume while a member exists", name(pod));
            if job["reusesData"] == true {
                self.api.annotate(CLAIM, claim, &json!({DATA: null}));
            }
        }
    }

    /// Returns the pod's status.
    pub fn end_job(&mut self, pod: &Value) -> Value {
        let job: Value = annotation(pod, "trueup.dev/task").parse().unwrap();
        let (task, newest) = (text(&job["task"]), self.backups.last().cloned());
        let result = match task {
            _ if self.failing.contains(task) => json!({"failure": format!("the {task} went wrong")}),
            "backup" => self.back_up(&job["annotations"]),
            "collations" => json!({"versions": [version_in(pod)]}),
            "reindex" => {
                self.database.sorted_by = self.members().iter().find(|pod| leads(pod)).map(|pod| version_in(pod));
                json!({})
            }
            "check" => json!({"backup": newest.unwrap().label, "timeline": 1}),
            "restore" if newest.is_none() && job["orEmpty"] == true => json!({}),
            "restore" | "upgrade" => {
                let claim = claim_mounted_by(pod).unwrap();
                let database = if task == "restore" {
                    newest.unwrap().database
                } else {
                    assert_eq!(self.note(CLAIM, claim, BEHIND), "", "{claim} was upgraded, though it lacks commits");
                    self.note(CLAIM, claim, DATA) + ", upgraded"
                };
                self.api.annotate(CLAIM, claim, &json!({NEXT: json!([job["lineage"], database]).to_string()}));
                json!({"database": database})
            }
            _ => json!({}),
        };
        let code = i32::from(result["failure"].is_string());
        let ended = json!({"exitCode": code, "message": result.to_string(), "finishedAt": self.api.now});
        let phase = if code == 0 { "Succeeded" } else { "Failed" };
        json!({"phase": phase, "containerStatuses": [{"name": "job", "state": {"terminated": ended}}]})
    }

    fn back_up(&mut self, annotations: &Value) -> Value {
        if !self.members().iter().any(|pod| leads(pod)) {
            return json!({"failure": "there is no primary"});
        }
        let label = format!("of {}", text(&annotations["trueup-request"]));
        if self.backups.iter().all(|backup| backup.label != label) {
            let (database, lineage) =
                (self.note("ConfigMap", CONFIG, "initialize"), text(&annotations["trueup-lineage"]).into());
            self.backups.push(Backup { label: label.clone(), database, lineage });
        }
        json!({"backup": label})
    }

    /// Whether the member may start.
    pub fn prepare(&mut self, pod: &Value) -> bool {
        let Some(command) = pod["spec"]["initContainers"][0]["command"].as_array() else { return true };
        let (claim, lineage) = (claim_of(name(pod)), text(command.last().unwrap()));
        let next: Value = self.note(CLAIM, &claim, NEXT).parse().unwrap_or_default();
        if !lineage.is_empty() && self.note(CLAIM, &claim, LINEAGE) != lineage {
            let is_for_it = next[0] == lineage;
            if !is_for_it && !self.note(CLAIM, &claim, DATA).is_empty() && !self.members().iter().any(|pod| leads(pod))
            {
                return false;
            }
            self.api.annotate(
                CLAIM,
                &claim,
                &json!({DATA: is_for_it.then_some(&next[1]), LINEAGE: lineage, BEHIND: null}),
            );
        }
        self.api.annotate(CLAIM, &claim, &json!({NEXT: null}));
        true
    }

    /// What the primary's agent has found.
    pub fn report_of(&self, primary: &Value) -> Value {
        let Some(programs) =
            self.api.get("ConfigMap", "shop-programs").filter(|_| loaded(primary)["archive_mode"] == "on")
        else {
            return Value::Null;
        };
        let settings: Value = text(&programs["data"]["settings.json"]).parse().unwrap();
        let database = self.note("ConfigMap", CONFIG, "initialize");
        let listed = |it: &Backup| json!({"label": it.label, "ended": LONG_AGO, "isUsable": it.database == database, "annotations": {"trueup-lineage": it.lineage}});
        let repo =
            json!({"works": true, "until": LONG_AGO, "backups": self.backups.iter().map(listed).collect::<Vec<_>>()});
        json!({"at": self.api.now.as_second(), "settings": settings["digest"], "timeline": 1, "repos": {"repo1": repo}})
    }

    /// Some volume has every commit of the lineage that the cluster stands by, or has that ready to be taken over.
    pub fn check_the_data_is_somewhere(&self) {
        let lineage: Value = self.note("ConfigMap", CONFIG, "trueup.dev/lineage").parse().unwrap_or_default();
        let has_it = |claim: &std::sync::Arc<Value>| {
            let is_current = annotation(claim, LINEAGE) == text(&lineage["id"]) && annotation(claim, BEHIND).is_empty();
            let next: Value = annotation(claim, NEXT).parse().unwrap_or_default();
            (is_current && !annotation(claim, DATA).is_empty()) || next[0] == lineage["id"]
        };
        let has_database = !self.note("ConfigMap", CONFIG, "initialize").is_empty();
        assert!(
            lineage.is_null() || !has_database || self.api.all(CLAIM).iter().any(has_it),
            "the data is on no volume"
        );
    }
}
