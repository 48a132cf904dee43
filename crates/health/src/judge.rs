use jiff::Timestamp;
use serde_json::Value;

use crate::case::Case;
use crate::fleet::MAX_CAUSES;
use crate::object::{Field, Object};
use crate::{Evidence, Grace, Judgement, Related, Rules, Verdict, custom, kinds};

/// Controllers put whole stack traces into their messages.
const MAX_MESSAGE: usize = 1024;

/// Judges objects. Build one and share it: it holds only settings.
#[derive(Clone, Debug, Default)]
pub struct Judge {
    grace: Grace,
    rules: Rules,
    skips_bundled_rules: bool,
}

impl Judge {
    /// A judge with the default grace and the bundled rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets how long a pod's trouble is tolerated.
    #[must_use]
    pub fn with_grace(mut self, grace: Grace) -> Self {
        self.grace = grace;
        self
    }

    /// Sets the user's rules. They come before all others, those for built-in kinds included.
    #[must_use]
    pub fn with_rules(mut self, rules: Rules) -> Self {
        self.rules = rules;
        self
    }

    /// The user's rules.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Leaves the kinds that have a bundled rule to the generic one.
    #[must_use]
    pub fn without_bundled_rules(mut self) -> Self {
        self.skips_bundled_rules = true;
        self
    }

    /// Judges an object as of `now`. It must carry its `apiVersion` and `kind`, and may itself be in the evidence.
    pub fn judge(&self, object: &Value, evidence: &Evidence<'_>, now: Timestamp) -> Judgement {
        let (object, case) = (Object(object), Case { evidence, grace: &self.grace, now });
        let built_in = kinds::built_in(object.group(), object.kind());
        let mut judgement = if let Some(kind) = built_in {
            self.rules.judge(object, 0).unwrap_or_else(|| (kind.judge)(object, case))
        } else {
            custom::judge(object, custom::RuleSets { user: &self.rules, skips_bundled: self.skips_bundled_rules }, case)
        };
        if kinds::is_registry(object) {
            judgement = kinds::refine_registry(judgement, object, case);
        }
        if judgement.verdict == Verdict::Unknown && object.status().is_null() {
            // Counters that are absent with the whole status are not zero.
            judgement.available = None;
        }
        if object.is_terminating() {
            judgement = Judgement { available: judgement.available, pods: judgement.pods, ..terminating(object) };
        }
        let related = built_in.map_or(custom::RELATED, |kind| kind.related);
        let lacking = forbidden(related, object, judgement.verdict, evidence);
        tidy(judgement.noting(lacking))
    }
}

fn terminating(object: Object<'_>) -> Judgement {
    let finalizers: Vec<_> = object.metadata()["finalizers"].items().iter().map(Field::text).collect();
    let mut judgement = Judgement::new(Verdict::Terminating, "Terminating", "it is being deleted");
    if !finalizers.is_empty() {
        judgement = judgement.noting(format!("waiting for finalizers: {}", finalizers.join(", ")));
    }
    kinds::deletion_obstacles(object).fold(judgement, Judgement::noting)
}

fn forbidden(related: &[Related], object: Object<'_>, verdict: Verdict, evidence: &Evidence<'_>) -> String {
    // Few users may read these, and few verdicts turn on them.
    let matters = |kind: Related| match kind {
        Related::CustomResourceDefinition => verdict == Verdict::Unknown,
        Related::StorageClass => verdict == Verdict::Progressing,
        Related::StatefulRollout => {
            object.spec()["updateStrategy"]["type"] == "OnDelete" || !object.label("trueup.dev/adopted").is_empty()
        }
        _ if kind.is_owner() => object.owners().iter().any(|owner| owner["kind"] == kind.kind()),
        _ => true,
    };
    let namespace = Related::namespace_for(object.0).unwrap_or_default();
    let named = custom::Referent::of(object).map(|referent| referent.kind).filter(|kind| !related.contains(kind));
    let kinds = related.iter().copied().chain(named);
    let kinds = kinds.filter(|kind| matters(*kind) && evidence.is_forbidden(*kind, namespace));
    match kinds.map(Related::plural).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => none,
        kinds => format!("judged without {kinds}: reading them is forbidden"),
    }
}

/// The controls, and the marks that end or reorder a line.
fn breaks_a_line(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Makes text that came from the cluster fit to print.
pub(crate) fn tidy(mut judgement: Judgement) -> Judgement {
    judgement.causes.truncate(MAX_CAUSES);
    let of_causes = judgement.causes.iter_mut().flat_map(|cause| [&mut cause.reason, &mut cause.message]);
    for text in of_causes.chain([&mut judgement.reason, &mut judgement.message]) {
        if text.contains(breaks_a_line) {
            let lines = text.split(breaks_a_line).map(str::trim).filter(|line| !line.is_empty());
            *text = lines.collect::<Vec<_>>().join(" ");
        }
        if text.len() > MAX_MESSAGE {
            text.truncate(text.floor_char_boundary(MAX_MESSAGE - '…'.len_utf8()));
            text.push('…');
            text.shrink_to_fit();
        }
    }
    judgement
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_one_line_of_at_most_the_limit() {
        let tidied = |message: String| tidy(Judgement::ready("Why", message)).message;
        assert_eq!(tidied("a\u{2028}b\u{202e}c\n d".into()), "a b c d");
        assert_eq!(tidied("x".repeat(2 * MAX_MESSAGE)).len(), MAX_MESSAGE);
    }
}
