//! What every controller shares: the watches, an index of who cares about what, a loop for each resource, and the
//! [`Pass`] through which it reads and writes. A [`Controller`] adds only what is particular to its resource.
//!
//! ```text
//! watches ──► claims ──► queue ──► inbox ──► worker ──► Controller::reconcile(pass) ──► status
//! ```

mod cache;
pub mod claims;
mod controller;
mod events;
mod failures;
mod inbox;
pub mod lease;
mod manager;
mod nodes;
mod pass;
mod pod_digest;
mod queue;
pub mod requests;
pub mod shutdown;
mod status;
mod throttle;
mod watch;
mod watchdog;
mod watches;
pub mod without_managed_fields;
mod worker;

pub use claims::Claim;
pub use controller::Controller;
pub use manager::Manager;
pub use pass::{Abort, Act, Context, Pass};
pub use watch::{Audience, Watch};
