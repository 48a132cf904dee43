//! One controller's hold on one namespace.
//!
//! The Lease is renewed only while a pass runs, or when another operator asks for it. So an idle namespace costs nothing,
//! and yet stays with its operator: two that disagree don't take turns at undoing each other's work.

use std::{
    future::pending,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::FutureExt;
use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use tokio::{sync::watch, time::timeout};

use super::{
    ATTEMPT, Allowance, Holder, RENEW_DEADLINE, RETRY,
    candidate::{Attempt, Candidate, WANTED_BY, holder_of},
    fence::{Moment, while_valid},
    office::Office,
};

/// A pass begins only with time left for a renewal.
const FRESH: Duration = RENEW_DEADLINE.saturating_sub(ATTEMPT);
/// The caller then gets to see whether it still has work.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// Each resource has a pass more often than this.
const IDLE: Duration = Duration::from_mins(15);

tokio::task_local! {
    /// That of the pass which is being polled.
    static TENURE: Arc<Tenure>;
}

pub(super) struct Tenure {
    holder: Arc<Holder>,
    demand: watch::Sender<Demand>,
    grant: watch::Sender<Option<Grant>>,
}

#[derive(Default)]
struct Demand {
    /// Those that run, or wait to.
    passes: usize,
    calls: Vec<Allowance>,
    /// Until when an application may be working on a call that was cut short, ours or the last holder's.
    unanswered_until: Option<Instant>,
    news: Option<News>,
    has_ended: bool,
}

/// What the watch has shown since the last attempt.
#[derive(Clone, Copy, PartialEq, Eq)]
enum News {
    /// Another operator wants our Lease.
    Asked,
    /// Another operator's Lease has changed.
    Changed,
}

#[derive(Clone, Copy)]
struct Grant {
    /// Since when it has been ours with no break. What a pass has read is worthless after one.
    term: Instant,
    /// When the last renewal began.
    renewed: Moment,
    allowance: Allowance,
}

impl Grant {
    fn is_valid(&self) -> bool {
        self.renewed.elapsed() < RENEW_DEADLINE + self.allowance.to_finish
    }
}

impl Demand {
    fn unanswered(&self) -> Duration {
        self.unanswered_until.map_or(Duration::ZERO, |until| until.saturating_duration_since(Instant::now()))
    }

    fn leave_unanswered(&mut self, time: Duration) {
        self.unanswered_until = self.unanswered_until.max(Some(Instant::now() + time));
    }

    fn allowance(&self) -> Allowance {
        let cut_short = Allowance::to_answer(self.unanswered());
        self.calls.iter().copied().fold(cut_short, Allowance::most)
    }

    /// How long until the Lease has to be written, if at all.
    fn next_write(&self, grant: Option<Grant>) -> Option<Duration> {
        let stored = grant.map(|grant| grant.allowance).unwrap_or_default();
        if self.news == Some(News::Asked) || grant.is_some() && !stored.covers(self.allowance()) {
            return Some(Duration::ZERO);
        }
        let due = grant.map_or(Duration::ZERO, |grant| RETRY.saturating_sub(grant.renewed.elapsed()));
        (self.passes > 0 || stored != Allowance::default()).then_some(due)
    }
}

/// Makes a call once its allowance is stored. One that has any can be made only in a pass.
pub async fn calling<T>(mut allowance: Allowance, call: impl Future<Output = T>) -> T {
    if allowance == Allowance::default() {
        return call.await;
    }
    let tenure = TENURE.get();
    if tenure.holder.office().is_some() {
        // A leader stops with its own Lease, and its successor should not keep the clients waiting for nothing.
        allowance.to_finish = Duration::ZERO;
    }
    let mut under_way = Call::begin(&tenure, allowance);
    tenure.until_granted(|grant| grant.allowance.covers(allowance)).await;
    under_way.is_unanswered = true;
    let answer = call.await;
    under_way.is_unanswered = false;
    answer
}

impl Tenure {
    pub fn new(holder: Arc<Holder>) -> Self {
        Self { holder, demand: watch::Sender::default(), grant: watch::Sender::default() }
    }

    pub async fn during<T>(self: Arc<Self>, meanwhile: impl Future, work: impl Future<Output = T>) -> Option<T> {
        let _pass = Pass::begin(&self);
        let term = timeout(LONGEST_WAIT, self.until_granted(|grant| grant.renewed.elapsed() < FRESH)).await.ok()??;
        let is_valid = || {
            self.grant.borrow().is_some_and(|grant| grant.term == term && grant.is_valid())
                && self.holder.office().as_ref().is_none_or(Office::is_valid)
        };
        if !self.unanswered().is_zero() {
            let waiting = meanwhile.then(|_| pending::<()>());
            let _ = while_valid(&is_valid, timeout(self.unanswered(), waiting)).await?;
        }
        while_valid(is_valid, TENURE.scope(self.clone(), work)).await
    }

    /// Returns the term.
    async fn until_granted(&self, suffices: impl Fn(&Grant) -> bool) -> Option<Instant> {
        let grant = *self.grant.subscribe().wait_for(|grant| grant.as_ref().is_some_and(&suffices)).await.ok()?;
        grant.map(|grant| grant.term)
    }

    pub fn unanswered(&self) -> Duration {
        self.demand.borrow().unanswered()
    }

    pub fn saw(&self, lease: &Lease) {
        if holder_of(lease) != Some(&self.holder.identity) {
            self.demand.send_modify(|demand| demand.news = Some(News::Changed));
        } else if lease.annotations().contains_key(WANTED_BY) {
            self.demand.send_modify(|demand| demand.news = Some(News::Asked));
        }
    }

    pub fn end(&self) {
        self.demand.send_modify(|demand| demand.has_ended = true);
    }

    /// Returns false if the tenure has ended.
    pub async fn renew_until_idle(&self, candidate: &mut Candidate) -> bool {
        let mut demand = self.demand.subscribe();
        while !demand.borrow_and_update().has_ended {
            let grant = *self.grant.borrow();
            let next_write = demand.borrow().next_write(grant);
            match next_write {
                Some(Duration::ZERO) => {
                    let pause = self.renew(candidate).await;
                    drop(timeout(pause, demand.wait_for(|it| it.has_ended || it.news.is_some())).await);
                }
                Some(due) => drop(timeout(due, demand.changed()).await),
                None if timeout(IDLE, demand.changed()).await.is_err() => return true,
                None => {}
            }
        }
        false
    }

    /// Returns how long to leave it at that.
    async fn renew(&self, candidate: &mut Candidate) -> Duration {
        let (renewed, mut allowance) = (Moment::now(), Allowance::default());
        self.demand.send_modify(|demand| {
            (demand.news, allowance) = (None, demand.allowance());
            // No call may begin on an allowance that this write is about to take back.
            self.grant
                .send_modify(|grant| grant.iter_mut().for_each(|it| it.allowance = it.allowance.least(allowance)));
        });
        let attempt = candidate.try_to_hold(allowance.to_finish + allowance.to_answer).await;
        let unbroken = self.grant.borrow().filter(|grant| matches!(attempt, Attempt::Renewed) && grant.is_valid());
        if let Attempt::Acquired(left) = attempt {
            self.demand.send_modify(|demand| demand.leave_unanswered(left));
            allowance = allowance.most(Allowance::to_answer(left));
        }
        match attempt {
            Attempt::Renewed | Attempt::Acquired(_) => {
                let term = unbroken.map_or_else(Instant::now, |grant| grant.term);
                self.grant.send_replace(Some(Grant { term, renewed, allowance }));
                Duration::ZERO
            }
            Attempt::Taken(time) => {
                // Clients that are held must still be let go, and whoever has the Lease now is waiting for that.
                self.grant.send_modify(|grant| *grant = grant.filter(|it| !it.allowance.to_finish.is_zero()));
                time
            }
            Attempt::Failed => RETRY.saturating_sub(renewed.elapsed()),
        }
    }
}

struct Pass<'a>(&'a Tenure);

impl<'a> Pass<'a> {
    fn begin(tenure: &'a Tenure) -> Self {
        tenure.demand.send_modify(|demand| demand.passes += 1);
        Self(tenure)
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.0.demand.send_modify(|demand| demand.passes -= 1);
    }
}

struct Call<'a> {
    tenure: &'a Tenure,
    allowance: Allowance,
    is_unanswered: bool,
}

impl<'a> Call<'a> {
    fn begin(tenure: &'a Tenure, allowance: Allowance) -> Self {
        tenure.demand.send_modify(|demand| demand.calls.push(allowance));
        Self { tenure, allowance, is_unanswered: false }
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.tenure.demand.send_modify(|demand| {
            demand.calls.iter().position(|call| *call == self.allowance).map(|index| demand.calls.swap_remove(index));
            if self.is_unanswered {
                demand.leave_unanswered(self.allowance.to_answer);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALL: Allowance = Allowance::to_answer(Duration::from_secs(10));

    fn is_due(demand: &Demand, allowance: Allowance) -> Option<bool> {
        demand
            .next_write(Some(Grant { term: Instant::now(), renewed: Moment::now(), allowance }))
            .map(|due| due.is_zero())
    }

    #[test]
    fn an_idle_lease_is_written_only_to_answer_another_operator_or_to_take_back_an_allowance() {
        assert_eq!(is_due(&Demand::default(), Allowance::default()), None);
        assert_eq!(is_due(&Demand { news: Some(News::Changed), ..Demand::default() }, Allowance::default()), None);
        assert_eq!(is_due(&Demand { news: Some(News::Asked), ..Demand::default() }, Allowance::default()), Some(true));
        assert_eq!(is_due(&Demand::default(), CALL), Some(false));
    }

    #[test]
    fn a_call_has_its_allowance_stored_at_once() {
        let calling = Demand { passes: 1, calls: vec![CALL], ..Demand::default() };
        assert_eq!([is_due(&calling, Allowance::default()), is_due(&calling, CALL)], [Some(true), Some(false)]);
    }
}
