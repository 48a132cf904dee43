//! What scripts and people get to see.

use serde_json::{Value, json};

use crate::{job, judge, set, trueup};

fn mixed() -> String {
    let mut failed = job("load", "Failed");
    failed["status"]["conditions"][0]["reason"] = json!("BackoffLimitExceeded");
    failed["status"]["conditions"][0]["message"] = json!("too many tries");
    json!([set("web", 3), failed]).to_string()
}

#[tokio::test]
async fn json_and_yaml_hold_the_promised_fields() {
    let document = judge("", mixed()).await.exits(1).json();
    assert_eq!(document["verdict"], "Failed");
    let expected = json!({
        "context": null, "apiVersion": "batch/v1", "kind": "Job", "namespace": "db", "name": "load",
        "verdict": "Failed", "available": null, "reason": "BackoffLimitExceeded", "message": "too many tries",
        "causes": [],
    });
    assert_eq!(document["items"][1], expected);
    let yaml = trueup("status --local -f - -o yaml").stdin(mixed()).await.exits(1);
    assert_eq!(serde_saphyr::from_str::<Value>(&yaml.stdout).unwrap(), document);
}

#[tokio::test]
async fn the_table_has_a_row_for_each_object() {
    let table = trueup("status --local -f -").stdin(mixed()).await.exits(1).stdout;
    let rows: Vec<_> = table.lines().collect();
    assert_eq!(rows[0], "NAME             VERDICT  AVAILABLE  REASON                MESSAGE");
    assert!(rows[1].starts_with("statefulset/web  Ready    yes        "), "{table}");
    assert_eq!(rows[2..], ["job/load         Failed   -          BackoffLimitExceeded  too many tries"]);
}

#[tokio::test]
async fn the_table_lists_only_causes_that_add_to_the_row() {
    let pod = |name| {
        json!({
            "apiVersion": "v1", "kind": "Pod", "status": {"phase": "Failed", "message": "out of memory"},
            "metadata": {"name": name, "namespace": "db", "ownerReferences": [{"kind": "Job", "name": "load"}]},
        })
    };
    let below_row = async |kind, input: Value| {
        let table = trueup("status --local -f -").arg(kind).stdin(input.to_string()).await.says("out of memory").stdout;
        table.lines().skip(2).map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!(below_row("pod", pod("a")).await, [""; 0]);
    assert_eq!(below_row("job", json!([job("load", "Failed"), pod("a")])).await, [""; 0]);
    let both = below_row("job", json!([job("load", "Failed"), pod("a"), pod("b")])).await;
    assert_eq!(both, ["  pod/a: PodFailed: out of memory", "  pod/b: PodFailed: out of memory"]);
}

#[tokio::test]
async fn pipecd_gets_its_own_states_and_fields() {
    let mut web = set("web", 3);
    web["metadata"]["creationTimestamp"] = json!("2026-01-02T03:04:05Z");
    web["metadata"]["ownerReferences"] = json!([{"uid": "uid-owner"}]);
    let mystery = json!({"apiVersion": "example.com/v1", "kind": "Mystery", "metadata": {"name": "m"}});
    let input = json!([web, set("pg", 2), job("load", "Failed"), mystery]).to_string();
    let mut state = trueup("status --local -f - -o pipecd").stdin(input).await.exits(1).json();

    assert_eq!(state["healthStatus"], "Unhealthy");
    let health: Vec<_> = state["resources"].as_array().unwrap().iter().map(|one| &one["healthStatus"]).collect();
    assert_eq!(health, ["Healthy", "Unhealthy", "Unhealthy", "Unknown"]);
    assert!(state["resources"][0]["healthDescription"].take().as_str().unwrap().contains("3 of 3"));
    let expected = json!({
        "id": "uid-web", "parentIds": ["uid-owner"], "name": "web", "resourceType": "StatefulSet",
        "resourceMetadata": {"Namespace": "db", "API Version": "apps/v1", "Kind": "StatefulSet"},
        "healthStatus": "Healthy", "healthDescription": null, "deployTarget": "", "createdAt": "2026-01-02T03:04:05Z",
    });
    assert_eq!(state["resources"][0], expected);
}

#[tokio::test]
async fn only_our_own_colours_reach_the_terminal_and_no_color_ends_them() {
    let input = job("a\x1b[2Jb", "Failed").to_string();
    let table = |variable| trueup("status --local -f -").env("NO_COLOR", "").env(variable, "1").stdin(input.clone());
    let coloured = table("CLICOLOR_FORCE").await.stdout;
    assert!(coloured.contains("\x1b[31m") && !coloured.contains("\x1b[2J"), "{coloured:?}");
    let plain = table("NO_COLOR").env("CLICOLOR_FORCE", "1").await.stdout;
    assert!(plain.contains("Failed") && !plain.contains('\x1b'), "{plain:?}");
}

#[tokio::test]
async fn pipecd_gets_an_id_and_a_time_for_an_object_that_was_never_stored() {
    let state = trueup("status --local -f - -o pipecd").stdin(job("load", "Complete").to_string()).await.json();
    assert_eq!(state["resources"][0]["id"], "batch/v1:Job:db:load");
    assert!(state["resources"][0]["createdAt"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok(), "{state}");
}

#[tokio::test]
async fn no_format_lets_text_from_the_cluster_command_a_terminal_or_a_ci_runner() {
    let hostile = "::error::a ##[error]b ##vso[task.complete]c ##teamcity[d] \u{9b}2J \u{7f} \u{202e} \n::warning::e";
    let mut failed = job(hostile, "Failed");
    failed["status"]["conditions"][0]["message"] = json!(format!("{} {hostile}", "long ".repeat(14)));
    failed["status"]["conditions"][0]["reason"] = json!(hostile);
    let odd = json!({"apiVersion": "a/v1", "kind": "::error::x", "metadata": {"name": "a", "namespace": "--- b"}});
    let input = json!([failed, odd]).to_string();
    for format in ["table", "json", "yaml", "pipecd"] {
        let output = trueup("status --local -f - -o").arg(format).stdin(input.clone()).await.exits(1);
        let text = format!("{}{}", output.stdout, output.stderr);
        let starts_a_command = |line: &str| line.trim_start().starts_with("::") || line.starts_with("--- ");
        assert!(!text.lines().any(starts_a_command) && !text.contains(['\u{9b}', '\u{7f}', '\u{202e}']), "{output}");
        assert!(!["##[", "##vso[", "##teamcity["].iter().any(|command| text.contains(command)), "{output}");
        if ["json", "yaml"].contains(&format) {
            assert_eq!(serde_saphyr::from_str::<Value>(&output.stdout).unwrap()["items"][0]["name"], hostile);
        }
    }
}

#[tokio::test]
async fn objects_in_files_can_be_left_out_too() {
    let mut excluded = job("load", "Failed");
    excluded["metadata"]["annotations"] = json!({"trueup.dev/exclude": "true"});
    let input = json!([set("web", 3), set("pg", 1), excluded]).to_string();
    let output = judge("--exclude sts/pg", input.clone()).await.exits(0).says("left out by their annotation: job/load");
    assert_eq!(crate::verdicts(&output), ["web Ready"]);
    judge("job/load", input.clone()).await.exits(1);
    judge("--exclude sts/", input).await.exits(2).says("expected TYPE or TYPE/NAME");
}
