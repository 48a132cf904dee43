//! Keeping copies of the credentials in other namespaces.

use futures::future::try_join;
use kube::api::ListParams;
use serde_json::Value;
use trueup_registry::{
    Write,
    copies::Sharing,
    names::{CREDENTIALS_LABEL, OPT_IN},
};

use super::{
    Registries,
    act::{Address, perform},
    observe::list,
};
use crate::{ApiError, objects::kind};

impl Registries {
    /// Selects the namespaces that may want copies.
    pub(super) fn receivers(&self) -> Option<String> {
        (!self.copies_to_all).then(|| OPT_IN.into())
    }

    /// Brings every namespace's copies in line. It goes on past a namespace that refuses, and returns the first error.
    pub(super) async fn share(&self, home: &str, originals: &[Value]) -> Result<(), ApiError> {
        let kube = &self.kube;
        let receivers = ListParams { label_selector: self.receivers(), ..ListParams::default() };
        let namespaces = list(kube, None, kind("v1", "Namespace"), receivers);
        let secrets = list(kube, None, kind("v1", "Secret"), ListParams::default().labels(CREDENTIALS_LABEL.0));
        let (namespaces, secrets) = match try_join(namespaces, secrets).await {
            // An operator for one namespace needs no rights outside it.
            Err(error) if error.code == Some(403) && self.scope.is_some() && !self.copies_to_all => return Ok(()),
            listed => listed?,
        };
        let sharing =
            Sharing { home, to_all: self.copies_to_all, originals, namespaces: &namespaces, secrets: &secrets };
        let mut result = Ok(());
        for write in sharing.writes() {
            result = result.and(self.copy(&write).await);
        }
        result
    }

    async fn copy(&self, write: &Write) -> Result<(), ApiError> {
        // The list showed only labelled Secrets. Any other of this name is the user's.
        if let Write::Create(copy) = write {
            let Address { api, name, subject } = Address::of(&self.kube, copy);
            if self.kube.send(format!("read {subject}"), api.get_metadata_opt(name)).await?.is_some() {
                return Ok(());
            }
        }
        perform(&self.kube, write).await.map(drop)
    }
}
