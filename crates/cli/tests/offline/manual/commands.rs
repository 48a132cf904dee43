//! Generates the reference of commands from the binary's own help.

use std::fmt::Write;

use super::{assert_current, cell};
use crate::{files, repository, subcommands, trueup};

const INTRODUCTION: &str = "\
# Commands

This is what `trueup COMMAND -h` prints. An error exits 2; [`status`, `wait`](../wait.md) and
[`audit`](../wait.md#auditing-a-status) have more exit codes.
";

/// A description that runs over is indented by at least this much, and a flag by less.
const RUN_OVER: &str = "       ";

#[derive(Clone, PartialEq)]
struct Flag {
    spelling: String,
    meaning: String,
}

/// The arguments and flags of a help text, but for `--help` itself.
fn flags(help: &str) -> Vec<Flag> {
    let mut flags: Vec<Flag> = Vec::new();
    for line in help.lines().filter(|line| line.starts_with(' ')) {
        if line.starts_with(RUN_OVER) {
            write!(flags.last_mut().unwrap().meaning, " {}", line.trim()).unwrap();
        } else {
            let (spelling, meaning) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
            flags.push(Flag { spelling: spelling.into(), meaning: meaning.into() });
        }
    }
    flags.retain(|flag| flag.spelling.starts_with(['-', '<', '[']) && flag.spelling != "-h, --help");
    flags.into_iter().map(|flag| Flag { meaning: cell(&flag.meaning), ..flag }).collect()
}

#[tokio::test]
async fn the_reference_of_commands_is_current() {
    let mut page = INTRODUCTION.to_owned();
    let mut described: Vec<(String, Vec<Flag>)> = Vec::new();
    for name in subcommands().await {
        let help = trueup(&name).arg("-h").env("COLUMNS", "120").env("NO_COLOR", "1").await.exits(0).stdout;
        let (about, rest) = help.split_once("Usage: ").unwrap();
        let (usage, rest) = rest.split_once("\n\n").unwrap();
        write!(page, "\n## `{name}`\n\n{}.\n\n```text\n{usage}\n```\n", cell(about)).unwrap();

        let mut own = flags(rest);
        let mut repeats = String::new();
        for (earlier, theirs) in &described {
            let same = own.extract_if(.., |flag| theirs.contains(flag));
            let same: Vec<_> = same.map(|flag| format!("`{}`", short(&flag.spelling))).collect();
            if !same.is_empty() {
                writeln!(repeats, "- As for [`{earlier}`](#{earlier}): {}.", same.join(", ")).unwrap();
            }
        }
        if !own.is_empty() {
            page.push_str("\n| Argument | Meaning |\n|---|---|\n");
        }
        for Flag { spelling, meaning } in &own {
            assert!(!meaning.is_empty() && !meaning.starts_with('['), "{name} {spelling} has no help");
            writeln!(page, "| `{}` | {meaning} |", spelling.replace('|', "\\|")).unwrap();
        }
        if !repeats.is_empty() {
            write!(page, "\n{repeats}").unwrap();
        }
        described.push((name, own));
    }
    assert_current("docs/reference/commands.md", &page);
}

/// `--output`, for `-o, --output <FORMAT>`.
fn short(spelling: &str) -> &str {
    spelling.split(' ').find(|word| word.starts_with("--")).unwrap_or(spelling)
}

#[tokio::test]
async fn every_flag_that_the_manual_gives_a_command_exists() {
    let pages = files("docs", "md").into_iter().chain([repository("README.md")]);
    let manual: String = pages.map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let mut checked = 0;
    for name in subcommands().await {
        let help = trueup(&name).arg("-h").env("NO_COLOR", "1").await.exits(0).stdout;
        for rest in manual.split(&format!("trueup {name} ")).skip(1) {
            let line = rest.split(['\n', '`', '|', '&', '#']).next().unwrap();
            for flag in
                line.split([' ', '=', '[', ']']).filter(|word| word.starts_with('-') && !["-", "--"].contains(word))
            {
                assert!(help.split([' ', ',', '\n']).any(|known| known == flag), "no {flag} in `trueup {name} {line}`");
                checked += 1;
            }
        }
    }
    assert!(checked > 0);
}
