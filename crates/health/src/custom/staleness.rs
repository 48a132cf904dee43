//! The ways, beside `observedGeneration`, in which a status tells which spec it describes.

use serde_json::Value;

use super::parts::StatusPart;
use super::phrase::words;
use super::testimony::Testimony;
use super::vocabulary::among;
use crate::object::{Field, Object};
use crate::selector::pairs;
use crate::{Judgement, Verdict, freshness};

/// In a field's name, these say that a spec has taken effect.
const IN_EFFECT: &str = "applied deployed reconcile reconciled successful sync synced";

/// These say only that it was seen. With any other word, the generation may be that of something else.
const SEEN: &str = "current generation generations handled info last observed processed resource spec version";

/// Fields that name what runs, each with one that names what should.
const NAMED_PAIRS: [(&str, &str); 5] = [
    ("currentImage", "desiredImage"),
    ("currentPrimary", "targetPrimary"),
    ("currentRevision", "desiredRevision"),
    ("latestReadyRevision", "latestCreatedRevision"),
    ("latestReadyRevisionName", "latestCreatedRevisionName"),
];

/// Each generation of the object that its status claims to describe, as in `lastAppliedGeneration`.
pub(super) fn generations(object: Object<'_>) -> impl Iterator<Item = i64> {
    let observed = freshness::observed_generation(object);
    let is_own = |key: &str| words(key).all(|word| among(IN_EFFECT, word) || among(SEEN, word));
    let (whole, current) = (StatusPart::whole(object), object.generation());
    // The name may be in two steps, as in `generations.reconciled` or `reconcileInfo.generation`.
    let maps = whole.entries().filter(move |(key, value)| value.is_object() && is_own(key));
    let fields = [("", whole.fields)].into_iter().chain(maps).flat_map(move |(outer, fields)| {
        let (counts, in_effect) = (outer == "generations", says_in_effect(outer));
        StatusPart { fields, ..whole }.entries().map(move |(key, value)| (counts, in_effect, key, value))
    });
    let others = fields.filter_map(move |(counts, in_effect, key, value)| {
        let generation = match key {
            _ if counts || key.ends_with("eneration") => value.integer(),
            _ if key.ends_with("ResourceVersion") => generation_before_hash(value.text()),
            _ => None,
        }?;
        let adds_news = observed.is_none() || in_effect || says_in_effect(key);
        (adds_news && is_own(key) && Some(generation) <= current).then_some(generation)
    });
    observed.into_iter().chain(others)
}

/// The generation that one of a controller's pods has seen. An entry that has a name is about some other object.
pub(super) fn generation_of_peer(part: StatusPart<'_>) -> Option<i64> {
    let is_of_another = !part.is_nameless_entry() && part.fields["id"].is_null()
        || ["kind", "replicas"].iter().any(|key| !part.fields[*key].is_null());
    part.fields["observedGeneration"].as_i64().filter(|_| part.is_peer() && !is_of_another)
}

/// The verdict on a status that describes an earlier generation of an object that the spec refers to. An annotation
/// `…/workload-generation` gives the one that `workloadObservedGeneration` should have reached.
pub(super) fn of_referent(object: Object<'_>) -> Option<Judgement> {
    pairs(&object.metadata()["annotations"]).find_map(|(key, wanted)| {
        let referent = key.strip_suffix("-generation")?.rsplit('/').next()?;
        let observed = object.status()[format!("{referent}ObservedGeneration")].integer()?;
        (observed < wanted.parse().ok()?).then(|| {
            let message = format!("the status describes generation {observed} of its {referent}, which is at {wanted}");
            Judgement::progressing(freshness::NOT_OBSERVED, message)
        })
    })
}

/// Objects if the status names a version, an image or a revision that is not the one asked for.
pub(super) fn testify(part: StatusPart<'_>, spec: &Value, testimony: &mut Testimony) {
    let status = part.fields;
    let mut object_to = |running: &str, wanted: &str| {
        let account = || format!("{} is {}, and {wanted} is wanted", part.path_of(running), status[running].text());
        testimony.hear(Verdict::Progressing, || ("NotUpdated".into(), account()));
    };
    for (running, wanted) in NAMED_PAIRS.map(|(running, wanted)| (running, status[wanted].text())) {
        if !wanted.is_empty() && !["", wanted].contains(&status[running].text()) {
            object_to(running, wanted);
        }
    }
    if !part.is_whole() {
        return;
    }
    let versions = [&spec["version"], &status["targetVersion"], &status["desiredVersion"]];
    for (keys, asked) in
        [(["currentVersion", "version"], &versions[..]), (["currentImage", "image"], &[&spec["image"]])]
    {
        let Some(running) = keys.into_iter().find(|key| status[*key].is_string()) else { continue };
        if let Some(wanted) = asked.iter().find(|wanted| are_other_versions(status[running].text(), wanted.text())) {
            object_to(running, wanted.text());
        }
    }
}

/// Whether two versions, or the tags of two images, are plainly different. `8.0` may well mean `8.0.21-12`.
fn are_other_versions(one: &str, other: &str) -> bool {
    fn numbers(text: &str) -> impl Iterator<Item = u64> {
        let tag = text.split('@').next().and_then(|name| name.rsplit([':', '/']).next()).unwrap_or_default();
        let release = tag.trim_start_matches('v').split(['-', '+']).next().filter(|release| release.contains('.'));
        release.unwrap_or_default().split('.').map_while(|number| number.parse().ok())
    }
    numbers(one).zip(numbers(other)).any(|(one, other)| one != other)
}

fn says_in_effect(key: &str) -> bool {
    words(key).any(|word| among(IN_EFFECT, word))
}

/// The 3 of `3-0a1b2c3d…`.
fn generation_before_hash(version: &str) -> Option<i64> {
    version.split_once('-').filter(|(_, hash)| hash.len() >= 8)?.0.parse().ok()
}
