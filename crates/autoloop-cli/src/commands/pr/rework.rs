//! `pr --rework`: a pull request's feedback becomes a prepared run.

use std::collections::BTreeMap;

use autoloop_core::morning::{Feedback, Hosted, Rework};
use autoloop_core::text::{self, one_line};
use autoloop_git::Checkout;
use autoloop_runner::forge;

use crate::error::{Error, Exit, Result};
use crate::local::prepared;
use crate::{select, terminal};

pub(super) fn rework(
    checkout: &Checkout,
    page: Option<&Hosted>,
    number: u64,
    mut trusted: Vec<String>,
    is_dry: bool,
    asks_nothing: bool,
) -> Result {
    let runs = select::all(checkout)?;
    let forge = checkout.forge(&runs, page, forge::of)?;
    let pull = forge.view(number)?;
    if !pull.is_open {
        return Err(Error::Refused(format!("pull request {number} is merged or closed; reopen it, or name another")));
    }
    let feedback = forge.feedback(&pull)?;
    if !is_dry && !asks_nothing {
        trusted.extend(ask_about_outsiders(&feedback, &trusted));
    }
    let Rework { state, notes } = checkout.rework(&runs, &pull, &feedback, &trusted)?;
    notes.iter().for_each(|note| terminal::warn(note));
    if state.queue.is_empty() {
        terminal::print(&format!(
            "Nothing to rework: pull request {number} has no comment to take up, and no failed check."
        ));
        return Ok(Exit::Done);
    }
    state.queue.iter().for_each(|item| terminal::print(&terminal::item_row(item)));
    if !is_dry {
        prepared::write(checkout, &runs, state, &format!("review {number}"))?;
        terminal::say("`autoloop run` does so in this terminal. Then `autoloop pr` adds its work to the pull request.");
    }
    Ok(Exit::Done)
}

/// Shows all that each has written, since all of it would reach the agent.
fn ask_about_outsiders(feedback: &Feedback, trusted: &[String]) -> Vec<String> {
    let mut written = BTreeMap::<&str, String>::new();
    for comment in
        feedback.of_outsiders().filter(|it| !trusted.iter().any(|name| name.eq_ignore_ascii_case(&it.author)))
    {
        written
            .entry(&comment.author)
            .or_default()
            .extend(text::plain(&comment.text).lines().map(|line| format!("  > {line}\n")));
    }
    let is_trusted = |(author, words): &(&str, String)| {
        let question = format!(
            "{} may not write to the repository, and wrote:\n{words}Give this to the agent?",
            one_line(author, 100)
        );
        terminal::confirm(&question, None) == Some(true)
    };
    written.into_iter().filter(is_trusted).map(|(author, _)| author.to_owned()).collect()
}
