//! Several operators at once, and an API server that fails for a moment.

use http::StatusCode;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::select;
use trueup_testkit::{
    Answer, Background, Call, Deployed, Hook, Hooks, Object, Operator, Sandbox, StatefulSet, Template,
};

use crate::elasticsearch::rig::undrained_data_set;

const ROLLOUT: &str = "statefulrollout/web";
const LEASE: &str = "lease/trueup-rollout";
const STANDING_BY: &str = "standing by";

async fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await
}

fn rollout(spec: &Value) -> Value {
    json!({"apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout", "metadata": {"name": "web"}, "spec": spec})
}

fn holder(lease: &Value) -> &Value {
    &lease["spec"]["holderIdentity"]
}

/// Returns once the operator is waiting for web-1's drain, with web-0's to be called next.
async fn hang_in_a_drain<'a>(sandbox: &'a Sandbox, timeout: &str) -> (Deployed<'a>, Operator<'a>) {
    let web = StatefulSet::new("web").replicas(3).policy("Parallel").on_delete().deploy(sandbox).await;
    let (operator, hooks, mut driver) = (sandbox.operator().await, sandbox.hooks(), Hooks::driver());
    driver["http"]["timeout"] = timeout.into();
    sandbox
        .create(&rollout(&json!({"statefulSets": ["web"], "soak": "0s", "maxUnavailable": 2, "driver": driver})))
        .await;
    sandbox.until(ROLLOUT, Value::is_ready).await;
    for pod in ["web-0", "web-1"] {
        hooks.answer(pod, Hook::Drain, Answer::Status(202));
    }
    web.set_template(Template::Version(2)).await;
    hooks.until_called("web-0", Hook::Drain, 1).await;
    hooks.answer("web-1", Hook::Drain, Answer::Hang);
    hooks.until(|calls| calls.iter().any(|call| call.answer.is_none())).await;
    (web, operator)
}

fn second_operator(sandbox: &Sandbox) -> Background {
    sandbox.trueup(&format!("operator --controllers all --namespace {}", sandbox.namespace())).spawn()
}

fn is_undo(call: &Call) -> bool {
    call.hook == Hook::Undo
}

async fn until_no_step_is_left(sandbox: &Sandbox) {
    sandbox.until(ROLLOUT, |rollout| rollout["status"]["journal"]["steps"].is_null()).await;
}

fn left_drained(calls: &[Call]) -> Vec<&'static str> {
    let is_drained = |pod: &&str| {
        let last = calls.iter().rfind(|call| call.pod == *pod && matches!(call.hook, Hook::Drain | Hook::Undo));
        !last.is_some_and(is_undo)
    };
    ["web-0", "web-1"].into_iter().filter(is_drained).collect()
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_second_operator_stands_by_until_the_first_stops() {
    let sandbox = sandbox().await;
    let (hooks, (_web, mut first)) = (sandbox.hooks(), hang_in_a_drain(&sandbox, "1m").await);
    let lease = sandbox.record(LEASE).await;
    sandbox.trueup("pause sts/web").await.exits(0);
    let mut second = second_operator(&sandbox);
    select! {
        () = second.until_printed(STANDING_BY) => {}
        _ = hooks.until(|calls| calls.iter().any(is_undo)) => panic!("a drain was undone while it was being called"),
    }
    hooks.answer("web-1", Hook::Drain, Answer::Status(202));
    until_no_step_is_left(&sandbox).await;
    assert_eq!(left_drained(&hooks.calls()), [""; 0]);

    // The first is idle now, and keeps the Lease all the same.
    let is_wanted = |lease: &&Value| lease["metadata"]["annotations"]["trueup.dev/wanted-by"].is_string();
    let lease = lease.until(|lease| lease.states("trueup-rollout").skip_while(|it| !is_wanted(it)).count() > 1).await;
    let mut holders: Vec<_> = lease.states("trueup-rollout").map(holder).collect();
    holders.dedup();
    assert_eq!(holders.len(), 1, "{holders:?}");

    let handover = sandbox.record(LEASE).await;
    first.signal("TERM").await;
    assert_eq!(first.until_exit().await, Some(0));
    assert!(handover.history().await.states("trueup-rollout").any(|lease| holder(lease).is_null()));
    sandbox.trueup("resume sts/web").await.exits(0);
    hooks.until(|calls| !left_drained(calls).is_empty()).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_frozen_operator_is_waited_out_and_calls_nothing_when_it_wakes() {
    let sandbox = sandbox().await;
    let (hooks, (_web, mut frozen)) = (sandbox.hooks(), hang_in_a_drain(&sandbox, "5s").await);
    frozen.signal("STOP").await;
    let left = sandbox.get(LEASE).await;
    sandbox.trueup("pause sts/web").await.exits(0);
    let _second = second_operator(&sandbox);
    hooks.until(|calls| calls.iter().any(is_undo)).await;
    let undone_at = Timestamp::now();
    until_no_step_is_left(&sandbox).await;

    hooks.answer("web-1", Hook::Drain, Answer::Status(202));
    let writes =
        || sandbox.writes().into_iter().filter(|write| write.by_operator && write.resource != "events").count();
    let before = writes();
    frozen.signal("CONT").await;
    hooks.until(|calls| frozen.log().contains(STANDING_BY) || !left_drained(calls).is_empty()).await;
    assert_eq!((left_drained(&hooks.calls()), writes()), (vec![], before));

    let waited = undone_at.duration_since(left["spec"]["renewTime"].as_str().unwrap().parse().unwrap());
    assert!(waited.as_secs() >= 15 + 5, "the drain may have been in flight after {waited:?}");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn ready_ends_while_leaders_that_are_killed_in_a_row_wait_out_one_call() {
    let sandbox = sandbox().await;
    let (hooks, (_web, mut first)) = (sandbox.hooks(), hang_in_a_drain(&sandbox, "1m").await);
    for name in ["early", "late"] {
        StatefulSet::new(name).replicas(1).on_delete().deploy(&sandbox).await;
        let mut rollout = rollout(&json!({"statefulSets": [name]}));
        rollout["metadata"]["name"] = name.into();
        sandbox.create(&rollout).await;
        sandbox.until(&format!("statefulrollout/{name}"), Value::is_ready).await;
    }
    // One that hangs with nearly all its minute to go.
    let calls = hooks.count("web-1", Hook::Drain);
    hooks.answer("web-1", Hook::Drain, Answer::Status(202));
    hooks.until_called("web-1", Hook::Drain, calls + 1).await;
    hooks.answer("web-1", Hook::Drain, Answer::Hang);
    hooks.until(|calls| calls.last().is_some_and(|call| call.answer.is_none())).await;
    first.signal("KILL").await;
    sandbox.set_ready("early-0", false).await;
    let (calls, mut lease) = (hooks.calls().len(), sandbox.get(LEASE).await);

    let mut leader = sandbox.operator_with("--leader-elect").await;
    sandbox.until("statefulrollout/early", |rollout| !rollout.is_ready()).await;
    leader.signal("KILL").await;
    let duration = |lease: &Value| lease["spec"]["leaseDurationSeconds"].as_u64().unwrap();
    let inherited = sandbox.get(LEASE).await;
    assert!((16..duration(&lease)).contains(&duration(&inherited)), "{inherited}");
    lease = inherited;

    let _next = sandbox.operator_with("--leader-elect").await;
    let taken = sandbox.until(LEASE, |now| holder(now) != holder(&lease)).await;
    assert!((16..=duration(&lease)).contains(&duration(&taken)), "{taken}");
    sandbox.set_ready("late-0", false).await;
    sandbox.until("statefulrollout/late", |rollout| !rollout.is_ready()).await;
    assert_eq!(hooks.calls().len(), calls);
    assert!(duration(&sandbox.get(LEASE).await) > 15, "Ready lasted until the call had been waited out");
}

/// An operator for the whole cluster would serve the other tests too, so this has an API server of its own.
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn operators_of_different_scopes_take_turns_only_where_they_overlap() {
    let sandbox = sandbox().await;
    let (server, namespace) = (sandbox.second_api_server().await, sandbox.namespace());
    let apply = |manifest: String| server.kubectl("apply --server-side -f -").stdin(manifest);
    apply(sandbox.trueup("crds --controllers rollout,elasticsearch").await.exits(0).stdout).await;
    server.kubectl("wait crd --all --for condition=Established --timeout 350s").await;
    let until_served =
        |resource: &str| server.kubectl(&format!("wait {resource} --for condition=Ready=False --timeout 350s"));

    let _wide = server.trueup("operator --context second --controllers rollout,elasticsearch").spawn();
    apply(rollout(&json!({"statefulSets": ["web"]})).to_string()).await;
    until_served(ROLLOUT).await;
    let flags =
        format!("--namespace {namespace} --controllers rollout,elasticsearch --operator-id blue --leader-elect");
    let mut narrow = server.trueup(&format!("operator --context second {flags}")).spawn();
    let mut data_set = undrained_data_set("hot", 1);
    data_set["metadata"]["annotations"] = json!({"es-operator.zalando.org/operator": "blue"});
    apply(data_set.to_string()).await;
    until_served("eds/hot").await;

    let holder_of =
        async |name: &str| holder(&server.kubectl(&format!("get lease/{name} -o json")).await.json()).clone();
    let (leader, wide) = (holder_of("trueup-operator").await, holder_of("trueup-rollout").await);
    assert_eq!(holder_of("trueup-elasticsearch-16477688").await, leader);
    assert_ne!(wide, leader);
    narrow.until_printed(&format!("{STANDING_BY} while {} holds Lease trueup-rollout", wide.as_str().unwrap())).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_namespace_that_has_lost_its_leases_can_still_finish_going() {
    let sandbox = sandbox().await;
    let mut operator = sandbox.operator().await;
    sandbox.create(&rollout(&json!({"statefulSets": ["web"]}))).await;
    sandbox.until(ROLLOUT, |rollout| !rollout["status"].is_null()).await;
    operator.kill();
    sandbox.patch(ROLLOUT, json!({"metadata": {"finalizers": ["trueup.dev/undo"]}})).await;
    sandbox.delete(&format!("namespace/{}", sandbox.namespace())).await;
    sandbox.until(ROLLOUT, Value::is_terminating).await;
    sandbox.until(LEASE, Value::is_null).await;
    operator.restart();
    sandbox.until(ROLLOUT, Value::is_null).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn many_failed_requests_in_a_moment_are_no_stall() {
    let sandbox = sandbox().await;
    StatefulSet::new("web").replicas(0).on_delete().create(&sandbox).await;
    let proxy = sandbox.proxy().await;
    let _operator = sandbox.operator_behind(&proxy, "").await;
    sandbox.create(&rollout(&json!({"selector": {"matchLabels": {"app": "web"}}}))).await;
    sandbox.until(ROLLOUT, Value::is_ready).await;

    let status = sandbox.record(ROLLOUT).await;
    let mut lists = proxy.intercept(|sent| sent.resource() == "statefulsets" && !sent.is_watch());
    for round in 0..12 {
        sandbox.patch(ROLLOUT, json!({"metadata": {"annotations": {"round": round.to_string()}}})).await;
        lists.next().await.refuse(StatusCode::TOO_MANY_REQUESTS);
    }
    sandbox.patch(ROLLOUT, json!({"metadata": {"annotations": null}})).await;
    let status = status.history().await;
    assert_eq!(status.readiness(), [true], "{status}");
    assert_eq!(lists.next().await.sent.user_agents(), [concat!("trueup/", env!("CARGO_PKG_VERSION"))]);
}
