//! What a reader of the report should not take on trust.

use super::Context;
use crate::data::history::CommitId;
use crate::data::hosts::Refusal;
use crate::data::state::{FinalGate, FreshClone, GateHealth, State};
use crate::data::text::{self, one_line};
use crate::policy::settle::{evidence, final_gate, lifecycle, number};
use crate::prose::checkup;

/// What concerns the whole run, and no one item.
pub(super) fn distrust(state: &State, context: &Context) -> Vec<String> {
    let record = &state.record;
    let mut all = Vec::new();
    if let Some(FreshClone { step, run, .. }) = record.fresh_clone_failure() {
        all.push(format!("In a fresh clone of the branch, the {step} `{}` {}, so the work may lean on files that are not committed. Its output ended: {}", one_line(&run.command, 200), run.summary(), one_line(&text::tail(&run.output, 400), 400)));
    }
    all.extend(record.final_gate_failure().map(|failure| final_gate_failure(state, failure)));
    if state.ending().is_some() && final_gate::is_lacking(state) {
        all.push("The final gate was not run on the last commit; `autoloop accept` runs it.".to_owned());
    }
    if state.ending().is_some() && lifecycle::lacks_fresh_clone(state) {
        all.push("The branch was not verified in a fresh clone, because the run was cut short.".to_owned());
    }
    if state.ending().is_some() && evidence::needs_audit(state) && record.fresh_clone_failure().is_none() {
        all.push(
            "The evidence of the finished items was not tried again at the end, so later work may have undone it."
                .to_owned(),
        );
    }
    if state.ending().is_some() && !number::to_measure(state).is_empty() {
        all.push(
            "The number was not measured afresh at the end, so its figure is that of the attempts, which flatters it."
                .to_owned(),
        );
    }
    all.extend(gate_caveats(state));
    if !context.unpushed.is_empty() || context.push_failure.is_some() {
        let commits: Vec<_> = context.unpushed.iter().map(CommitId::to_string).collect();
        let which =
            if commits.is_empty() { String::new() } else { format!(" (unpushed: {})", text::some_of(&commits, 5)) };
        let why = context.push_failure.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
        all.push(format!("The branch is not pushed{which}{why}"));
    }
    if record.deaths > 0 {
        all.push(format!(
            "The engine died and was restarted, which cut {} short.",
            text::count(record.deaths as usize, "iteration")
        ));
    }
    if state.settings.budget_usd.is_some() && record.spend.unpriced_sessions > 0 {
        let sessions = text::count(record.spend.unpriced_sessions as usize, "session");
        all.push(format!("No cost was reported for {sessions}, which the budget therefore does not count."));
    }
    all.extend(record.distrust.iter().cloned());
    all.extend(record.refusals.iter().map(ToString::to_string));
    if record.refusals.len() >= Refusal::KEPT {
        all.push("Any further hosts that the restricted network refused are not listed.".to_owned());
    }
    all
}

/// Why a pass of the gate may say less than it seems to.
pub(crate) fn gate_caveats(state: &State) -> Vec<String> {
    let (record, mut all) = (&state.record, Vec::new());
    all.extend(checkup::hidden_exit_code(state).map(|warning| format!("T{}.", &warning[1..])));
    if let Some(start) = record.baseline.gate.as_ref().filter(|gate| gate.only_known_failures) {
        let (before, known) = (text::count(start.failed_tests.len(), "test"), &record.known_failures);
        let now = if known.is_empty() {
            "None fails now".to_owned()
        } else {
            format!("Still failing: {}", text::some_of(known, 10))
        };
        all.push(format!(
            "As you allowed, {before} that failed at the start did not count. {now}. While one fails, whatever the gate \
             runs after its tests may not have run."
        ));
    }
    if state.settings.gate().is_some() && record.tests.is_none() && record.baseline.health != GateHealth::Empty {
        all.push(
            "No count of tests could be read from the gate's output, so a deleted test would pass. See --junit."
                .to_owned(),
        );
    }
    match record.baseline.health {
        _ if state.settings.gate().is_none() => {
            let why = record.why_no_gate.as_ref().map(|why| format!(" {why}")).unwrap_or_default();
            all.push(format!("The run has no gate, so no change was tested by the engine.{why}"))
        }
        _ if let Some(item) = &record.gate_since => all.extend((record.ungated_commits > 0).then(|| {
            let commits = text::count(record.ungated_commits, "commit");
            format!("The run has had a gate only since item {item}, so {commits} before that landed untested.")
        })),
        GateHealth::Red if record.gate_has_passed => {
            all.push("The gate was red at the start; look at how it was repaired.".into())
        }
        GateHealth::Red => all.push("The gate was red at the start and has not passed since.".to_owned()),
        GateHealth::Empty => {
            all.push("The gate found no tests at the start, so the agent wrote all that it runs.".to_owned())
        }
        GateHealth::Green | GateHealth::Absent => {}
    }
    all
}

fn final_gate_failure(state: &State, FinalGate { run, fails_since, .. }: &FinalGate) -> String {
    let since = match (final_gate::culprit(state), fails_since) {
        (Some(item), Some(commit)) => format!(" It began to fail with commit {commit}, of item {}.", item.id),
        (_, Some(commit)) if state.base() == Some(commit) => " It fails without the run's work too.".to_owned(),
        (_, Some(commit)) => format!(" It began to fail with commit {commit}, which someone else made."),
        (_, None) => String::new(),
    };
    let (command, output) = (one_line(&run.command, 200), one_line(&text::tail(&run.output, 400), 400));
    format!("The final gate `{command}` {} on the last commit.{since} Its output ended: {output}", run.summary())
}
