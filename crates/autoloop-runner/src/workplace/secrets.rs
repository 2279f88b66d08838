//! The values that must not land or be written down.

use std::env;

use autoloop_core::alert::Channel;
use autoloop_core::guard::secrets;
use autoloop_core::ports::Site;

/// The credentials in this process's environment, and the addresses of the run's webhooks.
pub(super) fn known(site: &Site) -> Vec<String> {
    let variables = env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut all = secrets::in_variables(variables);
    for channel in &site.grants.notify {
        if let Channel::Webhook(address, _) = channel {
            all.push(address.clone());
        }
    }
    all
}
