//! Paths that start at the home directory with `~`, or at a variable's value with `$NAME`.

use std::env;
use std::path::PathBuf;

use autoloop_core::fence::usual_value;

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

/// Where the paths of a list are, which are parted by spaces.
pub(crate) fn locate_all(paths: &str) -> impl Iterator<Item = PathBuf> {
    paths.split_whitespace().filter_map(locate)
}
