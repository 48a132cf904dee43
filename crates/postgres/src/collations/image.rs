//! Holding a new image back until it is known to sort as the indexes do.

use kube_core::DynamicObject;
use serde_json::{Value, json};
use trueup_reconcile::{Blocker, Name, json};

use super::differs;
use crate::{
    cluster::Cluster,
    database::attempt,
    flow::Flow,
    jobs::{Outcome, Progress},
    manifests::{ChildKind, job::Job},
    members::Member,
    work::Work,
};

pub enum Trial {
    Passed,
    Pending(String),
    /// It could not be tried, or lacks a locale.
    Failed(String),
    Differs(String),
}

/// How `collations.py` begins to say why a member doesn't start.
const REFUSAL: &str = "trueup: this image is refused, as ";

/// Why a member with the spec's image has stopped itself, if one has.
pub fn refusal(cluster: &Cluster, members: &[Member]) -> Option<Blocker> {
    let (earlier, Name { namespace, name }) = (cluster.proven_image()?, &cluster.name);
    members.iter().filter(|member| member.is_crashing && member.image == cluster.spec.image).find_map(|member| {
        let why = member.last_words.as_ref()?.strip_prefix(REFUSAL)?;
        let message = format!(
            "pod {} refuses its image, whose tag may have moved: {why}. Set spec.image to the earlier one, {earlier}. Or \
             set spec.onCollationChange to Reindex, and run `trueup restart -n {namespace} pg/{name}`",
            member.pod.name
        );
        Some(Blocker::stall("CollationChanged", message))
    })
}

impl Work<'_, '_> {
    /// An image that a set has been given, as under another policy, can no longer be held back. One that the spec has
    /// left is tried anew if it returns.
    pub(super) fn remember_admission(&mut self) {
        let (cluster, passed) = (self.cluster, &mut self.ledger.collations.passed);
        let image = &cluster.spec.image;
        let is_new = cluster.last_image().is_some_and(|last| last != image);
        let has_it = |set: &DynamicObject| set.data["spec"]["template"]["spec"]["containers"][0]["image"] == *image;
        let is_admitted = passed.as_ref() == Some(image) || self.store.all(ChildKind::StatefulSet).any(has_it);
        *passed = (is_new && is_admitted).then(|| image.clone());
    }

    /// Says why the members don't have the spec's image yet.
    pub(super) fn admit_image(&mut self) -> Flow<Blocker> {
        let image = &self.cluster.spec.image;
        let trial = match self.ledger.collations.passed {
            Some(_) => Trial::Passed,
            None => self.try_image(image, &json!(self.cluster.generation))?,
        };
        Ok(match trial {
            Trial::Passed => {
                self.ledger.collations.passed = Some(image.clone());
                Blocker::wait("CheckingImage", format!("image {image} is about to roll out"))
            }
            Trial::Pending(doing) => Blocker::wait("CheckingImage", doing),
            Trial::Failed(why) => Blocker::stall("ImageUnproven", format!("{why}. It is held back")),
            Trial::Differs(how) if self.ledger.collations.proven_image.is_none() => Blocker::stall(
                "CollationChanged",
                format!(
                    "the indexes fit neither the members' image nor the spec's: {how}. It is held back; to have them \
                     rebuilt under it, set spec.onCollationChange to Reindex"
                ),
            ),
            Trial::Differs(how) => Blocker::stall(
                "CollationChanged",
                format!(
                    "{how}. It is held back; to roll it out and rebuild them, set spec.onCollationChange to Reindex"
                ),
            ),
        })
    }

    /// The primary is asked once for each `occasion` which collations are in use. With none, the last answer has to do.
    pub fn try_image(&mut self, image: &str, occasion: &Value) -> Flow<Trial> {
        let (cluster, known) = (self.cluster, &self.cluster.status.ledger.collations);
        let key = json::digest(&json!([image, occasion, cluster.retry]));
        let pending = |more: &str| Trial::Pending(format!("checking that image {image} sorts as the indexes do{more}"));
        if known.listed_for.as_ref() != Some(&key) {
            if let Some(primary) = self.primary() {
                match attempt(self.survey(primary))? {
                    Ok(databases) => self.take_stock(primary, &databases),
                    Err(why) => return Ok(pending(&format!(", but pod {} cannot be asked: {why}", primary.pod.name))),
                }
            }
            self.ledger.collations.listed_for = Some(key);
            return Ok(if self.ledger.collations.in_use.is_empty() { Trial::Passed } else { pending("") });
        }
        if known.in_use.is_empty() {
            return Ok(Trial::Passed);
        }
        let mut job = Job::new(cluster, "collations", json!([key, known.in_use]), image);
        job.arguments = json!({"collations": known.in_use});
        let name = job.name(cluster);
        Ok(match self.jobs.run(&mut self.store.io, job)? {
            Progress::Running { pod } | Progress::Interrupted { pod } => pending(&format!(", in pod {pod}")),
            Progress::Ended(Outcome { is_transient: true, .. }) => {
                self.jobs.forget(&name);
                pending("")
            }
            Progress::Ended(Outcome { failure: Some(why), .. }) => {
                Trial::Failed(format!("the collations of image {image} could not be checked: {why}"))
            }
            Progress::Ended(Outcome { versions, .. }) => {
                let mut pairs = known.in_use.iter().zip(versions);
                let change = pairs.find_map(|(recorded, actual)| differs(recorded, actual.as_deref()));
                change.map_or(Trial::Passed, |how| Trial::Differs(format!("image {image} {how}")))
            }
        })
    }
}
