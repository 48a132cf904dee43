//! What the operator tells about itself: its metrics and its probes.

mod endpoints;
mod metrics;
mod readiness;
mod resource_states;

pub use endpoints::serve;
pub use metrics::METRICS;
pub use readiness::READINESS;
use trueup_reconcile::ApiError;

pub fn request_ended(error: Option<&ApiError>) {
    METRICS.requested(error);
    if error.is_none() {
        READINESS.granted();
    }
}
