//! How many commands may run at once.

use crate::data::state::Measurement;

/// What a machine has to spare.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Machine {
    /// How many cores the run may use.
    pub cores: usize,
    /// How many bytes of memory are free.
    pub free_memory: u64,
}

impl Machine {
    /// A machine with this many cores, and this many bytes free.
    pub fn new(cores: usize, free_memory: u64) -> Self {
        Self { cores, free_memory }
    }
}

/// What one run of the gate takes of the machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Load {
    cores: f64,
    memory: u64,
}

impl Load {
    /// `gate` must have run alone. Beside others it waits for a core, and would seem to need less.
    pub(crate) fn of(gate: &Measurement) -> Option<Self> {
        let usage = gate.usage?;
        Some(Self { cores: usage.processor.as_secs_f64() * 1000.0 / gate.millis.max(1) as f64, memory: usage.memory })
    }

    /// Whether the machine can take this many such commands at once.
    pub(crate) fn fits(self, commands: usize, machine: Machine) -> bool {
        // A gate that fills one core measures a little over one.
        let cores = machine.cores as f64 + self.cores.min(1.0) / 4.0;
        commands as f64 * self.cores <= cores && self.memory.saturating_mul(commands as u64) <= machine.free_memory
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::data::state::facts::Usage;

    #[test]
    fn gates_share_the_cores_and_the_memory() {
        let at_once = |usage: Option<(u64, u64)>| {
            let mut gate = Measurement::new("gate", Some(0), Duration::from_millis(1000), "");
            gate.usage = usage.map(|(millis, memory)| Usage::new(Duration::from_millis(millis), memory));
            (1..=99)
                .take_while(|commands| Load::of(&gate).is_some_and(|load| load.fits(*commands, Machine::new(4, 1000))))
                .count()
        };
        assert_eq!(at_once(Some((100, 1))), 40, "it mostly waits");
        assert_eq!(at_once(Some((1020, 1))), 4, "it fills one core");
        assert_eq!(at_once(Some((3900, 1))), 1, "it fills them all");
        assert_eq!(at_once(Some((100, 400))), 2, "it is large");
        assert_eq!(at_once(None), 0, "nothing is known of it");
    }
}
