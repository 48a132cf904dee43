//! `trueup completions`, and the answers to kubectl's own completion of `kubectl trueup`.

use std::ffi::OsString;
use std::fmt::Write as _;
use std::process::ExitCode;

use clap::builder::StyledStr;
use clap::{Arg, Command, ValueHint};
use clap_complete::Shell;

use crate::invocation::subcommand_first;
use crate::output;

/// The last line of an answer to kubectl says whether the shell may fall back on file names.
const OR_FILES: &str = ":0";
const NO_FILES: &str = ":4";

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell
    shell: Shell,
}

pub fn print_script(args: &CompletionsArgs, mut trueup: Command) -> anyhow::Result<ExitCode> {
    // The generator panics if a write fails, so it gets no pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut trueup, "trueup", &mut script);
    output::text(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}

/// `arguments` are the program, the finished words, and the word so far, which may be empty.
pub fn answer_kubectl(mut trueup: Command, mut arguments: Vec<OsString>) -> anyhow::Result<ExitCode> {
    let typed = if arguments.len() > 1 { arguments.pop().unwrap_or_default() } else { OsString::new() };
    let arguments = subcommand_first(arguments);
    let words: Vec<&str> = arguments.iter().skip(1).map(|word| word.to_str().unwrap_or_default()).collect();
    trueup.build();
    let command = words.first().and_then(|name| trueup.find_subcommand(name)).unwrap_or(&trueup);
    let answer = answer(command, words.last().unwrap_or(&""), &typed.to_string_lossy());
    output::text(&answer)?;
    Ok(ExitCode::SUCCESS)
}

fn answer(command: &Command, previous: &str, typed: &str) -> String {
    let (previous, typed) = typed.split_once('=').filter(|_| typed.starts_with('-')).unwrap_or((previous, typed));
    let shown = || command.get_arguments().filter(|argument| !argument.is_hide_set());
    let wants_value = shown().find(|flag| flag.get_action().takes_values() && is_spelt(flag, previous));
    let choices: Vec<Choice> = match wants_value {
        Some(flag) => values(flag),
        None if typed.starts_with('-') => {
            shown().filter_map(|flag| Some(Choice::new(format!("--{}", flag.get_long()?), flag.get_help()))).collect()
        }
        None => {
            let subcommands = command.get_subcommands().map(|one| Choice::new(one.get_name(), one.get_about()));
            subcommands.chain(command.get_positionals().flat_map(values)).collect()
        }
    };
    let mut answer = String::new();
    for Choice { word, help } in choices.iter().filter(|choice| choice.word.starts_with(typed)) {
        let _ = writeln!(answer, "{}", format!("{word}\t{help}").trim_end());
    }
    let wants_file = wants_value.is_some_and(|flag| flag.get_value_hint() == ValueHint::AnyPath);
    answer + if wants_file { OR_FILES } else { NO_FILES } + "\n"
}

struct Choice {
    word: String,
    help: String,
}

impl Choice {
    fn new(word: impl Into<String>, help: Option<&StyledStr>) -> Self {
        Self { word: word.into(), help: help.map(ToString::to_string).unwrap_or_default() }
    }
}

fn values(argument: &Arg) -> Vec<Choice> {
    argument.get_possible_values().iter().map(|value| Choice::new(value.get_name(), value.get_help())).collect()
}

fn is_spelt(flag: &Arg, word: &str) -> bool {
    flag.get_long().is_some_and(|long| word == format!("--{long}"))
        || flag.get_short().is_some_and(|short| word == format!("-{short}"))
}
