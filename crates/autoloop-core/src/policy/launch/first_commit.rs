//! Which files go into a repository's first commit, when autoloop makes it.

use super::config::CONFIG_FILE;
use crate::data::paths;
use crate::data::secrets::{self, Secrets};
use crate::data::text;
use crate::reading::guard::LARGEST_FILE;

/// With more files than this, the project needs a `.gitignore` or a person's eye first.
pub const MOST_FILES: usize = 200;

/// Whether a file is autoloop's own. A config that is committed would lose its grants.
pub fn is_ours(path: &str) -> bool {
    path == CONFIG_FILE || path.starts_with(paths::RECORD_DIR)
}

/// Whether a file is plainly fit to be committed unseen. `start` has its bytes, up to one more than [`LARGEST_FILE`].
pub fn is_fit(path: &str, start: &[u8]) -> bool {
    let is_env_file = secrets::is_env_file(path.rsplit('/').next().unwrap_or(path));
    !is_env_file && start.len() as u64 <= LARGEST_FILE && Secrets::default().find(&text::decode(start).0).is_empty()
}
