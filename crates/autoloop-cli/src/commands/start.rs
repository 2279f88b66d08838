//! `start`: a run under the system's scheduler.

use std::time::Duration;

use autoloop_core::Step;
use autoloop_core::state::Runner;
use autoloop_core::time::Period;
use autoloop_runner::scheduler::{Driver, Fleet};
use clap::{Args, ValueEnum};

use crate::armed::Armed;
use crate::error::{Error, Exit, Result};
use crate::hooks::trigger::{self, When};
use crate::launch::{self, Plan, Resting, WorkArgs};
use crate::options::Options;
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct StartArgs {
    #[command(flatten)]
    work: WorkArgs,
    /// What keeps the run going [default: the best that works here]
    #[arg(long, value_name = "NAME")]
    driver: Option<DriverName>,
    /// Print the job and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace an engine whose heartbeat has stopped for this long
    #[arg(long, value_name = "TIME", default_value = "5m")]
    stale_after: Period,
    /// Only arm the run; it starts once you have left agent and checkout alone for this long
    #[arg(long, value_name = "TIME", conflicts_with = "dry_run")]
    when_idle: Option<Period>,
    /// Only arm the run; it starts when your Claude Code conversation ends or compacts
    #[arg(long, conflicts_with = "dry_run")]
    on_exit: bool,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, ValueEnum)]
enum DriverName {
    Systemd,
    Launchd,
    #[value(alias = "windows", alias = "task-scheduler")]
    Schtasks,
    Cron,
    Detached,
    GithubActions,
    Kubernetes,
}

pub(crate) fn start(branch: Option<&str>, args: StartArgs) -> Result {
    let checkout = select::checkout()?;
    let plan = |checkout| Plan::new(checkout, branch, &args.work, &args.options, Resting::Resume);
    let is_later = args.when_idle.is_some() || args.on_exit;
    let driver = match args.driver {
        None => None,
        Some(DriverName::Systemd) => Some(Driver::Systemd),
        Some(DriverName::Launchd) => Some(Driver::Launchd),
        Some(DriverName::Schtasks) => Some(Driver::Schtasks),
        Some(DriverName::Cron) => Some(Driver::Cron),
        Some(DriverName::Detached) => Some(Driver::Detached),
        Some(_) if is_later => {
            return Err(Error::Usage("a run that starts later needs a driver on this machine".into()));
        }
        Some(DriverName::GithubActions) => return hand_over(&mut plan(checkout)?, args.dry_run, Fleet::github_actions),
        Some(DriverName::Kubernetes) => return hand_over(&mut plan(checkout)?, args.dry_run, Fleet::kubernetes),
    };
    if is_later {
        let when = When { idle: args.when_idle, on_exit: args.on_exit, driver, stale_after: args.stale_after };
        return trigger::arm(checkout, branch, &args.work, &args.options, when);
    }
    let (mut plan, drivers) = (plan(checkout)?, drivers(driver));
    let first = drivers.first().copied().unwrap_or(Driver::Detached);
    let job = first.render(&Armed::new(&plan.checkout, &plan.state.branch, first, args.stale_after).job()?)?;
    if args.dry_run {
        plan.announce(&format!("Driver  {first}. {} This is a dry run.", first.survives()));
        terminal::print(&job);
        return Ok(Exit::Done);
    }
    first.check()?;
    plan.announce("The run outlives this terminal.");
    launch_under(&mut plan, &drivers, args.stale_after)
}

/// The one that was named, or all that work here, best first.
pub(crate) fn drivers(named: Option<Driver>) -> Vec<Driver> {
    named.map_or_else(|| Driver::available().collect(), |driver| vec![driver])
}

/// Begins the run here, and hands it to the first driver that can carry it.
pub(crate) fn launch_under(plan: &mut Plan, drivers: &[Driver], stale_after: Period) -> Result {
    begin(plan)?.map_or_else(|| arm(plan, drivers, stale_after), Ok)
}

/// Does in this terminal all that comes before the first agent. `Some` means that nothing is left.
fn begin(plan: &mut Plan) -> Result<Option<Exit>> {
    plan.confirm()?;
    let mut engine = plan.open(false)?.ok_or_else(|| launch::already_running(&plan.state.branch))?;
    loop {
        match engine.attend()? {
            Some(Step::Continued | Step::Iterated) => {}
            Some(Step::Ended(_) | Step::Suspended) => {
                terminal::say("The run has stopped already; see `autoloop report`.");
                return Ok(Some(if engine.state()?.is_complete() { Exit::Done } else { Exit::WorkLeft }));
            }
            _ => return Ok(None),
        }
    }
}

/// Tries each driver in turn, since a job may lack a login that this terminal has.
fn arm(plan: &Plan, drivers: &[Driver], stale_after: Period) -> Result {
    let branch = &plan.state.branch;
    for (tried, driver) in (1..).zip(drivers) {
        if driver.start_delay() > Duration::from_mins(1) {
            terminal::say(&format!("Waiting for {driver} to start the job, which takes up to a minute."));
        }
        match Armed::new(&plan.checkout, branch, *driver, stale_after).install(&plan.checkout) {
            Ok(()) => {
                terminal::print(&format!("{branch} is running under the {driver} driver. {}", driver.survives()));
                terminal::say(
                    "Follow it with `autoloop watch`, stop it with `autoloop cancel`, and read `autoloop report` after.",
                );
                return Ok(Exit::Done);
            }
            Err(error) if tried < drivers.len() => terminal::warn(&format!("{error}\nTrying the next driver.")),
            Err(error) => {
                return Err(Error::Refused(format!("{error}\n{branch} is not running; `autoloop start` tries again")));
            }
        }
    }
    Err(Error::Refused("no driver works here; use `autoloop run`".into()))
}

/// Begins and pushes the run, and prints a job that carries it on elsewhere.
fn hand_over(plan: &mut Plan, dry_run: bool, render: fn(&Fleet) -> String) -> Result {
    let address = plan.grants.remote.as_ref().and_then(|remote| plan.checkout.remote_address(remote));
    let no_remote = || {
        Error::Refused(
            "this driver works through a remote; add one with `git remote add`, and leave out --no-push".into(),
        )
    };
    let address = if dry_run {
        address.unwrap_or_else(|| "your-repository-address".to_owned())
    } else {
        address.ok_or_else(no_remote)?
    };
    plan.announce("Nothing runs until you install the job below. Its machines keep only what they push.");
    if !dry_run {
        if let Some(exit) = begin(plan)? {
            return Ok(exit);
        }
        plan.grants.remote.as_ref().ok_or_else(no_remote)?;
        if let Some(why) = plan.checkout.find_run(&plan.state.branch)?.presence.push_failure {
            return Err(Error::Refused(format!(
                "the branch could not be pushed ({why}); mend that and run `autoloop start` again"
            )));
        }
    }
    terminal::print(&render(&Fleet::new(&plan.state.branch, &address, plan.state.runner.unwrap_or(Runner::Command))));
    Ok(Exit::Done)
}
