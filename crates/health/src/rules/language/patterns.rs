//! `matches`, at a price. The library's own compiles its pattern at every call, however long that takes.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use cel::common::types::{DYN_TYPE, STRING_TYPE, Type};
use cel::common::value::{StaticVal, Val};
use cel::{DeclarationError, Env, ExecutionError};
use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind};

use super::meter::{self, BYTES_PER_STEP};
use super::values::{Evaluation, Operands, answer, text, unexpected};

/// What a call to `matches` is renamed to. It gains a last argument, the variable that holds the [`Patterns`].
pub(super) const MATCHES: &str = "@matches";
pub(super) const PATTERNS: &str = "@patterns";

/// The sizes that a compiled pattern is tried at, in bytes. Its size is not known until it has been built.
const SIZES: [usize; 4] = [1 << 14, 1 << 17, 1 << 20, 10 << 20];
const COMPILED_BYTES_PER_STEP: usize = 64;
const STEPS_PER_PATTERN_BYTE: usize = 16;
/// Ignoring case in a class such as `\p{Any}` visits every character in it.
const STEPS_PER_FOLDED_CLASS: usize = 10_000;

#[derive(Debug)]
pub(super) struct Pattern {
    regex: Regex,
    width: usize,
}

impl Pattern {
    /// `None` if it is not valid, or too large.
    pub fn compile<E>(source: &str, mut pay: impl FnMut(usize) -> Result<(), E>) -> Result<Option<Self>, E> {
        pay(source.len() * STEPS_PER_PATTERN_BYTE + folded_classes(source) * STEPS_PER_FOLDED_CLASS)?;
        let Ok(syntax) = regex_syntax::parse(source) else { return Ok(None) };
        for size in SIZES {
            pay(size / COMPILED_BYTES_PER_STEP)?;
            if let Ok(regex) = RegexBuilder::new(source).size_limit(size).dfa_size_limit(size).build() {
                return Ok(Some(Self { regex, width: width(&syntax) }));
            }
        }
        Ok(None)
    }

    fn is_match(&self, subject: &str) -> Result<bool, ExecutionError> {
        meter::spend((subject.len() + 1).saturating_mul(self.width) / BYTES_PER_STEP)?;
        Ok(self.regex.is_match(subject))
    }
}

/// The patterns that an expression spells out, which are compiled with it.
#[derive(Clone, Debug)]
pub(super) struct Patterns(pub Arc<HashMap<String, Pattern>>);

impl StaticVal for Patterns {}

impl Val for Patterns {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        &DYN_TYPE
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

pub(super) fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_overload(MATCHES, "matches", vec![DYN_TYPE, STRING_TYPE, DYN_TYPE], matches)
}

fn matches<'b, 'v>(operands: Operands<'b, 'v>) -> Evaluation<'b, 'v> {
    let subject = text(&*operands[0]).ok_or_else(|| unexpected(&*operands[0], "string"))?;
    let source = text(&*operands[1]).unwrap_or_default();
    let found = match operands[2].downcast_ref::<Patterns>().and_then(|compiled| compiled.0.get(source)) {
        Some(pattern) => pattern.is_match(subject),
        None => Pattern::compile(source, meter::spend)?
            .ok_or_else(|| ExecutionError::function_error("matches", ""))?
            .is_match(subject),
    };
    found.map(answer)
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
