//! Keeps a burst of changes to many resources from swamping the operator or the API server.

use std::{pin::pin, sync::Arc, time::Duration};

use tokio::{
    sync::{Mutex, Semaphore},
    time::{sleep, timeout},
};

/// How many resources have a pass at once, which bounds memory. Under load, a list or an eviction waits up to 100 ms for the
/// API server's own cache, so fewer would leave that idle.
const TURNS: usize = 14;
/// A pass that has run so long, and is not waiting for the API server, waits for its application. Nobody waits for
/// another's application, so it goes on without its turn.
const TURN: Duration = Duration::from_millis(250);
/// Between two passes that nothing waits for, whichever resources they are for.
const PACE: Duration = Duration::from_millis(100);
/// The same, while more than half of the turns are taken.
const PACE_WHEN_BUSY: Duration = Duration::from_secs(1);

tokio::task_local! {
    /// Each request that the pass in turn has under way holds a clone.
    static REQUESTS: Arc<()>;
}

/// Keeps the pass in its turn, so that a slow API server gets no more requests at once than a quick one.
pub async fn requesting<T>(request: impl Future<Output = T>) -> T {
    let _under_way = REQUESTS.try_with(Arc::clone);
    request.await
}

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
        let (turn, requests) = (self.turns.acquire().await, Arc::new(()));
        let mut work = pin!(REQUESTS.scope(requests.clone(), work));
        loop {
            match timeout(TURN, &mut work).await {
                Ok(done) => return done,
                // This function and the scope have the other two.
                Err(_) if Arc::strong_count(&requests) > 2 => {}
                Err(_) => break,
            }
        }
        drop(turn);
        work.await
    }

    /// Queues behind the other passes that can wait.
    pub async fn pace(&self) {
        let _place = self.pace.lock().await;
        sleep(if self.turns.available_permits() < TURNS / 2 { PACE_WHEN_BUSY } else { PACE }).await;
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

    #[tokio::test(start_paused = true)]
    async fn a_slow_api_server_gets_no_more_passes_at_once() {
        let (throttle, start) = (Throttle::default(), Instant::now());
        let slow = join_all((0..TURNS).map(|_| throttle.in_turn(requesting(sleep(10 * TURN)))));
        assert_eq!(tokio::join!(biased; slow, throttle.in_turn(async { start.elapsed() })).1, 10 * TURN);
    }
}
