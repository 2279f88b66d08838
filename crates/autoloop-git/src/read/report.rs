//! What the report needs from git: changed files, diffs, the timeline and what is unpushed.

use autoloop_core::ports::CommitId;
use autoloop_core::report::{Context, Report, Span};
use autoloop_core::state::State;

use super::runs::Run;
use crate::checkout::Checkout;
use crate::error::Result;
use crate::store::diff;
use crate::store::objects::{self, object_id};

const COMMIT_DIFF_BYTES: usize = 100_000;
const PAGE_DIFF_BYTES: usize = 3_000_000;

impl Checkout {
    /// The report on a run as it stands.
    pub fn report(&self, run: &Run) -> Result<Report> {
        Ok(Report::new(&self.with_waiting_work(run)?, &self.report_context(run)?))
    }

    /// The report as one HTML page, with the timeline and the diffs.
    pub fn report_page(&self, run: &Run) -> Result<String> {
        let (mut context, mut room) = (self.report_context(run)?, PAGE_DIFF_BYTES);
        for id in self.own_commits(run) {
            let message = objects::message(&self.db.repo, id)?;
            context.timeline.extend(Span::in_message(&message));
        }
        // An engine that died just after a publish records the same spans again.
        context.timeline.sort();
        context.timeline.dedup();
        for commit in run.state.queue.iter().flat_map(|item| item.commits()) {
            let Some((id, parent)) = object_id(commit.as_str())
                .ok()
                .and_then(|id| Some((id, objects::first_parents(&self.db.repo, id).nth(1)?)))
            else {
                continue;
            };
            let mut text = String::new();
            diff::edits(
                &self.db.repo,
                objects::tree_of(&self.db.repo, parent)?,
                objects::tree_of(&self.db.repo, id)?,
                &mut |edit| {
                    let more = Some(edit.diff()).filter(|more| text.len() + more.len() < COMMIT_DIFF_BYTES.min(room));
                    text += &more
                        .unwrap_or_else(|| format!("({} is too long to show; see `git show {commit}`)\n", edit.path));
                },
            )?;
            room = room.saturating_sub(text.len());
            context.diffs.insert(commit.clone(), text);
        }
        Ok(autoloop_core::report::html(&self.with_waiting_work(run)?, &context))
    }

    /// What the user has added, answered or retried counts, even before an engine has taken it.
    fn with_waiting_work(&self, run: &Run) -> Result<State> {
        let requests = self.files(&run.state.branch).requests()?;
        Ok(run.state.clone().with_requests(requests.into_iter().filter(|(_, request)| request.changes_queue())))
    }

    fn report_context(&self, run: &Run) -> Result<Context> {
        let mut context = Context::default();
        context.phase = Some(run.presence.phase);
        context.push_failure.clone_from(&run.presence.push_failure);
        let base = run.base().filter(|base| self.db.repo.has_object(base));
        if let Some(base) = base {
            let [from, to] = [objects::tree_of(&self.db.repo, base)?, objects::tree_of(&self.db.repo, run.tip)?];
            context.changes = diff::line_counts(&self.db.repo, from, to)?;
        }
        if context.push_failure.is_some() {
            let pushed = self.files(&run.state.branch).pushed();
            let own = self.own_commits(run).take_while(|id| pushed != Some(*id));
            context.unpushed = own.map(|id| CommitId::new(id.to_string())).collect();
        }
        Ok(context)
    }
}
