//! Reading a run's log back, one iteration at a time.

use std::collections::BTreeMap;

use super::markdown;
use crate::data::state::{ItemId, State};

/// What the log says of one iteration.
#[derive(Clone, Debug, PartialEq)]
pub struct LogEntry {
    /// Its number.
    pub iteration: u32,
    /// Its item. A survey has none.
    pub item: Option<ItemId>,
    /// How it ended, in sentences. One that is in flight has none.
    pub outcome: Vec<String>,
}

/// The iterations in `log`, oldest first.
pub fn log_entries(state: &State, log: &str) -> Vec<LogEntry> {
    let ids: BTreeMap<_, _> = state.queue.iter().map(|item| (item.id.to_string(), &item.id)).collect();
    let entry = |text: &str| {
        let (heading, body) = text.split_once('\n')?;
        let heading = markdown::unescaped(heading);
        let (iteration, rest) = heading.strip_prefix("Iteration ")?.split_once(", ")?;
        let item = rest.rsplit_once(": ").and_then(|(id, _)| ids.get(id)).map(|id| (*id).clone());
        let points = body.lines().take_while(|line| !line.starts_with("```")).filter_map(|it| it.strip_prefix("- "));
        let outcome = points.filter(|point| !point.starts_with("Item: ")).map(markdown::unescaped).collect();
        Some(LogEntry { iteration: iteration.parse().ok()?, item, outcome })
    };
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
    entries.iter().filter_map(|text| entry(text.strip_prefix("## ")?)).collect()
}
