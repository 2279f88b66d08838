//! A run that the user has armed, and that starts when they leave.

use std::collections::BTreeMap;
use std::fs;
use std::time::SystemTime;

use autoloop_core::time::Period;
use autoloop_git::Checkout;
use autoloop_runner::scheduler::Driver;
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::store;
use crate::error::{Error, Result};
use crate::work::WorkArgs;

pub(crate) const TRIGGER: &str = "armed.json";
pub(crate) const FAILURE: &str = "armed.failure";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct When {
    pub(crate) idle: Option<Period>,
    pub(crate) on_exit: bool,
    pub(crate) driver: Option<Driver>,
    pub(crate) stale_after: Period,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Trigger {
    pub(crate) when: When,
    pub(crate) armed_at: SystemTime,
    /// Read again at the start, so that the list's later edits count.
    pub(crate) work: WorkArgs,
    /// The unfinished run that was armed, if it was not new work.
    pub(crate) continues: Option<String>,
    pub(crate) options: Map<String, Value>,
    pub(crate) environment: BTreeMap<String, String>,
    /// The run, once it has started. Later notes still join it.
    pub(crate) started: Option<String>,
}

pub(crate) fn path(checkout: &Checkout, name: &str) -> Utf8PathBuf {
    checkout.local_folder().join(name)
}

pub(crate) fn read(checkout: &Checkout) -> Option<Trigger> {
    store::read(&path(checkout, TRIGGER))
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
