//! The remote: pushing to it, and letting it decide between machines.

use crate::data::history::CommitId;
use crate::data::state::State;
use crate::data::text;
use crate::engine::error::{EngineError, Result};
use crate::engine::journal::Journal;
use crate::engine::reporter::Reporter;
use crate::engine::shared::Shared;
use crate::policy::settle::local_facts::LocalFacts;
use crate::ports::halt::{Halt, HaltHandle};
use crate::ports::{Advance, Branch, Push, Standing};

pub(in crate::engine) struct Remote {
    branch: Shared<dyn Branch>,
    journal: Journal,
    reporter: Reporter,
    halt: HaltHandle,
    /// Whether this engine has compared the two branches, with no push rejected since.
    is_compared: bool,
}

/// How the branch stands to the remote's, once it has done what it can to catch up.
pub(in crate::engine) enum Relation {
    InStep,
    /// It refused to move to the remote's tip.
    Behind,
    /// The two have gone different ways. The text says what became of this machine's commits.
    Diverged(String),
}

impl Remote {
    pub(super) fn new(branch: Shared<dyn Branch>, journal: Journal, reporter: Reporter, halt: HaltHandle) -> Self {
        Self { branch, journal, reporter, halt, is_compared: false }
    }

    /// A failure is a warning; the next record or the next engine tries again.
    pub(in crate::engine) fn push(&mut self) -> Result<()> {
        if self.journal.entry().diverged.is_some() || self.halt.get() == Some(Halt::Suspend) {
            return Ok(());
        }
        let failure = match self.branch.with(|branch| branch.push())? {
            Push::Done => None,
            Push::Failed(why) => Some(text::one_line(&why, 300)),
            Push::Withheld(why) => {
                let why = self.reporter.redact(&text::one_line(&why, 1500));
                if self.journal.entry().push_failure.as_ref() != Some(&why) {
                    self.reporter.notice(&format!("The branch is not pushed: {why}"));
                }
                return self.journal.change(|entry| entry.push_failure = Some(why));
            }
            Push::Rejected => {
                self.is_compared = false;
                Some("the remote branch has commits that this one lacks".to_owned())
            }
        };
        failure.iter().for_each(|why| self.reporter.notice(&format!("The push failed: {why}")));
        self.journal.change(|entry| entry.push_failure = failure)
    }

    /// Has the next [`follow`](Self::follow) ask the remote again.
    pub(in crate::engine) fn forget(&mut self) {
        self.is_compared = false;
    }

    /// Catches up with the remote, or brings it up to date. A run that has ended is only pushed.
    pub(in crate::engine) fn follow(&mut self, state: &State) -> Result<Relation> {
        if std::mem::replace(&mut self.is_compared, true) {
            return Ok(Relation::InStep);
        }
        if state.ending().is_some() {
            return self.push().map(|()| Relation::InStep);
        }
        let (ours, standing) = self.compare()?;
        match standing {
            Standing::Current | Standing::Unknown(_) => self.push().map(|()| Relation::InStep),
            Standing::Behind(theirs) => {
                Ok(if self.adopt(state, ours, &theirs)? { Relation::InStep } else { Relation::Behind })
            }
            Standing::Diverged(_) => self.part_ways().map(Relation::Diverged),
        }
    }

    /// Before a run is carried on, the remote's branch replaces one that is behind or has stopped
    /// for diverging. False means that the branch refused to move.
    pub(in crate::engine) fn rejoin(&mut self, state: &State) -> Result<bool> {
        let has_diverged = self.journal.entry().diverged.is_some();
        let (ours, standing) = self.compare()?;
        match standing {
            Standing::Behind(theirs) => self.adopt(state, ours, &theirs),
            Standing::Diverged(theirs) if has_diverged => self.adopt(state, ours, &theirs),
            Standing::Current => self.journal.change(|entry| entry.diverged = None).map(|()| true),
            Standing::Unknown(why) if has_diverged => Err(EngineError::CannotStart(format!(
                "the branch has diverged and the remote cannot be reached ({why}); try again when it can"
            ))),
            _ => Ok(true),
        }
    }

    fn part_ways(&mut self) -> Result<String> {
        let kept = self.journal.entry().diverged.clone().map_or_else(|| self.keep_tip().map(|(_, kept)| kept), Ok)?;
        self.journal.change(|entry| {
            entry.diverged = Some(kept.clone());
            entry.push_failure =
                Some(format!("the remote branch has moved on; this machine's commits are kept at {kept}"));
        })?;
        // Until the run has ended for it, this must not be taken for settled.
        self.is_compared = false;
        Ok(format!(
            "someone else pushed to the branch, so it has diverged from the remote; this machine's commits are kept at \
             {kept}, and `autoloop run` goes on from the remote's tip"
        ))
    }

    fn adopt(&mut self, state: &State, compared: CommitId, theirs: &CommitId) -> Result<bool> {
        // The tip may have moved since the divergence was found.
        let ours = if self.journal.entry().diverged.is_some() { self.keep_tip()?.0 } else { compared };
        // Revisions and counts on the remote's side say nothing about this machine's notes.
        self.journal.change(|entry| {
            (entry.held, entry.floor_is_fresh) = (None, false);
            entry.local_facts = Some(LocalFacts::of(state));
        })?;
        if self.branch.with(|branch| branch.advance(Some(&ours), theirs))? == Advance::Refused {
            self.is_compared = false;
            return Ok(false);
        }
        self.journal.change(|entry| (entry.diverged, entry.push_failure) = (None, None))?;
        self.reporter.note(&format!("Went on from the remote's last commit, {theirs}."));
        Ok(true)
    }

    fn keep_tip(&self) -> Result<(CommitId, String)> {
        let tip = self.tip()?;
        let kept = self.branch.with(|branch| branch.keep("diverged", &tip))?;
        Ok((tip, kept))
    }

    fn tip(&self) -> Result<CommitId> {
        Ok(self.branch.with(|branch| branch.tip())?.ok_or(EngineError::NoRun)?.id)
    }

    /// The tip is read first, so that a commit which a person makes meanwhile is not taken for compared and left behind.
    fn compare(&self) -> Result<(CommitId, Standing)> {
        Ok((self.tip()?, self.branch.with(|branch| branch.standing())?))
    }
}
