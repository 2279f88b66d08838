//! Turns an item's work down, or chooses it. Work that is turned down stays on the run's branch, and is offered no more.

use autoloop_core::morning;
use autoloop_core::ports::Request;
use autoloop_core::report::Fate;
use autoloop_core::state::{ItemId, Status};

use crate::checkout::Checkout;
use crate::error::{GitError, Refusal, Result};
use crate::read::runs::Run;

impl Checkout {
    /// Notes that the user does not want this item's work, and has later runs told why. What depends on it is left out too.
    /// One that is unfinished is worked on no more. Naming the item in a [`Selection`](crate::Selection) takes its work after all.
    pub fn reject(&self, run: &Run, item: &ItemId, reason: Option<&str>) -> Result<()> {
        let files = self.files(&run.state.branch);
        let _deciding = files.lock_decisions()?;
        // The run may have gone on while the user looked at it.
        let run = &self.run(&run.state.branch)?.unwrap_or_else(|| run.clone());
        let (steps, fates) = (run.with_steps(std::slice::from_ref(item))?, self.fates(run)?);
        let state = self.state_now(run)?;
        let items: Vec<_> = state.queue.iter().filter(|item| steps.contains(&item.id)).collect();
        let refuse = |why: String| Err(GitError::failed(format!("reject item {item}"), why));
        if items.iter().all(|item| item.commits().is_empty() && item.status != Status::Done) {
            return Err(Refusal::NothingLanded(item.clone()).into());
        }
        let branch = self.head().map(|head| head.branch).unwrap_or_default();
        let is_here = |id: &ItemId| matches!(fates.get(id), Some(Fate::Accepted { branch: its }) if *its == branch);
        if steps.iter().any(is_here) {
            return refuse(format!("{branch} has its work already; `git revert` takes it out"));
        }
        let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
        let given = morning::rejection(&state, &fates, item, reason).into_iter().filter(|(item, _)| !is_here(&item.id));
        let named = items.iter().filter(|it| it.id == *item);
        // This comes first, so that a memory file which cannot be written leaves the item as it was.
        self.remember(|notebook| named.for_each(|item| notebook.turn_down(&run.state, item, reason)))?;
        files.change_handover(|handover| given.for_each(|(item, fate)| handover.note(item, fate)))?;
        for unfinished in items.iter().filter(|item| item.status != Status::Skipped) {
            let skip = Request::Skip { item: unfinished.id.clone() };
            if state.clone().steer(&skip).is_ok() {
                files.post(&skip)?;
            }
        }
        // The next run tidies the memory too, so a failure here must not pass for one of the rejection.
        self.memory().ok();
        Ok(())
    }

    /// Marks the work of these items, as `run` has it, among the [choices](crate::RunFiles::choices) to hand over. A
    /// rejection of one is taken back, and what was left out with it is offered again.
    pub fn choose(&self, run: &Run, items: &[ItemId]) -> Result<()> {
        let files = self.files(&run.state.branch);
        let _deciding = files.lock_decisions()?;
        let mut taken_back = Vec::new();
        files.change_handover(|handover| {
            for item in run.state.queue.iter().filter(|item| items.contains(&item.id)) {
                if handover.fate(item).is_some_and(Fate::is_dropped) {
                    handover.forget(&item.id);
                    taken_back.push(item);
                }
                handover.choices.choose(item);
            }
        })?;
        if taken_back.is_empty() {
            return Ok(());
        }
        self.remember(|notebook| taken_back.iter().for_each(|item| notebook.take_back(&run.state, item)))
    }
}
