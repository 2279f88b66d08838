//! What one source file has gained, function by function.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::functions::{self, Function};
use super::language::Language;
use super::source::{Line, Source};
use super::{annotations, inline_tests, mutants, operators};
use crate::data::state::evidence::Mutant;

const LONGEST_LINE: usize = 400;
/// Where more lines were rewritten at once, each counts as new from end to end.
const LONGEST_COMPARED: usize = 12;

pub(crate) struct ChangedFile {
    pub(crate) path: String,
    pub(crate) pieces: Vec<Piece>,
    /// The file with more spaces in its changed lines, which only a test that reads its text can notice.
    pub(crate) spaced: String,
    /// It fails as soon as the file is loaded, where a language runs what it loads.
    pub(crate) tripwire: Option<Mutant>,
}

/// The changed lines of one function, or those that are in none.
#[derive(Clone, Default)]
pub(crate) struct Piece {
    pub(crate) function: Option<Function>,
    /// The old file has no function of that name.
    pub(crate) is_new: bool,
    pub(crate) lines: Vec<usize>,
    /// For each line, its wrong values, the likeliest to be noticed first.
    pub(crate) wrong_values: Vec<Vec<Mutant>>,
    /// Lines without their effect.
    pub(crate) omissions: Vec<Mutant>,
    /// It fails as soon as the function is called.
    pub(crate) tripwire: Option<Mutant>,
}

/// The code that runs: without comments, tests and types.
pub(super) fn running<'a>(path: &str, language: Language, file: &'a str) -> Option<Source<'a>> {
    let mut source = inline_tests::without(language, file)?;
    annotations::blank(path, &mut source);
    Some(source)
}

/// What tells one line from another.
pub(super) fn key(language: Language, line: &Line<'_>) -> (usize, String) {
    (if language == Language::Python { line.indent() } else { 0 }, line.essence())
}

impl ChangedFile {
    /// `None` if the file cannot be read as code.
    pub(crate) fn read(path: &str, old: &str, new: &str) -> Option<Self> {
        let language = Language::of(path)?;
        let (old, new) = (running(path, language, old)?, running(path, language, new)?);
        let known = BTreeSet::from_iter(functions::all(language, &old).into_iter().map(|function| function.name));
        let functions = functions::all(language, &new);
        let (old_lines, new_lines) = (old.lines(), new.lines());
        let imports = operators::grouped_imports(&new_lines);
        let keys = |lines: &[Line<'_>]| Vec::from_iter(lines.iter().map(|line| key(language, line)));
        let (mut pieces, mut spaced) = (BTreeMap::<Option<usize>, Piece>::new(), BTreeMap::new());
        for change in capture_diff_slices(Algorithm::Patience, &keys(&old_lines), &keys(&new_lines)) {
            let (was, is) = (&old_lines[change.old_range()], &new_lines[change.new_range()]);
            if change.tag() == DiffTag::Equal || is_reformatted(was, is) {
                continue;
            }
            for line in is.iter().filter(|line| line.masked.contains(|c: char| c.is_alphanumeric() || c == '"')) {
                let owner = functions.iter().rposition(|function| function.lines.contains(&line.number));
                let piece = pieces.entry(owner).or_default();
                piece.lines.push(line.number);
                spaced.insert(line.number, with_more_spaces(line));
                if line.text.len() > LONGEST_LINE || imports.contains(&line.number) {
                    continue;
                }
                let added = added_parts(line, if was.len().max(is.len()) <= LONGEST_COMPARED { was } else { &[] });
                let made = |wrong: Vec<String>| Vec::from_iter(wrong.into_iter().map(|it| mutants::of(path, line, it)));
                let values = made(operators::wrong_values(language, *line, &added));
                piece.wrong_values.extend((!values.is_empty()).then_some(values));
                piece.omissions.extend(made(operators::omissions(language, *line)));
            }
        }
        for (owner, piece) in &mut pieces {
            let Some(function) = owner.map(|at| &functions[at]) else { continue };
            piece.is_new = !known.contains(&function.name);
            piece.tripwire = mutants::tripwire(path, language, new.text, function.entry);
            piece.function = Some(function.clone());
        }
        let lines = (1..).zip(new.text.split_inclusive('\n'));
        Some(Self {
            path: path.to_owned(),
            pieces: pieces.into_values().collect(),
            spaced: lines.map(|(number, line)| spaced.get(&number).map_or(line, String::as_str)).collect(),
            tripwire: mutants::tripwire_on_loading(path, language, &new),
        })
    }
}

/// Whether the lines were only broken or quoted in another way.
fn is_reformatted(was: &[Line<'_>], is: &[Line<'_>]) -> bool {
    let joined =
        |lines: &[Line<'_>]| lines.iter().map(Line::essence).collect::<String>().replace([',', ';', '"', '\''], "");
    joined(was) == joined(is) && was.first().map(Line::indent) == is.first().map(Line::indent)
}

/// The bytes of `line` that the likest of the lines which it replaces did not have.
fn added_parts(line: &Line<'_>, replaced: &[Line<'_>]) -> Vec<Range<usize>> {
    let new = words(line.text);
    let starts = Vec::from_iter(new.iter().scan(0, |at, word| Some(std::mem::replace(at, *at + word.len()))));
    let byte = |word: usize| starts.get(word).copied().unwrap_or(line.text.len());
    let against = |old: &Line<'_>| {
        let changes = capture_diff_slices(Algorithm::Myers, &words(old.text), &new).into_iter();
        let added = changes.filter(|change| change.tag() != DiffTag::Equal).map(|change| change.new_range());
        Vec::from_iter(added.map(|words| byte(words.start)..byte(words.end)))
    };
    let size = |parts: &Vec<Range<usize>>| parts.iter().map(ExactSizeIterator::len).sum::<usize>();
    let likest = replaced.iter().filter(|old| old.text.len() <= LONGEST_LINE).map(against).min_by_key(size);
    // A line that has kept little is a new one.
    likest
        .filter(|parts| 3 * size(parts) < 2 * line.text.trim().len())
        .unwrap_or_else(|| Vec::from_iter(Some(0..line.text.len())))
}

fn words(line: &str) -> Vec<&str> {
    let class = |byte: &u8| (byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii(), *byte == b' ');
    line.as_bytes()
        .chunk_by(|one, next| class(one) == class(next))
        .filter_map(|word| str::from_utf8(word).ok())
        .collect()
}

fn with_more_spaces(line: &Line<'_>) -> String {
    let (code, mut spaced) = (line.indent()..line.masked.trim_end().len(), String::new());
    for (at, c) in line.text.char_indices() {
        let is_between_words = c == ' ' && code.contains(&at) && line.masked.as_bytes()[at] == b' ';
        spaced.extend(std::iter::repeat_n(c, 1 + usize::from(is_between_words)));
    }
    spaced
}
