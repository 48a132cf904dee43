//! What backups, drills and operations have in common within a pass.

use jiff::Timestamp;
use trueup_api::postgres::Ledger;
use trueup_reconcile::Event;

use crate::{
    children::Children,
    cluster::Cluster,
    jobs::Jobs,
    members::Member,
    requests::{Records, Request},
    store::Store,
};

pub struct Work<'a, 'io> {
    pub cluster: &'a Cluster,
    pub children: &'a Children,
    pub members: &'a [Member],
    pub requests: &'a [Request<'a>],
    pub store: &'a mut Store<'io>,
    pub jobs: Jobs<'a>,
    /// As it is to be stored. Only what `cluster.status.ledger` has already may be acted on.
    pub ledger: &'a mut Ledger,
    pub events: &'a mut Vec<Event>,
    pub now: Timestamp,
}

impl<'a> Work<'a, '_> {
    pub fn records(&mut self) -> Records<'_> {
        Records(&mut self.ledger.requests)
    }

    pub fn primary(&self) -> Option<&'a Member> {
        Member::primary(self.members)
    }

    pub fn request(&self, uid: &str) -> Option<&'a Request<'a>> {
        self.requests.iter().find(|request| request.uid == uid)
    }

    /// The image that is known to work with the data. The spec's may be on trial.
    pub fn image(&self) -> &'a str {
        let running = self.primary().map(|primary| &primary.image);
        running.or(self.cluster.status.postgres.image.as_ref()).unwrap_or(&self.cluster.spec.image)
    }
}
