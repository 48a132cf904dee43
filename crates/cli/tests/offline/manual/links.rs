//! Every relative link in the manual leads somewhere.

use std::fs;
use std::path::Path;

use crate::{files, repository};

/// The lines of a page that are outside its blocks of code.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    page.split("```").step_by(2).flat_map(str::lines)
}

/// The text and the target of each link.
fn links(page: &str) -> Vec<(String, String)> {
    let prose = prose(page).collect::<Vec<_>>().join(" ");
    let link = |(at, _)| {
        let (before, after) = prose.split_at(at);
        Some((before.rsplit_once('[')?.1.to_owned(), after[2..].split_once(')')?.0.to_owned()))
    };
    prose.match_indices("](").filter_map(link).collect()
}

/// As GitHub makes them from the headings.
fn anchors(page: &str) -> impl Iterator<Item = String> {
    prose(page).filter(|line| line.starts_with('#')).map(|heading| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|character: char| !character.is_alphanumeric() && !"-_".contains(character), "")
    })
}

/// A link to Rust whose text is a function's name, such as a test's, must lead to that function.
fn leads_somewhere(page: &Path, text: &str, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let content = fs::read_to_string(&path).unwrap_or_default();
    let name = text.trim_matches('`');
    let is_function = name.contains('_') && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    path.exists()
        && (anchor.is_empty() || anchors(&content).any(|known| known == anchor))
        && (!is_function
            || path.extension().is_none_or(|kind| kind != "rs")
            || content.contains(&format!("fn {name}(")))
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut broken = Vec::new();
    for page in files("docs", "md").into_iter().chain([repository("README.md")]) {
        for (text, target) in links(&fs::read_to_string(&page).unwrap()) {
            if !target.contains("://") && !leads_somewhere(&page, &text, &target) {
                broken.push(format!("{}: [{text}]({target})", page.file_name().unwrap().display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn a_missing_file_heading_or_function_is_noticed() {
    let (readme, this) = (repository("README.md"), "crates/cli/tests/offline/manual/links.rs");
    assert!(leads_somewhere(&readme, "", "#trueup") && leads_somewhere(&readme, "`leads_somewhere`", this));
    for (text, target) in [("", "absent.md"), ("", "#absent"), ("", "docs/wait.md#absent"), ("`no_such_test`", this)] {
        assert!(!leads_somewhere(&readme, text, target), "{target}");
    }
}

#[test]
fn the_readme_leads_to_every_page() {
    let listed = links(&fs::read_to_string(repository("README.md")).unwrap());
    for page in files("docs", "md") {
        let target = page.strip_prefix(repository("")).unwrap();
        assert!(listed.iter().any(|(_, link)| target == Path::new(link)), "the README lacks {}", target.display());
    }
}
