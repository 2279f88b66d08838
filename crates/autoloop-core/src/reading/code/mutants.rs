//! Files that are made wrong on purpose.

use super::functions::Entry;
use super::language::Language;
use super::source::{Line, Source};
use crate::data::history::TreeId;
use crate::data::state::evidence::Mutant;

/// Ends every file that holds a mutant, so that one is known even if the journal is lost.
const MARK: &str = "autoloop: a mutant of tree";

pub(super) fn of(path: &str, line: &Line<'_>, wrong: String) -> Mutant {
    Mutant { path: path.to_owned(), line: line.number, right: line.text.to_owned(), wrong }
}

/// A mutant that fails wherever it is reached, so tests that pass on it never get there.
pub(super) fn tripwire(path: &str, language: Language, file: &str, entry: Entry) -> Option<Mutant> {
    // No compiler may see that the code after it is dead.
    let failure = match language {
        Language::Python => "raise BaseException(\"reached\")",
        Language::Ruby => "exit!(70)",
        Language::JavaScript => "if (Date.now()) throw new Error(\"reached\");",
        Language::Rust => "assert!(::core::hint::black_box(false));",
        Language::Go => "if true { panic(\"reached\") };",
        Language::Java => "if (true) throw new Error();",
        Language::CSharp => "if (System.Environment.TickCount64 > 0) throw new System.Exception();",
        Language::C => "if (1) __builtin_trap();",
    };
    let (Entry::Statement(at) | Entry::Line(at) | Entry::Expression(at)) = entry;
    let start = file.get(..at)?.rfind('\n').map_or(0, |end| end + 1);
    let right = file[start..].split_inclusive('\n').next()?;
    let (before, after) = right.split_at_checked(at - start)?;
    let wrong = match entry {
        Entry::Line(_) => format!("{}{failure}\n{right}", &right[..right.len() - right.trim_start().len()]),
        Entry::Statement(_) if language == Language::Python => format!("{before} {failure};{after}"),
        Entry::Statement(_) => format!("{before} {failure}{after}"),
        Entry::Expression(_) => format!("{before}(() => {{ {failure} }})() || {after}"),
    };
    Some(Mutant {
        path: path.to_owned(),
        line: file[..start].matches('\n').count() + 1,
        right: right.to_owned(),
        wrong,
    })
}

pub(super) fn tripwire_on_loading(path: &str, language: Language, source: &Source<'_>) -> Option<Mutant> {
    if !matches!(language, Language::Python | Language::JavaScript | Language::Ruby) {
        return None;
    }
    let first = source.lines().into_iter().find(|line| !line.text.starts_with("#!"))?;
    let start = source.text.split_inclusive('\n').take(first.number - 1).map(str::len).sum();
    tripwire(path, language, source.text, Entry::Line(start))
}

/// The file, marked with the tree that it is a mutant of.
pub(crate) fn marked(path: &str, file: &str, tree: &TreeId) -> Option<String> {
    let (comment, end) = (Language::of(path)?.line_comment(), if file.contains("\r\n") { "\r\n" } else { "\n" });
    Some(format!("{}{end}{end}{comment} {MARK} {}{end}", file.trim_end(), tree.as_str()))
}

/// The tree that a file is a mutant of, if it is one.
pub(crate) fn original_tree(file: &str) -> Option<TreeId> {
    let (_, rest) = file.lines().next_back()?.split_once(' ')?;
    Some(TreeId::new(rest.strip_prefix(MARK)?.trim()))
}
