//! The `trueup` binary. Its subcommands are in `commands`.

// `println!` and `eprintln!` panic when the reader has gone. `output` has what to use.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod annotate;
mod commands;
mod connection;
mod controllers;
mod field_managers;
mod goal;
mod grace;
mod input;
mod invocation;
mod judging;
mod logs;
mod other_operator;
mod output;
mod query;
mod report;
mod rules;
mod site;
mod target;
mod text;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use tokio::runtime::Builder;

use crate::commands::{Command, completions};
use crate::invocation::{Invocation, subcommand_first};

/// Parsing JSON is mostly allocating, and mimalloc does that faster than the C library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Rolls stateful workloads on Kubernetes one safe step at a time, and says truthfully when they are done.
#[derive(Parser)]
#[command(name = "trueup", bin_name = Invocation::current().command(), version, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    // kube and reqwest default to different providers, and rustls panics rather than choose.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but the alternative is a large C build")]
    rustls::crypto::ring::default_provider().install_default().expect("nothing runs before main");
    let arguments = std::env::args_os().collect();
    let outcome = match Invocation::current() {
        Invocation::PluginCompletion => completions::answer_kubectl(Cli::command(), arguments),
        _ => run(Cli::parse_from(subcommand_first(arguments)).command),
    };
    outcome.unwrap_or_else(|error| {
        output::remark(&format!("error: {error:#}"));
        report::Exit::CouldNotJudge.into()
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    // The operator's passes all share one task, so more threads would only hand its requests back and forth.
    let is_operator = matches!(command, Command::Operator(_));
    let runtime =
        if is_operator { Builder::new_current_thread() } else { Builder::new_multi_thread() }.enable_all().build()?;
    let outcome = runtime.block_on(command.run(Cli::command));
    // A name lookup or a credential plugin that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
