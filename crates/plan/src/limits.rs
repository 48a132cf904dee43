//! Bounds on what one pass takes on.

/// The most steps that are open at once, which keeps the journal far below the size that etcd takes.
pub(crate) const MAX_STEPS: usize = 250;

/// A pod that doesn't answer costs a timeout, so one pass tries only so many.
pub(crate) const MAX_SILENT: usize = 3;
