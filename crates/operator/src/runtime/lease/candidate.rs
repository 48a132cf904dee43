//! Reading and writing one Lease, and deciding when it may be taken.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{Api, ResourceExt, api::ObjectMeta};
use tokio::time::timeout;

use super::{ATTEMPT, DURATION, Holder, RENEW_DEADLINE, RETRY};
use crate::runtime::requests::post_as_us;
use trueup_reconcile::ApiError;

/// On a Lease: who would take it over. A holder that lives answers with a renewal, which takes this off.
pub const WANTED_BY: &str = "trueup.dev/wanted-by";
/// On a Lease that a leader holds: the UID of the Lease that made it leader.
const ELECTED_BY: &str = "trueup.dev/elected-by";
const TIME_TO_ANSWER: Duration = DURATION.saturating_sub(RENEW_DEADLINE);
const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "trueup");

pub struct Candidate {
    holder: Arc<Holder>,
    api: Api<Lease>,
    namespace: String,
    name: String,
    /// Whether a holder may be idle, and so must be asked before it is taken for dead.
    asks_first: bool,
    /// As we last wrote it, which spares a renewal the reading.
    written: Option<Lease>,
    has_held: bool,
    rival: Option<Rival>,
    /// The allowance that comes with a Lease which is being taken.
    inherited: Option<Duration>,
}

pub enum Attempt {
    Renewed,
    /// With how long a call of the last holder's may still be under way.
    Acquired(Duration),
    /// It is another's for at least this long, unless it changes.
    Taken(Duration),
    Failed,
}

/// Another's Lease as it last was.
struct Rival {
    spec: LeaseSpec,
    since: Instant,
    asked: Option<Instant>,
}

#[derive(Debug, PartialEq, Eq)]
enum Move {
    /// With what is left of its holder's allowance, which goes on being stored.
    Take(Duration),
    Ask,
    Wait(Duration),
}

/// What is known of another's Lease.
#[derive(Clone, Copy)]
struct RivalLease {
    /// What it has beyond [`DURATION`] is for a call that an application may still be working on.
    duration: Duration,
    unchanged_for: Duration,
    /// Whether its holder is known to send nothing more.
    has_stopped: bool,
    /// For how long its holder has left a question unanswered, if it was asked.
    unanswered_for: Option<Duration>,
}

impl RivalLease {
    fn next(self) -> Move {
        let until = |time: Duration| time.saturating_sub(self.unchanged_for);
        let wait = match self.unanswered_for {
            _ if self.has_stopped => return Move::Take(until(self.duration.saturating_sub(DURATION))),
            Some(unanswered) => until(self.duration.min(DURATION)).max(TIME_TO_ANSWER.saturating_sub(unanswered)),
            None if until(RENEW_DEADLINE).is_zero() => return Move::Ask,
            None => until(RENEW_DEADLINE),
        };
        if wait.is_zero() { Move::Take(until(self.duration)) } else { Move::Wait(wait) }
    }
}

impl Candidate {
    pub fn new(holder: &Arc<Holder>, namespace: &str, name: &str) -> Self {
        let (holder, api, namespace, name) =
            (holder.clone(), holder.kube.api(namespace), namespace.into(), name.into());
        let (written, rival, inherited) = (None, None, None);
        Self { holder, api, namespace, name, asks_first: false, written, has_held: false, rival, inherited }
    }

    pub fn asking_first(self) -> Self {
        Self { asks_first: true, ..self }
    }

    /// That of the Lease, while it is ours.
    pub fn uid(&self) -> Option<String> {
        self.written.as_ref()?.uid()
    }

    /// `extra` is how much longer than usual a successor has to wait.
    pub async fn try_to_hold(&mut self, extra: Duration) -> Attempt {
        let attempt = timeout(ATTEMPT, self.attempt(extra)).await;
        let silence = || ApiError::new(format!("hold Lease {}", self.name), format!("no answer within {ATTEMPT:?}"));
        match attempt.unwrap_or_else(|_| Err(silence())) {
            Ok(attempt) => attempt,
            // A namespace on its way out takes no Lease, and would stay for ever if nobody released its finalizers.
            Err(error) if error.causes.iter().any(|(reason, _)| reason == "NamespaceTerminating") => Attempt::Renewed,
            Err(error) => {
                tracing::warn!(namespace = self.namespace, "{error}");
                Attempt::Failed
            }
        }
    }

    async fn attempt(&mut self, extra: Duration) -> Result<Attempt, ApiError> {
        if let Some(written) = self.written.take()
            && self.hold(written, extra).await?
        {
            return Ok(Attempt::Renewed);
        }
        let mut lease = self.read().await?;
        let (held, extra) = match holder_of(&lease) {
            Some(holder) if holder == self.holder.identity => match self.inherited {
                // The write that took it had no reply.
                Some(left) => (Attempt::Acquired(left), extra.max(left)),
                None => (Attempt::Renewed, extra),
            },
            _ => match self.observe(&lease).next() {
                Move::Take(left) => (Attempt::Acquired(*self.inherited.insert(left)), extra.max(left)),
                Move::Wait(time) => return Ok(Attempt::Taken(time)),
                Move::Ask => {
                    lease.annotations_mut().insert(WANTED_BY.into(), self.holder.identity.clone());
                    if let (Some(_), Some(rival)) = (self.store(&lease).await?, &mut self.rival) {
                        rival.asked = Some(Instant::now());
                    }
                    return Ok(Attempt::Taken(RETRY));
                }
            },
        };
        Ok(if self.hold(lease, extra).await? { held } else { Attempt::Taken(RETRY) })
    }

    fn observe(&mut self, lease: &Lease) -> RivalLease {
        let (spec, holder) = (lease.spec.clone().unwrap_or_default(), holder_of(lease));
        let duration = Duration::from_secs(spec.lease_duration_seconds.unwrap_or(0).unsigned_abs().into());
        let is_deposed = |uid: &String| self.holder.office().as_ref().is_some_and(|office| office.excludes(uid));
        let has_stopped = holder.is_none() || lease.annotations().get(ELECTED_BY).is_some_and(is_deposed);
        let is_new = self.rival.as_ref().is_none_or(|rival| rival.spec.holder_identity != spec.holder_identity);
        if let Some(holder) = holder.filter(|_| is_new && !has_stopped) {
            tracing::info!(namespace = self.namespace, "standing by while {holder} holds Lease {}", self.name);
        }
        self.rival.take_if(|rival| rival.spec != spec);
        let rival = self.rival.get_or_insert_with(|| Rival { spec, since: Instant::now(), asked: None });
        let (unchanged_for, asked) =
            (rival.since.elapsed(), if self.asks_first { rival.asked } else { Some(rival.since) });
        RivalLease { duration, unchanged_for, has_stopped, unanswered_for: asked.map(|asked| asked.elapsed()) }
    }

    async fn hold(&mut self, mut lease: Lease, extra: Duration) -> Result<bool, ApiError> {
        let annotations = lease.annotations_mut();
        annotations.retain(|key, _| key != WANTED_BY && key != ELECTED_BY);
        let election = self.holder.office().as_ref().and_then(|office| office.election.clone());
        annotations.extend(election.filter(|_| self.asks_first).map(|uid| (ELECTED_BY.into(), uid)));
        let (spec, now) = (lease.spec.get_or_insert_default(), MicroTime(Timestamp::now()));
        if spec.holder_identity.as_ref() != Some(&self.holder.identity) {
            spec.holder_identity = Some(self.holder.identity.clone());
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        (spec.renew_time, spec.lease_duration_seconds) = (Some(now), Some(seconds(extra)));
        // A write whose reply is lost may have been stored.
        self.has_held = true;
        self.written = self.store(&lease).await?;
        if self.written.is_some() {
            (self.rival, self.inherited) = (None, None);
        }
        Ok(self.written.is_some())
    }

    /// A successor then waits only for `extra`.
    pub async fn resign(&self, extra: Duration) {
        let resigning = async {
            let mut lease = self.read().await?;
            let spec = lease.spec.get_or_insert_default();
            if spec.holder_identity.take_if(|holder| *holder == self.holder.identity).is_some() {
                spec.lease_duration_seconds = Some(seconds(extra));
                self.store(&lease).await?;
            }
            Ok::<(), ApiError>(())
        };
        if self.has_held
            && let Err(error) = resigning.await
        {
            tracing::warn!(namespace = self.namespace, "{error}");
        }
    }

    /// A blank one, if there is none.
    async fn read(&self) -> Result<Lease, ApiError> {
        let labels = Some([(MANAGED_BY.0.into(), MANAGED_BY.1.into())].into());
        let metadata = ObjectMeta { name: Some(self.name.clone()), labels, ..ObjectMeta::default() };
        let stored = self.holder.kube.send(format!("read Lease {}", self.name), self.api.get_opt(&self.name)).await?;
        Ok(stored.unwrap_or(Lease { metadata, spec: None }))
    }

    /// Nothing, if somebody else was first to write.
    async fn store(&self, lease: &Lease) -> Result<Option<Lease>, ApiError> {
        let (kube, what, params) = (&self.holder.kube, format!("write Lease {}", self.name), post_as_us());
        let stored = match lease.metadata.resource_version {
            None => kube.send(what, self.api.create(&params, lease)).await,
            Some(_) => kube.send(what, self.api.replace(&self.name, &params, lease)).await,
        };
        match stored {
            Err(error) if error.is_conflict() => Ok(None),
            stored => stored.map(Some),
        }
    }
}

pub fn holder_of(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}

fn seconds(extra: Duration) -> i32 {
    (DURATION + extra).as_millis().div_ceil(1000).try_into().unwrap_or(i32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(duration: u64, unchanged_for: u64, has_stopped: bool, unanswered_for: Option<u64>) -> Move {
        let [duration, unchanged_for] = [duration, unchanged_for].map(Duration::from_secs);
        RivalLease { duration, unchanged_for, has_stopped, unanswered_for: unanswered_for.map(Duration::from_secs) }
            .next()
    }

    fn take(left: u64) -> Move {
        Move::Take(Duration::from_secs(left))
    }

    fn wait(seconds: u64) -> Move {
        Move::Wait(Duration::from_secs(seconds))
    }

    #[test]
    fn a_silent_holder_is_asked_and_has_time_to_answer_however_long_it_has_been_idle() {
        assert_eq!(next(15, 4, false, None), wait(6));
        assert_eq!([next(15, 10, false, None), next(15, 900, false, None)], [Move::Ask, Move::Ask]);
        assert_eq!(next(15, 901, false, Some(1)), wait(4));
        assert_eq!(next(15, 15, false, Some(5)), take(0));
    }

    #[test]
    fn a_call_that_may_be_in_flight_is_inherited_with_the_lease_even_if_its_sender_has_stopped() {
        assert_eq!([next(45, 12, false, Some(2)), next(45, 15, false, Some(5))], [wait(3), take(30)]);
        assert_eq!(next(45, 45, false, Some(35)), take(0));
        assert_eq!([next(45, 0, true, None), next(45, 30, true, None)], [take(30), take(0)]);
        assert_eq!([next(15, 0, true, None), next(0, 0, true, None)], [take(0), take(0)]);
    }
}
