//! A set of real pods on which one run follows another, each with an operator and a proxy of its own.

use std::{
    pin::pin,
    time::{Duration, Instant},
};

use futures::future::maybe_done;
use serde_json::{Value, json};
use tokio::{
    select,
    time::{sleep, timeout},
};
use trueup_testkit::{Deployed, Hooks, Object, Operator, Proxy, Sandbox, StatefulSet};

use super::{
    case::{Case, Moment, roll},
    fault::{Fault, InFlight},
    judge::Evidence,
    story::Story,
    writes::{Follower, Scripts, Write},
};

pub const ROLLOUT: &str = "statefulrollout/web";
pub const LEASE: &str = "lease/trueup-operator";
pub const WATCHED: [&str; 3] = ["pods", "statefulsets", "statefulrollouts"];

/// Less than the operator's resync, which would hide a lost wake-up.
const DEADLINE: Duration = Duration::from_mins(4);
/// An operator that has seen every event and asks for nothing for this long has had its chance to flap.
const AT_REST: Duration = Duration::from_millis(400);

pub async fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await
}

pub struct Stage<'a> {
    pub sandbox: &'a Sandbox,
    pub web: Deployed<'a>,
    /// Of the pods' template, between runs.
    pub version: u32,
}

impl<'a> Stage<'a> {
    pub async fn set(sandbox: &'a Sandbox) -> Self {
        sandbox.install_crds().await;
        // Under OrderedReady, Kubernetes would prevent some of the mistakes that we look for.
        let web = StatefulSet::new("web").replicas(2).policy("Parallel").on_delete().deploy(sandbox).await;
        let rollout = json!({
            "apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout", "metadata": {"name": "web"},
            "spec": {"statefulSets": ["web"], "soak": "0s"},
        });
        sandbox.apply(rollout).await;
        Self { sandbox, web, version: 1 }
    }

    pub async fn edit(&self, spec: Value) {
        self.sandbox.patch(ROLLOUT, json!({"spec": spec})).await;
    }

    /// Plays a story with no fault, and returns its writes.
    pub async fn rehearse(&mut self, story: Story) -> Vec<Write> {
        let replica = Replica::start(self.sandbox, self.sandbox.proxy().await, false).await;
        self.reset(story, &replica).await;
        let mut follower = Follower::new(&replica.proxy);
        let run = async |stage: &Self| {
            let telling = async {
                story.tell(stage).await;
                replica.until_at_rest().await;
            };
            select! { () = telling => {}, _ = follower.before(&[], 1) => unreachable!("an empty script has no write") }
        };
        self.judge(story, &story.to_string(), run).await;
        follower.stored
    }

    pub async fn play(&mut self, case: Case, scripts: &Scripts) {
        let (Case { fault, story, moment }, sandbox) = (case, self.sandbox);
        let mut server = if fault == Fault::Restart { Some(sandbox.twin_api_server().await) } else { None };
        let proxy = if let Some(server) = &server { sandbox.proxy_to(server).await } else { sandbox.proxy().await };
        // The last run's leader had no time to resign.
        if fault.needs_election() && !sandbox.get(LEASE).await.is_null() {
            sandbox.delete(LEASE).await;
        }
        let mut replica = Replica::start(sandbox, proxy, fault.needs_election()).await;
        self.reset(story, &replica).await;

        let run = async |stage: &Self| {
            let (server, seed) = (server.as_mut(), roll(0, case));
            match moment {
                Moment::Middle => {
                    story.begin(stage).await;
                    fault.strike(&mut replica, server, InFlight::Nothing, seed, story.finish(stage)).await;
                }
                Moment::Write(number) => {
                    let follower = Follower::new(&replica.proxy);
                    let mut telling = pin!(maybe_done(story.tell(stage)));
                    let in_flight = select! {
                        in_flight = catch(follower, fault, &scripts[&story], number) => in_flight,
                        // The test may see the last write before the proxy has the reply.
                        () = async { telling.as_mut().await; sleep(DEADLINE / 8).await } => panic!("{case} never struck"),
                    };
                    fault.strike(&mut replica, server, in_flight, seed, telling).await;
                }
            }
            replica.until_at_rest().await;
            assert!(replica.operator.is_running(), "the operator has exited");
        };
        self.judge(story, &case.to_string(), run).await;
    }

    /// Returns to two Ready pods, the spec that the story starts from, and an operator that has nothing left to write.
    async fn reset(&self, story: Story, replica: &Replica<'_>) {
        if self.sandbox.get("pod/web-1").await.is_null() {
            self.edit(json!({"replicas": 2})).await;
            self.sandbox.until(ROLLOUT, Value::is_ready).await;
        }
        let hooks = story.has_hooks();
        self.edit(json!({"replicas": hooks.then_some(2), "driver": hooks.then(driver)})).await;
        self.sandbox.until(ROLLOUT, Value::is_ready).await;
        let is_done = |set: &Value| set.condition("Reconciling")["status"] != "True";
        self.sandbox.until("statefulset/web", is_done).await;
        replica.until_at_rest().await;
        self.sandbox.hooks().forget();
    }

    /// Records a run, and fails unless it ends and keeps every promise.
    async fn judge(&mut self, story: Story, name: &str, run: impl AsyncFnOnce(&Self)) {
        let (pods, rollout) = (self.sandbox.record("pods").await, self.sandbox.record(ROLLOUT).await);
        let has_ended = timeout(DEADLINE, Box::pin(run(self))).await.is_ok();
        let evidence =
            Evidence { rollout: rollout.history().await, pods: pods.history().await, log: self.sandbox.hooks().log() };
        let goal = story.goal(self.version);
        let breaches = evidence.breaches(&goal);
        assert!(has_ended, "{name} did not end within {DEADLINE:?}: {breaches:?}\n{evidence}");
        assert!(breaches.is_empty(), "{name} broke a promise: {breaches:?}\n{evidence}");
        self.version = goal.version;
    }
}

/// A Service outlives the pod, so every drain that goes to one owes an undo, however it ends.
fn driver() -> Value {
    let mut driver = Hooks::driver();
    for hook in ["drain", "undo"] {
        driver["http"][hook]["service"] = json!("web");
    }
    driver
}

async fn catch(mut follower: Follower, fault: Fault, script: &[Write], number: usize) -> InFlight {
    if fault.strikes_the_reply() {
        InFlight::Reply(follower.after(script, number).await)
    } else {
        InFlight::Write(follower.before(script, number).await)
    }
}

/// An operator, and its only way to the API server.
pub struct Replica<'a> {
    pub sandbox: &'a Sandbox,
    pub operator: Operator<'a>,
    pub proxy: Proxy,
    /// When it last lost its watches. It has recovered once it has opened new ones.
    pub watches_since: Instant,
}

impl<'a> Replica<'a> {
    pub async fn start(sandbox: &'a Sandbox, proxy: Proxy, elected: bool) -> Self {
        let watches_since = Instant::now();
        let operator = sandbox.operator_behind(&proxy, if elected { "--leader-elect" } else { "" }).await;
        Self { sandbox, operator, proxy, watches_since }
    }

    pub fn restart(&mut self) {
        self.watches_since = Instant::now();
        self.operator.restart();
    }

    async fn until_at_rest(&self) {
        for resource in WATCHED {
            self.proxy.until_request(self.watches_since, |sent| sent.is_watch() && sent.resource() == resource).await;
        }
        self.proxy.until_caught_up().await;
        self.proxy.until_quiet(AT_REST).await;
    }
}
