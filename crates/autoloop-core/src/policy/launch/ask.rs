//! What is asked for, and what is there already.

use super::options::Options;
use crate::data::grants::Grants;
use crate::data::state::State;

/// Who wants a run driven. This decides what becomes of one that exists.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Caller {
    /// A person. The run is amended by the flags, and carried on even if it is paused or has ended.
    #[default]
    Person,
    /// A scheduler, which gives the same flags again and again. It leaves the run as the person left it.
    Scheduler,
    /// An embedder, with its own grants. A run that has stopped early is resumed with the settings of its work.
    Program(Box<Grants>),
}

/// A call for a run.
#[derive(Clone, Debug, Default)]
pub struct Ask {
    /// Who calls.
    pub caller: Caller,
    /// The work that is given, if any is.
    pub work: Option<Work>,
    /// Titles that join a new run's queue.
    pub extra: Vec<String>,
    /// The run that is meant.
    pub run: Option<String>,
    /// The branch for a new run, even if an unfinished one has the same work.
    pub new_branch: Option<String>,
    /// Untracked files that are not worth a warning.
    pub expected: Vec<String>,
    /// Nobody will have pulled, so the run starts from the upstream of its base if that is ahead.
    pub fetches_first: bool,
    /// The options, which win over the work's own settings.
    pub flags: Options,
}

/// Work that no run has yet.
#[derive(Clone, Debug, Default)]
pub struct Work {
    /// Its queue, and any settings that came with it.
    pub state: State,
    /// It is one task in the user's words, which `prep` may have planned already.
    pub is_task: bool,
    /// What to name the branch after, if the user does not say.
    pub topic: Option<String>,
    /// The file that it was read from.
    pub file: Option<String>,
    /// That file is committed, and so may have come from anyone.
    pub is_committed: bool,
    /// What the user should know of how it was read.
    pub notes: Vec<String>,
}

/// A run that this repository has.
#[derive(Clone, Debug)]
pub struct KnownRun {
    /// Its state, as it will be once the requests in its inbox have been taken.
    pub state: State,
    /// Whether the user has paused it.
    pub is_paused: bool,
    /// Whether an engine holds it now.
    pub is_driven: bool,
    /// What it was allowed here. `None` if it has never run on this machine.
    pub grants: Option<Grants>,
}

/// Where git would push a run.
#[derive(Clone, Debug)]
pub struct Remote {
    /// Its name.
    pub name: String,
    /// Whether the user has let a run of this repository push there before.
    pub is_agreed: bool,
}

impl From<State> for Work {
    fn from(state: State) -> Self {
        Self { state, ..Self::default() }
    }
}

impl Work {
    /// The work of a list. Where and how that runs is not the list's to say.
    pub fn of_list(list: State) -> Self {
        let State { goal, list_context, limits, decisions_for_user, current, next_action, queue, .. } = list.afresh();
        State { goal, list_context, limits, decisions_for_user, current, next_action, queue, ..State::default() }.into()
    }
}
