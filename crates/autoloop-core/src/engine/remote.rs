//! The remote: pushing to it, and letting it decide between machines.

use super::{Engine, EngineError, Halt, Step};
use crate::data::history::CommitId;
use crate::data::state::StopReason;
use crate::data::text;
use crate::ports::{Advance, Event, Push, Standing};

/// What this engine knows of the remote.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Contact {
    /// It has not asked, or a push was rejected.
    #[default]
    Due,
    /// It has asked since.
    Made,
}

impl Engine {
    /// A failure is a warning; the next record or the next engine tries again.
    pub(super) fn push(&mut self) -> Result<(), EngineError> {
        if self.journal.diverged.is_some() || self.halt.get() == Some(Halt::Suspend) {
            return Ok(());
        }
        let failure = match self.repository.push()? {
            Push::Done => None,
            Push::Failed(why) => Some(text::one_line(&why, 300)),
            Push::Rejected => {
                self.contact = Contact::Due;
                Some("the remote branch has commits that this one lacks".to_owned())
            }
        };
        if let Some(why) = &failure {
            self.emit(&Event::Notice { text: format!("The push failed: {why}") });
        }
        if std::mem::replace(&mut self.journal.push_failure, failure.clone()) != failure {
            self.save_journal()?;
        }
        Ok(())
    }

    /// Catches up with the remote, or stops if the two have gone different ways.
    pub(super) fn follow_remote(&mut self) -> Result<Option<Step>, EngineError> {
        if std::mem::replace(&mut self.contact, Contact::Made) == Contact::Made {
            return Ok(None);
        }
        if self.state()?.ending().is_some() {
            return self.push().map(|()| None);
        }
        match self.repository.standing()? {
            Standing::Current | Standing::Unknown(_) => self.push().map(|()| None),
            Standing::Behind(theirs) => Ok((!self.adopt(&theirs)?).then_some(Step::Continued)),
            Standing::Diverged(_) => self.stop_diverged(),
        }
    }

    fn stop_diverged(&mut self) -> Result<Option<Step>, EngineError> {
        let run = self.load()?;
        let kept = match self.journal.diverged.clone() {
            Some(kept) => kept,
            None => self.repository.keep("diverged", &run.tip.id)?,
        };
        self.journal.diverged = Some(kept.clone());
        self.journal.push_failure =
            Some(format!("the remote branch has moved on; this machine's commits are kept at {kept}"));
        self.save_journal()?;
        let detail = format!(
            "someone else pushed to the branch, so it has diverged from the remote; this machine's commits are kept at \
             {kept}, and `autoloop run` goes on from the remote's tip"
        );
        let step = self.end(run, StopReason::Diverged, Some(detail))?;
        if step == Step::Continued {
            self.contact = Contact::Due;
        }
        Ok(Some(step))
    }

    /// Before a run is carried on, the remote's branch replaces one that is behind or has stopped
    /// for diverging. False means that the branch refused to move.
    pub(super) fn rejoin_remote(&mut self) -> Result<bool, EngineError> {
        match self.repository.standing()? {
            Standing::Behind(theirs) => self.adopt(&theirs),
            Standing::Diverged(theirs) if self.journal.diverged.is_some() => self.adopt(&theirs),
            Standing::Current if self.journal.diverged.take().is_some() => self.save_journal().map(|()| true),
            Standing::Unknown(why) if self.journal.diverged.is_some() => {
                let why =
                    format!("the branch has diverged and the remote cannot be reached ({why}); try again when it can");
                Err(EngineError::CannotStart(why))
            }
            _ => Ok(true),
        }
    }

    fn adopt(&mut self, theirs: &CommitId) -> Result<bool, EngineError> {
        let ours = self.repository.tip()?.ok_or(EngineError::NoRun)?;
        if self.journal.diverged.is_some() {
            // The tip may have moved since the divergence was found.
            self.repository.keep("diverged", &ours.id)?;
        }
        if self.repository.advance(Some(&ours.id), theirs)? == Advance::Refused {
            self.contact = Contact::Due;
            return Ok(false);
        }
        // Revisions on the remote's side say nothing about this machine's notes.
        (self.journal.flight, self.journal.held, self.journal.floor_is_fresh) = (None, None, false);
        (self.journal.diverged, self.journal.push_failure) = (None, None);
        self.save_journal()?;
        self.note(format!("Went on from the remote's tip, {theirs}."));
        Ok(true)
    }
}
