//! `routine add`: all that a firing would ask is asked now.

use autoloop_core::launch::Options;
use autoloop_core::routine::{Definition, Routine, Schedule};
use autoloop_core::state::State;
use autoloop_core::text;
use autoloop_core::time::Period;
use autoloop_runner::Routines;
use autoloop_runner::scheduler::{self, Driver, Job};
use clap::Args;
use jiff::ZonedDateTime;

use super::job::{JOB, remove_job};
use crate::error::{Error, Result};
use crate::launch::Launch;
use crate::local::store;
use crate::work::WorkArgs;
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct AddArgs {
    /// Its name: letters, digits, dots, dashes and underscores
    #[arg(value_parser = name)]
    name: String,
    /// What to do each time
    #[arg(required_unless_present_any = ["autopilot", "queue_command"], conflicts_with = "queue_command")]
    task: Option<String>,
    /// "daily 08:00", "weekdays 22:00", "every 30m" or a cron expression, in your time zone
    #[arg(long, value_name = "WHEN")]
    schedule: Schedule,
    /// The most by which a firing is put off; 0 for none
    #[arg(long, value_name = "TIME", default_value = "3m")]
    jitter: String,
    /// What sweeps all your routines; with `none`, you do [default: as before, or the best here]
    #[arg(long, value_name = "NAME", value_parser = ["systemd", "launchd", "schtasks", "cron", "detached", "none"])]
    driver: Option<String>,
    /// Replace the routine of this name
    #[arg(long)]
    replace: bool,
    #[command(flatten)]
    options: Options,
}

fn name(word: &str) -> std::result::Result<String, &'static str> {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
        && word.starts_with(char::is_alphanumeric)
        && word.len() <= 60;
    is_plain
        .then(|| word.to_owned())
        .ok_or("use up to 60 letters, digits, dots, dashes and underscores, as in nightly-deps")
}

pub(super) fn add(routines: &Routines, args: AddArgs) -> Result<()> {
    let (before, name, now) = (routines.read()?, args.name, ZonedDateTime::now());
    let taken =
        || Error::Refused(format!("there is a routine `{name}` already; choose another name, or pass --replace"));
    if before.routines.contains_key(&name) && !args.replace {
        return Err(taken());
    }
    let task = WorkArgs { task: args.task, ..WorkArgs::default() }.for_later()?.task.unwrap_or_default();
    if task.trim().is_empty() && args.options.autopilot.is_none() && args.options.queue_command.is_none() {
        return Err(Error::Usage("the task is empty; say what to do each time".into()));
    }
    let checkout = select::checkout()?;
    let mut definition = Definition::new(args.schedule, &task, &checkout.start().into_string(), &now);
    let has_jitter = args.jitter != "none" && args.jitter.contains(|c: char| !"0smh".contains(c));
    definition.jitter = has_jitter
        .then(|| args.jitter.parse::<Period>())
        .transpose()
        .map_err(|error| Error::Usage(format!("--jitter {error}")))?;
    let mut launch = Launch::supposing(checkout, State::for_task(&task), &args.options)?;
    launch.warn();
    launch.check()?;
    launch.confirm()?;
    launch.warn_of_job();
    let options = Options { from: launch.plan.state.parent_branch.clone(), ..launch.flags_for_later() };
    (definition.options, definition.environment) = (options.to_keys(), scheduler::carried_environment());
    let routine = Routine::new(definition, &now).map_err(|error| Error::Usage(error.to_string()))?;

    let earlier: Option<Driver> = before.driver.and_then(|driver| driver.parse().ok());
    let driver = match args.driver {
        Some(driver) => driver.parse().ok(),
        None if before.routines.is_empty() => Driver::available().next(),
        None => earlier,
    };
    driver.map(Driver::check).transpose()?;
    let next = routine.history.next_run.map(|next| next.to_string()).unwrap_or_default();
    routines.update(|registry| {
        if registry.routines.contains_key(&name) && !args.replace {
            return Err(taken());
        }
        registry.driver = driver.map(|driver| driver.to_string());
        registry.routines.insert(name.clone(), routine);
        Ok(())
    })??;
    let from = options.from.unwrap_or_default();
    terminal::print(&format!(
        "Added {name}. It is first due at {next}, and each run starts from {from} with the gate `{}`.",
        text::one_line(launch.plan.state.settings.gate().unwrap_or("none"), 100)
    ));
    if let Some(unused) = earlier.filter(|earlier| Some(*earlier) != driver) {
        remove_job(unused);
    }
    let Some(driver) = driver else {
        terminal::say("No job is installed: call `autoloop routine sweep` yourself, every minute or so.");
        return Ok(());
    };
    let folder = routines.folder().to_string_lossy();
    let job =
        Job::new(JOB, store::own_command(&["routine", "sweep", "--job", &driver.to_string(), "--folder", &folder])?);
    driver.install(&job).map_err(|error| {
        Error::Refused(format!(
            "{error}; {name} is registered, but nothing sweeps, so add it again with --replace and another --driver"
        ))
    })?;
    terminal::say(&format!("One {driver} job sweeps all your routines. {}", driver.survives()));
    Ok(())
}
