//! Keeping the memory file true to the repository.

use std::collections::{BTreeMap, BTreeSet};

use autoloop_core::notebook::Notebook;

use crate::checkout::Checkout;
use crate::error::Result;

impl Checkout {
    /// What the repository remembers, once it has forgotten the work that no longer waits for the user.
    #[doc(hidden)]
    pub fn memory(&self) -> Result<Notebook> {
        let (file, mut waiting) = (self.memory_file(), BTreeMap::new());
        let mut is_settled = |branch: &str, item: &str| {
            let ids = waiting.entry(branch.to_owned()).or_insert_with(|| self.waiting_items(branch));
            ids.as_ref().is_ok_and(|ids| !ids.contains(item))
        };
        if file.path.exists() {
            file.change(|text| {
                let mut notebook = Notebook::read(text);
                notebook.forget_work(&mut is_settled);
                notebook.to_string()
            })?;
        }
        Ok(Notebook::read(&file.read()?.unwrap_or_default()))
    }

    /// Work waits until the branch that is checked out has it, or its run is deleted.
    fn waiting_items(&self, branch: &str) -> Result<BTreeSet<String>> {
        let Some(run) = self.run(branch)? else { return Ok(BTreeSet::new()) };
        // On the run's own branch all of it would seem accepted.
        let is_elsewhere = self.head()?.branch != branch;
        let items = if is_elsewhere { self.acceptable(&run)? } else { run.state.queue.iter().collect() };
        Ok(items.into_iter().map(|item| item.id.to_string()).collect())
    }
}
