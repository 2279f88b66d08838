//! The prepared STATE.json in the checkout.

use autoloop_core::import;
use autoloop_core::paths::STATE_FILE;
use autoloop_core::state::State;
use autoloop_git::{Checkout, Run};

use super::work::Work;
use crate::error::{Error, Result};
use crate::{input, terminal};

/// The prepared work, unless its run has begun.
pub(super) fn read(checkout: &Checkout, runs: &[Run]) -> Result<Option<Work>> {
    let path = checkout.root().join(STATE_FILE);
    let is_a_record = checkout.head().is_ok_and(|head| runs.iter().any(|run| run.state.branch == head.branch));
    if !path.exists() || is_a_record {
        return Ok(None);
    }
    let imported = import::read(&input::read(&path)?).map_err(|error| Error::file(STATE_FILE, error))?;
    let state = imported.state;
    if has_begun(&state, runs) {
        return Ok(None);
    }
    if state.branch.starts_with("autonomous/")
        && checkout.is_name_taken(&state.branch)
        && checkout.fetch_run(&state.branch)?
    {
        return Err(Error::Refused(format!(
            "the prepared run exists on a remote; carry it on with `autoloop run --run {}`",
            state.branch
        )));
    }
    let notes = imported.notes.iter().map(|note| format!("{STATE_FILE}: {note}")).collect();
    Ok(Some(Work { state, topic: None, file: Some(STATE_FILE.to_owned()), notes }))
}

fn has_begun(state: &State, runs: &[Run]) -> bool {
    let is_its_run = |run: &Run| {
        if state.branch.is_empty() { run.state.has_same_work(state) } else { run.state.branch == state.branch }
    };
    state.is_started() || runs.iter().any(is_its_run)
}

/// Writes the prepared file. One that no run holds yet is moved aside, and not lost.
pub(crate) fn write(checkout: &Checkout, mut state: State, topic: &str) -> Result<()> {
    let (path, runs) = (checkout.root().join(STATE_FILE), crate::select::all(checkout)?);
    if state.branch.is_empty() || has_begun(&state, &runs) {
        state.branch = checkout.new_branch_name(topic);
    }
    let json = state.to_json();
    if let Ok(old) = std::fs::read(&path) {
        let is_spent = State::from_json(&String::from_utf8_lossy(&old)).is_ok_and(|old| has_begun(&old, &runs));
        let spare =
            (1..).map(|number| format!("{STATE_FILE}.{number}.bak")).find(|name| !checkout.root().join(name).exists());
        if let Some(spare) = spare.filter(|_| !is_spent && old != json.as_bytes()) {
            std::fs::write(checkout.root().join(&spare), old).map_err(|error| Error::file(&spare, error))?;
            terminal::say(&format!("The earlier file is kept as {spare}."));
        }
    }
    crate::store::write(&path, &json)?;
    terminal::say(&format!("Wrote {STATE_FILE}. `autoloop doctor` checks the night, and `autoloop start` begins it."));
    Ok(())
}
