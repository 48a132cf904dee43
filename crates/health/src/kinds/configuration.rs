//! ConfigMap and Secret, and the pods that started before one was last written.
//!
//! Such pods leave the object Ready. The only time on record is that of each field manager's last write, which moves
//! for a label as it does for the data, and an application may reload its files.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use serde_json::{Map, Value};

use super::consumers::{Consumer, Consumers};
use super::{BuiltInKind, exists};
use crate::Judgement;
use crate::case::Case;
use crate::object::{Field, Object};

pub(super) const KINDS: &[BuiltInKind] =
    &[BuiltInKind::new(&[""], "ConfigMap", judge), BuiltInKind::new(&[""], "Secret", judge)];

/// Whether it is a ConfigMap or a Secret that shows when its data was written.
pub(crate) fn has_dated_data(object: Object<'_>) -> bool {
    matches!(object.kind(), "ConfigMap" | "Secret") && object.group().is_empty() && writes(object).next().is_some()
}

fn judge<'a>(object: Object<'a>, case: Case<'a>) -> Judgement {
    // By key, and under `None` for any key.
    let mut written: HashMap<Option<&str>, Timestamp> = HashMap::new();
    for (key, time) in writes(object).flat_map(|(key, time)| [(Some(key), time), (None, time)]) {
        written.entry(key).and_modify(|latest| *latest = time.max(*latest)).or_insert(time);
    }
    if written.is_empty() {
        return exists();
    }
    let consumers = case.evidence.memos().get(None, |_| true, || Consumers::among(case.index()));
    let is_behind =
        |consumer: &&Consumer| written.get(&consumer.key.as_deref()).is_some_and(|time| consumer.started < *time);
    let (frozen, mounted): (Vec<_>, Vec<_>) =
        consumers.of(object).iter().filter(is_behind).partition(|it| it.is_frozen);
    let (behind, so) = if frozen.is_empty() {
        (mounted, "if its data changed and the application does not reload its files")
    } else {
        (frozen, "a variable or a subPath is read only at the start, so if its data changed")
    };
    let Some(first) = behind.iter().min_by_key(|consumer| &consumer.pod) else { return exists() };
    let others = match behind.iter().map(|consumer| &consumer.pod).collect::<BTreeSet<_>>().len() - 1 {
        0 => String::new(),
        others => format!(" and {others} more"),
    };
    let way_out = match &first.workload {
        Some(workload) => format!("run `kubectl rollout restart {workload}`"),
        None => "replace the pod".to_owned(),
    };
    let message = format!("it was last written after pod {}{others} started; {so}, {way_out}", first.pod);
    Judgement::ready("PodsNotRestarted", message)
}

/// Each key of the data, with the last write of a manager that owns it.
fn writes(object: Object<'_>) -> impl Iterator<Item = (&str, Timestamp)> {
    object.metadata()["managedFields"].items().iter().flat_map(|entry| {
        let maps = ["f:data", "f:binaryData", "f:stringData"].map(|field| &entry["fieldsV1"][field]);
        let keys = maps.into_iter().filter_map(Value::as_object).flat_map(Map::keys);
        let time = entry["time"].time();
        keys.filter_map(move |key| key.strip_prefix("f:").zip(time))
    })
}
