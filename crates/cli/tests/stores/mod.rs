//! The drivers of replicated stores, on real servers from a chart that knows nothing of trueup.

mod membership;
mod rabbitmq;
mod rig;
mod rollouts;
mod settings;
