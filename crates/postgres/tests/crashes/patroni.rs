//! Patroni: who leads, who follows, and which settings each runs. What only a pod or its volume knows is kept in
//! annotations that begin with `simulated/`.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::{
    api::{annotation, is_terminating, name, text},
    database::Database,
    jobs::LINEAGE,
    kubernetes::{CLAIM, claim_of, is_ready, is_running},
    world::World,
};

pub const CONFIG: &str = "shop-ha-config";
pub const LOCK: &str = "shop-ha-leader";
const SYNC: &str = "shop-ha-sync";
const TTL: &str = "30";

/// On a claim: which database it holds.
pub const DATA: &str = "simulated/data";
/// On a claim: it lacks commits.
pub const BEHIND: &str = "simulated/behind";
/// On a pod: the parameters in its file.
const LOADED: &str = "simulated/loaded";
/// On a pod: the values that it started with, of the parameters that need a restart.
const STARTED: &str = "simulated/started";

pub fn published(pod: &Value) -> Value {
    annotation(pod, "status").parse().unwrap_or_default()
}

pub fn loaded(pod: &Value) -> Value {
    annotation(pod, LOADED).parse().unwrap_or_default()
}

pub fn streams(pod: &Value) -> bool {
    !is_terminating(pod) && published(pod)["replication_state"] == "streaming"
}

pub fn leads(pod: &Value) -> bool {
    !is_terminating(pod) && published(pod)["role"] == "primary"
}

impl World {
    /// An annotation of an object that may not exist.
    pub fn note(&self, kind: &str, name: &str, key: &str) -> String {
        self.api.get(kind, name).map(|object| annotation(&object, key).into()).unwrap_or_default()
    }

    fn on_volume(&self, pod: &str, key: &str) -> String {
        self.note(CLAIM, &claim_of(pod), key)
    }

    pub fn run_patroni(&mut self) {
        let Ok(config) = self.note("ConfigMap", CONFIG, "config").parse::<Value>() else { return };
        let parameters = &config["postgresql"]["parameters"];
        let mut members = self.members();
        members.retain(|pod| is_running(pod) && !is_terminating(pod));
        // The trial's node has huge pages, and the members' have none.
        let can_run = |pod: &&Arc<Value>| !annotation(pod, STARTED).is_empty() || parameters["huge_pages"] != "on";
        let running: Vec<&str> = members.iter().filter(can_run).map(|pod| name(pod)).collect();

        let primary = self.elect(&running);
        if let Some(primary) = primary {
            self.replicate(primary, &running, config["synchronous_mode"] == true);
        }
        for pod in &members {
            let is_running = running.contains(&name(pod));
            self.publish(pod, is_running.then_some(parameters), primary);
        }
    }

    /// Hands the lock to a replica, if one streams.
    pub fn switch_over(&mut self) {
        if let Some(heir) = self.members().iter().find(|pod| streams(pod)) {
            self.api.annotate("ConfigMap", LOCK, &json!({"leader": name(heir)}));
            self.run_patroni();
        }
    }

    fn elect<'a>(&mut self, running: &[&'a str]) -> Option<&'a str> {
        let [holder, ttl] = ["leader", "ttl"].map(|key| self.note("ConfigMap", LOCK, key));
        let synchronous = ["leader", "sync_standby"].map(|key| self.note("ConfigMap", SYNC, key));
        let is_reserved = !holder.is_empty() && ttl != TTL;
        let is_first = self.note("ConfigMap", CONFIG, "initialize").is_empty();
        let may_lead = |member: &&str| {
            let is_trusted = synchronous[0].is_empty() || synchronous.iter().any(|name| name == member);
            !is_reserved && (is_first || (is_trusted && !self.on_volume(member, DATA).is_empty()))
        };
        let members = || running.iter().copied();
        let Some(primary) = members().find(|member| *member == holder).or_else(|| members().find(may_lead)) else {
            if !is_reserved {
                self.api.annotate("ConfigMap", LOCK, &json!({"leader": null}));
            }
            return None;
        };
        assert_eq!(self.on_volume(primary, BEHIND), "", "{primary} was elected, though it lacks commits");
        let lineage: Value = self.note("ConfigMap", CONFIG, "trueup.dev/lineage").parse().unwrap_or_default();
        assert_eq!(self.on_volume(primary, LINEAGE), text(&lineage["id"]), "{primary} was elected with abandoned data");
        if self.on_volume(primary, DATA).is_empty() {
            assert!(is_first, "{primary} was elected with no data");
            let claim = self.api.get(CLAIM, &claim_of(primary)).unwrap();
            self.api.annotate(CLAIM, name(&claim), &json!({DATA: claim["metadata"]["uid"]}));
            self.database = Database::default();
        }
        self.api.annotate("ConfigMap", CONFIG, &json!({"initialize": self.on_volume(primary, DATA)}));
        self.api.annotate("ConfigMap", LOCK, &json!({"leader": primary, "ttl": TTL, "renewTime": self.api.now}));
        Some(primary)
    }

    /// Clients write all the time, so every volume that has no running member falls behind.
    fn replicate(&mut self, primary: &str, running: &[&str], is_synchronous: bool) {
        let data = self.on_volume(primary, DATA);
        for claim in self.api.all(CLAIM).into_iter().filter(|claim| name(claim).starts_with("pgdata-")) {
            let is_attached = running.iter().any(|member| claim_of(member) == name(&claim));
            let annotations = if is_attached { json!({DATA: data, BEHIND: null}) } else { json!({BEHIND: "true"}) };
            self.api.annotate(CLAIM, name(&claim), &annotations);
        }
        let standby = running.iter().find(|member| is_synchronous && **member != primary);
        let sync = json!({"leader": is_synchronous.then_some(primary), "sync_standby": standby});
        self.api.annotate("ConfigMap", SYNC, &sync);
    }

    /// A member that has no `parameters` could not start with them.
    fn publish(&mut self, pod: &Value, parameters: Option<&Value>, primary: Option<&str>) {
        let position = if self.on_volume(name(pod), BEHIND).is_empty() { 200 } else { 100 };
        let mut says = match primary {
            _ if parameters.is_none() => json!({"state": "start failed", "role": "replica"}),
            _ if self.on_volume(name(pod), DATA).is_empty() => json!({"state": "stopped", "role": "uninitialized"}),
            Some(primary) if primary == name(pod) => json!({"state": "running", "role": "primary"}),
            Some(_) => json!({"state": "running", "role": "replica", "replication_state": "streaming"}),
            None => json!({"state": "running", "role": "replica"}),
        };
        let (is_up, mut annotations) = (says["state"] == "running", json!({}));
        if let Some(parameters) = parameters.filter(|_| is_up) {
            let wanted = json!([parameters["shared_buffers"], parameters["huge_pages"]]).to_string();
            let started = Some(annotation(pod, STARTED)).filter(|started| !started.is_empty()).unwrap_or(&wanted);
            (says["pending_restart"], says["xlog_location"]) = (json!(started != wanted), json!(position));
            annotations = json!({STARTED: started, LOADED: parameters.to_string()});
        }
        annotations["status"] = says.to_string().into();
        let labels = json!({"trueup.dev/role": is_up.then_some(&says["role"])});
        let mut patch = json!({"metadata": {"annotations": annotations, "labels": labels}});
        if is_up != is_ready(pod) {
            let status = if is_up { "True" } else { "False" };
            let ready = json!({"type": "Ready", "status": status, "lastTransitionTime": self.api.now});
            patch["status"] = json!({"conditions": [ready]});
        }
        self.api.patch("Pod", name(pod), &patch);
    }
}
