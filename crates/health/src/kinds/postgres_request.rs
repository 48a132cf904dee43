//! A PostgresBackup, a PostgresRestore or a PostgresUpgrade. Each runs once, and its spec cannot change.

use super::BuiltInKind;
use super::rollout_status::{reported, unseen_spec};
use crate::Judgement;
use crate::case::Case;
use crate::object::Object;

pub(super) const KINDS: &[BuiltInKind] = &[
    BuiltInKind::new(&["trueup.dev"], "PostgresBackup", judge),
    BuiltInKind::new(&["trueup.dev"], "PostgresRestore", judge),
    BuiltInKind::new(&["trueup.dev"], "PostgresUpgrade", judge),
];

fn judge<'a>(request: Object<'a>, _: Case<'a>) -> Judgement {
    let (ready, stalled) = (request.condition("Ready"), request.condition("Stalled"));
    match ready.reason() {
        "Expired" => Judgement::held("Expired", ready.message()),
        _ => unseen_spec(request, [ready, stalled]).unwrap_or_else(|| reported(request, ready, stalled)),
    }
}
