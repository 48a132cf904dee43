//! The hooks of pods that run nothing, served by the test itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Router;
use http::Method;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::Hooks;

/// Answers 200 to every call, for the pods of a node that has them [on loopback](crate::Node::pods_on_loopback).
pub struct LoopbackHooks {
    port: u16,
    drains: Arc<AtomicUsize>,
    _server: JoinSet<()>,
}

impl LoopbackHooks {
    /// It serves until it is dropped.
    pub async fn serve() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a port on loopback");
        let (port, drains) = (listener.local_addr().expect("a port on loopback").port(), Arc::<AtomicUsize>::default());
        let counter = drains.clone();
        let answer = async move |method: Method| {
            counter.fetch_add(usize::from(method == Method::POST), Ordering::Relaxed);
        };
        let mut server = JoinSet::new();
        server
            .spawn(async { axum::serve(listener, Router::new().fallback(answer)).await.expect("it serves for good") });
        Self { port, drains, _server: server }
    }

    /// The `spec.driver` of a StatefulRollout that calls all four hooks here.
    pub fn driver(&self) -> Value {
        let mut driver = Hooks::driver();
        driver["http"]["port"] = json!(self.port);
        driver
    }

    /// How often the drain has been called.
    pub fn drains(&self) -> usize {
        self.drains.load(Ordering::Relaxed)
    }
}
