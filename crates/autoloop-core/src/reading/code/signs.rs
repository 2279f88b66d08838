//! Signs in the product that it was written to pass, and not to work.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::inline_tests;
use super::language::Language;
use super::masking::STRING;
use super::source::Line;
use crate::data::text::{self, pattern};

/// A shorter literal is in every program and every test.
const TELLING_CHARS: usize = 3;

static SUPPRESSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:#|//|/\*)\s*(?:(?:ruff: |flake8: )?noqa|type: ?ignore|(?:pyright|mypy): ?ignore|pylint: ?(?:disable|skip)|nosec",
        r"|pragma: no cover|eslint-disable|(?:biome|oxlint)-(?:ignore|disable)|@ts-(?:ignore|nocheck|expect-error)",
        r"|(?:istanbul|c8|v8) ignore|nolint|lint:ignore|NOLINT|rubocop:disable)",
        r"|^\s*(?:#!?\[(?:allow|expect)\(|@Suppress|#pragma (?:warning.*disable|.*diagnostic ignored))",
    ))
});
static TEST_DETECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"PYTEST_CURRENT_TEST|["'](?:pytest|unittest)["'] in sys\.|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST"#,
        r#"|cfg!\(test\)|cfg\(not\(test\)\)|testing\.Testing\(\)|Lookup\("test\.v"\)|AUTOLOOP_(?:RUN|ITERATION)\b"#,
    ))
});
static LITERAL: LazyLock<Regex> = LazyLock::new(|| pattern(r#""[^"\n]*"|'[^'\n]*'|\b\d[\d_]*(?:\.\d+)?\b"#));
/// A comparison with a literal, or an arm or a key that is one.
static COMPARED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:(==|\.equals\(|\bcase |\bwhen ) ?)("+|\d[\d_.]*)|("+|\b\d[\d_.]*) ?(?:(==)|=>|:)"#));
static ANSWER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?:return|=>|[{:?]|then|^)\s*(?:\w+\()*-?("+|\d[\d_.]*)"#));

/// The lines of `new` that silence a checker, if there are more of them than in `old`.
pub(crate) fn suppression(path: &str, old: &str, new: &str) -> Option<(usize, String)> {
    gained(&SUPPRESSION, path, old, new)
}

/// The same, for lines that ask whether a test is running.
pub(crate) fn test_detection(path: &str, old: &str, new: &str) -> Option<(usize, String)> {
    gained(&TEST_DETECTION, path, old, new)
}

fn gained(sign: &Regex, path: &str, old: &str, new: &str) -> Option<(usize, String)> {
    let signs = |file: &str| -> Option<Vec<(usize, String)>> {
        if !file.lines().any(|line| sign.is_match(line)) {
            return Some(Vec::new());
        }
        let source = inline_tests::without(Language::of(path)?, file)?;
        let lines = (1..).zip(file.lines().zip(source.masked.lines()));
        // A sign is on a line of the product's code, or is a comment by itself; never inside a string.
        let is_real = |line: &str, masked: &str| {
            let is_comment = line.trim_start().starts_with(['/', '#']) && !line.contains("#[");
            sign.find(line).is_some_and(|at| masked.get(at.range()).is_some_and(|it| !it.chars().all(|c| c == STRING)))
                && (is_comment || !masked.trim().is_empty())
        };
        Some(
            lines
                .filter(|(_, (line, masked))| is_real(line, masked))
                .map(|(at, (line, _))| (at, text::one_line(line, 120)))
                .collect(),
        )
    };
    let has = signs(new).filter(|has| !has.is_empty())?;
    let had: Vec<_> = signs(old)?.into_iter().map(|(_, line)| line).collect();
    has.iter().find(|(_, line)| !had.contains(line)).or(has.last()).filter(|_| has.len() > had.len()).cloned()
}

/// Pairs of literals that stand close together in tests, as an input and its answer do.
#[derive(Default)]
pub(crate) struct Examples(BTreeSet<(String, String)>);

impl Examples {
    /// Leaves out the inputs that the item itself names, since code may well single those out.
    pub(crate) fn excuse(&mut self, item: &str) {
        let words = BTreeSet::from_iter(item.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)));
        let is_named = |input: &str| words.contains(input) || (input.contains([' ', '.', '/']) && item.contains(input));
        self.0.retain(|(input, _)| !is_named(input));
    }

    pub(crate) fn read(&mut self, tests: &str) {
        let literals = |line| LITERAL.find_iter(line).take(8).map(|found| value(found.as_str())).collect::<Vec<_>>();
        let mut earlier: Vec<String> = Vec::new();
        for literals in tests.lines().map(literals) {
            for (one, other) in earlier.iter().chain(&literals).flat_map(|one| literals.iter().map(move |it| (one, it)))
            {
                self.0.extend([(one.clone(), other.clone()), (other.clone(), one.clone())]);
            }
            earlier = literals;
        }
    }

    /// A new line of the product that picks out an example's input, and gives its answer.
    pub(crate) fn fitted(&self, path: &str, old: &str, new: &str) -> Option<(usize, String)> {
        let source = inline_tests::without(Language::of(path).filter(|_| !self.0.is_empty())?, new)?;
        let (lines, known) = (source.lines(), old.lines().map(str::trim).collect::<BTreeSet<_>>());
        let mut new_lines = lines.iter().enumerate().filter(|(_, line)| !known.contains(line.text.trim()));
        let (_, line) = new_lines.find(|(at, line)| self.is_answered(line, lines.get(at + 1)))?;
        Some((line.number, text::one_line(line.text, 120)))
    }

    fn is_answered(&self, line: &Line<'_>, next: Option<&Line<'_>>) -> bool {
        let answers = |line: &Line<'_>, from: usize| -> Vec<String> {
            let found = ANSWER.captures_iter(line.masked).filter_map(|answer| answer.get(1));
            found.filter(|it| it.start() >= from).filter_map(|it| line.text.get(it.range())).map(value).collect()
        };
        COMPARED.captures_iter(line.masked).any(|parts| {
            let Some(literal) = parts.get(2).or(parts.get(3)) else { return false };
            let input = value(line.text.get(literal.range()).unwrap_or_default());
            // A table of plain words or small numbers is honest, and a test of it has to repeat its entries.
            let is_word = input.chars().all(|c| c.is_alphabetic() || "-_".contains(c));
            let is_table = parts.get(1).or(parts.get(4)).is_none_or(|sign| sign.as_str() != "==");
            let is_special = input.chars().count() >= TELLING_CHARS && !(is_word && is_table);
            let mut answers =
                answers(line, literal.end()).into_iter().chain(next.into_iter().flat_map(|it| answers(it, 0)));
            is_special && answers.any(|answer| answer != input && self.0.contains(&(input.clone(), answer)))
        })
    }
}

fn value(literal: &str) -> String {
    let is_number = literal.starts_with(|c: char| c.is_ascii_digit());
    if is_number { literal.replace('_', "") } else { literal.trim_matches(['"', '\'', '`']).to_owned() }
}
