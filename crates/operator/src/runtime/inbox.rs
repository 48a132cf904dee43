//! What the watches have told one resource's loop. Much of it is the echo of the loop's own writes, or is what its last
//! pass has read already, and calls for nothing.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use tokio::sync::watch;

use super::pod_digest::{PodDigest, Urgency};

#[derive(Clone, Debug)]
pub enum Wakeup {
    /// Something has changed of which a pass keeps no record.
    Other(Urgency),
    /// The resource itself has this version.
    Resource(String),
    /// The pod of this name is like this.
    Pod(String, PodDigest),
}

/// What the passes have read or written.
#[derive(Default)]
pub struct Seen {
    pub versions: HashSet<String>,
    pub pods: HashMap<String, PodDigest>,
}

#[derive(Clone, Default)]
pub struct Inbox(watch::Sender<Pending>);

/// Only the latest news of each object counts.
#[derive(Default)]
struct Pending {
    other: Option<Urgency>,
    version: Option<String>,
    pods: HashMap<String, PodDigest>,
}

impl Pending {
    fn urgency(&self, seen: &Seen) -> Option<Urgency> {
        let edited = self.version.as_ref().filter(|version| !seen.versions.contains(*version)).map(|_| Urgency::Urgent);
        let pods = self.pods.iter().map(|(name, now)| seen.pods.get(name).copied().unwrap_or_default().change_to(*now));
        pods.chain([self.other, edited]).max().flatten()
    }

    fn lost_pod(&self, serving: &HashSet<String>) -> Option<String> {
        self.pods.iter().find(|(name, pod)| !pod.serves() && serving.contains(*name)).map(|(name, _)| name.clone())
    }
}

impl Inbox {
    pub fn push(&self, wakeup: Wakeup) {
        self.0.send_modify(|pending| match wakeup {
            Wakeup::Other(urgency) => pending.other = pending.other.max(Some(urgency)),
            Wakeup::Resource(version) => pending.version = Some(version),
            Wakeup::Pod(name, digest) => drop(pending.pods.insert(name, digest)),
        });
    }

    /// For a pass that is about to read everything anew.
    pub fn clear(&self) {
        self.0.send_replace(Pending::default());
    }

    /// Of all that is not in `seen`.
    pub fn urgency(&self, seen: &Seen) -> Option<Urgency> {
        self.0.borrow().urgency(seen)
    }

    pub async fn until(&self, urgency: Urgency, seen: &Seen) {
        // The sender is this inbox, and so is not dropped.
        let _ = self.0.subscribe().wait_for(|pending| pending.urgency(seen) >= Some(urgency)).await;
    }

    /// One of these pods that has ceased to serve.
    pub fn lost_pod(&self, serving: &HashSet<String>) -> Option<String> {
        self.0.borrow().lost_pod(serving)
    }

    pub async fn until_lost_pod(&self, serving: &HashSet<String>) -> String {
        let mut news = self.0.subscribe();
        loop {
            if let Some(name) = self.lost_pod(serving) {
                return name;
            }
            let _ = news.changed().await;
        }
    }
}

impl Urgency {
    /// How long after the last full reading such a change may have another.
    pub const fn debounce(self) -> Duration {
        match self {
            Self::Heartbeat => Duration::from_secs(30),
            Self::Progress => Duration::from_secs(2),
            Self::Urgent => Duration::ZERO,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn only_the_latest_news_of_an_object_counts_and_only_if_no_pass_has_seen_it() {
        let pod = |version: &str, ready: &str| {
            let status = json!({"conditions": [{"type": "Ready", "status": ready}]});
            PodDigest::of(&from_value(json!({"metadata": {"resourceVersion": version}, "status": status})).unwrap())
        };
        let seen = Seen { versions: ["7".into(), "8".into()].into(), pods: [("a-0".into(), pod("2", "False"))].into() };
        let inbox = Inbox::default();
        for (wakeup, expected) in [
            (Wakeup::Resource("7".into()), None),
            (Wakeup::Pod("a-0".into(), pod("1", "True")), Some(Urgency::Urgent)),
            (Wakeup::Pod("a-0".into(), pod("2", "False")), None),
            (Wakeup::Pod("a-1".into(), PodDigest::default()), None),
            (Wakeup::Pod("a-0".into(), PodDigest::default()), Some(Urgency::Progress)),
            (Wakeup::Resource("9".into()), Some(Urgency::Urgent)),
        ] {
            inbox.push(wakeup.clone());
            assert_eq!(inbox.urgency(&seen), expected, "{wakeup:?}");
        }
        inbox.clear();
        assert_eq!(inbox.urgency(&seen), None);
    }
}
