//! Operators take turns through Leases, whatever their flags.
//!
//! A controller works in a namespace only while it holds its Lease there: see [`tenure`]. That is the one place which an
//! operator for the cluster, one for the namespace and one on a laptop can all reach. `--leader-elect` adds an
//! [`election`], so that a standby doesn't even watch.
//!
//! Every write of a Lease carries the version that was read, and each side times it on its own clock, so neither a race
//! nor a skewed clock makes two holders.

mod allowance;
mod candidate;
mod election;
mod fence;
mod office;
mod tenure;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

pub use allowance::Allowance;
pub use election::{LeadershipLost, lead};
use futures::future::join_all;
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
pub use tenure::calling;
use tokio::task::JoinHandle;

use self::{candidate::Candidate, office::Office, tenure::Tenure};
use trueup_cluster::Kube;

/// Nobody takes a Lease that has changed within this time.
const DURATION: Duration = Duration::from_secs(15);
/// A holder stops this long after its last renewal began, well before anybody may take over.
const RENEW_DEADLINE: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(2);
/// Short enough that an attempt which gets no answer leaves time for another before the deadline.
const ATTEMPT: Duration = Duration::from_secs(4);

/// This process, as Leases know it.
pub struct Holder {
    kube: Kube,
    identity: String,
    /// Under `--leader-elect`, once it has won.
    office: Mutex<Option<Office>>,
}

impl Holder {
    pub fn new(kube: &Kube) -> Arc<Self> {
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "trueup".into());
        let identity = format!("{host}_{}_{:x}", std::process::id(), Timestamp::now().subsec_nanosecond());
        // Its own permits: a renewal must not queue behind the controllers' requests.
        Arc::new(Self { kube: kube.with_own_permits(), identity, office: Mutex::default() })
    }

    fn office(&self) -> MutexGuard<'_, Option<Office>> {
        self.office.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One controller's Lease, in each namespace where it has had work.
pub struct Leases {
    pub name: String,
    holder: Arc<Holder>,
    tenures: Mutex<Tenures>,
}

/// By namespace, each with the task that renews it.
type Tenures = HashMap<String, (Arc<Tenure>, JoinHandle<()>)>;

impl Leases {
    pub fn new(holder: &Arc<Holder>, name: String) -> Arc<Self> {
        Arc::new(Self { name, holder: holder.clone(), tenures: Mutex::default() })
    }

    /// Does `work` under the namespace's Lease. Nothing, if that was not to be had for a while, or ran out meanwhile.
    ///
    /// A call that was cut short is waited out first. Until then only `meanwhile` runs, which must touch no application.
    pub async fn holding<T>(
        self: &Arc<Self>,
        namespace: &str,
        meanwhile: impl Future,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        self.tenure(namespace).during(meanwhile, work).await
    }

    /// Takes in a change that the watch has shown.
    pub fn saw(&self, lease: &Lease) {
        if let Some((tenure, _)) = self.tenures().get(&lease.namespace().unwrap_or_default()) {
            tenure.saw(lease);
        }
    }

    /// Lets the next operator start at once. No work may be under way.
    pub async fn resign(&self) {
        let resigning = |(tenure, task): (Arc<Tenure>, JoinHandle<()>)| {
            tenure.end();
            task
        };
        let tasks: Vec<_> = std::mem::take(&mut *self.tenures()).into_values().map(resigning).collect();
        // Those that are left run out.
        let _ = tokio::time::timeout(ATTEMPT, join_all(tasks)).await;
    }

    fn tenure(self: &Arc<Self>, namespace: &str) -> Arc<Tenure> {
        let begin = || {
            let tenure = Arc::new(Tenure::new(self.holder.clone()));
            (tenure.clone(), tokio::spawn(self.clone().keep(namespace.into(), tenure)))
        };
        self.tenures().entry(namespace.into()).or_insert_with(begin).0.clone()
    }

    /// Ends once the namespace has no more work, so that memory doesn't follow the namespaces that have come and gone.
    async fn keep(self: Arc<Self>, namespace: String, tenure: Arc<Tenure>) {
        let mut candidate = Candidate::new(&self.holder, &namespace, &self.name).asking_first();
        while tenure.renew_until_idle(&mut candidate).await {
            let mut tenures = self.tenures();
            // The map has one, and this task the other.
            if Arc::strong_count(&tenure) == 2 {
                // It doesn't resign, as a new tenure may have renewed the Lease by then.
                tenures.remove(&namespace);
                return;
            }
        }
        candidate.resign(tenure.unanswered()).await;
    }

    fn tenures(&self) -> MutexGuard<'_, Tenures> {
        self.tenures.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
