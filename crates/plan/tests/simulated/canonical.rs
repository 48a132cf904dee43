//! A state's fingerprint, which is the same for states with the same futures.
//!
//! UIDs and resource versions are numbered in order of appearance, since they are only ever compared. Times become
//! ages, and ages stop at the longest that any timer cares about. Structs are taken apart field by field, so that a new
//! field cannot be forgotten.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hasher},
};

use jiff::Timestamp;
use trueup_api::{Attempts, Debt, Journal, Motive, Setback, Soak, Step, Trial, Waiting};
use trueup_plan::{Action, Answer, Budget, Call, Mark, Peer, Placement, Pod, Policy, Set, Snapshot, Turn};

use crate::{
    cache::Cache,
    checks::Ledger,
    cluster::UID_PREFIX,
    executor::{Next, Part, Pass, Status},
    model::{DEADLINE, Model, SOAK},
    world::World,
};

pub fn fingerprint(model: &Model) -> u64 {
    let mut hasher = DefaultHasher::new();
    for world in &model.worlds {
        let mut form = Form { bytes: Vec::with_capacity(1024), names: Vec::new(), now: world.cluster.now };
        form.world(world);
        hasher.write(&form.bytes);
    }
    hasher.finish()
}

struct Form<'a> {
    bytes: Vec<u8>,
    names: Vec<&'a str>,
    now: Timestamp,
}

impl<'a> Form<'a> {
    fn number(&mut self, number: impl TryInto<i8>) {
        let Ok(number) = number.try_into() else { panic!("a count has run away") };
        self.bytes.push(number.cast_unsigned());
    }

    fn flags(&mut self, flags: &[bool]) {
        self.bytes.push(flags.iter().fold(0, |byte, flag| (byte << 1) | u8::from(*flag)));
    }

    fn text(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
        self.bytes.push(0xff);
    }

    fn name(&mut self, name: &'a str) {
        let known = self.names.iter().position(|known| *known == name);
        self.number(known.unwrap_or(self.names.len()));
        self.names.extend(known.is_none().then_some(name));
    }

    /// Text that may quote UIDs.
    fn message(&mut self, mut message: &'a str) {
        while let Some(start) = message.find(UID_PREFIX) {
            let after = message[start + UID_PREFIX.len()..].trim_start_matches(|c: char| c.is_ascii_digit());
            self.text(&message[..start]);
            self.name(&message[start..message.len() - after.len()]);
            message = after;
        }
        self.text(message);
    }

    fn age(&mut self, time: Option<Timestamp>, limit: i64) {
        self.number(time.map_or(i8::MIN.into(), |time| (self.now.as_second() - time.as_second()).min(limit)));
    }

    fn each<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for item in items {
            self.bytes.push(1);
            write(self, item);
        }
        self.bytes.push(0);
    }

    fn texts(&mut self, texts: impl IntoIterator<Item = &'a String>) {
        self.each(texts, |form, text| form.text(text));
    }

    fn counts(&mut self, counts: &BTreeMap<String, u32>) {
        self.each(counts, |form, (set, count)| {
            form.text(set);
            form.number(*count);
        });
    }

    fn world(&mut self, world: &'a World) {
        #[rustfmt::skip]
        let World {
            cluster, guard, obstacle, peers, policy, status, has_finalizer, deleting, answers, drained, changed, pass,
            cache, is_due, wake_at, ledger, removed, readiness, in_flight, members,
            // These are the same throughout a search, or only tell of the last move.
            planner: _, debts: _, dies_after: _, breaches: _, writes: _, listings: _, calls: _, warnings: _, story: _,
        } = world;
        self.sets(&cluster.sets);
        self.each(cluster.templates.values(), |form, template| form.text(template));
        self.each(cluster.pods(), |form, pod| {
            form.flags(&[cluster.sick.contains(&pod.uid), drained.contains(&pod.uid)]);
            form.age(cluster.crashing_since(pod), cluster.grace);
        });
        self.each(members, Self::texts);
        self.each(guard, Self::texts);
        self.each(peers, Self::peer);
        self.policy(policy);
        self.each(status.as_deref(), Self::status);
        self.flags(&[obstacle.is_some(), *has_finalizer, *deleting, *is_due]);
        self.age(*wake_at, 0);
        self.each(answers, |form, (hook, answer)| {
            form.text(hook);
            form.answer(answer);
        });
        self.each(changed, |form, (pod, debt)| form.texts([pod, debt]));
        self.each(cache, |form, Cache { kept, lacks_pods, is_live, stores_stale_status: _ }| {
            form.flags(&[*lacks_pods, *is_live]);
            form.each(kept.as_deref(), Self::sets);
        });
        self.each(in_flight.as_deref(), |form, (_, action)| form.action(action));
        self.ledger(ledger);
        self.texts(removed);
        self.each(readiness, |form, is_ready| form.flags(&[*is_ready]));
        self.each(pass.as_deref(), Self::pass);
    }

    fn ledger(
        &mut self,
        Ledger {
            awaited,
            refuted,
            trials,
            proven,
            proven_by_surplus,
            served,
            is_peer_working,
            has_forgotten,
            is_retried,
            news,
        }: &'a Ledger,
    ) {
        self.texts(awaited);
        self.each(refuted, |form, uid| form.name(uid));
        self.each(trials.values(), |form, (revision, canary)| form.texts([revision, canary]));
        self.texts(proven.values());
        self.texts(proven_by_surplus.iter());
        self.texts(served);
        self.flags(&[*is_peer_working, *has_forgotten, *is_retried]);
        self.number(*news as u8);
    }

    fn status(&mut self, Status { outcome, message, generation, set_generations, is_whole }: &'a Status) {
        self.number(outcome.state as u8);
        self.flags(&[outcome.degraded, *is_whole]);
        self.journal(&outcome.journal);
        self.message(message);
        self.each(set_generations.iter().chain([generation]), |form, generation| form.number(*generation));
    }

    fn pass(&mut self, Pass { seen, next, has_called, is_overtaken }: &'a Pass) {
        #[rustfmt::skip]
        let Snapshot {
            now, read_at, policy, sets, obstacle, peers, journal, deleting, has_finalizer, guard, answers, aged, cached: _,
            guard_has_gaps: _, has_reservations: _,
        } = seen;
        let (kind, position) = match next {
            Next::Read(Part::Resource) => (0, 0),
            Next::Read(Part::Set(position)) => (1, *position),
            Next::Read(Part::Pods(position)) => (2, *position),
            // Which it is follows from the reading.
            Next::Act(_) | Next::Store(_) => (3, 0),
        };
        self.each([kind, position], Self::number);
        if kind == 3 {
            self.age(Some(*now), SOAK + DEADLINE);
            self.now = *now;
            let had_soaked =
                |pod: &Pod| pod.ready_since.is_some_and(|since| since.as_second() + SOAK <= read_at.as_second());
            self.each(sets.iter().flat_map(|set| set.pods.values()), |form, pod| form.flags(&[had_soaked(pod)]));
            self.each(journal.soaking.values().flatten(), |form, soak| form.flags(&[soak.seen_at < *read_at]));
        }
        self.flags(&[*has_called, *is_overtaken, obstacle.is_some(), *deleting, *has_finalizer, *aged]);
        self.policy(policy);
        self.sets(sets);
        self.each(peers, Self::peer);
        self.journal(journal);
        self.each(guard, Self::texts);
        self.each(answers, |form, (action, answer)| {
            form.action(action);
            form.answer(answer);
        });
    }

    fn policy(&mut self, policy: &'a Policy) {
        #[rustfmt::skip]
        let Policy {
            generation, retry, max_unavailable, partition, paused, guard_evictions, replicas, surge, driven, drains,
            verifies,
            relieves: _,
            // No disturbance edits these.
            soak: _, deadline: _, max_attempts: _, preferred_nodes: _, unit: _, membership: _,
        } = policy;
        let (Budget::Pods(budget) | Budget::Percent(budget)) = max_unavailable;
        self.number(*generation);
        self.texts(retry);
        self.each([*budget, *partition, *drains as u32], Self::number);
        self.flags(&[
            *paused,
            *guard_evictions,
            *surge,
            *driven,
            *verifies,
            matches!(max_unavailable, Budget::Pods(_)),
        ]);
        self.counts(replicas);
    }

    fn peer(&mut self, Peer { name: _, turn, stalled }: &Peer) {
        self.flags(&[*turn == Turn::Idle, *turn == Turn::Working, *stalled]);
    }

    fn sets(&mut self, sets: &'a [Set]) {
        self.each(sets, |form, set| {
            form.spec(set);
            form.pods(set);
        });
    }

    fn spec(&mut self, set: &'a Set) {
        #[rustfmt::skip]
        let Set {
            generation, resource_version, revision, replicas,
            name: _, uid: _, first_ordinal: _, ordered: _, min_ready: _, has_volumes: _, pods: _,
        } = set;
        self.number(*generation);
        self.name(resource_version);
        self.texts(revision);
        self.number(*replicas);
    }

    fn pods(&mut self, set: &'a Set) {
        self.each(&set.pods, |form, (ordinal, pod)| {
            form.number(*ordinal);
            form.pod(pod);
        });
    }

    fn pod(&mut self, pod: &'a Pod) {
        #[rustfmt::skip]
        let Pod {
            uid, resource_version, revision, terminating, ready_since, never_ready, started, requested,
            pending_restart, trouble, waived, placement, trial, left_drained, lacks_claim, node_trouble, finalizers,
            // No disturbance sets these.
            other_budget: _, node: _,
            // These follow from the others.
            name: _, available_at: _, outlives_liveness_at: _,
        } = pod;
        let is_fatal = trouble.as_ref().is_some_and(|trouble| trouble.fatal_at.is_some());
        self.name(uid);
        self.name(resource_version);
        self.text(revision);
        self.age(*ready_since, SOAK);
        self.flags(&[*terminating, *never_ready, *started, *requested, *pending_restart, *waived]);
        self.flags(&[
            trouble.is_some(),
            is_fatal,
            *left_drained,
            lacks_claim.is_some(),
            node_trouble.is_some(),
            finalizers.is_empty(),
        ]);
        self.each(trial, Self::trial);
        self.each(placement, |form, Placement { node: _, cordoned, preferred, can_leave, can_reach_preferred }| {
            form.flags(&[*cordoned, *preferred, *can_leave, *can_reach_preferred]);
        });
    }

    fn trial(&mut self, Trial { revision, ordinal, retry, driven: _ }: &'a Trial) {
        self.text(revision);
        self.number(*ordinal);
        self.texts(retry);
    }

    fn journal(&mut self, journal: &'a Journal) {
        let Journal {
            goal,
            retry,
            steps,
            attempts,
            setbacks,
            waiting,
            settled,
            served,
            surged,
            left_drained,
            troubled,
            proven,
            soaking,
            verified,
            guarded,
        } = journal;
        self.text(goal);
        self.texts(retry);
        self.each(steps, Self::step);
        self.each(attempts, |form, Attempts { pod, motive, count }| {
            form.text(pod);
            form.motive(motive);
            form.number(*count);
        });
        self.each(setbacks, |form, Setback { pod: _, uid, count, gave_up }| {
            form.name(uid);
            form.number(*count);
            form.each(gave_up, |form, explanation| form.message(&explanation.message));
        });
        self.each(waiting, |form, Waiting { since, available, behind }| {
            form.age(Some(*since), SOAK + DEADLINE);
            form.number(*available);
            form.texts(behind);
        });
        self.texts(settled);
        self.counts(served);
        self.counts(surged);
        self.each(left_drained.values(), |form, uid| form.name(uid));
        self.each([troubled, proven], |form, sets| {
            form.each(sets, |form, (set, revision)| form.texts([set, revision]));
        });
        self.each(soaking.values().flatten(), |form, Soak { pod, ready_since, seen_at }| {
            form.text(pod);
            form.age(Some(*ready_since), SOAK);
            form.age(Some(*seen_at), SOAK);
        });
        self.text(&format!("{verified:?}"));
        self.flags(&[*guarded]);
    }

    fn step(&mut self, step: &'a Step) {
        #[rustfmt::skip]
        let Step {
            set: _, ordinal: _, pod, uid, motives, standing, phase, since, remaining, debts, unanswered, in_doubt_until,
 held,
        } = step;
        self.text(pod);
        self.name(uid);
        self.flags(&[uid.is_empty(), *unanswered, *held]);
        self.age(*in_doubt_until, 0);
        self.each(motives, Self::motive);
        self.each([*standing as u8, *phase as u8], Self::number);
        self.age(Some(*since), SOAK + DEADLINE);
        self.each(remaining, |form, left| form.text(&left.to_string()));
        self.each(debts, Self::debt);
    }

    fn motive(&mut self, Motive { cause, target }: &Motive) {
        self.number(*cause as u8);
        self.text(target);
    }

    fn debt(&mut self, Debt { driver, undo, record: _ }: &Debt) {
        self.text(driver);
        self.number(*undo as u8);
    }

    fn action(&mut self, action: &'a Action) {
        let (kind, pod) = match action {
            Action::Observe => (0, None),
            Action::CheckBudgets(pod) => (1, Some(pod)),
            Action::Call(Call::Rank) => (2, None),
            Action::Call(Call::Gate { pod, purpose }) => (3 + *purpose as u8, Some(pod)),
            Action::Call(Call::Drain { pod, purpose, debts }) => {
                self.each(debts, Self::debt);
                (5 + *purpose as u8, Some(pod))
            }
            Action::Call(Call::Verify { pod }) => (7, Some(pod)),
            Action::Call(Call::Join { pod }) => (20, Some(pod)),
            Action::Call(Call::Leave { pod }) => (21, Some(pod)),
            Action::Call(Call::Relieve { pod }) => (29, Some(pod)),
            Action::Call(Call::Undo { pod, debt, ending }) => {
                self.debt(debt);
                (8 + *ending as u8, Some(pod))
            }
            Action::Evict { pod, resource_version } => {
                self.name(resource_version);
                (10, Some(pod))
            }
            Action::Recall { set: _, pod, purpose } => (18 + *purpose as u8, Some(pod)),
            Action::Delete { pod, resource_version } => {
                self.name(resource_version);
                (11, Some(pod))
            }
            Action::Scale { set: _, replicas, resource_version } => {
                self.name(resource_version);
                self.number(*replicas);
                (12, None)
            }
            Action::Guard(pods) => {
                self.each(pods, Self::texts);
                (13, None)
            }
            Action::Mark(pod, Mark::Trial(trial)) => {
                self.each(trial, Self::trial);
                (16, Some(pod))
            }
            Action::Mark(pod, Mark::LeftDrained) => (17, Some(pod)),
            Action::Mark(pod, Mark::Lingering(lingers)) => (30 + u8::from(*lingers), Some(pod)),
            Action::Each(_) => unreachable!("only its parts are answered"),
            Action::Finalizer(wanted) => (14 + u8::from(*wanted), None),
        };
        self.number(kind);
        self.each(pod, |form, pod| {
            form.text(&pod.name);
            form.name(&pod.uid);
        });
    }

    fn answer(&mut self, answer: &Answer) {
        match answer {
            Answer::Yes => self.text(""),
            other => self.text(&format!("{other:?}")),
        }
    }
}
