//! The language of rules: Flux's CEL, a few functions more, and a limit on what an evaluation may cost.

// The library sets the signature of a function.
#![allow(clippy::needless_pass_by_value)]

mod conditions;
mod cost;
mod expression;
mod lists;
mod meter;
mod patterns;
mod quota;
mod scope;
mod stack;
mod values;
mod view;

pub(super) use expression::Expression;
pub(super) use quota::Quota;
pub(super) use scope::Scope;
pub(super) use view::Lens;
