//! Weighing what the pieces of a status say.

use crate::{Judgement, Verdict};

/// The weightiest witness so far. Of equals, the first is kept.
#[derive(Default)]
pub(super) struct Testimony(Option<Judgement>);

impl Testimony {
    /// `explain` gives the reason and the message. It is called only for a witness that outweighs all before it, so
    /// that a status with many witnesses costs a few messages.
    pub fn hear(&mut self, verdict: Verdict, explain: impl FnOnce() -> (String, String)) {
        if self.0.as_ref().is_none_or(|kept| weight(verdict) > weight(kept.verdict)) {
            let (reason, message) = explain();
            self.0 = Some(Judgement::new(verdict, reason, message));
        }
    }

    pub fn judgement(self) -> Option<Judgement> {
        self.0
    }
}

fn weight(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Failed => 4,
        // What is paused is also not ready, and the pause is the reason.
        Verdict::Held => 3,
        Verdict::Progressing => 2,
        Verdict::Ready => 0,
        _ => 1,
    }
}
