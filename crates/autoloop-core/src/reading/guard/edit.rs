//! One file of a change, and a rule that looks at it.

use std::collections::BTreeMap;

/// A change that adds a larger file than this does not land.
pub const LARGEST_FILE: u64 = 10 * 1024 * 1024;

/// A rule of your own, beside the built-in ones. Any `FnMut(&Edit) -> Option<String>` is one.
pub trait Guard {
    /// Called for each file of a change before the gate runs. `Some` refuses the change with a
    /// strike, and the text should tell the agent what to undo.
    fn inspect(&mut self, edit: &Edit) -> Option<String>;
}

impl<F: FnMut(&Edit) -> Option<String>> Guard for F {
    fn inspect(&mut self, edit: &Edit) -> Option<String> {
        self(edit)
    }
}

/// One file of a change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Edit {
    /// Its path from the top of the repository, with `/`.
    pub path: String,
    /// What it was; `None` for a new file.
    pub before: Option<Content>,
    /// What it is; `None` for a deleted file.
    pub after: Option<Content>,
}

/// One version of a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Content {
    /// Its size in bytes.
    pub size: u64,
    /// Its text; empty for a binary file, or one larger than [`LARGEST_FILE`].
    pub text: String,
}

impl Content {
    /// A file of `size` bytes. Pass no `bytes` for one that is too large to read.
    pub fn new(size: u64, bytes: &[u8]) -> Self {
        let text = crate::data::text::decode(bytes).0;
        Self { size, text: if text.contains('\0') { String::new() } else { text.into_owned() } }
    }
}

impl Edit {
    /// A file before and after.
    pub fn new(path: impl Into<String>, before: Option<Content>, after: Option<Content>) -> Self {
        Self { path: path.into(), before, after }
    }

    /// The lines that the file has gained, trimmed. One that only moved within it is not among them.
    pub fn added(&self) -> Vec<&str> {
        lines_beyond(self.new_text(), self.old_text())
    }

    /// The lines that the file has lost, in the same sense.
    pub fn removed(&self) -> Vec<&str> {
        lines_beyond(self.old_text(), self.new_text())
    }

    /// The edit as a unified diff.
    pub fn diff(&self) -> String {
        let name = |side: &Option<Content>, prefix| {
            side.as_ref().map_or("/dev/null".to_owned(), |_| format!("{prefix}/{}", self.path))
        };
        let (old, new) = (name(&self.before, "a"), name(&self.after, "b"));
        // Comparing takes time in the square of the difference.
        if self.old_text() == self.new_text() || self.added().len() + self.removed().len() > 5000 {
            return format!("--- {old}\n+++ {new}\n(binary, empty, very large, or changed only in mode)\n");
        }
        similar::TextDiff::from_lines(self.old_text(), self.new_text()).unified_diff().header(&old, &new).to_string()
    }

    pub(crate) fn old_text(&self) -> &str {
        self.before.as_ref().map_or("", |content| &content.text)
    }

    pub(crate) fn new_text(&self) -> &str {
        self.after.as_ref().map_or("", |content| &content.text)
    }
}

/// The lines of `text` that `other` does not have as often.
pub(super) fn lines_beyond<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    // Most of an edited file is unchanged, and need not be sorted.
    let same = text.lines().zip(other.lines()).take_while(|(a, b)| a == b).count();
    let mut spare: BTreeMap<&str, usize> = BTreeMap::new();
    other.lines().skip(same).for_each(|line| *spare.entry(line.trim()).or_default() += 1);
    let mut is_new = |line: &str| match spare.get_mut(line) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    text.lines().skip(same).map(str::trim).filter(|line| !line.is_empty() && is_new(line)).collect()
}
