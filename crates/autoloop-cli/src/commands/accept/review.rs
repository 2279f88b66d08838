//! The walk through a run's items in a terminal.

use std::time::Duration;

use autoloop_core::morning;
use autoloop_core::ports::{Addressee, Request};
use autoloop_core::state::ItemId;
use autoloop_git::{Checkout, Run};

use crate::error::{Error, Result};
use crate::{steering, terminal};

/// A longer diff is shown as its list of files, until it is asked for.
const DIFF_LINES: usize = 150;

enum Verdict {
    Accepted,
    Reworked,
    /// Rejected, or left for later.
    Other,
    Quit,
}

/// Gives the items to accept. Rejections and requests for rework take effect at once.
pub(super) fn walk(checkout: &Checkout, run: &Run) -> Result<Vec<ItemId>> {
    let items = morning::to_review(&run.state, &checkout.fates(run)?);
    if !items.is_empty() && !terminal::is_interactive() {
        let rows: Vec<_> = items.iter().map(|item| terminal::item_row(item)).collect();
        return Err(Error::Usage(format!("name the items, or pass --all:\n{}", rows.join("\n"))));
    }
    let (report, mut accepted, mut has_new_work) = (checkout.report(run)?, Vec::new(), false);
    for (nth, item) in (1..).zip(&items) {
        let ids = std::slice::from_ref(&item.id);
        let diff = checkout.diff(run, ids, false)?;
        terminal::print(&format!("\n──── {nth} of {} ────", items.len()));
        terminal::print_diff(&if diff.lines().count() > DIFF_LINES {
            checkout.diff(run, ids, true)?
        } else {
            diff.clone()
        });
        // After the diff, so that the evidence and the doubts are on the screen with the question.
        terminal::print(&format!("\n{}", report.item_to_text(&item.id)));
        match decide(checkout, run, &item.id, &diff)? {
            Verdict::Accepted => accepted.push(item.id.clone()),
            Verdict::Reworked => has_new_work = true,
            Verdict::Other => {}
            Verdict::Quit => break,
        }
    }
    if has_new_work {
        terminal::say(&steering::outlook(checkout, &run.state.branch)?);
    }
    if !accepted.is_empty() {
        terminal::say(&format!("Accepting: {}", shell_words::join(accepted.iter().map(ItemId::as_str))));
    }
    Ok(accepted)
}

fn decide(checkout: &Checkout, run: &Run, item: &ItemId, diff: &str) -> Result<Verdict> {
    loop {
        let question = format!("Item {item}: [a]ccept, [r]eject, re[w]ork, [s]kip, whole [d]iff, or [q]uit?");
        match terminal::ask(&question).map(|answer| answer.to_lowercase()).as_deref() {
            Some("a" | "accept") => return Ok(Verdict::Accepted),
            Some("s" | "skip") => return Ok(Verdict::Other),
            Some("q" | "quit") | None => return Ok(Verdict::Quit),
            Some("d" | "diff") => terminal::print_diff(diff),
            Some("r" | "reject") => {
                let Some(reason) = terminal::ask("Why? Later runs are told (Enter for no reason):") else { continue };
                checkout.reject(run, item, Some(&reason))?;
                return Ok(Verdict::Other);
            }
            Some("w" | "rework") => {
                let Some(text) = terminal::ask("What should the agent change?").filter(|text| !text.is_empty()) else {
                    continue;
                };
                let request = Request::Answer { to: Addressee::Item(item.clone()), text };
                match steering::send(checkout, run, Duration::ZERO, |_| Ok(vec![request])) {
                    Ok(_) => return Ok(Verdict::Reworked),
                    Err(error) => terminal::warn(&error.to_string()),
                }
            }
            Some(_) => {}
        }
    }
}
