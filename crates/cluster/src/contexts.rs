//! Which clusters there are: the kubeconfig's contexts, or the cluster we run in.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

/// The name reported for the cluster we run in, which has no context.
const IN_CLUSTER: &str = "in-cluster";

/// Why no configuration for a cluster could be had.
#[derive(Debug, thiserror::Error)]
pub enum ContextError {
    /// The parser's own message is withheld because it quotes the file, credentials included.
    #[error("{} is not a valid kubeconfig{position}", path.display())]
    Malformed { path: PathBuf, position: String },
    #[error("cannot read the kubeconfig {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: String },
    #[error("no cluster is configured: set KUBECONFIG, or pass --kubeconfig or --context")]
    NoCluster,
    #[error("the kubeconfig has no context \"{0}\"; `kubectl config get-contexts` lists them")]
    NoSuchContext(String),
    #[error("context \"{context}\" is unusable: {cause}")]
    Unusable { context: String, cause: String },
}

/// The merged kubeconfig, found the way kubectl finds it.
#[derive(Debug)]
pub struct Contexts(Kubeconfig);

impl Contexts {
    /// Reads `path`, or else the files in `KUBECONFIG`, or else `~/.kube/config`. Only `path` has to exist.
    pub fn load(path: Option<&Path>) -> Result<Self, ContextError> {
        let paths = path.map_or_else(default_paths, |path| vec![path.to_owned()]);
        let mut merged = Kubeconfig::default();
        for file in paths {
            merged = match Kubeconfig::read_from(&file) {
                Ok(next) => merged.merge(next).map_err(|error| unreadable(file, error))?,
                Err(KubeconfigError::ReadConfig(io, _)) if path.is_none() && io.kind() == ErrorKind::NotFound => merged,
                Err(error) => return Err(unreadable(file, error)),
            };
        }
        Ok(Self(merged))
    }

    /// Every context, in the file's order.
    pub fn names(&self) -> Vec<String> {
        self.0.contexts.iter().map(|context| context.name.clone()).collect()
    }

    /// The name under which the cluster that needs no `--context` is reported.
    pub fn default_name(&self) -> &str {
        self.current().unwrap_or(IN_CLUSTER)
    }

    /// The configuration of `context`, or else of the current context, or else of the cluster we run in.
    pub async fn config(&self, context: Option<&str>) -> Result<Config, ContextError> {
        let Some(context) = context.or(self.current()) else {
            return Config::incluster().map_err(|_| ContextError::NoCluster);
        };
        let options = KubeConfigOptions { context: Some(context.to_owned()), ..KubeConfigOptions::default() };
        Config::from_custom_kubeconfig(self.0.clone(), &options).await.map_err(|error| match error {
            KubeconfigError::LoadContext(name) => ContextError::NoSuchContext(name),
            other => ContextError::Unusable { context: context.to_owned(), cause: other.to_string() },
        })
    }

    pub(crate) fn current(&self) -> Option<&str> {
        self.0.current_context.as_deref().filter(|name| !name.is_empty())
    }
}

fn default_paths() -> Vec<PathBuf> {
    match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect(),
        None => std::env::home_dir().map(|home| home.join(".kube").join("config")).into_iter().collect(),
    }
}

fn unreadable(path: PathBuf, error: KubeconfigError) -> ContextError {
    match error {
        KubeconfigError::Parse(error) => {
            let position = error.location().map(|at| format!(" (line {}, column {})", at.line(), at.column()));
            ContextError::Malformed { path, position: position.unwrap_or_default() }
        }
        KubeconfigError::ReadConfig(io, _) => ContextError::Unreadable { path, cause: io.to_string() },
        other => ContextError::Unreadable { path, cause: other.to_string() },
    }
}
