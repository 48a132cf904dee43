//! A StatefulSet, with the rollout that claims it, if there is one.

use jiff::Timestamp;

use super::Kind;
use super::account::Account;
use super::stateful_rollout::{self, COUNT, has_unapplied_spec, judge_part};
use super::stateful_set::{self, Replacer};
use crate::judge::Case;
use crate::object::Object;
use crate::{Cause, Grace, Judgement, Related, Trouble, Verdict, freshness};

pub(super) const KINDS: &[Kind] = &[Kind::new(&["apps"], "StatefulSet", judge).reading(&[
    Related::Pod,
    Related::Event,
    Related::StatefulRollout,
    Related::ElasticsearchDataSet,
    Related::PostgresCluster,
    Related::StatefulSet,
])];

fn judge<'a>(set: Object<'a>, case: Case<'a>) -> Judgement {
    let mut rollouts = case.index().rollouts_claiming(set).into_iter().filter(|rollout| !rollout.is_terminating());
    let Some(rollout) = rollouts.next() else { return stateful_set::judge(set, Replacer::of(set), case) };
    let read = || Account::of(rollout, &case.index().sets_claimed_by(rollout), case);
    let account = case.evidence.memos().accounts.get(rollout, |_| true, read);
    let mut own = judge_part(set, rollout, &account, case);
    if own.reason == freshness::NOT_OBSERVED {
        return own;
    }
    if let Some((reason, why)) = unmanageable(set, rollout, rollouts.next()) {
        // It comes first, as a long message is cut at its end.
        let message = format!("{why}; {}", own.message);
        return Judgement { message, ..own.overruled(Verdict::Failed, reason) };
    }
    if own.verdict == Verdict::Failed && has_unapplied_spec(rollout) {
        own.verdict = Verdict::Progressing;
    }
    if !matches!(own.verdict, Verdict::Ready | Verdict::Progressing) {
        return own;
    }

    let mut word = account.word_on(rollout, set);
    if word.verdict == Verdict::Failed && Trouble::is_reason(&word.reason) && !own.pods.is_empty() {
        // By the caller's grace no pod of this set has failed, though one of another set may have.
        let is_at_hand = case.index().named(Related::StatefulSet, set.namespace(), set.name()).is_some();
        let has_others = account.sets > usize::from(is_at_hand);
        word = if has_others { Outlook::on(rollout, case) } else { Judgement::progressing(word.reason, word.message) };
    }
    if word.verdict == Verdict::Ready { own } else { following(own, &word, rollout) }
}

/// Why no rollout can manage the set, where the specs alone show it. That holds whether or not an operator runs.
fn unmanageable(set: Object<'_>, rollout: Object<'_>, rival: Option<Object<'_>>) -> Option<(&'static str, String)> {
    let (kind, name) = (rollout.kind(), rollout.name());
    if let Some(rival) = rival.map(Object::name) {
        let why = format!(
            "{kind} {name} and StatefulRollout {rival} both claim it, so neither rolls it: keep one claim, \
             as with `trueup release sro/{rival}`"
        );
        return Some(("Contested", why));
    }
    // An owner puts the strategy back by itself.
    (Replacer::of(set) != Replacer::Nobody && !rollout.rolls_its_own_sets()).then(|| {
        let why = format!(
            "{kind} {name} cannot manage it, as its strategy is not OnDelete: run `trueup adopt sts/{}`, \
             or `trueup release sro/{name}` to leave it to Kubernetes",
            set.name()
        );
        ("NotOnDelete", why)
    })
}

/// A set's own judgement, held back by a rollout that is not Ready.
fn following(own: Judgement, word: &Judgement, rollout: Object<'_>) -> Judgement {
    let keeps_reason = word.verdict == Verdict::Progressing && Trouble::is_reason(&own.reason);
    let mut judgement = if keeps_reason { own } else { own.overruled(word.verdict, &word.reason) };
    judgement.recheck(word.recheck_at);
    judgement.freshness_unproven |= word.freshness_unproven;
    let news = without_count(&word.message);
    if is_already_told(&judgement, &word.reason, news) {
        return judgement;
    }
    judgement.causes.push(Cause::new(rollout, &word.reason, news));
    judgement.noting(format!("{} {}: {news}", rollout.kind(), rollout.name()))
}

/// The verdict on a rollout as a whole, kept for its other sets until time could change it.
#[derive(Debug)]
pub(crate) struct Outlook {
    judgement: Judgement,
    grace: Grace,
    since: Timestamp,
}

impl Outlook {
    fn on<'a>(rollout: Object<'a>, case: Case<'a>) -> Judgement {
        let holds = |earlier: &Self| {
            earlier.grace == *case.grace
                && earlier.since <= case.now
                && earlier.judgement.recheck_at.is_none_or(|at| case.now < at)
        };
        let judge = || {
            let judgement =
                Judgement { pods: Vec::new(), causes: Vec::new(), ..stateful_rollout::judge(rollout, case) };
            Self { judgement, grace: case.grace.clone(), since: case.now }
        };
        case.evidence.memos().outlooks.get(rollout, holds, judge).judgement.clone()
    }
}

/// A set's message has a count of its own.
fn without_count(message: &str) -> &str {
    let is_count = |text: &str| text.split(" of ").all(|number| number.parse::<u32>().is_ok());
    message.split_once(COUNT).filter(|(count, _)| is_count(count)).map_or(message, |(_, rest)| rest)
}

/// Whether the operator only reports the state of a pod that the set's own message tells of.
fn is_already_told(own: &Judgement, reason: &str, news: &str) -> bool {
    let about_pod = match reason {
        // Not "no progress for ...", which is news.
        "WaitingForPod" | "Degraded" => news.strip_prefix("pod "),
        _ if Trouble::is_reason(reason) => news.split_once("pod ").map(|(_, rest)| rest),
        _ => None,
    };
    let pod = about_pod.and_then(|rest| rest.split([' ', ':']).next());
    pod.is_some_and(|pod| own.message.split([' ', ':', ';']).any(|word| word == pod))
}
