//! The `elasticsearch` driver on three real OpenSearch nodes. They are slow to start, so the scenarios share them.

use serde_json::{Value, json};
use trueup_testkit::{History, Object, OpenSearch, Operator, Recorder, Sandbox};

use super::traffic::Traffic;

const ROLLOUT: &str = "statefulrollout/search";
const PODS: [&str; 3] = ["search-0", "search-1", "search-2"];
const EXCLUDE: &str = "cluster.routing.allocation.exclude._id";
const VOTES: &str = "/_cluster/voting_config_exclusions";
const DOCUMENTS: usize = 1000;

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn opensearch_rolls_and_scales_with_no_shard_lost() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await;
    let trace = sandbox.trace().await;
    let mut cluster = Cluster::start(&sandbox).await;
    cluster.with_replicas_auto_moves_no_shard_and_loses_no_write().await;
    cluster.with_no_replicas_no_answer_is_incomplete_though_the_operator_dies().await;
    cluster.a_shard_with_nowhere_to_go_stalls_the_drain_and_costs_no_pod().await;
    cluster.a_scale_up_during_a_drain_wins().await;
    cluster.scaling_down_to_two_loses_nothing().await;
    cluster.a_replacement_that_cannot_join_stops_the_rollout_and_a_rollback_heals_it().await;
    trace.assert_clean().await;
}

struct Cluster<'a> {
    sandbox: &'a Sandbox,
    search: OpenSearch,
    operator: Operator<'a>,
    /// The user's own settings, which must be all that is there after each scenario.
    settings: Value,
}

impl<'a> Cluster<'a> {
    async fn start(sandbox: &'a Sandbox) -> Self {
        let search = sandbox.opensearch_services().await;
        let mut pod = OpenSearch::pod(&PODS.join(","), &[]);
        pod["spec"]["containers"][0]["volumeMounts"] = json!([{"name": "data", "mountPath": OpenSearch::DATA}]);
        // As in production: the Service must stop sending requests to a pod before that stops answering.
        pod["spec"]["containers"][0]["lifecycle"] = json!({"preStop": {"sleep": {"seconds": 3}}});
        let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
        let spec = json!({
            "serviceName": "search-nodes", "replicas": 3, "podManagementPolicy": "Parallel",
            "selector": {"matchLabels": {"cluster": "search"}}, "template": pod,
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
        });
        sandbox
            .apply(
                json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "search"}, "spec": spec}),
            )
            .await;
        let operator = sandbox.operator().await;
        sandbox.trueup("adopt sts/search --soak 0s --driver elasticsearch --service search").await.exits(0);
        sandbox.until(ROLLOUT, Value::is_ready).await;
        search.until_settled(3).await;

        let persistent = json!({
            EXCLUDE: "retired-a, retired-b",
            "cluster.routing.allocation.exclude._ip": "10.88.255.*",
            "cluster.routing.rebalance.enable": "replicas",
        });
        let transient = json!({"cluster.routing.allocation.enable": "all"});
        search.send("PUT", "/_cluster/settings", json!({"persistent": persistent, "transient": transient})).await;
        Self { sandbox, settings: search.settings().await, search, operator }
    }

    async fn change_template(&self, version: &str) {
        let template = json!({"metadata": {"annotations": {"version": version}}});
        self.sandbox.patch("sts/search", json!({"spec": {"template": template}})).await;
    }

    async fn edit(&self, spec: Value) {
        self.sandbox.patch(ROLLOUT, json!({"spec": spec})).await;
    }

    /// Follows the pods one at a time, since three JVMs take longer than one wait may.
    async fn finish(&self, pods: &Recorder, removals: usize, nodes: u64) -> History {
        for removed in 1..=removals {
            pods.until(|pods| pods.removed().len() >= removed).await;
        }
        self.sandbox.trueup("wait sts/search --timeout 350s").await.exits(0);
        let health = self.search.send("GET", "/_cluster/health", Value::Null).await;
        assert_eq!((&health["status"], &health["number_of_nodes"]), (&json!("green"), &json!(nodes)));
        assert_eq!(self.search.settings().await, self.settings);
        let pods = pods.history().await;
        assert_eq!(pods.removed().len(), removals, "{pods}");
        pods
    }

    async fn limit_recoveries(&self, limit: Option<u32>) {
        let settings = json!({"persistent": {"cluster.routing.allocation.node_concurrent_recoveries": limit}});
        self.search.send("PUT", "/_cluster/settings", settings).await;
    }

    /// Ties the shard of the index `pinned` to a node, so that its drain cannot finish, or frees it.
    async fn pin(&self, node: Option<&str>) {
        self.search.send("PUT", "/pinned/_settings", json!({"index.routing.allocation.require._name": node})).await;
        if let Some(node) = node {
            self.search.until("/_cat/shards/pinned?format=json", |rows| rows[0]["node"] == node).await;
        }
    }

    async fn until_a_node_is_excluded(&self) {
        let before = &self.settings["persistent"][EXCLUDE];
        let settings = self
            .search
            .until("/_cluster/settings?flat_settings=true", |now| now["persistent"][EXCLUDE] != *before)
            .await;
        assert!(settings["persistent"][EXCLUDE].as_str().unwrap().starts_with("retired-a,retired-b,"), "{settings}");
    }

    async fn elected(&self) -> String {
        let rows = self.search.send("GET", "/_cat/cluster_manager?format=json", Value::Null).await;
        rows[0]["node"].as_str().unwrap().into()
    }

    async fn with_replicas_auto_moves_no_shard_and_loses_no_write(&self) {
        // With no delay, only the driver keeps a restarting node's replicas from being rebuilt elsewhere.
        let settings =
            json!({"number_of_shards": 3, "number_of_replicas": 1, "unassigned.node_left.delayed_timeout": "0s"});
        self.search.create_index("replicated", settings, DOCUMENTS).await;
        self.search.until_settled(3).await;
        let (shards, elected) = (self.search.shards("replicated").await, self.elected().await);
        let pods = self.sandbox.record("pods").await;
        let writes = Traffic::start(&self.search, "POST", "/replicated/_doc", json!({"written": true}));
        let tables =
            Traffic::start(&self.search, "GET", "/_cat/shards/replicated?format=json&h=shard,node", Value::Null);
        self.change_template("2").await;
        let pods = self.finish(&pods, 3, 3).await;
        assert_eq!((pods.most_out(&PODS), pods.removed()[2]), (1, elected.as_str()));

        let tables = tables.stop().await;
        for row in tables.iter().filter_map(|(_, rows)| rows.as_array()).flatten().filter(|row| !row["node"].is_null())
        {
            let copy = format!("{} {}", row["shard"].as_str().unwrap(), row["node"].as_str().unwrap());
            assert!(shards.contains(&copy), "shard {copy} is new; they were {shards:?}");
        }
        assert_eq!(self.search.shards("replicated").await, shards);
        assert!(tables.len() > 20);
        writes.assert_kept(&self.search, "replicated").await;
        self.search.send("DELETE", "/replicated", Value::Null).await;
    }

    async fn with_no_replicas_no_answer_is_incomplete_though_the_operator_dies(&mut self) {
        self.search.create_index("lonely", json!({"number_of_shards": 6, "number_of_replicas": 0}), DOCUMENTS).await;
        self.search.until_settled(3).await;
        let elected = self.elected().await;
        let first = PODS.into_iter().rev().find(|pod| *pod != elected).unwrap();
        let held = self.search.shards("lonely").await.iter().filter(|copy| copy.ends_with(first)).count();
        let progress = format!("pod {first} is draining, with {held} shard");
        let pods = self.sandbox.record("pods").await;
        let counts = Traffic::start(&self.search, "GET", "/lonely/_count", Value::Null);

        // Every move has to wait for its turn, which is not to be taken for having nowhere to go.
        self.limit_recoveries(Some(0)).await;
        self.change_template("3").await;
        self.sandbox.until(ROLLOUT, |rollout| rollout["status"]["journal"]["steps"][0]["remaining"] == held).await;
        self.sandbox.trueup("status").arg(ROLLOUT).await.exits(3).says(&progress);
        self.sandbox.trueup("wait sts/search").spawn().until_printed(&progress).await;
        self.until_a_node_is_excluded().await;
        self.operator.kill();
        self.limit_recoveries(None).await;
        self.operator.restart();
        assert_eq!(self.finish(&pods, 3, 3).await.most_out(&PODS), 1);
        counts.assert_complete(DOCUMENTS).await;
    }

    async fn a_shard_with_nowhere_to_go_stalls_the_drain_and_costs_no_pod(&self) {
        self.search.create_index("pinned", json!({"number_of_shards": 1, "number_of_replicas": 0}), 1).await;
        self.pin(Some("search-2")).await;
        let pods = self.sandbox.record("pods").await;
        self.edit(json!({"replicas": 2})).await;
        self.sandbox.until(ROLLOUT, |rollout| rollout.condition("Ready")["reason"] == "DrainFailed").await;
        self.edit(json!({"progressDeadline": "5s"})).await;
        let is_released = |rollout: &Value| {
            rollout.condition("Stalled")["status"] == "True" && rollout["status"]["journal"]["steps"].is_null()
        };
        self.sandbox.until(ROLLOUT, is_released).await;
        self.sandbox
            .trueup("wait sts/search")
            .await
            .exits(1)
            .says("index pinned")
            .says("index.routing.allocation.require");
        assert_eq!(self.search.settings().await, self.settings);
        assert!(pods.history().await.removed().is_empty());
    }

    async fn a_scale_up_during_a_drain_wins(&self) {
        let pods = self.sandbox.record("pods").await;
        self.edit(json!({"progressDeadline": "10m"})).await;
        self.until_a_node_is_excluded().await;
        self.edit(json!({"replicas": 4})).await;
        self.search.until_settled(4).await;
        self.finish(&pods, 0, 4).await;
    }

    async fn scaling_down_to_two_loses_nothing(&self) {
        self.pin(None).await;
        let pods = self.sandbox.record("pods").await;
        self.edit(json!({"replicas": 2})).await;
        assert_eq!(self.finish(&pods, 2, 2).await.removed(), ["search-3", "search-2"]);
        assert_eq!((self.search.count("lonely").await, self.search.count("pinned").await), (DOCUMENTS as u64, 1));
    }

    /// The stranger is Ready, and the first pod behind the Service by name, but it cannot speak for the cluster.
    async fn a_replacement_that_cannot_join_stops_the_rollout_and_a_rollback_heals_it(&self) {
        self.search.send("POST", &format!("{VOTES}?node_names=search-0"), Value::Null).await;
        self.search.until("/_cat/cluster_manager?format=json", |rows| rows[0]["node"] == "search-1").await;
        self.search.send("DELETE", &format!("{VOTES}?wait_for_removal=false"), Value::Null).await;
        let pods = self.sandbox.record("pods").await;
        // A node waits half a minute for its cluster before it serves, unless told not to.
        self.sandbox.kubectl("set env sts/search cluster.name=another discovery.initial_state_timeout=0s").await;
        let is_no_member = |rollout: &Value| {
            let message = rollout.condition("Ready")["message"].to_string();
            message.contains("pod search-0 is not in service yet: it is not a member")
        };
        self.sandbox.until(ROLLOUT, is_no_member).await;
        self.sandbox.kubectl("set env sts/search cluster.name- discovery.initial_state_timeout-").await;
        assert_eq!(self.finish(&pods, 2, 2).await.removed(), ["search-0", "search-0"]);
        assert_eq!(self.search.count("lonely").await, DOCUMENTS as u64);
    }
}
