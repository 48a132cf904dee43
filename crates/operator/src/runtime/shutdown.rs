//! Every step is safe to cut short. But an application's clients that are held for a call would then wait until the next
//! operator lets them go, so a stop waits for such calls.

use std::time::Duration;

use tokio::{
    sync::{RwLock, RwLockReadGuard},
    time::timeout,
};
use trueup_api::Undo;
use trueup_plan::{Action, Call};

/// Longer than the default maxHold, and well within the chart's termination grace period.
pub(crate) const LONGEST_HOLD: Duration = Duration::from_secs(40);

/// Each hold reads it, and the stop writes. It is fair, so no hold begins once the stop waits.
static HOLDS: RwLock<()> = RwLock::const_new(());

/// If the action may hold clients, a stop waits until the result is dropped.
pub(crate) async fn delay_for(action: &Action) -> Option<RwLockReadGuard<'static, ()>> {
    match action {
        Action::Call(Call::Drain { debts, .. }) if debts.iter().any(|debt| debt.undo == Undo::AtOnce) => {
            Some(HOLDS.read().await)
        }
        _ => None,
    }
}

/// Waits until no clients are held, and lets no hold begin from then on. The controllers must run meanwhile.
pub async fn finish_holds() {
    if HOLDS.try_write().is_err() {
        tracing::info!("an application's clients are held; waiting up to {LONGEST_HOLD:?} to let them go");
    }
    if let Ok(for_good) = timeout(LONGEST_HOLD, HOLDS.write()).await {
        std::mem::forget(for_good);
    } else {
        tracing::warn!("clients may still be held; the next operator's first act is to let them go");
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use trueup_api::Debt;
    use trueup_plan::{PodRef, Purpose};

    use super::*;

    fn drain(undo: Undo) -> Action {
        let pod = PodRef { name: "pg-0".into(), ordinal: 0, uid: "1".into() };
        let debts = vec![Debt { driver: "patroni".into(), undo, record: serde_json::Map::new() }];
        Action::Call(Call::Drain { pod, purpose: Purpose::Replace, debts })
    }

    #[tokio::test]
    async fn a_stop_waits_for_a_hold_and_lets_no_other_begin() {
        let (holding, plain) = (drain(Undo::AtOnce), drain(Undo::Always));
        let (hold, _call) = (delay_for(&holding).await, delay_for(&plain).await);
        let mut stop = Box::pin(finish_holds());
        assert!((&mut stop).now_or_never().is_none());
        assert!(delay_for(&holding).now_or_never().is_none() && delay_for(&plain).now_or_never().is_some());

        drop(hold);
        assert!(stop.now_or_never().is_some());
        assert!(delay_for(&holding).now_or_never().is_none());
    }
}
