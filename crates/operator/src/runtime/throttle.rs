//! Keeps a burst of changes to many resources from swamping the operator or the API server.

use std::{pin::pin, time::Duration};

use tokio::{
    sync::{Mutex, Semaphore},
    time::{sleep, timeout},
};

/// How many resources have a pass at once, which bounds memory.
const TURNS: usize = 8;
/// A pass that takes longer is waiting for an application, and nobody waits for another's application.
const TURN: Duration = Duration::from_millis(250);
/// Between two passes that nothing waits for, whichever resources they are for.
const PACE: Duration = Duration::from_millis(100);

pub struct Throttle {
    turns: Semaphore,
    pace: Mutex<()>,
}

impl Default for Throttle {
    fn default() -> Self {
        Self { turns: Semaphore::new(TURNS), pace: Mutex::default() }
    }
}

impl Throttle {
    pub async fn in_turn<T>(&self, work: impl Future<Output = T>) -> T {
        let (turn, mut work) = (self.turns.acquire().await, pin!(work));
        if let Ok(done) = timeout(TURN, &mut work).await {
            return done;
        }
        drop(turn);
        work.await
    }

    /// Queues behind the other passes that can wait.
    pub async fn pace(&self) {
        let _place = self.pace.lock().await;
        sleep(PACE).await;
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use futures::future::join_all;
    use tokio::time::Instant;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_slow_application_holds_up_the_others_for_one_turn() {
        let (throttle, start) = (Throttle::default(), Instant::now());
        let slow = join_all((0..TURNS).map(|_| throttle.in_turn(pending::<()>())));
        let waited = tokio::select! { biased; _ = slow => None, waited = throttle.in_turn(async { start.elapsed() }) => Some(waited) };
        assert_eq!(waited, Some(TURN));
    }
}
