//! Noticing that the user has left agent and checkout alone.

use std::time::{Duration, SystemTime};

use autoloop_git::Checkout;
use autoloop_runner::scheduler::{Driver, Job};
use camino::Utf8Path;

use super::fire::firing;
use crate::error::{Error, Result};
use crate::local::store;
use crate::local::trigger::{TRIGGER, Trigger, path, read};

const PROMPTED: &str = "prompted";
const LOOK_EVERY: Duration = Duration::from_secs(1);

pub(crate) fn user_prompted(checkout: &Checkout) -> Result<()> {
    if path(checkout, TRIGGER).exists() { store::write(&path(checkout, PROMPTED), "") } else { Ok(()) }
}

pub(crate) fn await_idle(driver: Driver, name: &str, root: &Utf8Path) -> Result<()> {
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

/// The agents keep a history of typed prompts, so this works without the hook too.
fn last_prompt(checkout: &Checkout, trigger: &Trigger) -> Option<SystemTime> {
    let files = autoloop_runner::prompt_histories(&trigger.environment).into_iter();
    files.chain([path(checkout, PROMPTED).into()]).filter_map(|file| file.metadata().ok()?.modified().ok()).max()
}
