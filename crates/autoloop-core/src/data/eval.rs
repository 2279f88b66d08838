//! An eval: cases that were kept from runs, and what came of playing them.

use serde::{Deserialize, Serialize};

use super::history::CommitId;
use super::state::{Evidence, ItemId, Spend, State};
use super::time::Moment;

/// An item of some run, with all that it takes to play it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// Its name among the cases.
    pub id: ItemId,
    /// The branch of the run that it comes from.
    pub run: String,
    /// The commit that its first attempt began from.
    pub base: CommitId,
    /// A run of that one item, with the project's commands and no agent.
    pub work: State,
    /// The tests that its result has to pass, and that its agent never sees.
    pub hidden: Option<HiddenTests>,
}

/// The tests of the commit in which a person did the work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HiddenTests {
    /// That commit.
    pub commit: CommitId,
    /// The files of tests that it adds, changes or deletes.
    pub paths: Vec<String>,
}

/// One case, played once to its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Play {
    /// The case.
    pub case: ItemId,
    /// Which of its repeats, from 1.
    pub repeat: u32,
    /// Why it failed, if it did.
    pub failure: Option<String>,
    /// How well its work is known to be done.
    pub evidence: Option<Evidence>,
    /// Its iterations.
    pub attempts: u32,
    /// The time of its sessions and commands.
    pub seconds: f64,
    /// What its agents used.
    pub spend: Spend,
}

/// One `eval run`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// When it began.
    pub started_at: Moment,
    /// The agent and the model, in words.
    pub agent: String,
    /// The cases that it plays.
    pub cases: Vec<ItemId>,
    /// How often it plays each.
    pub repeats: u32,
    /// Those that have come to their end.
    pub plays: Vec<Play>,
}

impl Case {
    /// The title of its item.
    pub fn title(&self) -> &str {
        self.work.queue.first().map_or("", |item| &item.title)
    }
}

impl Round {
    /// Each case and repeat that has yet to be played. Every case comes once before any comes again.
    pub fn left(&self) -> Vec<(ItemId, u32)> {
        let all = (1..=self.repeats).flat_map(|repeat| self.cases.iter().map(move |case| (case.clone(), repeat)));
        all.filter(|(case, repeat)| !self.plays_of(case).any(|play| play.repeat == *repeat)).collect()
    }

    pub(crate) fn plays_of(&self, case: &ItemId) -> impl Iterator<Item = &Play> {
        self.plays.iter().filter(move |play| play.case == *case)
    }
}
