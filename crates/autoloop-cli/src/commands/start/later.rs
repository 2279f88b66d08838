//! `start --when-idle` and `--on-exit`: arming a run that starts when the user leaves.

use std::fs;
use std::time::SystemTime;

use autoloop_core::launch::{Caller, Options};
use autoloop_git::Checkout;
use autoloop_runner::scheduler::{self, Driver, Job};
use serde_json::json;

use crate::commands::hook;
use crate::error::{Exit, Result};
use crate::launch::{self, Launch};
use crate::local::store;
use crate::local::trigger::{FAILURE, TRIGGER, Trigger, When, describe, disarm, path};
use crate::terminal;
use crate::work::WorkArgs;

/// Asks and tries now all that a start would, since nobody will be there then.
pub(super) fn arm(checkout: Checkout, branch: Option<&str>, work: &WorkArgs, flags: &Options, when: When) -> Result {
    let (work, mut flags) = (work.for_later()?, Options { allow_dirty: true, ..flags.clone() });
    let of_flag = flags
        .scratchpad
        .map(|file| std::path::absolute(&file).map_or(file, |path| path.to_string_lossy().into_owned()));
    flags.scratchpad = of_flag.or(checkout.config()?.options.scratchpad);
    let extra = flags.scratchpad.iter().map(|file| format!("The marked notes in {file}")).collect();
    let mut launch = Launch::new(checkout, branch, &WorkArgs { extra, ..work.clone() }, &flags, Caller::Person)?;
    let driver = launch::drivers(when.driver).first().copied().unwrap_or(Driver::Detached);
    driver.check()?;
    if let Some(file) = flags.scratchpad.as_ref().filter(|file| !launch.checkout.root().join(file).exists()) {
        launch.plan.warnings.push(format!("the scratchpad {file} does not exist yet"));
    }
    let notes = if flags.scratchpad.is_some() { " Until then the scratchpad counts as one item." } else { "" };
    launch.announce(&format!("It starts from what is committed by then.{notes}"));
    if driver != Driver::Detached && when.idle.is_some() {
        launch.warn_of_job();
    }
    launch.confirm()?;
    launch.rehearse()?;
    let (checkout, options) = (&launch.checkout, launch.flags_for_later().to_keys());
    let (continues, environment) =
        ((!launch.plan.is_new()).then(|| launch.plan.state.branch.clone()), scheduler::carried_environment());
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
    if when.on_exit && !hook::is_installed(checkout) {
        terminal::warn("nothing will notice the conversation's end until you run `autoloop hook install`");
    }
    terminal::print(&describe(checkout).unwrap_or_default());
    Ok(Exit::Done)
}
