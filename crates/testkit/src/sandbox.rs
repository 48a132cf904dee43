//! A namespace of one test's own, and the ways to act in it.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::panic::Location;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, process, thread};

use http::Method;
use serde_json::{Value, json};
use tokio::{net::TcpStream, runtime, time::timeout};

use crate::api::Api;
use crate::lab::Lab;
use crate::object::{Object, items, text};
use crate::patience::poll;
use crate::{Command, Feed, Recorder};

/// The kinds that the operator reconciles: each one's plural, group and version.
const OUR_KINDS: [[&str; 3]; 4] = [
    ["statefulrollouts", "trueup.dev", "v1alpha1"],
    ["postgresclusters", "trueup.dev", "v1alpha1"],
    ["elasticsearchdatasets", "zalando.org", "v1"],
    ["dockerregistries", "operator.kyma-project.io", "v1alpha1"],
];

/// A fresh namespace in the lab, removed on drop. If the test is failing, what was in it is printed first.
///
/// Every program started from here has a kubeconfig whose default namespace is this one, so none needs `-n`.
pub struct Sandbox {
    pub(crate) lab: Lab,
    pub(crate) api: Api,
    /// The binary under test.
    pub(crate) binary: PathBuf,
    /// The binary of this checkout. Its CRDs are the ones installed, as all tests share them.
    pub(crate) built: PathBuf,
    /// How long the audit log was when the sandbox was made.
    pub(crate) audit_log_start: u64,
    namespace: String,
    folder: PathBuf,
    /// Keeps other tests out of a namespace that has a fixed name.
    lock: Option<File>,
}

impl Sandbox {
    /// The build that is under test.
    pub fn binary(&self) -> &Path {
        &self.binary
    }

    /// Makes a namespace named after the running test. `binary` is `env!("CARGO_BIN_EXE_trueup")`.
    /// `TRUEUP_UNDER_TEST` names another build to run in its place, such as an earlier release.
    pub async fn new(binary: impl AsRef<Path>) -> Self {
        Self::with(binary.as_ref(), json!({"generateName": namespace_prefix(thread::current().name())})).await
    }

    /// As [`new`](Self::new), for objects that hold their namespace's name. It waits until that name is free.
    pub async fn named(binary: impl AsRef<Path>, namespace: &str) -> Self {
        let lab = Lab::find();
        let lock = File::create(lab.path(&format!("{namespace}.lock"))).expect("a file in the lab's folder");
        poll(async || lock.try_lock().ok()).await.expect("another test never left the namespace");
        let (api, path) =
            (Api::connect(&lab.kubeconfig("default"), "lab").await, format!("/api/v1/namespaces/{namespace}"));
        // A test that was killed has left it behind.
        let _absent_or_going = api.send(Method::DELETE, &path, &Value::Null).await;
        poll(async || api.get(&path).await.is_null().then_some(())).await.expect("the namespace never went");
        let mut sandbox = Self::with(binary.as_ref(), json!({"name": namespace})).await;
        sandbox.lock = Some(lock);
        sandbox
    }

    async fn with(binary: &Path, metadata: Value) -> Self {
        let lab = Lab::find();
        let audit_log_start = fs::metadata(lab.path("log/audit.log")).expect("the lab's audit log").len();
        let request = json!({"metadata": metadata});
        let api = Api::connect(&lab.kubeconfig("default"), "lab").await;
        let namespace = api.must(Method::POST, "/api/v1/namespaces", &request).await.name().to_owned();

        let kubeconfig = lab.kubeconfig(&namespace);
        let api = Api::connect(&kubeconfig, "lab").await;
        let folder = lab.path("sandboxes").join(&namespace);
        let built = binary.to_owned();
        let binary = env::var_os("TRUEUP_UNDER_TEST").map_or_else(|| built.clone(), PathBuf::from);
        let sandbox = Self { lab, api, binary, built, audit_log_start, namespace, folder, lock: None };
        sandbox.write("kubeconfig", kubeconfig.to_string());
        sandbox.write("serve", include_str!("../pod/serve"));
        let hook = sandbox.write("hook", include_str!("../pod/hook"));
        fs::set_permissions(hook, PermissionsExt::from_mode(0o755)).expect("a file of ours");
        // Pods are refused until this exists.
        sandbox.until("serviceaccount/default", |account| !account.is_null()).await;
        sandbox
    }

    /// The namespace's name. It is unique, so it also serves to name cluster-wide objects and node labels.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// A path in the sandbox's own folder, which is removed on drop.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.join(relative)
    }

    /// The lab's image of this name, as an archive that `crane push` takes.
    pub fn image_archive(&self, name: &str) -> PathBuf {
        self.lab.path(&format!("images/{name}.tar"))
    }

    /// Writes a file in the sandbox's folder, with any folders above it. A reader sees all of it or none.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let (path, draft) = (self.path(relative), self.path(&format!("{relative}.draft")));
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))
            .and_then(|()| fs::write(&draft, content))
            .and_then(|()| fs::rename(&draft, &path))
            .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
        path
    }

    /// Writes a kubeconfig that acts as `user` in `groups`, with only the rights that RBAC gives them.
    pub fn kubeconfig_as(&self, user: &str, groups: &[&str]) -> PathBuf {
        let mut kubeconfig = self.lab.kubeconfig(&self.namespace);
        kubeconfig["users"][0]["user"]["as"] = json!(user);
        if !groups.is_empty() {
            kubeconfig["users"][0]["user"]["as-groups"] = json!(groups);
        }
        // A colon would split KUBECONFIG in two.
        self.write(&format!("{}.kubeconfig", user.replace(':', "-")), kubeconfig.to_string())
    }

    /// Waits until RBAC lets `user` do `action`, such as "list pods". A new binding takes a moment to count.
    pub async fn until_allowed(&self, user: &str, action: &str) {
        let words = format!("auth can-i {action} --as {user}");
        let allowed = poll(async || (self.kubectl(&words).may_fail().await.code == 0).then_some(())).await;
        allowed.unwrap_or_else(|| panic!("{user} was never allowed to {action}"));
    }

    /// Waits until `HOST:PORT` takes a connection. kube-proxy learns of a ready pod a moment late, and tells nobody.
    pub async fn until_reachable(&self, address: &str) {
        let connect = async || timeout(Duration::from_secs(2), TcpStream::connect(address)).await.ok()?.ok();
        poll(connect).await.unwrap_or_else(|| panic!("{address} never took a connection"));
    }

    /// The built binary, with these arguments. Check the outcome with [`Output::exits`](crate::Output::exits).
    pub fn trueup(&self, words: &str) -> Command {
        Command::new(&self.binary, words).env("KUBECONFIG", self.path("kubeconfig"))
    }

    /// kubectl, with these arguments. It fails the test if it fails, unless it [`may_fail`](Command::may_fail).
    pub fn kubectl(&self, words: &str) -> Command {
        self.client("kubectl", words)
    }

    /// Helm, with these arguments. It fails the test if it fails, unless it [`may_fail`](Command::may_fail).
    pub fn helm(&self, words: &str) -> Command {
        self.client("helm", words)
    }

    fn client(&self, program: &str, words: &str) -> Command {
        let command = Command::new(program, words).env("KUBECONFIG", self.path("kubeconfig"));
        command.env("KUBECACHEDIR", self.path("cache")).must_succeed()
    }

    /// `kubectl apply` of a JSON value or of YAML text.
    pub async fn apply(&self, manifest: impl ToString) {
        let manifest = manifest.to_string();
        if !self.apply_as_new(&manifest).await {
            self.kubectl("apply -f -").stdin(manifest).await;
        }
    }

    /// Sends what kubectl would for one new object in JSON, without the quarter second that it spends on the schemas.
    async fn apply_as_new(&self, manifest: &str) -> bool {
        let mut object: Value = manifest.parse().unwrap_or_default();
        if !object["metadata"]["name"].is_string() {
            return false;
        }
        let group = text(&object["apiVersion"]).split_once('/').map(|(group, _)| format!(".{group}"));
        let collection = self.api.collection(&format!("{}{}", text(&object["kind"]), group.unwrap_or_default())).await;
        object["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = manifest.into();
        let path = format!("{collection}?fieldManager=kubectl-client-side-apply&fieldValidation=Strict");
        self.api.send(Method::POST, &path, &object).await.is_ok()
    }

    /// Creates an object with one request, where kubectl would be too slow.
    pub async fn create(&self, manifest: &Value) {
        self.api.must(Method::POST, &self.api.collection(text(&manifest["kind"])).await, manifest).await;
    }

    /// `TYPE/NAME` as it is now, or null if it is absent.
    pub async fn get(&self, object: &str) -> Value {
        self.api.get(&self.api.object(object).await).await
    }

    /// Every object of a type, by name.
    pub async fn list(&self, kind: &str) -> Vec<Value> {
        items(&self.api.get(&self.api.collection(kind).await).await["items"]).to_vec()
    }

    /// Merge-patches `TYPE/NAME`, or `TYPE/NAME/status`, and returns the result.
    pub async fn patch(&self, object: &str, patch: Value) -> Value {
        self.api.must(Method::PATCH, &self.api.object(object).await, &patch).await
    }

    /// Starts to delete `TYPE/NAME`, and doesn't wait.
    pub async fn delete(&self, object: &str) {
        self.api.must(Method::DELETE, &self.api.object(object).await, &Value::Null).await;
    }

    /// Starts to record every change to `TYPE` or `TYPE/NAME`, beginning with what exists now.
    pub async fn record(&self, selection: &str) -> Recorder {
        let path = match selection.split_once('/') {
            Some((kind, name)) => format!("{}?fieldSelector=metadata.name%3D{name}", self.api.collection(kind).await),
            None => format!("{}?", self.api.collection(selection).await),
        };
        Recorder::start(self.api.clone(), path).await
    }

    /// Starts to receive every change to objects of a type.
    pub async fn feed(&self, kind: &str) -> Feed {
        Feed::start(self.api.clone(), format!("{}?", self.api.collection(kind).await)).await
    }

    /// Watches `TYPE/NAME` until it satisfies `wanted`, and returns it as it was then. While absent it is null.
    #[track_caller]
    pub fn until(&self, object: &str, wanted: impl Fn(&Value) -> bool) -> impl Future<Output = Value> {
        let caller = Location::caller();
        async move {
            let (_, name) = object.split_once('/').unwrap_or_else(|| panic!("`{object}` is not TYPE/NAME"));
            let recorder = self.record(object).await;
            let found = recorder.find(|history| history.states(name).find(|state| wanted(state)).cloned()).await;
            match found {
                Some(state) => state,
                None => panic!("{caller}: gave up waiting for {object}, now {:#}", self.get(object).await),
            }
        }
    }

    /// Runs kubectl where nothing can be awaited, as in a destructor, and returns whatever it printed.
    pub fn kubectl_blocking(&self, words: &str) -> String {
        let mut kubectl = process::Command::new("kubectl");
        kubectl.args(words.split_whitespace()).arg("--request-timeout=20s");
        kubectl.env("KUBECONFIG", self.path("kubeconfig")).env("KUBECACHEDIR", self.path("cache"));
        match kubectl.output() {
            Ok(output) => String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
            Err(error) => format!("cannot run kubectl: {error}"),
        }
    }

    /// Opens a log that is printed if the test fails.
    pub(crate) fn log(&self, name: &str) -> File {
        File::options().create(true).append(true).open(self.path(name)).expect("a file in the sandbox's folder")
    }

    fn print_post_mortem(&self) {
        let ours = OUR_KINDS.map(|[plural, group, _]| format!("{plural}.{group}")).join(",");
        for words in [
            "get statefulsets,pods -o wide",
            "events",
            "logs -l trueup.dev/postgres-cluster --all-containers --prefix --ignore-errors --tail 25",
            &format!("get {ours} -o yaml"),
        ] {
            eprintln!("--- kubectl -n {} {words}\n{}", self.namespace, self.kubectl_blocking(words));
        }
        for name in ["calls", "operator.log", "api-server.log"] {
            if let Ok(log) = fs::read_to_string(self.path(name)) {
                let lines: Vec<_> = log.lines().collect();
                eprintln!("--- the end of {name}\n{}\n", lines[lines.len().saturating_sub(100)..].join("\n"));
            }
        }
    }

    /// Errors are passed over, as a test may have deleted the namespace itself, or installed no CRD.
    async fn delete_namespace(&self) {
        // The test's own connections are served by its runtime, which is blocked in the destructor.
        let (api, namespace) = (Api::connect(&self.lab.kubeconfig("default"), "lab").await, &self.namespace);
        for [plural, group, version] in OUR_KINDS {
            let path = format!("/apis/{group}/{version}/namespaces/{namespace}/{plural}");
            let list = api.send(Method::GET, &path, &Value::Null).await.unwrap_or_default();
            // The operator is gone by now, and a finalizer of its own would keep the namespace forever.
            let released = json!({"metadata": {"finalizers": null}});
            for resource in items(&list["items"]) {
                let _ = api.send(Method::PATCH, &format!("{path}/{}", resource.name()), &released).await;
            }
        }
        let path = format!("/api/v1/namespaces/{namespace}");
        let _ = api.send(Method::DELETE, &path, &Value::Null).await;
        // Kubernetes would leave the pods five seconds and their grace, and go through every type again until they are gone.
        let _ = api.send(Method::DELETE, &format!("{path}/pods?gracePeriodSeconds=1"), &Value::Null).await;
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if thread::panicking() {
            self.print_post_mortem();
        }
        thread::scope(|scope| {
            scope.spawn(|| {
                let runtime = runtime::Builder::new_current_thread().enable_all().build().expect("a runtime");
                let _ = runtime.block_on(async { timeout(Duration::from_secs(20), self.delete_namespace()).await });
            });
        });
        // A pod may write here meanwhile; what is left goes with the lab.
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// The test harness names each thread after its test.
fn namespace_prefix(test: Option<&str>) -> String {
    let name = test.and_then(|path| path.rsplit("::").next()).unwrap_or("test");
    let name: String = name.chars().take(30).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
    format!("{}-", name.trim_matches('-').to_lowercase())
}
