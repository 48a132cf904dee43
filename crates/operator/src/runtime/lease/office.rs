//! What the winner of the election has, for as long as it renews that Lease.

use super::{RENEW_DEADLINE, fence::Moment};

pub(super) struct Office {
    /// When the last renewal began.
    pub renewed: Moment,
    /// The UID of the Lease.
    pub election: Option<String>,
}

impl Office {
    pub fn is_valid(&self) -> bool {
        self.renewed.elapsed() < RENEW_DEADLINE
    }

    /// Whether all others whom this Lease has made leader have stopped, so that their other Leases need not run out.
    pub fn excludes(&self, election: &str) -> bool {
        self.is_valid() && self.election.as_deref() == Some(election)
    }
}
