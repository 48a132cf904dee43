//! The next step in letting a node go: a pure function of the cluster and of the changes recorded so far.

use trueup_plan::{Answer, Purpose};

use super::{
    Mode,
    allocator::{Unrecovered, VERSION_DECIDERS},
    changes::{ALLOCATION, ApiWrite, CLAIMS, DrainChange, EXCLUDE, entries},
    cluster::{SearchCluster, SearchNode, Shard},
    upgrade::{self, ON_A_CLAIM, UpgradeOutlook},
};

const ABANDONS_COPIES: &str = "no other node can take some of its shards yet, for its version or its zone; each has a \
    started copy elsewhere, and is rebuilt from that";

/// A node that is to go.
pub(super) struct Departure<'a> {
    pub cluster: &'a SearchCluster,
    pub node: &'a SearchNode,
    pub keeps_its_data: bool,
    pub outlook: UpgradeOutlook,
    /// Whether the allocator has shown that the copies still on the node cannot move, and may go with it.
    pub abandons_copies: bool,
    /// What the allocator has said of the cluster's inactive shards, if it has any that it should not.
    pub unrecovered: Option<Unrecovered>,
    pub mode: Mode,
    pub purpose: Purpose,
    /// Our claim on the cluster, made or not.
    pub claim: DrainChange,
    /// The changes that are recorded, and so may be made.
    pub recorded: &'a [DrainChange],
}

#[derive(Debug)]
pub(super) enum DrainAction<'a> {
    Record(DrainChange),
    Write(ApiWrite),
    Answer(Answer),
    /// So many shards are left and none is moving. The allocator knows whether these can. If nothing but the
    /// `excuses`, which are names of deciders, holds each of them, the node may go with its copies.
    AskAllocator {
        shards: Vec<&'a Shard>,
        remaining: u64,
        excuses: Vec<&'static str>,
    },
    /// It may go, and recovers faster after a flush.
    Flush,
}

impl<'a> Departure<'a> {
    pub fn next(&self) -> DrainAction<'a> {
        let restarts = self.restarts();
        let refusal = || self.refusal().map(DrainAction::Answer);
        let shards = || if restarts { self.hold_allocation() } else { self.lift_hold().or_else(|| self.migrate()) };
        let done = match (restarts, self.abandons_copies) {
            (true, _) => DrainAction::Flush,
            (false, true) => DrainAction::Answer(Answer::Caution(ABANDONS_COPIES.into())),
            (false, false) => DrainAction::Answer(Answer::Yes),
        };
        self.take_turn().or_else(refusal).or_else(shards).or_else(|| self.give_up_vote()).unwrap_or(done)
    }

    fn make(&self, change: DrainChange) -> DrainAction<'a> {
        if self.recorded.contains(&change) {
            DrainAction::Write(change.making(self.cluster))
        } else {
            DrainAction::Record(change)
        }
    }

    /// Whose turn it is, if we have no claim yet: an earlier tier's, or that of whoever has the cluster.
    pub fn other_holder(&self) -> Option<String> {
        let (has_claim, mut others) = self.claims();
        let ahead = self.outlook.ahead.clone().filter(|_| self.purpose == Purpose::Replace);
        ahead.or_else(|| Some(others.next()?.1)).filter(|_| !has_claim)
    }

    /// Whether we have a claim; and for each other, whether it sorts before ours, and its holder.
    fn claims(&self) -> (bool, impl Iterator<Item = (bool, String)>) {
        let own = if let DrainChange::Claim { key, .. } = &self.claim { key.as_str() } else { "" };
        let claims = || self.cluster.settings.keys_under(CLAIMS);
        let describe = move |(key, holder): (&String, &serde_json::Value)| {
            (key.as_str() < own, format!("{} (setting {key})", holder.as_str().unwrap_or("somebody")))
        };
        (claims().any(|(key, _)| key == own), claims().filter(move |(key, _)| *key != own).map(describe))
    }

    /// Settings have no compare-and-swap, but each claim has its own key. We write ours and go on only once we see it
    /// alone. Of two written at once, the later key yields, unless it saw itself alone and has begun.
    fn take_turn(&self) -> Option<DrainAction<'a>> {
        let (has_claim, mut others) = self.claims();
        let has_gone_on = self.recorded.iter().any(|change| !matches!(change, DrainChange::Claim { .. }));
        match others.next().filter(|_| !has_gone_on) {
            Some((false, _)) if has_claim && !self.shows_a_drain() => {
                Some(DrainAction::Answer(Answer::NotYet { remaining: None }))
            }
            Some((_, holder)) => Some(DrainAction::Answer(Answer::Busy(holder))),
            None => (!has_claim).then(|| self.make(self.claim.clone())),
        }
    }

    /// A user's own setting looks the same. Both claims then yield, and try again.
    fn shows_a_drain(&self) -> bool {
        let excludes = !entries(&self.cluster.settings.in_effect(EXCLUDE).1).is_empty();
        excludes || !self.is_allocation_open() || !self.cluster.votes.excluded.is_empty()
    }

    /// Why no drain could make it safe for this node to go.
    pub fn refusal(&self) -> Option<Answer> {
        self.downgrade().map(Answer::Refused).or_else(|| self.danger().map(Answer::No))
    }

    /// An older version doesn't start on a newer one's data, which a claim keeps even for a pod that leaves. It takes
    /// no shard from a newer node, and doesn't join a cluster that has wholly moved on.
    pub fn downgrade(&self) -> Option<String> {
        let (cluster, node, older) = (self.cluster, self.node, self.outlook.downgrade?);
        let why = if self.keeps_its_data {
            ON_A_CLAIM
        } else if cluster.shards.iter().any(|shard| shard.is_primary() && shard.involves(node)) {
            "cannot take over its shards"
        } else if cluster.nodes.iter().all(|other| other.version.is_newer_than(older)) {
            "cannot join a cluster that has been upgraded"
        } else {
            return None;
        };
        Some(upgrade::refusal(node.version, older, why))
    }

    fn danger(&self) -> Option<String> {
        let Self { cluster, node, .. } = *self;
        let comes_back = self.purpose == Purpose::Replace && self.keeps_its_data;
        let absent = cluster.votes.voters.iter().find(|id| !cluster.has_node(id));
        if self.mode == Mode::Restart && self.purpose == Purpose::Replace && !self.keeps_its_data {
            Some("mode Restart would lose its data, which is not on a persistent volume; use Auto or Migrate".into())
        } else if self.is_only_manager() && !comes_back {
            Some(format!("node {} is the only manager, and the cluster's state would go with it", node.name))
        } else {
            absent
                .filter(|_| self.is_needed_for_quorum())
                .map(|id| format!("the quorum needs it while manager {id} is away"))
        }
    }

    fn is_only_manager(&self) -> bool {
        self.cluster.nodes.iter().all(|other| other.is_electable() == (other.id == self.node.id))
    }

    fn is_needed_for_quorum(&self) -> bool {
        let voters = &self.cluster.votes.voters;
        let staying = voters.iter().filter(|id| **id != self.node.id && self.cluster.has_node(id)).count();
        voters.contains(&self.node.id) && staying * 2 <= voters.len()
    }

    /// A restart may have to become a migration, but never the other way round.
    pub fn restarts(&self) -> bool {
        let is_migrating =
            self.recorded.iter().any(|c| matches!(c, DrainChange::Exclude { id, .. } if *id == self.node.id));
        let is_suitable = match self.mode {
            Mode::Migrate => false,
            Mode::Restart => true,
            Mode::Auto => self.cluster.only_copy_on(self.node).is_none(),
        };
        is_suitable && !is_migrating && self.keeps_its_data && self.purpose == Purpose::Replace
    }

    /// A shard that is lost meanwhile, say with another node, closes the gate, and our hold would keep it closed.
    fn hold_allocation(&self) -> Option<DrainAction<'a>> {
        if let Some(unrecovered) = &self.unrecovered {
            return self.lift_hold().or_else(|| match *unrecovered {
                Unrecovered::UnderWay { remaining } if self.holds().next().is_some() => {
                    Some(DrainAction::Answer(Answer::NotYet { remaining: Some(remaining.into()) }))
                }
                _ => None,
            });
        }
        let (scope, before) = self.cluster.settings.in_effect(ALLOCATION);
        self.is_allocation_open().then(|| self.make(DrainChange::HoldAllocation { scope, before }))
    }

    /// Any other value is at least as strict as our hold.
    fn is_allocation_open(&self) -> bool {
        let (_, set) = self.cluster.settings.in_effect(ALLOCATION);
        let value = self.cluster.settings.or_configured(ALLOCATION, &set);
        value.as_str().is_none_or(|value| value.eq_ignore_ascii_case("all"))
    }

    fn holds(&self) -> impl Iterator<Item = &'a DrainChange> {
        self.recorded.iter().filter(|change| matches!(change, DrainChange::HoldAllocation { .. }))
    }

    /// Our own hold keeps every replica from moving.
    fn lift_hold(&self) -> Option<DrainAction<'a>> {
        self.holds().find_map(|hold| hold.undoing(self.cluster).ok()?).map(DrainAction::Write)
    }

    /// Drained means a member that is excluded and empty, with no unassigned shard that could be its own.
    fn migrate(&self) -> Option<DrainAction<'a>> {
        let Self { cluster, node, .. } = *self;
        let (scope, before) = cluster.settings.in_effect(EXCLUDE);
        if !entries(&before).contains(&node.id.as_str()) {
            return Some(self.make(DrainChange::Exclude { id: node.id.clone(), scope, before }));
        }
        let held: Vec<&Shard> = cluster.shards.iter().filter(|shard| shard.involves(node)).collect();
        let remaining = held.len() as u64;
        if held.iter().any(|shard| shard.state != "STARTED") {
            return Some(DrainAction::Answer(Answer::NotYet { remaining: Some(remaining.into()) }));
        }
        if !held.is_empty() && !self.abandons_copies {
            return Some(match cluster.only_copy_on(node) {
                Some(shard) => DrainAction::AskAllocator { shards: vec![shard], remaining, excuses: Vec::new() },
                None => DrainAction::AskAllocator { shards: held, remaining, excuses: self.excuses() },
            });
        }
        let is_its_own = |shard: &&Shard| shard.could_belong_to(node) && !cluster.has_outgrown(shard, node);
        let shard = cluster.shards.iter().find(is_its_own)?;
        Some(DrainAction::Answer(Answer::No(format!("{} is unassigned, and could be on its disk", shard.label()))))
    }

    /// The deciders that no waiting overcomes, and that going on does. Only upgrading more nodes makes room for a copy
    /// that needs a newer one, and only its replacement for a copy that needs the zone of a zone's only node.
    fn excuses(&self) -> Vec<&'static str> {
        let version = VERSION_DECIDERS.into_iter().filter(|_| self.outlook.is_upgrade_due);
        version.chain((self.purpose == Purpose::Replace).then_some("awareness")).collect()
    }

    /// A lone manager has nobody to hand over to, and takes the cluster down for the length of its restart.
    fn give_up_vote(&self) -> Option<DrainAction<'a>> {
        let (votes, id, leaves) = (&self.cluster.votes, &self.node.id, self.purpose == Purpose::Remove);
        let must = (leaves && votes.voters.contains(id)) || (self.is_needed_for_quorum() && !self.is_only_manager());
        must.then(|| match &votes.excluded[..] {
            [] => self.make(DrainChange::Unvote { id: id.clone(), leaves }),
            excluded if excluded.iter().any(|node| node.node_id == *id) => {
                DrainAction::Answer(Answer::NotYet { remaining: None })
            }
            _ => DrainAction::Answer(Answer::No(
                "it must give up its vote, but the cluster has voting exclusions of others".into(),
            )),
        })
    }
}

#[cfg(test)]
mod tests;
