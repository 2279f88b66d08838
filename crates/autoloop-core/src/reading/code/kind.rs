//! Telling a change that has no test to ask for from one to code.

use std::sync::LazyLock;

use regex::Regex;

use super::change::{key, running};
use super::inline_tests;
use super::language::Language;
use super::masking::STRING;
use super::source::Source;
use crate::data::state::evidence::ChangeKind;
use crate::data::text::pattern;

static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i)^(?:(?:pub |export |const |var |let )*["'<]?_*version_*["'>]?(?:: *&?\w+)? *[=:]? *["']?)?v?\d+\.\d+\.\d+"#,
    )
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
        let (mut depth, mut keys, mut is_words, mut goes_on) = (0, Vec::new(), false, false);
        let is_string = |code: &str| code.chars().all(|c| c == STRING);
        for line in lines.iter().filter(|line| with_imports || !FOR_TYPES.is_match(line.masked)) {
            // In Python, a string that is a whole statement is documentation. Its further lines begin at the margin.
            let is_further_line = goes_on && line.masked.starts_with(STRING);
            let begins_words = depth == 0 && !is_further_line && language == Language::Python;
            is_words = is_string(line.masked.trim()) && if is_further_line { is_words } else { begins_words };
            goes_on = line.masked.trim_end().ends_with([STRING, '\\']);
            keys.extend((!is_words).then(|| key(language, line)));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_does_not_run_is_documentation_or_types() {
        let (words, types) = (Some(ChangeKind::Documentation), Some(ChangeKind::Types));
        for (path, old, new, kind) in [
            ("a.py", "def f():\n    \"\"\"A\n    b\"\"\"\n", "def f():\n    \"\"\"A\n    c\n    d\"\"\"\n", words),
            ("a.py", "q = \"\"\"\n  A\n  b\n\"\"\"\n", "q = \"\"\"\n  A\n\"\"\"\n", None),
            ("a.py", "A = [\n    'a'\n]\n", "A = [\n    'b'\n]\n", None),
            ("a.py", "def f(a, b=1):\n    c = a\n", "def f(a: A[1], b: int = 1) -> B:\n    c: C = a\n", types),
            ("a.py", "A = {\n    a: 1,\n}\n", "A = {\n    a: 2,\n}\n", None),
            ("a.ts", "function f(a, b) {\n}\n", "type A =\n  | 'a';\nfunction f(a: M<A, 1>, b?: B): C {\n}\n", types),
            ("a.ts", "f(a ? b : 1);\n", "f(a ? b : 2);\n", None),
            ("a.rs", "fn f() {}\n", "/// Words.\nfn f() {}\n", words),
        ] {
            assert_eq!(of_source(path, old, new), kind, "{new}");
        }
    }

    #[test]
    fn only_the_projects_own_number_is_a_version() {
        for line in ["version = \"1.2.3\"", "\"version\": \"1.2.3\",", "__version__ = '1.2.3'", "1.2.3"] {
            assert!(is_version(&[line], &[line]), "{line}");
        }
        for line in ["MIN_TLS_VERSION = 1.2", "api_version = \"2.1.0\"", "1.5"] {
            assert!(!is_version(&[line], &[line]), "{line}");
        }
    }
}
