//! The rules that ship. A file is parsed when one of its groups is first met, and a rule compiled when first tried.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use serde_json::Value;

use super::Rules;
use super::target::closeness;
use crate::object::Object;

/// Each file of `bundled/`, after the groups that it names. `build.rs` lists them.
const FILES: &[(&[&str], &str)] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

static BY_GROUP: LazyLock<BTreeMap<&str, OnceLock<Rules>>> =
    LazyLock::new(|| FILES.iter().flat_map(|(groups, _)| *groups).map(|group| (*group, OnceLock::new())).collect());

/// The rules that ship for an object's group.
pub(crate) fn bundled(object: Object<'_>) -> Option<&'static Rules> {
    let group = object.group();
    let fits = BY_GROUP.iter().filter_map(|(pattern, rules)| Some((closeness(pattern, group)?, rules)));
    // Groups whose closest pattern is the same are covered by the same files.
    let (_, rules) = fits.max_by_key(|(closeness, _)| *closeness)?;
    Some(rules.get_or_init(|| {
        let files = FILES.iter().filter(|(groups, _)| groups.iter().any(|pattern| closeness(pattern, group).is_some()));
        Rules::bundle(files.flat_map(|(_, text)| {
            serde_saphyr::from_str::<Vec<Value>>(text).expect("every bundled file is parsed by a test")
        }))
    }))
}
