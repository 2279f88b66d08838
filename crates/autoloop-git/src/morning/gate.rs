//! The gate and the final gate, on work that is about to be handed over. Nothing else makes a [`Gated`].

use autoloop_core::ports::{CommitId, Purpose};
use autoloop_core::state::{GateHealth, ItemId, Measurement, Posture, State};
use autoloop_core::{Engine, EngineError, text};

use super::selection::Acceptance;
use crate::checkout::Checkout;
use crate::error::GitError;
use crate::read::runs::Run;
use crate::write::repository::handle::{RunRepository, with_engine};

/// The commands that work has to pass before it is handed over. The default is those of its run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Gates {
    /// Another gate. An empty one means none, and then no final gate either unless that is given.
    pub verify: Option<String>,
    /// Another final gate. An empty one means none.
    pub final_verify: Option<String>,
    /// The user has seen the run's commands and agrees to them, as [`Checkout::needs_consent`] may demand.
    pub has_consent: bool,
}

/// Proof that the gates have passed on this very work.
///
/// ```compile_fail
/// # fn take(checkout: &autoloop_git::Checkout, acceptance: autoloop_git::Acceptance) {
/// checkout.accept(&acceptance);
/// # }
/// ```
#[derive(Debug)]
pub struct Gated<'a, T>(&'a T);

/// Why work may not be handed over. Nothing was changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GateError {
    /// A gate fails on the work.
    #[error("with item {} on {onto}, the {} {}; nothing was changed", listed(.items), .purpose.words(), .run.summary())]
    #[non_exhaustive]
    Fails {
        /// The items that it was tried with.
        items: Vec<ItemId>,
        /// The branch that they were put on.
        onto: String,
        /// Which gate it is.
        purpose: Purpose,
        /// What it did.
        run: Box<Measurement>,
    },
    /// The run came from another machine, and nobody here has agreed to its commands.
    #[error("the commands of {0} have not been agreed to on this machine")]
    NoConsent(String),
    /// The gate could not be run.
    #[error(transparent)]
    Engine(#[from] EngineError),
}

fn listed(items: &[ItemId]) -> String {
    text::some_of(&Vec::from_iter(items.iter().map(ItemId::as_str)), 20)
}

impl From<GitError> for GateError {
    fn from(error: GitError) -> Self {
        Self::Engine(error.into())
    }
}

/// A commit that has to pass.
pub(super) struct Tip<'a> {
    pub(super) commit: &'a CommitId,
    pub(super) items: &'a [ItemId],
    pub(super) onto: &'a str,
}

impl<'a, T> Gated<'a, T> {
    /// What has passed.
    pub fn work(&self) -> &'a T {
        self.0
    }
}

impl Gates {
    /// The gate and then the final gate, as far as there are any for this run.
    pub fn commands(&self, run: &Run) -> Vec<String> {
        let mut state = State::default();
        state.settings = run.state.settings.clone();
        let settings = self.applied(state).settings;
        settings.gate().into_iter().chain(settings.final_gate()).map(str::to_owned).collect()
    }

    /// `state`, with these gates.
    pub fn applied(&self, mut state: State) -> State {
        let settings = &mut state.settings;
        if let Some(gate) = &self.verify {
            settings.verify = Some(gate.clone());
            if gate.trim().is_empty() {
                settings.final_verify = None;
            }
        }
        if self.final_verify.is_some() {
            settings.final_verify.clone_from(&self.final_verify);
        }
        state
    }
}

impl Checkout {
    /// Whether the user has yet to agree to the run's [commands](State::commands) on this machine.
    pub fn needs_consent(&self, run: &Run) -> bool {
        let grants = self.files(&run.state.branch).grants();
        grants.is_none_or(|grants| !grants.full_access && run.state.posture() == Posture::UnattendedFullAccess)
    }

    /// Runs the gates on picked work, in a new worktree. `engine` makes an engine, as `autoloop_runner::engine` does.
    pub fn gate<'a>(
        &self,
        acceptance: &'a Acceptance,
        gates: &Gates,
        engine: impl FnOnce(RunRepository) -> Result<Engine, EngineError>,
    ) -> Result<Gated<'a, Acceptance>, GateError> {
        let tip = Tip { commit: &acceptance.tip, items: &acceptance.items, onto: &acceptance.onto.branch };
        self.pass(acceptance, &acceptance.run, &[tip], gates, engine)
    }

    /// `tips` are all of `work` that is not known to have passed.
    pub(super) fn pass<'a, T>(
        &self,
        work: &'a T,
        run: &Run,
        tips: &[Tip<'_>],
        gates: &Gates,
        engine: impl FnOnce(RunRepository) -> Result<Engine, EngineError>,
    ) -> Result<Gated<'a, T>, GateError> {
        if tips.is_empty() || gates.commands(run).is_empty() {
            return Ok(Gated(work));
        }
        let (state, repository) = self.to_try(run, gates)?;
        with_engine(engine(repository)?, |engine| tips.iter().try_for_each(|tip| try_tip(engine, &state, tip)))?;
        Ok(Gated(work))
    }

    /// The run's state and a new worktree, to run its commands with no agent.
    pub(super) fn to_try(&self, run: &Run, gates: &Gates) -> Result<(State, RunRepository), GateError> {
        if self.needs_consent(run) && !gates.has_consent {
            return Err(GateError::NoConsent(run.state.branch.clone()));
        }
        let mut state = gates.applied(self.runnable_state(run)?);
        // No agent runs here, so a credential that only the agent needs may be missing.
        (state.settings.command, state.settings.agent_args) = (None, None);
        let grants = self.files(&state.branch).grants().unwrap_or_default();
        Ok((state, self.scratch(&grants)?))
    }
}

fn try_tip(engine: &mut Engine, state: &State, tip: &Tip<'_>) -> Result<(), GateError> {
    let fails = |purpose, run| {
        Err(GateError::Fails { items: tip.items.to_vec(), onto: tip.onto.to_owned(), purpose, run: Box::new(run) })
    };
    let baseline = engine.baseline(state, tip.commit)?;
    if let Some(gate) = baseline.gate.filter(|_| baseline.health != GateHealth::Green) {
        return fails(Purpose::Gate, gate);
    }
    match engine.final_gate(state, tip.commit)? {
        Some(run) if !run.passed() => fails(Purpose::FinalGate, run),
        _ => Ok(()),
    }
}
