//! The command line.

use clap::{ArgAction, Parser, Subcommand};

use crate::commands::{
    accept, amend, board, clean, diff, doctor, drive, eval, import, init, log, manual, pr, prep, reject, report,
    reproduce, routine, run, schema, start, status, steer, validate,
};

const EXAMPLES: &str = "\
Examples:
  autoloop demo
  autoloop init
  autoloop run \"Add CSV export\" --verify \"cargo test\" --until 7am
  autoloop start --queue TODO.md --until 7am
  autoloop board
  autoloop report
  autoloop pr

Exit codes: 0 all done, 1 error, 2 usage, 3 stopped with work left.";

/// Runs a coding agent unattended, and hands back a branch of verified commits and a report.
#[derive(Parser)]
#[command(name = "autoloop", bin_name = "autoloop", version, after_help = EXAMPLES, max_term_width = 100, disable_help_flag = true)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Act on the run on this branch
    #[arg(long, global = true, value_name = "BRANCH")]
    pub(crate) run: Option<String>,
    /// Print help, with the options that most people need
    #[arg(long, short, global = true, action = ArgAction::HelpShort)]
    help: Option<bool>,
    /// Print help, with every option
    #[arg(long, global = true, action = ArgAction::HelpLong)]
    help_all: Option<bool>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Find the project's set-up, formatter and gate by trying them, and write autoloop.toml
    #[command(after_help = "Example:\n  autoloop init --yes")]
    Init(init::InitArgs),
    /// Break a goal into a plan, answer its questions, and approve it
    #[command(after_help = "Example:\n  autoloop prep \"Add CSV export\"")]
    Prep(prep::PrepArgs),
    /// Show the queue that a list of tasks gives, or prepare a run of it
    #[command(after_help = "Examples:\n  autoloop import prd.json\n  autoloop import TODO.md --write")]
    Import(import::ImportArgs),
    /// Find what would stop a run; takes the arguments of `run`
    #[command(after_help = "Example:\n  autoloop doctor --verify \"npm test\"")]
    Doctor(doctor::DoctorArgs),
    /// Work through a task or a queue in this terminal, or carry on the unfinished run
    #[command(
        after_help = "Examples:\n  autoloop run \"Add CSV export\" --until 7am\n  autoloop run --queue TODO.md\n  autoloop run --autopilot \"error messages\""
    )]
    Run(run::RunArgs),
    /// As `run`, but under the system's scheduler, so that it outlives this terminal
    #[command(after_help = "Examples:\n  autoloop start --queue TODO.md --until 7am\n  autoloop start --when-idle 30m")]
    Start(start::StartArgs),
    /// Spend at most one iteration; takes the arguments of `run`
    Tick(run::TickArgs),
    /// Show what a run is doing, and list the others
    Status(status::StatusArgs),
    /// Watch every run on this machine in a browser, review its work, and open the pull request
    #[command(after_help = "Examples:\n  autoloop board\n  autoloop board --port 7700 --no-open")]
    Board(board::BoardArgs),
    /// Follow a run live, and answer its questions; leaving does not stop it
    Watch,
    /// Show what the agent said, ran and changed, and then the gate
    #[command(after_help = "Examples:\n  autoloop log 3\n  autoloop log --follow")]
    Log(log::LogArgs),
    /// Put one more item in a run's queue
    #[command(after_help = "Example:\n  autoloop add \"Quote commas\" --check \"cargo test quoting\"")]
    Add(amend::AddArgs),
    /// Answer an item or a decision; the agent sees the answer
    #[command(after_help = "Example:\n  autoloop answer d1 \"Use MIT\"")]
    Answer(amend::AnswerArgs),
    /// Have the agent work on blocked, skipped or done items again
    #[command(after_help = "Examples:\n  autoloop retry 2 5\n  autoloop retry --all")]
    Retry(amend::RetryArgs),
    /// Set unfinished items aside
    Skip(amend::SkipArgs),
    /// Start no further iteration until `resume`
    Pause,
    /// Unpause a run or reopen an ended one; a run that `start` began goes on at once
    Resume(steer::ResumeArgs),
    /// End a run after the iteration in flight, and disarm one that has yet to start
    Cancel(steer::CancelArgs),
    /// Say how far a run got and what to trust
    #[command(after_help = "Example:\n  autoloop report --open")]
    Report(report::ReportArgs),
    /// Show what a run, or some of its items, changed
    Diff(diff::DiffArgs),
    /// Run the reviewer's command for an item's bug that was not mended
    Reproduce(reproduce::ReproduceArgs),
    /// Review the items, and put those that you accept on a branch if the gate passes there
    #[command(
        after_help = "Examples:\n  autoloop accept\n  autoloop accept 1 3\n  autoloop accept --all --onto csv-export --squash"
    )]
    Accept(accept::AcceptArgs),
    /// Turn an item's work down; the others go on without it
    #[command(after_help = "Example:\n  autoloop reject 4 \"We keep the old parser\"")]
    Reject(reject::RejectArgs),
    /// Push the finished items on a clean branch, and open or update a draft pull request
    #[command(after_help = "Examples:\n  autoloop pr\n  autoloop pr 1 3 --dry-run\n  autoloop pr --rework 12")]
    Pr(pr::PrArgs),
    /// Remove the worktrees, jobs and transcripts of ended runs
    Clean(clean::CleanArgs),
    /// Work that is done on a schedule
    #[command(
        after_help = "Example:\n  autoloop routine add deps \"Update the dependencies\" --schedule \"daily 08:00\""
    )]
    #[command(subcommand)]
    Routine(routine::RoutineCommand),
    /// Keep items as cases, and play them again to see whether another model or prompt does better
    #[command(
        after_help = "Examples:\n  autoloop eval add 3 --tests-from HEAD\n  autoloop eval run --model opus --repeats 3"
    )]
    #[command(subcommand)]
    Eval(eval::EvalCommand),
    /// Hooks and a skill for your own conversations with an agent
    #[command(subcommand)]
    Hook(crate::commands::hook::HookCommand),
    /// Check STATE.json files against the schema
    Validate(validate::ValidateArgs),
    /// Print a JSON Schema
    Schema(schema::SchemaArgs),
    /// Watch a short night with a scripted agent in a scratch repository
    Demo,
    /// Print a script that completes commands in a shell
    #[command(
        after_help = "Example:\n  autoloop completions bash > ~/.local/share/bash-completion/completions/autoloop"
    )]
    Completions(manual::CompletionsArgs),
    /// Print the man page
    #[command(after_help = "Example:\n  autoloop man --out ~/.local/share/man/man1")]
    Man(manual::ManArgs),
    /// What a job armed by `start` runs
    #[command(hide = true)]
    Drive(drive::DriveArgs),
}
