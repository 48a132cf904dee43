//! An operator whose use of the machine can be read.

use std::fs;
use std::process::{Child, Command, Stdio};

use trueup_testkit::Sandbox;

/// Linux reports CPU time in these, whatever the kernel's own tick.
const TICKS_PER_SECOND: f64 = 100.0;

pub struct Operator(Child);

impl Operator {
    /// With the flags that the chart gives it.
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut command = Command::new(sandbox.binary());
        command.args(["operator", "--namespace", sandbox.namespace(), "--metrics-address", "127.0.0.1:0"]);
        command.env("KUBECONFIG", sandbox.path("kubeconfig")).stderr(Stdio::null());
        Self(command.spawn().expect("the operator starts"))
    }

    /// User and system time since it started.
    pub fn cpu_seconds(&self) -> f64 {
        let stat = self.read("stat");
        let ticks = stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().expect("a number"));
        ticks.sum::<f64>() / TICKS_PER_SECOND
    }

    /// The most that has been resident since it started, its own code included.
    pub fn peak_mebibytes(&self) -> f64 {
        self.mebibytes("VmHWM:")
    }

    /// What is resident now, less the pages of its own code.
    pub fn heap_mebibytes(&self) -> f64 {
        self.mebibytes("RssAnon:")
    }

    fn mebibytes(&self, field: &str) -> f64 {
        let status = self.read("status");
        let line = status.lines().find_map(|line| line.strip_prefix(field)).expect("the operator is alive");
        line.trim_end_matches("kB").trim().parse::<f64>().expect("a number") / 1024.0
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.0.id())).expect("a child of ours")
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        // Both fail only if the process has already been reaped.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
