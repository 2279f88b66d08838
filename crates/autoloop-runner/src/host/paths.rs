//! Paths that start at the home directory with `~`, or at a variable's value with `$NAME`.

use std::env;
use std::path::PathBuf;

/// Where such a path is. `None` if it starts at a variable that is unset and has no usual value.
pub(crate) fn locate(path: &str) -> Option<PathBuf> {
    let (start, rest) = path.split_once('/').unwrap_or((path, ""));
    let start = match start.strip_prefix('$') {
        _ if start == "~" => env::home_dir()?,
        None => return Some(path.into()),
        Some(name) => {
            let value = env::var_os(name).map(PathBuf::from).filter(|value| value.is_absolute());
            value.or_else(|| locate(usual_value(name)?))?
        }
    };
    Some(if rest.is_empty() { start } else { start.join(rest) })
}

fn usual_value(variable: &str) -> Option<&'static str> {
    Some(match variable {
        "CARGO_HOME" => "~/.cargo",
        "GOPATH" => "~/go",
        "GRADLE_USER_HOME" => "~/.gradle",
        "XDG_DATA_HOME" => "~/.local/share",
        "XDG_CONFIG_HOME" => "~/.config",
        "XDG_CACHE_HOME" => "~/.cache",
        "XDG_STATE_HOME" => "~/.local/state",
        "AUTOLOOP_HOME" => "$XDG_STATE_HOME/autoloop",
        _ => return None,
    })
}
