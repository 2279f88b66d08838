//! Aider, as part of `--command`.

use super::profile::{Home, PROVIDER_KEYS, Profile, Provider};

pub(super) const PROFILE: Profile = Profile {
    stored_login: Some("oauth-keys.env"),
    variables: &["AIDER_"],
    provider: || Provider { variable_prefixes: PROVIDER_KEYS.to_vec(), ..Provider::default() },
    ..Profile::new("aider", Home::at("~/.aider"))
};
