//! Work goes on only while a Lease is valid. That is checked each time before the work is polled, and so before each of
//! its requests, to the API server or to an application, wherever in the code that is made.

use std::{
    future::poll_fn,
    pin::pin,
    task::Poll,
    time::{Duration, Instant, SystemTime},
};

/// A time on two clocks. The monotonic one stops while the machine is suspended, and the other can be set back, so a
/// holder goes by whichever says more.
#[derive(Clone, Copy)]
pub struct Moment {
    monotonic: Instant,
    wall: SystemTime,
}

impl Moment {
    pub fn now() -> Self {
        Self { monotonic: Instant::now(), wall: SystemTime::now() }
    }

    /// By whichever clock says more.
    pub fn elapsed(self) -> Duration {
        self.monotonic.elapsed().max(self.wall.elapsed().unwrap_or_default())
    }
}

/// Does `work`, or drops it where it stands.
pub async fn while_valid<T>(is_valid: impl Fn() -> bool, work: impl Future<Output = T>) -> Option<T> {
    let mut work = pin!(work);
    poll_fn(|context| if is_valid() { work.as_mut().poll(context).map(Some) } else { Poll::Ready(None) }).await
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    const MINUTE: Duration = Duration::from_mins(1);

    #[test]
    fn time_passes_during_a_suspend_and_when_the_clock_is_set_back() {
        let now = Moment::now();
        assert!(Moment { wall: now.wall - MINUTE, ..now }.elapsed() >= MINUTE);
        let earlier = now.monotonic.checked_sub(Duration::from_secs(1)).unwrap();
        assert!(Moment { monotonic: earlier, wall: now.wall + MINUTE }.elapsed() >= Duration::from_secs(1));
    }

    #[tokio::test]
    async fn work_that_wakes_too_late_takes_no_further_step() {
        let steps = Cell::new(0);
        let work = async {
            for _ in 0..5 {
                steps.set(steps.get() + 1);
                tokio::task::yield_now().await;
            }
        };
        assert_eq!((while_valid(|| steps.get() < 2, work).await, steps.get()), (None, 2));
    }
}
