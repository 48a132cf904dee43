//! One resource's loop: a pass at a time, its report stored, and a failure tried again.

use std::{
    future::pending,
    mem,
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::FutureExt;
use jiff::Timestamp;
use kube::ResourceExt;
use tokio::time::{sleep, sleep_until};
use trueup_reconcile::{ApiError, Name};

use super::{
    cache::{Cache, Freshness, RESYNC},
    claims::Key,
    controller::Controller,
    failures::Failures,
    inbox::{Inbox, Seen},
    lease::Leases,
    pass::{Abort, Context, Ended, Pass},
    pod_digest::Urgency,
    status,
    throttle::Throttle,
    watchdog::{Watchdog, is_ready},
};
use crate::telemetry::METRICS;

/// Lists are kept only for a resource that polls, so memory doesn't follow those at rest.
const LONGEST_POLL: Duration = Duration::from_secs(30);
/// Each change of status is followed by a pass. After this many in a row, the resource queues again.
const PASSES_IN_A_ROW: usize = 8;

pub struct Worker<C> {
    context: Arc<Context>,
    leases: Arc<Leases>,
    throttle: Throttle,
    controller: Arc<C>,
}

/// What a loop keeps between passes.
struct Loop<M> {
    key: Key,
    inbox: Inbox,
    seen: Seen,
    cache: Cache,
    /// When a pass last began with nothing cached.
    refreshed_at: Instant,
    failures: Failures,
    /// With the UID of the resource that it is about.
    memory: (Option<String>, M),
}

enum Ending {
    /// With when to look again even if no watch says so.
    Settled(Option<Timestamp>),
    StatusChanged,
    /// The resource changed before its status could be written, which is no fault.
    Overtaken,
}

impl<C: Controller> Worker<C> {
    pub fn new(context: Arc<Context>, leases: Arc<Leases>, controller: Arc<C>) -> Self {
        METRICS.expect(C::KIND);
        Self { context, leases, throttle: Throttle::default(), controller }
    }

    /// Looks after one resource for as long as it exists.
    pub async fn reconcile_loop(&self, name: Name, inbox: Inbox) {
        let key = Key { kind: C::KIND, name };
        let (seen, cache, failures, memory) = Default::default();
        let mut state = Loop { key: key.clone(), inbox, seen, cache, refreshed_at: Instant::now(), failures, memory };
        while self.context.claims.has(&key) {
            // Both are boxed once their turn has come, as they are large.
            let watchdog = Watchdog::new(&state.inbox, &state.seen);
            let watching = async { Box::pin(watchdog.watch::<C>(&self.context, &key)).await };
            let attempt = self.throttle.in_turn(async { Box::pin(self.attempt(&mut state)).await });
            let Some(delay) = self.leases.holding(&key.name.namespace, watching, attempt).await else {
                state.cache.clear();
                state.failures.add_blameless();
                continue;
            };
            state.cache.retire();
            if delay > LONGEST_POLL {
                state.cache.clear();
            }
            tokio::select! {
                () = sleep(delay) => {}
                () = state.inbox.until(Urgency::Urgent, &state.seen) => {}
                () = self.debounced(Urgency::Progress, &state) => {}
                // A resource that polls has a look now and then as it is.
                () = self.debounced(Urgency::Heartbeat, &state), if state.cache.is_empty() => {}
            }
        }
    }

    async fn debounced(&self, urgency: Urgency, state: &Loop<C::Memory>) {
        state.inbox.until(urgency, &state.seen).await;
        // A pod that is replaced changes several times in a moment, and one pass will do for them all.
        sleep(Urgency::Progress.debounce()).await;
        sleep_until((state.refreshed_at + urgency.debounce()).into()).await;
        self.throttle.pace().await;
    }

    /// Makes passes until the status stands. Returns how long to wait for a watch to call for the next.
    async fn attempt(&self, state: &mut Loop<C::Memory>) -> Duration {
        let (mut allowed, mut delay) = (Freshness::Stale, Duration::ZERO);
        for _ in 0..PASSES_IN_A_ROW {
            let began = Instant::now();
            // A bug that one resource sets off must not stop the others.
            let ending = AssertUnwindSafe(self.pass(state, allowed)).catch_unwind().await;
            let bug = || ApiError::new("finish a pass", "trueup has a bug; see its log").into();
            let ending = ending.unwrap_or_else(|_| Err(bug()));
            METRICS.passed(C::KIND, began, matches!(ending, Err(Abort::Failed(_))));
            match ending {
                Ok(Ending::Settled(wake_at)) => {
                    state.failures = Failures::default();
                    let until = |at| Timestamp::now().duration_until(at).try_into().unwrap_or(Duration::ZERO);
                    return wake_at.map_or(RESYNC, until).min(RESYNC);
                }
                Ok(Ending::StatusChanged) => {
                    (state.failures, allowed, delay) = (Failures::default(), Freshness::Stale, Duration::ZERO);
                }
                Ok(Ending::Overtaken) | Err(Abort::Outdated) => {
                    state.failures.add_blameless();
                    (allowed, delay) = (Freshness::Live, state.failures.delay());
                }
                Err(Abort::Failed(error)) => {
                    state.cache.clear();
                    Box::pin(self.fail(state, &error)).await;
                    return state.failures.delay();
                }
            }
        }
        delay
    }

    async fn pass(&self, state: &mut Loop<C::Memory>, allowed: Freshness) -> Result<Ending, Abort> {
        let news = state.inbox.urgency(&state.seen).filter(|urgency| *urgency > Urgency::Heartbeat);
        let watchdog = Watchdog::new(&state.inbox, &state.seen);
        if state.cache.is_empty() || state.refreshed_at.elapsed() >= news.map_or(RESYNC, Urgency::debounce) {
            state.inbox.clear();
            (state.cache, state.seen, state.refreshed_at) = (Cache::default(), Seen::default(), Instant::now());
        }
        let pass = Pass::begin(&self.context, C::resource(), &state.key, mem::take(&mut state.cache), allowed).await?;
        let Some(pass) = pass.filter(|pass| self.controller.serves(&pass.resource())) else {
            return Ok(Ending::Settled(None));
        };
        let (uid, version) = (pass.resource().uid(), pass.resource().resource_version());
        state.seen.versions.extend(version);
        let mut memory = if state.memory.0 == uid { state.memory.1.clone() } else { C::Memory::default() };

        let watching = Box::pin(watchdog.watch::<C>(&self.context, &state.key));
        let ending = tokio::select! {
            ending = self.reconcile(&pass, &mut memory) => ending,
            // Whatever fails there fails the pass too, which tells of it.
            never = watching.then(|_| pending()), if is_ready(&pass.resource()) => never,
        };
        if !matches!(ending, Err(Abort::Outdated)) {
            state.memory = (uid, memory);
        }
        // The pass that follows has this version in hand, so its echo from the watch calls for none.
        if matches!(ending, Ok(Ending::StatusChanged)) {
            state.seen.versions.extend(pass.resource().resource_version());
        }
        let Ended { cache, seen } = pass.end();
        state.seen.versions.extend(seen.versions);
        (state.cache, state.seen.pods) = (cache, seen.pods);
        ending
    }

    async fn reconcile(&self, pass: &Pass<'_>, memory: &mut C::Memory) -> Result<Ending, Abort> {
        let Some(report) = self.controller.reconcile(pass, memory).await? else { return Ok(Ending::Settled(None)) };
        let wake_at = report.wake_at;
        match status::write(pass, report).await {
            Err(Abort::Failed(error)) if error.is_conflict() => Ok(Ending::Overtaken),
            has_changed => Ok(if has_changed? { Ending::StatusChanged } else { Ending::Settled(wake_at) }),
        }
    }

    async fn fail(&self, state: &mut Loop<C::Memory>, error: &ApiError) {
        let Name { namespace, name } = &state.key.name;
        tracing::warn!(kind = C::KIND, namespace, name, "{error}");
        if !state.failures.add(error, Instant::now()) {
            return;
        }
        let reporting = async {
            let pass = Pass::begin(&self.context, C::resource(), &state.key, Cache::default(), Freshness::Live).await?;
            match pass.filter(|pass| self.controller.serves(&pass.resource())) {
                Some(pass) => status::write(&pass, C::failure(&pass.resource(), error)).await,
                None => Ok(false),
            }
        };
        if let Err(Abort::Failed(error)) = reporting.await {
            tracing::warn!(kind = C::KIND, namespace, name, "{error}");
        }
    }
}
