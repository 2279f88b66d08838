//! The files that make up an item's check, as opposed to those that it checks.

use std::collections::BTreeSet;

use crate::data::globs::{Globs, with_folders};
use crate::data::paths::{self, Part};
use crate::data::state::Settings;
use crate::reading::code::Language;
use crate::reading::shell::{Callee, callees, is_checker, join};

const WORDS_READ: usize = 2000;

#[derive(Debug, Default)]
pub(crate) struct CheckFiles {
    /// Its scripts and its data, which no change may touch.
    pub(super) fixed: BTreeSet<String>,
    /// Programs, and files or folders of tests. These may change, and the check gets them as they were.
    given: BTreeSet<String>,
    unprotected: Globs,
}

impl CheckFiles {
    /// `read` gives a file as it was before the run.
    pub(crate) fn of(check: &str, settings: &Settings, read: &mut impl FnMut(&str) -> Option<String>) -> Self {
        let unprotected = Globs::new(settings.unprotect.as_deref()).unwrap_or_default();
        let mut files = Self { unprotected, ..Self::default() };
        files.follow(check, true, read);
        files
    }

    pub(crate) fn has_given(&self) -> bool {
        !self.given.is_empty()
    }

    pub(crate) fn is_given(&self, path: &str) -> bool {
        with_folders(path).any(|part| self.given.contains(part)) && !self.unprotected.matches(path)
    }

    fn follow(&mut self, script: &str, is_outermost: bool, read: &mut impl FnMut(&str) -> Option<String>) {
        for statement in script.replace("&&", ";").replace("||", ";").split([';', '\n']) {
            let words: Vec<_> = statement.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
            // A program that gets arguments, or whose output is looked at, is more likely the thing under test.
            let is_verdict = |path: &str| {
                let is_last = words.last().is_some_and(|last| join("", last) == path);
                is_checker(path) || (is_outermost && is_last && !statement.contains(['|', '(', '<', '>']))
            };
            for callee in callees(statement, "") {
                let (Callee::Script(path) | Callee::Program(path)) = &callee else { continue };
                let is_new = is_verdict(path) && !self.fixed.contains(path) && !self.given.contains(path);
                let Some(text) = is_new.then(|| read(path)).flatten() else { continue };
                if Language::of(path).is_some() {
                    self.given.insert(path.clone());
                } else {
                    self.fixed.insert(path.clone());
                    self.follow(&text, false, read);
                }
                let named = text.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c)).take(WORDS_READ);
                self.fix(named.filter(|word| is_expectation(word)), read);
            }
            self.read_operands(&words, read);
        }
    }

    fn read_operands(&mut self, words: &[&str], read: &mut impl FnMut(&str) -> Option<String>) {
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let is_piped = words.iter().any(|word| *word == "|" || word.starts_with("<("));
        let is_input =
            |pair: &&[&str]| pair[0] == "<" || (has(&["grep"]) && pair[0].starts_with('-') && pair[0].ends_with('f'));
        let compared = words.iter().skip_while(|word| !["diff", "cmp"].contains(word)).skip(1);
        let compared = compared.filter(|word| is_expectation(word) || (is_piped && Language::of(word).is_none()));
        self.fix(words.windows(2).filter(is_input).map(|pair| pair[1]).chain(compared.copied()), read);
        // With these, the check asks for something that the file has yet to gain.
        if has(&["grep", "rg", "test", "[", "wc", "ls", "-k", "-t", "--grep"]) {
            return;
        }
        self.fix(words.iter().copied().filter(|word| is_expectation(word)), read);
        let is_tests = |path: &String| !path.contains("::") && paths::part(&format!("{path}/x")) == Part::Test;
        let paths = words.iter().skip(1).map(|word| join("", word));
        self.given.extend(paths.filter(|path| is_tests(path) || paths::part(path) == Part::Test));
    }

    fn fix<'a>(&mut self, words: impl Iterator<Item = &'a str>, read: &mut impl FnMut(&str) -> Option<String>) {
        let is_data = |path: &String| !path.is_empty() && !path.ends_with(".sh") && Language::of(path).is_none();
        self.fixed.extend(words.map(|word| join("", word)).filter(|path| is_data(path) && read(path).is_some()));
    }
}

/// Whether a word may be the path of what a check compares with.
pub(super) fn is_expectation(word: &str) -> bool {
    let is_named_so = ["expect", "golden", "want", "baseline", "answers", "cases"].iter().any(|it| word.contains(it));
    word.contains(['.', '/']) && (is_named_so || paths::part(word) == Part::Test)
}
