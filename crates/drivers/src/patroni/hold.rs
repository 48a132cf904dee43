//! Holding clients' queries in PgBouncer while the primary is away.

use std::{convert::Infallible, time::Duration};

use futures::future::{join_all, try_join, try_join_all};
use tokio::time::{Instant, sleep, timeout_at};
use trueup_plan::PodRef;

use super::{Checkpoint, LOOK_AGAIN, PgBouncerHold};
use crate::{
    Backend, LookupError, Namespace,
    postgres::{Client, Error, Login, SimpleQueryMessage, within},
};

/// PostgreSQL's default for the time between two checkpoints.
const CHECKPOINT_TIMEOUT: Duration = Duration::from_mins(5);

/// The consoles of the poolers that run. They are opened first, so that ending a hold needs nothing but them.
pub(super) struct Poolers<'a> {
    spec: &'a PgBouncerHold,
    timeout: Duration,
    consoles: Vec<Console>,
    /// The pods that did not answer. They are not held, and so have nothing to be released from.
    pub silent: Vec<String>,
    /// Whether one of those may have clients.
    misses_clients: bool,
}

/// What came of calling on one pooler.
enum Visit<T> {
    Done(T),
    /// It has no clients, and will get none.
    Needless,
    Silent(Backend, String),
    Failed(String),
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

/// Ends a hold whose consoles are lost. No pooler waits for another, which may never answer; but one that may be paused
/// is owed its release until it does answer, or is on its way out.
pub(super) async fn release(
    spec: &PgBouncerHold,
    never_held: &[String],
    timeout: Duration,
    namespace: &impl Namespace,
) -> Result<(), String> {
    let visits = visit_each(spec, never_held, timeout, namespace, async |console| console.resume().await).await?;
    visits.into_iter().try_for_each(Visit::into_result)
}

impl PgBouncerHold {
    /// Has every pooler read its files again. One that has no user `marker` has yet to get the files that are meant.
    pub async fn reload(&self, marker: &str, timeout: Duration, namespace: &impl Namespace) -> Result<(), String> {
        let visits = visit_each(self, &[], timeout, namespace, async |console| console.reload(marker).await).await?;
        visits.into_iter().try_for_each(Visit::into_result)
    }
}

impl Visit<()> {
    fn into_result(self) -> Result<(), String> {
        match self {
            Self::Done(()) | Self::Needless => Ok(()),
            Self::Silent(_, why) | Self::Failed(why) => Err(why),
        }
    }
}

/// Each pooler, but for those named, gets its whole turn, whatever becomes of the others.
async fn visit_each<T, F: Future<Output = Result<T, String>>>(
    spec: &PgBouncerHold,
    but: &[String],
    timeout: Duration,
    namespace: &impl Namespace,
    then: impl Fn(Console) -> F,
) -> Result<Vec<Visit<T>>, String> {
    let mut poolers = match namespace.backends(&spec.service, spec.port).await {
        Err(LookupError::Gone(_)) => Vec::new(),
        poolers => poolers?,
    };
    poolers.retain(|pooler| !but.contains(&pooler.pod));
    if poolers.is_empty() {
        return Ok(Vec::new());
    }
    let login = Login::read(&spec.credentials, spec.tls.as_ref(), timeout, namespace).await;
    let login = login.map_err(|error| format!("PgBouncer's console: {error}"))?;
    let visit = async |pooler: &Backend| {
        let connect = || login.connect(&pooler.endpoint, "pgbouncer");
        match Box::pin(try_join(connect(), connect())).await {
            Ok((pausing, resuming)) => {
                let console = Console { pod: pooler.pod.clone(), timeout, pausing, resuming };
                then(console).await.map_or_else(Visit::Failed, Visit::Done)
            }
            Err(error) if has_no_clients(pooler, &error) => Visit::Needless,
            Err(error @ Error::Unreachable(_)) => Visit::Silent(pooler.clone(), describe(&pooler.pod, &error)),
            Err(error) => Visit::Failed(describe(&pooler.pod, &error)),
        }
    };
    Ok(join_all(poolers.iter().map(visit)).await)
}

/// A refusal alone doesn't show that PgBouncer is down, as some network policies refuse too.
fn has_no_clients(pooler: &Backend, error: &Error) -> bool {
    match error {
        Error::Refused => !pooler.is_ready || pooler.is_terminating,
        Error::Unreachable(_) => !pooler.is_ready && pooler.is_terminating,
        Error::Other(_) => false,
    }
}

impl Console {
    async fn unless_paused(self) -> Result<Self, String> {
        if self.is_paused().await? {
            return Err(format!("somebody else has paused PgBouncer in pod {}; RESUME it", self.pod));
        }
        Ok(self)
    }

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

    /// The first reload takes in the users, and only the second is known to come after the files did.
    async fn reload(&self, marker: &str) -> Result<(), String> {
        let run = async |command| {
            within(self.timeout, self.resuming.simple_query(command)).await.map_err(|error| describe(&self.pod, &error))
        };
        run("RELOAD").await?;
        let is_marker = |row: &SimpleQueryMessage| matches!(row, SimpleQueryMessage::Row(row) if row.try_get(0).ok().flatten() == Some(marker));
        if !run("SHOW USERS").await?.iter().any(is_marker) {
            return Err(format!("pod {} has yet to get its new files from its kubelet", self.pod));
        }
        run("RELOAD").await.map(drop)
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
    /// Fails if somebody else has paused one, as their pause would end with ours. Silence fails it only if a pooler is
    /// ready and none answers, which points to a network policy and not to a node.
    pub async fn connect(
        spec: &'a PgBouncerHold,
        timeout: Duration,
        namespace: &impl Namespace,
    ) -> Result<Self, String> {
        let mut poolers = Self { spec, timeout, consoles: Vec::new(), silent: Vec::new(), misses_clients: false };
        let mut missed: Option<String> = None;
        for visit in visit_each(spec, &[], timeout, namespace, Console::unless_paused).await? {
            match visit {
                Visit::Done(console) => poolers.consoles.push(console),
                Visit::Needless => {}
                Visit::Silent(pooler, why) => {
                    missed = missed.or(pooler.is_ready.then_some(why));
                    poolers.silent.push(pooler.pod);
                }
                Visit::Failed(why) => return Err(why),
            }
        }
        poolers.silent.sort();
        match missed {
            Some(why) if poolers.consoles.is_empty() => Err(why),
            missed => Ok(Self { misses_clients: missed.is_some(), ..poolers }),
        }
    }

    /// Holds each pooler that starts from now on, as one does when its node is drained along with the primary's.
    async fn hold_newcomers(&mut self, namespace: &impl Namespace) -> Infallible {
        loop {
            sleep(LOOK_AGAIN).await;
            let known = self.consoles.iter().map(|console| &console.pod).chain(&self.silent);
            let known: Vec<String> = known.cloned().collect();
            let visits = visit_each(self.spec, &known, self.timeout, namespace, Console::unless_paused).await;
            for visit in visits.into_iter().flatten() {
                if let Visit::Done(console) = visit {
                    // PAUSE takes effect at once, and only its answer waits for transactions.
                    let _unanswered = tokio::time::timeout(LOOK_AGAIN, self.consoles.push_mut(console).pause()).await;
                }
            }
        }
    }

    async fn resume(&self) -> Result<(), String> {
        join_all(self.consoles.iter().map(Console::resume)).await.into_iter().collect()
    }

    /// Does the work with clients held. If that takes too long they are let go, and the work goes on.
    pub async fn hold<T>(
        mut self,
        work: impl Future<Output = T>,
        namespace: &impl Namespace,
    ) -> Result<Held<T>, String> {
        let (start, max_hold) = (Instant::now(), self.spec.max_hold.0.unsigned_abs());
        let pauses = try_join_all(self.consoles.iter().map(Console::pause));
        let mut caution = match timeout_at(start + max_hold / 3, pauses).await {
            Ok(Ok(_)) => self.misses_clients.then_some("a pooler did not answer, so its clients were not held"),
            Ok(Err(why)) => return self.resume().await.and(Err(why)),
            Err(_) => Some("some transactions did not end within a third of maxHold, and were cut off"),
        };
        let mut work = Box::pin(work);
        let held_work = async {
            tokio::select! {
                result = &mut work => result,
                never = Box::pin(self.hold_newcomers(namespace)) => match never {},
            }
        };
        let in_time = timeout_at(start + max_hold, held_work).await;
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
