//! An index on text is sorted by the image's C library or ICU. Under another version it can miss rows and admit
//! duplicates, and PostgreSQL only warns. So such an image is held back, and a cluster that has one is not Ready.

mod image;
mod sql;

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use postgres_protocol::escape::escape_identifier;
use serde_json::json;
use trueup_api::postgres::{Collation, CollationProvider, OnCollationChange};
use trueup_reconcile::{Blocker, json};

pub use self::image::{Trial, refusal};
use self::sql::{Catalog, Survey};
use crate::{
    database::{SqlError, ask, attempt, execute, query},
    flow::{Call, Flow},
    jobs::{Outcome, Progress},
    manifests::job::Job,
    members::Member,
    work::Work,
};

/// Of each library. They change together, and the status must stay small.
const MAX_REMEMBERED: usize = 16;
/// Less than the time between two passes over a cluster at rest, so that none is skipped.
const SURVEY_PERIOD: SignedDuration = SignedDuration::from_mins(4);

#[derive(Default)]
pub struct Sorting {
    pub blocker: Option<Blocker>,
    /// Whether the blocker is a rebuild, which may rightly take hours.
    pub is_reindexing: bool,
}

impl From<Blocker> for Sorting {
    fn from(blocker: Blocker) -> Self {
        Self { blocker: Some(blocker), is_reindexing: false }
    }
}

type Databases = BTreeMap<String, Survey>;

impl Work<'_, '_> {
    /// The members are asked whenever their images or their primary change, and once the pods are in order or alike.
    /// That also finds a tag that has moved, and data that has come from under another library.
    pub fn check_collations(&mut self, are_in_order: bool) -> Flow<Sorting> {
        let (cluster, known) = (self.cluster, &self.cluster.status.ledger.collations);
        self.ledger.collations.reindexing = None;
        self.remember_admission();
        let marked = attempt(self.mark_other_writes())?;
        if cluster.kept_image().is_some() {
            return Ok(self.admit_image()?.into());
        }
        let surveyed = match marked {
            Ok(surveyed) => surveyed,
            Err(why) => return Ok(unchecked(&why)),
        };
        let Some(primary) = self.primary().filter(|_| !cluster.spec.pause) else { return Ok(Sorting::default()) };
        let started = self.members.iter().filter(|member| !member.image_id.is_empty());
        let by_image: BTreeMap<&String, &Member> = started.map(|member| (&member.image_id, member)).collect();
        let key = json::digest(&json!([by_image.keys().collect::<Vec<_>>(), primary.pod.uid, cluster.retry]));
        if known.checked.as_ref() == Some(&key) || (by_image.len() > 1 && !are_in_order) {
            return Ok(Sorting::default());
        }
        if known.reindexing.as_ref() == Some(&key) && cluster.spec.on_collation_change == OnCollationChange::Reindex {
            return self.reindex(key);
        }
        let others: Vec<&Member> = by_image.into_values().filter(|other| other.image_id != primary.image_id).collect();
        Ok(match attempt(self.compare(primary, surveyed, &others, key))? {
            Ok(blocker) => Sorting { blocker, is_reindexing: false },
            Err(why) => unchecked(&why),
        })
    }

    /// No watch tells of a new database or index, and a member can be held only to the collations that we know of.
    pub fn follow_collations(&mut self, surveyed_at: &mut Option<Timestamp>) -> Flow<()> {
        let (cluster, known) = (self.cluster, &self.cluster.status.ledger.collations);
        let is_due = self.now >= *surveyed_at.get_or_insert(self.now) + SURVEY_PERIOD;
        let is_wanted = is_due && cluster.spec.on_collation_change == OnCollationChange::Refuse;
        let Some(primary) = self.primary().filter(|_| is_wanted) else { return Ok(()) };
        if let Ok(databases) = attempt(self.survey(primary))? {
            self.take_stock(primary, &databases);
        }
        // News counts once it is stored.
        if self.ledger.collations.in_use == known.in_use {
            *surveyed_at = Some(self.now);
        }
        Ok(())
    }

    /// A cluster whose indexes are out of order already must still be able to restart and to fail over.
    fn take_stock(&mut self, primary: &Member, databases: &Databases) {
        let known = &mut self.ledger.collations;
        known.in_use = in_use(databases);
        let is_proven = !known.in_use.is_empty() && change(primary, databases).is_none();
        known.proven_image = is_proven.then(|| primary.image_id.clone());
    }

    /// What a primary writes under another library is out of order under either, and PostgreSQL would see nothing
    /// wrong once the old image is back. So each new primary is asked at once, and that is recorded in the data.
    /// Returns its answer, if that still holds.
    fn mark_other_writes(&mut self) -> Result<Option<Databases>, SqlError> {
        let cluster = self.cluster;
        let Some(primary) = self.primary().filter(|primary| !primary.follows_a_repository()) else { return Ok(None) };
        let key = Some(json::digest(&json!([primary.pod.uid, primary.image_id])));
        if cluster.status.ledger.collations.asked == key {
            return Ok(None);
        }
        let databases = self.survey(primary)?;
        for (database, _) in databases.iter().filter(|(_, survey)| survey.has_changed) {
            let mark = || vec![Catalog(cluster.spec.postgres_version).mark_as_mixed()];
            execute(&mut self.store.io, &primary.pod, database, mark)?;
        }
        if change(primary, &databases).is_some() {
            self.ledger.collations.written_under = Some(primary.image.clone());
        }
        self.take_stock(primary, &databases);
        self.ledger.collations.asked = key;
        Ok(databases.values().all(|survey| !survey.has_changed).then_some(databases))
    }

    /// `others` has a member for each image that is not the primary's.
    fn compare(
        &mut self,
        primary: &Member,
        surveyed: Option<Databases>,
        others: &[&Member],
        key: String,
    ) -> Result<Option<Blocker>, SqlError> {
        let (cluster, databases) = (self.cluster, surveyed.map_or_else(|| self.survey(primary), Ok)?);
        let name = format!("-n {} pg/{}", cluster.name.namespace, cluster.name.name);
        let stall =
            |how: String, advice: &str| Ok(Some(Blocker::stall("CollationChanged", format!("{how}. {advice}"))));
        self.take_stock(primary, &databases);
        for other in others {
            let theirs = self.survey(other)?;
            let is_alike = versions(&theirs) == versions(&databases);
            if let Some(how) = change(other, &theirs).or_else(|| change(primary, &databases)).filter(|_| !is_alike) {
                let advice = format!(
                    "The members' images differ under one name: set spec.image to the primary's, {}, or run \
                     `trueup restart {name}`",
                    primary.image_id
                );
                return stall(how, &advice);
            }
        }
        let is_standby = primary.follows_a_repository();
        let Some(how) = change(primary, &databases) else {
            // A template that is left with an old version fails CREATE DATABASE.
            for (database, _) in databases.iter().filter(|(_, survey)| survey.has_changed && !is_standby) {
                let refresh = || vec![Catalog(cluster.spec.postgres_version).refresh()];
                execute(&mut self.store.io, &primary.pod, database, refresh)?;
            }
            self.ledger.collations.checked = Some(key);
            return Ok(None);
        };
        match cluster.spec.on_collation_change {
            _ if is_standby => stall(how, "A standby cluster needs an image with its source's library"),
            OnCollationChange::Refuse => stall(how, "To have them rebuilt, set spec.onCollationChange to Reindex"),
            OnCollationChange::Manual => stall(how, &by_hand(&databases)),
            OnCollationChange::Reindex => {
                self.ledger.collations.reindexing = Some(key);
                Ok(Some(Blocker::wait("Reindexing", how)))
            }
        }
    }

    fn survey(&mut self, member: &Member) -> Result<Databases, SqlError> {
        let (io, pod) = (&mut self.store.io, member.pod.clone());
        let databases: Vec<String> = query(io, &pod, sql::DATABASES)?;
        ask(io, Call::QueryEach { pod, databases, sql: Catalog(self.cluster.spec.postgres_version).survey() })
    }

    /// Once the job has ended, the members are asked again.
    fn reindex(&mut self, key: String) -> Flow<Sorting> {
        let (cluster, catalog) = (self.cluster, Catalog(self.cluster.spec.postgres_version));
        let mut job = Job::new(cluster, "reindex", json!(key), self.image());
        job.keys = Job::OPERATOR_KEYS;
        job.arguments = json!({
            "primary": cluster.host("primary"),
            "databases": sql::DATABASES,
            "affected": catalog.affected(),
            "refresh": catalog.refresh(),
        });
        let (name, harm) = (job.name(cluster), "Until then, they can give wrong answers");
        let blocker = match self.jobs.run(&mut self.store.io, job)? {
            Progress::Running { pod } | Progress::Interrupted { pod } => {
                Blocker::wait("Reindexing", format!("pod {pod} is rebuilding indexes for the new collations. {harm}"))
            }
            Progress::Ended(Outcome { failure: Some(why), is_transient: false, .. }) => {
                let retry = format!("trueup retry -n {} pg/{}", cluster.name.namespace, cluster.name.name);
                let message = format!("indexes were not rebuilt: {why}. Mend that, and run `{retry}`. {harm}");
                Blocker::stall("ReindexFailed", message)
            }
            Progress::Ended(_) => {
                self.jobs.forget(&name);
                return Ok(Blocker::wait("Reindexing", "checking the collations again".into()).into());
            }
        };
        self.ledger.collations.reindexing = Some(key);
        Ok(Sorting { is_reindexing: !blocker.is_stalled, blocker: Some(blocker) })
    }
}

fn unchecked(why: &str) -> Sorting {
    Blocker::wait("CheckingCollations", format!("could not check the collations: {why}")).into()
}

/// What to do in the first database that has a change.
fn by_hand(databases: &Databases) -> String {
    let statements = |(database, survey): (&String, &Survey)| -> Vec<String> {
        let of_default = || format!("ALTER DATABASE {} REFRESH COLLATION VERSION", escape_identifier(database));
        let changed = survey.used.iter().filter(|used| used.recorded.version != used.actual);
        changed
            .map(|used| {
                used.name.as_ref().map_or_else(of_default, |it| format!("ALTER COLLATION {it} REFRESH VERSION"))
            })
            .collect()
    };
    let first = databases.iter().map(statements).find(|statements| !statements.is_empty()).unwrap_or_default();
    format!("Rebuild them there, as REINDEX DATABASE does, and then run `{}`", first.join("; "))
}

fn in_use(databases: &Databases) -> Vec<Collation> {
    let all: BTreeSet<&Collation> = databases.values().flat_map(|it| &it.used).map(|used| &used.recorded).collect();
    let of = |provider| all.iter().filter(move |it| it.provider == provider).take(MAX_REMEMBERED);
    of(CollationProvider::Libc).chain(of(CollationProvider::Icu)).map(|collation| (*collation).clone()).collect()
}

/// What a member's image has of the collations in use.
fn versions(databases: &Databases) -> BTreeSet<(&String, &Option<String>)> {
    databases.values().flat_map(|survey| &survey.used).map(|used| (&used.recorded.locale, &used.actual)).collect()
}

/// The first way in which a member sorts otherwise than the indexes do.
fn change(member: &Member, databases: &Databases) -> Option<String> {
    databases.iter().find_map(|(database, survey)| {
        let how = survey.used.iter().find_map(|used| differs(&used.recorded, used.actual.as_deref()))?;
        Some(format!("in database {database:?}, pod {} {how}", member.pod.name))
    })
}

fn differs(Collation { provider, locale, version }: &Collation, actual: Option<&str>) -> Option<String> {
    let library = if *provider == CollationProvider::Icu { "ICU" } else { "the C library" };
    let [built, has] = [version.as_deref(), actual].map(|version| version.unwrap_or("none"));
    (built != has).then(|| {
        let built = if built == sql::MIXED { "another" } else { built };
        format!(
            "has version {has} of {library}'s collation {locale:?}, so indexes that were built with {built} can give \
             wrong answers"
        )
    })
}
