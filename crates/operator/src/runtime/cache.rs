//! The replies that one resource's passes have had. There are two ways to be served one again:
//!
//! - **Live.** For half a second from the reading of the resource, no read is made twice. A step is stored by one pass
//!   and acted on by the next, and so costs one reading and not two. Nothing served so is older than the resource.
//! - **Stale.** A list that a watch follows is kept until that watch says otherwise, so a pass that only polls lists
//!   nothing. A watch can be late by any amount, and a pass that has used such a list may therefore change nothing.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use trueup_reconcile::Read;

use super::requests::Reply;

/// No probe reports a failure faster than this.
const LIVE: Duration = Duration::from_millis(500);
/// Each resource is read in full this often, which catches what no watch reports, such as a new autoscaler.
pub const RESYNC: Duration = Duration::from_mins(5);

#[derive(Default)]
pub struct Cache {
    entries: HashMap<Read, Entry>,
    /// When the resource was read.
    live_since: Option<Instant>,
}

struct Entry {
    reply: Arc<Reply>,
    stored_at: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    Live,
    Stale,
}

impl Cache {
    pub fn get(&self, read: &Read, now: Instant) -> Option<(Arc<Reply>, Freshness)> {
        let Entry { reply, stored_at } = self.entries.get(read)?;
        if self.live_since.is_some_and(|since| since <= *stored_at && now < since + LIVE) {
            return Some((reply.clone(), Freshness::Live));
        }
        (read.is_watched && now < *stored_at + RESYNC).then(|| (reply.clone(), Freshness::Stale))
    }

    pub fn insert(&mut self, read: Read, reply: Arc<Reply>, now: Instant) {
        self.entries.insert(read, Entry { reply, stored_at: now });
    }

    /// The resource has been read anew. Whoever edited it may have edited its sets first, so nothing earlier is live.
    pub fn restart(&mut self, now: Instant) {
        self.live_since = Some(now);
    }

    /// Keeps only what a later poll can use.
    pub fn retire(&mut self) {
        self.live_since = None;
        self.retain(|read| read.is_watched);
    }

    pub fn retain(&mut self, keep: impl Fn(&Read) -> bool) {
        self.entries.retain(|read, _| keep(read));
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Pod;

    use super::{Freshness::*, *};

    fn reads() -> [Read; 2] {
        [Read::all::<Pod>("db"), Read::all::<Pod>("db").watched()]
    }

    fn filled(now: Instant) -> Cache {
        let mut cache = Cache::default();
        cache.restart(now);
        for read in reads() {
            cache.insert(read.clone(), Arc::new(Reply::of_get(&read, None)), now);
        }
        cache
    }

    fn served(cache: &Cache, now: Instant) -> [Option<Freshness>; 2] {
        reads().map(|read| cache.get(&read, now).map(|(_, freshness)| freshness))
    }

    #[test]
    fn only_a_watched_list_outlives_the_half_second_and_none_a_resync() {
        let start = Instant::now();
        assert_eq!(
            [LIVE / 2, LIVE, RESYNC].map(|age| served(&filled(start), start + age)),
            [[Some(Live), Some(Live)], [None, Some(Stale)], [None, None]]
        );
    }

    #[test]
    fn nothing_that_was_read_before_the_resource_is_live() {
        let start = Instant::now();
        let (mut cache, later) = (filled(start), start + Duration::from_millis(1));
        cache.restart(later);
        assert_eq!(served(&cache, later), [None, Some(Stale)]);
    }

    #[test]
    fn a_later_attempt_takes_nothing_as_live() {
        let start = Instant::now();
        let mut cache = filled(start);
        cache.retire();
        assert_eq!(served(&cache, start), [None, Some(Stale)]);
    }
}
