//! What was measured of a change, in sentences.

use crate::data::state::evidence::ChangeKind;
use crate::data::state::reach::Lines;
use crate::data::state::review::{Finding, FindingStatus};
use crate::data::state::{Facts, Proof};
use crate::data::text;

pub(crate) const UNLABELLED: &str = "The old tests and the wrong versions of its change have not been run yet.";
const PLACES_SHOWN: usize = 12;

/// What kind of change it is, the test that holds it, the lines to read, and what else is worth knowing.
pub(crate) fn sentences(facts: &Facts) -> Vec<String> {
    // The first release stored no more than this.
    let unnamed = || (facts.proof == Some(Proof::Proven)).then(|| "Its tests fail without the change.".to_owned());
    let caught = facts.mutation.catch.as_ref().map(ToString::to_string).or_else(unnamed);
    let unrun = places(&facts.reach.unrun).map(|places| format!("Read {places}, which no test ran."));
    let unheld = places(&unheld(facts)).map(|places| format!("Read {places}, where no test notices a wrong version."));
    let is_all_run = facts.reach.lines_traced > 0 && facts.reach.unrun.is_empty() && facts.kind.is_none();
    let all_run = is_all_run.then(|| "The tests run every changed line that was traced.".to_owned());
    [kind(facts), caught, unrun, unheld, all_run].into_iter().flatten().chain(facts.remarks.iter().cloned()).collect()
}

/// Each wrong version behind those sentences.
pub(crate) fn mutants(facts: &Facts) -> Vec<String> {
    let caught =
        facts.mutation.catch.iter().flat_map(|catch| &catch.mutant).map(|it| format!("A test fails when, at {it}."));
    caught.chain(facts.mutation.lived.iter().map(|mutant| format!("No test fails when, at {mutant}."))).collect()
}

/// The changed lines that no test ran, and those in which none notices a wrong version.
pub(crate) fn lines_to_read(facts: &Facts) -> Vec<Lines> {
    [facts.reach.unrun.clone(), unheld(facts)].concat()
}

/// What has become of a finding.
pub(crate) fn finding(finding: &Finding) -> String {
    let (claim, before) = (finding.reproduction.claim.trim_end_matches('.'), finding.kind.words());
    let run = text::one_line(&finding.reproduction.run, 300);
    match (finding.status, &finding.failure) {
        (FindingStatus::Mended, _) => {
            format!("Found and mended: {claim}. The reviewer's command failed, and passes now.")
        }
        (_, None) => format!("Found: {claim}. The reviewer's command passes on these edits."),
        (_, Some(_)) => format!("Found: {claim}. The reviewer's command `{run}` fails. {before}"),
    }
}

fn unheld(facts: &Facts) -> Vec<Lines> {
    Lines::joined(facts.mutation.lived.iter().map(|mutant| (mutant.path.as_str(), mutant.line)))
}

fn places(lines: &[Lines]) -> Option<String> {
    (!lines.is_empty()).then(|| text::some_of(&Vec::from_iter(lines.iter().map(Lines::to_string)), PLACES_SHOWN))
}

fn kind(facts: &Facts) -> Option<String> {
    let reach = &facts.reach;
    Some(match facts.kind? {
        ChangeKind::Documentation => "It changes only documentation, so there is no test to ask for.".to_owned(),
        ChangeKind::Settings => {
            "It changes the settings of tools and no code, so there is no test to ask for.".to_owned()
        }
        ChangeKind::Version => "It changes a version number and no code, so there is no test to ask for.".to_owned(),
        ChangeKind::Types => "It changes types, and no code that runs.".to_owned(),
        ChangeKind::Dependencies => "It changes a list of dependencies or its settings, and no code.".to_owned(),
        ChangeKind::Tests => match reach.newly_run.as_deref().map(places) {
            Some(Some(places)) => format!("It changes tests and no code. They newly run {places}."),
            Some(None) => "It changes tests and no code. They run no line that was not run before.".to_owned(),
            None => "It changes tests and no code. Which lines they run could not be traced.".to_owned(),
        },
        ChangeKind::Refactor if reach.lines_traced > 0 => format!(
            "It is a refactor, on the agent's word. It changes none of the old tests, and the tests run {} of its {}.",
            reach.lines_run,
            text::count(reach.lines_traced, "changed line")
        ),
        ChangeKind::Refactor => "It is a refactor, on the agent's word. It changes none of the old tests.".to_owned(),
    })
}
