//! All that people, machines and networks do to a rollout.

use std::rc::Rc;

use trueup_api::Journal;
use trueup_plan::{Action, Answer, Budget, Drains, Outcome, Pod, Reason};
use trueup_reconcile::State;

use crate::{
    checks::News,
    cluster::Cluster,
    executor::{Fate, Next, Status},
    world::World,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Disturbance {
    // Edits of a set.
    Roll(&'static str, &'static str),
    /// Of `web`: in the rollout's spec if that owns the count, or else in the set's.
    Scale(u32),
    /// Takes the set off `OnDelete`, or puts it back.
    Obstruct(bool),
    /// The sets are out of sight until the operator has noticed: orphaned and made anew, or left out by the selector.
    Hide,

    // Edits of the rollout.
    Pause(bool),
    Partition(u32),
    MaxUnavailable(u32),
    Surge(bool),
    Guard(bool),
    DropDriver,
    Retry,
    Delete,
    /// It is deleted and made anew, with no status. A finalizer would hold that up.
    Recreate,

    // What befalls a pod.
    /// It fails its probe until it is replaced or all recover.
    Sicken(&'static str),
    /// It crashes until it is replaced or all recover.
    Crash(&'static str),
    Recover,
    /// Somebody else deletes it.
    Lose(&'static str),
    Cordon(&'static str, bool),
    Waive(&'static str),

    // The application and the users' budgets.
    /// A hook answers like this until all are mended.
    Hook(&'static str, Answer),
    Mend,

    // The operator.
    /// The next request fails.
    Fail(Fate),
    Restart,
    /// This many seconds pass, in which nobody acts.
    Delay(i64),
}

impl Disturbance {
    /// Returns whether it changed anything.
    pub fn befall(&self, world: &mut World) -> bool {
        let has_effect = match *self {
            Self::Fail(fate) => return fail(world, fate),
            Self::Hide => hide(world),
            Self::Recreate => recreate(world),
            Self::Restart => {
                world.restart();
                true
            }
            Self::Delay(seconds) => {
                world.cluster.now += jiff::SignedDuration::from_secs(seconds);
                world.expire_cache();
                world.ring_timer();
                true
            }
            // Nobody has to notice that a hook has begun to fail, so a resync comes with it.
            Self::Hook(hook, ref answer) => {
                world.is_due = true;
                world.answers.insert(hook, answer.clone()).as_ref() != Some(answer)
            }
            // No watch tells of this.
            Self::Mend => !std::mem::take(&mut world.answers).is_empty(),
            _ => {
                let is_news = self.edit_rollout(world) || self.edit_cluster(world);
                if is_news {
                    (world.ledger.news, world.is_due) = (News::Unread, true);
                    // A reading that is reused past this is the same as one after which it comes a request later.
                    world.expire_cache();
                }
                is_news
            }
        };
        world.update_ledger();
        has_effect
    }

    fn edit_rollout(&self, world: &mut World) -> bool {
        let before = (world.policy.clone(), world.deleting);
        let policy = &mut world.policy;
        match *self {
            Self::Scale(replicas) => policy.replicas.values_mut().for_each(|count| *count = replicas),
            Self::Partition(partition) => policy.partition = partition,
            Self::MaxUnavailable(pods) => policy.max_unavailable = Budget::Pods(pods),
            Self::Surge(surge) => policy.surge = surge && !policy.replicas.is_empty(),
            Self::Guard(guard) => policy.guard_evictions = guard,
            Self::DropDriver => (policy.driven, policy.verifies, policy.drains) = (false, false, Drains::Nothing),
            _ => {}
        }
        policy.generation += i64::from(*policy != before.0);
        // These come with no new generation.
        match *self {
            Self::Pause(paused) => policy.paused = paused,
            Self::Retry => {
                policy.retry.get_or_insert_default().push('x');
                world.ledger.is_retried = true;
            }
            Self::Delete => world.deleting = true,
            _ => {}
        }
        let is_edited = (&world.policy, world.deleting) != (&before.0, before.1);
        if let Some(pass) = world.pass.as_mut().filter(|_| is_edited) {
            Rc::make_mut(pass).is_overtaken = true;
        }
        is_edited
    }

    fn edit_cluster(&self, world: &mut World) -> bool {
        let cluster = &world.cluster;
        let pod = |name: &str, is_open: &dyn Fn(&Pod) -> bool| {
            cluster.get(name).filter(|pod| !pod.terminating && is_open(pod)).map(|pod| pod.uid.clone())
        };
        match *self {
            Self::Roll(set, revision) if cluster.templates.get(set).is_some_and(|now| *now != revision) => {
                world.change_cluster(|cluster| cluster.set_template(set, revision));
            }
            Self::Scale(replicas)
                if world.policy.replicas.is_empty()
                    && cluster.sets.iter().any(|set| set.name == "web" && set.replicas != replicas) =>
            {
                world.change_cluster(|cluster| cluster.edit("web").replicas = replicas);
            }
            Self::Obstruct(is_on) if is_on != world.obstacle.is_some() => {
                world.obstacle = is_on.then(|| Reason::NotOnDelete { set: "web".into() });
            }
            Self::Sicken(name) if pod(name, &Pod::is_ready).is_some() => {
                world.sicken(name);
                world.change_cluster(|cluster| cluster.report(name));
            }
            Self::Crash(name) if let Some(uid) = pod(name, &|pod| cluster.crashing_since(pod).is_none()) => {
                world.cluster.crashing.insert(uid, world.cluster.now);
                world.change_cluster(|cluster| cluster.report(name));
            }
            Self::Recover if !(cluster.sick.is_empty() && cluster.crashing.is_empty()) => {
                world.cluster.sick.clear();
                world.cluster.crashing.clear();
            }
            Self::Lose(name) if pod(name, &|_| true).is_some() => edit_pod(world, name, |pod| pod.terminating = true),
            Self::Waive(name) if pod(name, &|pod| !pod.waived).is_some() => {
                edit_pod(world, name, |pod| pod.waived = true);
            }
            Self::Cordon(name, is_on)
                if pod(name, &|pod| pod.placement.as_ref().is_some_and(|place| place.cordoned != is_on)).is_some() =>
            {
                edit_pod(world, name, |pod| pod.placement.as_mut().unwrap().cordoned = is_on);
            }
            _ => return false,
        }
        true
    }
}

fn hide(world: &mut World) -> bool {
    if world.pass.is_some() || world.obstacle.is_some() || world.deleting {
        return false;
    }
    (world.ledger.news, world.ledger.has_forgotten) = (News::Unread, true);
    world.obstacle = Some(Reason::SetMissing { set: "web".into() });
    world.request(Fate::Answered);
    while world.pass.is_some() {
        world.request(Fate::Answered);
    }
    (world.obstacle, world.ledger.news, world.is_due) = (None, News::Unread, true);
    true
}

fn recreate(world: &mut World) -> bool {
    if world.has_finalizer || world.deleting {
        return false;
    }
    world.restart();
    let outcome =
        Outcome { state: State::Progressing, degraded: false, journal: Journal::default(), ..world.outcome().clone() };
    world.status = Some(Rc::new(Status::of(&world.read_resource(), outcome)));
    (world.guard, world.ledger.news, world.ledger.has_forgotten) = (None, News::Unread, true);
    true
}

fn edit_pod(world: &mut World, name: &str, edit: impl FnOnce(&mut Pod)) {
    world.change_cluster(|cluster: &mut Cluster| edit(cluster.pod(name).unwrap()));
}

/// A read that fails ends the pass, as a restart does.
fn fail(world: &mut World, fate: Fate) -> bool {
    let can_fail = world.pass.as_ref().is_some_and(|pass| match pass.next {
        Next::Read(_) => false,
        // The application is outwaited only for so long, and a `Delay` can be longer.
        Next::Act(ref action) if fate == Fate::Late => is_removal(action) && world.in_flight.is_none(),
        Next::Act(_) => true,
        Next::Store(_) => fate == Fate::Dropped,
    });
    if can_fail {
        world.request(fate);
    }
    can_fail
}

fn is_removal(action: &Action) -> bool {
    matches!(action, Action::Evict { .. } | Action::Each(_) | Action::Scale { .. })
}
