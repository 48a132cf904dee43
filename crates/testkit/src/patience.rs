//! How long a test waits before it gives up.

use std::time::{Duration, Instant};

/// Only a failing test waits this long, so it is generous enough for a busy machine.
pub(crate) const PATIENCE: Duration = Duration::from_mins(6);

/// Looks again and again at something that has no watch, such as a file. `None` if patience ran out.
pub async fn poll<T>(mut look: impl AsyncFnMut() -> Option<T>) -> Option<T> {
    let looking = async {
        loop {
            let start = Instant::now();
            if let Some(found) = look().await {
                return found;
            }
            // A costly look, such as a run of kubectl, would otherwise take a core from what it waits for.
            let pause = (4 * start.elapsed()).clamp(Duration::from_millis(50), Duration::from_millis(500));
            tokio::time::sleep(pause).await;
        }
    };
    tokio::time::timeout(PATIENCE, looking).await.ok()
}
