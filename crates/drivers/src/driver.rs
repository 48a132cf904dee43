//! What a driver is.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use trueup_api::{Debt, Undo};
use trueup_plan::{Answer, Drains, Ending, Membership, PodRef, Purpose};

use crate::{Contact, Flag, Namespace, template::Template};

/// An answer, or why there is none. An error never lets a pod go.
pub(crate) type DriverReply = Result<Answer, String>;

/// A rule of a CRD's.
#[derive(Serialize)]
pub(crate) struct Rule {
    rule: &'static str,
    message: &'static str,
}

/// A Lease makes room for a call of up to a minute.
pub(crate) const TIMEOUT_RULE: Rule = Rule {
    rule: "duration(self.timeout) >= duration('100ms') && duration(self.timeout) <= duration('1m')",
    message: "timeout must be from 100ms to 1m",
};

/// Implemented by the type of a driver's settings, whose doc comments are what `kubectl explain` shows.
///
/// Each call must be safe to repeat, and can count on no earlier one: the operator may have been restarted in between.
pub(crate) trait Driver: Serialize + DeserializeOwned + JsonSchema + Send + Sync {
    /// Its field in `spec.driver`, and its name in journals and in `trueup adopt --driver`.
    const NAME: &str;
    /// Other names for `trueup adopt --driver`.
    const ALIASES: &[&str] = &[];
    /// The settings that `trueup adopt` can make.
    const FLAGS: &[Flag];

    /// All that it needs to undo one change: a struct, with no secret in it. It is stored, so its form must stay readable.
    type Record: Serialize + DeserializeOwned + Send;

    fn traits(&self) -> Traits;

    /// Each port that it calls, with a harmless request that shows whether the settings for it are right.
    fn contacts(&self) -> Vec<Contact>;

    /// The settings for a pod template that runs its application, for `trueup adopt` to propose. Nulls are dropped.
    fn recognise(_template: Template<'_>) -> Option<Value> {
        None
    }

    /// Says in terms of flags what the schema's rules would refuse.
    fn check_flags(&self) -> Result<(), &'static str> {
        Ok(())
    }

    /// Whether a pod's annotations say that it has settings which only a restart brings into effect.
    fn is_restart_pending(_annotations: &BTreeMap<String, String>) -> bool {
        false
    }

    /// Takes out of a pod's annotations what the application rewrites all the time, so that it starts few passes.
    fn remove_heartbeats(_annotations: &mut BTreeMap<String, String>) {}

    /// Which pods go before which? [`Answer::Ranks`], or [`Answer::Yes`] for any order.
    fn rank(&self, _namespace: &impl Namespace) -> impl Future<Output = DriverReply> + Send {
        async { Ok(Answer::Yes) }
    }

    /// May this pod go now? Anything but [`Answer::Yes`] is a veto.
    fn gate(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        namespace: &impl Namespace,
    ) -> impl Future<Output = DriverReply> + Send;

    /// Takes the next step towards letting this pod go. Before making a change that is not `recorded`, answer with
    /// [`Self::owe`]: the call is repeated once that is stored.
    fn drain(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        recorded: Vec<Self::Record>,
        namespace: &impl Namespace,
    ) -> impl Future<Output = DriverReply> + Send;

    /// Is this pod in service? It is asked of unready pods too, and [`Answer::No`] lets one go as a pod that is down.
    fn verify(&self, pod: &PodRef, namespace: &impl Namespace) -> impl Future<Output = DriverReply> + Send;

    /// Takes back one change, which may never have been made. `current` is the spec's, if that still names this driver.
    fn undo(
        current: Option<&Self>,
        record: Self::Record,
        pod: &PodRef,
        ending: Ending,
        namespace: &impl Namespace,
    ) -> impl Future<Output = DriverReply> + Send;

    /// Takes the next step towards making this pod a member. It is called only under [`Membership::Managed`].
    fn join(&self, _pod: &PodRef, _namespace: &impl Namespace) -> impl Future<Output = DriverReply> + Send {
        async { Ok(Answer::Yes) }
    }

    /// Takes this pod, which may not exist, off the list of members. It is called only under [`Membership::Managed`].
    fn leave(&self, _pod: &PodRef, _namespace: &impl Namespace) -> impl Future<Output = DriverReply> + Send {
        async { Ok(Answer::Yes) }
    }

    /// Has another pod take over, if this one leads from a lost node. It is called only under [`Traits::relieves`].
    fn relieve(&self, _pod: &PodRef, _namespace: &impl Namespace) -> impl Future<Output = DriverReply> + Send {
        async { Ok(Answer::Yes) }
    }

    fn owe(undo: Undo, record: &Self::Record) -> Answer {
        Answer::Owe(Self::debt(undo, record))
    }

    fn debt(undo: Undo, record: &Self::Record) -> Debt {
        Debt { driver: Self::NAME.into(), undo, record: json!(record).as_object().cloned().unwrap_or_default() }
    }
}

/// What the engine has to know of a driver without calling it.
pub struct Traits {
    /// Which pods it has to drain before they go.
    pub drains: Drains,
    /// Whether it can tell if a pod is in service.
    pub verifies: bool,
    /// Whether it can take the lead from a pod that no Service reaches.
    pub relieves: bool,
    pub membership: Membership,
    /// What it counts a drain's progress in, if it knows.
    pub unit: Option<&'static str>,
    /// Whether `maxUnavailable` may take several pods at once.
    pub may_overlap: bool,
    /// Rollouts that share one of these Services take turns.
    pub services: Vec<String>,
}

impl Traits {
    /// Those of a replicated store, two of whose members may hold the only two copies of something.
    pub(crate) const DATABASE: Self = Self::store(Membership::Implicit);
    /// Those of one that keeps a list of its members, which the driver can change.
    pub(crate) const QUORUM: Self = Self::store(Membership::Managed);

    const fn store(membership: Membership) -> Self {
        let drains = Drains::Members;
        Self {
            drains,
            verifies: true,
            relieves: false,
            membership,
            unit: None,
            may_overlap: false,
            services: Vec::new(),
        }
    }
}
