//! OpenCode, as part of `--command`.

use super::profile::{Home, PROVIDER_KEYS, Profile, Provider};

pub(super) const PROFILE: Profile = Profile {
    state_folders: &["~/.local/state/opencode", "$XDG_CACHE_HOME/opencode"],
    stored_login: Some("auth.json"),
    variables: &["OPENCODE_"],
    provider: || Provider { variable_prefixes: PROVIDER_KEYS.to_vec(), ..Provider::default() },
    ..Profile::new("opencode", Home::at("~/.local/share/opencode"))
};
