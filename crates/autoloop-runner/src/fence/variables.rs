//! The variables that a fenced process gets.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use autoloop_core::{Grants, fence};

use crate::agents::{Profile, own_variables};

/// The variables of this process that a fenced one does not get. It keeps the logins of its `agents`.
pub(crate) fn dropped_variables(agents: &[&Profile], grants: &Grants) -> BTreeMap<OsString, OsString> {
    // Windows has no fence of ours, and its programs need many variables of the system.
    let is_listed = |name: &str, value: &str| {
        if cfg!(windows) { !fence::is_credential(name, value) } else { fence::is_passed(name, value) }
    };
    let is_own = own_variables(agents.iter().copied());
    let is_kept = |name: &str, value: &str| {
        let is_agents = is_own(name) || (fence::is_proxy(name) && !agents.is_empty());
        let is_engines = ["PWD", "TMPDIR"].contains(&name);
        is_agents || is_engines || is_listed(name, value) || grants.env.iter().any(|kept| kept == name)
    };
    env::vars_os().filter(|(name, value)| !is_kept(&name.to_string_lossy(), &value.to_string_lossy())).collect()
}
