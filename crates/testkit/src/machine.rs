//! The real nodes of a lab that has several, and the ways to break one.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::{io, process, thread};

use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};
use tokio::net::{TcpSocket, TcpStream};

use crate::lab::Lab;
use crate::object::text;
use crate::{Command, Sandbox};

/// A way to lose a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Its packets are dropped silently.
    Cut,
    /// Its kubelet stops, and its pods run on.
    Freeze,
    /// Its power is cut.
    Kill,
}

/// One real node.
#[derive(Clone)]
pub struct Machine {
    lab: Lab,
    name: String,
}

impl Sandbox {
    /// The lab's three nodes.
    pub fn machines(&self) -> [Machine; 3] {
        let has_three = self.lab.path("node-3.pid").exists();
        assert!(has_three, "this test needs a lab of three nodes; use `scripts/test`, or `LAB_NODES=3 lab/lab up`");
        [1, 2, 3].map(|number| Machine { lab: self.lab.clone(), name: format!("node-{number}") })
    }

    /// The node that a pod is on, if it is on one.
    pub fn machine_of(&self, pod: &serde_json::Value) -> Option<Machine> {
        self.machines().into_iter().find(|machine| machine.name == text(&pod["spec"]["nodeName"]))
    }

    /// On a lab of one node, has `tag` stand for this image, as a push and a pull would.
    pub async fn move_tag(&self, tag: &str, image: &str) {
        let words = format!("node ctr -n k8s.io images tag --force {image} {tag}");
        Command::new(script(), &words).env("LAB_DIR", self.lab.folder()).await.exits(0);
    }
}

fn script() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../lab/lab")
}

impl Machine {
    /// The Node's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn lab(&self, words: &str) -> Command {
        Command::new(script(), words).env("LAB_DIR", self.lab.folder()).env("LAB_NODE", &self.name)
    }

    /// Breaks it, until it is healed.
    pub async fn lose(&self, loss: Loss) {
        self.lab(&format!("{loss:?} {}", self.name).to_lowercase()).await.exits(0);
    }

    /// Undoes any loss.
    pub async fn heal(&self) {
        self.lab(&format!("heal {}", self.name)).await.exits(0);
    }

    /// The same where nothing can be awaited, as in a destructor.
    pub fn heal_blocking(&self) {
        // The next test heals it again, and fails if that does.
        let _ = process::Command::new(script()).args(["heal", &self.name]).env("LAB_DIR", self.lab.folder()).output();
    }

    /// `kill -9` for a pod's first container. It does nothing if that has ended, or the node is off.
    pub async fn kill_container(&self, pod: &serde_json::Value) {
        let id = text(&pod["status"]["containerStatuses"][0]["containerID"]).trim_start_matches("containerd://");
        self.lab(&format!("node ctr -n k8s.io tasks kill -s KILL {id}")).await;
    }

    /// Connects from inside the node, as a client there would, which a cut leaves with that node's pods.
    pub(crate) async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let pid = fs::read_to_string(self.lab.path(&format!("{}.pid", self.name)))?;
        let network = File::open(format!("/proc/{}/ns/net", pid.trim()))?;
        // A socket stays in the namespace of the thread that made it.
        let make = move || {
            move_into_link_name_space(network.as_fd(), Some(LinkNameSpaceType::Network))?;
            TcpSocket::new_v4()
        };
        thread::spawn(make).join().expect("nothing there panics")?.connect(address).await
    }
}
