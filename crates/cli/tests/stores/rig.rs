//! A store that has been adopted, with its leaders on the highest ordinals.

use std::time::Duration;

use serde_json::{Value, json};
use trueup_testkit::{Object, Operator, Sandbox, Store, StoreWriter};

pub const WAIT: &str = "--wait --timeout 340s";

pub async fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await
}

pub struct Rig<'a> {
    pub sandbox: &'a Sandbox,
    pub store: Store<'a>,
    pub rollout: String,
}

impl<'a> Rig<'a> {
    pub async fn install(sandbox: &'a Sandbox, name: &'static str, mut values: Value) -> (Self, Operator<'a>) {
        values["busy"] = true.into();
        let (operator, store) =
            (sandbox.operator_with("--grace-start-error 3s").await, sandbox.store(name, values).await);
        (Self { sandbox, store, rollout: format!("statefulrollout/{name}") }, operator)
    }

    /// With TLS and a password, which `adopt` has to find by itself.
    pub async fn adopt(sandbox: &'a Sandbox, name: &'static str) -> (Self, Operator<'a>) {
        let (rig, operator) = Self::install(sandbox, name, json!({})).await;
        rig.store.lead_last().await;
        rig.store.adopt("--soak 0s").await.exits(0).says(&format!("tls in Secret {name}-tls"));
        rig.until_ready().await;
        (rig, operator)
    }

    pub async fn write(&self) -> StoreWriter<'_> {
        self.store.write(1, Duration::from_millis(50)).await
    }

    pub async fn edit(&self, spec: Value) {
        self.sandbox.patch(&self.rollout, json!({"spec": spec})).await;
    }

    pub async fn until_ready(&self) {
        self.sandbox.trueup(&format!("wait {} --timeout 350s", self.rollout)).await.exits(0);
    }

    /// Waits until Ready, for the present spec, has one of these texts in its reason or message. Returns both.
    pub async fn until_says(&self, texts: &[&str]) -> String {
        let words = |rollout: &Value| {
            let ready = rollout.condition("Ready");
            let is_current = ready["observedGeneration"] == rollout["metadata"]["generation"];
            if is_current { format!("{}: {}", ready["reason"], ready["message"]) } else { String::new() }
        };
        words(
            &self.sandbox.until(&self.rollout, |rollout| texts.iter().any(|text| words(rollout).contains(text))).await,
        )
    }
}
