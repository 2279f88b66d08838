//! A run that the user has armed, and that starts when they leave.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use autoloop_core::alert::{Alert, AlertKind, Channel};
use autoloop_core::ports::{Observer, Request};
use autoloop_core::state::Item;
use autoloop_core::time::Period;
use autoloop_core::{import, text};
use autoloop_git::Checkout;
use autoloop_runner::Notifier;
use autoloop_runner::scheduler::{self, Driver, Job};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::commands::start;
use crate::error::{Error, Exit, Result};
use crate::launch::{Plan, Resting, WorkArgs};
use crate::options::Options;
use crate::{input, store, terminal};

const TRIGGER: &str = "armed.json";
const FAILURE: &str = "armed.failure";
const PROMPTED: &str = "prompted";
const NOTES_TAKEN: &str = "notes.json";
const LOOK_EVERY: Duration = Duration::from_secs(1);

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
    plan.announce("It starts from what is committed by then.");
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
    if when.on_exit && !super::install::is_installed(checkout) {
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

pub(super) fn user_prompted(checkout: &Checkout) -> Result<()> {
    if path(checkout, TRIGGER).exists() { store::write(&path(checkout, PROMPTED), "") } else { Ok(()) }
}

/// A hook has a second or so, and set-up may take minutes, so another process starts the run.
pub(super) fn conversation_ends(checkout: &Checkout) -> Result<()> {
    let Some(trigger) = read(checkout).filter(|trigger| trigger.when.on_exit) else { return Ok(()) };
    scheduler::spawn_detached(firing(checkout, &trigger)?)
        .map_err(|error| Error::Refused(format!("the armed run could not be started: {error}")))
}

fn firing(checkout: &Checkout, trigger: &Trigger) -> Result<std::process::Command> {
    let mut command =
        store::own_process(&["hook", "fire", checkout.root().as_str()], Some(path(checkout, "armed.log").as_ref()))?;
    command.envs(&trigger.environment).current_dir(checkout.root());
    Ok(command)
}

pub(super) fn await_idle(driver: Driver, name: &str, root: &Utf8Path) -> Result<()> {
    if let Some(checkout) = Checkout::discover(root).ok().filter(|checkout| checkout.local_folder().exists()) {
        let Some(_lock) = store::lock(&path(&checkout, "idle.lock"))? else { return Ok(()) };
        let (mut active, mut looked) = (SystemTime::now(), SystemTime::now());
        while let Some((idle, trigger)) = read(&checkout)
            .filter(|trigger| trigger.started.is_none())
            .and_then(|trigger| Some((trigger.when.idle?.get(), trigger)))
        {
            // Someone who has just opened the lid is not idle.
            let has_slept = std::mem::replace(&mut looked, SystemTime::now())
                .elapsed()
                .is_ok_and(|gap| gap > Duration::from_mins(1));
            active = active.max(if has_slept { looked } else { trigger.armed_at });
            let is_idle = |active: SystemTime| active.elapsed().is_ok_and(|quiet| quiet >= idle);
            if is_idle(active) {
                let signs = last_prompt(&checkout, &trigger).into_iter().chain(checkout.last_touched()?);
                active = signs.filter(|sign| *sign <= SystemTime::now()).fold(active, SystemTime::max);
            }
            if is_idle(active) {
                firing(&checkout, &trigger)?
                    .status()
                    .map_err(|error| Error::Refused(format!("the armed run could not be started: {error}")))?;
            }
            std::thread::sleep(LOOK_EVERY);
        }
    }
    Ok(driver.remove(&Job::new(name, Vec::new()).name)?)
}

/// Both CLIs append each typed prompt to a history, so this works without the hook too.
fn last_prompt(checkout: &Checkout, trigger: &Trigger) -> Option<SystemTime> {
    let variable = |name: &str| trigger.environment.get(name).map(PathBuf::from);
    let history = |(name, folder)| {
        Some(variable(name).or_else(|| Some(std::env::home_dir()?.join(folder)))?.join("history.jsonl"))
    };
    let files = [("CLAUDE_CONFIG_DIR", ".claude"), ("CODEX_HOME", ".codex")].into_iter().filter_map(history);
    files.chain([path(checkout, PROMPTED).into()]).filter_map(|file| file.metadata().ok()?.modified().ok()).max()
}

pub(super) fn fire(checkout: &Checkout) -> Result<()> {
    let Some(_lock) = store::lock(&path(checkout, "fire.lock"))? else { return Ok(()) };
    let Some(mut trigger) = read(checkout) else { return Ok(()) };
    let is_first = trigger.started.is_none();
    let flags = Options::from_keys(&trigger.options);
    let mut channels = Options::reachable([Options::configured(checkout), Options::from_keys(&trigger.options)]);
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
            let mut plan =
                match Plan::new(checkout.clone(), trigger.continues.as_deref(), &work, flags, Resting::Resume) {
                    Err(Error::NoWork(_) | Error::Spent { .. }) => return Ok(None),
                    plan => plan?,
                };
            let armed_at = jiff::Timestamp::try_from(trigger.armed_at).unwrap_or_default().as_second();
            let same =
                checkout.run_with(&plan.state)?.and_then(|run| Some(run.state.ending()?.at.timestamp().as_second()));
            let is_other = !plan.is_new()
                && trigger.continues.is_none()
                && plan.state.started_at.is_none_or(|began| began.timestamp().as_second() < armed_at);
            if is_other || same.is_some_and(|ended| ended > armed_at) || checkout.files(&plan.state.branch).is_locked()
            {
                return Ok(None);
            }
            start::launch_under(&mut plan, &start::drivers(trigger.when.driver), trigger.when.stale_after)?;
            plan.state.branch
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
