//! A run that the user has armed, and that starts when they leave.

mod fire;
mod idle;

use std::collections::BTreeMap;
use std::fs;
use std::time::SystemTime;

use autoloop_core::time::Period;
use autoloop_git::Checkout;
use autoloop_runner::scheduler::{self, Driver, Job};
use camino::Utf8PathBuf;
pub(super) use fire::{conversation_ends, fire};
pub(super) use idle::{await_idle, user_prompted};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::commands::start;
use crate::error::{Error, Exit, Result};
use crate::launch::{Plan, Resting, WorkArgs};
use crate::options::Options;
use crate::{store, terminal};

const TRIGGER: &str = "armed.json";
const FAILURE: &str = "armed.failure";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct When {
    pub(crate) idle: Option<Period>,
    pub(crate) on_exit: bool,
    pub(crate) driver: Option<Driver>,
    pub(crate) stale_after: Period,
}

#[derive(Serialize, Deserialize)]
struct Trigger {
    when: When,
    armed_at: SystemTime,
    /// Read again at the start, so that the list's later edits count.
    work: WorkArgs,
    /// The unfinished run that was armed, if it was not new work.
    continues: Option<String>,
    options: Map<String, Value>,
    environment: BTreeMap<String, String>,
    /// The run, once it has started. Later notes still join it.
    started: Option<String>,
}

fn path(checkout: &Checkout, name: &str) -> Utf8PathBuf {
    checkout.local_folder().join(name)
}

fn read(checkout: &Checkout) -> Option<Trigger> {
    store::read(&path(checkout, TRIGGER))
}

/// Asks and tries now all that a start would, since nobody will be there then.
pub(crate) fn arm(checkout: Checkout, branch: Option<&str>, work: &WorkArgs, flags: &Options, when: When) -> Result {
    let (work, mut flags) = (work.for_later()?, Options { allow_dirty: true, ..flags.clone() });
    let of_flag = flags
        .scratchpad
        .map(|file| std::path::absolute(&file).map_or(file, |path| path.to_string_lossy().into_owned()));
    flags.scratchpad = of_flag.or(Options::configured(&checkout)?.scratchpad);
    let extra = flags.scratchpad.iter().map(|file| format!("The marked notes in {file}")).collect();
    let mut plan = Plan::new(checkout, branch, &WorkArgs { extra, ..work.clone() }, &flags, Resting::Resume)?;
    let driver = start::drivers(when.driver).first().copied().unwrap_or(Driver::Detached);
    driver.check()?;
    if let Some(file) = flags.scratchpad.as_ref().filter(|file| !plan.checkout.root().join(file).exists()) {
        plan.warnings.push(format!("the scratchpad {file} does not exist yet"));
    }
    let notes = if flags.scratchpad.is_some() { " Until then the scratchpad counts as one item." } else { "" };
    plan.announce(&format!("It starts from what is committed by then.{notes}"));
    plan.confirm()?;
    plan.rehearse()?;
    let (checkout, options) = (&plan.checkout, flags.for_later(plan.state.posture(), &plan.grants)?.to_keys());
    let (continues, environment) =
        ((!plan.is_new()).then(|| plan.state.branch.clone()), scheduler::carried_environment());
    let trigger = Trigger { when, armed_at: SystemTime::now(), work, continues, options, environment, started: None };
    store::write(&path(checkout, TRIGGER), &json!(trigger).to_string())?;
    fs::remove_file(path(checkout, FAILURE)).ok();
    if when.idle.is_some() {
        let name = checkout.files("idle").unique_name();
        let job = Job::new(
            &name,
            store::own_command(&["hook", "idle", &driver.to_string(), &name, checkout.root().as_str()])?,
        );
        driver.install(&job).inspect_err(|_| drop(disarm(checkout)))?;
    }
    if when.on_exit && !crate::hooks::install::is_installed(checkout) {
        terminal::warn("nothing will notice the conversation's end until you run `autoloop hook install`");
    }
    terminal::print(&describe(checkout).unwrap_or_default());
    Ok(Exit::Done)
}

/// Whether there was a run that had yet to start. Its job then removes itself.
pub(crate) fn disarm(checkout: &Checkout) -> Result<bool> {
    let Some(trigger) = read(checkout) else { return Ok(false) };
    fs::remove_file(path(checkout, TRIGGER)).map_err(|error| Error::file(TRIGGER, error))?;
    Ok(trigger.started.is_none())
}

pub(crate) fn describe(checkout: &Checkout) -> Option<String> {
    let Some(Trigger { when, .. }) = read(checkout).filter(|trigger| trigger.started.is_none()) else {
        return fs::read_to_string(path(checkout, FAILURE))
            .ok()
            .map(|why| format!("The run that was last armed could not start: {why}"));
    };
    let causes = [
        when.idle.map(|idle| format!("after {idle} without a prompt or an edit")),
        when.on_exit.then(|| "when the conversation ends or compacts".to_owned()),
    ];
    Some(format!(
        "Armed: a run starts {}. `autoloop cancel` disarms it.",
        causes.into_iter().flatten().collect::<Vec<_>>().join(", or ")
    ))
}
