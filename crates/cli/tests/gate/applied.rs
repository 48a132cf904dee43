//! A file says what must be running.

use serde_json::json;
use trueup_testkit::{Sandbox, StatefulSet, Template};

use super::{Tool, chart, reader, sandbox, stream};
use crate::verdicts::deployment;
use crate::verdicts::widgets::Widgets;

const SHOP: &str = include_str!("shop.yaml");

/// Edits to the file, each with what is said while it has not been applied.
const EDITS: [(&str, &str, &str); 32] = [
    ("mode: fast,", "mode: slow,", "data.mode is not what the manifest says"),
    ("mode: fast, ", "", "data.mode is set, and the manifest does not have it"),
    ("\"1.10\"", "\"1.1\"", "data.version is not"),
    ("blank: \"\"", "blank: \"\", other: \"\"", "data.other is in the manifest, and not in the cluster"),
    ("tier: web", "tier: db", "metadata.labels.tier is not"),
    ("hunter2", "hunter3", "data.password is not what the manifest says"),
    ("example.com/timeout: \"30\", ", "", "metadata.annotations[example.com/timeout] is set"),
    ("automountServiceAccountToken: false", "", "automountServiceAccountToken is set"),
    ("  replicas: 0\n  min", "  replicas: 7\n  min", "spec.replicas is 0, and the manifest says 7"),
    ("busybox:1\n", "busybox:2\n", "containers[app].image is \"lab.local/busybox:1\", and the manifest says"),
    ("[--verbose, --quiet]", "[--quiet, --verbose]", "containers[app].args[0] is not"),
    ("[--verbose, --quiet]", "[--verbose]", "containers[app].args is not"),
    ("            - {name: DEBUG, value: \"1\"}\n", "", "containers[app].env[DEBUG] is set"),
    ("{name: MODE, value: fast}", "{name: MODE, value: \"\"}", "env[MODE].value is set"),
    ("memory: 1024Mi", "memory: 1024M", "resources.requests.memory is not"),
    ("          livenessProbe: {httpGet: {port: 80}, initialDelaySeconds: 0}\n", "", "livenessProbe is set"),
    ("      terminationGracePeriodSeconds: 5\n", "", "terminationGracePeriodSeconds is set"),
    ("nodeSelector: {disk: ssd}", "nodeSelector: {}", "nodeSelector.disk is set"),
    ("securityContext: {}", "securityContext: {runAsUser: 0}", "securityContext.runAsUser is in the manifest"),
    (", {key: b, operator: Exists}", "", "tolerations is not"),
    ("        - {name: helper, image: \"lab.local/busybox:1\", resources: {}}\n", "", "containers[helper] is set"),
    ("ingress: [{}, {ports", "ingress: [{ports", "spec.ingress is not"),
    (", example.com/flag: \"\"", "", "metadata.annotations[example.com/flag] is set"),
    (", targetPort: dns", "", "spec.ports[dns].targetPort is set"),
    ("valueFrom: {secretKeyRef: {name: key, key: password}}", "value: \"\"", "env[KEY].valueFrom is set"),
    ("          restartPolicy: Always\n", "", "initContainers[proxy].restartPolicy is set"),
    (
        "{name: HOST, value: db}, {name: URL, value: $(HOST)}",
        "{name: URL, value: $(HOST)}, {name: HOST, value: db}",
        "env is not",
    ),
    ("namespaceSelector: {}, ", "", "from[0].namespaceSelector is set"),
    ("maxUnavailable: 1, ", "", "spec.maxUnavailable is set"),
    ("{name: EMPTY, value: \"\"}", "{name: EMPTY, value: loud}", "env[EMPTY].value is in the manifest"),
    ("hostNetwork: false", "hostNetwork: true", "hostNetwork is in the manifest"),
    ("imagePullSecrets: []", "imagePullSecrets: [{name: key}]", "imagePullSecrets is in the manifest"),
];

/// Other ways to write what has been applied.
const RESPELLINGS: [(&str, &str); 5] = [
    ("cpu: 0.5, memory: 1024Mi", "cpu: 500m, memory: 1Gi"),
    (
        "[{key: a, operator: Exists}, {key: b, operator: Exists}]",
        "[{key: b, operator: Exists}, {key: a, operator: Exists}]",
    ),
    (
        "- {name: MODE, value: fast}\n            - {name: EMPTY, value: \"\"}",
        "- {name: EMPTY}\n            - {name: MODE, value: fast}",
    ),
    ("stringData: {password: hunter2}\ndata:", "data:\n  password: aHVudGVyMg=="),
    ("      hostNetwork: false\n", "      dnsPolicy: ClusterFirst\n"),
];

fn edited(from: &str, to: &str) -> String {
    assert_eq!(SHOP.matches(from).count(), 1, "{from}");
    SHOP.replace(from, to)
}

async fn only_what_was_deployed_passes(tool: Tool) {
    let sandbox = sandbox().await;
    let reader = reader(&sandbox).await;
    tool.deploy(&sandbox, SHOP).await;
    let gate = |words: &str, file: String| sandbox.trueup(words).arg("-f-").stdin(file).env("KUBECONFIG", &reader);
    let output = gate("wait --timeout 2m", SHOP.into()).await.exits(0);
    assert!(!output.stdout.contains("NotApplied") && !output.stdout.contains("left from"), "{output}");
    let respelt = RESPELLINGS.iter().fold(SHOP.to_owned(), |file, (from, to)| {
        edited(from, to);
        file.replace(from, to)
    });
    gate("status", respelt).await.exits(0);
    assert_eq!(sandbox.requests_of("reader").iter().filter(|request| request.dry_run).count(), 0);

    for (from, to, message) in EDITS {
        // With the right to patch there is a dry run, which must not excuse a real difference.
        for kubeconfig in [reader.clone(), sandbox.path("kubeconfig")] {
            let output = gate("status", edited(from, to)).env("KUBECONFIG", kubeconfig).await;
            let output = output.says(message).says("NotApplied").exits(3);
            assert!(!["hunter", "aHVudGVy"].iter().any(|secret| output.to_string().contains(secret)), "{output}");
        }
    }
    assert_eq!(sandbox.writes().len(), 0, "a dry run is no write");
    gate("status --names-only", edited(EDITS[0].0, EDITS[0].1)).await.exits(0);

    let next = [1, 6, 12, 15, 16, 17, 19, 20]
        .iter()
        .fold(SHOP.to_owned(), |file, at| file.replace(EDITS[*at].0, EDITS[*at].1));
    let mut wait = gate("wait", next.clone()).spawn();
    wait.until_printed("the manifest does not have it").await;
    tool.deploy(&sandbox, &next).await;
    wait.finish().await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn after_client_side_apply() {
    only_what_was_deployed_passes(Tool::ClientSideApply).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn after_server_side_apply() {
    only_what_was_deployed_passes(Tool::ServerSideApply).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn after_a_controller_has_applied() {
    only_what_was_deployed_passes(Tool::ApplyAsController).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn after_helm() {
    only_what_was_deployed_passes(Tool::Helm).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn after_client_side_helm() {
    only_what_was_deployed_passes(Tool::ClientSideHelm).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_chart_that_was_only_rendered_does_not_pass() {
    let sandbox = sandbox().await;
    let set = StatefulSet::new("one").replicas(1);
    Tool::Helm.deploy(&sandbox, &stream(&[set.manifest()])).await;
    sandbox.trueup("wait sts/one").await.exits(0);

    let chart = chart(&sandbox, &stream(&[set.replicas(7).template(Template::Version(99)).manifest()]));
    let rendered = sandbox.helm("template shop").arg(chart).await.stdout;
    let output = sandbox.trueup("wait -f - --timeout 1s").stdin(rendered).await;
    output.exits(3).says("spec.replicas is 1, and the manifest says 7").says("--names-only");
}

async fn status(sandbox: &Sandbox, file: &str) -> trueup_testkit::Output {
    sandbox.trueup("status -f -").stdin(file).await
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_count_that_an_autoscaler_has_taken_is_left_to_it() {
    let deploy = async |tool: Tool| {
        let sandbox = sandbox().await;
        let mut api = deployment("api", Template::Version(1));
        api["spec"]["replicas"] = json!(1);
        let autoscaler = json!({
            "apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "api"},
            "spec": {
                "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api"},
                "minReplicas": 2, "maxReplicas": 3,
            },
        });
        let file = stream(&[api, autoscaler]);
        tool.deploy(&sandbox, &file).await;
        sandbox.until("deploy/api", |api| api["spec"]["replicas"] == 2).await;

        // The lab has no metrics, so the autoscaler itself is never Ready.
        let gate = sandbox.trueup("wait -f - --exclude hpa").env("KUBECONFIG", reader(&sandbox).await);
        let output = gate.stdin(file.clone()).await.exits(0);
        output.says("2 of 2 pods").says("spec.replicas is left to kube-controller-manager");
        assert!(!status(&sandbox, &file).await.stdout.contains("NotApplied"));
        status(&sandbox, &file.replace("maxReplicas: 3", "maxReplicas: 4")).await.says("spec.maxReplicas is 3");
    };
    futures::future::join_all([Tool::ClientSideApply, Tool::ServerSideApply, Tool::ClientSideHelm].map(deploy)).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_controller_may_take_a_field_but_a_person_or_another_image_is_drift() {
    let sandbox = sandbox().await;
    Tool::ServerSideApply.deploy(&sandbox, SHOP).await;
    sandbox.kubectl("set resources deploy/api -c app --requests cpu=0.7 --field-manager right-sizer").await;
    for addition in ["rollout restart deploy/api", "annotate deploy/api note=x", "set env deploy/api EXTRA=1"] {
        sandbox.kubectl(addition).await;
    }
    sandbox.trueup("wait -f -").stdin(SHOP).await.exits(0).says("requests.cpu is left to right-sizer");

    sandbox.kubectl("set env sts/db MODE=a").await;
    sandbox.kubectl("set image sts/db db=other --field-manager updater").await;
    status(&sandbox, SHOP).await.exits(3).says("containers[db].image is \"other\"");
    sandbox.kubectl("set env deploy/api -c app MODE=slow").await;
    status(&sandbox, SHOP).await.says("env[MODE].value is not what the manifest says; it was set with kubectl-set");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_variable_that_an_undo_brings_back_is_noticed() {
    let sandbox = sandbox().await;
    let next = edited(EDITS[12].0, EDITS[12].1);
    for file in [SHOP, &next] {
        Tool::ClientSideApply.deploy(&sandbox, file).await;
        sandbox.trueup("wait -f -").stdin(file).await.exits(0);
    }
    sandbox.kubectl("rollout undo deploy/api").await;
    status(&sandbox, &next).await.exits(3).says("env[DEBUG] is set");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_custom_resource_is_compared_too_and_its_defaults_are_told_by_a_dry_run() {
    for tool in [Tool::ClientSideApply, Tool::ServerSideApply, Tool::ClientSideHelm] {
        let sandbox = sandbox().await;
        let widgets = Widgets::undefined(&sandbox);
        widgets.define(false).await;
        let colour = json!({"colour": {"type": "string", "default": "red"}});
        let path = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties";
        let definition = format!("patch crd {} --type json -p", widgets.name().trim_end_matches("/w"));
        sandbox.kubectl(&definition).arg(json!([{"op": "add", "path": path, "value": colour}]).to_string()).await;
        let widget = |spec| {
            let mut widget = widgets.manifest();
            widget["spec"] = spec;
            stream(&[widget])
        };
        let routes = json!([{"name": "a", "retries": 2}, {"name": "b"}]);
        let file = widget(json!({"size": 1, "routes": routes}));
        tool.deploy(&sandbox, &file).await;
        sandbox.until(&widgets.name(), |widget| widget["spec"]["colour"] == "red").await;
        status(&sandbox, &file).await.exits(0);
        sandbox.trueup("wait -f -").stdin(file).env("KUBECONFIG", reader(&sandbox).await).await.exits(0);

        for (spec, message) in [
            (json!({"routes": routes}), "spec.size is set"),
            (json!({"size": 1, "routes": routes, "cache": false}), "spec.cache is in the manifest"),
            (json!({"size": 1, "routes": [routes[1], routes[0]]}), "spec.routes is not"),
            (json!({"size": 1, "routes": [{"name": "a"}, {"name": "b"}]}), "spec.routes[a].retries is set"),
        ] {
            status(&sandbox, &widget(spec)).await.exits(3).says(message);
        }
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_field_that_the_server_does_not_know_passes_only_where_the_deploy_did() {
    for tool in [Tool::ClientSideApply, Tool::ServerSideApply, Tool::ClientSideHelm] {
        let sandbox = sandbox().await;
        let mut set = StatefulSet::new("web").replicas(0).manifest();
        tool.deploy(&sandbox, &stream(std::slice::from_ref(&set))).await;
        set["spec"]["template"]["spec"]["resource"] = json!({"cpu": 1});
        let file = stream(&[set]);
        // Only this one goes on with a warning.
        if tool == Tool::ClientSideHelm {
            tool.deploy(&sandbox, &file).await;
        }
        for kubeconfig in [sandbox.path("kubeconfig"), reader(&sandbox).await] {
            let output =
                sandbox.trueup("wait -f - --timeout 3s").stdin(file.clone()).env("KUBECONFIG", kubeconfig).await;
            match tool {
                Tool::ClientSideHelm => output.exits(0).says("the server drops spec.template.spec.resource"),
                _ => output.exits(3).says("spec.template.spec.resource is in the manifest, and not in the cluster"),
            };
        }
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_variable_that_is_set_twice_passes_only_if_the_shipped_value_is_in_force() {
    let sandbox = sandbox().await;
    for value in ["old", "new"] {
        let mut set = StatefulSet::new("web").replicas(0).manifest();
        let env = json!([{"name": "V", "value": "default"}, {"name": "V", "value": value}]);
        set["spec"]["template"]["spec"]["containers"][0]["env"] = env;
        sandbox.apply(&set).await;
        let live = sandbox.get("sts/web").await;
        let in_force =
            &live["spec"]["template"]["spec"]["containers"][0]["env"].as_array().unwrap().last().unwrap()["value"];
        let output = status(&sandbox, &set.to_string()).await;
        assert_eq!(output.stdout.contains("env[V].value is not what"), in_force != value, "{in_force}: {output}");
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn what_a_deploy_cannot_remove_is_pointed_out() {
    let secret = |keys| {
        stream(&[json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": keys})])
    };
    for tool in [Tool::ClientSideApply, Tool::ClientSideHelm] {
        let sandbox = sandbox().await;
        tool.deploy(&sandbox, &secret(json!({"a": "x", "b": "y"}))).await;
        tool.deploy(&sandbox, &secret(json!({"a": "x"}))).await;
        status(&sandbox, &secret(json!({"a": "x"})))
            .await
            .exits(0)
            .says("data.b is not in the manifest, but is left from");
    }
    let sandbox = sandbox().await;
    Tool::ServerSideApply.deploy(&sandbox, &secret(json!({"a": "x", "b": "y"}))).await;
    status(&sandbox, &secret(json!({"a": "x"}))).await.exits(3).says("data.b is set");
    Tool::ServerSideApply.deploy(&sandbox, &secret(json!({"a": "x"}))).await;
    status(&sandbox, &secret(json!({"a": "x"}))).await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_count_may_be_scaled_by_way_of_zero_but_not_stay_there() {
    for tool in [Tool::ClientSideApply, Tool::ServerSideApply] {
        let sandbox = sandbox().await;
        let file = stream(&[StatefulSet::new("web").replicas(1).manifest()]);
        tool.deploy(&sandbox, &file).await;
        sandbox.kubectl("scale sts/web --replicas 0").await;
        status(&sandbox, &file).await.exits(3).says("leave out `replicas` if an autoscaler does that");
        sandbox.kubectl("scale sts/web --replicas 2").await;
        sandbox.trueup("wait -f - --timeout 3m").stdin(file).await.exits(0).says("2 of 2 pods");
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_list_that_an_operator_has_written_back_is_still_compared() {
    for tool in [Tool::ClientSideApply, Tool::ServerSideApply, Tool::ClientSideHelm] {
        let sandbox = sandbox().await;
        let widgets = Widgets::undefined(&sandbox);
        widgets.define(false).await;
        let widget = |users| {
            let mut widget = widgets.manifest();
            widget["spec"] = json!({"users": users});
            stream(&[widget])
        };
        let shipped = widget(json!([{"name": "a", "admin": false}, {"name": "b"}]));
        tool.deploy(&sandbox, &shipped).await;
        let respelt = json!({"spec": {"users": [{"name": "a"}, {"name": "b", "locked": false}]}}).to_string();
        sandbox
            .kubectl(&format!("patch {} --type merge --field-manager operator -p", widgets.name()))
            .arg(respelt)
            .await;

        status(&sandbox, &shipped).await.exits(0);
        status(&sandbox, &widget(json!([{"name": "a"}]))).await.exits(3).says("spec.users is not");
    }
}
