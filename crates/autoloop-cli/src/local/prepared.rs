//! Writing the prepared STATE.json in the checkout.

use autoloop_core::launch;
use autoloop_core::state::{STATE_FILE, State};
use autoloop_git::{Checkout, Run};

use super::store;
use crate::error::{Error, Result};
use crate::terminal;

/// Writes the prepared file. One that no run holds yet is moved aside, and not lost.
pub(crate) fn write(checkout: &Checkout, runs: &[Run], mut state: State, topic: &str) -> Result<()> {
    let path = checkout.writable(STATE_FILE)?;
    let has_begun = |state: &State| launch::has_begun(state, runs.iter().map(|run| &run.state));
    if state.branch.is_empty() || has_begun(&state) {
        state.branch = checkout.new_branch_name(topic);
    }
    let json = state.to_json();
    if let Ok(old) = std::fs::read(&path) {
        let is_spent = State::from_json(&String::from_utf8_lossy(&old))
            .is_ok_and(|old| launch::is_spent(&old, runs.iter().map(|run| &run.state)));
        let spare = (1..)
            .map(|number| format!("{STATE_FILE}.{number}.bak"))
            .find(|name| checkout.root().join(name).symlink_metadata().is_err());
        if let Some(spare) = spare.filter(|_| !is_spent && old != json.as_bytes()) {
            std::fs::write(checkout.root().join(&spare), old).map_err(|error| Error::file(&spare, error))?;
            terminal::say(&format!("The earlier file is kept as {spare}."));
        }
    }
    store::write(&path, &json)?;
    terminal::say(&format!("Wrote {STATE_FILE}. `autoloop doctor` checks the night, and `autoloop start` begins it."));
    Ok(())
}
