//! From Patroni's record and the volumes that exist to the way back to a primary.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use trueup_reconcile::{Blocker, json, split_pod_name};

use crate::{
    cluster::{Cluster, PROMOTE},
    manifests::members::VOLUME,
    members::Member,
};

/// The holder of a lock that no member may have yet. No pod can have this name.
pub const NOBODY: &str = "(nobody)";
/// On a lock that is reserved: who had it last.
pub const LAST_PRIMARY: &str = "trueup.dev/last-primary";
/// Ten years, in seconds.
pub const RESERVED_TTL: &str = "315360000";

type Annotations = BTreeMap<String, String>;

/// What Patroni has stored of the last primary.
#[derive(Debug)]
pub struct Record {
    /// The database's identifier. It is empty while the first member makes the database.
    pub database: Option<String>,
    pub(super) lock: Lock,
    pub last_primary: Option<String>,
    /// Its synchronous standbys.
    pub standbys: Vec<String>,
    is_synchronous: bool,
    /// Whether a commit waited for only some of the standbys.
    is_quorum: bool,
    /// How far its WAL went when it last renewed the lock, and when that was.
    pub position: Option<u64>,
    renewed: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lock {
    Free,
    Held { until: Timestamp },
    ForMember,
    ForNobody,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Volume {
    /// No member is going to mount it.
    LeftOut,
    /// Its member has not said what it holds.
    Unread,
    Empty,
    At {
        timeline: u64,
        position: u64,
    },
}

impl Volume {
    pub fn of(member: &Member) -> Self {
        match member.says.xlog_location {
            _ if member.has_no_data() => Self::Empty,
            Some(position) if member.runs_as_replica() && !member.is_lost && position > 0 => {
                Self::At { timeline: member.says.timeline, position }
            }
            _ => Self::Unread,
        }
    }
}

/// `is_complete` is whether the volume is known to have every acknowledged commit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way<'a> {
    LeftOut {
        member: &'a str,
        is_complete: bool,
    },
    Await {
        member: &'a str,
        is_complete: bool,
    },
    /// No volume has a commit that this one lacks.
    Promote {
        member: &'a str,
        is_complete: bool,
        position: u64,
    },
    NoData,
}

impl Record {
    /// The member that holds the lock and keeps renewing it.
    pub fn holder(&self, now: Timestamp) -> Option<&str> {
        self.last_primary.as_deref().filter(|_| matches!(self.lock, Lock::Held { until } if until > now))
    }

    pub(super) fn of(config: &Annotations, lock: &Annotations, sync: &Annotations) -> Self {
        let text = |map: &Annotations, key: &str| map.get(key).filter(|text| !text.is_empty()).cloned();
        let renewed: Option<Timestamp> = text(lock, "renewTime").and_then(|time| time.parse().ok());
        let (holder, ttl) = (text(lock, "leader"), text(lock, "ttl").unwrap_or_default());
        let lease = SignedDuration::from_secs(ttl.parse::<u32>().unwrap_or(0).into());
        let state = match (holder.as_deref(), renewed.and_then(|renewed| renewed.checked_add(lease).ok())) {
            (Some(NOBODY), _) => Lock::ForNobody,
            (Some(_), _) if ttl == RESERVED_TTL => Lock::ForMember,
            (Some(_), Some(until)) => Lock::Held { until },
            _ => Lock::Free,
        };
        // A primary that stops cleanly gives up the lock, and only synchronous mode names it elsewhere. The history
        // has a line for each promotion, which ends with who was promoted.
        let history: Vec<Value> =
            text(config, "history").and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let promoted = history.last().and_then(|line| line[4].as_str()).filter(|name| !name.is_empty());
        let holder = if state == Lock::ForNobody { text(lock, LAST_PRIMARY) } else { holder };
        let standbys = text(sync, "sync_standby").unwrap_or_default();
        Self {
            database: config.get("initialize").cloned(),
            lock: state,
            last_primary: holder.or(text(sync, "leader")).or(promoted.map(String::from)),
            standbys: standbys.split_terminator(',').map(String::from).collect(),
            is_synchronous: text(sync, "leader").is_some(),
            is_quorum: text(sync, "quorum").is_some_and(|quorum| quorum != "0"),
            position: text(lock, "optime").and_then(|position| position.parse().ok()),
            renewed,
        }
    }

    pub(super) fn has_database(&self) -> bool {
        self.database.as_ref().is_some_and(|identifier| !identifier.is_empty())
    }

    pub fn tells_of_data(&self) -> bool {
        self.has_database() || matches!(self.lock, Lock::ForMember | Lock::ForNobody)
    }

    /// Whether Patroni, left to itself, elects only a member that has every commit.
    pub(super) fn keeps_commits(&self) -> bool {
        self.has_database() && self.is_synchronous
    }

    pub(super) fn way<'a>(&self, volumes: &'a BTreeMap<String, Volume>) -> Way<'a> {
        let is_primary = |member: &String| self.last_primary.as_ref() == Some(member);
        let is_complete = |member: &String| is_primary(member) || (self.standbys.contains(member) && !self.is_quorum);
        let filled = || volumes.iter().filter(|(_, volume)| **volume != Volume::Empty);
        // Only the primary has the commits that did not wait for a standby.
        let primary_left_out = filled().find(|(member, volume)| is_primary(member) && **volume == Volume::LeftOut);
        let complete = || filled().filter(|(member, _)| is_complete(member)).max_by_key(|(_, volume)| **volume);
        // Failing those, any volume may be the newest, until all have been read.
        let unknown = || filled().filter(|(_, volume)| **volume < Volume::Empty).min_by_key(|(_, volume)| **volume);
        let newest = || filled().max_by_key(|(_, volume)| **volume);
        let Some((member, volume)) = primary_left_out.or_else(complete).or_else(unknown).or_else(newest) else {
            return Way::NoData;
        };
        let is_complete = is_complete(member);
        match *volume {
            Volume::LeftOut => Way::LeftOut { member, is_complete },
            Volume::At { position, .. } => Way::Promote { member, is_complete, position },
            Volume::Unread | Volume::Empty => Way::Await { member, is_complete },
        }
    }

    /// What a promotion gives up, if a primary is known whose last commits may be on no volume.
    pub(super) fn loss(&self, way: &Way<'_>) -> Option<String> {
        let Way::Promote { is_complete: false, position, member } = *way else { return None };
        let primary = self.last_primary.as_ref()?;
        let known = self.position.map(|end| end.saturating_sub(position)).filter(|bytes| *bytes > 0);
        // The time is that of the last report of its position, and not of the first commit that is lost.
        let time = self.renewed.map_or("its last report".into(), |time| format!("{time:.0}"));
        let earlier = known.map_or("maybe some".into(), |bytes| format!("at least {bytes} bytes of WAL"));
        Some(format!(
            "every commit of {primary} that {member} had not received: {earlier} from before {time}, and all since"
        ))
    }

    /// Elections are Patroni's, unless we have kept the lock from it.
    pub(super) fn may_promote_unasked(&self, way: &Way<'_>) -> bool {
        self.lock == Lock::ForNobody && self.loss(way).is_none()
    }

    /// The value of [`PROMOTE`] that accepts this way.
    pub(super) fn consent(&self, way: &Way<'_>) -> Option<String> {
        let Way::Promote { member, position, .. } = way else { return None };
        let offer = json::digest(&json!([position, self.last_primary, self.position, self.renewed]));
        Some(format!("{member}.{}", &offer[..8]))
    }

    pub(super) fn explain(&self, cluster: &Cluster, way: &Way<'_>) -> Blocker {
        let has = |is_complete| if is_complete { "has every commit" } else { "may have the newest commits" };
        let promote = format!(
            "`kubectl annotate -n {} postgresclusters.trueup.dev/{} --overwrite {PROMOTE}={}`",
            cluster.name.namespace,
            cluster.name.name,
            self.consent(way).unwrap_or_default()
        );
        let message = match (*way, self.loss(way)) {
            (Way::LeftOut { member, is_complete }, _) => format!(
                "claim {VOLUME}-{member} {}, and the spec has no member {member}; give instances {} until the \
                 cluster is ready. Deleting the claim would give up whatever only it has",
                has(is_complete),
                set_with(cluster, member)
            ),
            (Way::Await { member, is_complete }, _) => format!(
                "there is no primary until PostgreSQL runs in pod {member}, whose claim {}. Deleting that claim would \
                 give up whatever only it has",
                has(is_complete)
            ),
            (Way::Promote { member, .. }, None) => {
                format!("member {member} has every commit, and is not elected yet; if that lasts, run {promote}")
            }
            (Way::Promote { member, .. }, Some(loss)) => format!(
                "the last primary's data is gone, and no other volume is known to have all its commits. Restore that \
                 volume if you can. Member {member} has the most of what is left, and promoting it gives up {loss}; \
                 to accept that, run {promote}"
            ),
            (Way::NoData, _) => "no volume holds the database any more; restore one. To start empty, delete the \
                                 resource and its claims, and create it again"
                .into(),
        };
        let may_elect = self.lock != Lock::ForNobody && (self.is_quorum || !self.is_synchronous);
        let is_stalled = match way {
            Way::Await { .. } | Way::Promote { is_complete: true, .. } => false,
            Way::LeftOut { .. } | Way::Promote { .. } => !may_elect,
            // The first primary takes the lock a moment after it has made the database.
            Way::NoData => self.last_primary.is_some(),
        };
        let reason = if matches!(way, Way::LeftOut { .. }) { "DataLeftOut" } else { "NoPrimary" };
        Blocker { is_stalled, ..Blocker::wait(reason, message) }
    }
}

/// What the spec needs in order to have this member.
fn set_with(cluster: &Cluster, member: &str) -> String {
    let (set, ordinal) = split_pod_name(member).unwrap_or((member, 0));
    let name = set.strip_prefix(&cluster.child("")).unwrap_or(set);
    format!("a set named {name} with replicas of {} or more", ordinal.saturating_add(1))
}

#[cfg(test)]
mod tests;
