//! Why a gate that is red before any work may not be the project's fault.

use autoloop_core::launch::{Guessed, Plan};
use autoloop_core::project;

use crate::Checkout;
use crate::error::Result;

impl Checkout {
    /// The dependencies outside the repository that no worktree can be given.
    pub fn out_of_reach(&self, plan: &Plan) -> Result<Vec<String>> {
        let named = plan.parent().map(|parent| self.files_of(parent).map(|files| project::neighbours(&files)));
        let paths = named.transpose()?.unwrap_or_default().into_iter();
        let lacking = paths.filter(|path| path.starts_with("../.") || !self.root().join(path).exists());
        Ok(lacking
            .map(|path| {
                format!(
                    "the project depends on {path}, which a run's worktree does not have; only a folder right beside \
                     the checkout can be reached, so put it there or in the repository"
                )
            })
            .collect())
    }

    /// What to look at before an agent is sent to repair the gate.
    pub fn suspects(&self, plan: &Plan) -> Result<Vec<String>> {
        let guess = match plan.guessed {
            Guessed::Nothing => None,
            Guessed::Gate => Some("the gate was guessed"),
            Guessed::GateAndSetUp => Some("the set-up and the gate were guessed"),
        };
        let remedy =
            "and the guess may be what is wrong; `autoloop init` finds them by trying, or give --setup and --verify";
        Ok(self.out_of_reach(plan)?.into_iter().chain(guess.map(|guess| format!("{guess}, {remedy}"))).collect())
    }
}
