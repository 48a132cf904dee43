//! A mutating admission webhook, served by the test itself.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::{fs, thread};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::patience::poll;
use crate::{Object, Sandbox};

/// Takes an object on its way in, and gives the JSON patch to apply to it.
type Mutation = fn(&Value) -> Value;

impl Sandbox {
    /// Has `mutate` rewrite the sandbox's Deployments at each of the `operations`, such as `CREATE`.
    pub async fn mutate_deployments(&self, operations: &[&str], mutate: Mutation) {
        let (tls, authority) = (self.tls(), fs::read(self.lab.path("ca.crt")).expect("the lab's certificate"));
        let listener = TcpListener::bind("127.0.0.1:0").expect("a port on loopback");
        let url = format!("https://{}/", listener.local_addr().expect("a port on loopback"));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let tls = tls.clone();
                thread::spawn(move || answer(stream, tls, mutate));
            }
        });

        // The configuration goes when the namespace does.
        let namespace = self.get(&format!("namespace/{}", self.namespace())).await;
        let owner = json!({"apiVersion": "v1", "kind": "Namespace", "name": namespace.name(), "uid": namespace.uid()});
        let rule = json!({"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"], "operations": operations});
        self.create(&json!({
            "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": self.namespace(), "ownerReferences": [owner]},
            "webhooks": [{
                "name": "rewrite.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "rules": [rule],
                "clientConfig": {"url": url, "caBundle": BASE64_STANDARD.encode(authority)},
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.namespace()}},
                "timeoutSeconds": 30,
            }],
        }))
        .await;
        // The API server has a cache of its webhooks.
        let trial = "create deployment trial --image trial --dry-run=server";
        let is_called = async || self.kubectl(trial).await.stderr.contains(WARNING).then_some(());
        poll(is_called).await.expect("the webhook was never called");
    }
}

const WARNING: &str = "the test's webhook has seen this";

fn answer(stream: TcpStream, tls: Arc<ServerConfig>, mutate: Mutation) -> Option<()> {
    let mut stream = BufReader::new(StreamOwned::new(ServerConnection::new(tls).ok()?, stream));
    let headers = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length = headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last()?;
    let review: Value = serde_json::from_reader(stream.by_ref().take(length)).ok()?;
    let patch = BASE64_STANDARD.encode(mutate(&review["request"]["object"]).to_string());
    let response = json!({
        "uid": review["request"]["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch, "warnings": [WARNING],
    });
    let body =
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}).to_string();
    let head = format!("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
    stream.get_mut().write_all(format!("{head}\r\nConnection: close\r\n\r\n{body}").as_bytes()).ok()
}
