//! The parts that several prompts have.

use crate::data::state::{Item, Runner, State};
use crate::data::time::rough;
use crate::policy::judge::attempt::Assignment;
use crate::reading::files::fits;

pub(super) fn assemble(sections: Vec<(&str, String)>) -> String {
    let sections = sections.into_iter().filter(|(_, body)| !body.trim().is_empty());
    let body: String = sections
        .map(|(title, body)| format!("\n# {title}\n\n{}\n", body.strip_suffix('\n').unwrap_or(&body)))
        .collect();
    format!("{}{body}", include_str!("opening.md"))
}

/// Empty if it is only what a list is called, such as "Backlog".
pub(super) fn goal(state: &State) -> String {
    const OF_ANY_LIST: &str = "backlog todo todos to do task tasks list plan roadmap work items issues checklist queue \
        next steps open my our the project product for tonight";
    let goal = state.goal.clone().unwrap_or_default();
    let lower = goal.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    if state.list_context.file.is_some() && words.all(|word| fits(OF_ANY_LIST, word)) { String::new() } else { goal }
}

pub(super) fn describe(item: &Item) -> String {
    let details = item.details.as_ref().map(|details| format!("\n\n{details}")).unwrap_or_default();
    let section = item.list_section.as_ref().map(|section| format!("\n\nIn the list it stands under: {section}"));
    format!("{}: {}{}{details}", item.id, item.title, section.unwrap_or_default())
}

pub(super) fn time(state: &State, assignment: &Assignment) -> String {
    let of = state.settings.max.map(|max| format!(" of at most {max}")).unwrap_or_default();
    let left = state.stop_at.map(|stop| stop.timestamp().duration_since(assignment.started_at.timestamp()));
    let left = left.map(|left| format!(" The run has {} left.", rough(left))).unwrap_or_default();
    let timeout = crate::data::time::Period::from(state.settings.timeout());
    format!("This is iteration {}{of}. This session is stopped after {timeout}.{left}", assignment.iteration)
}

pub(super) fn channel(runner: Runner) -> &'static str {
    match runner {
        Runner::Command => "Write one JSON object to the file that the environment variable AUTOLOOP_REPORT names.",
        Runner::Claude | Runner::Codex => "End with one JSON object as your structured output.",
        _ => "End your last message with one JSON object. Put no code fence around it, and nothing after it.",
    }
}

pub(super) fn list(lines: &[String]) -> String {
    lines.iter().map(|line| format!("- {line}\n")).collect()
}
