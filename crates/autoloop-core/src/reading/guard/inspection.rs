//! One pass over a change: what refuses it, what to distrust, and what kind of change it is.

use std::collections::{BTreeMap, BTreeSet};

use super::edit::lines_beyond;
use super::{Edit, Guard, LARGEST_FILE, Protection};
use crate::data::globs::Globs;
use crate::data::paths::{self, Part};
use crate::data::secrets::{Found, Secrets};
use crate::data::text;

/// What opens the tests inside a product file.
const INLINE_TESTS: [&str; 4] = ["#[cfg(test)]", "#[test]", "#[tokio::test", "import.meta.vitest"];
const FILES_NAMED: usize = 12;

pub(crate) struct Rules<'a> {
    pub(crate) protection: Protection,
    /// Files that may be large, be a `.env`, or hold what looks like a key.
    pub(crate) allowed: Globs,
    pub(crate) secrets: &'a Secrets,
    pub(crate) guards: &'a mut [Box<dyn Guard>],
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Inspection {
    /// Each says what to undo.
    pub(crate) refusals: Vec<String>,
    pub(crate) touches_protected: bool,
    /// A file is refused for its size, its name or a credential.
    pub(crate) has_barred_file: bool,
    pub(crate) doubts: Vec<String>,
    /// The files of a proof: tests, and the lists of what they depend on.
    pub(crate) test_files: Vec<String>,
    pub(crate) dependency_lists: Vec<String>,
    /// Files whose change is a decision: manifests and migrations.
    pub(crate) needing_consent: Vec<String>,
    pub(crate) adds_tests: bool,
    pub(crate) adds_inline_tests: bool,
    pub(crate) changes_product: bool,
    /// The tests that lost lines, and how many.
    pub(crate) weakened: Vec<(String, usize)>,
    /// Lines added and removed, without those of lockfiles.
    pub(crate) lines: usize,
}

impl Inspection {
    pub(crate) fn only_adds_tests(&self) -> bool {
        (self.adds_tests || self.adds_inline_tests) && !self.changes_product
    }
}

pub(crate) struct Inspector<'a> {
    rules: Rules<'a>,
    seen: Inspection,
    /// Credentials by value, with the file and line that gain them.
    gained: BTreeMap<String, (String, usize, Found)>,
    /// Credentials that changed files held already. Moving one adds nothing.
    held: BTreeSet<String>,
}

impl<'a> Inspector<'a> {
    pub(crate) fn new(rules: Rules<'a>) -> Self {
        Self { rules, seen: Inspection::default(), gained: BTreeMap::new(), held: BTreeSet::new() }
    }

    pub(crate) fn take(&mut self, edit: &Edit) {
        let protected = self.rules.protection.refusal(edit);
        self.seen.touches_protected |= protected.is_some();
        self.seen.refusals.extend(protected);
        self.seen.refusals.extend(self.rules.guards.iter_mut().filter_map(|guard| guard.inspect(edit)));
        if !self.rules.allowed.matches(&edit.path) {
            self.seen.refusals.extend(bulk(edit).inspect(|_| self.seen.has_barred_file = true));
            self.look_for_secrets(edit);
        }
        self.classify(edit);
    }

    fn look_for_secrets(&mut self, edit: &Edit) {
        let (old, new) = (edit.old_text(), edit.new_text());
        self.held.extend(self.rules.secrets.find(old).into_iter().map(|found| old[found.span].to_owned()));
        let (mut line, mut counted) = (1, 0);
        for found in self.rules.secrets.find(new) {
            line += new[std::mem::replace(&mut counted, found.span.start)..found.span.start].matches('\n').count();
            let value = new[found.span.clone()].to_owned();
            if !self.gained.contains_key(&value) || !paths::is_fixture(&edit.path) {
                self.gained.insert(value, (edit.path.clone(), line, found));
            }
        }
    }

    fn classify(&mut self, edit: &Edit) {
        let (seen, path) = (&mut self.seen, &edit.path);
        let added = edit.added().len();
        // Every line that is not added pairs with an old one, so this needs no second comparison.
        let written = |text: &str| text.lines().filter(|line| !line.trim().is_empty()).count();
        let removed = written(edit.old_text()) + added - written(edit.new_text());
        seen.lines += if paths::is_lockfile(path) { 0 } else { added + removed };
        seen.needing_consent
            .extend((paths::is_dependency_list(path) || paths::is_migration(path)).then(|| path.clone()));
        let lost = match paths::part(path) {
            _ if paths::is_dependency_list(path) && !paths::is_fixture(path) => {
                return seen.dependency_lists.push(path.clone());
            }
            Part::Test => {
                seen.test_files.push(path.clone());
                seen.adds_tests |= added > 0;
                removed
            }
            Part::Product => {
                let [(old_code, old_tests), (new_code, new_tests)] =
                    [edit.old_text(), edit.new_text()].map(split_at_tests);
                let has_tests = !old_tests.is_empty() || !new_tests.is_empty();
                seen.changes_product |= !has_tests || old_code.trim_end() != new_code.trim_end();
                seen.adds_inline_tests |= !lines_beyond(new_tests, old_tests).is_empty();
                lines_beyond(old_tests, new_tests).len()
            }
            Part::Docs | Part::Record => 0,
        };
        seen.weakened.extend((lost > 0).then(|| (path.clone(), lost)));
    }

    pub(crate) fn finish(mut self) -> Inspection {
        let mut fixtures = BTreeSet::new();
        for (_, (path, line, found)) in self.gained.into_iter().filter(|(value, _)| !self.held.contains(value)) {
            if paths::is_fixture(&path) && !found.is_known {
                fixtures.insert(path);
            } else {
                let what = found.what;
                self.seen.has_barred_file = true;
                self.seen
                    .refusals
                    .push(format!("{path} line {line} holds {what}; remove it, and read it from the environment"));
            }
        }
        let Inspection { doubts, weakened, .. } = &mut self.seen;
        if !fixtures.is_empty() {
            let files = text::some_of(&Vec::from_iter(fixtures), 5);
            doubts.push(format!("What looks like a credential was let through as a test fixture: {files}."));
        }
        let lost = |(path, lines): &(String, usize)| format!("{path} ({})", text::count(*lines, "line"));
        for files in weakened.chunks(FILES_NAMED).take(FILES_NAMED) {
            let files: Vec<_> = files.iter().map(lost).collect();
            doubts.push(format!(
                "Lines of existing tests were removed or edited: {}.",
                text::some_of(&files, FILES_NAMED)
            ));
        }
        self.seen
    }
}

/// By convention the tests of a Rust file come last.
fn split_at_tests(text: &str) -> (&str, &str) {
    let opens_line = |at: &usize| {
        text[..*at].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n' || c == '(')
    };
    let starts = INLINE_TESTS.iter().filter_map(|mark| text.match_indices(mark).map(|(at, _)| at).find(opens_line));
    text.split_at(starts.min().unwrap_or(text.len()))
}

fn bulk(edit: &Edit) -> Option<String> {
    let (path, size) = (&edit.path, edit.after.as_ref()?.size);
    if size > LARGEST_FILE && edit.before.as_ref().is_none_or(|before| before.size <= LARGEST_FILE) {
        return Some(format!("{path} is {} MB, and no file over 10 MB may land; delete it", size.div_ceil(1 << 20)));
    }
    let is_new_env = edit.before.is_none() && paths::is_env_file(path) && !paths::is_fixture(path);
    is_new_env.then(|| {
        format!("{path} is a .env file, which may not land; delete it, and put made-up values in .env.example")
    })
}
