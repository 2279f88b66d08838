//! Copilot CLI, as part of `--command`.

use super::profile::{Home, Profile};

pub(super) const PROFILE: Profile = Profile {
    state_folders: &["$XDG_CACHE_HOME/copilot"],
    settings: &["mcp-config.json"],
    variables: &["COPILOT_"],

    ..Profile::new("copilot", Home::at("~/.copilot"))
};
