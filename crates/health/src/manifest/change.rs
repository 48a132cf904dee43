//! Fields whose live value is not the manifest's. A deploy that landed can have them too: admission rewrites some, and
//! controllers take others over.

use serde_json::Value;

use super::comparison::{Comparison, DifferenceKind};
use super::defaults;
use super::diff::Difference;
use super::ownership::FieldManager;

impl<'a> Comparison<'a> {
    /// `record` is what client-side apply was last given.
    pub(super) fn find(
        &self,
        difference: &Difference<'a>,
        record: Option<&Value>,
        dry_runs: &[Value],
    ) -> Option<DifferenceKind> {
        let Difference { path, wanted, live, .. } = difference;
        let is_reproduced = dry_runs.iter().any(|result| path.follow(result) == *live);
        if wanted.is_null() {
            let was_tried = dry_runs.iter().any(|result| result["metadata"]["creationTimestamp"].is_string());
            return self.find_leftover(difference, record, was_tried).filter(|_| !is_reproduced);
        }
        let was_sent = record.map(|record| path.follow(record) == *wanted);
        if defaults::is_custom(self.live) && defaults::is_blank(wanted) && live.is_null() {
            // A controller or a webhook that writes the object back through Go's types drops its zeros.
            let is_written_back = (0..self.managers.len()).any(|manager| self.is_controller(manager))
                || self.owners(difference).any(FieldManager::writes_back);
            let is_owned = !difference.owners.is_empty() && !difference.owners.is_atomic;
            if is_reproduced || was_sent.unwrap_or(is_written_back || is_owned || self.manifest.is_known_applied) {
                return None;
            }
        }
        // Argo CD can be told to send a field as it is live, so only kubectl's record is the manifest itself.
        if was_sent == Some(false) && self.managers.iter().any(|it| it.records() && it.name().starts_with("kubectl")) {
            return Some(DifferenceKind::NotApplied);
        }
        let is_sent = was_sent == Some(true) || self.manifest.is_known_applied;
        let is_rewritten = is_reproduced && !self.is_refused(difference) || self.is_rewritten(difference, was_sent);
        Some(match self.taker(difference, is_sent) {
            Some(taker) => DifferenceKind::Taken(taker),
            None if self.is_scaled(difference, is_sent) => DifferenceKind::Scaled,
            None if is_rewritten || self.is_tracking_label(difference) => DifferenceKind::Rewritten,
            None => DifferenceKind::NotApplied,
        })
    }

    /// Once a count has been scaled to 0, Kubernetes records no owner of it again. Nor does it of the default, 1.
    fn is_scaled(&self, Difference { path, live, owners, .. }: &Difference<'a>, is_sent: bool) -> bool {
        let is_unowned = owners.is_empty() && self.applier.is_some() && path.spelled(3) == "spec.replicas";
        is_unowned && live.as_i64().is_some_and(|count| count > 1 || count == 1 && is_sent)
    }

    /// Argo CD can put its application's name in place of the manifest's own.
    fn is_tracking_label(&self, difference: &Difference<'a>) -> bool {
        difference.path.spelled(4) == "metadata.labels[app.kubernetes.io/instance]"
            && self.owners(difference).any(|owner| owner.name().starts_with("argocd"))
    }

    /// Whether the field is known to have been sent. The sender goes on owning what the server changes or drops, while
    /// anybody else who changes it takes it.
    fn is_rewritten(&self, difference: &Difference<'a>, was_sent: Option<bool>) -> bool {
        let Difference { path, live, owners, .. } = difference;
        let is_appliers = owners.managers().any(|owner| Some(owner) == self.applier);
        // Server-side apply also owns a field that it sent empty, which is absent too.
        let is_dropped = live.is_null()
            && !owners.is_atomic
            && (defaults::is_behind_a_feature_gate(path) || !self.owners(difference).any(FieldManager::applies));
        let is_sent = was_sent == Some(true) && self.owners(difference).any(FieldManager::records)
            || is_appliers && (self.manifest.is_known_applied || is_dropped);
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
    /// What a person has set is drift, a count aside. Another image is never what was shipped, whoever set it. And a
    /// controller takes a whole list just by writing it back, so that is no sign that this list was ever sent.
    fn taker(&self, difference: &Difference<'a>, is_sent: bool) -> Option<usize> {
        let Difference { path, wanted, owners, .. } = difference;
        let is_count = path.field() == "replicas";
        let may_take = |owner: usize| {
            self.is_controller(owner)
                || is_count && Some(owner) != self.applier && !self.managers[owner].is_deployment_tool()
        };
        let is_image = path.field() == "image" && wanted.as_str().is_some_and(|image| !image.trim().is_empty());
        let is_takeable = self.applier.is_some() && !is_image && (is_sent || !owners.is_atomic);
        owners.managers().next().filter(|_| is_takeable && owners.managers().all(may_take))
    }

    fn is_controller(&self, position: usize) -> bool {
        let manager = self.managers[position];
        manager.scales() || Some(position) != self.applier && !manager.is_deployment_tool() && !manager.is_person()
    }
}
