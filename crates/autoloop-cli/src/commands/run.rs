//! `run` and `tick`: an engine in this terminal.

use autoloop_core::Step;
use autoloop_core::launch::{Caller, Options, Start};
use autoloop_runner::StayAwake;
use clap::Args;

use crate::error::{Exit, Result};
use crate::launch::{Launch, offer_first_commit};
use crate::work::WorkArgs;
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct RunArgs {
    #[command(flatten)]
    tick: TickArgs,
    /// Leave an ended or paused run as it is; for schedulers
    #[arg(long, hide_short_help = true)]
    no_resume: bool,
}

#[derive(Args)]
pub(crate) struct TickArgs {
    #[command(flatten)]
    work: WorkArgs,
    /// Print one JSON event a line, in place of progress and report
    #[arg(long, hide_short_help = true)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn run(branch: Option<&str>, RunArgs { tick: args, no_resume }: RunArgs) -> Result {
    let checkout = select::checkout()?;
    if args.work.is_given() && !no_resume {
        offer_first_commit(&checkout, &args.options)?;
    }
    let mut launch = Launch::new(
        checkout,
        branch,
        &args.work,
        &args.options,
        if no_resume { Caller::Scheduler } else { Caller::Person },
    )?;
    let branch = launch.plan.state.branch.clone();
    if launch.checkout.files(&branch).is_locked() && !no_resume {
        return Err(launch.busy());
    }
    launch.announce(
        "The run dies with this terminal, and the same command carries it on. `autoloop start` outlives the terminal.",
    );
    launch.confirm()?;
    let _awake = StayAwake::start();
    let has_ended = launch.plan.start == Start::EndedElsewhere
        || matches!(launch.open(args.json)?.ok_or_else(|| launch.busy())?.run()?, Step::Ended(_));

    let run = launch.checkout.find_run(&branch)?;
    if !args.json {
        terminal::say("");
        terminal::print(&launch.checkout.report(&run)?.to_text());
    }
    Ok(if has_ended && run.state.is_complete() && !run.state.fails_in_fresh_clone() {
        Exit::Done
    } else {
        Exit::WorkLeft
    })
}

pub(crate) fn tick(branch: Option<&str>, args: TickArgs) -> Result {
    let mut launch = Launch::new(select::checkout()?, branch, &args.work, &args.options, Caller::Scheduler)?;
    if launch.plan.is_new() {
        launch.announce("Each `autoloop tick` spends one iteration.");
    } else {
        launch.warn();
    }
    launch.confirm()?;
    let branch = &launch.plan.state.branch;
    let say_ended =
        || terminal::say(&format!("{branch} has ended; see `autoloop report`, or carry it on with `autoloop resume`."));
    if launch.plan.start == Start::EndedElsewhere {
        say_ended();
        return Ok(Exit::Done);
    }
    let Some(mut engine) = launch.open(args.json)? else {
        terminal::say(&format!("Another engine is driving {branch}; nothing to do."));
        return Ok(Exit::Done);
    };
    match engine.tick()? {
        Step::Ended(_) => say_ended(),
        Step::Suspended => {}
        _ => launch.checkout.files(branch).park()?,
    }
    Ok(Exit::Done)
}
