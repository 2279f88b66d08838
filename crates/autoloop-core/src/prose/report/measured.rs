//! What the report says of an item's number.

use serde::Serialize;

use crate::data::state::number::{Attempt, Comparison};
use crate::data::state::{Direction, Item, State};
use crate::data::text;
use crate::policy::settle::number::overall;
use crate::prose::number as words;

const IN_HEADLINE: usize = 3;

/// An item's number at its start and on the tip.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Measured {
    /// The command that takes it.
    pub command: String,
    /// Which way it is better.
    pub direction: Direction,
    /// `before`, `after` and their margin. They are the same if nothing has landed, and absent if it was never taken.
    #[serde(flatten)]
    pub figures: Option<Comparison>,
    /// The figures are from the end of the run, and not from the attempts that landed.
    pub is_fresh: bool,
    /// Every attempt, whether or not it landed.
    pub attempts: Vec<Attempt>,
}

impl Measured {
    pub(super) fn of(state: &State, item: &Item) -> Option<Self> {
        let (number, record) = (item.number()?, &item.record.number);
        let fresh = overall(state, item).and_then(|overall| overall.measured.clone());
        let on_the_way = || {
            let (first, last) = record.gains().next().zip(record.gains().next_back())?;
            Some(Comparison { before: first.before, margin: record.gains().map(|it| it.margin).sum(), ..last.clone() })
        };
        let unchanged = || {
            let first = record.first.as_ref().map(|it| (it.mean, &it.unit));
            let later = record.attempts.iter().find_map(|it| it.measured.as_ref()).map(|it| (it.before, &it.unit));
            let (value, unit) = first.or(later)?;
            Some(Comparison { before: value, after: value, margin: 0.0, runs: 0, unit: unit.clone() })
        };
        Some(Self {
            command: text::plain(&number.command),
            direction: number.direction,
            is_fresh: fresh.is_some(),
            figures: fresh.or_else(on_the_way).or_else(unchanged),
            attempts: record.attempts.clone(),
        })
    }

    fn landed(&self) -> usize {
        self.attempts.iter().filter(|attempt| attempt.undone.is_none()).count()
    }

    /// What became of the number, to follow its name.
    fn course(&self) -> String {
        let Some(figures) = &self.figures else { return "was never taken".to_owned() };
        if self.landed() == 0 {
            return "did not improve".to_owned();
        }
        let caveat = if !self.is_fresh {
            " by the attempts' own figures"
        } else if self.direction.gain(figures.before, figures.after) <= figures.margin {
            ", which is no gain"
        } else {
            ""
        };
        format!("went {}{caveat}", words::change(figures))
    }

    pub(super) fn sentences(&self) -> Vec<String> {
        let mut all = vec![format!("The number of `{}` {}.", text::one_line(&self.command, 200), self.course())];
        if let Some(figures) = self.figures.as_ref().filter(|_| self.is_fresh) {
            let margin = if figures.margin > 0.0 { ", and the margin is for 95% confidence" } else { "" };
            all.push(format!(
                "That is its start against the tip, from {} of each at the end of the run{margin}.",
                text::count(figures.runs as usize, "run")
            ));
        }
        all.push(format!("{} of {} landed.", self.landed(), text::count(self.attempts.len(), "attempt")));
        all
    }
}

/// The opening of the first sentence, if any number has been worked on.
pub(super) fn headline(state: &State) -> Option<String> {
    let worked = state.queue.iter().filter(|item| !item.record.number.attempts.is_empty());
    let all = Vec::from_iter(worked.filter_map(|item| Some((&item.id, Measured::of(state, item)?))));
    let mut clauses = Vec::new();
    for (id, measured) in all.iter().take(IN_HEADLINE) {
        let name = match (clauses.is_empty(), state.queue.len()) {
            (true, 1) => "The number".to_owned(),
            (true, _) => format!("The number of item {id}"),
            (false, _) => format!("that of item {id}"),
        };
        clauses.push(format!("{name} {}", measured.course()));
    }
    (!clauses.is_empty()).then(|| clauses.join(", and "))
}
