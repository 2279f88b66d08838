//! What an ended run leaves outside its own folders: the prepared file, and its branch on the remote.

use autoloop_core::launch::is_spent;
use autoloop_core::ports::Push;
use autoloop_core::state::{STATE_FILE, State};

use crate::checkout::Checkout;
use crate::error::{GitError, Result};
use crate::read::runs::Run;
use crate::store::remote::RemoteBranch;
use crate::system::remove::remove;
use crate::system::wait::Wait;

impl Checkout {
    /// Whether the checkout still has the uncommitted file that this run was started from.
    pub fn has_prepared_file_of(&self, run: &Run) -> bool {
        let prepared =
            std::fs::read_to_string(self.root().join(STATE_FILE)).ok().and_then(|it| State::from_json(&it).ok());
        let is_its_own = |prepared: State| !prepared.is_started() && is_spent(&prepared, [&run.state].into_iter());
        prepared.is_some_and(is_its_own) && !self.is_committed(STATE_FILE)
    }

    /// Removes the prepared file, and its folders if that leaves them empty.
    pub fn remove_prepared_file(&self) -> Result<()> {
        let path = self.writable(STATE_FILE)?;
        remove(&path)?;
        path.ancestors().skip(1).take(2).try_for_each(std::fs::remove_dir).ok();
        Ok(())
    }

    /// The remote to which this machine has pushed the run's branch.
    pub fn pushed_to(&self, run: &Run) -> Option<String> {
        let files = self.files(&run.state.branch);
        files.pushed().and(files.grants()?.remote)
    }

    /// Deletes the run's branch there, unless it has gained commits since.
    pub fn delete_pushed(&self, run: &Run) -> Result<()> {
        let (branch, files) = (&run.state.branch, self.files(&run.state.branch));
        let Some((remote, tip)) = self.pushed_to(run).zip(files.pushed()) else { return Ok(()) };
        let pushed =
            RemoteBranch { db: &self.db, remote: &remote, branch, marker: files.marker(), wait: &Wait::default() };
        let why = match pushed.delete(tip)? {
            Push::Done => return files.remove("pushed").map(drop),
            Push::Failed(why) => why,
            _ => "it is gone already, or someone has pushed to it since".to_owned(),
        };
        Err(GitError::failed(format!("delete {branch} on {remote}"), why))
    }
}
