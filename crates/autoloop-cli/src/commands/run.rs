//! `run` and `tick`: an engine in this terminal.

use autoloop_core::Step;
use autoloop_runner::StayAwake;
use clap::Args;

use crate::error::{Exit, Result};
use crate::launch::{self, Plan, Resting, WorkArgs};
use crate::options::Options;
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct RunArgs {
    #[command(flatten)]
    tick: TickArgs,
    /// Leave an ended or paused run as it is; for schedulers
    #[arg(long)]
    no_resume: bool,
}

#[derive(Args)]
pub(crate) struct TickArgs {
    #[command(flatten)]
    work: WorkArgs,
    /// Print one JSON event a line, in place of progress and report
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn run(branch: Option<&str>, RunArgs { tick: args, no_resume }: RunArgs) -> Result {
    let mut plan = Plan::new(
        select::checkout()?,
        branch,
        &args.work,
        &args.options,
        if no_resume { Resting::Leave } else { Resting::Resume },
    )?;
    let branch = plan.state.branch.clone();
    if plan.checkout.files(&branch).is_locked() && !no_resume {
        return Err(launch::already_running(&branch));
    }
    plan.announce(
        "The run dies with this terminal, and `autoloop run` carries it on. `autoloop start` outlives the terminal.",
    );
    plan.confirm()?;
    let _awake = StayAwake::start();
    let step = plan.open(args.json)?.ok_or_else(|| launch::already_running(&branch))?.run()?;

    let run = plan.checkout.find_run(&branch)?;
    if !args.json {
        terminal::say("");
        terminal::print(&plan.checkout.report(&run)?.to_text());
    }
    Ok(if matches!(step, Step::Ended(_)) && run.state.is_complete() && !run.state.fails_in_fresh_clone() {
        Exit::Done
    } else {
        Exit::WorkLeft
    })
}

pub(crate) fn tick(branch: Option<&str>, args: TickArgs) -> Result {
    let mut plan = Plan::new(select::checkout()?, branch, &args.work, &args.options, Resting::Leave)?;
    if plan.is_new() {
        plan.announce("Each `autoloop tick` spends one iteration.");
    }
    plan.confirm()?;
    let branch = &plan.state.branch;
    let Some(mut engine) = plan.open(args.json)? else {
        terminal::say(&format!("Another engine is driving {branch}; nothing to do."));
        return Ok(Exit::Done);
    };
    match engine.tick()? {
        Step::Ended(_) => terminal::say(&format!("{branch} has ended; see `autoloop report`.")),
        Step::Suspended => {}
        _ => plan.checkout.files(branch).park()?,
    }
    Ok(Exit::Done)
}
