//! The update strategies under which Kubernetes replaces no pod.

use k8s_openapi::api::apps::v1::StatefulSet;

/// An adopted set that is made anew has this partition until it has a status, and its next edit makes it OnDelete. Helm
/// would take an OnDelete set with no status for done, and no policy can give a new object one.
pub const HOLDING_PARTITION: i32 = i32::MAX;

/// Whether the set is OnDelete, or as good as that.
pub fn is_on_delete(set: &StatefulSet) -> bool {
    set.spec.as_ref().and_then(|spec| spec.update_strategy.as_ref()).is_some_and(|strategy| {
        let partition = strategy.rolling_update.as_ref().and_then(|update| update.partition);
        strategy.type_.as_deref() == Some("OnDelete") || partition == Some(HOLDING_PARTITION)
    })
}
