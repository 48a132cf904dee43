//! Data sets of fixture pods, for all that needs no shard.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};
use trueup_testkit::{Node, Object, Request, Sandbox, StatefulSet, Template};

use super::{
    es_operator,
    rig::{change_template, edit, events, operator, sandbox, undrained_data_set, until_condition, until_ready},
};
use crate::chart::rig::operator_with_its_rights;

const CHILDREN: [&str; 3] = ["pdb/hot", "service/hot", "sts/hot"];

fn reasons(events: &[String]) -> String {
    events.iter().map(|event| event.split(':').next().unwrap()).collect::<Vec<_>>().join(" ")
}

/// Whether `stored` has all that `sent` says. The API server adds its defaults.
fn holds(stored: &Value, sent: &Value) -> bool {
    match (stored, sent) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, field)| holds(&stored[name], field)),
        (Value::Array(stored), Value::Array(sent)) => {
            stored.len() == sent.len() && stored.iter().zip(sent).all(|(stored, sent)| holds(stored, sent))
        }
        _ => stored == sent,
    }
}

/// The requests of the second operator process. Each process begins by listing the data sets.
fn since_restart(requests: &[Request]) -> impl Iterator<Item = &Request> {
    requests.split(|request| request.verb == "list" && request.resource == "elasticsearchdatasets").skip(2).flatten()
}

/// The pods that `trueup plan` would remove, each with its causes, and what it waits for.
async fn plan(sandbox: &Sandbox, target: &str) -> (Value, Value) {
    let plan = sandbox.trueup(&format!("plan {target} -o json")).await.exits(0).json();
    let going = plan["going"].as_array().unwrap().iter().map(|going| json!([going["pod"], going["causes"]]));
    (going.collect(), plan["waitingFor"]["reason"].clone())
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_children_are_es_operators_and_an_idle_data_set_is_never_written() {
    let sandbox = sandbox().await;
    let mut operator = operator(&sandbox, "").await;
    let mut manifest = undrained_data_set("hot", 1);
    manifest["spec"]["volumeClaimTemplates"] =
        StatefulSet::new("hot").with_volumes().manifest()["spec"]["volumeClaimTemplates"].take();
    manifest["metadata"]["labels"] = json!({"team": "search"});
    sandbox.apply(manifest).await;
    let data_set = until_ready(&sandbox, "hot").await;
    for (name, expected) in CHILDREN.into_iter().zip(es_operator::children(&data_set)) {
        let child = sandbox.get(name).await;
        assert!(holds(&child, &expected), "{child:#}\nlacks something of\n{expected:#}");
        assert_eq!(child["metadata"]["ownerReferences"], expected["metadata"]["ownerReferences"]);
    }
    assert_eq!(
        reasons(&events(&sandbox, "hot", "Ready", 1).await),
        "CreatedPDB CreatedService CreatedStatefulSet Ready"
    );

    sandbox.kubectl("label eds hot team- tier=hot").await;
    sandbox.until("sts/hot", |set| set["metadata"]["labels"] == json!({"team": "search", "tier": "hot"})).await;
    let service = sandbox.get("service/hot").await;
    sandbox.delete("service/hot").await;
    sandbox.until("service/hot", |new| !new.is_null() && new.uid() != service.uid()).await;
    events(&sandbox, "hot", "CreatedService", 2).await;

    operator.restart();
    // A pass starts by reading the Service, so the second such read shows that a whole pass is over.
    let passes = |all: &[Request]| since_restart(all).filter(|r| r.verb == "get" && r.resource == "services").count();
    sandbox.until_requests(|all| passes(all) >= 1).await;
    sandbox.kubectl("annotate eds hot nudge=1").await;
    let requests = sandbox.until_requests(|all| passes(all) >= 2).await;
    assert!(!since_restart(&requests).any(Request::is_write), "{requests:#?}");

    sandbox.delete("eds/hot").await;
    for name in CHILDREN.into_iter().chain(["pod/hot-0"]) {
        sandbox.until(name, Value::is_null).await;
    }
    let claim = sandbox.get("pvc/data-hot-0").await;
    assert!(!claim.is_null() && !claim.is_terminating() && claim["metadata"]["ownerReferences"].is_null(), "{claim}");
}

/// The rights are the chart's, so this shows that they are enough.
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_update_has_an_extra_pod_true_counts_and_es_operators_events() {
    let sandbox = sandbox().await;
    let trace = sandbox.trace_of("eds").await;
    let operator = operator_with_its_rights(&sandbox, "elasticsearch", "").await;
    sandbox.apply(undrained_data_set("hot", 2)).await;
    until_ready(&sandbox, "hot").await;
    let earlier = events(&sandbox, "hot", "Ready", 1).await.len();

    let (pods, status) = (sandbox.record("pods").await, sandbox.record("eds/hot").await);
    sandbox.hold("hot-1");
    change_template(&sandbox, "hot", "2").await;
    let mut wait = sandbox.trueup("wait sts/hot --timeout 350s").spawn();
    pods.until(|pods| pods.times_replaced("hot-1") == 1).await;
    let counts = |data_set: &Value| {
        json!(["replicas", "readyReplicas", "updatedReplicas", "availableReplicas"].map(|it| &data_set["status"][it]))
    };
    sandbox.until("eds/hot", |data_set| counts(data_set) == json!([3, 2, 2, 2])).await;
    assert!(wait.is_running(), "{}", wait.printed());
    sandbox.let_start("hot-1");
    wait.finish().await.exits(0);

    let (pods, status) = (pods.history().await, status.history().await);
    assert_eq!((pods.removed(), pods.latest().len()), (vec!["hot-1", "hot-0", "hot-2"], 2));
    assert_eq!(pods.most_out(&["hot-0", "hot-1", "hot-2"]), 1, "fewer than two pods served:\n{pods}");
    assert_eq!((status.readiness(), counts(status.latest()["hot"])), (vec![true, false, true], json!([2, 2, 2, 2])));
    let replacement = "DrainingPod DrainedPod DeletingPod DeletedPod";
    assert_eq!(
        reasons(&events(&sandbox, "hot", "Ready", 2).await[earlier..]),
        format!("UpdatedStatefulSet ScaledStatefulSet {replacement} {replacement} ChangingReplicas Ready")
    );
    assert!(!operator.printed().contains("forbidden"), "{}", operator.printed());
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_hand_edit_of_the_sets_template_is_taken_back_and_a_restart_is_rolled() {
    let sandbox = sandbox().await;
    let _operator = operator(&sandbox, "").await;
    let mut manifest = undrained_data_set("hot", 1);
    manifest["spec"]["replicas"].take();
    sandbox.apply(manifest).await;
    until_ready(&sandbox, "hot").await;
    let (pods, before) = (sandbox.record("pods").await, sandbox.get("sts/hot").await);

    sandbox.kubectl("set resources sts/hot --limits=memory=256Mi").await;
    let has_seen =
        |it: &Value| it.is_ready() && it["status"]["statefulSets"][0]["generation"] != before["metadata"]["generation"];
    sandbox.until("eds/hot", has_seen).await;
    assert_eq!(sandbox.get("sts/hot").await["spec"]["template"], before["spec"]["template"]);
    assert!(pods.history().await.removed().is_empty());

    sandbox.kubectl("rollout restart sts/hot").await;
    sandbox.trueup("wait eds/hot sts/hot --timeout 350s").await.exits(0);
    assert_eq!(pods.history().await.removed(), ["hot-0"]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_annotated_pod_is_replaced_once_a_pause_ends() {
    let sandbox = sandbox().await;
    let (trace, _operator) = (sandbox.trace_of("eds").await, operator(&sandbox, "").await);
    let mut manifest = undrained_data_set("hot", 1);
    manifest["spec"]["replicas"].take();
    sandbox.apply(manifest).await;
    until_ready(&sandbox, "hot").await;
    let pods = sandbox.record("pods").await;

    sandbox.trueup("pause sts/hot").await.exits(0).says("elasticsearchdataset/hot paused");
    sandbox.kubectl("annotate pod hot-0 operator.zalando.org/draining=").await;
    until_condition(&sandbox, "hot", "Ready", "Paused").await;
    for target in ["eds/hot", "sts/hot"] {
        assert_eq!(sandbox.trueup(&format!("status {target} -o json")).await.exits(3).json()["verdict"], "Held");
        assert_eq!(plan(&sandbox, target).await, (json!([["hot-0", ["Requested"]]]), json!("Paused")));
    }
    for command in ["adopt", "release"] {
        sandbox.trueup(&format!("{command} sts/hot")).await.exits(2).says("ElasticsearchDataSet hot");
    }
    assert!(pods.history().await.removed().is_empty());

    sandbox.trueup("resume eds/hot").await.exits(0);
    sandbox.trueup("wait eds/hot --allow-held --timeout 350s").await.exits(0);
    // With no spec.replicas there is no extra pod.
    let pods = pods.history().await;
    assert_eq!((pods.removed(), pods.replacements()), (vec!["hot-0"], vec!["hot-0"]));
    let events = events(&sandbox, "hot", "DrainingPod", 1).await;
    assert!(
        events.contains(&"DrainingPod: Replacing pod hot-0: it is annotated for replacement".into()),
        "{events:#?}"
    );
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_replacement_that_does_not_help_is_tried_twice_until_a_retry() {
    let sandbox = sandbox().await;
    let mut operator = operator(&sandbox, "").await;
    let mut manifest = undrained_data_set("hot", 1);
    manifest["spec"]["replicas"].take();
    manifest["spec"]["template"]["metadata"]["annotations"] = json!({"operator.zalando.org/draining": "true"});
    let pods = sandbox.record("pods").await;
    sandbox.apply(manifest).await;
    for target in ["eds/hot", "sts/hot"] {
        sandbox.trueup(&format!("wait {target} --timeout 350s")).await.exits(1).says("trueup retry");
    }
    assert_eq!(pods.history().await.removed().len(), 2);

    operator.kill();
    sandbox.trueup("retry sts/hot").await.exits(0);
    sandbox.trueup("status eds/hot sts/hot").await.exits(3).says("StatusStale");
    operator.restart();
    pods.until(|pods| pods.removed().len() > 2).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_refused_or_broken_template_costs_no_pod_and_a_rollback_heals() {
    let sandbox = sandbox().await;
    let (trace, mut operator) = (sandbox.trace_of("eds").await, operator(&sandbox, "").await);
    sandbox.apply(undrained_data_set("hot", 1)).await;
    until_ready(&sandbox, "hot").await;
    let pods = sandbox.record("pods").await;

    edit(&sandbox, "hot", json!({"replicas": 0, "template": {"spec": {"restartPolicy": "Never"}}})).await;
    sandbox.trueup("wait sts/hot --timeout 350s").await.exits(1).says("restartPolicy");
    assert_eq!(plan(&sandbox, "eds/hot").await, (json!([]), json!("InvalidSpec")));

    let mut broken = Template::MissingImage.pod("hot");
    broken["spec"]["restartPolicy"] = Value::Null;
    edit(&sandbox, "hot", json!({"replicas": 1, "template": broken})).await;
    sandbox.trueup("wait eds/hot --grace-start-error 0s --timeout 350s").await.exits(1).says("hot-1");

    // Until the operator applies the rollback, the broken pod is still of the set's newest revision.
    operator.kill();
    edit(&sandbox, "hot", json!({"template": Template::Version(1).pod("hot")})).await;
    sandbox.trueup("status eds/hot sts/hot --grace-start-error 0s").await.exits(3);
    sandbox.trueup("plan eds/hot").await.exits(0).says("has seen its latest change");
    operator.restart();
    sandbox.trueup("wait eds/hot sts/hot --grace-start-error 0s --timeout 350s").await.exits(0);
    assert_eq!(pods.history().await.removed(), ["hot-1"]);
    trace.assert_clean().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn pods_leave_a_cordoned_node_and_then_seek_a_priority_one() {
    let sandbox = sandbox().await;
    let node = |name| Node::with_kubelet(name).label("pool", sandbox.namespace());
    let old = node("old").join(&sandbox).await;
    let flags = format!("--priority-node-selector tier=good,pool={}", sandbox.namespace());
    let (trace, _operator) = (sandbox.trace_of("eds").await, operator(&sandbox, &flags).await);
    let mut manifest = undrained_data_set("hot", 1);
    let pod = &mut manifest["spec"]["template"]["spec"];
    (pod["tolerations"], pod["nodeSelector"]) = (sandbox.tolerations(), json!({"pool": sandbox.namespace()}));
    let choice = json!({"matchExpressions": [{"key": "tier", "operator": "Exists"}]});
    pod["affinity"]["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] =
        json!([{"weight": 100, "preference": choice}]);
    sandbox.apply(manifest).await;
    until_ready(&sandbox, "hot").await;
    let (pods, status) = (sandbox.record("pods").await, sandbox.record("eds/hot").await);

    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "hot-0"}}).to_string();
    let evict = format!("create --raw /api/v1/namespaces/{}/pods/hot-0/eviction -f -", sandbox.namespace());
    sandbox.kubectl(&evict).stdin(eviction.clone()).may_fail().await.exits(1).says("disruption budget");
    old.set_cordoned(true).await;
    assert!(until_condition(&sandbox, "hot", "PodsPlaced", "NoOtherNode").await.is_ready());
    let plain = node("plain").join(&sandbox).await;
    sandbox.until("pod/hot-0", |pod| pod["spec"]["nodeName"] == plain.name()).await;
    until_ready(&sandbox, "hot").await;

    // `plan` has no flags of the operator's, and must know them all the same.
    sandbox.trueup("pause eds/hot").await.exits(0);
    let good = node("good").label("tier", "good").join(&sandbox).await;
    until_condition(&sandbox, "hot", "Ready", "Paused").await;
    assert_eq!(plan(&sandbox, "eds/hot").await.0, json!([["hot-0", ["NotPreferred"]]]));
    sandbox.trueup("resume eds/hot").await.exits(0);
    assert_eq!(*until_ready(&sandbox, "hot").await.condition("PodsPlaced"), Value::Null);

    let pods = pods.history().await;
    assert_eq!(pods.removed(), ["hot-0", "hot-1", "hot-0", "hot-1"]);
    let (extra, status) = (pods.states("hot-1").find(|pod| !pod.is_null()).unwrap(), status.history().await);
    assert!(!status.at(extra.version())["hot"].is_ready(), "the extra pod came before Ready had left:\n{status}");
    assert_eq!(pods.latest()["hot-0"]["spec"]["nodeName"], good.name());
    let mut causes = events(&sandbox, "hot", "DrainingPod", 2).await;
    causes.retain(|event| event.starts_with("DrainingPod"));
    let lacks = format!("its node lacks the labels pool={},tier=good", sandbox.namespace());
    assert_eq!(causes, ["its node is cordoned", &lacks].map(|why| format!("DrainingPod: Replacing pod hot-0: {why}")));
    trace.assert_clean().await;

    // A budget of the user's takes the guard's place.
    let spec = json!({"maxUnavailable": 1, "selector": {"matchLabels": {"es-operator-dataset": "hot"}}});
    let metadata = json!({"name": "own"});
    sandbox
        .apply(json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec}))
        .await;
    sandbox.until("poddisruptionbudget/hot", |guard| guard["status"]["expectedPods"] == 0).await;
    sandbox.kubectl(&evict).stdin(eviction).may_fail().await.exits(1).says("disruption budget");
    sandbox.kubectl(&format!("drain {}", good.name())).await;
    events(&sandbox, "hot", "DrainingPod", 3).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_name_that_is_taken_is_reported_and_nothing_is_adopted() {
    let sandbox = sandbox().await;
    let stranger = StatefulSet::new("hot").replicas(1).on_delete().deploy(&sandbox).await;
    stranger.set_template(Template::Version(2)).await;
    let _operator = operator(&sandbox, "").await;
    sandbox.apply(undrained_data_set("hot", 0)).await;
    sandbox.trueup("wait eds/hot --timeout 350s").await.exits(1).says("NameTaken").says("StatefulSet hot has no owner");
    assert_eq!(plan(&sandbox, "eds/hot").await, (json!([]), json!("NameTaken")));

    sandbox.delete("sts/hot").await;
    let names_service = |data_set: &Value| data_set.condition("Stalled")["message"].to_string().contains("Service hot");
    sandbox.until("eds/hot", names_service).await;
    let writes = sandbox.writes();
    assert!(
        writes.iter().all(|write| ["elasticsearchdatasets/status", "events"].contains(&&*write.resource)),
        "{writes:?}"
    );

    sandbox.delete("service/hot").await;
    until_ready(&sandbox, "hot").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_set_that_is_deleted_without_its_pods_comes_back_with_room_for_them_all() {
    let sandbox = sandbox().await;
    let _operator = operator(&sandbox, "").await;
    sandbox.apply(undrained_data_set("hot", 2)).await;
    until_ready(&sandbox, "hot").await;
    edit(&sandbox, "hot", json!({"replicas": null})).await;
    until_ready(&sandbox, "hot").await;

    let (pods, old) = (sandbox.record("pods").await, sandbox.get("sts/hot").await);
    sandbox.kubectl("delete sts hot --cascade=orphan --wait=false").await;
    let is_back = |it: &Value| it.is_ready() && it["status"]["statefulSets"][0]["uid"] != old.uid();
    assert_eq!(sandbox.until("eds/hot", is_back).await["status"]["readyReplicas"], 2);
    assert!(pods.history().await.removed().is_empty());
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_endpoint_that_answers_only_errors_costs_no_pod_and_its_password_is_never_told() {
    let (sandbox, server) = (sandbox().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let flags = format!("--debug --elasticsearch-endpoint http://me:hunter2@{}/es/", server.local_addr().unwrap());
    let operator = operator(&sandbox, &flags).await;
    // With a driver it would never be Ready, as its pod cannot be verified.
    sandbox.apply(undrained_data_set("hot", 1)).await;
    until_ready(&sandbox, "hot").await;
    let pods = sandbox.record("pods").await;
    edit(&sandbox, "hot", json!({"replicas": 0, "skipDraining": null})).await;

    // es-operator's own test expects the pod to go after as many.
    let refuse = async {
        for _ in 0..6 {
            let mut stream = BufReader::new(server.accept().await.unwrap().0);
            let mut head = String::new();
            while stream.read_line(&mut head).await.unwrap() > "\r\n".len() {}
            assert!(head.starts_with("GET /es/_") && head.contains("Basic bWU6aHVudGVyMg=="), "{head}");
            stream.write_all(b"HTTP/1.1 500 Internal Server Error\r\nContent-Length: 0\r\n\r\n").await.unwrap();
        }
    };
    tokio::time::timeout(Duration::from_mins(3), refuse).await.expect("the operator keeps asking");
    let tells_why = |it: &Value| it.condition("Ready")["message"].to_string().contains("answered 500");
    let data_set = sandbox.until("eds/hot", tells_why).await;
    assert!(pods.history().await.removed().is_empty());
    assert!(!format!("{data_set}{}", operator.log()).contains("hunter2"));
}
