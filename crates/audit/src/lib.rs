//! Finds lies in the status history of Kubernetes resources.
//!
//! An [`Audit`] is shown each state of some objects, as a watch delivers them, and makes a [`AuditReport`]. Whether a state
//! "reads as Ready" is up to `trueup-health`.
//!
//! This crate is internal to trueup, and has no stable API. It may not depend on a client, a runtime or a clock.
//!
//! ```
//! use trueup_audit::{Audit, Code};
//!
//! let mut audit = Audit::new(trueup_health::Judge::new());
//! for (generation, ready) in [(1, "True"), (2, "True"), (2, "False"), (2, "True")] {
//!     let state = serde_json::json!({
//!         "apiVersion": "example.com/v1", "kind": "Database",
//!         "metadata": {"name": "orders", "generation": generation},
//!         "status": {"conditions": [{"type": "Ready", "status": ready}]},
//!     });
//!     audit.observe(&state, false);
//! }
//! assert_eq!(audit.report().findings[0].code, Code::StaleReady);
//! ```

#![warn(missing_docs)]

mod audit;
mod checks;
mod fingerprint;
mod history;
mod report;
mod state;

pub use audit::Audit;
pub use report::{AuditReport, Code, Finding, TimelineEntry};
