//! Many catches tried again in few runs of the gate, with several mutants in each.
//!
//! The mutants are laid out in a square, and each row and each column is one run. A test that fails in one row and one
//! column, and passes in all the others, notices the mutant where those two cross: any other would fail it once more.

use super::mutation;
use crate::data::state::{Measurement, State};

/// With fewer, a run for each costs too little more.
const FEWEST: usize = 25;

/// The positions of the mutants that run together.
pub(crate) type Group = Vec<usize>;

/// The rows and the columns for so many mutants, if they are worth it.
pub(crate) fn square(mutants: usize) -> Option<[Vec<Group>; 2]> {
    let (width, all) = (mutants.isqrt(), Vec::from_iter(0..mutants));
    if mutants < FEWEST {
        return None;
    }
    let rows = all.chunks(width).map(<[usize]>::to_vec).collect();
    Some([rows, (0..width).map(|first| (first..mutants).step_by(width).collect()).collect()])
}

/// What the tests did in the run of one group.
pub(crate) struct Seen {
    group: Group,
    failed: Vec<String>,
    passed: Vec<String>,
}

impl Seen {
    /// `wrong` is the gate with the group's mutants, if it could run.
    pub(crate) fn new(state: &State, group: &Group, right: &Measurement, wrong: Option<Measurement>) -> Self {
        let failed = wrong.iter().flat_map(|wrong| mutation::noticing(state, right, wrong)).collect();
        Self { group: group.clone(), failed, passed: wrong.and_then(|wrong| wrong.passed_tests).unwrap_or_default() }
    }
}

/// Whether `test` has failed wherever this mutant was, and passed wherever it was not.
pub(crate) fn follows(test: &String, mutant: usize, runs: &[Seen]) -> bool {
    runs.iter().all(|run| match run.group.contains(&mutant) {
        true => run.failed.contains(test),
        // Two tests may share a name.
        false => run.passed.contains(test) && !run.failed.contains(test),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_follows_a_mutant_only_if_it_notices_that_one_and_no_other() {
        let test = "test".to_owned();
        for count in [25, 26, 30, 35] {
            for noticed in (0..count).flat_map(|one| (one..count).map(move |other| [one, other])) {
                let run = |group: Group| match noticed.iter().any(|mutant| group.contains(mutant)) {
                    true => Seen { group, failed: vec![test.clone()], passed: Vec::new() },
                    false => Seen { group, failed: Vec::new(), passed: vec![test.clone()] },
                };
                let runs = Vec::from_iter(square(count).unwrap().into_iter().flatten().map(run));
                let followed = Vec::from_iter((0..count).filter(|mutant| follows(&test, *mutant, &runs)));
                assert_eq!(followed, if noticed[0] == noticed[1] { &noticed[..1] } else { &[] });
            }
        }
    }
}
