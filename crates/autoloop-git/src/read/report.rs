//! What the report needs from git: changed files, diffs, the timeline and what is unpushed.

use std::path::PathBuf;

use autoloop_core::launch::has_begun;
use autoloop_core::ports::CommitId;
use autoloop_core::report::{Context, Picture, Report, Span, Surroundings};
use autoloop_core::state::{Item, STATE_FILE, State, Status};

use super::runs::Run;
use crate::checkout::Checkout;
use crate::error::Result;
use crate::store::{diff, objects, refs};

const FILE_DIFF_BYTES: usize = 500_000;
const PAGE_DIFF_BYTES: usize = 8_000_000;
const PAGE_PICTURE_BYTES: usize = 40_000_000;

impl Checkout {
    /// The report on a run as it stands.
    pub fn report(&self, run: &Run) -> Result<Report> {
        Ok(Report::new(&self.state_now(run)?, &self.report_context(run)?))
    }

    /// The report as one HTML page, with the timeline and the diffs.
    pub fn report_page(&self, run: &Run) -> Result<String> {
        let mut context = self.report_context(run)?;
        context.timeline = self.timeline(run)?;
        self.add_diffs_and_pictures(&mut context, run, &run.state.queue)?;
        Ok(autoloop_core::report::html(&self.state_now(run)?, &context))
    }

    /// What [`pieces::item`](autoloop_core::report::pieces::item) needs to show one item. It reads nothing of the others.
    pub fn item_context(&self, run: &Run, item: &Item) -> Result<Context> {
        let mut context = Context::default();
        (context.phase, context.surroundings) = (Some(run.presence.phase), self.surroundings(run)?);
        let change = self.change_of(item.commits().iter().filter_map(|commit| self.with_parent(commit)))?;
        context.item_changes.insert(item.id.clone(), change);
        self.add_diffs_and_pictures(&mut context, run, std::slice::from_ref(item))?;
        Ok(context)
    }

    /// How the run has spent its time, up to its last record.
    pub fn timeline(&self, run: &Run) -> Result<Vec<Span>> {
        let mut spans = Vec::new();
        for id in self.own_commits(run) {
            spans.extend(Span::in_message(&objects::message(&self.db.repo, id)?));
        }
        // An engine that died just after a publish records the same spans again.
        spans.sort();
        spans.dedup();
        Ok(spans)
    }

    /// The unified diff of edits that did not land, such as a [held change](autoloop_core::report::Question::held).
    ///
    /// `None` if this clone does not have them.
    pub fn kept_diff(&self, kept: &str) -> Result<Option<String>> {
        let commit = refs::read(&self.db.repo, kept)?.map(objects::commit_id);
        commit.map_or(Ok(None), |commit| self.diff_of(&commit, PAGE_DIFF_BYTES))
    }

    /// A file that does not fit in `room` bytes is only named.
    fn diff_of(&self, commit: &CommitId, room: usize) -> Result<Option<String>> {
        let Some([parent, id]) = self.with_parent(commit) else { return Ok(None) };
        let (repo, mut text) = (&self.db.repo, String::new());
        diff::edits(repo, objects::tree_of(repo, parent)?, objects::tree_of(repo, id)?, &mut |edit| {
            let more = Some(edit.diff()).filter(|more| more.len() < FILE_DIFF_BYTES && text.len() + more.len() < room);
            let path = &edit.path;
            text += &more.unwrap_or_else(|| {
                format!("--- a/{path}\n+++ b/{path}\n(too long to show here; see `git show {commit}`)\n")
            });
        })?;
        Ok(Some(text))
    }

    fn add_diffs_and_pictures(&self, context: &mut Context, run: &Run, items: &[Item]) -> Result<()> {
        let mut room = PAGE_DIFF_BYTES;
        for commit in items.iter().flat_map(|item| item.commits()) {
            let Some(text) = self.diff_of(commit, room)? else { continue };
            room = room.saturating_sub(text.len());
            context.diffs.insert(commit.clone(), text);
        }
        room = PAGE_PICTURE_BYTES;
        for picture in items.iter().flat_map(Item::pictures) {
            let bytes = self.picture(run, &picture).and_then(|path| std::fs::read(path).ok());
            if let Some(bytes) = bytes.filter(|bytes| bytes.len() <= room) {
                room -= bytes.len();
                context.pictures.insert(picture.file, bytes);
            }
        }
        Ok(())
    }

    /// Where a picture of the run is, if this machine has it.
    pub fn picture(&self, run: &Run, picture: &Picture) -> Option<PathBuf> {
        picture.path_in(self.files(&run.state.branch).pictures().as_ref()).filter(|path| path.is_file())
    }

    /// The one account that every view gives. What the user has asked for counts before an engine has taken it,
    /// and the item in flight is in progress.
    pub fn state_now(&self, run: &Run) -> Result<State> {
        let requests = self.files(&run.state.branch).requests()?;
        let mut state = run.state.clone().with_requests(requests.into_iter().filter(|(_, it)| it.changes_queue()));
        let is_in_flight = |item: &Item| run.presence.in_flight().any(|it| it.item == item.id);
        let begun = state.queue.iter_mut().filter(|item| item.status == Status::Open && is_in_flight(item));
        begun.for_each(|item| item.status = Status::InProgress);
        Ok(state)
    }

    /// What decides which commands can be named for this run.
    pub fn surroundings(&self, run: &Run) -> Result<Surroundings> {
        let prepared = std::fs::read_to_string(self.root().join(STATE_FILE)).ok();
        let is_its_own =
            |text: &String| State::from_json(text).is_ok_and(|it| has_begun(&it, [&run.state].into_iter()));
        Ok(Surroundings {
            has_other_runs: self.run_branches()?.len() > 1 || !prepared.iter().all(is_its_own),
            has_remote: self.push_remote(run.state.parent_branch.as_deref().unwrap_or_default()).is_some(),
            is_driven: self.files(&run.state.branch).is_locked(),
            now: Some(jiff::Timestamp::now()),
        })
    }

    fn report_context(&self, run: &Run) -> Result<Context> {
        let mut context = Context::default();
        context.phase = Some(run.presence.phase);
        (context.fates, context.surroundings) = (self.fates(run)?, self.surroundings(run)?);
        for item in run.state.queue.iter().filter(|item| !item.commits().is_empty()) {
            let change = self.change_of(item.commits().iter().filter_map(|commit| self.with_parent(commit)))?;
            context.item_changes.insert(item.id.clone(), change);
        }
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
