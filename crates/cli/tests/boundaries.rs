//! Judging and planning stay free of I/O, because their crates cannot reach any. No modules import each other.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

fn io_crates_under(package: &str) -> Vec<String> {
    let tree = ["tree", "--offline", "--edges", "normal", "--prefix", "none", "--package", package];
    let output = Command::new(env!("CARGO")).args(tree).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let listed = String::from_utf8(output.stdout).unwrap();
    let is_listed = |name: &&str| listed.lines().any(|line| line.split(' ').next() == Some(name));
    ["hyper", "kube-client", "mio", "reqwest", "tokio"].into_iter().filter(is_listed).map(String::from).collect()
}

#[test]
fn the_pure_crates_reach_no_client_or_runtime() {
    for package in ["api", "audit", "dataset", "health", "plan", "postgres", "reconcile", "registry"] {
        assert_eq!(io_crates_under(&format!("trueup-{package}")), Vec::<String>::new(), "{package}");
    }
}

#[test]
fn drivers_speak_http_but_have_no_kubernetes_client() {
    assert_eq!(io_crates_under("trueup-drivers"), ["hyper", "mio", "reqwest", "tokio"]);
}

/// A path from a crate's root, such as `["kinds", "pod"]`.
type ModulePath = Vec<String>;

/// The source of each module of a crate.
type Sources = BTreeMap<ModulePath, String>;

fn read_sources(directory: &Path, module: &[String], sources: &mut Sources) {
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let child = [module, &[name.to_owned()]].concat();
        if path.is_dir() {
            read_sources(&path, &child, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") && name != "tests" {
            let module = if ["lib", "main", "mod"].contains(&name) { module.to_vec() } else { child };
            sources.insert(module, fs::read_to_string(&path).unwrap());
        }
    }
}

/// What a module's unindented `use` lines import from its own crate: each name, and the path behind it.
/// That leaves out its unit tests, which may use anything.
fn imports(module: &[String], sources: &Sources) -> Vec<(String, ModulePath)> {
    let text = format!("\n{}", sources[module]).replace("pub(crate) ", "").replace("pub(super) ", "");
    let mut found = Vec::new();
    for statement in text.replace("\npub use ", "\nuse ").split("\nuse ").skip(1) {
        let mut prefixes = vec![String::new()];
        for piece in statement.split_inclusive(';').next().unwrap().split_inclusive(['{', '}', ',', ';']) {
            let (words, mark) = piece.split_at(piece.len() - 1);
            let whole = format!("{}{}", prefixes.last().unwrap(), words.trim());
            if mark == "{" {
                prefixes.push(whole);
                continue;
            }
            if !words.trim().is_empty() {
                let name = whole.rsplit([':', ' ']).next().unwrap().to_owned();
                found.extend(absolute(whole.split(' ').next().unwrap(), module, sources).map(|path| (name, path)));
            }
            if mark == "}" {
                prefixes.pop();
            }
        }
    }
    found
}

/// The paths that a module's code spells out in place, such as `crate::judge::tidy`, each with its last name.
fn inline_paths(module: &[String], sources: &Sources) -> Vec<(String, ModulePath)> {
    let lines = sources[module].lines().take_while(|line| *line != "mod tests {");
    let code = lines.filter(|line| !line.trim_start().starts_with("//"));
    let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':'));
    let paths =
        words.filter(|word| (word.starts_with("crate::") || word.starts_with("super::")) && !word.ends_with(':'));
    paths.filter_map(|path| Some((path.rsplit(':').next()?.to_owned(), absolute(path, module, sources)?))).collect()
}

/// `None` for a path into another crate.
fn absolute(path: &str, module: &[String], sources: &Sources) -> Option<ModulePath> {
    let first = path.split("::").next()?;
    let is_child = sources.contains_key(&[module, &[first.to_owned()]].concat());
    let mut whole = (is_child || ["crate", "super", "self"].contains(&first)).then(|| module.to_vec())?;
    for segment in path.split("::") {
        match segment {
            "crate" => whole.clear(),
            "super" => whole.truncate(whole.len() - 1),
            "self" => {}
            name => whole.push(name.to_owned()),
        }
    }
    Some(whole)
}

/// The module that defines what `path` names. Re-exports are followed, or they would hide any circle.
fn defining_module(path: &[String], sources: &Sources) -> ModulePath {
    let length = (0..=path.len()).rfind(|length| sources.contains_key(&path[..*length])).unwrap();
    let (module, rest) = path.split_at(length);
    match imports(module, sources).into_iter().find(|(name, _)| rest.first() == Some(name)) {
        Some((_, origin)) => defining_module(&origin, sources),
        None => module.to_vec(),
    }
}

/// Each import that is part of a circle among sibling modules. A module stands for all that is below it.
fn imports_in_circles(sources: &Sources) -> Vec<String> {
    let mut edges: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for module in sources.keys() {
        for (name, path) in imports(module, sources).into_iter().chain(inline_paths(module, sources)) {
            let origin = defining_module(&path, sources);
            // Neither has a segment of its own where one contains the other.
            if let Some(fork) = module.iter().zip(&origin).position(|(ours, theirs)| ours != theirs) {
                edges.entry((module[..=fork].join("::"), origin[..=fork].join("::"))).or_default().insert(name);
            }
        }
    }
    let reaches = |start: &String, goal: &String| {
        let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
        while let Some(module) = next.pop() {
            if seen.insert(module) {
                next.extend(edges.keys().filter(|(from, _)| from == module).map(|(_, to)| to));
            }
        }
        seen.contains(goal)
    };
    let circular = edges.iter().filter(|((from, to), _)| reaches(to, from));
    circular
        .map(|((from, to), names)| format!("{from} -> {to}: {}", Vec::from_iter(names.clone()).join(", ")))
        .collect()
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut found = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap().map(Result::unwrap) {
        let mut sources = Sources::new();
        read_sources(&entry.path().join("src"), &[], &mut sources);
        let name = entry.file_name();
        found.extend(imports_in_circles(&sources).iter().map(|import| format!("{}: {import}", name.display())));
    }
    assert!(found.is_empty(), "move what both sides need to a module of its own:\n{}", found.join("\n"));
}

#[test]
fn a_circle_is_found_through_nested_imports_children_and_re_exports() {
    let circles = |last: &str| {
        let files = [
            ("", "pub use a::{A, Other as Renamed};\npub struct Own;"),
            ("a", "use crate::{\n    Own,\n    b::{self, B},\n};"),
            ("b", "use inner::Inner;"),
            ("b/inner", "use super::super::c::C;\nuse super::B;"),
            ("c", last),
        ];
        let path = |file: &str| file.split_terminator('/').map(String::from).collect();
        imports_in_circles(&files.into_iter().map(|(file, text)| (path(file), text.to_owned())).collect())
    };
    assert_eq!(circles("use crate::a::A;"), ["a -> b: B, self", "b -> c: C", "c -> a: A"]);
    assert_eq!(circles("use super::Renamed;").len(), 3);
    assert_eq!(circles("fn f() {\n    crate::a::g();\n}").len(), 3);
    for harmless in ["use crate::Own;", "use other_crate::a::A;", "mod tests {\n    use crate::a::A;\n}"] {
        assert_eq!(circles(harmless), Vec::<String>::new(), "{harmless}");
    }
}
