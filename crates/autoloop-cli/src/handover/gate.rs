//! The gate and the final gate, on work that is about to be handed over.

use autoloop_core::EngineError;
use autoloop_core::ports::Purpose;
use autoloop_git::{Checkout, GateError, Gates, Run};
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

impl GateArgs {
    /// Call [`GateArgs::ask_for_consent`] before they run.
    pub(crate) fn gates(&self) -> Gates {
        let mut gates = Gates::default();
        (gates.verify, gates.final_verify, gates.has_consent) = (self.verify.clone(), self.final_verify.clone(), true);
        gates
    }

    /// Shows the commands of a run from another machine, and asks before they are run here.
    pub(crate) fn ask_for_consent(&self, checkout: &Checkout, run: &Run) -> Result<()> {
        let gates = self.gates();
        if gates.commands(run).is_empty() || !checkout.needs_consent(run) {
            return Ok(());
        }
        launch::agree_to_commands(&gates.applied(run.state.clone()), "pass --yes to run its gate here")
    }
}

/// Calls `gate` again whenever the user allows what a command lacks in the sandbox.
pub(crate) fn until_settled<T>(checkout: &Checkout, gate: impl Fn() -> std::result::Result<T, GateError>) -> Result<T> {
    loop {
        let error = match gate() {
            Ok(gated) => return Ok(gated),
            Err(error) => error,
        };
        let settle = |name, run| sandbox::settle_run(checkout, name, run, None, Remedy::File);
        let verdict = match &error {
            GateError::Fails { run, .. } => settle("gate", run)?,
            GateError::Engine(EngineError::SetUp(run)) => settle("set-up", run)?,
            _ => Verdict::Stands,
        };
        if verdict == Verdict::Stands {
            return Err(refusal(error));
        }
    }
}

fn refusal(error: GateError) -> Error {
    match error {
        GateError::Fails { purpose, ref run, .. } => {
            let other_cause = match purpose {
                Purpose::FinalGate => ", such as a repair, or fail without any; --final-verify \"\" does without it",
                _ => "",
            };
            Error::Refused(format!(
                "{error}. It may need another item too{other_cause}. Its output ended:\n{}",
                run.output
            ))
        }
        GateError::Engine(error) => error.into(),
        _ => Error::Refused(error.to_string()),
    }
}
