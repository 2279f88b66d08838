//! Which cases a round plays, and with what.

use autoloop_core::eval::{Case, Setup};
use autoloop_core::launch::{Ask, Options, Plan};
use autoloop_core::state::{ItemId, Runner};
use autoloop_core::text::one_line;

use super::Eval;
use crate::Checkout;
use crate::error::{Refusal, Result};

/// A round that is about to be played.
#[derive(Debug)]
#[non_exhaustive]
pub struct RoundPlan {
    /// Each case, with the run that the options and the config make of it.
    pub cases: Vec<(ItemId, Plan)>,
    /// How often each is played.
    pub repeats: u32,
    /// Whether the options had commands that would judge a case in another way than its own. They are not used.
    pub had_judges: bool,
    pub(super) options: Options,
}

impl RoundPlan {
    /// How many cases are played at once.
    pub fn lanes(&self) -> usize {
        self.cases.first().and_then(|(_, plan)| plan.state.settings.parallel).unwrap_or(1).into()
    }

    /// The agent, in words.
    pub fn agent(&self) -> String {
        let Some((_, Plan { state, .. })) = self.cases.first() else { return String::new() };
        let runner = state.runner.unwrap_or(Runner::Command);
        let detail = if runner.is_users_command() { &state.settings.command } else { &state.settings.model };
        format!("{runner}{}", detail.as_ref().map(|detail| format!(" ({})", one_line(detail, 60))).unwrap_or_default())
    }

    pub(super) fn setups(&self) -> Vec<Setup> {
        self.cases.iter().map(|(_, plan)| Setup::new(plan.state.clone(), plan.grants.clone())).collect()
    }
}

impl Eval {
    /// The case of this name.
    pub fn case(&self, id: &ItemId) -> Result<&Case> {
        Ok(self.book.case(id).ok_or_else(|| Refusal::NoCase(id.clone()))?)
    }

    /// A round of the `named` cases, or of all. What is not given is as an unfinished round had it.
    pub fn plan(&self, named: &[ItemId], repeats: Option<u32>, mut options: Options) -> Result<RoundPlan> {
        if self.book.cases.is_empty() {
            return Err(Refusal::NoCases.into());
        }
        named.iter().try_for_each(|id| self.case(id).map(drop))?;
        let (had_judges, mut earlier) = (options.drop_judges(), None);
        if let Some(unfinished) = self.book.unfinished.as_ref().filter(|it| !it.round.cases.is_empty())
            && let Some(merged) = options.carrying_on(&unfinished.flags)
        {
            (options, earlier) = (merged, Some(&unfinished.round));
        }
        let is_wanted = |case: &&Case| match earlier {
            Some(round) if named.is_empty() => round.cases.contains(&case.id),
            _ => named.is_empty() || named.contains(&case.id),
        };
        let flags = options.clone().with_paths(|path| Checkout::locate(".".as_ref(), path))?;
        let flags = Options { no_push: true, no_sign: true, allow_dirty: true, from: Some("HEAD".to_owned()), ..flags };
        let (ask, mut cases) = (Ask { flags, ..Ask::default() }, Vec::new());
        for case in self.book.cases.iter().filter(is_wanted) {
            let (_, mut plan) = self.checkout.plan_new(&ask, case.work.clone().into(), self.checkout.config()?)?;
            // A case is played in a repository of its own, which has no record of the user's answers.
            self.checkout.add_allowed(&mut plan.grants)?;
            cases.push((case.id.clone(), plan));
        }
        let repeats = repeats.or(earlier.map(|round| round.repeats)).unwrap_or(1);
        Ok(RoundPlan { cases, repeats, had_judges, options })
    }
}
