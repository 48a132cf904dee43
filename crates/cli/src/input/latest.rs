//! Reduces a history of objects to how it ends.

use std::collections::HashSet;

use serde_json::Value;
use trueup_cluster::group_of;

use super::InputObject;

/// Each object as it last appears, unless that is its deletion.
///
/// Within a file, a name is one object. Across files it takes the same UID too: dumps of two clusters share names,
/// and one must not hide the other.
pub fn last_states(records: Vec<InputObject>) -> Vec<Value> {
    let mut keep = vec![false; records.len()];
    let (mut in_file, mut with_uid) = (HashSet::with_capacity(records.len()), HashSet::new());
    let spans_files = records.first().map(|first| first.file) != records.last().map(|last| last.file);
    for (index, InputObject { object, deleted, file }) in records.iter().enumerate().rev() {
        let metadata = &object["metadata"];
        let [namespace, name] = ["namespace", "name"].map(|field| metadata[field].as_str());
        let identity = (object["apiVersion"].as_str().map(group_of), object["kind"].as_str(), namespace, name);
        let is_last_in_file = in_file.insert((identity, file));
        let is_last = is_last_in_file
            && (!spans_files || metadata["uid"].as_str().is_none_or(|uid| with_uid.insert((identity, uid))));
        keep[index] = !deleted && (name.is_none() || is_last);
    }
    drop((in_file, with_uid));
    records.into_iter().zip(keep).filter_map(|(record, keep)| keep.then_some(record.object)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_file_has_replaced_stays_replaced_when_another_file_repeats_its_successor() {
        let record = |(file, uid): (usize, &str)| InputObject {
            object: json!({"metadata": {"name": "web", "uid": uid}}),
            deleted: false,
            file,
        };
        let states = last_states([(0, "old"), (0, "new"), (1, "new")].map(record).into());
        assert_eq!(states, [record((1, "new")).object]);
    }

    /// Comparing each with each would take five billion steps.
    #[test]
    fn one_name_may_be_in_very_many_files() {
        let record = |file: usize| {
            let object = json!({"metadata": {"name": "web", "uid": (file % 99_000).to_string()}});
            InputObject { object, deleted: false, file }
        };
        assert_eq!(last_states((0..100_000).map(record).collect()).len(), 99_000);
    }
}
