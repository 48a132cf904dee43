//! The page of Stalled reasons is complete.
//!
//! Reasons are plain strings, made in several crates and in several ways. So every capitalised word in quotes there is
//! taken for one, unless `not-stalled.txt` says what else it is.

use std::collections::BTreeSet;
use std::fs;

use crate::{files, repository};

/// Whatever writes a status of ours, and the parts of the verdict engine whose reasons they pass on.
const SOURCES: [&str; 11] = [
    "crates/dataset/src",
    "crates/operator/src",
    "crates/plan/src",
    "crates/postgres/src",
    "crates/reconcile/src",
    "crates/registry/src",
    "crates/health/src/crash.rs",
    "crates/health/src/diagnosis.rs",
    "crates/health/src/kinds/deployment.rs",
    "crates/health/src/refusal.rs",
    "crates/health/src/trouble.rs",
];

/// The kubelet's, which a failed pod passes on as it is.
const NOT_IN_OUR_CODE: [&str; 1] = ["Evicted"];

fn is_word(text: &str) -> bool {
    text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase) && text.chars().all(char::is_alphanumeric)
}

fn words_in_code() -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    for file in SOURCES.iter().flat_map(|source| files(source, "rs")).filter(|file| !file.ends_with("tests.rs")) {
        let source = fs::read_to_string(file).unwrap();
        let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        words.extend(code.split('"').filter(|text| is_word(text)).map(String::from));
    }
    words
}

/// The first column of each row that gives a way out.
fn reasons_on_page() -> BTreeSet<String> {
    let page = fs::read_to_string(repository("docs/troubleshooting.md")).unwrap();
    let rows = page.lines().filter_map(|line| match line.split('|').collect::<Vec<_>>()[..] {
        ["", reasons, _, way_out, ""] if !way_out.trim().is_empty() => Some(reasons),
        _ => None,
    });
    rows.flat_map(|reasons| reasons.split('`').skip(1).step_by(2)).map(String::from).collect()
}

#[test]
fn every_reason_that_can_stall_has_a_way_out() {
    let lines = include_str!("not-stalled.txt").lines().filter(|line| !line.starts_with('#'));
    let (others, on_page): (BTreeSet<_>, _) = (lines.flat_map(str::split_whitespace).collect(), reasons_on_page());
    let mut lacking = words_in_code();
    lacking.retain(|word| !on_page.contains(word) && !others.contains(word.as_str()));
    assert!(
        lacking.is_empty(),
        "add {lacking:?} to docs/troubleshooting.md, or to not-stalled.txt beside {} if Stalled never has that reason",
        file!()
    );
}

#[test]
fn every_reason_on_the_page_is_still_in_the_code() {
    let (mut gone, in_code) = (reasons_on_page(), words_in_code());
    gone.retain(|reason| !in_code.contains(reason) && !NOT_IN_OUR_CODE.contains(&reason.as_str()));
    assert!(gone.is_empty(), "take {gone:?} out of docs/troubleshooting.md");
}
