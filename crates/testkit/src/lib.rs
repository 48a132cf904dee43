//! Drives the built `trueup` against the lab, a real cluster, and watches what really happens there.
//!
//! Tests judge by their own watch on the pods, never by trueup's word, so this crate depends on no other part of
//! trueup and deals in plain JSON. Nothing here returns an error: whatever goes wrong fails the test, with a reason.
//!
//! ```no_run
//! use trueup_testkit::{Sandbox, StatefulSet, Template};
//!
//! # async fn example(binary: &str) {
//! let sandbox = Sandbox::new(binary).await; // env!("CARGO_BIN_EXE_trueup")
//! let web = StatefulSet::new("web").deploy(&sandbox).await;
//! let _operator = sandbox.operator().await;
//! sandbox.trueup("adopt sts/web").await.exits(0);
//!
//! let trace = sandbox.trace().await;
//! let pods = sandbox.record("pods").await;
//! web.set_template(Template::Version(2)).await;
//! sandbox.trueup("wait sts/web").await.exits(0);
//!
//! let history = pods.history().await;
//! assert_eq!(history.replacements(), ["web-2", "web-1", "web-0"]);
//! assert_eq!(history.most_out(&web.pods()), 1);
//! trace.assert_clean().await;
//! # }
//! ```
//!
//! Objects are named as for kubectl (`sts/web`, `pod/web-0`, `statefulrollout/web`), in the sandbox's namespace.

mod api;
mod api_server;
mod command;
mod feed;
mod history;
mod hooks;
mod lab;
mod loopback_hooks;
mod machine;
mod metrics;
mod node;
mod object;
mod opensearch;
mod operator;
mod patience;
mod patroni;
mod policies;
mod postgres;
mod proxy;
mod recorder;
mod requests;
mod sandbox;
mod store;
mod trace;
mod webhook;
mod workload;

pub use api_server::ApiServer;
pub use command::{Background, Command, Output};
pub use feed::{Arrival, Feed};
pub use history::{Change, History, Transition};
pub use hooks::{Answer, Call, Entry, Hook, Hooks};
pub use loopback_hooks::LoopbackHooks;
pub use machine::{Loss, Machine};
pub use metrics::Metrics;
pub use node::{Node, SimulatedNode};
pub use object::Object;
pub use opensearch::OpenSearch;
pub use operator::Operator;
pub use patience::poll;
pub use policies::Policies;
pub use postgres::{Postgres, Session, Writer, Writes};
pub use proxy::{Answered, Caught, Interception, Proxy, Sent, WatchEnd};
pub use recorder::Recorder;
pub use requests::Request;
pub use sandbox::Sandbox;
pub use store::{Store, StoreWriter, StoreWrites};
pub use trace::Trace;
pub use workload::{Deployed, StatefulSet, Template};
