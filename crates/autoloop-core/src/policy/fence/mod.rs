//! What the contained posture allows. `autoloop-runner` carries it out.

mod agent_settings;
mod network;
mod paths;
mod scripts;
mod search;
mod settings;
mod variables;

pub use agent_settings::shown_agent_settings;
pub use network::{Allowed, skips_proxy};
pub use paths::{
    APPLE_SYSTEM, BESIDE_PROGRAMS, OWN_FOLDERS, SYSTEM, SYSTEM_SETTINGS, TOOLCHAIN_SIGNS, TOOLS, WATCHED, usual_value,
};
pub use scripts::is_script_name;
pub use search::{
    asks_for_a_login, complains_of_a_file, complains_of_a_refusal, complains_of_a_write, fewest, names_in, paths_in,
    shows_a_direct_connection, variables_read_by,
};
pub use settings::{TOOL_SETTINGS, ToolSettings, is_shown_git_setting, kept_members, targets_in, without_logins};
pub use variables::{REGISTRY_VARIABLES, is_passed, is_proxy};

pub use crate::data::hosts::{Host, HostError, HostRule, Refusal, Target};

/// The most memory that code which may be wrong on purpose can hold, on a machine with this much.
pub fn throwaway_bytes(machine: u64) -> u64 {
    const GIGABYTE: u64 = 1 << 30;
    (machine / 4).clamp(GIGABYTE / 2, 4 * GIGABYTE)
}

/// Whether a variable looks as if it holds a credential, or leads to one.
pub fn is_credential(name: &str, value: &str) -> bool {
    const WORDS: [&str; 10] =
        ["KEY", "APIKEY", "PASS", "PAT", "AUTH", "DSN", "COOKIE", "WEBHOOK", "ASKPASS", "KUBECONFIG"];
    const ENDINGS: [&str; 6] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "CREDENTIAL", "CREDENTIALS"];
    let name = name.to_ascii_uppercase();
    // Without its proxy nothing works, and git refuses a list of settings that has a gap.
    if name.ends_with("_PROXY") || name.starts_with("GIT_CONFIG_") {
        return false;
    }
    let is_sign = |word: &str| WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    name.split(['_', '-', ':']).any(is_sign)
        || ["GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "MYSQL_PWD"].contains(&name.as_str())
        || has_login(value)
}

/// Whether one of an agent's variables only chooses a provider, a model or a route, and so may be written down.
pub fn is_plain_setting(name: &str, value: &str) -> bool {
    const ENDINGS: &str = "_URL _BASE _ENDPOINT _PROXY _REGION _LOCATION _PROFILE _PROJECT _PROJECT_ID _WORKSPACE_ID \
        _RESOURCE _MODEL _TYPE _FILE _DIR _HOME _CONFIG _BUNDLE";
    let name = name.to_ascii_uppercase();
    let is_switch = ["0", "1", "true", "false"].contains(&value);
    // An address can hold a key before its host or in its query.
    let is_bare = !value.contains(['@', '?', '{']) || name.ends_with("_MODEL");
    is_switch || (is_bare && ENDINGS.split_whitespace().any(|ending| name.ends_with(ending)))
}

fn has_login(text: &str) -> bool {
    let authority = text.split_once("://").and_then(|(_, rest)| rest.split('/').next());
    authority.and_then(|authority| authority.split_once('@')).is_some_and(|(login, _)| login.contains(':'))
}

#[cfg(test)]
mod tests {
    use super::is_credential;

    #[test]
    fn credentials_are_told_from_settings() {
        for name in ["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "SSH_AUTH_SOCK", "npm_config__authToken"] {
            assert!(is_credential(name, "x"), "{name}");
        }
        for name in ["PATH", "PWD", "GIT_AUTHOR_NAME", "KEYBOARD", "MAX_TOKENS", "GIT_CONFIG_KEY_0", "SSL_CERT_FILE"] {
            assert!(!is_credential(name, "x"), "{name}");
        }
        assert!(is_credential("DATABASE_URL", "postgres://app:pw@db/app"));
        assert!(!is_credential("DATABASE_URL", "postgres://app@db/app"));
    }
}
