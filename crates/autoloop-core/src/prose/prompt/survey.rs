//! The surveyor's prompt.

use std::collections::BTreeMap;

use super::context;
use super::parts::{assemble, channel, list, time};
use crate::data::notebook::Notebook;
use crate::data::state::{ItemId, State};
use crate::data::text;
use crate::policy::judge::attempt::Assignment;
use crate::prose::markdown::block;

const QUOTED_CHARS: usize = 8000;
const PAST_SHOWN: usize = 60;

/// What the engine has read of the project, for a survey.
pub(crate) struct Overview {
    pub(crate) readme: String,
    pub(crate) instructions: String,
    pub(crate) commits: Vec<String>,
    pub(crate) markers: Vec<String>,
}

/// The prompt of a survey. Every part has a bounded size.
pub(crate) fn survey(
    state: &State,
    assignment: &Assignment,
    overview: &Overview,
    memory: &Notebook,
    rejected: &BTreeMap<ItemId, Option<String>>,
) -> String {
    let quote = |text: &str| if text.is_empty() { String::new() } else { block(&text::head(text, QUOTED_CHARS), "") };
    let short = |lines: &[String]| list(&lines.iter().map(|line| text::one_line(line, 200)).collect::<Vec<_>>());
    let gates = state.queue.iter().rev().filter_map(|item| item.record.facts.gate.as_ref());
    let gate = gates
        .chain(&state.record.baseline.gate)
        .next()
        .map(|gate| format!("`{}` {}.\n{}", gate.command, gate.summary(), quote(&gate.output)));
    let items = state.queue.iter().rev().take(PAST_SHOWN).map(|item| match rejected.get(&item.id) {
        Some(reason) => {
            let (title, reason) = (text::one_line(&item.title, 80), reason.as_deref().unwrap_or("no reason was given"));
            format!("rejected by the user: {title} ({reason})")
        }
        None => format!("{}: {}", item.status, item.title),
    });
    let seen =
        state.record.surveys.seen.iter().rev().take(PAST_SHOWN).map(|seen| format!("{}: {}", seen.fate, seen.title));
    assemble(vec![
        ("How to survey", include_str!("survey.md").to_owned()),
        ("Focus", state.settings.autopilot.clone().unwrap_or_default()),
        ("The README", quote(&overview.readme)),
        ("The project's instructions", quote(&overview.instructions)),
        ("Recent commits", short(&overview.commits)),
        ("Markers in the code", short(&overview.markers)),
        ("The gate", gate.unwrap_or_default()),
        ("What this run has done, dropped or proposed", short(&items.chain(seen).collect::<Vec<_>>())),
        ("What is known", context::of_memory(state, memory)),
        ("Where you are", context::of_place(state, &[], None)),
        ("Limits", list(&state.limits)),
        ("Time", time(state, assignment)),
        (
            "How to report",
            format!("{} Its `outcome` is `done`, and its `candidates` are as above.", channel(assignment.runner)),
        ),
    ])
}
