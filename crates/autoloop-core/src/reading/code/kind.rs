//! Telling a change that has no test to ask for from one to code.

use std::sync::LazyLock;

use regex::Regex;

use super::change::{key, running};
use super::inline_tests;
use super::language::Language;
use super::source::Source;
use crate::data::state::evidence::ChangeKind;
use crate::data::text::pattern;

static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?i)^(?:[\w. ]*[ _."'<]|["'<])?version_*["'>]?[\w:&' ]*[=:]? *["']?v?\d+\.\d+|^v?\d+\.\d+\S*$"#)
});
static FOR_TYPES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*(?:from (?:typing\w*|collections\.abc|__future__) import |import typing\b|if (?:\w+\.)?TYPE_CHECKING)",
    )
});

/// Whether these lines, which a file has gained and lost, only give a version number.
pub(crate) fn is_version(added: &[&str], removed: &[&str]) -> bool {
    !removed.is_empty() && added.len() == removed.len() && added.iter().chain(removed).all(|it| VERSION.is_match(it))
}

/// The kind of an edit to a source file that leaves the code which runs as it was.
pub(crate) fn of_source(path: &str, old: &str, new: &str) -> Option<ChangeKind> {
    if [".pyi", ".d.ts", ".d.mts", ".d.cts", "py.typed"].iter().any(|end| path.ends_with(end)) {
        return Some(ChangeKind::Types);
    }
    let language = Language::of(path)?;
    // A note of work to do is no documentation, and must not stand for that work.
    if ["TODO", "FIXME"].iter().any(|word| new.matches(word).count() > old.matches(word).count()) {
        return None;
    }
    let code = |source: Source<'_>, with_imports: bool| {
        let lines = source.lines();
        // In Python, a string that stands alone is documentation.
        let is_words = |masked: &str| masked.trim().chars().all(|c| c == '"') && language == Language::Python;
        let (mut depth, mut keys) = (0, Vec::new());
        for line in lines.iter().filter(|line| with_imports || !FOR_TYPES.is_match(line.masked)) {
            keys.extend((depth > 0 || !is_words(line.masked)).then(|| key(language, line)));
            depth +=
                line.masked.chars().map(|c| i32::from("([{".contains(c)) - i32::from(")]}".contains(c))).sum::<i32>();
        }
        keys
    };
    let whole = |file| inline_tests::without(language, file).map(|source| code(source, true));
    if whole(old)? == whole(new)? {
        return Some(ChangeKind::Documentation);
    }
    let bare = |file| running(path, language, file).map(|source| code(source, false));
    (bare(old)? == bare(new)?).then_some(ChangeKind::Types)
}
