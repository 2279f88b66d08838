//! `start`: a run under the system's scheduler.

mod later;

use autoloop_core::launch::{Caller, Options};
use autoloop_core::state::Runner;
use autoloop_core::time::Period;
use autoloop_runner::scheduler::{Driver, Fleet};
use clap::{Args, ValueEnum};

use crate::error::{Error, Exit, Result};
use crate::launch::{self, Launch};
use crate::local::job::DriverJob;
use crate::local::trigger::When;
use crate::work::WorkArgs;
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
    if args.work.is_given() && !args.dry_run {
        launch::offer_first_commit(&checkout, &args.options)?;
    }
    let plan = |checkout| Launch::new(checkout, branch, &args.work, &args.options, Caller::Person);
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
        return later::arm(checkout, branch, &args.work, &args.options, when);
    }
    let (mut launch, drivers) = (plan(checkout)?, launch::drivers(driver));
    let first = drivers.first().copied().unwrap_or(Driver::Detached);
    let job =
        first.render(&DriverJob::new(&launch.checkout, &launch.plan.state.branch, first, args.stale_after).job()?)?;
    if args.dry_run {
        launch.announce(&format!("Driver  {first}. {} This is a dry run.", first.survives()));
        terminal::print(&job);
        return Ok(Exit::Done);
    }
    first.check()?;
    launch.announce("The run outlives this terminal.");
    launch::under_driver(&mut launch, &drivers, args.stale_after)
}

/// Begins and pushes the run, and prints a job that carries it on elsewhere.
fn hand_over(launch: &mut Launch, dry_run: bool, render: fn(&Fleet) -> String) -> Result {
    let address = launch.plan.grants.remote.as_ref().and_then(|remote| launch.checkout.remote_address(remote));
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
    launch.announce("Nothing runs until you install the job below. Its machines keep only what they push.");
    if !dry_run {
        if let Some(exit) = launch::begin(launch)? {
            return Ok(exit);
        }
        launch.plan.grants.remote.as_ref().ok_or_else(no_remote)?;
        if let Some(why) = launch.checkout.find_run(&launch.plan.state.branch)?.presence.push_failure {
            return Err(Error::Refused(format!(
                "the branch could not be pushed ({why}); mend that and run `autoloop start` again"
            )));
        }
    }
    terminal::print(&render(&Fleet::new(
        &launch.plan.state.branch,
        &address,
        launch.plan.state.runner.unwrap_or(Runner::Command),
    )));
    Ok(Exit::Done)
}
