//! What `status` and `wait` look for, and in which clusters.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;
use trueup_cluster::{ApiCatalog, ClusterReader, ReadError, Reference, Selection};
use trueup_health::Rules;

use crate::output::remark;
use crate::rules;

/// A cluster to be judged.
pub struct KubeContext {
    /// What reports call it.
    pub name: String,
    pub kubeconfig: Option<PathBuf>,
    /// `None` for the default cluster, which may have no context.
    pub chosen: Option<String>,
}

impl KubeContext {
    pub async fn connect(&self) -> Result<ClusterReader, ReadError> {
        ClusterReader::connect(self.kubeconfig.as_deref(), self.chosen.as_deref()).await
    }
}

/// What to look for, in any cluster.
pub struct Goal {
    pub selection: Selection,
    /// The objects in the files, if any was given.
    pub files: Option<Vec<Value>>,
    pub release: Option<String>,
    pub names_only: bool,
    pub until_deleted: bool,
}

impl Goal {
    /// Whether it is more particular than the workloads of a namespace.
    pub fn names_something(&self) -> bool {
        let Selection { words, labels, .. } = &self.selection;
        !words.is_empty() || labels.is_some() || self.files.is_some() || self.release.is_some()
    }

    /// Warns of rules and exclusions for kinds that are nowhere to be found, and so are probably misspelt.
    pub fn check<'a>(&self, rules: &Rules, catalogs: impl Iterator<Item = &'a ApiCatalog> + Clone) {
        let manifests = self.files.as_ref().map(|files| files.iter().map(Reference::of).collect());
        let selection = Selection { manifests, ..self.selection.clone() };
        rules::check_against_clusters(rules, catalogs.clone(), &selection);
        let strays = catalogs.map(|catalog| selection.stray_exclusions(catalog).collect::<BTreeSet<_>>());
        for stray in strays.reduce(|all, these| &all & &these).unwrap_or_default() {
            remark(&format!("warning: --exclude {stray} leaves nothing out, as there is no such resource type"));
        }
    }
}
