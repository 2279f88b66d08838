//! What a gate's first run says of it.

use crate::data::state::{GateHealth, Measurement};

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
        Some(0) => GateHealth::Green,
        Some(_) if !misused && NO_TESTS.iter().any(|phrase| output.contains(phrase)) => GateHealth::Empty,
        _ => GateHealth::Red,
    }
}

impl Measurement {
    /// Whether the command's first word is not on PATH, which no change to the project repairs.
    #[doc(hidden)]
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
