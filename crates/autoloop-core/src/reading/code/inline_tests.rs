//! The tests that Rust and Vitest keep inside the files of the product.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::language::Language;
use super::source::Source;
use crate::data::text;

/// The attributes of a module of tests, or of one test, up to its keyword.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let (more, visibility) = (r"(?:\s*#\[.*?\])*?\s*", r"(?:pub(?:\(.*?\))? )?");
    let module = format!(r"#\[cfg\((?:all\()?test\b.*?\]{more}{visibility}mod ");
    let test = format!(r"#\[(?:\w+::)?test\b.*?\]{more}{visibility}(?:async )?fn ");
    text::pattern(&format!(r"(?m)^(?:#\[.*\]\s*)*?(?:{module}|{test})"))
});

static VITEST_OPENING: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(?m)^if ?\(import\.meta\.vitest\)"));

/// Where they are in a file.
fn places(language: Language, source: &Source<'_>) -> Vec<Range<usize>> {
    let (mut places, mut from) = (Vec::new(), 0);
    let pattern = match language {
        Language::Rust => &OPENING,
        Language::JavaScript => &VITEST_OPENING,
        _ => return places,
    };
    while let Some(opening) = pattern.find_at(&source.masked, from) {
        let mut depth = 0;
        let is_end = |c: char| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0 && (c == '}' || c == ';')
        };
        from = source.masked[opening.end()..].find(is_end).map_or(source.masked.len(), |end| opening.end() + end + 1);
        places.push(opening.start()..from);
    }
    places
}

/// A file as code, in which its tests count as comments.
pub(super) fn without(language: Language, file: &str) -> Option<Source<'_>> {
    let mut source = Source::read(language, file)?;
    places(language, &source).into_iter().for_each(|place| source.blank(place));
    Some(source)
}

/// A file cut at its tests: one more piece of product than there are pieces of tests.
fn pieces<'a>(path: &str, file: &'a str) -> (Vec<&'a str>, Vec<&'a str>) {
    let language = Language::of(path).filter(|language| match language {
        Language::Rust => ["test)", "test]", "test,", "::test"].iter().any(|it| file.contains(it)),
        _ => file.contains("import.meta.vitest"),
    });
    let found = language.and_then(|language| Some(places(language, &Source::read(language, file)?)));
    let (mut product, mut tests, mut from) = (Vec::new(), Vec::new(), 0);
    for place in found.unwrap_or_default() {
        product.push(&file[from..place.start]);
        from = place.end;
        tests.push(&file[place]);
    }
    product.push(&file[from..]);
    (product, tests)
}

/// The product's code in a file, and its tests.
pub(crate) fn split(path: &str, file: &str) -> (String, String) {
    let (product, tests) = pieces(path, file);
    (product.concat(), tests.join("\n\n"))
}

/// The file with `tests` in place of its own.
pub(crate) fn with_tests(path: &str, file: &str, tests: &str) -> String {
    let (product, _) = pieces(path, file);
    let parts = product.iter().take(1).copied().chain([tests]).chain(product.iter().skip(1).copied());
    let parts: Vec<_> = parts.map(|part| part.trim_matches(['\r', '\n'])).filter(|part| !part.is_empty()).collect();
    parts.join("\n\n") + "\n"
}
