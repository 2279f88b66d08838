//! The parts of an engine, wired to their ports.

use std::cell::RefCell;
use std::rc::Rc;

use super::briefing::Briefing;

use super::crew::{Crew, Tools};
use super::inbox::Inbox;
use super::journal::Journal;
use super::ledger::Ledger;
use super::notebook::Keeper;
use super::reporter::Reporter;
use super::shared::Shared;
use super::trees::Trees;
use super::verifier::Verifier;
use super::workshop::{Supervisor, Workshop};
use crate::data::secrets::Secrets;
use crate::ports::{Agent, Branch, Clock, Commands, LocalStore, Repository};

/// Each part owns its data. The steps of a run only pass values between them.
pub(super) struct Parts {
    pub(super) crew: Crew,
    pub(super) briefing: Briefing,
    pub(super) workshop: Workshop,
    pub(super) verifier: Verifier,
    pub(super) ledger: Ledger,
    pub(super) trees: Trees,
    pub(super) journal: Journal,
    pub(super) inbox: Inbox,
    pub(super) notebook: Keeper,
    pub(super) clock: Shared<dyn Clock>,
    /// Last, so that the run's lock is free before an observer finishes its deliveries.
    pub(super) reporter: Reporter,
}

impl Parts {
    pub(super) fn new(
        repository: impl Repository + 'static,
        agent: Box<dyn Agent>,
        mut commands: Box<dyn Commands>,
        clock: impl Clock + 'static,
    ) -> Self {
        let repository = Rc::new(RefCell::new(repository));
        let branch: Shared<dyn Branch> = Shared(repository.clone());
        let store: Shared<dyn LocalStore> = Shared(repository.clone());
        let clock: Shared<dyn Clock> = Shared(Rc::new(RefCell::new(clock)));
        let credentials = [commands.secrets(), store.with(|store| store.credentials())].concat();
        let reporter = Reporter::new(Secrets::new(&credentials));
        let (journal, inbox, trees) =
            (Journal::new(store.clone()), Inbox::new(store.clone()), Trees::new(branch.clone()));
        let notebook = Keeper { store: store.clone(), journal: journal.clone(), reporter: reporter.clone() };
        let briefing = Briefing { trees: trees.clone(), notebook: notebook.clone(), reporter: reporter.clone() };
        let crew = Crew::new(Tools {
            worktrees: Shared(repository.clone()),
            store: store.clone(),
            clock: clock.clone(),
            journal: journal.clone(),
            inbox: inbox.clone(),
            briefing: briefing.clone(),
        });
        let tended = crew.clone();
        let meanwhile = Box::new(move || tended.tend());
        let supervisor =
            Supervisor { store: store.clone(), inbox: inbox.clone(), reporter: reporter.clone(), meanwhile };
        Self {
            crew,
            briefing,
            notebook,
            workshop: Workshop::new(Shared(repository), agent, commands, supervisor, clock.clone(), journal.clone()),
            verifier: Verifier::new(trees.clone(), reporter.clone(), journal.clone(), store),
            ledger: Ledger::new(branch, clock.clone(), journal.clone(), reporter.clone(), inbox.halt_handle()),
            trees,
            journal,
            inbox,
            clock,
            reporter,
        }
    }
}
