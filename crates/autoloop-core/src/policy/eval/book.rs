//! All that a repository keeps of its evals, and how that changes.

use serde::{Deserialize, Serialize};

use crate::data::eval::{Case, Round};
use crate::data::state::ItemId;
use crate::policy::launch::Options;

const ROUNDS_KEPT: usize = 20;

/// The cases and the rounds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Book {
    /// In the order in which they were added.
    pub cases: Vec<Case>,
    /// Those that came to their end, oldest first.
    pub rounds: Vec<Round>,
    /// The one that has not.
    pub unfinished: Option<Unfinished>,
}

/// A round that can be carried on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unfinished {
    /// As far as it has come.
    pub round: Round,
    /// The flags that it was given.
    pub flags: Options,
    /// A digest of all else that its results depend on, such as the agent's instructions.
    pub conditions: String,
}

impl Book {
    /// The case of this name.
    pub fn case(&self, id: &ItemId) -> Option<&Case> {
        self.cases.iter().find(|case| case.id == *id)
    }

    /// The name for a case of this item: that which it has already, or else one that is free.
    pub fn name_for(&self, run: &str, item: &ItemId) -> ItemId {
        let is_same = |case: &&Case| case.run == run && case.work.item(item).is_some();
        let mut names =
            [item.clone()].into_iter().chain((2..).map(|number| format!("{}-{number}", item.as_str()).into()));
        let known = self.cases.iter().find(is_same).map(|case| case.id.clone());
        known.or_else(|| names.find(|name| self.case(name).is_none())).unwrap_or_else(|| item.clone())
    }

    /// Adds a case, in place of any other of its name.
    pub fn add(&mut self, case: Case) {
        if self.case(&case.id) != Some(&case) {
            self.remove(&case.id);
            self.cases.push(case);
        }
    }

    /// Forgets a case, with its results.
    pub fn remove(&mut self, id: &ItemId) {
        self.cases.retain(|case| case.id != *id);
        for round in self.rounds.iter_mut().chain(self.unfinished.iter_mut().map(|it| &mut it.round)) {
            round.cases.retain(|case| case != id);
            round.plays.retain(|play| play.case != *id);
        }
        self.rounds.retain(|round| !round.cases.is_empty());
    }

    /// Makes `wanted` the unfinished round, unless that is the same already. Says whether it was.
    pub fn begin(&mut self, mut wanted: Unfinished) -> bool {
        let is_same = |other: &Unfinished| {
            let same_plays = (&other.round.cases, other.round.repeats) == (&wanted.round.cases, wanted.round.repeats);
            same_plays && other.conditions == wanted.conditions
        };
        let earlier = self.unfinished.take().filter(is_same);
        let is_carried_on = earlier.map(|earlier| wanted.round = earlier.round).is_some();
        self.unfinished = Some(wanted);
        is_carried_on
    }

    /// Files the unfinished round, if nothing is left of it.
    pub fn finish(&mut self) {
        self.rounds.extend(self.unfinished.take_if(|it| it.round.left().is_empty()).map(|it| it.round));
        self.rounds.drain(..self.rounds.len().saturating_sub(ROUNDS_KEPT));
    }
}

impl Options {
    /// Takes out the commands that would judge a case in another way than its own, and says whether there were any.
    pub fn drop_judges(&mut self) -> bool {
        let judges = [
            &mut self.verify,
            &mut self.setup,
            &mut self.fix,
            &mut self.final_verify,
            &mut self.check,
            &mut self.minimize,
            &mut self.maximize,
        ];
        judges.into_iter().filter_map(Option::take).count() > 0
    }

    /// If these flags only say how far and how fast to go, the `earlier` ones with that changed.
    pub fn carrying_on(&self, earlier: &Self) -> Option<Self> {
        let Self { parallel, budget_usd, budget_tokens, ref until, yes, .. } = *self;
        let bare = Self { parallel, budget_usd, budget_tokens, until: until.clone(), yes, ..Self::default() };
        (serde_json::json!(bare) == serde_json::json!(self)).then(|| Self {
            parallel: parallel.or(earlier.parallel),
            budget_usd: budget_usd.or(earlier.budget_usd),
            budget_tokens: budget_tokens.or(earlier.budget_tokens),
            until: bare.until.or(earlier.until.clone()),
            yes: yes || earlier.yes,
            ..earlier.clone()
        })
    }
}
