//! What the contained posture allows and hides. `autoloop-runner` carries it out.
//!
//! Paths start at the home directory with `~`, or at a variable's value with `$NAME`.

mod network;

pub use network::{Allowed, WAYS_OUT, skips_proxy};

pub use crate::data::hosts::{Host, HostError, HostRule, Refusal, Target};

/// Credential stores and the sockets of agents that hold keys.
pub const HIDDEN: &str = "~/.ssh ~/.gnupg ~/.aws ~/.azure ~/.kube ~/.docker ~/.oci ~/.netrc ~/.pgpass ~/.pypirc \
    ~/.git-credentials ~/.git-credential-cache ~/.vault-token ~/.password-store ~/.terraform.d/credentials.tfrc.json \
    ~/.gem/credentials ~/.local/share/keyrings ~/.bash_history ~/.zsh_history ~/.1password ~/.mozilla \
    $CARGO_HOME/credentials $CARGO_HOME/credentials.toml $XDG_CONFIG_HOME/gcloud $XDG_CONFIG_HOME/gh \
    $XDG_CONFIG_HOME/glab-cli $XDG_CONFIG_HOME/op $XDG_CONFIG_HOME/rclone $XDG_CONFIG_HOME/git/credentials \
    $XDG_CONFIG_HOME/containers/auth.json $XDG_CONFIG_HOME/pypoetry/auth.toml $XDG_CONFIG_HOME/composer/auth.json \
    $XDG_CONFIG_HOME/google-chrome $XDG_CONFIG_HOME/chromium $XDG_CACHE_HOME/huggingface/token $XDG_CACHE_HOME/git/credential \
    $AUTOLOOP_HOME/routines $XDG_CONFIG_HOME/autoloop $SSH_AUTH_SOCK $KUBECONFIG $GOOGLE_APPLICATION_CREDENTIALS $AWS_SHARED_CREDENTIALS_FILE \
    $XDG_RUNTIME_DIR /run/user /run/docker.sock /run/podman /run/containerd /run/dbus /run/systemd/private /run/secrets";

/// Files that name a registry and may hold its login. They are shown without such lines.
pub const FILTERED: &str = "~/.npmrc ~/.yarnrc ~/.yarnrc.yml ~/.m2/settings.xml ~/.gradle/gradle.properties \
    ~/.pip/pip.conf $XDG_CONFIG_HOME/pip/pip.conf ~/.bundle/config";

/// The user's settings. A process outside the fence could change them, and the run then says so.
pub const WATCHED: &str = "~/.gitconfig $XDG_CONFIG_HOME/git/config ~/.npmrc ~/.yarnrc ~/.yarnrc.yml ~/.bundle/config \
    $CARGO_HOME/config.toml $XDG_CONFIG_HOME/pip/pip.conf $XDG_CONFIG_HOME/pypoetry/config.toml \
    ~/.profile ~/.bashrc ~/.bash_profile ~/.zshrc ~/.zshenv ~/.zprofile $XDG_CONFIG_HOME/fish/config.fish";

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

/// Whether a line of a package manager's settings holds a login.
pub fn is_login_line(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    ["_auth", "npmauth", "password", "passphrase", "token"].iter().any(|word| lower.contains(word)) || has_login(line)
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
