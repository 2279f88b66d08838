//! What a run of the gate says of the gate itself.

use crate::data::state::{GateHealth, Measurement, Network, Posture, State};
use crate::data::text;

const SLOW_MILLIS: u64 = 5 * 60 * 1000;

/// Tells a gate that fails from one that only has no tests to run yet.
pub(crate) fn health(gate: &Measurement) -> GateHealth {
    const NO_TESTS: [&str; 8] = [
        "no tests ran",
        "no tests found",
        "no test files found",
        "no test specified",
        "no tests to run",
        "no packages to test",
        "ran 0 tests",
        "could not find any files to test",
    ];
    let output = gate.output.to_lowercase();
    // pytest also says "no tests ran" after a usage error, with exit code 4.
    let misused = output.contains("error: file or directory not found") || output.contains("unrecognized arguments");
    match gate.exit_code {
        _ if gate.passed() => GateHealth::Green,
        Some(_) if !misused && gate.failures() == 0 && NO_TESTS.iter().any(|phrase| output.contains(phrase)) => {
            GateHealth::Empty
        }
        _ => GateHealth::Red,
    }
}

/// Whether the gate found no tests at the start, and nothing has landed since.
pub(crate) fn has_had_no_tests(state: &State) -> bool {
    state.record.baseline.health == GateHealth::Empty && !state.record.gate_has_passed
}

/// Why a run waits for its gate.
pub(crate) fn outage(tip: &Measurement) -> String {
    let shown = tip.excerpt(3);
    let shown = if shown.trim().is_empty() { shown } else { format!(" ({})", text::one_line(&shown, 300)) };
    format!("the gate fails with no change at all, on files that passed it before{}", shown.trim_end())
}

/// A slow gate is not run more often than it has to be.
pub(crate) fn is_slow(state: &State, gate: &Measurement) -> bool {
    [Some(gate), state.record.baseline.gate.as_ref()].into_iter().flatten().any(|run| run.millis > SLOW_MILLIS)
}

/// Whether a gate that has failed `failures` times on one tree is run again, in case it is flaky.
pub(crate) fn is_worth_a_retry(state: &State, gate: &Measurement, failures: u32) -> bool {
    let could_be_flaky = gate.exit_code.is_some() && gate.tests.is_none_or(|tests| !tests.broken);
    could_be_flaky && failures <= state.settings.gate_retries.unwrap_or((!is_slow(state, gate)).into())
}

/// What is known of a gate that has failed and then passed on the same files.
pub(crate) fn flaky(state: &State) -> &'static str {
    if state.settings.lanes() > 1 { "flaky, or cannot run beside other work" } else { "flaky" }
}

/// Whether a gate may have failed only because the agents of other lanes were running the tests too.
///
/// Finding that out has every lane run dry, so it takes a sign: a port that is taken, or gates that `collide`.
pub(crate) fn may_be_disturbed(state: &State, gate: &Measurement, collide: bool) -> bool {
    let settings = &state.settings;
    let is_apart = state.posture() == Posture::WorkspaceContained
        && settings.network == Some(Network::Restricted)
        && settings.services.is_none();
    settings.lanes() > 1 && !is_apart && (collide || lacks_a_port(gate))
}

/// Whether it says that a port is taken.
pub(crate) fn lacks_a_port(run: &Measurement) -> bool {
    const PORT_TAKEN: [&str; 3] = ["address already in use", "eaddrinuse", "only one usage of each socket address"];
    let said = format!("{}{}", run.highlights, run.output).to_lowercase();
    PORT_TAKEN.iter().any(|words| said.contains(words))
}

impl Measurement {
    /// Whether the command's first word is not on PATH, which no change to the project repairs.
    pub fn lacks_its_program(&self) -> bool {
        let program = self.command.split_whitespace().next().filter(|word| !word.contains('/'));
        let is_named = |program| {
            ["not found", "command not found"].iter().any(|end| self.output.contains(&format!(" {program}: {end}")))
        };
        self.exit_code == Some(127) && program.is_some_and(is_named)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finding_no_tests_is_not_red() {
        let health = |code, output| health(&Measurement::new("gate", code, Default::default(), output));
        assert_eq!(health(Some(5), "==== no tests ran in 0.01s ===="), GateHealth::Empty);
        assert_eq!(health(Some(1), "No tests found, exiting with code 1"), GateHealth::Empty);
        assert_eq!(health(Some(4), "no tests ran\nERROR: file or directory not found: tets"), GateHealth::Red);
        assert_eq!(health(Some(5), "1 failed"), GateHealth::Red);
        assert_eq!(health(None, "no tests ran"), GateHealth::Red);
    }
}
