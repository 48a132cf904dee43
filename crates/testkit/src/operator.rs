//! trueup's operator, as a process that a test can kill.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tokio::sync::OnceCell;

use crate::lab::OPERATOR_USER;
use crate::patience::poll;
use crate::{Object, Proxy, Sandbox};

/// A file in the sandbox's folder.
const KILLED: &str = "operator.killed";

/// `trueup operator --namespace NS`, killed on drop.
pub struct Operator<'a> {
    sandbox: &'a Sandbox,
    kubeconfig: PathBuf,
    arguments: String,
    process: Option<Child>,
}

impl Sandbox {
    /// Applies every controller's CRDs and policies, and waits until they are served. Tests may call this at the same time.
    pub async fn install_crds(&self) {
        static INSTALLED: OnceCell<()> = OnceCell::const_new();
        let install = async || {
            // The cell keeps out the tests of this process, and the lock those of others.
            let lock = File::create(self.lab.path("crds.lock")).expect("a file in the lab's folder");
            poll(async || lock.try_lock().ok()).await.expect("another test never finished installing the CRDs");
            let crds = crate::Command::new(&self.built, "crds --controllers all").await.exits(0).stdout;
            let applied = self.kubectl("apply --server-side --force-conflicts -o name -f -").stdin(crds).await;
            self.install_policies().await;
            for crd in applied.stdout.lines().filter(|name| name.starts_with("customresourcedefinition")) {
                self.until(crd, |crd| crd.condition("Established")["status"] == "True").await;
                self.api.collection(crd.rsplit('/').next().unwrap_or(crd)).await;
            }
        };
        INSTALLED.get_or_init(install).await;
    }

    /// Installs the CRDs and starts an operator for this namespace.
    pub async fn operator(&self) -> Operator<'_> {
        self.operator_with("").await
    }

    /// As [`operator`](Self::operator), with more arguments.
    pub async fn operator_with(&self, arguments: &str) -> Operator<'_> {
        self.start_operator(self.kubeconfig_as(OPERATOR_USER, &["system:masters"]), arguments).await
    }

    /// As [`operator_with`](Self::operator_with), with no way to the API server but through `proxy`.
    pub async fn operator_behind(&self, proxy: &Proxy, arguments: &str) -> Operator<'_> {
        self.start_operator(proxy.kubeconfig().to_owned(), arguments).await
    }

    async fn start_operator(&self, kubeconfig: PathBuf, arguments: &str) -> Operator<'_> {
        self.install_crds().await;
        let mut operator = Operator { sandbox: self, kubeconfig, arguments: arguments.to_owned(), process: None };
        operator.restart();
        operator
    }
}

impl Operator<'_> {
    /// `kill -9`. The process is gone when this returns, and the next to be started here doesn't wait for its Leases
    /// to run out. For one that does, send the [`signal`](Self::signal).
    pub fn kill(&mut self) {
        if self.is_running() {
            self.sandbox.write(KILLED, "");
        }
        if let Some(mut process) = self.process.take() {
            // Both fail only if the process has already been reaped.
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// Starts a new process, after killing the old one if it still runs.
    pub fn restart(&mut self) {
        self.kill();
        let sandbox = self.sandbox;
        if fs::remove_file(sandbox.path(KILLED)).is_ok() {
            sandbox.kubectl_blocking("delete leases --wait=false --field-selector metadata.name!=trueup-operator");
        }
        let process = Command::new(&sandbox.binary)
            .args(["operator", "--namespace", sandbox.namespace()])
            .args(self.arguments.split_whitespace())
            .env("KUBECONFIG", &self.kubeconfig)
            .stdin(Stdio::null())
            .stdout(sandbox.log("operator.log"))
            .stderr(sandbox.log("operator.log"))
            .spawn();
        self.process = Some(process.expect("the operator starts"));
    }

    /// Whether the process is alive. A test that expects nothing to happen should check this.
    pub fn is_running(&mut self) -> bool {
        self.process.as_mut().is_some_and(|process| matches!(process.try_wait(), Ok(None)))
    }

    /// Sends a signal, such as "STOP" or "CONT".
    pub async fn signal(&mut self, signal: &str) {
        assert!(self.is_running(), "the operator has exited");
        let id = self.process.as_ref().map(Child::id).expect("it is running");
        crate::Command::new("kill", &format!("-{signal} {id}")).must_succeed().await;
    }

    /// Waits until the process ends by itself, and returns its exit status.
    pub async fn until_exit(&mut self) -> Option<i32> {
        let process = self.process.as_mut().expect("the operator was not killed");
        poll(async || process.try_wait().expect("our own child")).await.expect("the operator never exited").code()
    }

    /// What every operator of this sandbox has logged so far.
    pub fn log(&self) -> String {
        fs::read_to_string(self.sandbox.path("operator.log")).expect("the operator's log")
    }
}

impl Drop for Operator<'_> {
    fn drop(&mut self) {
        self.kill();
    }
}
