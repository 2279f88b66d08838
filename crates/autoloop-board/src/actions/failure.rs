//! What to do next when work could not be handed over.

use autoloop_core::EngineError;
use autoloop_core::state::Measurement;
use autoloop_git::{GateError, GitError, Refusal};

use crate::model::tasks::Failure;
use crate::problem::sentence;

const TRY_AGAIN: &str = "Once that is mended, try again.";

impl Failure {
    fn new(what: &impl ToString, next: &str) -> Self {
        Self { what: sentence(&what.to_string()), next: next.to_owned(), ..Self::default() }
    }

    pub(super) fn stopped() -> Self {
        Self::new(&"it was stopped, and nothing was changed", "Start it again when you like.")
    }

    fn of_command(what: &impl ToString, run: &Measurement, next: &str) -> Self {
        let next = match &run.obstacle {
            Some(obstacle) => format!("It {obstacle}. Only a terminal can allow that, so run `autoloop accept` there."),
            None => next.to_owned(),
        };
        Self { output: Some(run.excerpt(40)).filter(|output| !output.is_empty()), ..Self::new(what, &next) }
    }
}

impl From<GitError> for Failure {
    fn from(error: GitError) -> Self {
        match &error {
            GitError::Unacceptable { item, conflicts, .. } => {
                let next = if conflicts.is_empty() {
                    "Change your choice in the review, or leave this item out."
                } else {
                    "Leave this item out, and hand the others over. After that, `autoloop accept` with its id and \
                    `--redo-conflicts` has an agent make it again on top of your branch."
                };
                Self { item: Some(item.clone()), ..Self::new(&error, next) }
            }
            GitError::Refused(Refusal::Hook { .. }) => {
                Self::new(&error, "If it wants a sign-off, tick that and try again.")
            }
            GitError::Refused(Refusal::NoRemote) => Self::new(&error, "Or put the work on a local branch."),
            GitError::Refused(Refusal::CheckedOut(_)) => Self::new(&error, "Leave the name empty to add to it."),
            GitError::Stopped => Self::stopped(),
            _ => Self::new(&error, TRY_AGAIN),
        }
    }
}

impl From<GateError> for Failure {
    fn from(error: GateError) -> Self {
        match &error {
            GateError::Fails { run, .. } => Self::of_command(
                &error,
                run,
                "An item may need another that you left out, or clash with newer commits. Change your choice in the review, or mend your branch, and try again.",
            ),
            GateError::Engine(EngineError::SetUp(run)) => {
                Self::of_command(&"the set-up fails on this work", run, TRY_AGAIN)
            }
            GateError::Engine(EngineError::Halted) => Self::stopped(),
            GateError::NoConsent(_) => {
                Self::new(&error, "Run `autoloop accept` or `autoloop pr` in a terminal, which shows them and asks.")
            }
            _ => Self::new(&error, TRY_AGAIN),
        }
    }
}
