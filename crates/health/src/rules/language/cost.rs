//! Rewrites an expression so that it pays for its work. The interpreter can neither count nor be interrupted.
//!
//! A loop pays for all its turns before the first. A computed value pays for its size whenever it is made or named.
//! A function whose work can outgrow its operands pays before it runs. Reading the object is paid for in `view`.

use std::mem;

use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, operators};
use cel::common::types::{CelBytes, CelList, CelMap, CelOptional, DYN_TYPE, Kind};
use cel::common::value::Val;
use cel::{DeclarationError, Env, IdedExpr};

use super::meter::{self, BYTES_PER_STEP};
use super::patterns::{MATCHES, PATTERNS};
use super::values::{Evaluation, Operands, answer, equal, includes, integer, items, length, text, unexpected};

// No rule can spell these.
const WEIGH: &str = "@weigh";
const LOOP: &str = "@loop";
const AFFORD: &str = "@afford";
const EQUAL: &str = "@equal";
const WITHIN: &str = "@within";
const OPERANDS: &str = "@operands";
/// What the library's loops gather their result in. It is added to in place.
const ACCUMULATOR: &str = "@result";

/// The methods that [`afford`] knows the price of.
const COSTLY: [&str; 5] = ["replace", "join", "split", "indexOf", "lastIndexOf"];
/// The commonest of the functions whose result needs no weighing.
const YIELD_NOTHING_NEW: [&str; 6] = ["orValue", "hasValue", "size", "isTrue", "isFalse", "startsWith"];

/// The steps that stand for the memory of one value, and of a map's table.
const VALUE: usize = 2;
const TABLE: usize = 16;

pub(super) fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    env.add_overload(WEIGH, WEIGH, vec![DYN_TYPE], weigh)?;
    env.add_overload(LOOP, LOOP, vec![DYN_TYPE, DYN_TYPE], prepay)?;
    env.add_overload(AFFORD, AFFORD, vec![DYN_TYPE, DYN_TYPE], afford)?;
    env.add_overload(EQUAL, EQUAL, vec![DYN_TYPE, DYN_TYPE], |pair| Ok(answer(equal(&*pair[0], &*pair[1]))))?;
    env.add_overload(WITHIN, WITHIN, vec![DYN_TYPE, DYN_TYPE], within)
}

/// Rewrites the tree, and returns the steps that one pass over it takes, without its loops' turns.
pub(super) fn instrument(tree: &mut IdedExpr, locals: &[&str]) -> usize {
    let steps: usize = match &mut tree.expr {
        Expr::Literal(LiteralValue::String(text)) => text.len() / BYTES_PER_STEP,
        Expr::Literal(LiteralValue::Bytes(bytes)) => bytes.len() / BYTES_PER_STEP,
        Expr::Ident(name) if locals.contains(&name.as_str()) && name != ACCUMULATOR => {
            *tree = call(WEIGH, [mem::take(tree)]);
            0
        }
        Expr::Ident(name) => name.len() / BYTES_PER_STEP,
        Expr::Select(select) => select.field.len() / BYTES_PER_STEP + instrument(&mut select.operand, locals),
        Expr::List(list) => list.elements.iter_mut().map(|element| VALUE + instrument(element, locals)).sum(),
        Expr::Map(map) => {
            let entries = map.entries.iter_mut().map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => instrument(&mut entry.key, locals) + instrument(&mut entry.value, locals),
                EntryExpr::StructField(field) => instrument(&mut field.value, locals),
            });
            TABLE + entries.sum::<usize>()
        }
        Expr::Comprehension(each) => instrument_loop(each, locals),
        Expr::Call(original) => {
            let operands = original.target.as_deref_mut().into_iter().chain(&mut original.args);
            let steps = operands.map(|operand| instrument(operand, locals)).sum();
            *tree = instrument_call(mem::take(original));
            steps
        }
        Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => 0,
    };
    1 + steps
}

fn instrument_loop(each: &mut ComprehensionExpr, outer: &[&str]) -> usize {
    let inner = [outer, &[&each.iter_var, &each.accu_var]].concat();
    let turn = instrument(&mut each.loop_cond, &inner) + instrument(&mut each.loop_step, &inner);
    let once = instrument(&mut each.iter_range, outer)
        + instrument(&mut each.accu_init, outer)
        + instrument(&mut each.result, &inner);
    each.iter_range = call(LOOP, [mem::take(&mut each.iter_range), number(turn)]);
    once
}

fn instrument_call(original: CallExpr) -> IdedExpr {
    let is_literal = |operand: &IdedExpr| matches!(operand.expr, Expr::Literal(_));
    let accumulates =
        matches!(original.args.first(), Some(IdedExpr { expr: Expr::Ident(name), .. }) if name == ACCUMULATOR);
    match original.func_name.as_str() {
        operators::EQUALS | operators::NOT_EQUALS if original.args.iter().any(is_literal) => node(Expr::Call(original)),
        operators::EQUALS => call(EQUAL, original.args),
        operators::NOT_EQUALS => call(operators::LOGICAL_NOT, [call(EQUAL, original.args)]),
        operators::IN => call(WITHIN, original.args),
        "matches" => {
            let operands = original.target.map(|target| *target).into_iter().chain(original.args);
            call(MATCHES, operands.chain([node(Expr::Ident(PATTERNS.to_owned()))]).collect::<Vec<_>>())
        }
        name if COSTLY.contains(&name) && original.target.is_some() => paid_first(original),
        name if YIELD_NOTHING_NEW.contains(&name) => node(Expr::Call(original)),
        name if name.starts_with(char::is_alphabetic) || name == operators::ADD && !accumulates => {
            call(WEIGH, [node(Expr::Call(original))])
        }
        _ => node(Expr::Call(original)),
    }
}

/// Makes `a.f(b)` into `let operands = afford('f', [a, b]) in operands[0].f(operands[1])`. CEL's `let` is a loop over
/// nothing.
fn paid_first(CallExpr { func_name, target, args }: CallExpr) -> IdedExpr {
    let operand = |at| call(operators::INDEX, [node(Expr::Ident(OPERANDS.to_owned())), number(at)]);
    let list = |elements| node(Expr::List(ListExpr::new(elements)));
    let name = node(Expr::Literal(LiteralValue::String(func_name.clone().into())));
    let method = CallExpr { func_name, target: Some(operand(0).into()), args: (1..=args.len()).map(operand).collect() };
    node(Expr::Comprehension(Box::new(ComprehensionExpr {
        iter_range: list(Vec::new()),
        accu_var: OPERANDS.to_owned(),
        accu_init: call(AFFORD, [name, list(target.map(|target| *target).into_iter().chain(args).collect())]),
        result: call(WEIGH, [node(Expr::Call(method))]),
        ..ComprehensionExpr::default()
    })))
}

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

fn call(function: &str, args: impl Into<Vec<IdedExpr>>) -> IdedExpr {
    node(Expr::Call(CallExpr { func_name: function.to_owned(), target: None, args: args.into() }))
}

fn number(number: usize) -> IdedExpr {
    node(Expr::Literal(LiteralValue::Int(i64::try_from(number).unwrap_or(i64::MAX).into())))
}

fn weigh<'b, 'v>(mut operands: Operands<'b, 'v>) -> Evaluation<'b, 'v> {
    meter::spend(0)?;
    meter::spend(weight(&*operands[0]))?;
    Ok(operands.swap_remove(0))
}

/// What it takes to copy a value. A view's contents are not copied with it.
fn weight(value: &dyn Val) -> usize {
    if let Some(list) = value.downcast_ref::<CelList>() {
        list.inner().iter().map(|item| VALUE + weight(&**item)).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap>() {
        TABLE + map.inner().iter().map(|(key, value)| VALUE + weight(key.inner()) + weight(&**value)).sum::<usize>()
    } else if let Some(optional) = value.downcast_ref::<CelOptional>() {
        optional.option().map_or(0, |inner| VALUE + weight(inner))
    } else {
        let bytes = text(value).map(str::len).or_else(|| Some(value.downcast_ref::<CelBytes>()?.len()));
        bytes.unwrap_or(0) / BYTES_PER_STEP
    }
}

fn prepay<'b, 'v>(mut operands: Operands<'b, 'v>) -> Evaluation<'b, 'v> {
    let turn = integer(&*operands[1]).and_then(|steps| usize::try_from(steps).ok()).unwrap_or(usize::MAX);
    meter::spend(length(&*operands[0]).saturating_mul(turn))?;
    Ok(operands.swap_remove(0))
}

fn afford<'b, 'v>(mut operands: Operands<'b, 'v>) -> Evaluation<'b, 'v> {
    let given: Vec<_> = items(&*operands[1])?.collect();
    let string = |at: usize| given.get(at).and_then(|operand| text(*operand)).unwrap_or_default();
    let limit = |at: usize| given.get(at).and_then(|operand| usize::try_from(integer(*operand)?).ok());
    let occurrences = |most: Option<usize>| string(0).matches(string(1)).take(most.unwrap_or(usize::MAX)).count();
    meter::spend(match text(&*operands[0]) {
        Some("replace") => occurrences(limit(3)).saturating_mul(string(2).len()) / BYTES_PER_STEP,
        Some("join") => length(given[0]).saturating_mul(string(1).len()) / BYTES_PER_STEP,
        Some("split") => occurrences(limit(2)) * VALUE,
        // The library's search tries the whole needle at every place.
        _ => string(0).len().saturating_mul(1 + string(1).len() / 64) / BYTES_PER_STEP,
    })?;
    Ok(operands.swap_remove(1))
}

fn within<'b, 'v>(operands: Operands<'b, 'v>) -> Evaluation<'b, 'v> {
    let (wanted, all) = (&*operands[0], &*operands[1]);
    let found = match all.as_container() {
        _ if all.get_type().kind() == Kind::List => includes(all, wanted),
        Some(keys) => keys.contains(wanted),
        None => Err(unexpected(all, "list or map")),
    };
    found.map(answer)
}
