//! Decides which differences mean that a manifest is not in effect, and which a deploy that landed can have too.

use jiff::Timestamp;
use serde_json::Value;

use super::diff::{Diff, Difference};
use super::ownership::{LAST_APPLIED, Manager};
use super::path::Step;
use super::{Manifest, as_stored, defaults, is_secret};
use crate::object::Object;
use crate::{Judgement, Verdict};

/// How a live object stands to its [`Manifest`].
pub struct Comparison<'a> {
    pub(super) manifest: &'a Manifest,
    pub(super) live: Object<'a>,
    pub(super) managers: Vec<Manager<'a>>,
    /// The manager that applies the manifest: the one that owns most of it.
    pub(super) applier: Option<usize>,
    findings: Vec<(Finding, Difference<'a>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    NotApplied,
    /// A leftover that may be a default. Only a dry run can tell.
    Doubtful,
    /// This manager has changed it since, as an autoscaler does.
    Taken(usize),
    /// Admission changes it whenever it is applied.
    Rewritten,
    /// A leftover of this manager's that applying the manifest does not remove.
    Left(usize),
}

/// It may be of a Secret.
impl std::fmt::Debug for Comparison<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_map().entries(self.findings.iter().map(|(finding, it)| (it.path.spelled(it.shown), finding))).finish()
    }
}

impl<'a> Comparison<'a> {
    /// The reason of a judgement on an object that is not as its manifest says.
    pub const NOT_APPLIED: &'static str = "NotApplied";

    pub(super) fn new(manifest: &'a Manifest, live: Object<'a>, dry_runs: &[Value]) -> Self {
        let managers = Manager::all(live);
        let Diff { mut differences, shares, .. } = Diff::of(&manifest.object, live, &managers);
        differences.retain(|_| !manifest.is_encrypted);
        let may_apply =
            |at: usize, it: Manager<'_>| it.is_deployment_tool() || it.applies() || !it.scales() && shares[at] > 0;
        let candidates = managers.iter().enumerate().filter(|(at, it)| may_apply(*at, **it));
        let applier = candidates
            .max_by_key(|(at, it)| (shares[*at], shares[*at] == 0 && it.is_deployment_tool(), it.time(), it.applies()))
            .map(|(at, _)| at);
        let mut comparison = Self { manifest, live, managers, applier, findings: Vec::new() };
        let record = if differences.is_empty() { None } else { comparison.last_applied() };
        let find = |difference| Some((comparison.find(&difference, record.as_ref(), dry_runs)?, difference));
        comparison.findings = differences.into_iter().filter_map(find).collect();
        comparison
    }

    /// Whether the manifest is in effect, as far as the object's fields go.
    pub fn is_applied(&self) -> bool {
        self.first(|finding| finding == Finding::NotApplied).is_none()
    }

    /// When the tool that applies it last changed it.
    pub fn applied_at(&self) -> Option<Timestamp> {
        self.managers[self.applier?].time()
    }

    /// The manifest as a JSON merge patch, if a server-side dry run of that could change the answer.
    pub fn dry_run(&self) -> Option<Value> {
        self.first(|finding| matches!(finding, Finding::NotApplied | Finding::Doubtful))?;
        let mut patch = self.manifest.object.clone();
        // A merge patch replaces a list whole, and removes any other field by a null.
        for (_, leftover) in self.findings.iter().filter(|(_, difference)| difference.wanted.is_null()) {
            if leftover.path.0.iter().all(|step| matches!(step, Step::Field(_))) {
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
        if let Some((_, difference)) = self.first(|finding| finding == Finding::NotApplied) {
            let editor = self.owners(difference).find(|owner| owner.is_person());
            let editor = editor.map(|editor| format!("it was set with {}", editor.name())).unwrap_or_default();
            let not_applied = Judgement::progressing(Self::NOT_APPLIED, self.describe(difference)).noting(editor);
            return not_applied.serving(judgement.available);
        }
        judgement.noting(match self.first(|finding| finding != Finding::Doubtful) {
            Some((Finding::Taken(by), it)) => {
                format!("{} is left to {}", it.path.spelled(it.shown), self.managers[*by].name())
            }
            Some((Finding::Left(by), it)) => {
                format!(
                    "{} is not in the manifest, but is left from {}",
                    it.path.spelled(it.shown),
                    self.managers[*by].name()
                )
            }
            Some((_, it)) if it.live.is_null() => format!("the server drops {}", it.path.spelled(it.shown)),
            Some((_, it)) => format!("the server rewrites {}", it.path.spelled(it.shown)),
            None => String::new(),
        })
    }

    /// What client-side apply was last given, unless another tool has taken the object over since.
    fn last_applied(&self) -> Option<Value> {
        let recorder = self.managers.iter().find(|manager| manager.records())?;
        let record = serde_json::from_str(self.live.annotation(LAST_APPLIED)).ok()?;
        (!recorder.applies() && recorder.time() >= self.applied_at()).then(|| as_stored(record))
    }

    fn find(&self, difference: &Difference<'a>, record: Option<&Value>, dry_runs: &[Value]) -> Option<Finding> {
        let Difference { path, wanted, live, .. } = difference;
        let is_reproduced = dry_runs.iter().any(|result| path.follow(result) == *live);
        if wanted.is_null() {
            let was_tried = dry_runs.iter().any(|result| result["metadata"]["creationTimestamp"].is_string());
            return self.find_leftover(difference, record, was_tried).filter(|_| !is_reproduced);
        }
        let was_sent = record.map(|record| path.follow(record) == *wanted);
        if defaults::is_custom(self.live) && defaults::is_blank(wanted) && live.is_null() {
            // A controller or a webhook that writes the object back through Go's types drops its zeros.
            let is_written_back = (0..self.managers.len()).any(|manager| self.is_controller(manager));
            let is_owned = !difference.owners.is_empty() && !difference.owners.is_atomic;
            if is_reproduced || was_sent.unwrap_or(is_written_back || is_owned || self.manifest.is_known_applied) {
                return None;
            }
        }
        // Argo CD can be told to send a field as it is live, so only kubectl's record is the manifest itself.
        if was_sent == Some(false) && self.managers.iter().any(|it| it.records() && it.name().starts_with("kubectl")) {
            return Some(Finding::NotApplied);
        }
        let is_rewritten = is_reproduced && !self.is_refused(difference) || self.is_rewritten(difference, was_sent);
        Some(
            self.taker(difference)
                .map_or(if is_rewritten { Finding::Rewritten } else { Finding::NotApplied }, Finding::Taken),
        )
    }

    /// Whether the field is known to have been sent. The sender goes on owning what the server changes or drops, while
    /// anybody else who changes it takes it.
    fn is_rewritten(&self, difference: &Difference<'a>, was_sent: Option<bool>) -> bool {
        let Difference { path, live, owners, .. } = difference;
        let is_appliers = owners.managers().any(|owner| Some(owner) == self.applier);
        let is_sent = was_sent == Some(true) && self.owners(difference).any(Manager::records)
            || is_appliers && (self.manifest.is_known_applied || live.is_null() && !owners.is_atomic);
        // A client-side merge of items that share a name can leave the old one in force.
        is_sent && ![self.live.0, &self.manifest.object].iter().any(|object| path.is_ambiguous_in(object))
    }

    /// Server-side apply refuses a field that the server doesn't know, where a dry run only drops it.
    fn is_refused(&self, difference: &Difference<'a>) -> bool {
        difference.live.is_null()
            && difference.owners.is_empty()
            && self.applier.is_some_and(|at| self.managers[at].applies())
    }

    /// The manager that has taken a field over, if that is no reason to wait.
    ///
    /// What a person has set is drift, a count aside. Another image is never what was shipped, whoever set it.
    fn taker(&self, difference: &Difference<'a>) -> Option<usize> {
        let Difference { path, wanted, owners, .. } = difference;
        let is_count = path.field() == "replicas";
        let may_take = |owner: usize| {
            self.is_controller(owner)
                || is_count && Some(owner) != self.applier && !self.managers[owner].is_deployment_tool()
        };
        let is_image = path.field() == "image" && wanted.as_str().is_some_and(|image| !image.trim().is_empty());
        owners.managers().next().filter(|_| self.applier.is_some() && !is_image && owners.managers().all(may_take))
    }

    fn is_controller(&self, position: usize) -> bool {
        let manager = self.managers[position];
        manager.scales() || Some(position) != self.applier && !manager.is_deployment_tool() && !manager.is_person()
    }

    /// Text may be a password, even outside a Secret, so only images, numbers and flags are shown.
    fn describe(&self, difference: &Difference<'a>) -> String {
        let Difference { path, wanted, live, shown, .. } = difference;
        let is_shown =
            |value: &Value| value.is_number() || value.is_boolean() || value.is_string() && path.field() == "image";
        let field = path.spelled(*shown);
        match () {
            () if wanted.is_null() => format!("{field} is set, and the manifest does not have it"),
            () if live.is_null() => format!("{field} is in the manifest, and not in the cluster"),
            () if is_shown(wanted) && is_shown(live) && !is_secret(self.live) => {
                format!("{field} is {live}, and the manifest says {wanted}")
            }
            () => format!("{field} is not what the manifest says"),
        }
    }

    pub(super) fn owners(&self, difference: &Difference<'a>) -> impl Iterator<Item = Manager<'a>> {
        difference.owners.managers().map(|owner| self.managers[owner])
    }

    fn first(&self, test: impl Fn(Finding) -> bool) -> Option<&(Finding, Difference<'a>)> {
        self.findings.iter().find(|(finding, _)| test(*finding))
    }
}
