//! What a case keeps of its run: the task and how it is judged. The agent and its rules are what an eval varies.

use crate::data::eval::HiddenTests;
use crate::data::history::{CommitId, FileChange};
use crate::data::paths::{self, Part};
use crate::data::state::{Baseline, GateHealth, Item, Network, Settings, State};

/// A run of `item` alone, as the user gave it, with what they answered since.
pub fn work_of(run: &State, item: &Item) -> State {
    let mut own = Item {
        details: item.details.clone(),
        check: item.check.clone(),
        minimize: item.minimize.clone(),
        maximize: item.maximize.clone(),
        ..Item::new(item.id.clone(), &item.title)
    };
    (own.list_section, own.allow_test_removal) = (item.list_section.clone(), item.allow_test_removal);
    item.record.answers.iter().for_each(|answer| own.add_details(&format!("The user decided this:\n{answer}")));
    let had = run.settings.clone();
    // A blank command says that there is none, so that today's config does not bring one that the base knows nothing of.
    let or_none = |command: Option<String>| Some(command.unwrap_or_default());
    let settings = Settings {
        verify: or_none(had.verify),
        setup: or_none(had.setup),
        fix: or_none(had.fix),
        final_verify: or_none(had.final_verify),
        start_folder: had.start_folder,
        network: had.network.filter(|network| *network == Network::Restricted && !run.record.is_network_default),
        gate_timeout: had.gate_timeout,
        allow_test_removal: had.allow_test_removal,
        accept_failing: had.accept_failing,
        junit: had.junit,
        protect: had.protect,
        unprotect: had.unprotect,
        allow_files: had.allow_files,
        services: had.services,
        ..Settings::default()
    };
    State { goal: run.goal.clone(), list_context: run.list_context.clone(), settings, ..State::for_queue(vec![own]) }
}

/// The tests among what a commit changes, if there are any.
pub fn hidden_tests(commit: CommitId, changes: Vec<FileChange>) -> Option<HiddenTests> {
    let paths: Vec<_> = changes.into_iter().map(|it| it.path).filter(|path| paths::part(path) == Part::Test).collect();
    (!paths.is_empty()).then_some(HiddenTests { commit, paths })
}

/// What a case's hidden tests do to its gate before any work. The failures of `base` do not count.
pub fn health_with_tests(base: Option<&Baseline>, with_tests: &Baseline) -> GateHealth {
    let gates = base.and_then(|base| base.gate.as_ref()).zip(with_tests.gate.as_ref());
    let is_only_known =
        gates.is_some_and(|(base, gate)| !base.failed_tests.is_empty() && base.failed_tests == gate.failed_tests);
    if is_only_known { GateHealth::Green } else { with_tests.health }
}
