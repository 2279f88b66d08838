//! The search for a test that holds a change: which mutant to try next, and what its run shows.

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::known_failures;
use crate::data::state::evidence::{Catch, Mutant, Mutation};
use crate::data::state::{Measurement, Proof, State};
use crate::data::text;
use crate::reading::code::mutants::Block;

const LEAST_TIME: Duration = Duration::from_mins(1);
const SHARE_OF_SESSION: u32 = 4;
/// Once a mutant is caught, more of them only add to the list of lines that no test holds.
const ENOUGH_WITH_PROOF: usize = 8;
const ENOUGH_WITHOUT: usize = 40;
const TRIES_FOR_A_LINE: usize = 3;
const LIVED_KEPT: usize = 20;

/// What the tests made of a wrong version.
#[derive(Debug, PartialEq)]
pub(crate) enum MutantFate {
    /// By this test, if the runner names it.
    Caught(Option<String>),
    Lived,
    /// It did not build, hung, or failed only for a name that is missing.
    ShowsNothing,
}

pub(crate) fn fate(state: &State, right: &Measurement, wrong: &Measurement) -> MutantFate {
    let test = noticing(state, right, wrong).next();
    let is_unnamed = wrong.failed_tests.is_empty() && wrong.failures() > right.failures();
    if wrong.passed() && wrong.tests.is_some_and(|tests| tests.ran() > 0 && !tests.broken) {
        MutantFate::Lived
    } else if test.is_some() || (is_unnamed && !shows_nothing(wrong)) {
        MutantFate::Caught(test)
    } else {
        MutantFate::ShowsNothing
    }
}

/// The tests that pass on the right code and fail on the wrong, for more than a missing name.
pub(super) fn noticing(state: &State, right: &Measurement, wrong: &Measurement) -> impl Iterator<Item = String> {
    let failed = if shows_nothing(wrong) { Vec::new() } else { known_failures::others(state, wrong) };
    // Some runners put what went wrong after the name.
    let as_passed = |test: &String| match &right.passed_tests {
        Some(passed) => passed
            .iter()
            .filter(|name| test.strip_prefix(*name).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', ' '])))
            .max_by_key(|name| name.len())
            .cloned(),
        None => Some(test.clone()),
    };
    failed.into_iter().filter_map(as_passed)
}

fn shows_nothing(wrong: &Measurement) -> bool {
    static MISSING_NAME: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(concat!(
            r"\b(?:Name|Import|ModuleNotFound|UnboundLocal|Reference|Syntax)Error\b|is not a (?:function|constructor)",
            r"|(?:module|type object) '.*' has no attribute|unexpected keyword argument|(?:command|: \S+:) not found",
            r"|'[^N].*' object has no attribute|NoMethodError|undefined (?:function|method)|No such file|ENOENT",
        ))
    });
    wrong.exit_code.is_none() || MISSING_NAME.is_match(&wrong.highlights)
}

/// A test that fails on a wrong version shows something only if it passes on the right one, in the same sandbox.
pub(crate) fn as_control(run: Measurement) -> Result<Measurement, String> {
    if run.passed() && run.tests.is_some_and(|tests| tests.ran() > 0) {
        return Ok(run);
    }
    let said = text::one_line(&run.excerpt(2), 200);
    Err(format!(
        "the right code {} in the sandbox for that, which has no network, no services and none of your files ({said})",
        if run.passed() { "ran no tests".to_owned() } else { run.summary() }
    ))
}

/// How long the mutants of one change may take together.
pub(crate) fn budget(session: Duration) -> Duration {
    LEAST_TIME.max(session / SHARE_OF_SESSION)
}

/// How long a wrong version may run before it counts as hanging. The gate may have found its build in a cache.
pub(crate) fn patience(state: &State, gate: &Measurement) -> Duration {
    let at_start = state.record.baseline.gate.as_ref().map_or(0, |gate| gate.millis);
    Duration::from_millis(gate.millis.saturating_mul(3).max(at_start)) + Duration::from_secs(10)
}

/// Mutants of which one is enough, unless it shows nothing.
struct Target {
    block: usize,
    mutants: VecDeque<Mutant>,
    is_omission: bool,
}

#[derive(Default)]
pub(crate) struct Search {
    targets: VecDeque<Target>,
    /// Other mutants of lines whose first one lived. That one may have meant the same as the line.
    second_chances: VecDeque<Target>,
    in_hand: Option<Target>,
    blocks_that_lived: Vec<usize>,
    tried: usize,
    time_left: Duration,
    found: Mutation,
}

impl Search {
    pub(crate) fn new(blocks: Vec<Block>, time: Duration) -> Self {
        let target = |block, mutants: Vec<Mutant>, is_omission| Target {
            block,
            mutants: mutants.into_iter().take(TRIES_FOR_A_LINE).collect(),
            is_omission,
        };
        let mut ranked = Vec::new();
        for (nth, block) in blocks.into_iter().enumerate() {
            // The first line of every block comes before the second of any.
            let last = block.lines.len();
            ranked.extend(block.lines.into_iter().map(|mutants| target(nth, mutants, false)).enumerate());
            ranked.extend((!block.omissions.is_empty()).then(|| (last, target(nth, block.omissions, true))));
        }
        ranked.sort_by_key(|(rank, target)| (*rank, target.is_omission));
        let targets = ranked.into_iter().map(|(_, target)| target).collect();
        Self { targets, time_left: time, ..Self::default() }
    }

    /// The mutant to try now, if a run that takes `expected` still fits.
    pub(crate) fn next(&mut self, expected: Duration) -> Option<Mutant> {
        let has_proof = self.found.catch.is_some();
        if expected >= self.time_left || self.tried >= if has_proof { ENOUGH_WITH_PROOF } else { ENOUGH_WITHOUT } {
            return None;
        }
        // A test that lets a wrong value through and notices an omission only sees that something is there.
        let is_useful =
            |target: &Target| !target.is_omission || !(has_proof || self.blocks_that_lived.contains(&target.block));
        self.targets.retain(is_useful);
        let target = self.targets.pop_front().or_else(|| self.second_chances.pop_front().filter(|_| !has_proof))?;
        self.in_hand.insert(target).mutants.front().cloned()
    }

    pub(crate) fn has_catch(&self) -> bool {
        self.found.catch.is_some()
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.time_left
    }

    /// Takes in what came of the mutant that [`Search::next`] gave.
    pub(crate) fn ran(&mut self, fate: MutantFate, took: Duration) {
        let Some((mutant, target)) = self.in_hand.take().and_then(|mut it| Some((it.mutants.pop_front()?, it))) else {
            return;
        };
        (self.tried, self.time_left) = (self.tried + 1, self.time_left.saturating_sub(took));
        let is_same_line = |other: &Mutant| (&other.path, other.line) == (&mutant.path, mutant.line);
        let rest = Some(target).filter(|target| !target.mutants.is_empty() || fate == MutantFate::Lived);
        match (fate, rest) {
            (MutantFate::Caught(test), _) => {
                self.found.catch.get_or_insert(Catch { test, mutant: Some(mutant), is_stale: false });
            }
            (MutantFate::Lived, Some(rest)) => {
                self.blocks_that_lived.extend((!rest.is_omission).then_some(rest.block));
                if self.found.lived.len() < LIVED_KEPT && !self.found.lived.iter().any(is_same_line) {
                    self.found.lived.push(mutant);
                }
                self.second_chances.extend(Some(rest).filter(|rest| !rest.mutants.is_empty()));
            }
            (_, rest) => rest.into_iter().for_each(|rest| self.targets.push_front(rest)),
        }
    }

    /// How many changed lines had no turn.
    pub(crate) fn untried(&self) -> usize {
        self.targets.iter().filter(|target| !target.is_omission || self.found.catch.is_none()).count()
    }

    pub(crate) fn result(&self) -> (Proof, Mutation) {
        let proof = if self.found.catch.is_some() {
            Proof::Proven
        } else if !self.found.lived.is_empty() {
            Proof::ShowsNothing
        } else if self.tried > 0 || !self.targets.is_empty() {
            Proof::Inconclusive
        } else {
            Proof::Impossible
        };
        (proof, self.found.clone())
    }
}
