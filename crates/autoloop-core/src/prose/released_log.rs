//! The events of runs from before events were stored. This is the only place where prose is read back.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::markdown;
use crate::data::event::{Event, StoredEvent};
use crate::data::history::CommitId;
use crate::data::state::{Item, ItemId, Spend, State};
use crate::policy::schedule::next::SURVEY;
use crate::prose::report::headline;

/// The Markdown log of a run that an earlier release has recorded, wholly or in part.
#[derive(Debug)]
pub struct ReleasedLog<'a> {
    state: &'a State,
    iterations: BTreeMap<u32, (ItemId, Vec<String>)>,
}

impl<'a> ReleasedLog<'a> {
    /// Reads the run's log.
    pub fn new(state: &'a State, log: &str) -> Self {
        Self { state, iterations: entries(log).iter().filter_map(|entry| iteration(state, entry)).collect() }
    }

    /// The event that a record commit stands for. It has this message, was made at `at`, and follows `parent`.
    pub fn event(&self, message: &str, at: Timestamp, parent: &CommitId) -> Option<StoredEvent> {
        let subject = message.lines().next()?.strip_prefix("autoloop: ")?.trim_end_matches(" [skip ci]");
        let event = match subject {
            "start the run" => Event::Started { branch: self.state.branch.clone() },
            // Only the last ending is in the state.
            "end the run" => {
                let ending = self
                    .state
                    .ending()
                    .filter(|ending| ending.at.timestamp().duration_since(at).as_secs().abs() < 60)?;
                Event::Ended { reason: ending.reason, headline: headline(self.state, None) }
            }
            _ => {
                let (number, verdict) =
                    subject.strip_prefix("record iteration ")?.strip_suffix(')')?.split_once(" (")?;
                let iteration = number.parse().ok()?;
                let (item, details) = self.iterations.get(&iteration)?.clone();
                let known = self.state.item(&item);
                let is_last = |known: &&Item| known.commits().last() == Some(parent);
                Event::IterationFinished {
                    cause: None,
                    iteration,
                    item,
                    verdict: verdict.parse().ok()?,
                    summary: details.first().cloned().unwrap_or_default(),
                    evidence: known.filter(is_last).and_then(|known| known.evidence),
                    commit: known.is_some_and(|known| known.commits().contains(parent)).then(|| parent.clone()),
                    spend: Spend::unknown(),
                    details,
                }
            }
        };
        Some(StoredEvent { at, event })
    }
}

fn iteration(state: &State, entry: &str) -> Option<(u32, (ItemId, Vec<String>))> {
    let (heading, body) = entry.strip_prefix("## ")?.split_once('\n')?;
    let heading = markdown::unescaped(heading);
    let (number, rest) = heading.strip_prefix("Iteration ")?.split_once(", ")?;
    let shown = rest.rsplit_once(": ").map_or(SURVEY, |(id, _)| id);
    let item = state.queue.iter().map(|item| &item.id).find(|id| id.to_string() == shown);
    let points = body.lines().take_while(|line| !line.starts_with("```")).filter_map(|it| it.strip_prefix("- "));
    let details = points.filter(|point| !point.starts_with("Item: ")).map(markdown::unescaped).collect();
    Some((number.parse().ok()?, (item.cloned().unwrap_or_else(|| shown.into()), details)))
}

fn entries(log: &str) -> Vec<String> {
    // A command's output, in a block of code, may look like a heading.
    let (mut fence, mut entries) = (None, vec![String::new()]);
    for line in log.lines() {
        match fence {
            Some(opening) => fence = fence.filter(|_| line != opening),
            None => fence = line.strip_suffix("text").filter(|opening| opening.starts_with("```")),
        }
        entries.extend(line.starts_with("## ").then(String::new).filter(|_| fence.is_none()));
        entries.last_mut().into_iter().for_each(|last| last.extend([line, "\n"]));
    }
    entries
}
