//! The files that an item's words name, which it is likely to change.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::data::state::Item;
use crate::data::{paths, text};

/// Items point to these to have them read.
const READ_ONLY: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CONTRIBUTING.md"];

pub(crate) struct NamedFiles<'a>(BTreeSet<&'a str>);

impl<'a> NamedFiles<'a> {
    pub(crate) fn of(item: &'a Item) -> Self {
        static FILE: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"\w+://\S+|[\w./-]*\w\.[A-Za-z]\w{0,4}\b"));
        let is_file = |word: &&str| {
            let is_product_name = word.starts_with(char::is_uppercase) && word.ends_with(".js") && !word.contains('/');
            let is_other = word.contains("://") || ["e.g", "i.e"].contains(word) || is_product_name;
            !is_other && !READ_ONLY.contains(word) && !paths::is_changelog(word)
        };
        let words = [&item.title].into_iter().chain(&item.details).flat_map(|text| FILE.find_iter(text));
        Self(words.map(|word| word.as_str().trim_start_matches("./")).filter(is_file).collect())
    }

    /// `lexer.rs` may be `src/lexer.rs`, but `a/mod.rs` is not `b/mod.rs`.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let ends_in =
            |path: &str, end: &str| path.strip_suffix(end).is_some_and(|it| it.is_empty() || it.ends_with('/'));
        self.0.iter().any(|one| other.0.iter().any(|other| ends_in(one, other) || ends_in(other, one)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_file_is_an_overlap() {
        for (one, other, expected) in [
            ("Tidy `src/lexer.rs`.", "Speed lexer.rs up", true),
            ("Fix ./a/b.py", "Test a/b.py:12", true),
            ("Fix a/mod.rs", "Fix b/mod.rs", false),
            ("Fix relexer.rs", "Fix lexer.rs", false),
            ("Note it in CHANGELOG.md, e.g. for Node.js 1.2", "Note it in CHANGELOG.md, e.g. for Node.js 1.2", false),
            ("See https://example.com/a.html and AGENTS.md", "See https://example.com/a.html and AGENTS.md", false),
        ] {
            let (first, second) = (Item::new("a", one), Item::new("b", other));
            assert_eq!(NamedFiles::of(&first).overlaps(&NamedFiles::of(&second)), expected, "{one}");
        }
    }
}
