//! Turns an item's work down. It stays on the run's branch, and is offered no more.

use autoloop_core::morning;
use autoloop_core::report::Fate;
use autoloop_core::state::{ItemId, Status};

use crate::checkout::Checkout;
use crate::error::{GitError, Result};
use crate::read::runs::Run;

impl Checkout {
    /// Notes that the user does not want this item's work, and has later runs told why. What depends on it is left out too.
    /// Naming the item in a [`Selection`](crate::Selection) takes that back.
    pub fn reject(&self, run: &Run, item: &ItemId, reason: Option<&str>) -> Result<()> {
        let (steps, fates) = (run.with_steps(std::slice::from_ref(item))?, self.fates(run)?);
        let items: Vec<_> = run.state.queue.iter().filter(|item| steps.contains(&item.id)).collect();
        let refuse = |why: String| Err(GitError::failed(format!("reject item {item}"), why));
        if items.iter().all(|item| item.commits().is_empty() && item.status != Status::Done) {
            return refuse("none of its work has landed; `autoloop skip` sets it aside".to_owned());
        }
        if let Ok(head) = self.head()
            && steps.iter().any(|id| fates.get(id) == Some(&Fate::Accepted { branch: head.branch.clone() }))
        {
            return refuse(format!("{} has its work already; `git revert` takes it out", head.branch));
        }
        let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
        let given = morning::rejection(&run.state, &fates, item, reason).into_iter();
        let named = items.iter().filter(|it| it.id == *item);
        // This comes first, so that a memory file which cannot be written leaves the item as it was.
        self.remember(|notebook| named.for_each(|item| notebook.turn_down(&run.state, item, reason)))?;
        self.files(&run.state.branch)
            .change_handover(|handover| given.for_each(|(item, fate)| handover.note(item, fate)))?;
        // The next run tidies the memory too, so a failure here must not pass for one of the rejection.
        self.memory().ok();
        Ok(())
    }
}
