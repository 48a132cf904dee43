//! Copies of the credentials in other namespaces. They carry the right to push, so a namespace has to ask for them.

use serde_json::{Value, json};
use trueup_reconcile::Write;

use crate::{
    names::{COPIED_FROM, CREDENTIALS_LABEL, OPT_IN},
    observation::{items, name_of, text},
    write,
};

/// The namespaces that Kyma's operator leaves out.
const NEVER_BY_DEFAULT: [&str; 3] = ["docker-registry", "istio-system", "kyma-system"];
const MANAGED_BY: &str = "dockerregistry.kyma-project.io/managed-by";

pub struct Sharing<'a> {
    /// The registry's namespace.
    pub home: &'a str,
    /// Whether every namespace gets copies, as with Kyma's operator.
    pub to_all: bool,
    pub originals: &'a [Value],
    pub namespaces: &'a [Value],
    /// Every Secret of the cluster that is labelled as credentials.
    pub secrets: &'a [Value],
}

impl Sharing<'_> {
    /// These don't depend on each other, so one that fails need not stop the rest.
    pub fn writes(&self) -> Vec<Write> {
        let receivers = self.namespaces.iter().filter(|namespace| self.receives(namespace)).map(name_of);
        let wanted: Vec<_> =
            receivers.flat_map(|to| self.originals.iter().map(move |original| self.copy(original, to))).collect();
        let stale = self.secrets.iter().filter(|secret| {
            let is_ours = secret["metadata"]["labels"][COPIED_FROM] == self.home && self.may_change(secret);
            is_ours && !wanted.iter().any(|copy| place(copy) == place(secret))
        });
        let mut writes: Vec<_> = stale.filter_map(write::removing).collect();
        writes.extend(wanted.into_iter().filter_map(|copy| {
            match self.secrets.iter().find(|secret| place(secret) == place(&copy)) {
                Some(live) if !self.may_change(live) => None,
                live => write::towards(copy, live),
            }
        }));
        writes
    }

    fn receives(&self, namespace: &Value) -> bool {
        let (name, metadata) = (name_of(namespace), &namespace["metadata"]);
        let is_chosen = metadata["labels"][OPT_IN] == self.home || self.to_all && !NEVER_BY_DEFAULT.contains(&name);
        is_chosen && name != self.home && metadata["deletionTimestamp"].is_null()
    }

    /// Whether it is a copy of ours or of Kyma's operator, and not the user's or another registry's.
    fn may_change(&self, secret: &Value) -> bool {
        let metadata = &secret["metadata"];
        metadata["labels"][MANAGED_BY] != "user"
            && metadata["labels"][COPIED_FROM].as_str().is_none_or(|source| source == self.home)
            && items(&metadata["ownerReferences"]).is_empty()
    }

    fn copy(&self, original: &Value, namespace: &str) -> Value {
        let labels = json!({CREDENTIALS_LABEL.0: CREDENTIALS_LABEL.1, COPIED_FROM: self.home});
        json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"namespace": namespace, "name": name_of(original), "labels": labels},
            "type": original["type"],
            "data": original["data"],
        })
    }
}

fn place(secret: &Value) -> (&str, &str) {
    (text(&secret["metadata"]["namespace"]), name_of(secret))
}
