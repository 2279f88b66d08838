//! The search for a test that holds a change: which mutant to try next, and what its run shows.

use std::collections::VecDeque;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::known_failures;
use crate::data::state::evidence::{Catch, Mutant, Mutation};
use crate::data::state::{Measurement, Proof, State};
use crate::data::text;
use crate::reading::code::change::Piece;

const LEAST_TIME: Duration = Duration::from_mins(1);
const SHARE_OF_SESSION: u32 = 4;
/// Once it is known whether a test holds the change, more mutants only add to the list of lines to read.
const ENOUGH_FOR_A_LIST: usize = 8;
const ENOUGH_FOR_PROOF: usize = 20;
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
pub(crate) fn noticing(state: &State, right: &Measurement, wrong: &Measurement) -> impl Iterator<Item = String> {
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

/// What two runs of one wrong version show together. A test may fail once by chance.
pub(crate) fn repeated(state: &State, right: &Measurement, first: &Measurement, second: &Measurement) -> MutantFate {
    let before = Vec::from_iter(noticing(state, right, first));
    match (fate(state, right, second), noticing(state, right, second).find(|test| before.contains(test))) {
        (_, Some(test)) => MutantFate::Caught(Some(test)),
        (MutantFate::Caught(Some(_)), None) => MutantFate::ShowsNothing,
        (MutantFate::Caught(None), None) if !before.is_empty() => MutantFate::ShowsNothing,
        (fate, None) => fate,
    }
}

fn shows_nothing(wrong: &Measurement) -> bool {
    wrong.exit_code.is_none() || lacks_a_name(&wrong.highlights)
}

pub(super) fn lacks_a_name(output: &str) -> bool {
    static MISSING_NAME: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(concat!(
            r"\b(?:Name|Import|ModuleNotFound|UnboundLocal|Reference|Syntax)Error\b|is not a (?:function|constructor)",
            r"|(?:module|type object) '.*' has no attribute|unexpected keyword argument|(?:command|: \S+:) not found",
            r"|'[^N].*' object has no attribute|NoMethodError|undefined (?:function|method)|No such file|ENOENT",
            r"|NotImplementedError|(?i:not (?:yet )?implemented)",
        ))
    });
    MISSING_NAME.is_match(output)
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

/// Whether every test passed in a run with a harmless edit, although a linter may have minded it.
pub(crate) fn passes_its_tests(run: &Measurement, gate: &Measurement) -> bool {
    let is_whole = run.tests.zip(gate.tests).is_some_and(|(own, all)| !own.broken && own.ran() >= all.ran());
    run.exit_code.is_some() && is_whole && (run.passed() || run.failures() == 0)
}

/// Mutants of which one is enough, unless it shows nothing.
struct Target {
    piece: usize,
    mutants: VecDeque<Mutant>,
    is_omission: bool,
    /// Nothing else tells whether the tests run its line.
    is_untraced: bool,
}

#[derive(Default)]
pub(crate) struct Search {
    targets: VecDeque<Target>,
    /// Other mutants of lines whose first one lived. That one may have meant the same as the line.
    second_chances: VecDeque<Target>,
    in_hand: Option<Target>,
    pieces_that_lived: Vec<usize>,
    pieces_caught: Vec<usize>,
    wants_proof: bool,
    tried: usize,
    time_left: Duration,
    found: Mutation,
}

impl Search {
    /// `has_run` says whether a mutant's line has, if that is known. One that has not could tell nothing.
    pub(crate) fn new(
        pieces: &[&Piece],
        has_run: impl Fn(&Mutant) -> Option<bool>,
        is_traced: impl Fn(&str) -> bool,
        wants_proof: bool,
        time: Duration,
    ) -> Self {
        let mut ranked = Vec::new();
        for (nth, piece) in pieces.iter().enumerate() {
            let target = |mutants: &[Mutant], is_omission| {
                let useful = mutants.iter().filter(|mutant| has_run(mutant) != Some(false));
                let mutants = VecDeque::from_iter(useful.take(TRIES_FOR_A_LINE).cloned());
                let is_untraced = !is_traced(&mutants.front()?.path);
                Some(Target { piece: nth, mutants, is_omission, is_untraced })
            };
            let values = piece.wrong_values.iter().filter_map(|mutants| target(mutants, false));
            ranked.extend(values.chain(target(&piece.omissions, true)).enumerate());
        }
        // Every function has its first before any has a second. A test of the change is likeliest to call a new one.
        ranked.sort_by_key(|(rank, target)| (*rank, !pieces[target.piece].is_new, target.is_omission));
        let targets = ranked.into_iter().map(|(_, target)| target).collect();
        Self { targets, wants_proof, time_left: time, ..Self::default() }
    }

    /// The mutant to try now, if a run that takes `expected` still fits.
    pub(crate) fn next(&mut self, expected: Duration) -> Option<Mutant> {
        let wants_proof = self.wants_proof;
        // A test that lets a wrong value through and notices an omission only sees that something is there.
        self.targets.retain(|target| match wants_proof {
            true => !target.is_omission || !self.pieces_that_lived.contains(&target.piece),
            false => target.is_untraced && !target.is_omission,
        });
        if expected >= self.time_left || self.tried >= if wants_proof { ENOUGH_FOR_PROOF } else { ENOUGH_FOR_A_LIST } {
            return None;
        }
        let target = self.targets.pop_front().or_else(|| self.second_chances.pop_front().filter(|_| wants_proof))?;
        self.in_hand.insert(target).mutants.front().cloned()
    }

    /// Whether a catch would earn the label, and so has to repeat.
    pub(crate) fn wants_proof(&self) -> bool {
        self.wants_proof
    }

    /// Whether a mutant has shown that the tests run this piece.
    pub(crate) fn has_caught(&self, piece: usize) -> bool {
        self.pieces_caught.contains(&piece)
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
        match fate {
            MutantFate::Caught(test) => {
                self.pieces_caught.push(target.piece);
                self.found.lived.retain(|other| !is_same_line(other));
                if std::mem::take(&mut self.wants_proof) {
                    self.found.catch = Some(Catch { test, mutant: Some(mutant), is_stale: false });
                }
            }
            MutantFate::Lived => {
                self.pieces_that_lived.extend((!target.is_omission).then_some(target.piece));
                if self.found.lived.len() < LIVED_KEPT && !self.found.lived.iter().any(is_same_line) {
                    self.found.lived.push(mutant);
                }
                self.second_chances.extend((!target.mutants.is_empty()).then_some(target));
            }
            MutantFate::ShowsNothing if !target.mutants.is_empty() => self.targets.push_front(target),
            MutantFate::ShowsNothing => {}
        }
    }

    /// How many changed lines had no turn, and could have told something.
    pub(crate) fn untried(&self) -> usize {
        self.targets.iter().filter(|target| !target.is_omission).count()
    }

    pub(crate) fn result(&self) -> (Proof, Mutation) {
        let proof = if self.found.catch.is_some() {
            Proof::Proven
        } else if !self.found.lived.is_empty() {
            Proof::ShowsNothing
        } else {
            Proof::Inconclusive
        };
        (proof, self.found.clone())
    }
}
