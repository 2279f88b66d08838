//! Words that a forge would act on, made harmless. A commit message or a pull request then does only what we meant.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::data::text::pattern;

/// These look like the keys of issues, as in `Fix UTF-8`, and are none.
const STANDARDS: [&str; 5] = ["UTF", "ISO", "SHA", "RFC", "CVE"];

/// `text`, changed so that it notifies nobody, closes no issue and switches off no CI. A second pass changes nothing.
pub(crate) fn inert(text: &str) -> String {
    static RULES: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
        let verb = r"(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)";
        // `TILL-12` is an issue in Jira, which GitLab can close.
        let issue =
            r"[\w./-]*\\?#\d+|GH-\d+|(?-i:[A-Z][A-Z0-9_]+-\d+)|https?://\S+/(?:issues|work_items|pull)/\d+|\\?\[issue:";
        [
            // A space of no width.
            (pattern(r"(^|[^A-Za-z0-9])@(\w)"), "$1@\u{200b}$2"),
            (pattern(&format!(r"(?i)({verb}[:`\s>]*(?:issues?\s+)?)({issue})")), "$1($2)"),
            (pattern(r"(?i)\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]"), "($1)"),
        ]
    });
    // Twice, since one match may begin inside the one before.
    let twice = RULES.iter().chain(&*RULES);
    twice.fold(text.to_owned(), |text, (pattern, harmless)| {
        let replace = |found: &Captures<'_>| {
            let name = found.get(2).and_then(|issue| issue.as_str().split_once('-')).unwrap_or_default().0;
            let mut words = String::new();
            found.expand(if STANDARDS.contains(&name) { "$0" } else { harmless }, &mut words);
            words
        };
        pattern.replace_all(&text, replace).into_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_to_a_forge_become_words() {
        for (said, shown) in [
            ("@ops, _@a/b and me@example.com", "@~ops, _@~a/b and me@example.com"),
            ("Fixes #7, CLOSES: shop/till#8, see #9", "Fixes (#7), CLOSES: (shop/till#8), see #9"),
            ("resolved\nhttps://example.com/a/b/-/issues/3.", "resolved\n(https://example.com/a/b/-/issues/3)."),
            ("implements issue #4 and fixed GH-5", "implements issue (#4) and fixed (GH-5)"),
            ("Fixes TILL-12, and fixes UTF-8", "Fixes (TILL-12), and fixes UTF-8"),
            ("Tidy [skip ci] [CI SKIP]", "Tidy (skip ci) (CI SKIP)"),
        ] {
            assert_eq!(inert(said).replace('\u{200b}', "~"), shown);
            assert_eq!(inert(&inert(said)), inert(said));
        }
    }
}
