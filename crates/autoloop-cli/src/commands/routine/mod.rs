//! `routine`: standing work.

mod sweep;

use std::path::PathBuf;

use autoloop_core::routine::{Definition, Routine, Schedule};
use autoloop_core::state::State;
use autoloop_core::text;
use autoloop_core::time::Period;
use autoloop_runner::Routines;
use autoloop_runner::scheduler::{self, Driver, Job};
use clap::{Args, Subcommand};
use jiff::ZonedDateTime;
use serde_json::json;

use crate::error::{Error, Exit, Result};
use crate::launch::{Plan, WorkArgs};
use crate::options::Options;
use crate::{select, store, terminal};

const JOB: &str = "routines";

#[derive(Subcommand)]
pub(crate) enum RoutineCommand {
    /// Register standing work for this repository
    Add(Box<AddArgs>),
    /// Show your routines, in every repository
    List {
        /// Print an object by name
        #[arg(long)]
        json: bool,
    },
    /// Forget a routine; its branches stay, and a run under way goes on
    Remove {
        /// Its name
        name: String,
    },
    /// Fire what is due, and restart what has died
    Sweep {
        /// Keep sweeping, as this driver's job
        #[arg(long, hide = true)]
        job: Option<Driver>,
        #[arg(long, hide = true)]
        folder: Option<PathBuf>,
    },
    /// What a sweep runs for one routine
    #[command(hide = true)]
    Fire { folder: PathBuf, name: String },
}

#[derive(Args)]
pub(crate) struct AddArgs {
    /// Its name: letters, digits, dots, dashes and underscores
    #[arg(value_parser = name)]
    name: String,
    /// What to do each time
    #[arg(required_unless_present = "autopilot")]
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

pub(crate) fn routine(command: RoutineCommand) -> Result {
    match command {
        RoutineCommand::Add(args) => add(&Routines::of_user()?, *args)?,
        RoutineCommand::List { json } => list(&Routines::of_user()?, json)?,
        RoutineCommand::Remove { name } => remove(&Routines::of_user()?, &name)?,
        RoutineCommand::Sweep { job, folder } => {
            let routines = folder.map_or_else(Routines::of_user, |folder| Ok(Routines::at(folder)))?;
            job.map_or_else(|| sweep::once(&routines), |driver| sweep::as_job(&routines, driver))?;
        }
        RoutineCommand::Fire { folder, name } => sweep::fire(&Routines::at(folder), &name)?,
    }
    Ok(Exit::Done)
}

fn add(routines: &Routines, args: AddArgs) -> Result<()> {
    let (before, name, now) = (routines.read()?, args.name, ZonedDateTime::now());
    let taken =
        || Error::Refused(format!("there is a routine `{name}` already; choose another name, or pass --replace"));
    if before.routines.contains_key(&name) && !args.replace {
        return Err(taken());
    }
    let task = WorkArgs { task: args.task, ..WorkArgs::default() }.for_later()?.task.unwrap_or_default();
    if task.trim().is_empty() && args.options.autopilot.is_none() {
        return Err(Error::Usage("the task is empty; say what to do each time".into()));
    }
    let checkout = select::checkout()?;
    let mut definition = Definition::new(args.schedule, &task, checkout.root().as_str(), &now);
    let has_jitter = args.jitter != "none" && args.jitter.contains(|c: char| !"0smh".contains(c));
    definition.jitter = has_jitter
        .then(|| args.jitter.parse::<Period>())
        .transpose()
        .map_err(|error| Error::Usage(format!("--jitter {error}")))?;
    let mut plan = Plan::supposing(checkout, State::for_task(&task), &args.options)?;
    plan.check()?;
    plan.confirm()?;
    let options = Options {
        from: plan.state.parent_branch.clone(),
        ..args.options.for_later(plan.state.posture(), &plan.grants)?
    };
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
        text::one_line(plan.state.settings.gate().unwrap_or("none"), 100)
    ));
    if let Some(a) = earlier.filter(|earlier| Some(*earlier) != driver) {
        remove_job(a)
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

fn remove_job(driver: Driver) {
    driver.remove(&Job::new(JOB, Vec::new()).name).ok();
}

fn list(routines: &Routines, as_json: bool) -> Result<()> {
    let all = routines.read()?.routines;
    if as_json {
        let entry = |(name, Routine { definition, history, .. })| {
            let mut entry = json!(history);
            (entry["schedule"], entry["description"], entry["repository"]) =
                (json!(definition.schedule), json!(definition.description), json!(definition.repository));
            (name, entry)
        };
        terminal::print_json(&all.into_iter().map(entry).collect::<serde_json::Map<_, _>>());
        return Ok(());
    }
    let describe = |(name, Routine { definition, history, .. }): (&String, &Routine)| {
        let task = if definition.description.is_empty() {
            "(autopilot)".to_owned()
        } else {
            text::one_line(&definition.description, 100)
        };
        let rows = [
            Some(format!("{name}: {}, {}", definition.schedule, history.status)),
            Some(format!("{task}, in {}", definition.repository)),
            history.last_run.map(|last| format!("Last: {last}, on {}", history.branch.as_deref().unwrap_or_default())),
            history.result.clone(),
            history.next_run.map(|next| format!("Next: {next}")),
        ];
        rows.into_iter().flatten().collect::<Vec<_>>().join("\n  ") + "\n"
    };
    let none = "There are no routines; `autoloop routine add` registers one.".to_owned();
    terminal::print(&text::plain(&if all.is_empty() { none } else { all.iter().map(describe).collect() }));
    Ok(())
}

fn remove(routines: &Routines, name: &str) -> Result<()> {
    let idle_driver = routines.update(|registry| {
        registry.routines.remove(name)?;
        Some(registry.driver.take_if(|_| registry.routines.is_empty()))
    })?;
    let idle_driver = idle_driver
        .ok_or_else(|| Error::Refused(format!("there is no routine `{name}`; `autoloop routine list` shows them")))?;
    if let Some(a) = idle_driver.and_then(|driver| driver.parse().ok()) {
        remove_job(a)
    }
    terminal::print(&format!("Removed {name}."));
    Ok(())
}
