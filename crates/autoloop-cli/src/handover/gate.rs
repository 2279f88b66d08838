//! The gate and the final gate, on work that is about to be handed over.

use autoloop_core::Engine;
use autoloop_core::ports::CommitId;
use autoloop_core::state::{GateHealth, Posture, State};
use autoloop_git::{Checkout, Run};
use clap::Args;

use crate::error::{Error, Result};
use crate::launch;
use crate::launch::sandbox::{self, Remedy, Verdict};

#[derive(Args)]
pub(crate) struct GateArgs {
    /// The gate for the result; "" for none [default: the run's]
    #[arg(long, value_name = "SHELL")]
    verify: Option<String>,
    /// The slow gate that follows it; "" for none [default: the run's, unless --verify is ""]
    #[arg(long, value_name = "SHELL")]
    final_verify: Option<String>,
}

pub(crate) struct Gates<'a> {
    checkout: &'a Checkout,
    run: &'a Run,
    args: &'a GateArgs,
    engine: Option<Engine>,
}

impl<'a> Gates<'a> {
    pub(crate) fn new(checkout: &'a Checkout, run: &'a Run, args: &'a GateArgs) -> Self {
        Self { checkout, run, args, engine: None }
    }

    pub(crate) fn commands(&self) -> Vec<String> {
        let settings = self.with_flags(self.run.state.clone()).settings;
        settings.gate().into_iter().chain(settings.final_gate()).map(str::to_owned).collect()
    }

    /// Fails unless all of them pass on `tip`, which `what` describes. Without `has_yes`, another machine's are shown first.
    pub(crate) fn pass(&mut self, tip: &CommitId, what: &str, has_yes: bool) -> Result<()> {
        if self.commands().is_empty() {
            return Ok(());
        }
        let mut state = self.with_flags(self.checkout.runnable_state(self.run)?);
        // No agent runs here, so a credential that only the agent needs may be missing.
        (state.settings.command, state.settings.agent_args) = (None, None);
        let engine = match self.engine.take() {
            Some(engine) => engine,
            None => self.agreed_engine(&state, has_yes)?,
        };
        let engine = self.engine.insert(engine);
        let tried = engine.baseline(&state, tip);
        if sandbox::settle(self.checkout, &tried, &engine.halt_handle(), Remedy::File)? == Verdict::TryAgain {
            self.finish()?;
            return self.pass(tip, what, has_yes);
        }
        let baseline = tried?;
        let (name, run, other_cause) = match baseline.gate.filter(|_| baseline.health != GateHealth::Green) {
            Some(gate) => ("gate", gate, ""),
            None => match engine.final_gate(&state, tip)?.filter(|run| !run.passed()) {
                Some(run) => {
                    ("final gate", run, ", such as a repair, or fail without any; --final-verify \"\" does without it")
                }
                None => return Ok(()),
            },
        };
        Err(Error::Refused(format!(
            "with {what}, the {name} {}; nothing was changed. It may need another item too{other_cause}. Its output ended:\n{}",
            run.summary(),
            run.output
        )))
    }

    /// Call this before the work is handed over, since Ctrl-C stops only the gates until then.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.engine.take().map_or(Ok(()), launch::release)
    }

    fn agreed_engine(&self, state: &State, has_yes: bool) -> Result<Engine> {
        let grants = self.checkout.files(&state.branch).grants();
        let is_agreed =
            grants.as_ref().is_some_and(|it| it.full_access || state.posture() != Posture::UnattendedFullAccess);
        if !is_agreed && !has_yes {
            launch::agree_to_commands(&self.with_flags(self.run.state.clone()), "pass --yes to run its gate here")?;
        }
        launch::scratch_engine(self.checkout, &grants.unwrap_or_default())
    }

    fn with_flags(&self, mut state: State) -> State {
        let (GateArgs { verify, final_verify }, settings) = (self.args, &mut state.settings);
        let none = verify.clone().filter(|gate| gate.trim().is_empty());
        settings.verify = verify.clone().or(settings.verify.take());
        settings.final_verify = final_verify.clone().or(none).or(settings.final_verify.take());
        state
    }
}
