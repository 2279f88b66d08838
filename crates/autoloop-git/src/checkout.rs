//! The user's checkout. Nothing here changes it.

use autoloop_core::paths;
use autoloop_core::ports::CommitId;
use autoloop_core::project::Files;
use camino::{Utf8Path, Utf8PathBuf};
use gix::state::InProgress;

use crate::error::{GitError, Result};
use crate::local::files::RunFiles;
use crate::local::memory::MemoryFile;
use crate::store::database::{Database, absolute};
use crate::store::objects::{self, object_id};
use crate::store::refs;
use crate::store::tree_files::TreeFiles;
use crate::system::git::Git;

/// The repository that the user stands in.
#[derive(Clone, Debug)]
pub struct Checkout {
    pub(crate) db: Database,
    pub(crate) home: Option<std::path::PathBuf>,
    /// The folder that it was found from, from its top.
    pub(crate) start_folder: String,
}

/// The branch that a new run is cut from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Head {
    /// Its short name.
    pub branch: String,
    /// Its tip.
    pub commit: CommitId,
}

/// What is in the checkout and not in its last commit. A prepared STATE.json is never listed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LocalChanges {
    /// Tracked files that are changed or staged.
    pub tracked: Vec<String>,
    /// Files and folders that are neither tracked nor ignored.
    pub untracked: Vec<String>,
    /// Ignored files and folders.
    pub ignored: Vec<String>,
}

impl Checkout {
    /// Finds the repository at or above `directory`. A bare one is refused.
    pub fn discover(directory: impl AsRef<std::path::Path>) -> Result<Self> {
        let directory = absolute(directory.as_ref())?;
        let found = gix::discover::upwards(directory.as_std_path());
        let (location, _) = found.map_err(|_| GitError::NoRepository(directory.clone()))?;
        let (git_dir, files) = location.into_repository_and_work_tree_directories();
        let db = Database::open(&files.unwrap_or(git_dir))?;
        let below = directory.strip_prefix(&db.root).ok().filter(|below| !below.starts_with(".git"));
        let start_folder = below.into_iter().flatten().collect::<Vec<_>>().join("/");
        Ok(Self { db, home: None, start_folder })
    }

    /// Keeps worktrees under `home`, in place of `$AUTOLOOP_HOME` or the user's state directory.
    #[must_use]
    pub fn with_home(self, home: impl Into<std::path::PathBuf>) -> Self {
        Self { home: Some(home.into()), ..self }
    }

    /// The top of the checkout.
    pub fn root(&self) -> &Utf8Path {
        &self.db.root
    }

    /// The folder that it was discovered from.
    pub fn start(&self) -> Utf8PathBuf {
        self.db.root.iter().chain(self.start_folder.split_terminator('/')).collect()
    }

    /// The branch to cut a run from, or why there is none.
    pub fn head(&self) -> Result<Head> {
        if let Some(operation) = self.db.repo.state() {
            return Err(GitError::InProgress(match operation {
                InProgress::Merge => "merge",
                InProgress::Bisect => "bisect",
                InProgress::ApplyMailbox => "am",
                InProgress::CherryPick | InProgress::CherryPickSequence => "cherry-pick",
                InProgress::Revert | InProgress::RevertSequence => "revert",
                _ => "rebase",
            }));
        }
        let name = refs::head_name(&self.db.repo)?.ok_or(GitError::DetachedHead)?;
        self.tip_of(&name)?.ok_or(GitError::NoCommits)
    }

    /// The tip of a local branch, if a run could be cut from it.
    pub(crate) fn tip_of(&self, branch: &str) -> Result<Option<Head>> {
        refs::read(&self.db.repo, &format!("refs/heads/{branch}"))?.map(|id| self.base_at(branch, id)).transpose()
    }

    /// A commit that goes by the name `branch`, unless no run could be cut from it.
    pub(crate) fn base_at(&self, branch: &str, id: gix::ObjectId) -> Result<Head> {
        let tree = objects::tree_of(&self.db.repo, id)?;
        for folder in [".claude", paths::RECORD_DIR] {
            if objects::entry(&self.db.repo, tree, folder)?.is_some_and(|(mode, _)| !mode.is_tree()) {
                let remedy = "make it a folder, since the run's records are committed there";
                return Err(GitError::Unsupported {
                    what: "a `.claude` or `.claude/autonomous` that is a link or a file",
                    remedy,
                });
            }
        }
        Ok(Head { branch: branch.to_owned(), commit: CommitId::new(id.to_string()) })
    }

    /// What a run would not see. This asks git, which also understands a sparse index.
    pub fn local_changes(&self) -> Result<LocalChanges> {
        let args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignored=matching"];
        let status = Git::new(&self.db.root, "read the status of the checkout")
            .args(args)
            .args(["--ignore-submodules=untracked"]);
        let status = status.args(["--", ".", &format!(":!{}", paths::RECORD_DIR)]).run()?;
        let mut changes = LocalChanges::default();
        for (code, path) in status.split('\0').filter_map(|entry| entry.split_at_checked(3)) {
            match code {
                "?? " => changes.untracked.push(path.to_owned()),
                "!! " => changes.ignored.push(path.to_owned()),
                _ => changes.tracked.push(path.to_owned()),
            }
        }
        Ok(changes)
    }

    /// The files of a commit.
    pub fn files_of(&self, commit: &CommitId) -> Result<impl Files> {
        TreeFiles::of_commit(&self.db.repo, object_id(commit.as_str())?)
    }

    /// Whether HEAD has this file, which may then have been fetched and not written by the user.
    pub fn is_committed(&self, path: &str) -> bool {
        // Where names ignore case, any spelling in the tree is this file on the disk.
        let within = |trees: Vec<gix::ObjectId>, name: &str| {
            let trees = trees.into_iter().filter_map(|id| self.db.repo.find_tree(id).ok());
            let named = |tree: gix::Tree<'_>| {
                let entries =
                    tree.iter().flatten().filter(|entry| entry.filename().eq_ignore_ascii_case(name.as_bytes()));
                entries.map(|entry| entry.object_id()).collect::<Vec<_>>()
            };
            trees.flat_map(named).collect()
        };
        let top = refs::head_id(&self.db.repo).and_then(|head| objects::tree_of(&self.db.repo, head).ok());
        !path.split('/').fold(Vec::from_iter(top), within).is_empty()
    }

    /// Whether a branch has this name, here or on a remote, or had it when it kept attempts.
    pub fn is_name_taken(&self, branch: &str) -> bool {
        let remotes = self.db.remotes().into_iter().map(|remote| format!("refs/remotes/{remote}/{branch}"));
        let mut names = remotes.chain([format!("refs/heads/{branch}")]);
        names.any(|name| refs::read(&self.db.repo, &name).is_ok_and(|id| id.is_some()))
            || refs::list(&self.db.repo, &self.files(branch).ref_prefix()).is_ok_and(|kept| !kept.is_empty())
    }

    /// Refuses a name that git would refuse for a new branch.
    pub(crate) fn check_branch_name(&self, branch: &str) -> Result<()> {
        let refuse = |why: String| Err(GitError::BranchName { name: branch.to_owned(), why });
        if let Err(error) = gix::refs::FullName::try_from(format!("refs/heads/{branch}")) {
            return refuse(error.to_string());
        }
        if branch.starts_with('-') || branch == "HEAD" {
            return refuse("git would take it for an option or for HEAD".to_owned());
        }
        let nests = |outer: &str, inner: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
        let branches = refs::list(&self.db.repo, "refs/heads/")?;
        match branches.into_iter().find(|(other, _)| nests(other, branch) || nests(branch, other)) {
            Some((other, _)) => refuse(format!("the branch `{other}` is in its way; rename that one")),
            None => Ok(()),
        }
    }

    /// The remote that git would push `branch` to, if there is one.
    pub fn push_remote(&self, branch: &str) -> Option<String> {
        let (config, remotes) = (self.db.repo.config_snapshot(), self.db.remotes());
        let keys =
            [format!("branch.{branch}.pushRemote"), "remote.pushDefault".to_owned(), format!("branch.{branch}.remote")];
        let configured = keys.into_iter().filter_map(|key| Some(config.string(key.as_str())?.to_string()));
        let usual = ["origin".to_owned()].into_iter().chain(remotes.first().filter(|_| remotes.len() == 1).cloned());
        configured.chain(usual).find(|name| remotes.contains(name))
    }

    /// A remote's address, without any user name or password in it.
    pub fn remote_address(&self, remote: &str) -> Option<String> {
        let config = self.db.repo.config_snapshot();
        let url = ["pushurl", "url"]
            .into_iter()
            .find_map(|key| config.string(format!("remote.{remote}.{key}").as_str()))?
            .to_string();
        let without_login =
            url.split_once("://").filter(|(scheme, _)| scheme.starts_with("http")).and_then(|(scheme, rest)| {
                let login_end = rest.split('/').next()?.rfind('@')?;
                Some(format!("{scheme}://{}", &rest[login_end + 1..]))
            });
        Some(without_login.unwrap_or(url))
    }

    /// Whether any run of this repository has pushed to `remote`.
    pub fn has_pushed_to(&self, remote: &str) -> bool {
        RunFiles::all(&self.db.common_dir)
            .filter(|files| files.pushed().is_some())
            .any(|files| files.grants().is_some_and(|grants| grants.remote.as_deref() == Some(remote)))
    }

    /// The local files of the run on `branch`. They need not exist.
    pub fn files(&self, branch: &str) -> RunFiles {
        RunFiles::new(&self.db.common_dir, branch)
    }

    /// A folder in the git directory for what belongs to no run. A fenced agent cannot see it.
    pub fn local_folder(&self) -> Utf8PathBuf {
        self.db.common_dir.join("autoloop/.checkout")
    }

    pub(crate) fn memory_file(&self) -> MemoryFile {
        MemoryFile::new(&self.db.common_dir, &self.local_folder())
    }

    /// When a file or HEAD last changed. Ignored files do not count.
    pub fn last_touched(&self) -> Result<Option<std::time::SystemTime>> {
        let args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"];
        let status = Git::new(&self.db.root, "read the status of the checkout").args(args).run()?;
        let changed = status.split('\0').filter_map(|entry| Some(self.db.root.as_std_path().join(entry.get(3..)?)));
        let of_git = ["HEAD", "logs/HEAD"].map(|name| self.db.repo.git_dir().join(name));
        // A deleted file shows in its folder.
        let modified =
            |path: std::path::PathBuf| path.ancestors().find_map(|path| path.symlink_metadata().ok())?.modified().ok();
        Ok(changed.chain(of_git).filter_map(modified).max())
    }
}
