//! What a repository tells whatever starts the run's processes.

use std::path::PathBuf;

use crate::data::grants::Grants;
use crate::data::state::{Lane, Slot};

/// The environment variable that marks every process of a run, so that a later engine can end them.
pub const RUN_MARKER: &str = "AUTOLOOP_RUN";

/// Where a run's processes run, and what is theirs to reach.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Site {
    /// Their working directory.
    pub worktree: PathBuf,
    /// The folder for their output.
    pub transcripts: PathBuf,
    /// The value of [`RUN_MARKER`]: the same for all engines of this run, and for no other.
    pub marker: String,
    /// The user's own checkout, which the gate must not test.
    pub checkout: Option<PathBuf>,
    /// The git directory, which they may read.
    pub git_dir: Option<PathBuf>,
    /// Folders of the engine's own that the fence hides.
    pub private: Vec<PathBuf>,
    /// What the fence shows of the repository in place of the whole git directory.
    pub git_view: Option<GitView>,
    /// A folder that they can read, for the output of commands that failed.
    pub failure_logs: Option<PathBuf>,
    /// The folder in which the pictures of the run's changes are kept.
    pub pictures: Option<PathBuf>,
    /// A folder that they may write, and that lasts as long as the worktree.
    pub annex: Option<PathBuf>,
    /// Git settings to give them, as keys and values.
    pub git_config: Vec<(String, String)>,
    /// The slot that this is the site of.
    pub slot: Slot,
    /// The lane whose number its processes are told.
    pub lane: Option<Lane>,
    /// The sites of the run's other slots, whether or not they have been built.
    pub others: Vec<Site>,
    /// What the user allows.
    pub grants: Grants,
}

/// A linked worktree's repository, with only the settings that the fence shows.
#[derive(Clone, Debug)]
pub struct GitView {
    /// The worktree's own git directory.
    pub own_git_dir: PathBuf,
    /// Where a git directory is made that leads to the same objects and refs.
    pub folder: PathBuf,
    /// The text of that one's config file.
    pub repository_settings: String,
    /// The text of the user's own config file.
    pub user_settings: String,
}

impl Site {
    /// A site with nothing granted.
    pub fn new(worktree: PathBuf, transcripts: PathBuf, marker: String) -> Self {
        Self {
            worktree,
            transcripts,
            marker,
            checkout: None,
            git_dir: None,
            private: Vec::new(),
            git_view: None,
            failure_logs: None,
            pictures: None,
            annex: None,
            git_config: Vec::new(),
            slot: Slot::Main,
            lane: None,
            others: Vec::new(),
            grants: Grants::default(),
        }
    }
}

/// A repository whose worktree is on this machine's disk, so that real processes can work in it.
pub trait Sited {
    /// Where that is.
    fn site(&self) -> super::PortResult<Site>;
}
