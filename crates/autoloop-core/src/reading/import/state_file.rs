//! The top level of a STATE.json as people and prompt-driven runs write it.

use serde_json::{Map, Value};

use crate::data::state::{State, StateError};
use crate::data::time::Moment;

/// Everything but the queue. Keys that are not ours are kept.
pub(super) fn read(mut keys: Map<String, Value>, notes: &mut Vec<String>) -> Result<State, StateError> {
    keys.retain(|key, value| {
        !value.is_null() || !["branch", "iteration", "limits", "decisions_for_user"].contains(&key.as_str())
    });
    keys.entry("branch").or_insert("".into());
    for key in ["limits", "decisions_for_user"] {
        keys.entry(key).and_modify(|one| *one = one.as_str().map_or(one.clone(), |text| vec![text].into()));
    }
    keys.entry("current").and_modify(|id| *id = id.as_number().map_or(id.clone(), |number| number.to_string().into()));
    let loose_stop =
        keys.get("stop_at").and_then(Value::as_str).filter(|stop| stop.parse::<Moment>().is_err()).map(str::to_owned);
    if let Some(stop) = &loose_stop {
        notes.push(format!(
            "`stop_at` is no date with an offset, so it is read as --until {}",
            crate::data::text::one_line(stop, 40)
        ));
        keys["stop_at"] = Value::Null;
    }
    let mut state = State::from_keys(keys.into())?;
    state.settings.until = loose_stop.or(state.settings.until);
    state.goal = state.goal.or_else(|| Some(state.unknown.get("purpose")?.as_str()?.to_owned()));
    Ok(state)
}
