//! No input and no rule can take more than the memory that the manual states. Each run here is held to it.

use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use trueup_testkit::Command;

use crate::scripted::{Reply, Server};
use crate::{TRUEUP, set, verdicts};

const STATED_KIB: usize = 4 << 20;
const TOO_MUCH: &str = "needs more than the limit of 2 GiB of memory";

fn limited(words: &str) -> Command {
    let command = Command::new("sh", "-c").arg(format!("ulimit -v {STATED_KIB} && exec \"$0\" \"$@\"")).arg(TRUEUP);
    words.split_whitespace().fold(command, Command::arg)
}

fn judge(input: impl Into<Vec<u8>>) -> Command {
    limited("status --local -f - -o json").stdin(input)
}

fn file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    file
}

/// A ConfigMap with a list of this element.
fn holding(element: &str, count: usize) -> String {
    let list = format!("{element},").repeat(count - 1) + element;
    format!(r#"{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "a"}}, "data": [{list}]}}"#)
}

fn rule(current: &str) -> NamedTempFile {
    file(json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "current": current}).to_string())
}

fn with_keys(count: usize) -> Value {
    let mut object = set("a", 3);
    object["data"] = (0..count).map(|key| (key.to_string(), "")).collect();
    object
}

#[tokio::test]
async fn a_rule_that_builds_text_without_end_is_stopped() {
    let rule = rule(&format!("size('aaaaaaaaaa'{}) > 0", ".replace('a', 'aaaaaaaaaa')".repeat(10)));
    judge(set("a", 3).to_string()).arg("--rules").arg(rule.path()).await.exits(3).says("over the cost limit");
}

#[tokio::test]
async fn a_rule_that_loops_without_end_lets_a_wait_time_out() {
    let rule = rule("data.all(a, data.all(b, data.all(c, a + b + c != '')))");
    let server =
        Server::start(
            |request| if request.is_watch() { Reply::Open(String::new()) } else { Reply::list(&with_keys(1000)) },
        );
    let output = server.trueup("wait sts --timeout 2s -o json --rules").arg(rule.path()).await;
    assert_eq!(verdicts(&output.exits(3).says("over the cost limit")), ["a Unknown"]);
}

#[tokio::test]
async fn a_wait_times_out_however_many_objects_a_slow_rule_has_to_judge() {
    let rule = rule("data.all(a, data.all(b, data.all(c, a + b + c != '')))");
    let object = with_keys(100).to_string();
    let objects: String =
        (0..5000).map(|number| object.replace(r#""name":"a""#, &format!(r#""name":"{number}""#))).collect();
    let wait = crate::trueup("wait --local -f - --timeout 1s --rules").arg(rule.path()).stdin(objects);
    wait.await.exits(3).says("over the cost limit").says("NotJudged");
}

#[tokio::test]
async fn tiny_maps_are_refused_before_they_fill_the_memory() {
    let dump = file(holding(r#"{"a":1}"#, 50_000_000 / 8));
    limited("status --local -f").arg(dump.path()).await.exits(2).says(TOO_MUCH);
}

#[tokio::test]
async fn the_limit_is_for_all_files_together_and_what_is_within_it_fits() {
    let folder = tempfile::tempdir().unwrap();
    let nested = format!("{}1{}", r#"{"":"#.repeat(100), "}".repeat(100));
    for name in ["a.json", "b.json"] {
        fs::write(folder.path().join(name), holding(&nested, 16_000)).unwrap();
    }
    limited("status --local -f").arg(folder.path()).await.exits(0);
    fs::write(folder.path().join("c.json"), holding(&nested, 1000)).unwrap();
    limited("audit -f").arg(folder.path()).await.exits(2).says("c.json: ").says(TOO_MUCH);
}

#[tokio::test]
async fn too_many_objects_are_refused() {
    let objects = r#"{"apiVersion":"a","kind":"A","spec":{}}"#.repeat(250_001);
    judge(objects).await.exits(2).says("more than the limit of 250000 objects");
}

#[tokio::test]
async fn a_list_cannot_multiply_its_kind() {
    let items = vec![json!({"metadata": {}}); 10_000];
    let list = json!({"apiVersion": "v1", "kind": "A".repeat(1 << 20) + "List", "items": items});
    judge(list.to_string()).await.exits(2).says(TOO_MUCH);
}

#[tokio::test]
async fn a_file_that_is_too_large_is_refused() {
    let sparse = NamedTempFile::new().unwrap();
    sparse.as_file().set_len(1 << 30).unwrap();
    for path in [sparse.path(), "/dev/zero".as_ref()] {
        limited("status --local -f").arg(path).await.exits(2).says("larger than the limit of 512 MiB");
    }
}

#[tokio::test]
async fn yaml_cannot_multiply_itself() {
    let doubling = |entry: fn(usize) -> String| (1..60).fold("a0: &a0 {x: x}\n".to_owned(), |text, n| text + &entry(n));
    let bomb = doubling(|n| format!("a{n}: &a{n} [*a{m}, *a{m}]\n", m = n - 1));
    let long_strings = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(10_000));
    for text in [bomb, long_strings] {
        judge(text).await.exits(2).says("standard input: line ").says("aliases expand beyond the limit");
    }
    let merge_bomb = doubling(|n| format!("a{n}: &a{n} {{<<: [*a{m}, *a{m}]}}\n", m = n - 1));
    let nested_merges = format!("a: {}{{b: [{}]}}{}", "{<<: ".repeat(100), "1,".repeat(10_000), "}".repeat(100));
    for text in [merge_bomb, nested_merges] {
        judge(text).await.exits(2).says("standard input: line 1: ").says("values under `<<`");
    }
}

#[tokio::test]
async fn deep_nesting_is_refused() {
    for text in ["[".repeat(100_000), format!("a: {}", "[".repeat(100_000)), "- ".repeat(100_000)] {
        judge(text).await.exits(2).says("standard input: line 1, ").says("deeper than the limit of 127");
    }
}
