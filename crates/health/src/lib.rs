//! Truthful verdicts for Kubernetes resources, with no client or runtime.
//!
//! A [`Judge`] takes an object as JSON, the related objects that are at hand, and the time, and returns a
//! [`Judgement`]. It does no I/O and reads no clock, so the same input always gives the same answer.
//!
//! ```
//! use trueup_health::{Evidence, Judge, Verdict};
//!
//! let pod = serde_json::json!({
//!     "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web-0"},
//!     "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]},
//! });
//! let judgement = Judge::new().judge(&pod, &Evidence::new(), jiff::Timestamp::now());
//! assert_eq!(judgement.verdict, Verdict::Progressing);
//! ```

#![warn(missing_docs, missing_debug_implementations, unnameable_types)]
// A public type that users can spell out in full could never grow.
#![warn(clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod case;
mod condition;
mod container;
mod crash;
mod custom;
mod diagnosis;
mod event;
mod evidence;
mod fleet;
mod freshness;
mod grace;
mod index;
mod judge;
mod judgement;
mod kinds;
mod manifest;
mod memo;
mod object;
mod pod_health;
mod probe;
mod probe_log;
mod probing;
mod proof;
mod quantity;
mod refusal;
mod related;
mod rules;
mod selector;
mod tally;
mod timeline;
mod trouble;
mod verdict;
mod wanted;
mod workloads;

pub use evidence::Evidence;
pub use grace::Grace;
pub use judge::Judge;
pub use judgement::{Cause, Judgement, PodProgress, PodState};
#[doc(hidden)]
pub use kinds::NO_LOG;
pub use kinds::cluster::REMOVAL_TAINTS;
pub use manifest::{Comparison, Manifest};
pub use pod_health::PodHealth;
pub use proof::MAX_PROOF;
pub use related::Related;
pub use rules::{RuleError, Rules};
pub use trouble::Trouble;
pub use verdict::Verdict;
pub use wanted::Wanted;
