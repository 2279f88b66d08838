//! `routine`: standing work.

mod add;
mod job;
mod list;
mod sweep;

use std::path::PathBuf;

use autoloop_runner::Routines;
use autoloop_runner::scheduler::Driver;
use clap::Subcommand;

use crate::error::{Error, Exit, Result};
use crate::terminal;

#[derive(Subcommand)]
pub(crate) enum RoutineCommand {
    /// Register standing work for this repository
    Add(Box<add::AddArgs>),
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

pub(crate) fn routine(command: RoutineCommand) -> Result {
    match command {
        RoutineCommand::Add(args) => add::add(&Routines::of_user()?, *args)?,
        RoutineCommand::List { json } => list::list(&Routines::of_user()?, json)?,
        RoutineCommand::Remove { name } => remove(&Routines::of_user()?, &name)?,
        RoutineCommand::Sweep { job, folder } => {
            let routines = folder.map_or_else(Routines::of_user, |folder| Ok(Routines::at(folder)))?;
            job.map_or_else(|| sweep::once(&routines), |driver| sweep::as_job(&routines, driver))?;
        }
        RoutineCommand::Fire { folder, name } => sweep::fire(&Routines::at(folder), &name)?,
    }
    Ok(Exit::Done)
}

fn remove(routines: &Routines, name: &str) -> Result<()> {
    let idle_driver = routines.update(|registry| {
        registry.routines.remove(name)?;
        Some(registry.driver.take_if(|_| registry.routines.is_empty()))
    })?;
    let idle_driver = idle_driver
        .ok_or_else(|| Error::Refused(format!("there is no routine `{name}`; `autoloop routine list` shows them")))?;
    if let Some(unused) = idle_driver.and_then(|driver| driver.parse().ok()) {
        job::remove_job(unused);
    }
    terminal::print(&format!("Removed {name}."));
    Ok(())
}
