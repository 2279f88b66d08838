//! Making a case of an item.

use autoloop_core::eval::{self, Case, HiddenTests};
use autoloop_core::ports::{CommitId, Event};
use autoloop_core::state::{GateHealth, ItemId, Posture};
use autoloop_core::{Engine, EngineError};
use gix::ObjectId;

use super::Eval;
use crate::error::{Context, GitError, Result};
use crate::store::database::Database;
use crate::store::objects::{self, commit_id, object_id};
use crate::store::{commits, diff};
use crate::{Checkout, Run, RunRepository};

impl Eval {
    /// A case of an item, which is not stored yet. `fix` names the commit in which a person did the work.
    pub fn case_of(&self, run: &Run, id: &ItemId, fix: Option<&str>) -> Result<Case> {
        let (checkout, state) = (&self.checkout, self.checkout.runnable_state(run)?);
        let item = state.item(id).ok_or_else(|| GitError::NoItem { item: id.clone(), branch: state.branch.clone() })?;
        let name = self.book.name_for(&state.branch, id);
        let earlier = self.book.case(&name).and_then(|case| case.hidden.clone());
        Ok(Case {
            id: name,
            run: state.branch.clone(),
            base: commit_id(checkout.before_first_attempt(run, id)?),
            work: eval::work_of(&state, item),
            hidden: fix.map(|name| checkout.tests_of(name)).transpose()?.or(earlier),
        })
    }

    /// Runs the gate with the case's hidden tests and without its work. They show something only if it fails.
    pub fn try_hidden_tests(
        &self,
        run: &Run,
        case: &Case,
        engine: impl FnOnce(RunRepository) -> std::result::Result<Engine, EngineError>,
    ) -> std::result::Result<Option<GateHealth>, EngineError> {
        let (Some(tests), db) = (&case.hidden, &self.checkout.db) else { return Ok(None) };
        let commit = with_tests(db, object_id(case.base.as_str())?, db, tests)?;
        let (mut work, mut grants) =
            (case.work.clone(), self.checkout.files(&run.state.branch).grants().unwrap_or_default());
        work.permission_mode = Some(if grants.full_access { run.state.posture() } else { Posture::WorkspaceContained });
        grants.fenced_set_up = true;
        let accepts_failing = work.settings.accept_failing.take() == Some(true);
        let mut engine = engine(self.checkout.scratch(&grants)?)?;
        let base = if accepts_failing { Some(engine.baseline(&work, &case.base)?) } else { None };
        Ok(Some(eval::health_with_tests(base.as_ref(), &engine.baseline(&work, &commit)?)))
    }

    /// Keeps a case, in place of any other of its name.
    pub fn add(&mut self, case: Case) -> Result<()> {
        self.change(|book| book.add(case))
    }

    /// Forgets a case, with its results.
    pub fn remove(&mut self, id: &ItemId) -> Result<()> {
        self.case(id)?;
        self.change(|book| book.remove(id))
    }
}

impl Checkout {
    /// The tip that had all that the item depends on, and none of its own work. For one never begun, the run's tip.
    fn before_first_attempt(&self, run: &Run, item: &ItemId) -> Result<ObjectId> {
        let steps = run.with_steps(std::slice::from_ref(item))?;
        for (record, stored) in self.recorded_events(run, run.tip, None)? {
            if let Event::IterationFinished { item, commit, .. } = stored.event
                && steps.contains(&item)
            {
                let commits = if commit.is_some() { 2 } else { 1 };
                return Ok(objects::first_parents(&self.db.repo, record).nth(commits).unwrap_or(run.tip));
            }
        }
        Ok(run.tip)
    }

    fn tests_of(&self, name: &str) -> Result<HiddenTests> {
        let (repo, commit) = (&self.db.repo, self.base_named(name)?.commit);
        let changes = match self.with_parent(&commit) {
            Some([parent, id]) => {
                diff::line_counts(repo, objects::tree_of(repo, parent)?, objects::tree_of(repo, id)?)?
            }
            None => Vec::new(),
        };
        eval::hidden_tests(commit, changes).ok_or_else(|| {
            GitError::failed(
                format!("take the tests of {name}"),
                "it changes no file of tests; name the commit that does",
            )
        })
    }
}

/// A commit on `parent`, with the hidden tests as `source` has them. No ref holds it.
pub(super) fn with_tests(db: &Database, parent: ObjectId, source: &Database, tests: &HiddenTests) -> Result<CommitId> {
    let (from, mut edits) = (objects::tree_of(&source.repo, object_id(tests.commit.as_str())?)?, Vec::new());
    for path in &tests.paths {
        let copy = |(mode, id): objects::Entry| {
            Ok((mode, db.repo.write_blob(objects::blob(&source.repo, id)?).context("copy a test")?.detach()))
        };
        let entry = objects::entry(&source.repo, from, path)?.filter(|(mode, _)| mode.is_blob_or_symlink());
        edits.push((path.as_str().into(), entry.map(copy).transpose().map_err(|error: GitError| error)?));
    }
    let tree = objects::edit_tree(&db.repo, objects::tree_of(&db.repo, parent)?, edits)?;
    commits::write(db, parent, tree, "autoloop: add the hidden tests\n").map(commit_id)
}
