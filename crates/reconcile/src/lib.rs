//! What every controller plans and reports with, as plain values.
//!
//! ```text
//! read ──► plan ──► apply ──► roll ──► report ──► write the status
//! Read     Io       Write              Report     status::update
//! ```
//!
//! A plan asks for each [`Read`] and [`Write`] through an [`Io`], and is run again with the answer. So it reads like
//! code that makes requests, and is still a function of its inputs, which a test can stop after any write.
//!
//! This crate is internal to trueup, and has no stable API. It may not depend on a client, a runtime or a clock.

mod error;
mod io;
pub mod json;
mod name;
mod read;
mod report;
pub mod status;
mod write;

pub use error::ApiError;
pub use io::{Flow, Io, Request, Response, Stop};
pub use name::{Name, api_resource, is_owned_by, split_pod_name};
pub use read::Read;
pub use report::{Blocker, Event, Report, State};
pub use write::Write;
