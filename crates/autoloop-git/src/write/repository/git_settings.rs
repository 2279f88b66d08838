//! Git settings under which a run's processes cannot push this repository, nor write the user's large files.
//!
//! They hold only for it, since a project's own tests may well push to repositories that they make.

use std::collections::BTreeSet;
use std::fs;

use autoloop_core::fence;
use camino::{Utf8Path, Utf8PathBuf};
use gix::config::source::Kind;

use crate::error::{Context, Result};
use crate::store::database::Database;

/// Git names this in its error.
const DEAD_END: &str = "/the-engine-pushes/and-an-agent-may-not/";

/// The settings, as the text of a config file.
fn text(db: &Database, annex: &Utf8Path) -> String {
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
    text + &own_large_files(annex)
}

fn own_large_files(annex: &Utf8Path) -> String {
    format!("[lfs]\nstorage = {}\n", serde_json::Value::from(annex.join("lfs").as_str()))
}

/// The whole config file of a git directory that stands in for the repository's, which may hold logins.
pub(super) fn for_stand_in(db: &Database, annex: &Utf8Path, has_reftable: bool) -> String {
    let format = db.repo.object_hash().to_string().to_lowercase().replace('-', "");
    let refs = if has_reftable { "refStorage = reftable\n" } else { "" };
    format!(
        "{}[core]\nrepositoryformatversion = 1\nbare = false\n[extensions]\nobjectFormat = {format}\n{refs}\
         [url \"{DEAD_END}\"]\npushInsteadOf = \"\"\n{}",
        shown(db, true),
        own_large_files(annex)
    )
}

/// The settings that the fence shows: those of the repository, or else those of the user and the system.
pub(super) fn shown(db: &Database, of_repository: bool) -> String {
    let (config, mut text) = (db.repo.config_snapshot(), String::new());
    let quoted = |value: &str| format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " "));
    for section in config.plumbing().sections() {
        if (section.meta().source.kind() == Kind::Repository) != of_repository {
            continue;
        }
        let name = section.header().name().to_string().to_lowercase();
        let inner = section.header().subsection_name().map(ToString::to_string);
        for key in section.value_names().map(|key| key.to_string().to_lowercase()).collect::<BTreeSet<_>>() {
            let whole = [Some(&name), inner.as_ref(), Some(&key)].into_iter().flatten().cloned().collect::<Vec<_>>();
            for value in section.values(&key).into_iter().filter(|_| fence::is_shown_git_setting(&whole.join("."))) {
                let inner = inner
                    .as_ref()
                    .map(|inner| format!(" {}", quoted(&fence::without_logins(inner))))
                    .unwrap_or_default();
                text += &format!("[{name}{inner}]\n{key} = {}\n", quoted(&fence::without_logins(&value.to_string())));
            }
        }
    }
    text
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

/// The settings for a process outside the fence. They include that file, and give a set-up the repository's own.
pub(super) fn including(db: &Database, annex: &Utf8Path) -> Vec<(String, String)> {
    let include = |git_dir: &Utf8Path, below: &str, file: Utf8PathBuf| {
        let git_dir = git_dir.as_str().replace(std::path::MAIN_SEPARATOR, "/");
        let pattern: String =
            git_dir.chars().flat_map(|c| "*?[\\".contains(c).then_some('\\').into_iter().chain([c])).collect();
        (format!("includeIf.gitdir:{pattern}{below}.path"), file.into_string())
    };
    let stand_in = annex.join("git");
    vec![
        include(&db.common_dir, "", file(annex)),
        include(&db.common_dir, "/", file(annex)),
        include(&stand_in, "", db.common_dir.join("config")),
        // What the stand-in says of itself has to win over that.
        include(&stand_in, "", stand_in.join("config")),
        include(&stand_in, "", file(annex)),
    ]
}
