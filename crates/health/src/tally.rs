use crate::Judgement;

/// How far a workload is from what it wants, in pods.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub wanted: i64,
    pub existing: i64,
    pub updated: i64,
    /// Pods that should be on the newest revision and are not. A partition makes this less than `wanted - updated`.
    pub outdated: i64,
    pub ready: i64,
    pub available: i64,
    pub surplus: i64,
    pub terminating: i64,
}

impl Tally {
    /// The less hopeful of two accounts. Counters lag behind pods, and a copy of the pods can lag behind counters.
    pub fn and(self, other: Self) -> Self {
        Self {
            wanted: self.wanted,
            existing: self.existing.min(other.existing),
            updated: self.updated.min(other.updated),
            outdated: self.outdated.max(other.outdated),
            ready: self.ready.min(other.ready),
            available: self.available.min(other.available),
            surplus: self.surplus.max(other.surplus),
            terminating: self.terminating.max(other.terminating),
        }
    }

    /// Whether exactly the wanted pods exist and are available, whatever their revision.
    pub fn is_at_rest(self) -> bool {
        self.available.min(self.ready).min(self.existing) >= self.wanted && self.surplus <= 0 && self.terminating <= 0
    }

    /// Ready or Progressing, as the numbers alone have it.
    pub fn judgement(self) -> Judgement {
        let available = self.available.min(self.ready).min(self.wanted);
        // Whatever the pods show by now, the message says that none is available.
        self.verdict(available).serving((available <= 0).then_some(false))
    }

    fn verdict(self, available: i64) -> Judgement {
        let (wanted, updated) = (self.wanted, self.updated.min(self.wanted));
        if self.is_at_rest() && self.outdated <= 0 {
            return match wanted {
                0 => Judgement::ready("ScaledToZero", "no pods are wanted, and none are left"),
                _ if updated < wanted => Judgement::ready("PartitionComplete", self.summary(updated, available)),
                _ => Judgement::ready("Complete", format!("{wanted} of {} updated and available", pods(wanted))),
            };
        }
        let reason = match () {
            () if self.outdated > 0 && self.existing > self.updated => "Updating",
            () if self.terminating > 0 => "TerminatingPods",
            () if self.existing < wanted => "CreatingPods",
            () if self.surplus > 0 => "SurplusPods",

            () if self.ready >= wanted => "MinReadySeconds",
            () => "PodsNotReady",
        };
        let mut judgement = Judgement::progressing(reason, self.summary(updated, available));
        let warming = self.ready.min(wanted) - available;
        for (count, state) in [
            (warming, "ready but within minReadySeconds"),
            (self.surplus, "surplus"),
            (self.terminating, "terminating"),
        ] {
            if count > 0 {
                judgement = judgement.noting(format!("{count} {state}"));
            }
        }
        judgement
    }

    fn summary(self, updated: i64, available: i64) -> String {
        format!("{updated} of {} updated; {available} available", pods(self.wanted))
    }
}

fn pods(count: i64) -> String {
    if count == 1 { "1 pod".to_owned() } else { format!("{count} pods") }
}
