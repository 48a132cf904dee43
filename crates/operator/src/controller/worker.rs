//! One resource's loop: a pass at a time, its report stored, and a failure tried again.

use std::{
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{FutureExt, TryFutureExt, future::join};
use jiff::Timestamp;
use kube::api::DynamicObject;
use tokio::{
    sync::{Notify, Semaphore, oneshot},
    time::timeout,
};

use super::{Claims, Conclusion, Controller, Glance, Key, Name, failures::Failures, get};
use crate::{ApiError, Kube, lease::Leases, metrics::METRICS, mirror::Mirrors, status};

/// Catches what no watch reports, such as a new autoscaler.
const RESYNC: Duration = Duration::from_mins(5);
/// How many mirrored resources have a pass at once, which bounds memory. The others may wait for a slow application,
/// and so take no turn.
const TURNS: usize = 8;

pub struct Worker<C> {
    kube: Kube,
    claims: Arc<Claims>,
    mirrors: Arc<Mirrors>,
    leases: Arc<Leases>,
    turns: Semaphore,
    controller: Arc<C>,
}

enum Ending {
    /// With when to look again even if no watch says so.
    Done(Option<Timestamp>),
    /// The resource changed before its status could be written, which is no fault.
    Overtaken,
}

impl<C: Controller> Worker<C> {
    pub fn new(
        kube: Kube,
        claims: Arc<Claims>,
        mirrors: Arc<Mirrors>,
        leases: Arc<Leases>,
        controller: Arc<C>,
    ) -> Self {
        METRICS.expect(C::KIND);
        Self { kube, claims, mirrors, leases, turns: Semaphore::new(TURNS), controller }
    }

    /// Looks after one resource for as long as it exists.
    pub async fn attend(&self, name: Name, bell: Arc<Notify>) {
        let key = Key { kind: C::KIND, name };
        let mut failures = Failures::default();
        while self.claims.has(&key) {
            let attempt = Box::pin(self.attempt(&key, &bell, &mut failures));
            let Some(delay) = self.leases.holding(&key.name.namespace, attempt).await else {
                failures.add_blameless();
                continue;
            };
            let _rung = timeout(delay, bell.notified()).await;
        }
        self.controller.forget(&key);
    }

    /// Returns how long to wait for a watch to call for the next.
    async fn attempt(&self, key: &Key, bell: &Notify, failures: &mut Failures) -> Duration {
        let _turn = if self.mirrors.follows(key) { self.turns.acquire().await.ok() } else { None };
        // This pass will see whatever has been rung for so far.
        bell.notified().now_or_never();
        let began = Instant::now();
        // The mirror may be why the last pass failed. And a bug that one resource sets off must not stop the others.
        let pass = AssertUnwindSafe(self.pass(key, failures.is_empty())).catch_unwind().await;
        let bug = || ApiError::new("finish a pass".into(), "trueup has a bug; see its log".into());
        let pass = pass.unwrap_or_else(|_| Err(bug()));
        METRICS.passed(C::KIND, began, pass.is_err());
        match pass {
            Ok(Ending::Done(wake_at)) => {
                *failures = Failures::default();
                let until = |at| Timestamp::now().duration_until(at).try_into().unwrap_or(Duration::ZERO);
                return wake_at.map_or(RESYNC, until).min(RESYNC);
            }
            Ok(Ending::Overtaken) => failures.add_blameless(),
            Err(error) => {
                let warn = |error: &ApiError| {
                    tracing::warn!(kind = C::KIND, namespace = key.name.namespace, name = key.name.name, "{error}");
                };
                warn(&error);
                if failures.add(&error, Instant::now()) {
                    Box::pin(self.report(&key.name, &error)).await.unwrap_or_else(|error| warn(&error));
                }
            }
        }
        failures.delay()
    }

    async fn pass(&self, key: &Key, may_glance: bool) -> Result<Ending, ApiError> {
        let conclusion = match may_glance.then(|| self.controller.glance(key)).flatten() {
            Some(Glance::Later(at)) => return Ok(Ending::Done(Some(at))),
            Some(Glance::Enough(conclusion)) => Some(*conclusion),
            None => Box::pin(self.controller.pass(key)).await?,
        };
        let Some(conclusion) = conclusion else { return Ok(Ending::Done(None)) };
        if !C::goes_on(&conclusion) {
            return Ok(Box::pin(self.store(key, conclusion)).await?.0);
        }
        let (before, (reply, stored)) = (conclusion.object.clone(), oneshot::channel());
        let storing = Box::pin(self.store(key, conclusion)).map_ok(|(ending, stored)| {
            if let Some(stored) = stored {
                // The next pass may have failed already.
                let _ = reply.send(stored);
            }
            ending
        });
        match join(storing, Box::pin(self.controller.go_on(key, before, stored))).await {
            (Ok(_), Ok(Some(next))) => Ok(Box::pin(self.store(key, next)).await?.0),
            (ending, next) => next.and(ending),
        }
    }

    /// Returns the resource too, if its status was written.
    async fn store(
        &self,
        key: &Key,
        Conclusion { object, report, wake_at }: Conclusion,
    ) -> Result<(Ending, Option<DynamicObject>), ApiError> {
        match status::write(&self.kube, &C::resource(), object, report).await {
            Err(error) if error.is_conflict() => Ok((Ending::Overtaken, None)),
            written => Ok((Ending::Done(wake_at), written?.inspect(|stored| self.mirrors.wrote(key, stored)))),
        }
    }

    async fn report(&self, name: &Name, error: &ApiError) -> Result<(), ApiError> {
        let object = get(&self.kube, &C::resource(), name).await?;
        if let Some(object) = object.filter(|object| self.controller.serves(object)) {
            let report = C::failure(&object, error);
            status::write(&self.kube, &C::resource(), object, report).await?;
        }
        Ok(())
    }
}
