//! `matches`, at a price. The library's own compiles its pattern at every call, however long that takes.

use std::cell::RefCell;
use std::collections::HashMap;

use cel::common::types::STRING_TYPE;
use cel::{DeclarationError, Env, ExecutionError};
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use super::meter::{self, BYTES_PER_STEP};
use super::values::{Operands, Outcome, answer, text};

/// What a call to `matches` is renamed to.
pub(super) const MATCHES: &str = "@matches";

/// The sizes that a compiled pattern is tried at, in bytes. Its size is not known until it has been built.
const SIZES: [usize; 4] = [1 << 14, 1 << 17, 1 << 20, 10 << 20];
const COMPILED_BYTES_PER_STEP: usize = 64;
const STEPS_PER_PATTERN_BYTE: usize = 16;
/// Ignoring case in a class such as `\p{Any}` visits every character in it.
const STEPS_PER_FOLDED_CLASS: usize = 10_000;

struct Pattern {
    regex: Regex,
    width: usize,
}

thread_local! {
    /// What has been paid for out of the present allowance.
    static COMPILED: RefCell<HashMap<String, Pattern>> = RefCell::default();
}

pub(super) fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_overload(MATCHES, "matches", vec![STRING_TYPE, STRING_TYPE], matches)?;
    env.add_member_overload(MATCHES, "string.matches", STRING_TYPE, vec![STRING_TYPE], matches)
}

/// Drops the compiled patterns, so that no object's cost depends on those before it.
pub(super) fn forget() {
    COMPILED.take();
}

fn matches<'b, 'v>(operands: Operands<'b, 'v>) -> Outcome<'b, 'v> {
    let [subject, source] = [0, 1].map(|at| text(&*operands[at]).unwrap_or_default());
    COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(source) {
            compiled.insert(source.to_owned(), compile(source)?);
        }
        let Pattern { regex, width } = &compiled[source];
        meter::spend(subject.len().saturating_mul(*width) / BYTES_PER_STEP)?;
        Ok(answer(regex.is_match(subject)))
    })
}

fn compile(source: &str) -> Result<Pattern, ExecutionError> {
    let invalid = || ExecutionError::function_error("matches", "");
    meter::spend(source.len() * STEPS_PER_PATTERN_BYTE + folded_classes(source) * STEPS_PER_FOLDED_CLASS)?;
    let width = width(&regex_syntax::parse(source).map_err(|_| invalid())?);
    for size in SIZES {
        meter::spend(size / COMPILED_BYTES_PER_STEP)?;
        if let Ok(regex) = RegexBuilder::new(source).size_limit(size).dfa_size_limit(size).build() {
            return Ok(Pattern { regex, width });
        }
    }
    Err(invalid())
}

/// No fewer than the wide classes in which case is ignored.
fn folded_classes(source: &str) -> usize {
    let sets_flag = |group: &str| group.chars().take_while(char::is_ascii_alphabetic).any(|flag| flag == 'i');
    if !source.split("(?").skip(1).any(sets_flag) {
        return 0;
    }
    source.matches('[').count() + source.matches("\\p").count() + source.matches("\\P").count()
}

/// At how many places in the pattern a search can be at once.
fn width(pattern: &Hir) -> usize {
    match pattern.kind() {
        HirKind::Repetition(repeated) => {
            width(&repeated.sub).saturating_mul(repeated.max.unwrap_or(repeated.min).max(1) as usize)
        }
        HirKind::Literal(literal) => literal.0.len(),
        kind => kind.subs().iter().map(width).fold(1, usize::saturating_add),
    }
}
