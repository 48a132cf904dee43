//! The autoscaler, fed through a real APIService.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use trueup_testkit::{Object, OpenSearch, Sandbox};

use super::rig;

/// Hidden, like a data stream's, and with characters that mean something in a URL.
const INDEX: &str = "logs%25+1";

fn scaling() -> Value {
    json!({
        "enabled": true,
        "minReplicas": 1, "maxReplicas": 2,
        "minIndexReplicas": 0, "maxIndexReplicas": 1,
        "minShardsPerNode": 3, "maxShardsPerNode": 6,
        "scaleUpCPUBoundary": 60, "scaleUpThresholdDurationSeconds": 120,
        "scaleDownCPUBoundary": 30, "scaleDownThresholdDurationSeconds": 120,
        "diskUsagePercentScaledownWatermark": 100,
    })
}

/// Stores the first of two samples, a minute old, and has the operator look. It must take the second itself.
async fn seed(sandbox: &Sandbox, value: i32) {
    let timestamp = Timestamp::now() - SignedDuration::from_mins(1);
    sandbox.patch("elasticsearchmetricset/hot", json!({"metrics": [{"timestamp": timestamp, "value": value}]})).await;
    sandbox.patch("eds/hot", json!({"metadata": {"annotations": {"seeded": timestamp}}})).await;
}

async fn replicas(search: &OpenSearch) -> Value {
    let settings = search.send("GET", &format!("/{INDEX}/_settings"), Value::Null).await;
    settings["logs%+1"]["settings"]["index"]["number_of_replicas"].clone()
}

fn autoscaler(data_set: &Value) -> &Value {
    &data_set["status"]["autoscaler"]
}

async fn until_ended(sandbox: &Sandbox, field: &str) -> Value {
    sandbox.until("eds/hot", |data_set| data_set.is_ready() && data_set["status"][field].is_string()).await
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn opensearch_grows_under_load_and_shrinks_when_idle() {
    let sandbox = rig::sandbox().await;
    let search = rig::manager(&sandbox).await;
    let metrics = sandbox.metrics().await;
    // The second pod has no part in the data set, and would pull the median down.
    metrics.report("opensearch", &[("hot-0", "45m"), ("manager", "0")]);
    let mut operator = rig::operator(&sandbox, "").await;
    let mut data_set = rig::data_set("hot", 1);
    data_set["spec"]["scaling"] = scaling();
    data_set["spec"]["template"]["spec"]["containers"][0]["resources"] = json!({"requests": {"cpu": "100m"}});
    sandbox.apply(data_set).await;
    let created = rig::until_ready(&sandbox, "hot").await;
    let sampled = sandbox.until("elasticsearchmetricset/hot", |set| !set.is_null()).await;
    assert_eq!(sampled["metrics"][0]["value"], 45);
    assert_eq!(sampled["metadata"]["ownerReferences"][0]["uid"], created.uid());

    let hidden = json!({"index.hidden": true, "number_of_shards": 2, "number_of_replicas": 0});
    search.create_index(INDEX, hidden, 100).await;
    search.create_index("expanding", json!({"number_of_shards": 1, "auto_expand_replicas": "0-all"}), 1).await;
    let untouched = search.settings().await;
    let (data_sets, pods) = (sandbox.record("eds").await, sandbox.record("pods").await);

    metrics.report("opensearch", &[("hot-0", "90000000n"), ("hot-1", "90m")]);
    seed(&sandbox, 90).await;
    let step = sandbox.until("eds/hot", |data_set| autoscaler(data_set)["step"].is_object()).await;
    assert_eq!(autoscaler(&step)["step"]["indices"], json!([{"index": "logs%+1", "from": 0, "to": 1}]));
    operator.restart();
    loop {
        let (replicas, second) = (replicas(&search).await, sandbox.get("pod/hot-1").await);
        if second.is_ready() {
            break;
        }
        assert_eq!(replicas, "0", "a replica was added before there was a pod for it");
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    let grown = until_ended(&sandbox, "lastScaleUpEnded").await;
    assert_eq!(grown["status"]["availableReplicas"], 2);
    assert_eq!(search.shards(INDEX).await, ["0 hot-0", "0 hot-1", "1 hot-0", "1 hot-1"]);
    assert_eq!(search.send("GET", &format!("/_cluster/health/{INDEX}"), Value::Null).await["status"], "green");
    search.until_settled(3).await;

    // Any disk is more than 1% full.
    rig::edit(&sandbox, "hot", json!({"scaling": {"diskUsagePercentScaledownWatermark": 1}})).await;
    metrics.report("opensearch", &[("hot-0", "5m"), ("hot-1", "5m")]);
    seed(&sandbox, 5).await;
    sandbox.until("eds/hot", |data_set| autoscaler(data_set)["obstacle"]["reason"] == "DiskAboveWatermark").await;
    assert_eq!(replicas(&search).await, "1");

    rig::edit(&sandbox, "hot", json!({"scaling": {"diskUsagePercentScaledownWatermark": 100}})).await;
    let shrunk = until_ended(&sandbox, "lastScaleDownEnded").await;
    assert_eq!(search.shards(INDEX).await, ["0 hot-0", "1 hot-0"]);
    assert_eq!(search.count(INDEX).await, 100);
    assert_eq!(search.settings().await, untouched);
    assert_eq!(pods.history().await.removed(), ["hot-1"]);
    assert_eq!(shrunk["metadata"]["generation"], 3, "only the test's two edits changed the spec");

    let history = data_sets.history().await;
    let mut ready: Vec<&Value> = history.states("hot").map(|state| &state.condition("Ready")["status"]).collect();
    ready.dedup();
    assert_eq!(ready, ["True", "False", "True", "False", "True"]);
    let mut draining = history.states("hot").filter(|state| state["status"]["journal"]["steps"].is_array()).peekable();
    assert!(draining.peek().is_some() && draining.all(|state| autoscaler(state)["step"]["indices"].is_null()));

    // A new operator looks at the cluster twice, and finds nothing to say.
    let earlier = sandbox.requests().len();
    operator.restart();
    let looks = |requests: &[trueup_testkit::Request]| {
        requests[earlier..].iter().filter(|request| request.resource == "elasticsearchmetricsets").count()
    };
    let first = looks(&sandbox.until_requests(|requests| looks(requests) > 0).await);
    sandbox.patch("eds/hot", json!({"metadata": {"annotations": {"seeded": null}}})).await;
    let requests = sandbox.until_requests(|requests| looks(requests) > first).await;
    assert!(requests[earlier..].iter().all(|request| request.resource != "elasticsearchdatasets/status"));

    operator.kill();
    a_plan_shows_what_a_takeover_would_change(&sandbox, &search).await;
    operator.restart();
    an_index_that_refuses_stops_no_other(&sandbox, &search).await;
}

/// What `trueup plan` says that the autoscaler would change, with this edit of the spec.
async fn planned(sandbox: &Sandbox, spec: Value) -> Vec<String> {
    rig::edit(sandbox, "hot", spec).await;
    let plan = sandbox.trueup("plan eds/hot -o json").await.exits(0).json();
    let warnings = plan["warnings"].as_array().unwrap().iter().filter(|it| it["reason"] != "GenerationNotObserved");
    warnings.map(|warning| warning["message"].as_str().unwrap().into()).collect()
}

async fn a_plan_shows_what_a_takeover_would_change(sandbox: &Sandbox, search: &OpenSearch) {
    for (index, setting) in [("sealed", "blocks.read_only"), ("spare", "hidden")] {
        search
            .send("PUT", &format!("/{index}?wait_for_active_shards=1"), json!({"settings": {"number_of_replicas": 2}}))
            .await;
        search.send("PUT", &format!("/{index}/_settings"), json!({format!("index.{setting}"): true})).await;
    }
    let settings = json!({"number_of_shards": 4, "number_of_replicas": 0});
    let template = json!({"index_patterns": ["stream"], "data_stream": {}, "template": {"settings": settings}});
    search.send("PUT", "/_index_template/stream", template).await;
    search.send("PUT", "/_data_stream/stream", Value::Null).await;

    // There are 13 shard copies with the data stream's.
    let no_bounds = json!({"minIndexReplicas": null, "maxIndexReplicas": null, "maxShardsPerNode": 12});
    assert_eq!(
        planned(sandbox, json!({"excludeSystemIndices": true, "scaling": no_bounds})).await,
        ["the pods would go from 1 to 2: the pods hold more than maxShardsPerNode shards each"]
    );
    assert_eq!(
        planned(sandbox, json!({"scaling": {"maxIndexReplicas": 1, "maxShardsPerNode": 13}})).await,
        [
            "index spare would go from number_of_replicas 2 to 1: an index is outside minIndexReplicas and maxIndexReplicas"
        ]
    );
}

async fn an_index_that_refuses_stops_no_other(sandbox: &Sandbox, search: &OpenSearch) {
    let has_ended = |it: &Value| {
        (it.is_ready() && autoscaler(it)["obstacle"].is_object())
            || it.condition("Ready")["reason"] == "IndexChangeFailed"
    };
    let data_set = sandbox.until("eds/hot", has_ended).await;
    assert!(autoscaler(&data_set)["obstacle"]["message"].to_string().contains("index sealed stays"), "{data_set}");
    let spare = search.send("GET", "/spare/_settings", Value::Null).await;
    assert_eq!(spare["spare"]["settings"]["index"]["number_of_replicas"], "1");

    // No setting of the index shows this refusal: its copies must now be a multiple of three.
    let zones = json!({"attributes": "zone", "force.zone.values": "a,b,c", "balance": true});
    search
        .send("PUT", "/_cluster/settings", json!({"persistent": {"cluster.routing.allocation.awareness": zones}}))
        .await;
    search.send("PUT", "/spare/_settings", json!({"number_of_replicas": 2})).await;
    sandbox.trueup("retry eds/hot").await.exits(0);
    sandbox.until("eds/hot", |it| it.is_ready() && autoscaler(it)["refused"]["indices"]["spare"].is_string()).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn invalid_scaling_is_told_and_an_update_with_no_count_in_the_spec_adds_no_pod_for_good() {
    let sandbox = rig::sandbox().await;
    let _operator = rig::operator(&sandbox, "").await;
    let mut data_set = rig::undrained_data_set("hot", 0);
    data_set["spec"]["replicas"] = Value::Null;
    data_set["spec"]["scaling"] = json!({"enabled": true, "minReplicas": 2, "maxReplicas": 9});
    sandbox.apply(data_set).await;
    rig::until_ready(&sandbox, "hot").await;

    let sets = sandbox.record("sts").await;
    rig::change_template(&sandbox, "hot", "2").await;
    let updated = rig::until_ready(&sandbox, "hot").await;
    let history = sets.history().await;
    let mut counts: Vec<&Value> = history.states("hot").map(|set| &set["spec"]["replicas"]).collect();
    counts.dedup();
    assert_eq!(counts, [2, 3, 2]);
    assert_eq!(autoscaler(&updated)["obstacle"]["reason"], "ScalingInvalid");
    let mut events = rig::events(&sandbox, "hot", "ScalingInvalid", 1).await;
    events.retain(|event| event.starts_with("Scaling"));
    assert_eq!(events, ["ScalingInvalid: maxShardsPerNode must be set"]);
}
