//! An embedder's new work, made ready to start.

use autoloop_core::Grants;
use autoloop_core::launch::{Ask, Caller, Config, Options, Plan};
use autoloop_core::ports::CommitId;
use autoloop_core::state::State;

use crate::Checkout;
use crate::error::Result;

/// What [`Checkout::prepare`] may be told beyond the work.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Preparation {
    /// The end of the branch's name. By default it comes from the work.
    pub topic: Option<String>,
    /// The branch, tag or commit to start from. By default it is the branch that is checked out.
    pub from: Option<String>,
    /// Whether to go on although tracked files have uncommitted changes, which the run will not see.
    pub allow_dirty: bool,
    /// Untracked files that are not worth a warning, such as the list of tasks.
    pub expected: Vec<String>,
    /// Whether `autoloop.toml`, and under it the user's config, fills in what the work and these fields leave open, as it does for the command.
    pub use_config: bool,
}

/// Work that is ready for [`Engine::start`](autoloop_core::Engine::start).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prepared {
    /// The work, with its branch, gate and set-up filled in.
    pub state: State,
    /// The commit to start from.
    pub parent: CommitId,
    /// What the user should know first.
    pub warnings: Vec<String>,
    /// What `autoloop.toml` allows, if it is used. One that is committed allows nothing.
    pub grants: Grants,
}

impl Preparation {
    pub(super) fn ask(&self, work: State, grants: Grants) -> Ask {
        let (topic, from, allow_dirty) = (self.topic.clone(), self.from.clone(), self.allow_dirty);
        let flags = Options { topic, from, allow_dirty, ..Options::default() };
        let (caller, expected) = (Caller::Program(Box::new(grants)), self.expected.clone());
        Ask { caller, work: Some(work.into()), expected, flags, ..Ask::default() }
    }

    pub(super) fn config(&self, checkout: &Checkout) -> Result<Config> {
        if self.use_config { checkout.config() } else { Ok(Config::default()) }
    }
}

impl Checkout {
    /// Names the run's branch if `state` does not, and guesses gate and set-up if it has no gate. Changes nothing.
    pub fn prepare(&self, state: State, how: &Preparation) -> Result<Prepared> {
        let ask = how.ask(state.clone(), Grants::default());
        let (parent, Plan { state, warnings, grants, .. }) = self.plan_new(&ask, state.into(), how.config(self)?)?;
        Ok(Prepared { state, parent, warnings, grants })
    }
}
