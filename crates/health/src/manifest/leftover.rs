//! Fields that only the live object has. Most are defaults or other managers' additions, but one that an earlier manifest
//! set shows that this manifest has not been applied.

use serde_json::Value;

use super::comparison::{Comparison, DifferenceKind};
use super::defaults::{self, ValueOrigin};
use super::diff::Difference;

impl<'a> Comparison<'a> {
    /// `record` is what client-side apply was last given. `was_tried` says that a dry run has dropped the field.
    pub(super) fn find_leftover(
        &self,
        it: &Difference<'a>,
        record: Option<&Value>,
        was_tried: bool,
    ) -> Option<DifferenceKind> {
        let (applier, origin) = (self.managers[self.applier?], defaults::origin(it.live, &it.path, self.live));
        let by_origin = match origin {
            ValueOrigin::Server => None,
            ValueOrigin::Unknown if !was_tried => Some(DifferenceKind::Doubtful),
            ValueOrigin::Unknown | ValueOrigin::Author => Some(DifferenceKind::NotApplied),
        };
        if self.owners(it).any(|owner| owner.undoes() && owner.time() >= applier.time()) {
            return by_origin;
        }
        let is_appliers = it.owners.managers().any(|owner| Some(owner) == self.applier);
        let finding = match record.map(|record| it.path.follow(record)) {
            _ if self.manifest.is_known_applied => None,
            Some(sent) if !defaults::is_blank(sent) => Some(DifferenceKind::NotApplied),
            Some(sent) => by_origin.filter(|_| !sent.is_null() && !it.is_stated_blank),
            None if !is_appliers => None,
            None if origin == ValueOrigin::Unknown && defaults::is_blank(it.live) && applier.writes_back() => None,
            // Server-side apply owns just what it was given, and no default.
            None if applier.applies() && !it.owners.is_atomic && !it.is_stated_blank => {
                // But a tool that goes through Go's types sends their zeros too.
                let is_zero = defaults::is_blank(it.live) || matches!(it.path.field(), "protocol" | "targetPort");
                (origin != ValueOrigin::Server || !is_zero).then_some(DifferenceKind::NotApplied)
            }
            // Kubernetes keeps a key that is dropped from `stringData`, so applying the manifest would change nothing.
            None if self.manifest.has_string_data && it.path.parent() == "data" => None,
            None => by_origin,
        };
        // A tool removes only what it has set itself, so what an earlier one set stays.
        let tool = it.owners.managers().find(|owner| self.managers[*owner].is_deployment_tool());
        finding.or(tool.filter(|_| origin == ValueOrigin::Author && !it.is_stated_blank).map(DifferenceKind::Left))
    }
}
