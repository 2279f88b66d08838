//! Offering the user what a command lacks in the sandbox.

use autoloop_core::state::{Baseline, Measurement};
use autoloop_core::{EngineError, HaltHandle, Need, Obstacle, text};
use autoloop_git::Checkout;

use crate::error::{Error, Result};
use crate::terminal;

/// What came of a try in the sandbox.
#[derive(PartialEq)]
pub(crate) enum Verdict {
    /// The user has allowed more, so a new engine has to try again.
    TryAgain,
    /// The result stands, for all that the sandbox has to do with it.
    Stands,
}

/// How more can be allowed where there is no terminal.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Remedy {
    Options,
    /// The command has no options for the sandbox.
    File,
}

/// Asks for what the set-up or the gate lacks. It is an error if the sandbox is to blame and stays as it is.
pub(crate) fn settle(
    checkout: &Checkout,
    tried: &std::result::Result<Baseline, EngineError>,
    halt: &HaltHandle,
) -> Result<Verdict> {
    match tried {
        Ok(baseline @ Baseline { gate: Some(gate), .. }) if baseline.obstacle().is_some() => {
            settle_run(checkout, "gate", gate, Some(halt), Remedy::Options)
        }
        Err(EngineError::SetUp(set_up)) => settle_run(checkout, "set-up", set_up, Some(halt), Remedy::Options),
        _ => Ok(Verdict::Stands),
    }
}

/// The same for one command that has failed.
pub(crate) fn settle_run(
    checkout: &Checkout,
    name: &str,
    run: &Measurement,
    halt: Option<&HaltHandle>,
    remedy: Remedy,
) -> Result<Verdict> {
    let Some(obstacle) = &run.obstacle else { return Ok(Verdict::Stands) };
    run.excerpt(8).lines().for_each(|line| terminal::say(&format!("  | {line}")));
    terminal::say(&format!("The {name} {obstacle}."));
    match (offer(checkout, obstacle.needs(), halt)?, obstacle) {
        (Some(true), _) => Ok(Verdict::TryAgain),
        // The user knows better what the project needs.
        (Some(false), Obstacle::MayLack(_)) => Ok(Verdict::Stands),
        (_, Obstacle::Lacks(_) | Obstacle::MayLack(_)) if remedy == Remedy::File => Err(Error::Refused(format!(
            "the {name} {obstacle}; allow that on a terminal, or in {}",
            checkout.allowed_file()
        ))),
        _ => Err(Error::Refused(format!("the {name} {obstacle}; {}", obstacle.remedy()))),
    }
}

/// Asks one question, and remembers a yes. `None` if there was nothing or nobody to ask.
///
/// `--yes` is no answer: it was given before these were named, and a committed gate can make them anything.
pub(crate) fn offer(checkout: &Checkout, needs: &[Need], halt: Option<&HaltHandle>) -> Result<Option<bool>> {
    let allowed = checkout.allowed()?;
    if needs.iter().all(|need| allowed.contains(need)) {
        return Ok(None);
    }
    let listed = text::one_line(&needs.iter().map(Need::to_string).collect::<Vec<_>>().join(" and "), 2000);
    let answer =
        terminal::confirm(&format!("Let the agent and the commands {listed}, in this repository's runs?"), halt);
    if answer == Some(true) {
        checkout.allow(needs)?;
        terminal::say(&format!("To take that back, edit or delete {}.", checkout.allowed_file()));
    }
    Ok(answer)
}
