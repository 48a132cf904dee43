//! The autoscaler of an ElasticsearchDataSet: a [`Situation`] in, the [`Next`] thing to do out.
//!
//! Like the rollout planner it is replayed: the caller does what [`advise`] asks, adds the answer to the situation and
//! asks again. Its only memory is the status, and no part of a step is done until the step has been read from there.
//!
//! ```text
//!  decide ──► lower index replicas ──► change the pod count ──► Ready ──► raise index replicas ──► end
//! ```

mod adviser;
mod count;
pub mod cpu;
mod dry_run;
mod layout;
mod rules;
mod sampling;
mod settings;
mod stepping;

pub use adviser::{Advice, Next, Situation, Written, advise};
pub use count::desired_replicas;
pub use dry_run::dry_run;
pub use layout::{DataNode, IndexLayout, Layout};
pub use rules::decide;
pub use sampling::samples;
pub use settings::validate;
use trueup_api::{Explanation, printable};

/// It may name an index, and goes into the status.
fn because(reason: &str, message: impl AsRef<str>) -> Explanation {
    Explanation { reason: reason.into(), message: printable(message.as_ref()) }
}
