//! The variables that a fenced process gets.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use autoloop_core::{Grants, fence};

use crate::agents::{Profile, own_variables};

/// The variables of this process that a fenced one does not get. It keeps the logins of its `agents`.
pub(crate) fn dropped_variables(agents: &[&Profile], grants: &Grants) -> BTreeMap<OsString, OsString> {
    let is_passed = passed_to(agents, grants);
    env::vars_os().filter(|(name, value)| !is_passed(&name.to_string_lossy(), &value.to_string_lossy())).collect()
}

/// Tells by its name and value whether a variable reaches a fenced process that runs these agents.
pub(super) fn passed_to<'a>(agents: &[&'a Profile], grants: &'a Grants) -> impl Fn(&str, &str) -> bool + use<'a> {
    let (is_own, has_agent) = (own_variables(agents.to_vec()), !agents.is_empty());
    move |name, value| {
        // Windows has no fence of ours, and its programs need many variables of the system.
        let is_listed = if cfg!(windows) { !fence::is_credential(name, value) } else { fence::is_passed(name, value) };
        let is_agents = is_own(name) || (fence::is_proxy(name) && has_agent);
        let is_engines = ["PWD", "TMPDIR"].contains(&name);
        is_agents || is_engines || is_listed || grants.env.iter().any(|kept| kept == name)
    }
}
