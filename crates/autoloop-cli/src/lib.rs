//! The `autoloop` command. This crate has no API: to embed autoloop, use `autoloop-core`,
//! `autoloop-git` and `autoloop-runner`.

mod args;
mod commands;
mod error;
mod handover;
mod hints;
mod launch;
mod local;
mod select;
mod steering;
mod terminal;
mod work;

use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use error::Exit;

/// The whole program. It is here so that the end-to-end tests can build it as a binary of their own.
#[doc(hidden)]
pub fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    share_one_heap();
    let Cli { command, run, .. } = Cli::parse();
    let run = run.as_deref();
    let result = match command {
        Command::Run(args) => commands::run::run(run, args),
        Command::Tick(args) => commands::run::tick(run, args),
        Command::Start(args) => commands::start::start(run, args),
        Command::Status(args) => commands::status::status(run, &args),
        Command::Pause => commands::steer::pause(run),
        Command::Resume(args) => commands::steer::resume(run, args),
        Command::Cancel(args) => commands::steer::cancel(run, &args),
        Command::Report(args) => commands::report::report(run, &args),
        Command::Validate(args) => commands::validate::validate(&args),
        Command::Schema(args) => commands::schema::schema(&args),
        Command::Init(args) => commands::init::init(&args),
        Command::Prep(args) => commands::prep::prep(args),
        Command::Import(args) => commands::import::import(&args),
        Command::Doctor(args) => commands::doctor::doctor(&args),
        Command::Board(args) => commands::board::board(&args),
        Command::Watch => commands::watch::watch(run),
        Command::Add(args) => commands::amend::add(run, args),
        Command::Answer(args) => commands::amend::answer(run, &args),
        Command::Retry(args) => commands::amend::retry(run, args),
        Command::Accept(args) => commands::accept::accept(run, args),
        Command::Skip(args) => commands::amend::skip(run, args),
        Command::Log(args) => commands::log::log(run, args),
        Command::Diff(args) => commands::diff::diff(run, args),
        Command::Reproduce(args) => commands::reproduce::reproduce(run, &args),
        Command::Reject(args) => commands::reject::reject(run, args),
        Command::Pr(args) => commands::pr::pr(run, args),
        Command::Clean(args) => commands::clean::clean(run, &args),
        Command::Routine(command) => commands::routine::routine(command),
        Command::Eval(command) => commands::eval::eval(run, command),
        Command::Hook(command) => commands::hook::hook(command),
        Command::Completions(args) => commands::manual::completions(Cli::command(), &args),
        Command::Man(args) => commands::manual::man(Cli::command(), &args),
        Command::Demo => commands::demo::demo(),
        Command::Drive(args) => commands::drive::drive(&args),
    };
    let exit = result.unwrap_or_else(|error| {
        let label = if matches!(error.exit(), Exit::Error | Exit::Usage) { "error: " } else { "" };
        terminal::say(&format!("{label}{error}"));
        error.exit()
    });
    let Some(error) = terminal::lost_output() else { return exit.into() };
    terminal::say(&format!("error: the output could not be written ({error}); send it somewhere else"));
    if exit == Exit::Done { Exit::Error } else { exit }.into()
}

/// glibc would give each lane's threads a heap of their own, and keep what each has freed. That is a fifth of the peak.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn share_one_heap() {
    // SAFETY: the call takes plain numbers, and no other thread has started.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
}
