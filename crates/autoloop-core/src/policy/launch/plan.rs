//! What would be run, and what the user has yet to agree to.

use super::ask::Remote;
use super::options::Options;
use crate::data::grants::Grants;
use crate::data::history::CommitId;
use crate::data::state::{Amendment, Posture, State};

/// What would be run. Making one changes nothing.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The run, with the settings that it will have.
    pub state: State,
    /// What it is allowed so far.
    pub grants: Grants,
    /// How it begins.
    pub start: Start,
    /// What the user should know first.
    pub warnings: Vec<String>,
    /// What has to be asked before it may run, in order.
    pub questions: Vec<Question>,
    /// The user has answered yes to everything.
    pub has_yes: bool,
    /// It goes on in a fence where its set-up and gate have never run, as after an upgrade.
    pub has_untried_fence: bool,
    /// Which of its commands nobody gave.
    pub guessed: Guessed,
}

/// The commands that were guessed from the project's files.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guessed {
    /// None of them.
    Nothing,
    /// The gate.
    Gate,
    /// The gate and the set-up.
    GateAndSetUp,
}

/// How a planned run begins.
#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    /// It is cut from this commit.
    New(CommitId),
    /// It exists, and is driven as it is.
    AsItIs,
    /// It ended on another machine. No engine opens it here, since that would pass for the user's consent.
    EndedElsewhere,
    /// It exists, and is resumed with these changes.
    Resume(Box<Amendment>),
}

/// Something that only the user can allow.
#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// To run the commands of a run that comes from another machine, in its posture.
    Commands,
    /// To give the full access that a file or a branch asks for.
    FullAccess,
    /// To push to this remote for the first time.
    Push(String),
}

impl Plan {
    /// The commit that a new run starts from.
    pub fn parent(&self) -> Option<&CommitId> {
        if let Start::New(parent) = &self.start { Some(parent) } else { None }
    }

    /// Whether the run has yet to be cut.
    pub fn is_new(&self) -> bool {
        self.parent().is_some()
    }

    /// Whether an agent may be started, so that it has to be installed and agreed to.
    pub fn needs_agent(&self) -> bool {
        self.state.ending().is_none() || matches!(self.start, Start::Resume(_))
    }

    /// Takes in a yes to [`Question::Commands`] or [`Question::FullAccess`]. Without one, the run must not go ahead.
    pub fn accept_posture(&mut self) {
        self.grants.full_access |= self.state.posture() == Posture::UnattendedFullAccess;
    }

    /// `flags` as a start at another time needs them, with what the user has just agreed to.
    pub fn flags_for_later(&self, flags: Options) -> Options {
        let (permission_mode, no_push) = (Some(self.state.posture()), self.grants.remote.is_none());
        Options { permission_mode, no_push, allow_dirty: true, yes: false, ..flags }
    }

    /// Adds the questions that flags and earlier answers leave open.
    pub(super) fn with_questions(mut self, is_foreign: bool, remote: Option<&Remote>) -> Self {
        let lacks_access = lacks_access(&self.state, &self.grants);
        let first = if is_foreign { Some(Question::Commands) } else { lacks_access.then_some(Question::FullAccess) };
        let is_new_remote = |name: &String| remote.is_some_and(|remote| remote.name == *name && !remote.is_agreed);
        let push = self.grants.remote.clone().filter(|name| is_new_remote(name) && !self.has_yes).map(Question::Push);
        self.questions = first.filter(|_| self.needs_agent()).into_iter().chain(push).collect();
        self
    }
}

pub(super) fn lacks_access(state: &State, grants: &Grants) -> bool {
    state.posture() == Posture::UnattendedFullAccess && !grants.full_access
}
