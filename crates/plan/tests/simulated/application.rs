//! The application, as a driver reports it.

use trueup_api::{Debt, Undo};
use trueup_plan::{Answer, Call, Drains, Pod, PodRef};

use crate::{
    executor::Fate,
    world::{World, no},
};

impl World {
    pub fn call(&mut self, call: &Call, fate: Fate) -> Answer {
        match call {
            Call::Rank => self.answers.get("rank").cloned().unwrap_or(Answer::Yes),
            Call::Gate { pod, .. } => self.hook("gate", pod),
            Call::Verify { pod } => {
                let answer = self.hook("verify", pod);
                if answer == Answer::Yes {
                    self.ledger.awaited.remove(&pod.name);
                } else if self.is_there(pod) && self.cluster.get(&pod.name).is_some_and(Pod::is_ready) {
                    self.ledger.refuted.insert(pod.uid.clone());
                }
                self.ledger.refuted.retain(|uid| *uid != pod.uid || answer != Answer::Yes);
                answer
            }
            Call::Drain { pod, debts, .. } => match self.debts.get(debts.len()) {
                Some(undo) => Answer::Owe(Debt {
                    driver: debts.len().to_string(),
                    undo: *undo,
                    record: std::iter::empty().collect(),
                }),
                None => self.drain(pod, debts, fate),
            },
            Call::Undo { pod, debt, .. } => self.undo(pod, debt),
            Call::Join { pod } => self.change_members("join", pod),
            Call::Relieve { pod } => self.hook("relieve", pod),
            Call::Leave { pod } => self.change_members("leave", pod),
        }
    }

    /// The call goes to the leader, and so works whatever has become of the pod.
    fn change_members(&mut self, change: &str, pod: &PodRef) -> Answer {
        self.calls.push(format!("{change} {}", pod.name));
        let answer = self.answer(change, &pod.name);
        if let Some(members) = self.members.as_mut().filter(|_| answer == Answer::Yes) {
            members.remove(&pod.name);
            members.extend((change == "join").then(|| pod.name.clone()));
        }
        answer
    }

    /// What a hook says of the pod that now has this name.
    pub fn answer(&self, hook: &str, pod: &str) -> Answer {
        // A change that outlives its pod is undone elsewhere.
        let goes_to_pod = match hook {
            "undo" => self.debts.contains(&Undo::WhilePodLives),
            _ => !matches!(hook, "join" | "leave"),
        };
        if hook == "verify" && self.is_outsider(pod) {
            return Answer::Outsider("it is not a member".into());
        }
        if goes_to_pod && self.cluster.get(pod).is_some_and(|live| live.trouble.is_some()) {
            return Answer::Failed("connection refused".into());
        }
        let scripted = |who: &str| self.answers.iter().find(|(key, _)| key.split_once(' ') == Some((hook, who)));
        // A database's member has joined before its probe passes.
        let has_joined = |live: &Pod| live.is_ready() || self.policy.drains == Drains::Members;
        match (self.cluster.get(pod).filter(|_| hook == "verify"), scripted(pod).or_else(|| scripted("*"))) {
            (Some(live), _) if live.revision == "unverified" => no(),
            (_, Some((_, answer))) => answer.clone(),
            (Some(live), None) if !has_joined(live) => no(),
            _ => Answer::Yes,
        }
    }

    fn is_there(&self, pod: &PodRef) -> bool {
        self.cluster.get(&pod.name).is_some_and(|live| live.uid == pod.uid && !live.terminating)
    }

    fn hook(&mut self, hook: &str, pod: &PodRef) -> Answer {
        if !self.is_there(pod) {
            return Answer::Failed("the pod is gone".into());
        }
        self.calls.push(format!("{hook} {}", pod.name));
        self.answer(hook, &pod.name)
    }

    /// Whatever it answers, it may have begun.
    fn drain(&mut self, pod: &PodRef, debts: &[Debt], fate: Fate) -> Answer {
        let answer = self.hook("drain", pod);
        if !self.is_there(pod) {
            return answer;
        }
        if answer == Answer::Restarted {
            // Whatever made it restart, and go first, is over.
            self.answers.clear();
            self.change_cluster(|cluster| cluster.pod(&pod.name).unwrap().pending_restart = false);
            return answer;
        }
        let is_cut_short = fate != Fate::Answered || answer != Answer::Yes;
        for Debt { driver, undo, .. } in debts {
            if *undo == Undo::Always || (*undo == Undo::AtOnce && is_cut_short) {
                self.changed.insert((pod.name.clone(), driver.clone()));
            }
            if matches!(undo, Undo::Always | Undo::WhilePodLives | Undo::Impossible) {
                self.drained.insert(pod.uid.clone());
            }
        }
        answer
    }

    fn undo(&mut self, pod: &PodRef, debt: &Debt) -> Answer {
        if debt.undo == Undo::WhilePodLives && !self.is_there(pod) {
            return Answer::Yes;
        }
        self.calls.push(format!("undo {}", pod.name));
        let answer = self.answer("undo", &pod.name);
        if answer == Answer::Yes {
            self.changed.remove(&(pod.name.clone(), debt.driver.clone()));
            if let Some(live) = self.cluster.get(&pod.name).filter(|_| debt.undo != Undo::AtOnce) {
                self.drained.remove(&live.uid);
            }
        }
        answer
    }
}
