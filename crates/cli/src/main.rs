//! The `trueup` binary: one module per subcommand.

// They panic when the reader has gone. `output` has what to use.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod audit;
mod completions;
mod connection;
mod grace;
mod input;
mod invocation;
mod judging;
mod logs;
mod output;
mod query;
mod report;
mod rollout;
mod rules;
mod site;
mod status;
mod text;
mod wait;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::Builder;

use crate::invocation::Invocation;

/// Parsing JSON is mostly allocating, and this does it faster than the C library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXIT_STATUS: &str = "\
Exit status:
  0  Ready
  1  Failed
  2  Could not judge: bad usage, unreadable input, or a cluster out of reach
  3  Anything else, a timeout included";

/// Rolls stateful workloads on Kubernetes one safe step at a time, and says truthfully when they are done.
#[derive(Parser)]
#[command(name = "trueup", bin_name = Invocation::current().command(), version, max_term_width = 120)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Say whether objects are Ready, and if not, why
    #[command(after_help = EXIT_STATUS)]
    Status(query::Query),
    /// Watch until objects are Ready, or fail fast with the cause
    #[command(after_help = EXIT_STATUS)]
    Wait(wait::Args),
    /// Find lies in anybody's status history, saved or live
    Audit(audit::Args),
    #[command(flatten)]
    Rollout(rollout::Command),
    /// Print the script that makes a shell complete trueup's commands and flags
    Completions(completions::Args),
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
    let is_operator = matches!(command, Command::Rollout(rollout::Command::Operator(_)));
    let runtime =
        if is_operator { Builder::new_current_thread() } else { Builder::new_multi_thread() }.enable_all().build()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Status(query) => status::run(&query, None).await,
            Command::Wait(args) => wait::run(&args).await,
            Command::Audit(args) => audit::run(args).await,
            Command::Rollout(command) => rollout::run(command).await,
            Command::Completions(args) => completions::print_script(&args, Cli::command()),
        }
    });
    // A name lookup or a credential plugin that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

/// Turns `trueup -n db status` into `trueup status -n db`, since kubectl's users write both.
fn subcommand_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let mut position = 1;
    while let Some(argument) = arguments.get(position) {
        match argument.to_str() {
            Some("-n" | "--namespace" | "--context" | "--kubeconfig") => position += 2,
            Some(flag) if flag.starts_with('-') => position += 1,
            _ => {
                arguments[1..=position].rotate_right(1);
                break;
            }
        }
    }
    arguments
}
