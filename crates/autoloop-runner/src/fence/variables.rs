//! The variables that stay outside the fence.

use std::env;
use std::ffi::OsString;

use autoloop_core::{Grants, fence};

use crate::agents::{Profile, own_variables};

/// The variables of this process that a fenced one does not get. It keeps the logins of its `agents`.
pub(crate) fn dropped_variables(agents: &[&Profile], grants: &Grants) -> Vec<OsString> {
    let is_own = own_variables(agents.iter().copied());
    let is_kept = |name: &str| grants.env.iter().any(|kept| kept == name) || is_own(name);
    let is_dropped = |name: &str, value: &str| fence::is_credential(name, value) && !is_kept(name);
    env::vars_os()
        .filter(|(name, value)| is_dropped(&name.to_string_lossy(), &value.to_string_lossy()))
        .map(|(name, _)| name)
        .collect()
}
