//! What the primary says of the repositories, and what that means.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use trueup_api::{OwnCondition, postgres::RepoStatus};
use trueup_reconcile::{Blocker, Io};

use crate::{
    cluster::Cluster,
    database::{attempt, execute, query},
    flow::Flow,
    members::Member,
};

/// `programs/agent.py` keeps the file, so that no pass waits for a repository.
const READ: &str = "SELECT coalesce((SELECT it FROM CAST(pg_read_file('/tmp/trueup/report.json', 0, 1 << 26, true) AS json) it \
    WHERE (it ->> 'at')::float > extract(epoch FROM now()) - 90), 'null')";
const ASK_FOR_A_LOOK: &str = "COPY (SELECT) TO '/tmp/trueup/asked'";
/// How long a segment may wait to be archived, and a primary may have no report.
const OVERDUE: SignedDuration = SignedDuration::from_mins(2);

/// The annotations of a backup: the lineage of its data, and that WAL from before it is missing.
pub const LINEAGE: &str = "trueup-lineage";
pub const AFTER_GAP: &str = "trueup-after-gap";

/// Its times are in seconds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Archive {
    pub at: f64,
    /// The digest of the settings that it was made with.
    pub settings: String,
    pub site: String,
    pub timeline: Option<u32>,
    /// On the primary's data volume, in bytes.
    pub free: u64,
    waiting_since: Option<f64>,
    pub repos: BTreeMap<String, Repository>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Repository {
    pub problem: Option<Problem>,
    /// Whether a segment has reached it; or, if it is followed, whether its last one has been fetched.
    works: bool,
    /// Oldest first. Absent if it could not be read.
    pub backups: Option<Vec<Backup>>,
    until: Option<i64>,
    /// A segment since the newest backup that is lost for good.
    pub gap: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Problem {
    pub reason: Trouble,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum Trouble {
    RepositoryUnreachable,
    RepositoryUnusable,
    ArchiveTaken,
    ArchivingFails,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Backup {
    pub label: String,
    pub ended: i64,
    /// Whether its WAL leads to the present timeline.
    is_usable: bool,
    annotations: BTreeMap<String, String>,
}

impl Problem {
    fn reason(&self) -> &'static str {
        match self.reason {
            Trouble::RepositoryUnreachable => "RepositoryUnreachable",
            Trouble::RepositoryUnusable => "RepositoryUnusable",
            Trouble::ArchiveTaken => "ArchiveTaken",
            Trouble::ArchivingFails => "ArchivingFails",
        }
    }

    pub fn blocker(&self) -> Blocker {
        let is_stalled = matches!(self.reason, Trouble::RepositoryUnusable | Trouble::ArchiveTaken);
        Blocker { is_stalled, ..Blocker::wait(self.reason(), self.message.clone()) }
    }
}

impl Archive {
    /// Nothing, if the primary has no recent report or doesn't answer.
    pub fn read(io: &mut Io<'_>, primary: &Member) -> Flow<Option<Self>> {
        Ok(attempt(query::<Option<Self>>(io, &primary.pod, READ))?.ok().flatten())
    }

    /// If this fails, the next report only comes later.
    pub fn ask_for_a_look(io: &mut Io<'_>, primary: &Member) -> Flow<()> {
        attempt(execute(io, &primary.pod, "postgres", || vec![ASK_FOR_A_LOOK.into()])).map(drop)
    }

    /// What keeps the repositories in use from being known to work.
    pub fn doubt(&self, cluster: &Cluster) -> Option<Blocker> {
        let own = cluster.spec.own_repos().map(|repo| repo.name.as_str());
        let in_use: Vec<&str> = cluster.spec.followed_repo().map_or_else(|| own.collect(), |name| vec![name]);
        self.doubt_about(cluster, &in_use)
    }

    pub fn doubt_about(&self, cluster: &Cluster, in_use: &[&str]) -> Option<Blocker> {
        let problem = in_use.iter().find_map(|name| self.repos.get(*name)?.problem.as_ref());
        problem.map(Problem::blocker).or_else(|| {
            let name = in_use.iter().find(|name| !self.repos.get(**name).is_some_and(|repo| repo.works))?;
            Some(match cluster.spec.followed_repo() {
                Some(_) => Blocker::wait("CatchingUp", format!("it has yet to replay all that {name} has")),
                None => Blocker::wait("ProvingArchive", format!("no WAL has reached {name} yet")),
            })
        })
    }
}

impl Repository {
    fn usable(&self) -> impl Iterator<Item = &Backup> {
        self.backups.iter().flatten().filter(|backup| backup.is_usable)
    }

    pub fn lists(&self, label: &str) -> bool {
        self.backups.iter().flatten().any(|backup| backup.label == label)
    }

    /// Whether the data of this lineage can be restored from it.
    pub fn covers(&self, lineage: &str) -> bool {
        self.gap.is_none()
            && self.usable().any(|backup| backup.annotations.get(LINEAGE).is_some_and(|it| it == lineage))
    }

    /// What could not be read stays as it was `earlier`.
    pub fn status(&self, earlier: RepoStatus) -> RepoStatus {
        if self.backups.is_none() {
            return earlier;
        }
        let time = |seconds: i64| Timestamp::from_second(seconds).ok();
        let latest = self.usable().last();
        let ended = latest.and_then(|backup| time(backup.ended));
        let after_gap = self.usable().filter(|backup| backup.annotations.contains_key(AFTER_GAP)).last();
        let until = if self.gap.is_some() { None } else { self.until.map_or(earlier.latest_restorable_time, time) };
        RepoStatus {
            backups: self.usable().count().try_into().unwrap_or(u32::MAX),
            latest_backup: latest.map(|backup| backup.label.clone()),
            latest_backup_time: ended,
            earliest_restorable_time: after_gap.or(self.usable().next()).and_then(|backup| time(backup.ended)),
            latest_restorable_time: ended.and(until.max(ended)),
            ..earlier
        }
    }
}

/// `Archiving`, or for a standby cluster `Following`.
pub fn condition(cluster: &Cluster, archive: Option<&Archive>, has_primary: bool, now: Timestamp) -> OwnCondition {
    let is_standby = cluster.spec.followed_repo().is_some();
    let kind = if is_standby { "Following" } else { "Archiving" };
    let condition = |holds: Option<bool>, reason, message: &str| OwnCondition::new(kind, holds, reason, message);
    let earlier = cluster.status.conditions.get(kind);
    let Some(archive) = archive.filter(|archive| !archive.repos.is_empty()) else {
        if cluster.spec.own_repos().next().is_none() && !is_standby {
            return condition(Some(false), "NoRepository", "the repository that it followed is only read; add another");
        }
        let is_overdue = earlier.is_some_and(|it| {
            it.reason == "NoReport" && (it.status == "False" || it.last_transition_time.0 + OVERDUE < now)
        });
        return match (has_primary, is_overdue) {
            (false, _) => condition(None, "NoPrimary", ""),
            (true, false) => condition(None, "NoReport", "the primary has yet to look at the repositories"),
            (true, true) => {
                condition(Some(false), "NoReport", "the primary does not report on its archive; see its log")
            }
        };
    };
    if let Some(problem) = archive.repos.values().find_map(|repo| repo.problem.as_ref()) {
        let effect = if is_standby { "" } else { "; WAL stays on the primary's volume until that is mended" };
        return condition(Some(false), problem.reason(), &format!("{}{effect}", problem.message));
    }
    if archive.waiting_since.is_some_and(|since| archive.at - since > OVERDUE.as_secs_f64()) {
        return condition(Some(false), "ArchivingLags", "WAL has waited for more than two minutes to be archived");
    }
    // A follower is behind for a moment after each segment.
    if archive.doubt(cluster).is_some() && !(is_standby && earlier.is_some_and(|it| it.status == "True")) {
        return condition(None, "Starting", "");
    }
    condition(Some(true), if is_standby { "Replaying" } else { "Archived" }, "")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn window(backups: &[(i64, bool, Value)], gap: Option<&str>) -> [Option<i64>; 2] {
        let backup = |(ended, is_usable, annotations): &(i64, bool, Value)| json!({"label": "b", "ended": ended, "isUsable": is_usable, "annotations": annotations});
        let backups: Vec<Value> = backups.iter().map(backup).collect();
        let repository: Repository = from_value(json!({"backups": backups, "until": 900, "gap": gap})).unwrap();
        let status = repository.status(RepoStatus::default());
        [status.earliest_restorable_time, status.latest_restorable_time].map(|time| time.map(Timestamp::as_second))
    }

    #[test]
    fn the_window_spans_no_gap_and_needs_a_backup() {
        let (plain, after_gap) = (json!({}), json!({AFTER_GAP: "y"}));
        assert_eq!(window(&[], None), [None, None]);
        let backups = [(100, false, plain.clone()), (200, true, plain.clone()), (300, true, plain.clone())];
        assert_eq!(window(&backups, None), [Some(200), Some(900)]);
        assert_eq!(window(&backups, Some("segment")), [Some(200), Some(300)]);
        assert_eq!(
            window(&[(100, true, plain.clone()), (200, true, after_gap), (300, true, plain)], None),
            [Some(200), Some(900)]
        );
    }
}
