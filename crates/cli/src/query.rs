//! The flags that `status` and `wait` share: which objects, in which clusters, judged how, shown how.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{bail, ensure};
use clap::Args;
use serde_json::Value;
use tokio::time::Instant;
use trueup_cluster::{ContextError, Contexts, LabelSelector, Reference, Selection};
use trueup_health::Judge;

use crate::goal::{Goal, KubeContext};
use crate::grace::GraceFlags;
use crate::judging::Judging;
use crate::output::Format;
use crate::site::needs_no_name;
use crate::{input, rules};

#[derive(Args, Debug)]
#[allow(clippy::struct_excessive_bools, reason = "each is an independent switch")]
pub struct Query {
    /// What to judge, as for `kubectl get` [default: the Deployments, StatefulSets, DaemonSets and StatefulRollouts]
    #[arg(value_name = "TYPE[/NAME]")]
    words: Vec<String>,

    /// Judge the objects in this file, folder or `-`, which must be in the cluster as it has them
    #[arg(short, long = "filename", value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Judge this Helm release: its status, its manifest and its hooks
    #[arg(long, value_name = "NAME", value_parser = release_name, conflicts_with_all = ["local", "all_namespaces"])]
    release: Option<String>,

    /// Take only the names from -f or --release, and don't compare the objects with them
    #[arg(long)]
    names_only: bool,

    /// Leave these out, as the annotation `trueup.dev/exclude: "true"` does
    #[arg(long, value_name = "TYPE[/NAME]", value_delimiter = ',', value_parser = exclusion)]
    exclude: Vec<String>,

    /// Judge the files' own content, with no cluster
    #[arg(long, requires = "files", conflicts_with_all = ["contexts", "all_contexts", "logs"])]
    pub local: bool,

    /// Select by label, such as `app=web`
    #[arg(short = 'l', long, value_name = "LABELS")]
    selector: Option<LabelSelector>,

    /// Judge kinds by the CEL rules in this file or folder; Flux's healthCheckExprs work as they are
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,

    /// Accept objects that wait for a person: paused, suspended, or OnDelete with old pods
    #[arg(long)]
    pub allow_held: bool,

    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    pub output: Format,

    /// Add the last log lines of containers that crashed
    #[arg(long)]
    pub logs: bool,

    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the cluster we run in]
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig context; repeat it for several clusters [default: the current one]
    #[arg(long = "context", value_name = "NAME", help_heading = "Cluster")]
    contexts: Vec<String>,

    /// Every context in the kubeconfig
    #[arg(long, conflicts_with = "contexts", help_heading = "Cluster")]
    all_contexts: bool,

    /// The namespace [default: the context's]
    #[arg(short, long, value_name = "NAME", help_heading = "Cluster")]
    namespace: Option<String>,

    /// Every namespace
    #[arg(short = 'A', long, help_heading = "Cluster")]
    all_namespaces: bool,

    #[command(flatten)]
    grace: GraceFlags,
}

impl Query {
    pub fn judging(&self, deadline: Option<Instant>) -> anyhow::Result<Judging> {
        let judge = Judge::new().with_grace(self.grace.grace()).with_rules(rules::load(&self.rules)?);
        Ok(Judging { judge, deadline })
    }

    /// The clusters, each once. A context that doesn't exist is a usage error, not a cluster out of reach.
    pub fn contexts(&self) -> anyhow::Result<Vec<KubeContext>> {
        let known = Contexts::load(self.kubeconfig.as_deref())?;
        let context =
            |name: &str, chosen| KubeContext { name: name.to_owned(), kubeconfig: self.kubeconfig.clone(), chosen };
        if self.contexts.is_empty() && !self.all_contexts {
            return Ok(vec![context(known.default_name(), None)]);
        }
        let all = known.names();
        if let Some(unknown) = self.contexts.iter().find(|name| !all.contains(name)) {
            return Err(ContextError::NoSuchContext(unknown.clone()).into());
        }
        ensure!(!all.is_empty(), "--all-contexts found no context in the kubeconfig");
        let mut seen = HashSet::new();
        let chosen = if self.all_contexts { &all } else { &self.contexts }.iter().filter(|name| seen.insert(*name));
        Ok(chosen.map(|name| context(name, Some(name.clone()))).collect())
    }

    /// What to look for in a cluster. This reads the files.
    pub fn goal(&self) -> anyhow::Result<Goal> {
        let mut files = self.objects_in_files()?;
        files.retain(|object| self.selector.as_ref().is_none_or(|selector| selector.matches(object)));
        let selection = self.selection();
        let is_nameless = |object: &&Value| Reference::of(object).name.is_empty() && !needs_no_name(object, &selection);
        if let Some(Reference { kind, .. }) = files.iter().find(is_nameless).map(Reference::of) {
            let word = kind.to_lowercase();
            bail!(
                "a {kind} in the input has no name; `--exclude {word}` here, and wait for it with `{word} -l LABELS`"
            );
        }
        ensure!(self.files.is_empty() || !files.is_empty(), "the input names no object to look up");
        Ok(Goal {
            selection,
            files: (!self.files.is_empty()).then_some(files),
            release: self.release.clone(),
            names_only: self.names_only,
            until_deleted: false,
        })
    }

    /// What the flags select, the files aside.
    pub fn selection(&self) -> Selection {
        Selection {
            words: self.words.clone(),
            manifests: None,
            namespace: self.namespace.clone(),
            all_namespaces: self.all_namespaces,
            labels: self.selector.clone(),
            excluded: self.exclude.clone(),
            keeps_finished_jobs: true,
        }
    }

    pub fn objects_in_files(&self) -> anyhow::Result<Vec<Value>> {
        input::read(&self.files).map(input::last_states)
    }
}

/// It becomes part of a label selector.
fn release_name(name: &str) -> Result<String, &'static str> {
    let is_valid =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c));
    is_valid.then(|| name.to_owned()).ok_or("a release's name has only lower-case letters, digits, `-` and `.`")
}

fn exclusion(word: &str) -> Result<String, &'static str> {
    let is_valid = word.split('/').count() <= 2 && !word.split('/').any(str::is_empty);
    is_valid.then(|| word.to_owned()).ok_or("expected TYPE or TYPE/NAME, such as hpa or ingress/web")
}
