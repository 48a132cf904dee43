//! What can be known of the packages without building them. `scripts/check-install` does that.

use std::fs;
use std::path::{Component, Path};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::{files, repository};

/// Licences that ask for no more than a notice, so that the binary can be passed on under Apache-2.0.
const PERMISSIVE: [&str; 9] = [
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "BSL-1.0",
    "ISC",
    "MIT",
    "Unicode-3.0",
    "Zlib",
];

/// Ours, and all that they need on this platform. Those of other platforms are not downloaded.
static PACKAGES: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let metadata = ["metadata", "--format-version", "1", "--offline", "--filter-platform", "host-tuple"];
    let output = Command::new(env!("CARGO")).args(metadata).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["packages"].as_array().unwrap().clone()
});

/// Whether an SPDX expression can be met with permissive licences alone. Old crates write `/` for `OR`.
fn is_permissive(expression: &str) -> bool {
    let expression = expression.replace('/', " OR ");
    let expression = expression.trim();
    if let Some((left, right)) = split_outside_brackets(expression, " OR ") {
        is_permissive(left) || is_permissive(right)
    } else if let Some((left, right)) = split_outside_brackets(expression, " AND ") {
        is_permissive(left) && is_permissive(right)
    } else {
        let inner = expression.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        inner.map_or_else(|| PERMISSIVE.contains(&expression), is_permissive)
    }
}

fn split_outside_brackets<'a>(expression: &'a str, operator: &str) -> Option<(&'a str, &'a str)> {
    let mut splits = expression.match_indices(operator).map(|(at, _)| expression.split_at(at));
    let (left, right) = splits.find(|(left, _)| left.matches('(').count() == left.matches(')').count())?;
    Some((left, &right[operator.len()..]))
}

#[test]
fn a_licence_expression_is_read_with_its_operators() {
    for allowed in ["GPL-3.0 OR MIT", "Unlicense/MIT", "(GPL-3.0 OR MIT) AND (ISC)", "MIT OR ISC AND GPL-3.0"] {
        assert!(is_permissive(allowed), "{allowed}");
    }
    for refused in ["", "MPL-2.0", "MIT AND GPL-3.0", "(MIT OR ISC) AND GPL-3.0", "MIT WITH Commons-Clause"] {
        assert!(!is_permissive(refused), "{refused}");
    }
}

#[test]
fn every_dependencys_licence_suits_apache_2() {
    assert!(PACKAGES.iter().any(|package| package["name"] == "kube"));
    let unsuited = PACKAGES.iter().filter(|package| !package["license"].as_str().is_some_and(is_permissive));
    let unsuited: Vec<_> = unsuited.map(|package| format!("{}: {}", package["name"], package["license"])).collect();
    assert!(unsuited.is_empty(), "{unsuited:#?}");
}

#[test]
fn each_crate_to_be_published_has_its_papers() {
    let licence = fs::read(repository("LICENSE")).unwrap();
    let published = PACKAGES.iter().filter(|package| package["source"].is_null() && package["publish"].is_null());
    let published: Vec<_> = published.collect();
    assert!(published.iter().any(|package| package["name"] == "trueup"));
    for package in published {
        let (name, folder) =
            (&package["name"], Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap());
        assert!(package["description"].is_string(), "{name} has no description");
        assert!(package["readme"].as_str().is_some_and(|readme| folder.join(readme).is_file()), "{name} has no README");
        assert!(fs::read(folder.join("LICENSE")).is_ok_and(|own| own == licence), "{name} lacks a link to LICENSE");
    }
}

#[test]
fn no_published_source_includes_a_file_from_outside_its_crate() {
    for source in files("crates", "rs") {
        let path = source.strip_prefix(repository("crates")).unwrap();
        let is_packaged = !["testkit", "cli/tests", "cli/benches"].iter().any(|folder| path.starts_with(folder));
        let (text, depth) = (fs::read_to_string(&source).unwrap(), path.components().count() - 2);
        let arguments = ["include_str!(", "include_bytes!("].into_iter().flat_map(|call| text.split(call).skip(1));
        for included in arguments.filter(|_| is_packaged).filter_map(|rest| rest.split('"').nth(1)) {
            let climbs = Path::new(included).components().filter(|part| *part == Component::ParentDir).count();
            assert!(climbs <= depth, "{} includes {included}", path.display());
        }
    }
}
