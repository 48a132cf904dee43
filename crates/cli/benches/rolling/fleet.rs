//! Many sets of three pods on a simulated node, all rolling at once; and the operator beside them with nothing to do.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use futures::{StreamExt, future::join, stream};
use serde_json::{Value, json};
use tokio::time::sleep;
use trueup_testkit::{Feed, LoopbackHooks, Node, Object, Request, Sandbox, StatefulSet};

use crate::{process::Operator, requests::itemise, rollout};

const PODS_PER_SET: usize = 3;
const CONCURRENT_EDITS: usize = 8;
const IDLE: Duration = Duration::from_secs(10);

struct Fleet<'a> {
    sandbox: &'a Sandbox,
    sets: usize,
}

pub async fn run(sets: usize) {
    let sandbox = Sandbox::new(crate::TRUEUP).await;
    sandbox.install_crds().await;
    let pods = sets * PODS_PER_SET;
    let _node =
        Node::with_kubelet("node").pods_on_loopback().capacity("pods", &(2 * pods).to_string()).join(&sandbox).await;
    let fleet = Fleet { sandbox: &sandbox, sets };
    println!(
        "| {sets} sets, {pods} pods | Time | CPU | Peak memory | Of that, data | Reads | Writes |\n|---|---|---|---|---|---|---|"
    );

    fleet.create_beside_an_operator().await;
    let native = fleet.roll("native").await;
    println!("| Rolled natively | {native:.1} s | | | | | |");

    fleet.adopt().await;
    let (operator, before) = fleet.start_operator().await;
    sleep(IDLE).await;
    fleet.print_row("Started, then idle", "", &operator, before);

    let roll = async |version: &str, edits: u64| {
        let mut rollouts = sandbox.feed("statefulrollouts").await;
        let (ours, ()) = join(fleet.roll(version), fleet.until_ready(&mut rollouts, edits, 0)).await;
        format!("{ours:.1} s ({:.2} of native)", ours / native)
    };
    fleet.print_row("Started, then rolled by trueup", &roll("trueup", 3).await, &operator, before);

    let hooks = LoopbackHooks::serve().await;
    let mut rollouts = sandbox.feed("statefulrollouts").await;
    let driver = json!({"spec": {"driver": hooks.driver()}});
    let edits =
        fleet.for_each_set(async |name| drop(sandbox.patch(&format!("statefulrollout/{name}"), driver.clone()).await));
    join(edits, fleet.until_ready(&mut rollouts, 3, 2)).await;
    drop((operator, rollouts));
    let (operator, before) = fleet.start_operator().await;
    sleep(IDLE).await;
    fleet.print_row("The same, with all four hooks", &roll("hooks", 4).await, &operator, before);
    assert!(hooks.drains() >= pods, "a pod went undrained");
    println!();
}

impl Fleet<'_> {
    fn names(&self) -> impl Iterator<Item = String> {
        (0..self.sets).map(|number| format!("set-{number}"))
    }

    fn set(&self, name: &str) -> StatefulSet {
        let on_our_node = json!({"kubernetes.io/hostname": format!("{}-node", self.sandbox.namespace())});
        StatefulSet::new(name).pod_spec("tolerations", self.sandbox.tolerations()).pod_spec("nodeSelector", on_our_node)
    }

    /// An operator that manages one set sees all the others come, and then lists them after a restart.
    async fn create_beside_an_operator(&self) {
        let sandbox = self.sandbox;
        self.set("lone").on_delete().deploy(sandbox).await;
        sandbox.create(&rollout("lone", Value::Null)).await;
        let operator = Operator::start(sandbox);
        // The Event for turning Ready is its last write.
        sandbox.until_requests(|requests| requests.iter().any(|request| request.resource == "events")).await;
        self.print_row("One set alone", "", &operator, 0);

        let (mut pods, before) = (sandbox.feed("pods").await, sandbox.requests().len());
        let create = self.for_each_set(async |name| sandbox.create(&self.set(&name).manifest()).await);
        join(create, self.until_pods_run(&mut pods, &Value::Null)).await;
        self.print_row("One set, while the others are created", "", &operator, before);
        drop(operator);

        let (before, operator) = (sandbox.requests().len(), Operator::start(sandbox));
        sleep(IDLE).await;
        self.print_row("One set, restarted among them", "", &operator, before);
    }

    /// Returns once it has read every set, with the number of requests made before it started.
    async fn start_operator(&self) -> (Operator, usize) {
        let (before, operator) = (self.sandbox.requests().len(), Operator::start(self.sandbox));
        let has_read_all = |requests: &[Request]| {
            let reads = requests[before..].iter().filter(|r| r.verb == "get" && r.resource == "statefulsets");
            reads.map(|request| &request.name).collect::<BTreeSet<_>>().len() > self.sets
        };
        self.sandbox.until_requests(has_read_all).await;
        (operator, before)
    }

    async fn adopt(&self) {
        let sandbox = self.sandbox;
        let mut rollouts = sandbox.feed("statefulrollouts").await;
        let _operator = Operator::start(sandbox);
        let strategy = json!({"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}});
        let adopt = self.for_each_set(async |name| {
            sandbox.patch(&format!("sts/{name}"), strategy.clone()).await;
            sandbox.create(&rollout(&name, Value::Null)).await;
        });
        join(adopt, self.until_ready(&mut rollouts, 2, 0)).await;
    }

    /// The seconds from the first edit until the last new pod is Ready.
    async fn roll(&self, version: &str) -> f64 {
        let mut pods = self.sandbox.feed("pods").await;
        let edit = json!({"spec": {"template": {"metadata": {"annotations": {"version": version}}}}});
        let start = Instant::now();
        let edits =
            self.for_each_set(async |name| drop(self.sandbox.patch(&format!("sts/{name}"), edit.clone()).await));
        let ((), end) = join(edits, self.until_pods_run(&mut pods, &json!(version))).await;
        (end - start).as_secs_f64()
    }

    async fn for_each_set(&self, act: impl AsyncFn(String)) {
        stream::iter(self.names()).for_each_concurrent(CONCURRENT_EDITS, |name| act(name)).await;
    }

    async fn until_pods_run(&self, pods: &mut Feed, version: &Value) -> Instant {
        let mut running = BTreeSet::<String>::new();
        loop {
            let change = pods.next().await;
            if change.object.is_ready() && change.object["metadata"]["annotations"]["version"] == *version {
                running.insert(change.object.name().into());
            }
            if running.len() == self.sets * PODS_PER_SET {
                return change.at;
            }
        }
    }

    /// Waits until every rollout is Ready for this many edits to its set since the set was made, and has at least this
    /// generation.
    async fn until_ready(&self, rollouts: &mut Feed, edits: u64, generation: u64) {
        let mut ready = BTreeSet::<String>::new();
        while ready.len() < self.sets {
            let rollout = rollouts.next().await.object;
            if rollout.is_ready()
                && rollout["status"]["observedGeneration"].as_u64() >= Some(generation)
                && rollout["status"]["statefulSets"][0]["generation"] == 1 + edits
            {
                ready.insert(rollout.name().into());
            }
        }
    }

    /// `before` is the number of requests that don't count.
    fn print_row(&self, work: &str, time: &str, operator: &Operator, before: usize) {
        let (cpu, peak, data) = (operator.cpu_seconds(), operator.peak_mebibytes(), operator.heap_mebibytes());
        let requests = self.sandbox.requests().split_off(before);
        let writes = requests.iter().filter(|request| request.is_write()).count();
        let reads = requests.len() - writes;
        println!("| {work} | {time} | {cpu:.2} s | {peak:.1} MiB | {data:.1} MiB | {reads} | {writes} |");
        itemise(&requests);
    }
}
