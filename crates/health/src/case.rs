use jiff::Timestamp;

use crate::index::EvidenceIndex;
use crate::{Evidence, Grace};

/// Everything that a verdict may depend on, beside the object.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub evidence: &'a Evidence<'a>,
    pub grace: &'a Grace,
    pub now: Timestamp,
}

impl<'a> Case<'a> {
    pub fn index(self) -> &'a EvidenceIndex<'a> {
        self.evidence.index()
    }
}
