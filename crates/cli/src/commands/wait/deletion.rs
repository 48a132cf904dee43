//! `--for=delete`, in which to be gone is to be Ready.

use std::collections::HashSet;

use trueup_health::{Judgement, Verdict};

use crate::report::{ClusterReport, Item};
use crate::site::API_UNAVAILABLE;

#[derive(Default)]
pub struct Deletion {
    /// The UIDs at the first full look. As with kubectl, what a controller makes in their place is not waited for.
    awaited: Option<HashSet<String>>,
}

impl Deletion {
    pub fn review(&mut self, report: &mut ClusterReport) {
        report.may_be_empty = true;
        let Ok(items) = &mut report.items else { return };
        let is_hidden = |item: &Item| item.judgement.reason == API_UNAVAILABLE;
        if self.awaited.is_none() && !items.iter().any(is_hidden) {
            self.awaited = Some(items.iter().map(|item| item.instance.uid.clone()).collect());
        }
        for item in items.iter_mut().filter(|item| !is_hidden(item)) {
            let is_new = self.awaited.as_ref().is_some_and(|awaited| !awaited.contains(&item.instance.uid));
            item.judgement = match item.verdict() {
                Verdict::Missing => Judgement::new(Verdict::Ready, "Deleted", &item.judgement.message),
                _ if is_new => Judgement::new(Verdict::Ready, "Replaced", "this one was made after the wait began"),
                Verdict::Terminating => continue,
                _ => Judgement::new(Verdict::Progressing, "NotDeleted", "it exists, and is not being deleted"),
            };
        }
    }
}
