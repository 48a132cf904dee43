//! Which objects of a file are judged, and by which rules.

use serde_json::{Value, json};

use crate::scripted::{Reply, Server};
use crate::{job, judge, set, trueup, verdicts};

fn dump() -> String {
    let (mut web, mut other) = (set("web", 3), set("other", 3));
    web["metadata"]["labels"] = json!({"tier": "front"});
    other["metadata"]["namespace"] = json!("elsewhere");
    let event = json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": "e", "namespace": "db"}});
    json!([web, set("pg", 2), other, job("load", "Complete"), event]).to_string()
}

#[tokio::test]
async fn words_select_as_in_kubectl() {
    let cases: [(&str, &[&str]); 9] = [
        ("", &["web Ready", "pg Progressing", "other Ready", "load Ready"]),
        ("sts/pg", &["pg Progressing"]),
        ("StatefulSet.v1.apps/web jobs.batch", &["web Ready", "load Ready"]),
        ("statefulsets pg web", &["pg Progressing", "web Ready"]),
        ("job,sts -n db", &["load Ready", "web Ready", "pg Progressing"]),
        ("job sts -n elsewhere", &["other Ready"]),
        ("sts/web sts -n db", &["web Ready", "pg Progressing"]),
        ("-l tier=front", &["web Ready"]),
        ("deploy/web", &["web Missing"]),
    ];
    for (words, expected) in cases {
        assert_eq!(verdicts(&judge(words, dump()).await), expected, "{words}");
    }
}

#[tokio::test]
async fn the_namespace_may_come_before_the_subcommand() {
    let output = trueup("-n elsewhere status --local -f - -o json").stdin(dump()).await.exits(0);
    assert_eq!(verdicts(&output), ["other Ready"]);
}

#[tokio::test]
async fn an_empty_selection_is_missing() {
    for (words, input) in [("deploy", dump()), ("-l tier=back", dump()), ("", String::new())] {
        let output = judge(words, input).await.exits(3).says("nothing matches");
        assert_eq!(output.json()["verdict"], "Missing");
    }
    judge("", "").await.says("the input holds no object");
}

#[tokio::test]
async fn a_mistake_in_the_command_is_not_a_verdict() {
    judge("stss", dump()).await.exits(2).says("no resource type \"stss\"");
    judge("sts/", dump()).await.exits(2).says("not TYPE or TYPE/NAME");
    judge("-l =x", dump()).await.exits(2).says("is not like a=b");
    trueup("status --local").await.exits(2).says("--filename");
    trueup("wait sts/web --for=condition=Ready").await.exits(2).says("leave --for out");
    trueup("wait --timeout 10").await.exits(2).says("30s");
    trueup("status --context prod").await.exits(2).says("no context \"prod\"");
    trueup("wait -f -").stdin("").await.exits(2).says("names no object");
}

#[tokio::test]
async fn pods_in_the_file_are_evidence_and_the_grace_can_be_set() {
    let mut web = set("web", 2);
    web["spec"]["selector"] = json!({"matchLabels": {"app": "web"}});
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "name": "web-2", "namespace": "db", "labels": {"app": "web", "controller-revision-hash": "a"},
            "ownerReferences": [{"kind": "StatefulSet", "name": "web", "uid": "uid-web", "controller": true}],
        },
        "status": {"phase": "Running", "containerStatuses": [{
            "name": "app", "ready": false, "restartCount": 4, "state": {"waiting": {"reason": "CrashLoopBackOff"}},
            "lastState": {"terminated": {"exitCode": 1}},
        }]},
    });
    let input = json!([web, pod]).to_string();
    assert_eq!(judge("sts", input.clone()).await.exits(1).json()["items"][0]["causes"][0]["name"], "web-2");
    assert_eq!(verdicts(&judge("sts --grace-restarts 5", input).await.exits(3)), ["web Progressing"]);
}

#[tokio::test]
async fn held_is_accepted_only_on_request() {
    let mut suspended = job("later", "Suspended");
    suspended["spec"] = json!({"suspend": true});
    let input = json!([set("web", 3), suspended]).to_string();
    assert_eq!(verdicts(&judge("", input.clone()).await.exits(3)), ["web Ready", "later Held"]);
    assert_eq!(judge("--allow-held", input.clone()).await.exits(0).json()["verdict"], "Held");
    trueup("wait --local -f - --allow-held").stdin(input).await.exits(0);
}

#[tokio::test]
async fn rules_judge_a_kind_that_is_otherwise_unknown() {
    let cache = |warmth: u32| -> Value {
        json!({"apiVersion": "example.com/v1", "kind": "Cache", "metadata": {"name": "c"}, "status": {"warmth": warmth}})
    };
    let rules = tempfile::NamedTempFile::new().unwrap();
    let with_rule = |current: &str, warmth| {
        let rule = format!("healthCheckExprs:\n- apiVersion: example.com/v1\n  kind: Cache\n  current: {current}\n");
        std::fs::write(&rules, rule).unwrap();
        judge("--rules", cache(warmth).to_string()).arg(rules.path())
    };
    assert_eq!(verdicts(&judge("", cache(95).to_string()).await.exits(3).says("--rules")), ["c Unknown"]);
    assert_eq!(verdicts(&with_rule("status.warmth > 90", 95).await.exits(0)), ["c Ready"]);
    assert_eq!(verdicts(&with_rule("status.warmth > 90", 10).await.exits(3)), ["c Progressing"]);
    with_rule("true", 0).await.exits(0);
    with_rule("status.warmth >", 95).await.exits(2).says(rules.path().to_str().unwrap()).says("current");
}

#[tokio::test]
async fn a_rule_that_misses_its_kind_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let rules = |kinds: &[&str]| {
        let rule = |kind| json!({"apiVersion": "apps/v1", "kind": kind, "current": false});
        std::fs::write(folder.path().join("rules.json"), kinds.iter().map(rule).collect::<Value>().to_string())
            .unwrap();
        folder.path()
    };
    let server = Server::start(|_| Reply::list(&set("web", 3)));
    for command in ["status sts --rules", "wait sts --rules"] {
        let output = server.trueup(command).arg(rules(&["StatefullSet", "Cache"])).await.exits(0);
        let expected = "warning: the rule for Cache.apps matches no kind that is served\n\
            warning: the rule for StatefullSet.apps matches no kind that is served; did you mean StatefulSet.apps?\n";
        assert_eq!(output.stderr, expected);
    }
    assert_eq!(server.trueup("status sts --rules").arg(rules(&["StatefulSet"])).await.exits(3).stderr, "");

    let local = |kinds| judge("--rules", set("web", 3).to_string()).arg(rules(kinds));
    local(&["statefulset"]).await.says("matches nothing in the input; did you mean StatefulSet.apps?");
    assert_eq!(local(&["Cache"]).await.stderr, "");
    local(&[]).await.says("hold no rule");
}

#[tokio::test]
async fn a_file_that_cannot_be_looked_up_gets_advice_that_works() {
    let output = trueup("status -f - --local").stdin("resources: [web.yaml]").await;
    output.exits(2).says("pipe in `kustomize build FOLDER`");

    let server = Server::start(|_| Reply::Body(set("web", 3).to_string()));
    let nameless = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "migrate-"}});
    let status = |words| server.trueup(words).stdin(json!([set("web", 3), nameless]).to_string());
    status("status -f -").await.exits(2).says("`--exclude job`");
    status("status -f - --exclude job").await.exits(0);
}
