//! The command line.

use clap::{Parser, Subcommand};

use crate::commands::{drive, report, run, schema, start, status, steer, validate};

const EXAMPLES: &str = "\
Examples:
  autoloop demo
  autoloop run \"Add CSV export\" --verify \"cargo test\" --until 7am
  autoloop start --queue TODO.md --until 7am
  autoloop report

Exit codes: 0 all done, 1 error, 2 usage, 3 stopped with work left.";

/// Runs a coding agent unattended, and hands back a branch of verified commits and a report.
#[derive(Parser)]
#[command(name = "autoloop", bin_name = "autoloop", version, after_help = EXAMPLES, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Act on the run on this branch
    #[arg(long, global = true, value_name = "BRANCH")]
    pub(crate) run: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Work through a task or a queue in this terminal, or carry on the unfinished run
    Run(run::RunArgs),
    /// As `run`, but under the system's scheduler, so that it outlives this terminal
    Start(start::StartArgs),
    /// Spend at most one iteration
    Tick(run::TickArgs),
    /// Show what a run is doing
    Status(status::StatusArgs),
    /// Start no further iteration until `resume`
    Pause,
    /// Carry on a paused or ended run
    Resume(steer::ResumeArgs),
    /// End a run after the iteration in flight
    Cancel(steer::CancelArgs),
    /// Say how far a run got and what to trust
    Report(report::ReportArgs),
    /// Check STATE.json files against the schema
    Validate(validate::ValidateArgs),
    /// Print a JSON Schema
    Schema(schema::SchemaArgs),
    /// Watch a short night with a scripted agent in a scratch repository
    Demo,
    /// What a job armed by `start` runs
    #[command(hide = true)]
    Drive(drive::DriveArgs),
}
