//! Starting the armed run, with the scratchpad's notes.

use std::collections::BTreeSet;
use std::time::Duration;

use autoloop_core::alert::{Alert, AlertKind, Channel};
use autoloop_core::launch::{Caller, Options};
use autoloop_core::ports::{Observer, Request};
use autoloop_core::state::Item;
use autoloop_core::{import, text};
use autoloop_git::Checkout;
use autoloop_runner::Notifier;
use autoloop_runner::scheduler::{self};
use serde_json::json;

use crate::error::{Error, Result};
use crate::launch::{self, Launch};
use crate::local::store;
use crate::local::trigger::{FAILURE, TRIGGER, Trigger, disarm, path, read};
use crate::terminal::{self, input};
use crate::work::WorkArgs;

const NOTES_TAKEN: &str = "notes.json";

/// A hook has a second or so, and set-up may take minutes, so another process starts the run.
pub(crate) fn conversation_ends(checkout: &Checkout) -> Result<()> {
    let Some(trigger) = read(checkout).filter(|trigger| trigger.when.on_exit) else { return Ok(()) };
    scheduler::spawn_detached(firing(checkout, &trigger)?)
        .map_err(|error| Error::Refused(format!("the armed run could not be started: {error}")))
}

pub(super) fn firing(checkout: &Checkout, trigger: &Trigger) -> Result<std::process::Command> {
    let mut command =
        store::own_process(&["hook", "fire", checkout.root().as_str()], Some(path(checkout, "armed.log").as_ref()))?;
    command.envs(&trigger.environment).current_dir(checkout.root());
    Ok(command)
}

pub(crate) fn fire(checkout: &Checkout) -> Result<()> {
    let Some(_lock) = store::lock(&path(checkout, "fire.lock"))? else { return Ok(()) };
    let Some(mut trigger) = read(checkout) else { return Ok(()) };
    let is_first = trigger.started.is_none();
    let flags = Options::from_keys(&trigger.options).map_err(Error::from);
    let mut channels = launch::channels(Some(checkout), &trigger.options);
    channels.extend(channels.is_empty().then_some(Channel::Desktop));
    let alert = match flags.and_then(|flags| start_with_notes(checkout, &mut trigger, &flags)) {
        Ok(Some(what)) if is_first => Alert::new(AlertKind::Started, trigger.started.as_deref(), &what),
        Ok(Some(_)) => return Ok(()),
        Ok(None) => return disarm(checkout).map(drop),
        Err(error) => {
            store::write(&path(checkout, FAILURE), &error.to_string())?;
            disarm(checkout)?;
            Alert::new(AlertKind::StartFailed, None, &error.to_string())
        }
    };
    terminal::say(&alert.message);
    Notifier::new(channels, checkout.root().as_ref(), checkout.local_folder().as_ref()).alert(&alert);
    Ok(())
}

/// Says what is running. `None` means that the user has dealt with the armed work themselves.
fn start_with_notes(checkout: &Checkout, trigger: &mut Trigger, flags: &Options) -> Result<Option<String>> {
    let mut taken: BTreeSet<String> = store::read(&path(checkout, NOTES_TAKEN)).unwrap_or_default();
    let scratchpad = flags.scratchpad.as_ref().map(|file| checkout.root().join(file)).filter(|file| file.exists());
    let mut notes =
        import::overnight_notes(&scratchpad.map(|file| input::read(&file)).transpose()?.unwrap_or_default());
    notes.retain(|note| taken.insert(note.clone()));
    let branch = match trigger.started.clone() {
        Some(branch) if checkout.run(&branch)?.is_none_or(|run| run.state.ending().is_some()) => return Ok(None),
        Some(branch) => branch,
        None => {
            let work = WorkArgs { extra: notes.clone(), ..trigger.work.clone() };
            let mut launch =
                match Launch::new(checkout.clone(), trigger.continues.as_deref(), &work, flags, Caller::Person) {
                    Err(error) if error.is_lack_of_work() => return Ok(None),
                    launch => launch?,
                };
            let armed_at = jiff::Timestamp::try_from(trigger.armed_at).unwrap_or_default().as_second();
            let same = checkout
                .run_with(&launch.plan.state)?
                .and_then(|run| Some(run.state.ending()?.at.timestamp().as_second()));
            let is_other = !launch.plan.is_new()
                && trigger.continues.is_none()
                && launch.plan.state.started_at.is_none_or(|began| began.timestamp().as_second() < armed_at);
            if is_other
                || same.is_some_and(|ended| ended > armed_at)
                || checkout.files(&launch.plan.state.branch).is_locked()
            {
                return Ok(None);
            }
            launch::under_driver(&mut launch, &launch::drivers(trigger.when.driver), trigger.when.stale_after)?;
            launch.plan.state.branch
        }
    };
    let state = checkout.find_run(&branch)?.state;
    for note in notes.iter().filter(|note| state.queue.iter().all(|item| item.title != **note)) {
        checkout.deliver(
            &branch,
            &Request::Add { item: Box::new(Item::new("", note)) },
            Duration::ZERO,
            autoloop_runner::engine,
        )?;
    }
    store::write(&path(checkout, NOTES_TAKEN), &json!(taken).to_string())?;
    trigger.started = Some(branch);
    store::write(&path(checkout, TRIGGER), &json!(trigger).to_string())?;
    let titles: Vec<_> = state.queue.iter().map(|item| &item.title).collect();
    Ok(Some(format!(
        "Started the armed run, with {}: {}",
        text::count(titles.len(), "item"),
        text::some_of(&titles, 5)
    )))
}
