//! Holding clients' queries in PgBouncer while the primary is away.

use std::time::Duration;

use futures::future::{join_all, try_join, try_join_all};
use tokio::time::{Instant, timeout_at};
use trueup_plan::PodRef;

use super::{Checkpoint, PgBouncerHold};
use crate::{
    Backend, LookupError, Namespace,
    postgres::{Client, Error, Login, SimpleQueryMessage, within},
};

/// PostgreSQL's default for the time between two checkpoints.
const CHECKPOINT_TIMEOUT: Duration = Duration::from_mins(5);

/// The consoles of the poolers that run. They are opened first, so that ending a hold needs nothing but them.
pub(super) struct Poolers<'a> {
    spec: &'a PgBouncerHold,
    consoles: Vec<Console>,
}

/// PAUSE keeps its connection busy until every transaction has ended, so RESUME has another.
struct Console {
    pod: String,
    timeout: Duration,
    pausing: Client,
    resuming: Client,
}

/// What became of the work that was done under a hold.
pub(super) struct Held<T> {
    pub result: T,
    /// Why clients may have seen errors after all.
    pub caution: Option<&'static str>,
}

/// Writes out the primary's dirty pages while clients are still served, which leaves little to Patroni's checkpoint.
pub(super) async fn checkpoint(
    spec: &Checkpoint,
    primary: &PodRef,
    timeout: Duration,
    namespace: &impl Namespace,
) -> Result<(), String> {
    let endpoint = namespace.pod(primary, spec.port).await?;
    let run = async {
        let login = Login::read(&spec.credentials, spec.tls.as_ref(), timeout, namespace).await?;
        let server = login.connect(&endpoint, "postgres").await?;
        // A checkpoint that takes longer still makes the hold longer, and is no reason to keep the primary for good.
        let done = tokio::time::timeout(CHECKPOINT_TIMEOUT, server.batch_execute("CHECKPOINT")).await;
        done.unwrap_or(Ok(())).map_err(Error::from)
    };
    run.await.map_err(|error| format!("CHECKPOINT failed: {error}"))
}

/// Ends a hold whose consoles are lost. No pooler waits for another, which may never answer.
pub(super) async fn release(spec: &PgBouncerHold, timeout: Duration, namespace: &impl Namespace) -> Result<(), String> {
    with_each_console(spec, timeout, namespace, async |console| console.resume().await).await.map(drop)
}

/// Each pooler gets its whole turn, whatever becomes of the others.
async fn with_each_console<T, F: Future<Output = Result<T, String>>>(
    spec: &PgBouncerHold,
    timeout: Duration,
    namespace: &impl Namespace,
    then: impl Fn(Console) -> F,
) -> Result<Vec<T>, String> {
    let poolers = match namespace.backends(&spec.service, spec.port).await {
        Err(LookupError::Gone(_)) => Vec::new(),
        poolers => poolers?,
    };
    if poolers.is_empty() {
        return Ok(Vec::new());
    }
    let login = Login::read(&spec.credentials, spec.tls.as_ref(), timeout, namespace).await;
    let login = login.map_err(|error| format!("PgBouncer's console: {error}"))?;
    let visit = async |pooler: &Backend| {
        let connect = || login.connect(&pooler.endpoint, "pgbouncer");
        match Box::pin(try_join(connect(), connect())).await {
            Ok((pausing, resuming)) => {
                Some(then(Console { pod: pooler.pod.clone(), timeout, pausing, resuming }).await)
            }
            Err(error) if has_no_clients(pooler, &error) => None,
            Err(error) => Some(Err(describe(&pooler.pod, &error))),
        }
    };
    join_all(poolers.iter().map(visit)).await.into_iter().flatten().collect()
}

/// A refusal alone doesn't show that PgBouncer is down, as some network policies refuse too.
fn has_no_clients(pooler: &Backend, error: &Error) -> bool {
    match error {
        Error::Refused => !pooler.is_ready,
        Error::Unreachable(_) => !pooler.is_ready && pooler.is_terminating,
        Error::Other(_) => false,
    }
}

impl Console {
    async fn is_paused(&self) -> Result<bool, String> {
        let rows = within(self.timeout, self.resuming.simple_query("SHOW STATE")).await;
        let says_paused = |row: &SimpleQueryMessage| match row {
            SimpleQueryMessage::Row(row) => {
                [0, 1].map(|i| row.try_get(i).ok().flatten()) == [Some("paused"), Some("yes")]
            }
            _ => false,
        };
        Ok(rows.map_err(|error| describe(&self.pod, &error))?.iter().any(says_paused))
    }

    async fn pause(&self) -> Result<(), String> {
        self.pausing.batch_execute("PAUSE").await.map_err(|error| describe(&self.pod, &error.into()))
    }

    async fn resume(&self) -> Result<(), String> {
        if !self.is_paused().await? {
            return Ok(());
        }
        within(self.timeout, self.resuming.batch_execute("RESUME")).await.map_err(|error| describe(&self.pod, &error))
    }
}

impl<'a> Poolers<'a> {
    /// Fails if somebody else has paused one, as their pause would end with ours.
    pub async fn connect(
        spec: &'a PgBouncerHold,
        timeout: Duration,
        namespace: &impl Namespace,
    ) -> Result<Self, String> {
        let check = async |console: Console| {
            if console.is_paused().await? {
                return Err(format!("somebody else has paused PgBouncer in pod {}; RESUME it", console.pod));
            }
            Ok(console)
        };
        Ok(Self { spec, consoles: with_each_console(spec, timeout, namespace, check).await? })
    }

    async fn resume(&self) -> Result<(), String> {
        join_all(self.consoles.iter().map(Console::resume)).await.into_iter().collect()
    }

    /// Does the work with clients held. If that takes too long they are let go, and the work goes on.
    pub async fn hold<T>(&self, work: impl Future<Output = T>) -> Result<Held<T>, String> {
        let (start, max_hold) = (Instant::now(), self.spec.max_hold.0.unsigned_abs());
        let pauses = try_join_all(self.consoles.iter().map(Console::pause));
        let mut caution = match timeout_at(start + max_hold / 3, pauses).await {
            Ok(Ok(_)) => None,
            Ok(Err(why)) => return self.resume().await.and(Err(why)),
            Err(_) => Some("some transactions did not end within a third of maxHold, and were cut off"),
        };
        let mut work = Box::pin(work);
        let in_time = timeout_at(start + max_hold, &mut work).await;
        self.resume().await?;
        let result = if let Ok(result) = in_time {
            result
        } else {
            caution = Some("the primary was away for longer than maxHold, so clients were let go early");
            work.await
        };
        Ok(Held { result, caution })
    }
}

fn describe(pod: &str, error: &Error) -> String {
    let advice = match error {
        Error::Refused | Error::Unreachable(_) => "; let the operator reach that pod, or delete it",
        Error::Other(_) => "",
    };
    format!("PgBouncer's console in pod {pod}: {error}{advice}")
}
