//! Patroni's dynamic configuration as a value: which settings it would take, and how far a change to them has come.

mod parameters;
mod rules;
mod stages;

pub use parameters::{fixed_parameters, parameters, text};
pub use rules::{boolean, integer, is_in_the_file};
pub use stages::{Settings, Stage};
