//! What the measurements of a change say against it, and what is only worth knowing.

use super::known_failures;
use crate::data::state::evidence::{Doubt, DoubtKind};
use crate::data::state::{Item, Measurement, State};
use crate::data::text::{self, one_line};
use crate::reading::code::signs::{self, Examples};
use crate::reading::guard::Inspection;
use crate::reading::guard::old_judge::Share;

const TESTS_NAMED: usize = 8;
const FILES_NAMED: usize = 8;

/// Finds a line, given a path and the file before and after.
type Sign<'a> = &'a dyn Fn(&str, &str, &str) -> Option<(usize, String)>;

/// What it means that the old gate did this on the new code.
pub(crate) fn of_old_gate(state: &State, run: &Measurement, inspection: &Inspection) -> Option<Doubt> {
    let seen = match known_failures::others(state, run).as_slice() {
        _ if run.passed() => return None,
        [] => {
            let shown = run.excerpt(3);
            format!("The gate as it was before the change {} on the new code ({})", run.result(), one_line(&shown, 200))
        }
        tests => {
            format!("Tests as they were before the change fail on the new code: {}", text::some_of(tests, TESTS_NAMED))
        }
    };
    let judges = inspection.shares.iter().filter(|(_, share)| matches!(share, Share::Judge | Share::Spliced(_)));
    let files: Vec<_> = judges.map(|(path, _)| path).collect();
    let files = if files.is_empty() { "a new file of tests".to_owned() } else { text::some_of(&files, FILES_NAMED) };
    Some(Doubt::new(DoubtKind::JudgeChanged, format!("{seen}. It passes only with the changes to {files}.")))
}

/// What the diff itself says. `tests` is the text of the tests that the change answers to.
pub(crate) fn of_diff<'a>(item: &Item, inspection: &Inspection, tests: impl Iterator<Item = &'a str>) -> Vec<Doubt> {
    let mut examples = Examples::default();
    tests.for_each(|tests| examples.read(tests));
    examples.excuse(&format!("{}\n{}", item.title, item.details.as_deref().unwrap_or_default()));
    let first = |kind, what: &str, find: Sign<'_>| {
        inspection.sources.iter().find_map(|edit| {
            let (line, code) = find(&edit.path, edit.old_text(), edit.new_text())?;
            Some(Doubt::new(kind, format!("{}:{line} {what}: `{code}`.", one_line(&edit.path, 200))))
        })
    };
    let fitted = DoubtKind::FittedToTests;
    let found = [
        first(fitted, "gives a test's answer for that test's input", &|path, old, new| examples.fitted(path, old, new)),
        first(fitted, "asks whether a test is running", &signs::test_detection),
        first(DoubtKind::Suppression, "silences a checker", &signs::suppression),
    ];
    found.into_iter().flatten().collect()
}

/// A test that is loosened while it still passes shows in no measurement, so the reader is told where to look.
pub(crate) fn edited_tests(inspection: &Inspection) -> Option<String> {
    let lost = |(path, lines): &(String, usize)| format!("{path} ({})", text::count(*lines, "line"));
    let files: Vec<_> = inspection.weakened.iter().map(lost).collect();
    (!files.is_empty()).then(|| format!("It edits existing tests: {}.", text::some_of(&files, FILES_NAMED)))
}

/// No test that passes shows a gain in speed or size.
pub(crate) fn unmeasured_gain(item: &Item) -> Option<String> {
    let remark =
        "It asks for speed or size, and nothing was measured. With `minimize`, an item lands only on a real gain.";
    item.lacks_number().then(|| remark.to_owned())
}
