//! Gemini CLI, as part of `--command`.

use super::profile::{Home, Profile};

pub(super) const PROFILE: Profile = Profile {
    settings: &["settings.json"],
    stored_login: Some("oauth_creds.json"),
    variables: &["GEMINI_", "GOOGLE_API_KEY"],

    ..Profile::new("gemini", Home::at("~/.gemini"))
};
