//! The right code where the wrong versions will run. One run, with a harmless edit and traced, usually tells it all.

use super::case::Case;
use super::runs::Runs;
use super::work::Work;
use crate::data::state::Measurement;
use crate::data::state::facts::Purpose;
use crate::data::state::reach::Coverage;
use crate::engine::error::Later;
use crate::policy::judge::mutation;
use crate::ports::CommandJob;
use crate::reading::code::mutants;

pub(super) struct Control {
    /// The gate, with only those tests as passed whose failure would show something.
    pub(super) right: Measurement,
    /// The tests that fail on a harmless edit, as one does that reads the source's text.
    pub(super) readers: Vec<String>,
    pub(super) coverage: Coverage,
}

/// The inner error says why no wrong version may run.
pub(super) fn take(
    case: &Case,
    runs: &mut Runs<'_>,
    work: &Work,
    gate: &Measurement,
) -> Later<Result<Control, String>> {
    if let Err(why) = runs.jobs.sandbox.check_throwaway() {
        return Ok(Err(why));
    }
    let (mut harmless, mut traced) = (case.tree.clone(), Vec::new());
    for file in work.files.iter().filter(|file| !file.pieces.is_empty()) {
        let Some(text) = mutants::marked(&file.path, &file.spaced, &case.tree) else { continue };
        harmless = runs.trees.with_file(&harmless, &file.path, &text)?.unwrap_or(harmless);
        traced.push(file.path.clone());
    }
    let command =
        CommandJob { traced: (!traced.is_empty()).then_some(traced), ..runs.throwaway_gate(Purpose::Control) };
    let mut run = runs.run(runs.job_beside(&case.tree, &harmless, command.clone()))?.run;
    let mut readers = Vec::new();
    if !mutation::passes_its_tests(&run, gate) {
        // A linter may mind the spaces, and a test the tracing.
        let mut plain = runs.run(runs.job(&case.tree, command.clone()))?.run;
        if !mutation::passes_its_tests(&plain, gate) {
            match runs.control(&case.tree)? {
                Ok(untraced) => plain = untraced,
                Err(why) => return Ok(Err(why)),
            }
            run = runs.run(runs.job_beside(&case.tree, &harmless, CommandJob { traced: None, ..command }))?.run;
        }
        readers = Vec::from_iter(mutation::noticing(runs.state, &plain, &run));
        run = plain;
    }
    // A test that has just failed on the right code shows nothing by failing on the wrong.
    let flaky = case.trial.flaky_tests();
    run.passed_tests.iter_mut().for_each(|passed| passed.retain(|it| !flaky.contains(it) && !readers.contains(it)));
    let right = Measurement { passed_tests: run.passed_tests, ..gate.clone() };
    if right.passed_tests.is_none() && !readers.is_empty() {
        return Ok(Err("a test fails when only the spaces in the change are altered".to_owned()));
    }
    Ok(Ok(Control { right, readers, coverage: run.coverage }))
}
