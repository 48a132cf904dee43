//! Installing the chart, and looking at what it runs.

use std::{
    env,
    path::{Path, PathBuf},
    process,
    time::Duration,
};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    sync::OnceCell,
    time::{sleep, timeout},
};
use trueup_testkit::{Background, Command, Object, Request, Sandbox};

pub const TRUEUP: &str = env!("CARGO_BIN_EXE_trueup");

/// A path in the repository.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

/// `helm`, with the chart and these values after its `words`.
pub fn helm(sandbox: &Sandbox, words: &str, values: &Value) -> Command {
    let chart = sandbox.helm(words).arg(source("charts/trueup"));
    chart.arg("--set=image.repository=lab.local/trueup").arg("--values=-").stdin(values.to_string())
}

/// An operator beside the cluster, for the sandbox's namespace, with only the rights that the chart gives `controller`.
pub async fn operator_with_its_rights(sandbox: &Sandbox, controller: &str, flags: &str) -> Background {
    let namespace = sandbox.namespace();
    let values = json!({"controllers": [controller], "watchNamespace": namespace, "crds": {"install": false}});
    let mut rights = documents(&helm(sandbox, "template trueup --show-only templates/rbac.yaml", &values).await.stdout);
    // So that those of the whole cluster go with the sandbox.
    let uid = sandbox.get(&format!("namespace/{namespace}")).await.uid().to_owned();
    for object in &mut rights {
        object["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "v1", "kind": "Namespace", "name": namespace, "uid": uid}]);
    }
    sandbox.apply(json!({"apiVersion": "v1", "kind": "List", "items": rights})).await;
    let user = account(namespace);
    sandbox.until_allowed(&user, "create leases").await;
    let operator = sandbox.trueup(&format!("operator --controllers {controller} --namespace {namespace} {flags}"));
    operator.env("KUBECONFIG", sandbox.kubeconfig_as(&user, &[])).spawn()
}

pub fn account(namespace: &str) -> String {
    format!("system:serviceaccount:{namespace}:trueup")
}

/// The chart, installed in a `restricted` namespace of its own, to serve a sandbox.
pub struct Release<'a> {
    pub home: Sandbox,
    served: &'a Sandbox,
}

impl<'a> Release<'a> {
    /// Returns once every replica is ready. There is one, and it serves only `served`, unless `values` say otherwise.
    pub async fn install(served: &'a Sandbox, mut values: Value) -> Self {
        load_image().await;
        // The tests share the cluster's CRDs, so no release may own them.
        served.install_crds().await;
        let release = Self { home: Sandbox::new(TRUEUP).await, served };
        let home = &release.home;
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        home.patch(&format!("namespace/{}", home.namespace()), json!({"metadata": {"labels": labels}})).await;

        values["watchNamespace"] = values["watchNamespace"].as_str().unwrap_or(served.namespace()).into();
        values["crds"]["install"] = false.into();
        values["image"] = json!({"tag": "1", "pullPolicy": "Never"});
        values["replicas"] = values["replicas"].as_u64().unwrap_or(1).into();
        helm(home, "install trueup", &values).await;
        home.trueup("wait deploy/trueup --timeout 350s").await.exits(0);
        release
    }

    /// Every request of the operator's, in any namespace or none.
    pub fn requests(&self) -> Vec<Request> {
        self.home.requests_of(&account(self.home.namespace()))
    }

    /// Asserts that the operator made these requests, each as `VERB RESOURCE`, and that none at all was forbidden.
    #[track_caller]
    pub fn assert_was_allowed(&self, among_others: &[&str]) {
        let requests = self.requests();
        let forbidden: Vec<_> = requests.iter().filter(|request| request.code == 403).collect();
        assert!(forbidden.is_empty(), "{forbidden:#?}");
        for wanted in among_others {
            assert!(requests.iter().any(|it| format!("{} {}", it.verb, it.resource) == *wanted), "no {wanted}");
        }
    }

    fn run(&self, program: &str, words: &str) -> Vec<u8> {
        let mut command = process::Command::new(program);
        command.args(words.split_whitespace()).env("KUBECONFIG", self.home.path("kubeconfig"));
        command.output().map(|output| output.stdout).unwrap_or_default()
    }
}

impl Drop for Release<'_> {
    fn drop(&mut self) {
        // The sandbox prints this if the test has failed.
        self.served.write("operator.log", self.run("kubectl", "logs -l app.kubernetes.io/name=trueup --tail 50"));
        self.run("helm", "uninstall trueup --no-hooks");
    }
}

/// Makes `lab.local/trueup:1` anew, since a cluster that stays up may have an earlier build's.
async fn load_image() {
    static LOADED: OnceCell<()> = OnceCell::const_new();
    let load = async || {
        let kubeconfig = PathBuf::from(env::var_os("KUBECONFIG").unwrap());
        let lab = Command::new(source("lab/lab"), "load-binary trueup").arg(TRUEUP);
        lab.env("LAB_DIR", kubeconfig.ancestors().nth(2).unwrap()).await.exits(0);
    };
    LOADED.get_or_init(load).await;
}

/// An operator's `--metrics-address`.
pub struct Endpoints(pub String);

impl Endpoints {
    pub fn of_pod(pod: &Value) -> Self {
        Self(format!("{}:8080", pod["status"]["podIP"].as_str().unwrap()))
    }

    /// Of an operator that logs JSON and was given port 0.
    pub async fn of_process(operator: &mut Background) -> Self {
        operator.until_printed("/readyz on ").await;
        let log = operator.printed();
        Self(log.split_once("/readyz on ").and_then(|(_, rest)| rest.split('"').next()).unwrap().into())
    }

    /// The status code and the body.
    pub async fn get(&self, path: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.0).await.unwrap();
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await.unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).await.unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
    }

    /// Scrapes until the page satisfies `wanted`, and returns it. Metrics have no watch.
    pub async fn until(&self, wanted: impl Fn(&str) -> bool) -> String {
        let mut page = String::new();
        let scraping = async {
            while !wanted(&page) || page.is_empty() {
                sleep(Duration::from_millis(100)).await;
                page = self.get("/metrics").await.1;
            }
        };
        assert!(timeout(Duration::from_mins(6), scraping).await.is_ok(), "gave up waiting; the page is now:\n{page}");
        page
    }

    pub async fn until_shown(&self, sample: &str) -> String {
        self.until(|page| page.lines().any(|line| line == sample)).await
    }
}

/// The lines of a log, each of which must be a JSON object with a time, a level and a message.
#[track_caller]
pub fn json_lines(log: &str) -> Vec<Value> {
    let parse = |line: &str| {
        let entry: Value = serde_json::from_str(line).unwrap_or_else(|error| panic!("{error}: {line}"));
        assert!(["timestamp", "level", "message"].iter().all(|field| entry[field].is_string()), "{line}");
        entry
    };
    log.lines().map(parse).collect()
}
