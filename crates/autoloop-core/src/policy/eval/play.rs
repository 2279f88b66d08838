//! Playing one case: the run that it becomes, its part of the budget, and its result.

use crate::data::eval::Play;
use crate::data::grants::Grants;
use crate::data::state::{Amendment, Baseline, GateHealth, ItemId, Settings, Spend, State, Status, StopReason};
use crate::data::text;
use crate::policy::morning::offer::is_finished;

/// The branch of a case's run, in its own repository.
pub const BRANCH: &str = "autonomous/case";

/// What a case is played with.
#[derive(Clone, Debug)]
pub struct Setup {
    /// Its run.
    pub state: State,
    /// What that is allowed.
    pub grants: Grants,
}

/// What an eval, or one play of it, may spend.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Budget {
    usd: Option<f64>,
    tokens: Option<u64>,
}

impl Setup {
    /// A planned run, without all that would reach beyond the case.
    pub fn new(mut state: State, mut grants: Grants) -> Self {
        (state.branch, state.parent_branch, state.parent_sha) = (BRANCH.to_owned(), None, None);
        (state.settings.parallel, state.settings.autopilot) = (None, None);
        // The base may hold commits that agents wrote.
        (grants.remote, grants.unsigned, grants.fenced_set_up) = (None, true, true);
        grants.notify.clear();
        Self { state, grants }
    }

    /// The same, with this part of the budget.
    #[must_use]
    pub fn within(mut self, budget: Budget) -> Self {
        (self.state.settings.budget_usd, self.state.settings.budget_tokens) = (budget.usd, budget.tokens);
        self
    }

    /// All of it that bears on a result, as text. How far and how fast an eval may go does not.
    pub fn conditions(&self) -> String {
        let mut state = self.clone().within(Budget::default()).state;
        (state.stop_at, state.settings.until) = (None, None);
        state.to_json()
    }

    /// What carries on a play that has stopped.
    pub fn amendment(&self) -> Amendment {
        let Settings { budget_usd, budget_tokens, .. } = self.state.settings;
        let settings = Settings { budget_usd, budget_tokens, ..Settings::default() };
        Amendment { settings, stop_at: self.state.stop_at, ..Amendment::default() }
    }
}

impl Budget {
    /// The budget in these settings.
    pub fn of(settings: &Settings) -> Self {
        Self { usd: settings.budget_usd, tokens: settings.budget_tokens }
    }

    /// This much more than a play has `spent` already.
    #[must_use]
    pub fn beyond(self, spent: &Spend) -> Self {
        Self { usd: self.usd.map(|usd| usd + spent.usd), tokens: self.tokens.map(|it| it + spent.tokens.total()) }
    }

    /// One of `parts` equal parts of what is neither `spent` nor `promised`. `None` if nothing is left.
    pub fn share(self, spent: &Spend, promised: &[Self], parts: usize) -> Option<Self> {
        let usd = self.usd.map(|all| all - spent.usd - promised.iter().filter_map(|it| it.usd).sum::<f64>());
        let taken = spent.tokens.total() + promised.iter().filter_map(|it| it.tokens).sum::<u64>();
        let tokens = self.tokens.map(|all| all.saturating_sub(taken) / parts as u64);
        let share = Self { usd: usd.map(|left| left / parts as f64), tokens };
        (share.usd.is_none_or(|usd| usd > 1e-6) && share.tokens != Some(0)).then_some(share)
    }
}

/// A play that has stopped short, for a reason that says nothing of the case.
#[derive(Clone, Debug)]
pub struct Interruption {
    /// That reason.
    pub why: String,
    /// The next play would end in the same way, so none is begun.
    pub stops_the_round: bool,
}

/// Why a play's run has stopped short. `None` if it has come to its end.
pub fn interruption(state: &State) -> Option<Interruption> {
    use StopReason::*;
    let (reason, detail) = state.ending().map(|ending| (ending.reason, ending.detail.as_deref())).unzip();
    let why = match reason {
        Some(QueueEmpty | MaxIterations | Stalled | GateRed) => return None,
        Some(Deadline) => "the deadline came",
        Some(Budget) => "it used its share of the budget",
        _ => detail.flatten().unwrap_or("it was stopped"),
    };
    let stops_the_round = matches!(reason, Some(Deadline | NeedsAttention | Unavailable));
    Some(Interruption { why: why.to_owned(), stops_the_round })
}

/// The result of a run that has come to its end, short of the hidden tests.
pub fn result(case: ItemId, repeat: u32, item: &ItemId, state: &State, seconds: f64) -> Play {
    let own = state.with_steps_of(std::slice::from_ref(item));
    let steps = || state.queue.iter().filter(|it| own.contains(&it.id) && !it.is_replaced());
    let failure = match state.item(item).is_some_and(|item| is_finished(state, item)) {
        true => state.fails_in_fresh_clone().then(|| "its result fails in a fresh clone".to_owned()),
        false => {
            let block =
                state.queue.iter().filter(|it| it.status == Status::Blocked).find_map(|it| it.record.blocked.as_ref());
            Some(block.map_or("it was not finished in its iterations".to_owned(), |it| text::one_line(&it.reason, 300)))
        }
    };
    let evidence = steps().map(|step| step.evidence).min().flatten();
    Play { case, repeat, failure, evidence, attempts: state.iteration, seconds, spend: state.spend().clone() }
}

/// Why a play fails, given its gate with the hidden tests.
pub fn hidden_failure(baseline: &Baseline) -> Option<String> {
    let gate = baseline.gate.as_ref().filter(|_| baseline.health != GateHealth::Green)?;
    let names = (!gate.failed_tests.is_empty()).then(|| format!(": {}", text::some_of(&gate.failed_tests, 3)));
    Some(format!("with the hidden tests, the gate {}{}", gate.summary(), names.unwrap_or_default()))
}
