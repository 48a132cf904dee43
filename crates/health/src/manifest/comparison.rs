//! Decides which differences mean that a manifest is not in effect, and which a deploy that landed can have too.
//!
//! The server adds defaults, admission rewrites fields and autoscalers take them over, so a plain diff would never call
//! a manifest applied. `managedFields` tell who wrote a field, and a server-side dry run what admission does to it.

use jiff::Timestamp;
use serde_json::Value;

use super::diff::{Diff, Difference};
use super::ownership::{FieldManager, LAST_APPLIED, applier};
use super::path::PathSegment;
use super::{Manifest, as_stored, defaults, is_secret};
use crate::judge::tidy;
use crate::object::Object;
use crate::{Judgement, Verdict};

/// How a live object stands to its [`Manifest`].
pub struct Comparison<'a> {
    pub(super) manifest: &'a Manifest,
    pub(super) live: Object<'a>,
    pub(super) managers: Vec<FieldManager<'a>>,
    /// The manager that applies the manifest.
    pub(super) applier: Option<usize>,
    findings: Vec<(DifferenceKind, Difference<'a>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DifferenceKind {
    NotApplied,
    /// A leftover that may be a default. Only a dry run can tell.
    Doubtful,
    /// This manager has changed it since, as an autoscaler does.
    Taken(usize),
    /// A count that has been scaled since, by nobody on record.
    Scaled,
    /// Admission changes it whenever it is applied.
    Rewritten,
    /// A leftover of this manager's that applying the manifest does not remove.
    Left(usize),
}

/// Shows no values, since the object may be a Secret.
impl std::fmt::Debug for Comparison<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.findings.iter().map(|(finding, it)| (it.path.spelled(it.shown), finding))).finish()
    }
}

impl<'a> Comparison<'a> {
    /// The reason of a judgement on an object that is not as its manifest says.
    pub const NOT_APPLIED: &'static str = "NotApplied";

    pub(super) fn new(manifest: &'a Manifest, live: Object<'a>, dry_runs: &[Value]) -> Self {
        let managers = FieldManager::all(live);
        let Diff { mut differences, shares, .. } = Diff::of(&manifest.object, live, &managers);
        // An adopted set is kept OnDelete, whatever its manifest says.
        let is_adopted = live.label("trueup.dev/adopted") == "true" && live.is_on_delete();
        let is_kept = |it: &Difference<'_>| is_adopted && it.path.spelled(2).starts_with("spec.updateStrategy");
        differences.retain(|difference| !manifest.is_encrypted && !is_kept(difference));
        let applier = applier(&managers, &shares, defaults::is_custom(live));
        let mut comparison = Self { manifest, live, managers, applier, findings: Vec::new() };
        let record = if differences.is_empty() { None } else { comparison.last_applied() };
        let find = |difference| Some((comparison.find(&difference, record.as_ref(), dry_runs)?, difference));
        comparison.findings = differences.into_iter().filter_map(find).collect();
        comparison
    }

    /// Whether the manifest is in effect, as far as the object's fields go.
    pub fn is_applied(&self) -> bool {
        self.first(|finding| finding == DifferenceKind::NotApplied).is_none()
    }

    /// When the tool that applies it last changed it.
    pub fn applied_at(&self) -> Option<Timestamp> {
        self.managers[self.applier?].time()
    }

    /// The manifest as a JSON merge patch, if a server-side dry run of that could change the answer.
    pub fn dry_run(&self) -> Option<Value> {
        self.first(|finding| matches!(finding, DifferenceKind::NotApplied | DifferenceKind::Doubtful))?;
        let mut patch = self.manifest.object.clone();
        // A merge patch replaces a list whole, and removes any other field by a null.
        for (_, leftover) in self.findings.iter().filter(|(_, difference)| difference.wanted.is_null()) {
            if leftover.path.0.iter().all(|step| matches!(step, PathSegment::Field(_))) {
                let field = leftover
                    .path
                    .names()
                    .try_fold(&mut patch, |map, name| (map.is_object() || map.is_null()).then(|| &mut map[name]));
                field.map(Value::take);
            }
        }
        Some(patch)
    }

    /// Puts this into the judgement on the live object. How an earlier spec fares says nothing about the manifest.
    pub fn amend(&self, judgement: Judgement) -> Judgement {
        if judgement.verdict == Verdict::Terminating {
            return judgement;
        }
        if let Some((_, difference)) = self.first(|finding| finding == DifferenceKind::NotApplied) {
            let editor = self.owners(difference).find(|owner| owner.is_person());
            let editor = editor.map(|editor| format!("it was set with {}", editor.name())).unwrap_or_default();
            let not_applied = Judgement::progressing(Self::NOT_APPLIED, self.describe(difference)).noting(editor);
            return tidy(not_applied.serving(judgement.available));
        }
        let excused = self.first(|finding| finding != DifferenceKind::Doubtful);
        tidy(judgement.noting(excused.map(|(finding, it)| self.excuse(*finding, it)).unwrap_or_default()))
    }

    fn excuse(&self, finding: DifferenceKind, difference: &Difference<'a>) -> String {
        let field = difference.path.spelled(difference.shown);
        match finding {
            DifferenceKind::Taken(by) => format!("{field} is left to {}", self.managers[by].name()),
            DifferenceKind::Left(by) => {
                format!("{field} is not in the manifest, but is left from {}", self.managers[by].name())
            }
            DifferenceKind::Scaled => format!("{field} has been scaled"),
            _ if difference.live.is_null() => format!("the server drops {field}"),
            _ => format!("the server rewrites {field}"),
        }
    }

    /// What client-side apply was last given, unless another tool has taken the object over since.
    fn last_applied(&self) -> Option<Value> {
        let recorder = self.managers.iter().find(|manager| manager.records())?;
        let record = serde_json::from_str(self.live.annotation(LAST_APPLIED)).ok()?;
        (!recorder.applies() && recorder.time() >= self.applied_at()).then(|| as_stored(record))
    }

    /// Text may be a password, even outside a Secret, so only images, types, numbers and flags are shown.
    fn describe(&self, difference: &Difference<'a>) -> String {
        let Difference { path, wanted, live, shown, .. } = difference;
        let is_shown = |value: &Value| {
            value.is_number() || value.is_boolean() || value.is_string() && matches!(path.field(), "image" | "type")
        };
        let field = path.spelled(*shown);
        match () {
            () if wanted.is_null() => format!("{field} is set, and the manifest does not have it"),
            () if live.is_null() => format!("{field} is in the manifest, and not in the cluster"),
            () if field == "spec.replicas" && **live == 0 && difference.owners.is_empty() => {
                format!(
                    "it was scaled to 0, and the manifest says {wanted}; leave out `replicas` if an autoscaler does that"
                )
            }
            () if is_shown(wanted) && is_shown(live) && !is_secret(self.live) => {
                format!("{field} is {live}, and the manifest says {wanted}")
            }
            () => format!("{field} is not what the manifest says"),
        }
    }

    pub(super) fn owners(&self, difference: &Difference<'a>) -> impl Iterator<Item = FieldManager<'a>> {
        difference.owners.managers().map(|owner| self.managers[owner])
    }

    fn first(&self, test: impl Fn(DifferenceKind) -> bool) -> Option<&(DifferenceKind, Difference<'a>)> {
        self.findings.iter().find(|(finding, _)| test(*finding))
    }
}
