//! What a scheduler is asked to keep running.

use std::collections::BTreeMap;

use crate::agents::{PROFILES, Profile};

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

/// The variables that a job needs to find the user's tools and logins. None of them is a secret.
pub fn carried_environment() -> BTreeMap<String, String> {
    const NAMES: &str = "PATH HOME USER SHELL LANG LC_ALL TZ AUTOLOOP_HOME \
        XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME CARGO_HOME RUSTUP_HOME GOPATH JAVA_HOME PYENV_ROOT \
        GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM SSL_CERT_FILE NODE_EXTRA_CA_CERTS";
    let of_agents = PROFILES.iter().flat_map(Profile::plain_variables);
    NAMES
        .split_whitespace()
        .chain(of_agents)
        .filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)))
        .collect()
}
