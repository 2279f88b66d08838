//! The variables that stay outside the fence.

use std::env;
use std::ffi::OsString;

use autoloop_core::{Grants, fence};

use crate::agents::Profile;

/// The variables of this process that a fenced one does not get. It keeps the logins of its `agents`.
pub(crate) fn dropped_variables(agents: &[&Profile], grants: &Grants) -> Vec<OsString> {
    let (mut prefixes, mut names) = (Vec::new(), grants.env.clone());
    for agent in agents {
        let provider = (agent.provider)();
        prefixes.extend(agent.variables.iter().copied().chain(provider.variable_prefixes));
        names.extend(provider.variable_names);
    }
    let is_kept =
        |name: &str| names.iter().any(|kept| kept == name) || prefixes.iter().any(|own| name.starts_with(own));
    let is_dropped = |name: &str, value: &str| fence::is_credential(name, value) && !is_kept(name);
    env::vars_os()
        .filter(|(name, value)| is_dropped(&name.to_string_lossy(), &value.to_string_lossy()))
        .map(|(name, _)| name)
        .collect()
}
