//! What a run's commits change.

use autoloop_core::ports::{CommitId, FileChange};
use autoloop_core::report::ItemChange;
use autoloop_core::state::ItemId;
use autoloop_core::{paths, project};
use gix::ObjectId;

use super::runs::Run;
use crate::checkout::Checkout;
use crate::error::Result;
use crate::store::diff;
use crate::store::objects::{self, object_id};
use crate::store::tree_files::TreeFiles;
use crate::system::git::Git;

impl Checkout {
    /// A patch of each commit of these items. With no items, one patch of the whole run, without its records.
    ///
    /// With `is_summary`, it lists only the files, with their counts of lines.
    pub fn diff(&self, run: &Run, items: &[ItemId], is_summary: bool) -> Result<String> {
        let git = |verb| {
            let git = Git::new(self.root(), "make the diff").settings(["core.quotePath=false"]);
            let git =
                git.args([verb, "--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"]);
            git.args([if is_summary { "--stat=100" } else { "--patch" }])
        };
        if items.is_empty() {
            let (from, to) = (run.base().unwrap_or(run.tip).to_string(), run.tip.to_string());
            return git("diff").args([&*from, &to, "--", ".", &format!(":!{}", paths::RECORD_DIR)]).run();
        }
        let chosen = run.with_steps(items)?;
        let chosen = run.state.queue.iter().filter(|item| chosen.contains(&item.id));
        let commits: String = chosen.flat_map(|item| item.commits()).flat_map(|it| [it.as_str(), "\n"]).collect();
        if commits.is_empty() {
            return Ok(String::new());
        }
        git("log")
            .args(["--no-walk=unsorted", "--no-show-signature", "--format=commit %h %s", "--stdin"])
            .input(commits)
            .run()
    }

    /// The files that one commit changes.
    pub fn changes_of(&self, commit: &CommitId) -> Result<Vec<FileChange>> {
        Ok(self.change_of(self.with_parent(commit))?.files)
    }

    /// A commit's parent and the commit, if this clone has both.
    pub(crate) fn with_parent(&self, commit: &CommitId) -> Option<[ObjectId; 2]> {
        let id = object_id(commit.as_str()).ok()?;
        Some([objects::first_parents(&self.db.repo, id).nth(1)?, id])
    }

    /// What these steps from one commit to another change together.
    pub(crate) fn change_of(&self, steps: impl IntoIterator<Item = [ObjectId; 2]>) -> Result<ItemChange> {
        let (repo, mut deltas, mut dependencies) = (&self.db.repo, Vec::new(), Vec::<String>::new());
        for [from, to] in steps {
            let (before, after) = (TreeFiles::of_commit(repo, from)?, TreeFiles::of_commit(repo, to)?);
            let of_step = diff::deltas(repo, before.tree, after.tree)?;
            for delta in of_step.iter().filter(|delta| !delta.is_folder()) {
                let path = delta.path.to_string();
                let removed = project::new_dependencies(&path, &after, &before);
                dependencies.retain(|name| !removed.contains(name));
                dependencies.extend(project::new_dependencies(&path, &before, &after));
            }
            deltas.extend(of_step);
        }
        dependencies.sort();
        dependencies.dedup();
        Ok(ItemChange { files: diff::net_line_counts(repo, deltas)?, dependencies })
    }
}
