//! What trueup asked of the API server, according to the server's audit log.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::panic::Location;

use serde_json::Value;

use crate::Sandbox;
use crate::lab::OPERATOR_USER;
use crate::object::text;
use crate::patience::poll;

/// One request to the API server.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// "get", "list", "watch", "create", "update", "patch" or "delete".
    pub verb: String,
    /// The plural, with any subresource: "pods", "pods/eviction", "statefulrollouts/status".
    pub resource: String,
    /// The object's name, or "".
    pub name: String,
    /// The response's status code.
    pub code: u64,
    /// Whether the server was asked to store nothing.
    pub dry_run: bool,
    /// Whether the sandbox's operator sent it, and not the command line.
    pub by_operator: bool,
}

impl Request {
    /// Whether this asked for a change, even if it was refused or changed nothing. Holding a Lease is none.
    pub fn is_write(&self) -> bool {
        !matches!(self.verb.as_str(), "get" | "list" | "watch") && !self.dry_run && self.resource != "leases"
    }
}

impl Sandbox {
    /// Every request that trueup has made in this namespace, in order. A watch counts once, when it starts.
    pub fn requests(&self) -> Vec<Request> {
        let entries = self.audit_log(self.namespace());
        entries.filter(|entry| entry["objectRef"]["namespace"] == self.namespace()).filter_map(|e| read(&e)).collect()
    }

    /// Every request that trueup has made as this user since the sandbox was made, in any namespace or none.
    pub fn requests_of(&self, user: &str) -> Vec<Request> {
        self.audit_log(user).filter(|entry| entry["user"]["username"] == user).filter_map(|e| read(&e)).collect()
    }

    fn audit_log(&self, mentioning: &str) -> impl Iterator<Item = Value> {
        let mut log = File::open(self.lab.path("log/audit.log")).expect("the lab's audit log");
        log.seek(SeekFrom::Start(self.audit_log_start)).expect("the lab's audit log");
        let lines = BufReader::new(log).lines().map_while(Result::ok).filter(move |line| line.contains(mentioning));
        // The last line may be half written.
        lines.filter_map(|line| serde_json::from_str(&line).ok())
    }

    /// The [`requests`](Self::requests) that asked for a change, Events included.
    pub fn writes(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_write).collect()
    }

    /// Waits until the [`requests`](Self::requests) satisfy `wanted`, and returns them.
    #[track_caller]
    pub fn until_requests(&self, wanted: impl Fn(&[Request]) -> bool) -> impl Future<Output = Vec<Request>> {
        let caller = Location::caller();
        async move {
            let found = poll(async || Some(self.requests()).filter(|requests| wanted(requests))).await;
            found.unwrap_or_else(|| panic!("{caller}: gave up waiting; the requests so far: {:#?}", self.requests()))
        }
    }
}

fn read(entry: &Value) -> Option<Request> {
    let by_operator = entry["impersonatedUser"]["username"] == OPERATOR_USER;
    let by_trueup = by_operator || text(&entry["userAgent"]).starts_with("trueup");
    let counted_at = if entry["verb"] == "watch" { "ResponseStarted" } else { "ResponseComplete" };
    let target = &entry["objectRef"];
    (by_trueup && entry["stage"] == counted_at).then(|| Request {
        verb: text(&entry["verb"]).to_owned(),
        resource: match target["subresource"].as_str() {
            Some(subresource) => format!("{}/{subresource}", text(&target["resource"])),
            None => text(&target["resource"]).to_owned(),
        },
        name: text(&target["name"]).to_owned(),
        code: entry["responseStatus"]["code"].as_u64().unwrap_or(0),
        dry_run: text(&entry["requestURI"]).contains("dryRun=All"),
        by_operator,
    })
}
