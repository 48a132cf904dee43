//! The controllers of PostgresBackup, PostgresRestore and PostgresUpgrade. The cluster's own does the work.

use jiff::Timestamp;
use kube::api::{ApiResource, DynamicObject};
use trueup_api::postgres::{PostgresCluster, RequestKind};
use trueup_postgres::requests;
use trueup_reconcile::{ApiError, Report};

use crate::runtime::{Abort, Claim, Controller, Pass, Watch};

/// For the kind at this position of [`RequestKind::ALL`].
pub struct Requests<const POSITION: usize>;

impl<const POSITION: usize> Requests<POSITION> {
    const OF: RequestKind = RequestKind::ALL[POSITION];
}

impl<const POSITION: usize> Controller for Requests<POSITION> {
    const KIND: &'static str = Self::OF.name();
    const ROLLS: bool = false;

    type Memory = ();

    fn resource() -> ApiResource {
        Self::OF.resource()
    }

    /// A cluster's status changes often, and it may have hundreds of backups that are over.
    fn claim(&self, resource: &DynamicObject) -> Claim {
        let is_open = resource.data["status"]["completed"].is_null();
        let cluster = is_open.then(|| requests::cluster_of(Self::OF, resource).into());
        Claim { children: cluster.into_iter().collect(), ..Claim::default() }
    }

    fn watches(&self) -> Vec<Watch> {
        vec![Watch::of::<PostgresCluster>()]
    }

    async fn reconcile(&self, pass: &Pass<'_>, (): &mut ()) -> Result<Option<Report>, Abort> {
        let (resource, now) = (pass.resource(), Timestamp::now());
        pass.apply(|io| requests::report(io, Self::OF, &resource, now)).await.map(Some)
    }

    fn failure(resource: &DynamicObject, error: &ApiError) -> Report {
        requests::failure(resource, error)
    }
}
