//! The library's parser and interpreter recurse, with frames large enough to overflow an ordinary thread's stack.

use std::{panic, thread};

const SIZE: usize = 64 << 20;

/// Runs `work` on a large stack, or on this one if no thread can be had.
pub(super) fn with_room<T: Send>(work: impl Fn() -> T + Sync) -> T {
    thread::scope(|scope| match thread::Builder::new().stack_size(SIZE).spawn_scoped(scope, &work) {
        Ok(worker) => worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
        Err(_) => work(),
    })
}
