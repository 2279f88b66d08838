//! The wrong versions of a change: mutants of its changed lines, and of nothing else.

use std::sync::LazyLock;

use regex::Regex;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::language::Language;
use super::source::Line;
use super::{inline_tests, operators};
use crate::data::history::TreeId;
use crate::data::state::evidence::Mutant;
use crate::data::text;

const LONGEST_LINE: usize = 400;
const LONGEST_UNDO: usize = 15;
/// Ends every file that holds a mutant, so that one is known even if the journal is lost.
const MARK: &str = "autoloop: a mutant of tree";

static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r"\b(?:fn|def|func|function|class|struct|enum|trait|module|export|public|private|protected) ")
});
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(?i)not.?implemented|unimplemented|\btodo\b|^\s*(?:pass|\.\.\.)\s*$"));

/// Changed lines that lie together, in one definition.
#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    /// For each line, its wrong values, the likeliest to be noticed first.
    pub(crate) lines: Vec<Vec<Mutant>>,
    /// The block undone, or a line without its effect.
    pub(crate) omissions: Vec<Mutant>,
}

/// The mutants of what a file has gained. `None` if the file cannot be read as code.
pub(crate) fn of(path: &str, old: &str, new: &str) -> Option<Vec<Block>> {
    let language = Language::of(path)?;
    let (old, new) = (inline_tests::without(language, old)?, inline_tests::without(language, new)?);
    let (old_lines, new_lines) = (old.lines(), new.lines());
    let key = |line: &Line<'_>| (if language == Language::Python { line.indent() } else { 0 }, line.essence());
    let keys = |lines: &[Line<'_>]| lines.iter().map(key).collect::<Vec<_>>();
    let mut blocks = Vec::new();
    for change in capture_diff_slices(Algorithm::Patience, &keys(&old_lines), &keys(&new_lines)) {
        let (was, is) = (&old_lines[change.old_range()], &new_lines[change.new_range()]);
        if change.tag() == DiffTag::Equal || is_reformatted(was, is) {
            continue;
        }
        let before = change.new_range().start.checked_sub(1).map(|at| new_lines[at]);
        let mut undone = undo(path, new.text, before, was, is);
        let definitions = is.chunk_by(|_, next| !DEFINITION.is_match(next.masked));
        for lines in definitions.chain(is.is_empty().then_some(is)) {
            let each = |wrong: fn(Language, Line<'_>) -> Vec<String>| {
                let lines = lines.iter().filter(|line| line.text.len() <= LONGEST_LINE);
                lines.map(move |line| {
                    wrong(language, *line).into_iter().map(|wrong| mutant(path, line, wrong)).collect()
                })
            };
            blocks.push(Block {
                lines: each(operators::wrong_values).filter(|mutants: &Vec<_>| !mutants.is_empty()).collect(),
                omissions: undone.take().into_iter().chain(each(operators::omissions).flatten()).collect(),
            });
        }
    }
    Some(blocks)
}

fn mutant(path: &str, line: &Line<'_>, wrong: String) -> Mutant {
    Mutant { path: path.to_owned(), line: line.number, right: line.text.to_owned(), wrong }
}

/// Whether the lines were only broken or quoted in another way.
fn is_reformatted(was: &[Line<'_>], is: &[Line<'_>]) -> bool {
    let joined =
        |lines: &[Line<'_>]| lines.iter().map(Line::essence).collect::<String>().replace([',', ';', '"', '\''], "");
    joined(was) == joined(is) && was.first().map(Line::indent) == is.first().map(Line::indent)
}

/// The old lines in place of the new. Not if a name or a first body would go: a test notices that without testing.
fn undo(path: &str, file: &str, before: Option<Line<'_>>, was: &[Line<'_>], is: &[Line<'_>]) -> Option<Mutant> {
    let is_fit = |line: &Line<'_>| !DEFINITION.is_match(line.masked) && line.text.len() <= LONGEST_LINE;
    let adds_a_name = was.is_empty() && is.iter().any(|line| line.indent() == 0);
    if adds_a_name || !was.iter().chain(is).all(is_fit) || was.iter().any(|line| PLACEHOLDER.is_match(line.text)) {
        return None;
    }
    // Lines that were only deleted are put back after the one before them.
    let anchor = before.filter(|_| is.is_empty());
    let (first, last) = (is.first().copied().or(anchor)?.number, is.last().copied().or(anchor)?.number);
    let right = file.split_inclusive('\n').take(last).skip(first - 1).collect();
    let wrong = anchor.iter().chain(was).map(|line| line.text).collect();
    (was.len().max(last - first) <= LONGEST_UNDO).then(|| Mutant { path: path.to_owned(), line: first, right, wrong })
}

/// The file with the mutant in it, marked with the tree that it is a mutant of.
pub(crate) fn marked(mutant: &Mutant, file: &str, tree: &TreeId) -> Option<String> {
    let (comment, end) =
        (Language::of(&mutant.path)?.line_comment(), if file.contains("\r\n") { "\r\n" } else { "\n" });
    Some(format!("{}{end}{end}{comment} {MARK} {}{end}", mutant.apply(file)?.trim_end(), tree.as_str()))
}

/// The tree that a file is a mutant of, if it is one.
pub(crate) fn original_tree(file: &str) -> Option<TreeId> {
    let (_, rest) = file.lines().next_back()?.split_once(' ')?;
    Some(TreeId::new(rest.strip_prefix(MARK)?.trim()))
}
