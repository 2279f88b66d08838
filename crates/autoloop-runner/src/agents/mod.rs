//! What is known about each agent. A new one is a file with a [`Profile`], and a line in [`PROFILES`].

mod aider;
mod claude;
mod codex;
mod copilot;
mod gemini;
mod opencode;

mod acp;
mod command;
mod ending;
mod providers;

mod profile;
mod protocol;

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

pub(crate) use acp::LoginProbe;
use autoloop_core::state::Runner;
pub(crate) use ending::{logged_out, not_logged_in, session_with};
pub(crate) use profile::{LoggedOut, Native, Probe, Profile, Reports, own_variables};
pub(crate) use protocol::{Act, Context, Invocation};

/// With no `--runner`, the first that is installed is taken.
pub(crate) const PROFILES: &[Profile] =
    &[claude::PROFILE, codex::PROFILE, gemini::PROFILE, opencode::PROFILE, copilot::PROFILE, aider::PROFILE];

pub(crate) fn natives() -> impl Iterator<Item = &'static Native> {
    PROFILES.iter().map(|profile| &profile.native)
}

/// The runner's CLI. `None` means that the agent is the user's shell command.
pub(crate) fn native(runner: Runner) -> Option<&'static Native> {
    natives().find(|native| native.runner == runner)
}

/// The CLIs that a session starts: the runner's own, or those that are a word in the user's command.
pub(crate) fn started_by(runner: Runner, command: Option<&str>) -> Vec<&'static Profile> {
    let named = native(runner).map(|native| native.program).or(command).unwrap_or_default();
    let words: Vec<_> = named.split(|c: char| !c.is_alphanumeric()).collect();
    PROFILES.iter().filter(|profile| words.contains(&profile.native.program)).collect()
}

/// How to start one session, and how to read it.
pub(crate) fn invocation(context: &Context<'_>) -> io::Result<Invocation> {
    match native(context.job.runner) {
        Some(native) => (native.invocation)(native.find().map_err(io::Error::other)?, context),
        None if context.job.runner == Runner::Acp => Ok(acp::of_command(context)),
        None => Ok(command::invocation(context.job)),
    }
}

pub(crate) fn reports(runner: Runner) -> Reports {
    native(runner).map_or(if runner == Runner::Acp { Reports::Unknown } else { Reports::Nothing }, |cli| cli.reports)
}

/// What one line of a transcript says that the agent did. `None` for what is no event of any known agent.
pub(crate) fn acts(event: &serde_json::Value) -> Option<Vec<Act>> {
    [acp::acts, claude::acts, codex::acts].iter().find_map(|read| read(event))
}

/// The files to which the CLIs append each prompt that the user types, given the user's variables.
pub fn prompt_histories(environment: &BTreeMap<String, String>) -> Vec<PathBuf> {
    let history = |profile: &Profile| {
        let home = profile.home.given(|name| environment.get(name).map(PathBuf::from))?;
        Some(home.join(profile.history?))
    };
    PROFILES.iter().filter_map(history).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_history_is_where_the_given_variables_put_it() {
        let (moved, home) = (std::env::temp_dir(), std::env::home_dir().unwrap());
        let environment = [("CODEX_HOME".to_owned(), moved.display().to_string())].into();
        assert_eq!(prompt_histories(&environment), [home.join(".claude/history.jsonl"), moved.join("history.jsonl")]);
    }
}
