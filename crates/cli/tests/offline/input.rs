//! Files as people save them, and files that must be refused.

use std::fs;

use serde_json::json;

use crate::{judge, set, trueup, verdicts, yaml};

#[tokio::test]
async fn every_saved_form_gives_the_same_verdicts() {
    let (a, b) = (set("a", 3), set("b", 2));
    let list = json!({"apiVersion": "v1", "kind": "List", "items": [a, b]});
    let bare = [&a, &b].map(|set| json!({"metadata": set["metadata"], "spec": set["spec"], "status": set["status"]}));
    let stream = format!("{}---\n{}", yaml(&a), yaml(&b));
    let forms = [
        ("a YAML stream", stream.clone()),
        ("Helm's templates", format!("---\n# Source: a\n{}---\n# Source: empty\n---\n{}...\n", yaml(&a), yaml(&b))),
        ("Helm's templates from a registry", format!("Pulled: example.com/db:1\nDigest: sha256:0\n---\n{stream}")),
        ("Helm's release", format!("NAME: db\nREVISION: 1\nMANIFEST:\n---\n{stream}\nNOTES:\n1. Run: this: now\n")),
        ("YAML files joined with no separator", yaml(&a) + &yaml(&b)),
        ("a YAML List", yaml(&list)),
        ("a YAML sequence", yaml(&json!([a, b]))),
        ("a JSON List", format!("{list:#}")),
        ("a raw API list", json!({"apiVersion": "apps/v1", "kind": "StatefulSetList", "items": bare}).to_string()),
        ("a JSON array", json!([a, b]).to_string()),
        ("a JSON stream", format!("{a:#}{b:#}")),
        ("numbers with a point", format!("{a}{b}").replace(":3", ":3.0").replace(":1", ":1.0")),
        ("JSON lines", format!("{a}\n\n{b}\n")),
        ("JSON joined as YAML", format!("{a}\n---\n{b}\n")),
    ];
    for (form, text) in forms {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let little_endian = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big_endian = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.into_bytes(), windows.into_bytes(), little_endian, big_endian] {
            assert_eq!(verdicts(&judge("", bytes).await.exits(3)), ["a Ready", "b Progressing"], "{form}");
        }
    }
}

#[tokio::test]
async fn a_watch_is_judged_by_how_it_ends() {
    let events = [
        ("ADDED", set("a", 1)),
        ("ADDED", set("gone", 0)),
        ("MODIFIED", set("a", 3)),
        ("BOOKMARK", json!({"metadata": {"resourceVersion": "9"}})),
        ("DELETED", set("gone", 0)),
    ];
    let lines = events.map(|(kind, object)| json!({"type": kind, "object": object}).to_string()).join("\n");
    assert_eq!(verdicts(&judge("", lines).await.exits(0)), ["a Ready"]);
}

#[tokio::test]
async fn yaml_is_read_as_leniently_as_helm_reads_it() {
    let text = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels: &labels {app: x, app: web}\n  \
                annotations: {<<: *labels, commit: 12e4567}\ndata: {9000: db, mode: 0644}\n";
    assert_eq!(verdicts(&judge("-l app=web", text).await.exits(0)), ["a Ready"]);
}

#[tokio::test]
async fn a_folder_is_read_in_name_order_and_one_dump_hides_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let mut elsewhere = set("web", 3);
    elsewhere["metadata"]["uid"] = json!("another");
    fs::create_dir_all(folder.path().join("staging")).unwrap();
    for (file, content) in [
        ("staging/all.JSON", elsewhere.to_string()),
        ("prod-1.yml", yaml(&set("web", 0))),
        ("prod-2.yaml", yaml(&set("web", 1))),
        ("README.md", "Not a manifest".into()),
        (".hidden.yaml", "not: one".into()),
    ] {
        fs::write(folder.path().join(file), content).unwrap();
    }
    let output = trueup("status --local -o json -f").arg(folder.path()).await.exits(3);
    assert_eq!(verdicts(&output), ["web Progressing", "web Ready"]);

    let empty = tempfile::tempdir().unwrap();
    trueup("status --local -f").arg(empty.path()).await.exits(2).says("holds no file");
    trueup("status --local -f nowhere.yaml").await.exits(2).says("error: nowhere.yaml: ");
}

#[tokio::test]
async fn what_is_not_a_whole_object_is_refused_with_its_position() {
    let good = set("a", 3);
    let list = yaml(&json!({"apiVersion": "v1", "items": [good], "kind": "List"}));
    let cases = [
        (format!("{good}\n{{\"kind\": \"Po"), "line 2, column 12: the JSON ends early"),
        (format!("{good}\n{{\"kind\" 1}}"), "line 2, column 9: not valid JSON"),
        (format!("{good}\n\n[{good}, {{}}]"), "line 3: item 2: not a Kubernetes object"),
        (list[..list.find("kind: List").unwrap()].into(), "line 1: not a Kubernetes object: `kind` is missing"),
        ("apiVersion: v1\nkind: ConfigMap\n".into(), "line 1: not a Kubernetes object: `metadata` is missing"),
        ("NAME  READY  AGE\nweb   3/3    1m\n".into(), "line 1: this is kubectl's table"),
        ("# saved\nNo resources found".into(), "line 2: expected a Kubernetes object"),
        (r#"{"apiVersion": "v1", "kind": "Status", "code": 403}"#.into(), "line 1: this is an API server's error"),
        ("{apiVersion: v1, kind: Pod, metadata: {namespace: 7}}".into(), "line 1: `metadata.namespace` is not"),
    ];
    for (text, message) in cases {
        let output = judge("", text).await.exits(2).says(&format!("error: standard input: {message}"));
        assert_eq!(output.stdout, "");
    }
}

#[tokio::test]
async fn a_long_comment_may_stand_anywhere() {
    let text = format!("apiVersion: v1\nkind: List\nitems:\n{}- {}\n", "# licence\n".repeat(200), set("a", 3));
    assert_eq!(verdicts(&judge("", text).await.exits(0)), ["a Ready"]);
}

#[tokio::test]
async fn rules_are_picked_out_from_among_other_objects() {
    let source =
        json!({"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository", "metadata": {"name": "a"}});
    let kustomization = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "a"},
        "spec": {"healthCheckExprs": [{"apiVersion": "apps/v1", "kind": "StatefulSet", "current": "true"}]},
    });
    let index = json!({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": []});
    let file = tempfile::NamedTempFile::new().unwrap();
    let judged_by = |rules: String| {
        fs::write(&file, rules).unwrap();
        judge("--rules", set("a", 0).to_string()).arg(file.path())
    };
    judged_by([&source, &kustomization, &index].map(yaml).join("---\n")).await.exits(0);
    judged_by(yaml(&json!({"apiVersion": "v1", "kind": "List", "items": [source, kustomization]}))).await.exits(0);
    judged_by(yaml(&source)).await.exits(2).says("none with healthCheckExprs");
}

#[tokio::test]
async fn errors_never_quote_the_input() {
    let secret = |value: &str| format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\ndata:\n  key: {value}\n");
    let values = ["\"hunter2", "*hunter2", "!!int hunter2", "!!binary hunter2!", "hunter2: x", "!hunter2!x y"];
    for text in values.map(secret).into_iter().chain(["hunter2".into(), r#"{"key": hunter2,,}"#.into()]) {
        let output = judge("", text.clone()).await.exits(2);
        assert!(!output.stderr.contains("hunter2"), "{output}");

        let kubeconfig = tempfile::NamedTempFile::new().unwrap();
        fs::write(&kubeconfig, text + "\nusers: hunter2").unwrap();
        let output = trueup("status --kubeconfig").arg(kubeconfig.path()).await.exits(2).says("not a valid kubeconfig");
        assert!(!output.stderr.contains("hunter2"), "{output}");
    }
}
