//! When a Ready pod has run for long enough to have met its probes.

use jiff::SignedDuration;

/// The longest that a Ready pod is ever asked to run before it counts as having met its probes.
pub const MAX_PROOF: SignedDuration = SignedDuration::from_secs(90);
