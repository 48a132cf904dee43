//! From the certificates that a system Secret has to those that it should, in steps that break no connection: everybody
//! first trusts the new, then shows the new, and only then stops trusting the old.

use std::collections::BTreeMap;

use serde_json::json;
use trueup_reconcile::json;

use crate::sql::POOLER;

/// A Secret's content.
pub type Files = BTreeMap<String, String>;

/// What trueup has issued, of which the members may show a part only.
const OWN: &str = "own.json";
/// What is to replace that.
const NEXT: &str = "next.json";
/// The last request for a renewal that has been met.
const RENEWED_FOR: &str = "renewed-for";
/// In PgBouncer's list of users, a name that begins so tells which files it has.
pub const MARKER: &str = "_trueup_keys_";
const ISSUED: [&str; 9] = [
    "ca.crt",
    "server.crt",
    "server.key",
    "replicator.crt",
    "replicator.key",
    "pooler.crt",
    "pooler.key",
    "tls.crt",
    "tls.key",
];
const END: &str = "-----END CERTIFICATE-----";

/// Each certificate of a file, in one spelling.
fn blocks(pem: &str) -> Vec<String> {
    let block = |text: &str| {
        let lines = text[text.find("-----BEGIN CERTIFICATE-----")?..].lines().map(str::trim);
        Some(lines.flat_map(|line| [line, "\n"]).collect())
    };
    pem.split_inclusive(END).filter(|text| text.ends_with(END)).filter_map(block).collect()
}

fn file<'a>(files: &'a Files, name: &str) -> &'a str {
    files.get(name).map_or("", String::as_str)
}

fn issued(files: &Files) -> Files {
    ISSUED.iter().map(|name| ((*name).into(), file(files, name).into())).collect()
}

fn union(mut first: Vec<String>, second: &[String]) -> Vec<String> {
    let new: Vec<String> = second.iter().filter(|block| !first.contains(block)).cloned().collect();
    first.extend(new);
    first
}

#[derive(Clone, Debug, PartialEq)]
pub struct Keys {
    pub files: Files,
    pub own: Files,
    pub next: Option<Files>,
}

/// What the Secret is to come to.
#[derive(Clone, Copy, Default)]
pub struct Goal<'a> {
    /// The user's own Secret.
    pub custom: Option<&'a Files>,
    /// Whether PostgreSQL checks clients against trueup's authorities alone, so that the user's may be trusted.
    pub checks_clients_apart: bool,
    /// Whether clients have had their time to take in the next authority.
    pub may_switch: bool,
    pub request: Option<&'a str>,
}

impl Keys {
    pub fn of(files: Files) -> Self {
        let stored = |key: &str| serde_json::from_str(files.get(key)?).ok();
        Self { own: stored(OWN).unwrap_or_else(|| issued(&files)), next: stored(NEXT), files }
    }

    pub fn with_next(self, new: &Files) -> Self {
        Self { next: Some(issued(new)), ..self }
    }

    pub fn is_asked_to_renew(&self, request: Option<&str>) -> bool {
        request.is_some_and(|request| file(&self.files, RENEWED_FOR) != request)
    }

    /// A digest of the certificates, once they have ever changed.
    pub fn version(&self) -> Option<&str> {
        file(&self.files, "users.txt").split_once(MARKER)?.1.split('"').next()
    }

    /// The authorities of clients. They follow the replicator's certificate, as every member has always had that file.
    fn of_clients(&self) -> Vec<String> {
        blocks(file(&self.files, "replicator.crt")).into_iter().skip(1).collect()
    }

    /// Whether it trusts an authority that must not vouch for a client.
    pub fn trusts_a_stranger(&self) -> bool {
        let of_clients = self.of_clients();
        !of_clients.is_empty() && blocks(file(&self.files, "ca.crt")).iter().any(|block| !of_clients.contains(block))
    }

    /// The Secret's next content, unless it is as far as it can go.
    pub fn step(&self, goal: Goal<'_>) -> Option<Files> {
        let custom = goal.custom.filter(|_| goal.checks_clients_apart);
        let ours: Vec<String> =
            [&self.own].into_iter().chain(&self.next).flat_map(|it| blocks(file(it, "ca.crt"))).collect();
        let trusted = union(ours.clone(), &custom.map(|it| blocks(file(it, "ca.crt"))).unwrap_or_default());
        let of_clients = if goal.custom.is_some() || !self.of_clients().is_empty() { ours } else { Vec::new() };
        let (had_trusted, had_of_clients) = (blocks(file(&self.files, "ca.crt")), self.of_clients());
        let wider = (union(had_trusted.clone(), &trusted), union(had_of_clients.clone(), &of_clients));

        let mut next = self.clone();
        if goal.custom.is_some() && !self.files.contains_key("front.crt") {
            next.show("front", &self.own, "pooler");
        }
        if next != *self || wider != (had_trusted.clone(), had_of_clients.clone()) {
            return Some(next.trusting(&wider.0, &wider.1));
        }
        if let Some(own) = next.next.take_if(|_| goal.may_switch) {
            next.own = own;
            next.files.extend(goal.request.map(|request| (RENEWED_FOR.into(), request.into())));
        }
        let own = next.own.clone();
        for name in ["pooler", "tls", "replicator"].into_iter().filter(|_| own != self.own) {
            next.show(name, &own, name);
        }
        for (name, issued) in [("server", "server"), ("front", "pooler")] {
            match custom {
                Some(custom) => next.show(name, custom, "tls"),
                None if name == "server" || self.files.contains_key("front.crt") => next.show(name, &own, issued),
                None => {}
            }
        }
        if next != *self {
            return Some(next.trusting(&had_trusted, &had_of_clients));
        }
        let is_wider = had_trusted.len() > trusted.len() || had_of_clients.len() > of_clients.len();
        is_wider.then(|| next.trusting(&trusted, &of_clients))
    }

    fn show(&mut self, name: &str, source: &Files, as_there: &str) {
        for part in ["crt", "key"] {
            self.files.insert(format!("{name}.{part}"), file(source, &format!("{as_there}.{part}")).into());
        }
    }

    fn trusting(mut self, trusted: &[String], of_clients: &[String]) -> Files {
        let leaf = blocks(file(&self.files, "replicator.crt")).into_iter().take(1).collect::<String>();
        self.files
            .extend([("ca.crt".into(), trusted.concat()), ("replicator.crt".into(), leaf + &of_clients.concat())]);
        let certificates: Vec<_> =
            self.files.iter().filter(|(name, _)| name.rsplit('.').next() == Some("crt")).collect();
        let version = json::digest(&json!(certificates));
        // The marker gets the verifier of the pooler's own user, whose password nobody knows.
        let users: Vec<&str> = file(&self.files, "users.txt").lines().filter(|line| !line.contains(MARKER)).collect();
        let marker = users
            .iter()
            .filter(|line| line.contains(POOLER))
            .map(|it| it.replace(POOLER, &format!("{MARKER}{version}")));
        let users = users.iter().map(ToString::to_string).chain(marker).map(|line| line + "\n").collect();
        let (own, next) = (json!(self.own).to_string(), json!(self.next).to_string());
        self.files.extend([("users.txt".into(), users), (OWN.into(), own), (NEXT.into(), next)]);
        self.files
    }
}

#[cfg(test)]
mod tests;
