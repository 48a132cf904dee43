//! `--leader-elect`: of the operators that share a home namespace, one works, and the others only read its Lease.

use std::{sync::Arc, time::Duration};

use tokio::time::{sleep, timeout};

use super::{
    Holder, RENEW_DEADLINE, RETRY,
    candidate::{Attempt, Candidate},
    fence::{Moment, while_valid},
    office::Office,
};

const NAME: &str = "trueup-operator";

#[derive(Debug, thiserror::Error)]
#[error("lost the Lease {NAME}, and stopped so that another replica can take over")]
pub struct LeadershipLost;

/// Waits to become the leader, then does `work` for as long as it is. Hands over at once when `stop` ends.
pub async fn lead(
    holder: &Arc<Holder>,
    namespace: &str,
    work: impl Future<Output = ()>,
    stop: impl Future<Output = ()>,
) -> Result<(), LeadershipLost> {
    let mut candidate = Candidate::new(holder, namespace, NAME);
    let campaign = async {
        let office = acquire(&mut candidate).await;
        let renewed = holder.office().insert(office).renewed;
        tracing::info!("leading, by Lease {namespace}/{NAME}");
        let leading = async {
            tokio::select! { lost = keep(holder, &mut candidate, renewed) => Err(lost), () = work => Ok(()) }
        };
        while_valid(|| holder.office().as_ref().is_some_and(Office::is_valid), leading).await.ok_or(LeadershipLost)?
    };
    tokio::select! {
        ended = campaign => ended?,
        () = stop => {}
    }
    candidate.resign(Duration::ZERO).await;
    Ok(())
}

async fn acquire(candidate: &mut Candidate) -> Office {
    loop {
        let renewed = Moment::now();
        match candidate.try_to_hold(Duration::ZERO).await {
            Attempt::Renewed | Attempt::Acquired(_) => return Office { renewed, election: candidate.uid() },
            Attempt::Taken(_) | Attempt::Failed => sleep(RETRY.saturating_sub(renewed.elapsed())).await,
        }
    }
}

async fn keep(holder: &Holder, candidate: &mut Candidate, mut renewed: Moment) -> LeadershipLost {
    loop {
        let renewal = async {
            sleep(RETRY.saturating_sub(renewed.elapsed())).await;
            acquire(candidate).await.renewed
        };
        let Ok(began) = timeout(RENEW_DEADLINE.saturating_sub(renewed.elapsed()), renewal).await else {
            return LeadershipLost;
        };
        renewed = began;
        holder.office().iter_mut().for_each(|office| office.renewed = began);
    }
}
