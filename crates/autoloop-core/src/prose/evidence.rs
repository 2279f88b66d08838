//! What was measured of a change, in sentences.

use crate::data::state::{Facts, Proof};

pub(crate) const UNLABELLED: &str = "The old tests and the wrong versions of its change have not been run yet.";
const LIVED_SHOWN: usize = 10;

/// The test that holds the change, the lines that none holds, and what else is worth knowing.
pub(crate) fn sentences(facts: &Facts) -> Vec<String> {
    let mutation = &facts.mutation;
    // The first release stored no more than this.
    let unnamed = || (facts.proof == Some(Proof::Proven)).then(|| "Its tests fail without the change.".to_owned());
    let caught = mutation.catch.as_ref().map(ToString::to_string).or_else(unnamed);
    let lived = mutation.lived.iter().take(LIVED_SHOWN).map(|mutant| format!("No test fails when, at {mutant}."));
    let more =
        mutation.lived.len().checked_sub(LIVED_SHOWN + 1).map(|more| format!("The same goes for {} more.", more + 1));
    caught.into_iter().chain(lived).chain(more).chain(facts.remarks.iter().cloned()).collect()
}
