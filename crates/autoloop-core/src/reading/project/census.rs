//! How many tests a project's files define, to hold against how many a gate runs.

use std::sync::LazyLock;

use regex::Regex;

use crate::data::paths::{self, Part};
use crate::data::text::pattern;
use crate::reading::code::Language;
use crate::reading::files::{Files, Folder};

const MOST_FILES: usize = 3000;
/// These hold other projects' tests, or tests as data.
const PASSED_OVER: &str =
    ".* node_modules vendor third_party testdata fixtures __fixtures__ example* template* doc docs";

static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?mx)^\s*(?:
            (?:async\ )?def\ test | \#\[(?:\w+::)?test[\](] | func\ Test[A-Z_] | (?:it|test)\(\s*['"`] | it\ ['"]
            | @(?:Parameterized)?Test\b | \[(?:Fact|Theory|Test|TestMethod)\b | public\ function\ test
        )"#,
    )
});

/// It is a lower bound where tests are made in loops, and too high where some are for another system.
pub(super) fn defined_tests(files: &dyn Files, folder: &str) -> u32 {
    let folders = Folder::open(files, folder).descendants(PASSED_OVER);
    let may_have_tests =
        |path: &String| path.ends_with(".rs") || (paths::part(path) == Part::Test && Language::of(path).is_some());
    let sources = folders.iter().flat_map(Folder::files).filter(may_have_tests).take(MOST_FILES);
    let counts = sources.filter_map(|path| files.read(&path)).map(|text| DEFINITION.find_iter(&text).count() as u32);
    counts.fold(0, u32::saturating_add)
}
