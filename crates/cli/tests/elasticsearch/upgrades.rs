//! Upgrades from OpenSearch 2.19 to 3.5, under load. The tests' names make `scripts/test` load both images.

use serde_json::{Value, json};
use trueup_testkit::{Object, OpenSearch, Sandbox};

use super::{
    rig::{data_set, edit, events, sandbox},
    traffic::Traffic,
};

const OLD: &str = "lab.local/opensearch2:2.19.1";
const NEW: &str = "lab.local/opensearch:3.5.0";
const DOCUMENTS: usize = 1000;

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn opensearch2_data_set_is_upgraded_before_its_manager_and_never_downgraded() {
    let sandbox = sandbox().await;
    let search = sandbox.opensearch_services().await;
    let _operator = sandbox.operator_with("--controllers elasticsearch,rollout").await;
    let hot = |image: &str| json!({"template": node("manager-0", "data", image, true)});
    let mut manifest = data_set("hot", 2);
    (manifest["spec"]["template"], manifest["spec"]["volumeClaimTemplates"]) = (hot(OLD)["template"].take(), claims());
    sandbox.apply(manifest).await;
    deploy(&sandbox, "manager", node("manager-0", "cluster_manager", OLD, true), "Auto").await;
    search.until_settled(3).await;
    until_rolled(&sandbox, "eds/hot").await;
    until_rolled(&sandbox, "statefulrollout/manager").await;
    let (load, pods) = (Load::start(&search).await, sandbox.record("pods").await);
    let settings = search.settings().await;

    // Paused, with the extra pod up, the data set is due for its upgrade and holds no claim.
    edit(&sandbox, "hot", hot(NEW)).await;
    sandbox.until("pod/hot-2", |pod| !pod.is_null()).await;
    sandbox.trueup("pause eds/hot").await.exits(0);
    set_image(&sandbox, "manager", NEW).await;
    let has_chosen = |it: &Value| reason(it) == "WaitingForTurn" || it["status"]["journal"]["steps"].is_array();
    let manager = sandbox.until("statefulrollout/manager", has_chosen).await;
    assert!(manager.condition("Ready")["message"].to_string().contains("StatefulSet hot"), "{manager}");
    // A lone manager takes the cluster down with it, so it waits for the load to end.
    sandbox.trueup("pause sts/manager").await.exits(0);

    search.until_settled(4).await;
    strand_a_replica(&search, "hot-1", "hot-2").await;
    sandbox.trueup("resume eds/hot").await.exits(0);
    until_rolled(&sandbox, "eds/hot").await;
    load.finish(&search).await;
    let told = events(&sandbox, "hot", "DrainedPod", 2).await;
    assert!(told.iter().any(|event| event.contains("hot-1 holds only shards that have a started copy")), "{told:#?}");
    sandbox.trueup("resume sts/manager").await.exits(0);
    until_rolled(&sandbox, "statefulrollout/manager").await;
    assert_upgraded(&search, 3, &settings).await;
    assert_eq!(pods.history().await.removed(), ["hot-1", "hot-0", "hot-2", "manager-0"]);

    // The extra pod's claim holds upgraded data too, so not even that pod may come.
    let (pods, sets) = (sandbox.record("pods").await, sandbox.record("sts/hot").await);
    edit(&sandbox, "hot", hot(OLD)).await;
    assert_refused(&sandbox, "eds/hot").await;
    edit(&sandbox, "hot", hot(NEW)).await;
    until_rolled(&sandbox, "eds/hot").await;
    assert!(sets.history().await.states("hot").all(|set| set["spec"]["replicas"] == 2));
    assert!(pods.history().await.removed().is_empty());
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn opensearch2_is_upgraded_by_restart_on_an_empty_dir_and_by_auto() {
    let sandbox = sandbox().await;
    let search = sandbox.opensearch_services().await;
    let _operator = sandbox.operator().await;
    let sets = [("restart", "Restart", true), ("scratch", "Auto", false), ("auto", "Auto", true)];
    for (name, mode, has_claim) in sets {
        deploy(&sandbox, name, node("restart-0,scratch-0,auto-0", "cluster_manager,data", OLD, has_claim), mode).await;
    }
    search.until_settled(3).await;
    for (name, ..) in sets {
        until_rolled(&sandbox, &format!("statefulrollout/{name}")).await;
    }
    let (load, pods) = (Load::start(&search).await, sandbox.record("pods").await);
    let settings = search.settings().await;

    upgrade(&sandbox, "restart").await;
    strand_a_replica(&search, "scratch-0", "restart-0").await;
    upgrade(&sandbox, "scratch").await;

    set_image(&sandbox, "restart", OLD).await;
    assert_refused(&sandbox, "statefulrollout/restart").await;
    upgrade(&sandbox, "restart").await;

    upgrade(&sandbox, "auto").await;
    load.finish(&search).await;
    assert_upgraded(&search, 3, &settings).await;
    assert_eq!(pods.history().await.removed(), ["restart-0", "scratch-0", "auto-0"]);

    a_crashing_node_stays_while_its_empty_dir_has_the_only_copy(&sandbox, &search).await;
}

async fn a_crashing_node_stays_while_its_empty_dir_has_the_only_copy(sandbox: &Sandbox, search: &OpenSearch) {
    let settings = json!({"number_of_replicas": 0, "routing.allocation.require._name": "scratch-0"});
    search.create_index("lonely", settings, 1).await;
    let pods = sandbox.record("pods").await;
    // Only the container changes, so the emptyDir stays. Busybox's shell exits at once.
    sandbox.kubectl("set image pod/scratch-0 opensearch=lab.local/busybox:1").await;
    let is_looping = |pod: &Value| pod["status"]["containerStatuses"][0]["restartCount"].as_u64() > Some(1);
    sandbox.until("pod/scratch-0", is_looping).await;
    set_image(sandbox, "scratch", "lab.local/opensearch:2").await;
    let has_chosen = |it: &Value| {
        it.condition("Ready")["message"].to_string().contains("may hold unassigned shard 0 of index lonely")
            || it["status"]["journal"]["steps"][0]["phase"] == "Removed"
    };
    sandbox.until("statefulrollout/scratch", has_chosen).await;
    assert!(pods.history().await.removed().is_empty());

    set_image(sandbox, "scratch", NEW).await;
    sandbox.kubectl(&format!("set image pod/scratch-0 opensearch={NEW}")).await;
    search.until_settled(3).await;
    assert_eq!(search.count("lonely").await, 1);
}

fn node(managers: &str, roles: &str, image: &str, has_claim: bool) -> Value {
    let mut pod = OpenSearch::pod(managers, &[("node.roles", roles)]);
    let container = &mut pod["spec"]["containers"][0];
    container["image"] = image.into();
    container["volumeMounts"] = json!([{"name": "data", "mountPath": OpenSearch::DATA}]);
    container["lifecycle"] = json!({"preStop": {"sleep": {"seconds": 3}}});
    if !has_claim {
        pod["spec"]["volumes"] = json!([{"name": "data", "emptyDir": {}}]);
    }
    pod
}

fn claims() -> Value {
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    json!([{"metadata": {"name": "data"}, "spec": claim}])
}

/// A StatefulSet of one node, and its rollout.
async fn deploy(sandbox: &Sandbox, name: &str, mut pod: Value, mode: &str) {
    pod["metadata"]["labels"]["set"] = name.into();
    let spec = json!({
        "serviceName": "search-nodes", "selector": {"matchLabels": {"set": name}}, "updateStrategy": {"type": "OnDelete"},
        "volumeClaimTemplates": pod["spec"]["volumes"].is_null().then(claims), "template": pod,
    });
    sandbox
        .apply(json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": name}, "spec": spec}))
        .await;
    let spec =
        json!({"statefulSets": [name], "soak": "0s", "driver": {"elasticsearch": {"service": "search", "mode": mode}}});
    let metadata = json!({"name": name});
    sandbox
        .apply(
            json!({"apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout", "metadata": metadata, "spec": spec}),
        )
        .await;
}

/// Returns once the set's rollout has seen the change.
async fn set_image(sandbox: &Sandbox, name: &str, image: &str) {
    sandbox.kubectl(&format!("set image sts/{name} opensearch={image}")).await;
    let generation = sandbox.get(&format!("sts/{name}")).await["metadata"]["generation"].take();
    let has_seen = |rollout: &Value| rollout["status"]["statefulSets"][0]["generation"] == generation;
    sandbox.until(&format!("statefulrollout/{name}"), has_seen).await;
}

async fn upgrade(sandbox: &Sandbox, name: &str) {
    set_image(sandbox, name, NEW).await;
    until_rolled(sandbox, &format!("statefulrollout/{name}")).await;
}

fn reason(resource: &Value) -> &Value {
    &resource.condition("Ready")["reason"]
}

async fn until_rolled(sandbox: &Sandbox, resource: &str) {
    let is_held = |it: &Value| it.condition("Ready")["message"].to_string().contains("older than the primary");
    let ended = sandbox.until(resource, |it| it.is_ready() || (reason(it) == "DrainFailed" && is_held(it))).await;
    assert!(ended.is_ready(), "{ended}");
}

async fn assert_refused(sandbox: &Sandbox, resource: &str) {
    let has_chosen = |it: &Value| reason(it) == "Refused" || it["status"]["journal"]["steps"].is_array();
    assert_eq!(reason(&sandbox.until(resource, has_chosen).await), "Refused");
    sandbox.trueup("wait").arg(resource).await.exits(1).says("put 3.5.0 or later back in the template");
}

/// Leaves a replica on the old node whose primary is on the new one, so that no other old node may take it.
async fn strand_a_replica(search: &OpenSearch, old: &str, new: &str) {
    let place = async |nodes: Option<String>, replicas: u32| {
        let settings = json!({"routing.allocation.include._name": nodes, "number_of_replicas": replicas});
        search.send("PUT", "/stranded/_settings", settings).await;
    };
    let is_at = |rows: &Value, expected: &[(&str, &str)]| {
        let expected =
            expected.iter().map(|(prirep, node)| json!({"prirep": prirep, "node": node, "state": "STARTED"}));
        *rows == expected.collect::<Value>()
    };
    let table = "/_cat/shards/stranded?format=json&h=prirep,node,state&s=prirep";
    // A primary starts on the old node, gets its replica on the third, and only then moves to the new one.
    let nodes = search.send("GET", "/_cat/nodes?format=json&h=name,node.role", Value::Null).await;
    let is_third =
        |node: &&Value| node["node.role"].as_str().unwrap().contains('d') && node["name"] != old && node["name"] != new;
    let third = nodes.as_array().unwrap().iter().find(is_third).unwrap()["name"].as_str().unwrap();
    let settings = json!({
        "number_of_replicas": 0, "routing.allocation.include._name": third, "routing.rebalance.enable": "none",
        "unassigned.node_left.delayed_timeout": "0s",
    });
    search.create_index("stranded", settings, 1).await;
    place(Some(format!("{third},{old}")), 1).await;
    search.until(table, |rows| is_at(rows, &[("p", third), ("r", old)])).await;
    place(Some(format!("{new},{old}")), 1).await;
    search.until(table, |rows| is_at(rows, &[("p", new), ("r", old)])).await;
    place(None, 1).await;
}

async fn assert_upgraded(search: &OpenSearch, nodes: usize, settings: &Value) {
    let versions = search.send("GET", "/_cat/nodes?format=json&h=version", Value::Null).await;
    assert_eq!(versions, json!(vec![json!({"version": "3.5.0"}); nodes]));
    assert_eq!(search.send("GET", "/_cluster/health", Value::Null).await["status"], "green");
    assert_eq!((search.count("read").await, search.count("stranded").await), (DOCUMENTS as u64, 1));
    assert_eq!(search.settings().await, *settings);
}

/// Counts of one index, and writes to another.
struct Load {
    counts: Traffic,
    writes: Traffic,
}

impl Load {
    async fn start(search: &OpenSearch) -> Self {
        // With no delay, a replica that went with an emptyDir is rebuilt as soon as it can be.
        let settings =
            json!({"number_of_shards": 3, "number_of_replicas": 1, "unassigned.node_left.delayed_timeout": "0s"});
        search.create_index("read", settings.clone(), DOCUMENTS).await;
        search.create_index("written", settings, 1).await;
        Self {
            counts: Traffic::start(search, "GET", "/read/_count", Value::Null),
            writes: Traffic::start(search, "POST", "/written/_doc", json!({"written": true})),
        }
    }

    async fn finish(self, search: &OpenSearch) {
        self.counts.assert_complete(DOCUMENTS).await;
        self.writes.assert_kept(search, "written").await;
    }
}
