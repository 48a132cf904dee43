//! The subcommands, a module each. What several of them need is outside this directory.

mod adopt;
mod audit;
pub mod completions;
mod crds;
mod operator;
mod pause_resume;
mod plan;
mod policies;
mod postgres;
mod pre_delete;
mod release;
mod retry;
mod status;
mod wait;

use std::process::ExitCode;

use clap::Subcommand;

use crate::{controllers::Controllers, query::Query, target::TargetArgs};

const EXIT_STATUS: &str = "\
Exit status:
  0  Ready
  1  Failed
  2  Could not judge: bad usage, unreadable input, or a cluster out of reach
  3  Anything else, a timeout included";

#[derive(Subcommand)]
pub enum Command {
    /// Say whether objects are Ready, and if not, why
    #[command(after_help = EXIT_STATUS)]
    Status(Query),
    /// Watch until objects are Ready, or fail fast with the cause
    #[command(after_help = EXIT_STATUS)]
    Wait(wait::WaitArgs),
    /// Find lies in anybody's status history, saved or live
    Audit(audit::AuditArgs),
    /// Show which pods would go, in what order, why, and what blocks
    Plan(plan::PlanArgs),
    /// Set a StatefulSet to OnDelete and create its StatefulRollout, with a driver for its application; no pod restarts
    Adopt(Box<adopt::AdoptArgs>),
    /// Remove no more pods, and undo a drain that is under way
    Pause(TargetArgs),
    /// End a pause; exits 3 if spec.paused still holds the rollout
    Resume(TargetArgs),
    /// Forget the attempts made so far and start the deadlines again, or try a registry's failed change again
    #[command(mut_arg("resource", |arg| arg.help(retry::TARGETS)))]
    Retry(TargetArgs),
    /// Undo `adopt`: delete the StatefulRollout and restore the update strategy
    Release(release::ReleaseArgs),
    /// Show a PostgresCluster's members, lag, archive and last drill
    Show(postgres::ClusterArgs),
    /// Back a PostgresCluster up, and wait until the backup can be restored
    #[command(after_help = EXIT_STATUS)]
    Backup(postgres::BackupArgs),
    /// Take a PostgresCluster back to a point in its archive, after saying what is lost
    #[command(after_help = EXIT_STATUS)]
    Restore(postgres::RestoreArgs),
    /// Have a replica take over from a PostgresCluster's primary, which restarts as a replica
    #[command(after_help = EXIT_STATUS)]
    Switchover(postgres::SwitchoverArgs),
    /// Replace a PostgresCluster's pods one at a time, the primary last
    #[command(after_help = EXIT_STATUS)]
    Restart(postgres::RestartArgs),
    /// Run psql as the superuser in a PostgresCluster's primary, through kubectl
    Psql(postgres::PsqlArgs),
    /// Print the CustomResourceDefinitions and their admission policies
    Crds(Controllers),
    /// Print the admission policies by which an adopted set's chart needs no edit, as far as the server can take them
    Policies(policies::PoliciesArgs),
    /// Fail while any StatefulRollout is left
    #[command(hide = true)]
    PreDelete(pre_delete::PreDeleteArgs),
    /// Run the operator
    Operator(Box<operator::OperatorArgs>),
    /// Print the script that makes a shell complete trueup's commands and flags
    Completions(completions::CompletionsArgs),
}

impl Command {
    /// `describe` gives the whole command line, which `completions` needs.
    pub async fn run(self, describe: fn() -> clap::Command) -> anyhow::Result<ExitCode> {
        let done = |()| ExitCode::SUCCESS;
        match self {
            Self::Status(query) => status::run(&query, None).await,
            Self::Wait(args) => wait::run(&args).await,
            Self::Audit(args) => audit::run(args).await,
            Self::Plan(args) => Box::pin(args.run()).await.map(done),
            Self::Adopt(args) => Box::pin(args.run()).await.map(done),
            Self::Pause(target) => pause_resume::pause(target).await.map(done),
            Self::Resume(target) => pause_resume::resume(target).await,
            Self::Retry(target) => retry::run(target).await,
            Self::Release(args) => Box::pin(args.run()).await.map(done),
            Self::Show(args) => Box::pin(postgres::show(args)).await.map(done),
            Self::Backup(args) => Box::pin(args.run()).await,
            Self::Restore(args) => Box::pin(args.run()).await,
            Self::Switchover(args) => Box::pin(args.run()).await,
            Self::Restart(args) => Box::pin(args.run()).await,
            Self::Psql(args) => Box::pin(args.run()).await,
            Self::Crds(controllers) => crds::run(&controllers).map(done),
            Self::Policies(args) => args.run().await.map(done),
            Self::PreDelete(args) => pre_delete::run(args).await.map(done),
            Self::Operator(args) => args.run().await,
            Self::Completions(args) => completions::print_script(&args, describe()),
        }
    }
}
