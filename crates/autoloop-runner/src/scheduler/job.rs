//! What a scheduler is asked to keep running.

use std::collections::BTreeMap;

use autoloop_core::fence::is_plain_setting;
use autoloop_core::state::State;

use crate::agents::{PROFILES, Profile, own_variables, started_by};
use crate::host::variables;

/// A program to keep running until it exits with 0. It must tolerate being started twice.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Job {
    /// Its name, of letters, digits, `-` and `_`.
    pub name: String,
    /// The absolute path of the program, then its arguments.
    pub command: Vec<String>,
    /// The PATH to run it with. No other variable is written into a job.
    pub path: String,
}

impl Job {
    /// A job with this process's PATH.
    pub fn new(name: &str, command: Vec<String>) -> Self {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        Self { name: format!("autoloop-{name}"), command, path: std::env::var("PATH").unwrap_or_default() }
    }
}

/// The variables that a job needs to find the user's tools, logins, provider and proxy. None of them is a secret.
pub fn carried_environment() -> BTreeMap<String, String> {
    const NAMES: &str = "PATH HOME USER SHELL LANG LC_ALL TZ AUTOLOOP_HOME \
        XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME CARGO_HOME RUSTUP_HOME GOPATH JAVA_HOME PYENV_ROOT \
        GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM SSL_CERT_FILE NODE_EXTRA_CA_CERTS";
    let named = NAMES.split_whitespace().chain(PROFILES.iter().flat_map(Profile::plain_variables));
    let named = named.filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
    named.chain(agents_variables(PROFILES).filter(|(name, value)| is_plain_setting(name, value))).collect()
}

/// The names of the variables that reach this run's agents from this process, and not from a job.
pub fn variables_left_behind(state: &State) -> Vec<String> {
    let profiles = state.runners().into_iter().flat_map(|runner| started_by(runner, state.settings.command.as_deref()));
    let carried = carried_environment();
    agents_variables(profiles).map(|(name, _)| name).filter(|name| !carried.contains_key(name)).collect()
}

/// Those that choose an agent's account, provider or route.
fn agents_variables(profiles: impl IntoIterator<Item = &'static Profile>) -> impl Iterator<Item = (String, String)> {
    let is_own = own_variables(profiles);
    let is_marker = |name: &str| PROFILES.iter().any(|profile| profile.session_markers.contains(&name));
    variables()
        .into_iter()
        .filter(move |(name, _)| (is_own(name) || name.to_ascii_uppercase().ends_with("_PROXY")) && !is_marker(name))
}
