//! The prompt that asks for a project's set-up and gate.

use super::context;
use super::parts::{assemble, channel};
use crate::data::state::{Runner, State};
use crate::prose::markdown::block;

/// `tried` says what has been tried so far.
pub(crate) fn commands(state: &State, runner: Runner, tried: &str) -> String {
    assemble(vec![
        ("What to find", include_str!("commands.md").to_owned()),
        ("What was tried", block(tried, "")),
        ("Where you are", context::of_place(state, &[], None)),
        (
            "How to report",
            format!(
                "{} Its `outcome` is `done` or `blocked`, its `summary` says why, and its `add` is as above.",
                channel(runner)
            ),
        ),
    ])
}
