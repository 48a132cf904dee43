//! What a rule may still spend on the object at hand.
//!
//! Work is counted, never timed, so the same object always gets the same answer. A step is about one operation, or a
//! few bytes read or allocated.

use std::cell::Cell;

use cel::ExecutionError;
use serde_json::Value;

use super::stack;

pub(super) const BYTES_PER_STEP: usize = 8;

/// The allowance grows with the object, so that a bad rule costs no more than a multiple of reading its input.
const LEAST: usize = 50_000;
const PER_VALUE: usize = 500;
const MOST: usize = 10_000_000;

thread_local! {
    /// `None` once it is overspent. CEL's functions are plain pointers, which cannot carry it.
    static LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Starts afresh for this object, and returns the allowance.
pub(super) fn start(object: &Value) -> usize {
    let allowance = size(object).saturating_mul(PER_VALUE).saturating_add(LEAST).min(MOST);
    LEFT.set(Some(allowance));
    allowance
}

/// Fails for good once the allowance is spent.
pub(super) fn spend(steps: usize) -> Result<(), ExecutionError> {
    LEFT.set(LEFT.get().and_then(|left| left.checked_sub(steps)));
    if is_overspent() { Err(ExecutionError::function_error("", "")) } else { Ok(()) }
}

/// CEL forgives some errors, as in `error || true`, so ask this before believing any result.
pub(super) fn is_overspent() -> bool {
    LEFT.get().is_none()
}

/// Runs `work` on a large stack, out of this thread's allowance.
pub(super) fn with_room<T: Send>(work: impl Fn() -> T + Sync) -> T {
    let before = LEFT.get();
    let (outcome, after) = stack::with_room(|| {
        LEFT.set(before);
        (work(), LEFT.get())
    });
    LEFT.set(after);
    outcome
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / 64,
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(fields) => fields.values().map(size).sum(),
        _ => 0,
    }
}
