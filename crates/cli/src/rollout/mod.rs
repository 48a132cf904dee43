//! The subcommands that roll workloads.

mod adopt;
mod driver_check;
mod driver_flags;
mod es_operator;
mod handover;
mod listen;
mod logs;
mod managers;
mod operator;
mod plan;
mod registry;
mod release;
mod rivals;
mod steer;
mod target;
mod values;

use std::{io::Write, process::ExitCode};

use self::target::Target;
use crate::{output::text as print, text::advice};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show which pods would go, in what order, why, and what blocks
    Plan(plan::Plan),
    /// Set a StatefulSet to OnDelete and create its StatefulRollout; no pod restarts
    Adopt(Box<adopt::Adopt>),
    /// Remove no more pods, and undo a drain that is under way
    Pause(Target),
    /// End a pause; exits 3 if spec.paused still holds the rollout
    Resume(Target),
    /// Forget the attempts made so far and start the deadlines again, or try a registry's failed change again
    #[command(mut_arg("resource", |arg| arg.help(steer::RETRY_TARGETS)))]
    Retry(Target),
    /// Undo `adopt`: delete the StatefulRollout and restore the update strategy
    Release(release::Release),
    /// Print the CustomResourceDefinitions and their admission policies
    Crds(operator::Controllers),
    /// Run the operator
    Operator(Box<operator::Operator>),
}

pub async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Plan(plan) => Box::pin(plan.run()).await?,
        Command::Adopt(adopt) => Box::pin(adopt.run()).await?,
        Command::Pause(target) => steer::pause(target).await?,
        Command::Resume(target) => return steer::resume(target).await,
        Command::Retry(target) => return steer::retry(target).await,
        Command::Release(release) => Box::pin(release.run()).await?,
        Command::Crds(controllers) => controllers.print_crds()?,
        Command::Operator(operator) => return operator.run().await,
    }
    Ok(ExitCode::SUCCESS)
}

/// Tells what was done. A reader that has gone away is no reason to stop halfway.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", advice(line));
}
