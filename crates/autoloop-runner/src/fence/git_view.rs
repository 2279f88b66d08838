//! A git directory through which a fenced process reads the repository's history, and none of its settings.

use std::path::{Path, PathBuf};
use std::{fs, io};

use autoloop_core::ports::GitView;

use super::own_folders::{put_link, put_text};
use super::rules::Rules;

/// What is shown of the repository's git directory, and of the worktree's own.
const OF_REPOSITORY: [&str; 7] = ["objects", "refs", "packed-refs", "reftable", "shallow", "info", "lfs/objects"];
const OF_WORKTREE: [&str; 3] = ["index", "reftable", "modules"];

/// Brings the view up to date and shows it. Gives the text of a `.git` file that leads there.
pub(super) fn show(rules: &mut Rules, view: &GitView, git_dir: &Path) -> io::Result<String> {
    let (own, common) = (view.folder.join("worktree"), view.folder.join("repository"));
    for (folder, real, names) in [(&own, &*view.own_git_dir, &OF_WORKTREE[..]), (&common, git_dir, &OF_REPOSITORY[..])]
    {
        fs::create_dir_all(folder)?;
        for name in names.iter().filter(|name| !name.contains('/')) {
            put_link(&folder.join(name), &real.join(name))?;
        }
        names.iter().for_each(|name| rules.show(&real.join(name)));
    }
    put_text(&own.join("HEAD"), &fs::read_to_string(view.own_git_dir.join("HEAD")).unwrap_or_default())?;
    put_text(&own.join("commondir"), "../repository\n")?;
    put_text(&common.join("config"), &view.repository_settings)?;
    rules.show(&view.folder);

    // A clone that was made with `--reference` has some of its objects elsewhere.
    let objects = git_dir.join("objects");
    let others = fs::read_to_string(objects.join("info/alternates")).unwrap_or_default();
    others.lines().filter(|line| line.ends_with("objects")).for_each(|other| rules.show(&objects.join(other)));
    Ok(format!("gitdir: {}\n", own.display()))
}

/// A worktree's `.git` file while it leads to the view, for a fence that cannot put one file in another's place.
pub(crate) struct Loan {
    file: PathBuf,
    lent: String,
    before: String,
}

impl Loan {
    pub(super) fn start(file: PathBuf, lent: String) -> io::Result<Option<Self>> {
        let Some(before) = plain_text(&file).filter(|before| *before != lent) else { return Ok(None) };
        put_text(&file, &lent)?;
        Ok(Some(Self { file, lent, before }))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // The repository mends whatever else it finds there.
        if plain_text(&self.file).as_ref() == Some(&self.lent) {
            put_text(&self.file, &self.before).ok();
        }
    }
}

fn plain_text(file: &Path) -> Option<String> {
    file.symlink_metadata().ok().filter(fs::Metadata::is_file).and_then(|_| fs::read_to_string(file).ok())
}
