//! Readiness keeps a replica that cannot work from replacing one that can.

use std::sync::atomic::{AtomicBool, Ordering};

pub static READINESS: Readiness = Readiness(AtomicBool::new(false));

/// It is never taken back, since a later outage of the API server is no fault of this replica's.
pub struct Readiness(AtomicBool);

impl Readiness {
    /// The API server has granted a request or a list. A standby's is its look at the Lease.
    pub fn granted(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_ready(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
