//! An adopted set named `web`, its operator, and the test's own records of both.

use serde_json::{Value, json};
use trueup_testkit::{Deployed, History, Object, Operator, Recorder, Sandbox, StatefulSet, Trace};

pub const ROLLOUT: &str = "statefulrollout/web";

pub async fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await
}

pub fn web() -> StatefulSet {
    StatefulSet::new("web")
}

/// A rollout of the set of the same name, with no soak, unless `spec` says otherwise.
pub fn rollout(name: &str, mut spec: Value) -> Value {
    if spec["selector"].is_null() && spec["statefulSets"].is_null() {
        spec["statefulSets"] = json!([name]);
    }
    if spec["soak"].is_null() {
        spec["soak"] = json!("0s");
    }
    json!({"apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout", "metadata": {"name": name}, "spec": spec})
}

pub fn message<'a>(object: &'a Value, condition: &str) -> &'a str {
    object.condition(condition)["message"].as_str().unwrap_or_default()
}

#[track_caller]
pub fn assert_says(object: &Value, condition: &str, parts: &[&str]) {
    let message = message(object, condition);
    assert!(parts.iter().all(|part| message.contains(part)), "{condition} says {message:?}, expected {parts:?}");
}

pub struct Rig<'a> {
    pub sandbox: &'a Sandbox,
    pub web: Deployed<'a>,
    pub operator: Operator<'a>,
    pub pods: Recorder,
    pub status: Recorder,
    trace: Trace<'a>,
}

impl<'a> Rig<'a> {
    /// Returns once the rollout is Ready, which is where the records begin.
    pub async fn start(sandbox: &'a Sandbox, set: StatefulSet, spec: Value) -> Self {
        let trace = sandbox.trace().await;
        let web = set.on_delete().deploy(sandbox).await;
        let operator = sandbox.operator().await;
        sandbox.apply(rollout("web", spec)).await;
        sandbox.until(ROLLOUT, Value::is_ready).await;
        sandbox.hooks().forget();
        let (pods, status) = (sandbox.record("pods").await, sandbox.record(ROLLOUT).await);
        Self { sandbox, web, operator, pods, status, trace }
    }

    pub async fn edit(&self, spec: Value) {
        self.sandbox.patch(ROLLOUT, json!({"spec": spec})).await;
    }

    pub async fn until_reason(&self, reason: &str) -> Value {
        self.until_condition("Ready", reason).await
    }

    pub async fn until_condition(&self, condition: &str, reason: &str) -> Value {
        let reached = |rollout: &Value| {
            let condition = rollout.condition(condition);
            condition["reason"] == reason && condition["observedGeneration"] == rollout["metadata"]["generation"]
        };
        self.sandbox.until(ROLLOUT, reached).await
    }

    /// Shortens the deadline until the rollout stalls for this reason, having had every chance to do wrong.
    pub async fn until_overdue(&self, reason: &str) -> Value {
        self.until_reason(reason).await;
        self.edit(json!({"progressDeadline": "3s"})).await;
        self.until_condition("Stalled", reason).await
    }

    /// Gives pods time to start again, however busy the machine.
    pub async fn relax_deadline(&self) {
        self.edit(json!({"progressDeadline": "10m"})).await;
    }

    pub async fn wait(&self) {
        self.sandbox.trueup("wait statefulrollout/web --timeout 350s").await.exits(0);
    }

    /// Waits for the end, checks what must hold after any rollout, and returns what happened to the pods.
    pub async fn finish(&self) -> History {
        self.wait().await;
        let (pods, status) = (self.pods.history().await, self.status.history().await);
        assert!(pods.latest().values().all(|pod| pod.is_ready()), "wait returned early:\n{pods}");
        for removal in pods.removals() {
            let ready = status.at(removal.version)["web"].condition("Ready");
            assert_eq!(ready["status"], "False", "{} went before Ready had left:\n{status}", removal.object.name());
        }
        let rollout = status.latest()["web"];
        let budgets = self.sandbox.list("poddisruptionbudgets").await;
        let is_reserved = budgets.iter().any(|budget| budget["status"]["disruptedPods"].to_string().contains(":\"22"));
        assert_eq!(rollout["metadata"]["finalizers"].is_array(), is_reserved, "{rollout}");
        assert_eq!(rollout["status"]["journal"]["steps"], Value::Null);
        self.trace.assert_clean().await;
        pods
    }

    /// Asserts that Ready left once and returned once.
    pub async fn assert_one_departure(&self) {
        let status = self.status.history().await;
        assert_eq!(status.readiness(), [true, false, true], "{status}");
    }

    /// Waits until the rollout says one of `reasons` about the latest change, or more than `removed` pods have gone.
    pub async fn until_stopped(&self, reasons: &[&str], removed: usize) -> Value {
        let generation = self.sandbox.get("statefulset/web").await["metadata"]["generation"].clone();
        let has_stopped = |rollout: &Value| {
            let stalled = rollout.condition("Stalled");
            stalled["status"] == "True"
                && stalled["observedGeneration"] == rollout["metadata"]["generation"]
                && rollout["status"]["statefulSets"][0]["generation"] == generation
                && reasons.iter().any(|reason| stalled["reason"] == *reason)
        };
        let stopped = tokio::select! {
            rollout = self.sandbox.until(ROLLOUT, has_stopped) => rollout,
            _ = self.pods.until(|pods| pods.removed().len() > removed) => Value::Null,
        };
        let pods = self.pods.history().await;
        assert_eq!(pods.removed().len(), removed, "{pods}");
        stopped
    }

    pub async fn assert_no_pod_went(&self) {
        let pods = self.pods.history().await;
        assert!(pods.removed().is_empty(), "{pods}");
    }
}
