//! What a cluster's plans can ask for besides reads and writes, and how they stop short.

use trueup_plan::PodRef;
use trueup_reconcile::{ApiError, Blocker, Stop};

/// It may hold a verifier, and so cannot be printed.
pub enum Call {
    /// A query in the database `postgres` that gives one JSON value, which is the answer.
    Query { pod: PodRef, sql: String },
    /// The same in each of these databases, answered by name. One call, as a plan runs anew for each.
    QueryEach { pod: PodRef, databases: Vec<String>, sql: String },
    /// Statements to run in turn, each in a transaction of its own.
    Execute { pod: PodRef, database: String, statements: Vec<String> },
    /// Has Patroni read its configuration again.
    Reload(PodRef),
    /// Has every pooler read its files again. It fails unless each has a user of this name, which comes with those.
    ReloadPoolers { marker: String },
    /// Has Patroni erase a replica, and clone it anew.
    Reinitialize(PodRef),
    /// Has Patroni switch over from this primary if any replica is fit, as the engine does on a lost node.
    Relieve(PodRef),
    /// Answered with a [random password](crate::credentials::password).
    NewPassword,
    /// Answered with the [content of a system Secret](crate::credentials::system).
    NewKeys,
    /// Answered with the [key by which pgBackRest's servers and clients know each other](crate::credentials::for_pgbackrest).
    NewRepoKeys,
}

pub type Flow<T> = trueup_reconcile::Flow<T, Call>;

/// Why a child was not made.
pub enum ChildError {
    /// Trying again at once would not help, and the reason is the user's to read.
    Blocked(Blocker),
    Stopped(Stop<Call>),
}

impl From<Stop<Call>> for ChildError {
    fn from(stop: Stop<Call>) -> Self {
        let invalid = if let Stop::Failed(error) = &stop { error.invalid_spec() } else { None };
        invalid.map_or(Self::Stopped(stop), |explanation| Self::Blocked(Blocker { explanation, is_stalled: true }))
    }
}

impl From<ApiError> for ChildError {
    fn from(error: ApiError) -> Self {
        Stop::Failed(error).into()
    }
}

impl ChildError {
    /// Keeps a blocker for the report, and lets anything else stop the plan.
    pub fn blocker(result: Result<(), Self>) -> Flow<Option<Blocker>> {
        match result {
            Ok(()) => Ok(None),
            Err(Self::Blocked(blocker)) => Ok(Some(blocker)),
            Err(Self::Stopped(stop)) => Err(stop),
        }
    }
}
