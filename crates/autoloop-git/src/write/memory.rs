//! Keeping the memory file true to the repository.

use autoloop_core::report::Fate;
use std::collections::{BTreeMap, BTreeSet};

use autoloop_core::notebook::Notebook;
use autoloop_core::state::{Item, StateError};

use crate::checkout::Checkout;
use crate::error::{GitError, Result};

impl Checkout {
    /// What the repository remembers, once it has forgotten the work that no longer waits for the user.
    pub fn memory(&self) -> Result<Notebook> {
        let (file, mut waiting) = (self.memory_file(), BTreeMap::new());
        let mut is_settled = |branch: &str, item: &str| {
            let ids = waiting.entry(branch.to_owned()).or_insert_with(|| self.waiting_items(branch));
            ids.as_ref().is_ok_and(|ids| !ids.contains(item))
        };
        if file.path.exists() {
            self.remember(|notebook| notebook.forget_work(&mut is_settled))?;
        }
        Ok(Notebook::read(&file.read()?.unwrap_or_default()))
    }

    /// The items that runs have finished, and that the user has yet to accept or reject.
    pub fn waiting_work(&self) -> Result<Vec<Item>> {
        let mut work = Vec::new();
        for branch in self.run_branches()? {
            let run = match self.run(&branch) {
                Ok(Some(run)) => run,
                // A damaged run must not block all others, and nothing of it can be accepted.
                Ok(None) | Err(GitError::State { source: StateError::Invalid(_), .. }) => continue,
                Err(error) => return Err(error),
            };
            let waiting = self.waiting_items(&branch)?;
            work.extend(self.as_asked(&run).finished_with(|item| waiting.contains(&item.id.to_string())).cloned());
        }
        Ok(work)
    }

    /// Changes the memory file under its lock.
    pub(crate) fn remember(&self, change: impl FnOnce(&mut Notebook)) -> Result<()> {
        self.memory_file().change(|text| {
            let mut notebook = Notebook::read(text);
            change(&mut notebook);
            notebook.to_string()
        })
    }

    /// Work waits until the branch that is checked out has it, it is rejected, or its run is deleted.
    fn waiting_items(&self, branch: &str) -> Result<BTreeSet<String>> {
        let Some(run) = self.run(branch)? else { return Ok(BTreeSet::new()) };
        // On the run's own branch all of it would seem accepted, and with no branch nothing says what is.
        let is_elsewhere = self.head().is_ok_and(|head| head.branch != branch);
        let mut items = if is_elsewhere { self.acceptable(&run)? } else { run.state.queue.iter().collect() };
        items.extend(run.state.queue.iter().filter(|item| item.commits().is_empty()));
        let handover = self.files(branch).handover()?;
        let waiting = items.into_iter().filter(|item| !handover.fate(item).is_some_and(Fate::is_dropped));
        Ok(waiting.map(|item| item.id.to_string()).collect())
    }
}
