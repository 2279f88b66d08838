//! Git settings under which a run's processes cannot push this repository, nor write the user's large files.
//!
//! They hold only for it, since a project's own tests may well push to repositories that they make.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use crate::error::{Context, Result};
use crate::store::database::Database;

/// Git names this in its error.
const DEAD_END: &str = "/the-engine-pushes/and-an-agent-may-not/";

/// The settings, as the text of a config file.
pub(super) fn text(db: &Database, annex: &Utf8Path) -> String {
    let config = db.repo.config_snapshot();
    let mut text = format!("[url \"{DEAD_END}\"]\npushInsteadOf = \"\"\n");
    for remote in db.remotes() {
        // The longest match wins, and `pushInsteadOf` does not apply to a `pushurl`.
        for (key, rule) in [("url", "pushInsteadOf"), ("pushurl", "insteadOf")] {
            for url in config.plumbing().strings(format!("remote.{remote}.{key}").as_str()).into_iter().flatten() {
                text += &format!("{rule} = {}\n", serde_json::Value::from(url.to_string()));
            }
        }
    }
    text + &format!("[lfs]\nstorage = {}\n", serde_json::Value::from(annex.join("lfs").as_str()))
}

fn file(annex: &Utf8Path) -> Utf8PathBuf {
    annex.with_file_name("no-push.gitconfig")
}

/// Writes them beside a worktree's annex.
pub(super) fn write(db: &Database, annex: &Utf8Path) -> Result<()> {
    let (text, file) = (text(db, annex), file(annex));
    if !fs::read_to_string(&file).is_ok_and(|present| present == text) {
        fs::create_dir_all(annex.parent().unwrap_or(annex)).and_then(|()| fs::write(&file, text)).on("write", &file)?;
    }
    Ok(())
}

/// The settings that include that file.
pub(super) fn including(db: &Database, annex: &Utf8Path) -> Vec<(String, String)> {
    let common = db.common_dir.as_str().replace(std::path::MAIN_SEPARATOR, "/");
    let pattern: String =
        common.chars().flat_map(|c| "*?[\\".contains(c).then_some('\\').into_iter().chain([c])).collect();
    ["", "/"].map(|below| (format!("includeIf.gitdir:{pattern}{below}.path"), file(annex).to_string())).into()
}
