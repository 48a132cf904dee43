//! Keeping copies of the credentials in other namespaces.

use futures::future::try_join;
use serde::de::IgnoredAny;
use serde_json::Value;
use trueup_reconcile::{ApiError, Read, Write, api_resource};
use trueup_registry::{
    copies::Sharing,
    names::{CREDENTIALS_LABEL, OPT_IN},
};

use super::{Registries, observe::list};
use crate::runtime::{Act, Pass};

impl Registries {
    /// Selects the namespaces that may want copies.
    pub(super) fn receivers(&self) -> Option<String> {
        (!self.options.copies_to_all).then(|| OPT_IN.into())
    }

    /// Brings every namespace's copies in line. It goes on past a namespace that refuses, and returns the first error.
    pub(super) async fn share(&self, pass: &Pass<'_>, act: Act<'_>, originals: &[Value]) -> Result<(), ApiError> {
        let (all, to_all) = (|kind| Read::cluster_wide(api_resource("v1", kind)), self.options.copies_to_all);
        let namespaces = list(pass, Read { labels: self.receivers(), ..all("Namespace") });
        let (namespaces, secrets) =
            match try_join(namespaces, list(pass, all("Secret").labels(CREDENTIALS_LABEL.0))).await {
                // An operator for one namespace needs no rights outside it.
                Err(error) if error.is_forbidden() && self.scope.is_some() && !to_all => return Ok(()),
                listed => listed?,
            };
        let sharing =
            Sharing { home: &pass.name.namespace, to_all, originals, namespaces: &namespaces, secrets: &secrets };
        let mut result = Ok(());
        for write in sharing.writes() {
            result = result.and(copy(pass, act, &write).await);
        }
        result
    }
}

async fn copy(pass: &Pass<'_>, act: Act<'_>, write: &Write) -> Result<(), ApiError> {
    // The list showed only labelled Secrets. Any other of this name is the user's.
    let (kind, name) = write.target();
    if matches!(write, Write::Create(_)) && pass.get::<IgnoredAny>(&Read::get(kind, &name)).await?.is_some() {
        return Ok(());
    }
    act.write(write).await.map(drop)
}
