//! Compiles CEL, as Flux sets it up, with the checks that let a mistake surface at load.

use std::collections::{BTreeSet, HashMap};
use std::panic;
use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue};
use cel::{Context, Env, IdedExpr, ParseErrors, extensions};

use super::patterns::{Pattern, Patterns};
use super::{Quota, conditions, cost, lists, patterns, stack};

const MAX_LENGTH: usize = 4096;
const MAX_DEPTH: u16 = 32;

pub(super) static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    let ours = [conditions::declare, cost::declare, lists::declare, patterns::declare];
    for extension in ours.into_iter().chain([extensions::strings, extensions::encoders]) {
        env.add_extension(extension).expect("the extensions declare distinct functions");
    }
    Arc::new(env)
});

/// A compiled expression.
#[derive(Clone, Debug)]
pub(in crate::rules) struct Expression {
    pub(super) source: String,
    pub(super) tree: IdedExpr,
    /// What an evaluation costs before it reads or loops over anything.
    pub(super) steps: usize,
    /// How deep the interpreter recurses.
    pub(super) depth: usize,
    pub(super) patterns: Patterns,
    variables: BTreeSet<String>,
}

impl Expression {
    pub fn compile(source: &str, quota: &mut Quota) -> Result<Self, String> {
        if source.len() > MAX_LENGTH {
            return Err(format!("the expression is longer than {MAX_LENGTH} bytes"));
        }
        quota.take(source.len())?;
        let mut tree = parse(source)?;
        check(&tree, 0)?;
        let variables: BTreeSet<_> = tree.references().variables().into_iter().map(str::to_owned).collect();
        if let Some((typo, meant)) = variables.iter().find_map(|name| Some((name, misspelled(name)?))) {
            return Err(format!("there is no variable `{typo}`; did you mean `{meant}`?"));
        }
        let mut patterns = HashMap::new();
        compile_patterns(&tree, &mut patterns, quota)?;
        let steps = cost::instrument(&mut tree, &[]);
        Ok(Self {
            source: source.to_owned(),
            depth: depth(&tree),
            tree,
            steps,
            patterns: Patterns(patterns.into()),
            variables,
        })
    }

    /// Whether the expression plainly yields something other than true or false.
    pub fn cannot_be_boolean(&self) -> bool {
        match &self.tree.expr {
            Expr::Literal(literal) => !matches!(literal, LiteralValue::Boolean(_)),
            expression => matches!(expression, Expr::List(_) | Expr::Map(_)),
        }
    }

    pub fn reads_status(&self) -> bool {
        self.variables.contains("status")
    }
}

fn parse(source: &str) -> Result<IdedExpr, String> {
    let parse = || ENV.parser().max_recursion_depth(MAX_DEPTH).parse(source).map_err(|errors| describe(&errors));
    stack::with_room(|| {
        panic::catch_unwind(parse).unwrap_or_else(|_| Err("the expression is not valid CEL".to_owned()))
    })
}

fn describe(ParseErrors { errors }: &ParseErrors) -> String {
    match errors.first() {
        // The parser's errors have no kind, only words.
        _ if errors.iter().any(|error| error.msg.contains("Recursion limit")) => too_deep(),
        Some(error) => format!("line {}, column {} of the expression: {}", error.pos.0, error.pos.1, error.msg),
        None => "the expression is not valid CEL".to_owned(),
    }
}

fn too_deep() -> String {
    format!("the expression is nested more than {MAX_DEPTH} deep")
}

fn check(tree: &IdedExpr, depth: u16) -> Result<(), String> {
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    match &tree.expr {
        Expr::Call(call) if !is_declared(call) => Err(format!("there is no function `{}`", call.func_name)),
        Expr::Struct(literal) => Err(format!("there is no type `{}`", literal.type_name)),
        _ => children(tree).into_iter().try_for_each(|child| check(child, depth + 1)),
    }
}

fn compile_patterns(tree: &IdedExpr, all: &mut HashMap<String, Pattern>, quota: &mut Quota) -> Result<(), String> {
    if let Expr::Call(call) = &tree.expr
        && call.func_name == "matches"
        && let Some(Expr::Literal(LiteralValue::String(source))) = call.args.last().map(|last| &last.expr)
        && !all.contains_key(source.inner())
    {
        let source = source.inner();
        let pattern = Pattern::compile(source, |steps| quota.take_steps(steps))?;
        all.insert(
            source.to_owned(),
            pattern.ok_or_else(|| format!("the pattern `{source}` is invalid or too large"))?,
        );
    }
    children(tree).into_iter().try_for_each(|child| compile_patterns(child, all, quota))
}

fn depth(tree: &IdedExpr) -> usize {
    1 + children(tree).into_iter().map(depth).max().unwrap_or(0)
}

fn children(tree: &IdedExpr) -> Vec<&IdedExpr> {
    match &tree.expr {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Comprehension(each) => vec![&each.loop_step, &each.iter_range, &each.accu_init, &each.result],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Select(select) => vec![&select.operand],
        Expr::Map(map) => {
            let entries = map.entries.iter().flat_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                EntryExpr::StructField(field) => vec![&field.value],
            });
            entries.collect()
        }
        Expr::Struct(_) | Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}

fn is_declared(call: &CallExpr) -> bool {
    let name = call.func_name.as_str();
    let qualified = match call.target.as_deref().map(|target| &target.expr) {
        Some(Expr::Ident(namespace)) => format!("{namespace}.{name}"),
        _ => name.to_owned(),
    };
    let is_operator = name.starts_with(['_', '@', '!', '-']);
    // The library cannot list its functions, but it refuses to let one be shadowed.
    let is_known = |name: &str| Context::with_env(ENV.clone()).add_function(name, || true).is_err();
    is_operator || is_known(name) || is_known(&qualified)
}

/// Any top-level field is a variable, so only a slip in one of the usual three can be told from a field.
fn misspelled(name: &str) -> Option<&'static str> {
    let is_near = |usual: &&str| name != *usual && strsim::osa_distance(name, usual) == 1;
    // These are words of their own: Cilium's policies, for one, have a top-level `specs`.
    ["metadata", "spec", "status"].into_iter().find(is_near).filter(|_| !matches!(name, "specs" | "sec" | "stats"))
}
