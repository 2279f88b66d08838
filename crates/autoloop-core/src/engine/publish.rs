//! Reading the run from its branch, and writing it back.

use std::borrow::Cow;

use super::{Engine, EngineError};
use crate::data::history::Commit;
use crate::data::state::State;
use crate::data::text;
use crate::ports::{Advance, Record};
use crate::prose::{commit, log};

/// The run at one tip of its branch.
pub(super) struct Run {
    pub(super) tip: Commit,
    /// False only before the branch is cut.
    pub(super) exists: bool,
    pub(super) state: State,
    pub(super) record: Record,
}

impl Engine {
    pub(super) fn load(&mut self) -> Result<Run, EngineError> {
        let tip = self.repository.tip()?.ok_or(EngineError::NoRun)?;
        let mut run = match self.cached.take().filter(|run| run.tip == tip) {
            Some(run) => run,
            None => {
                let record = self.repository.record(&tip.id)?.ok_or(EngineError::NoRun)?;
                Run { tip, exists: true, state: self.read_state(&record.state)?, record }
            }
        };
        let held = self.journal.held.as_ref().filter(|held| held.revision == run.state.record.revision);
        if let Some((held, at)) = held.and_then(|held| Some((held, run.state.position(&held.item)?))) {
            run.state.queue[at].record.kept = Some(held.kept.clone());
        }
        Ok(run)
    }

    /// Commits the record on top of `parent`, which is the tip or a work commit on it, moves the
    /// branch there in one step, and pushes. False means that the branch refused, and nothing changed.
    pub(super) fn publish(
        &mut self,
        mut run: Run,
        parent: &Commit,
        subject: &str,
        entry: String,
    ) -> Result<bool, EngineError> {
        for notice in self.repository.take_notices() {
            crate::policy::settle::books::remember(&mut run.state.record.distrust, [notice.clone()]);
            self.note(notice);
        }
        let mut notes = self.notes.clone();
        let adopted = std::mem::take(&mut run.record.later_commits);
        if adopted > 0 {
            self.journal.floor_is_fresh = false;
            self.save_journal()?;
            let commits = text::count(adopted, "commit");
            notes.push(format!("Adopted {commits} that someone else made on the branch, up to {}.", run.tip.id));
            let doubt = "Someone else committed to the branch during the run; the engine did not gate those commits.";
            crate::policy::settle::books::remember(&mut run.state.record.distrust, [doubt.to_owned()]);
        }
        run.state.record.revision += 1;
        run.state.last_heartbeat = Some(self.now());
        run.record.state = self.hide_secrets(run.state.to_json())?;
        run.record.log += &self.secrets.redact(&log::with_notes(&entry, &notes));

        let tree = self.repository.with_record(&parent.tree, &run.record)?;
        let tip =
            self.repository.commit(&parent.id, &tree, &commit::record(&run.state, subject, &self.journal.spans))?;
        if self.repository.advance(run.exists.then_some(&run.tip.id), &tip.id)? == Advance::Refused {
            return Ok(false);
        }
        self.notes.clear();
        self.journal.spans.clear();
        self.cached = Some(Run { tip, exists: true, ..run });
        self.push()?;
        Ok(true)
    }

    /// The state as it may be pushed. What is taken out stays on this machine, so that commands still run.
    fn hide_secrets(&mut self, json: String) -> Result<String, EngineError> {
        if self.secrets.find(&json).is_empty() {
            return Ok(json);
        }
        let vault = &mut self.journal.vault;
        let stored = vault.len();
        let hidden = self
            .secrets
            .replace(&json, |secret| {
                let at = vault.iter().position(|other| other == secret).unwrap_or(vault.len());
                vault.extend((at == vault.len()).then(|| secret.to_owned()));
                placeholder(at)
            })
            .into_owned();
        if vault.len() > stored {
            self.save_journal()?;
        }
        Ok(hidden)
    }

    fn read_state(&self, json: &str) -> Result<State, EngineError> {
        let restore =
            |json: Cow<'_, str>, (at, secret): (usize, &String)| json.replace(&placeholder(at), secret).into();
        Ok(State::from_json(&self.journal.vault.iter().enumerate().fold(json.into(), restore))?)
    }
}

fn placeholder(at: usize) -> String {
    format!("[redacted {}]", at + 1)
}
