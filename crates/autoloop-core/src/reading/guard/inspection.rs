//! One pass over a change: what refuses it, what to distrust, and what kind of change it is.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::edit::lines_beyond;
use super::old_judge::{self, Share};
use super::{Edit, Guard, LARGEST_FILE, Protection};
use crate::data::globs::Globs;
use crate::data::paths::{self, Part};
use crate::data::secrets::{Found, Secrets};
use crate::data::state::evidence::ChangeKind;
use crate::data::text;
use crate::reading::code::{Language, inline_tests, kind};
use crate::reading::project::is_dependency_list;

/// The text of a change is kept for later readings up to this size.
const KEPT_BYTES: usize = 8 * 1024 * 1024;
const LINES_SHOWN: usize = 8;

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
    /// The protected files that it touches, each with some of its lines. Each has a refusal too.
    pub(crate) protected: Vec<String>,
    /// A file is refused for its size, its name or a credential.
    pub(crate) has_barred_file: bool,
    pub(crate) doubts: Vec<String>,
    /// Every changed file, and what the old judge gets of it.
    pub(crate) shares: Vec<(String, Share)>,
    /// The changed files of the product that are in a known language.
    pub(crate) sources: Vec<Edit>,
    /// The paths of all its changed files.
    pub(crate) product: Vec<String>,
    /// The tests in each changed file that has any, before and after.
    pub(crate) tests: Vec<(String, String)>,
    pub(crate) dependency_lists: Vec<String>,
    /// Files whose change is a decision: manifests and migrations.
    pub(crate) needing_consent: Vec<String>,
    pub(crate) adds_tests: bool,
    pub(crate) adds_inline_tests: bool,
    pub(crate) changes_product: bool,
    /// What it is, if no file's change has a test to ask for.
    pub(crate) kind: Option<ChangeKind>,
    /// It is the same for changes that leave the same code in the product, whatever their tests.
    pub(crate) product_digest: u32,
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
    kept_bytes: usize,
    changes_code: bool,
    product: DefaultHasher,
}

impl<'a> Inspector<'a> {
    pub(crate) fn new(rules: Rules<'a>) -> Self {
        let (seen, gained, held, product) = Default::default();
        Self { rules, seen, gained, held, kept_bytes: 0, changes_code: false, product }
    }

    pub(crate) fn take(&mut self, edit: &Edit) {
        let protected = self.rules.protection.refusal(edit);
        self.seen.protected.extend(protected.is_some().then(|| excerpt(edit)));
        self.seen.refusals.extend(protected);
        self.seen.refusals.extend(self.rules.guards.iter_mut().filter_map(|guard| guard.inspect(edit)));
        if !self.rules.allowed.matches(&edit.path) {
            self.seen.refusals.extend(bulk(edit).inspect(|_| self.seen.has_barred_file = true));
            self.seen.refusals.extend(conflict_markers(edit));
            self.look_for_secrets(edit);
        }
        self.classify(edit);
        if !self.changes_code {
            let kind = kind_of(edit);
            self.changes_code = kind.is_none();
            self.seen.kind = kind.and(kind.max(self.seen.kind));
        }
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
        seen.needing_consent.extend((is_dependency_list(path) || paths::is_migration(path)).then(|| path.clone()));
        let (old, new) = (edit.old_text(), edit.new_text());
        let mut share = old_judge::share(edit, self.rules.protection.is_tool(path));
        let has_room = Language::of(path).is_some() && self.kept_bytes + old.len() + new.len() <= KEPT_BYTES;
        self.kept_bytes += if has_room { old.len() + new.len() } else { 0 };
        let lost = match paths::part(path) {
            _ if is_dependency_list(path) && !paths::is_fixture(path) => {
                seen.dependency_lists.push(path.clone());
                0
            }
            Part::Test => {
                seen.tests.extend(has_room.then(|| (old.to_owned(), new.to_owned())));
                seen.adds_tests |= added > 0;
                removed
            }
            Part::Product => {
                let [(old_code, old_tests), (new_code, new_tests)] = [old, new].map(|it| inline_tests::split(path, it));
                if old_tests == new_tests || old_code.trim() != new_code.trim() {
                    seen.changes_product = true;
                    seen.product.push(path.clone());
                    (path, new_code.trim()).hash(&mut self.product);
                    seen.sources.extend((has_room && old_judge::is_source(path)).then(|| edit.clone()));
                }
                if share == Share::Product && old_tests != new_tests && edit.before.is_some() && edit.after.is_some() {
                    share = Share::Spliced(inline_tests::with_tests(path, new, &old_tests));
                }
                seen.adds_inline_tests |= !lines_beyond(&new_tests, &old_tests).is_empty();
                let lost = lines_beyond(&old_tests, &new_tests).len();
                seen.tests.extend((has_room && old_tests != new_tests).then_some((old_tests, new_tests)));
                lost
            }
            Part::Docs | Part::Record => 0,
        };
        seen.shares.push((path.clone(), share));
        seen.weakened.extend((lost > 0).then(|| (path.clone(), lost)));
    }

    pub(crate) fn finish(mut self) -> Inspection {
        self.seen.product_digest = self.product.finish() as u32;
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
        let Inspection { doubts, .. } = &mut self.seen;
        if !fixtures.is_empty() {
            let files = text::some_of(&Vec::from_iter(fixtures), 5);
            doubts.push(format!("What looks like a credential was let through as a test fixture: {files}."));
        }
        self.seen
    }
}

/// `None` for a change to code.
fn kind_of(edit: &Edit) -> Option<ChangeKind> {
    let (path, old, new) = (edit.path.as_str(), edit.old_text(), edit.new_text());
    let is_version = || kind::is_version(&edit.added(), &edit.removed());
    match paths::part(path) {
        Part::Test => Some(ChangeKind::Tests),
        Part::Docs | Part::Record => Some(ChangeKind::Documentation),
        Part::Product if is_version() => Some(ChangeKind::Version),
        Part::Product if is_dependency_list(path) => Some(ChangeKind::Dependencies),
        Part::Product if old_judge::only_sets_a_tool_up(path) => Some(ChangeKind::Settings),
        Part::Product => {
            let has_other_tests = inline_tests::split(path, old).1 != inline_tests::split(path, new).1;
            let kind = kind::of_source(path, old, new)?;
            Some(if has_other_tests { kind.max(ChangeKind::Tests) } else { kind })
        }
    }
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

fn conflict_markers(edit: &Edit) -> Option<String> {
    let gains = |marker: &str| {
        let count = |text: &str| text.lines().filter(|line| line.starts_with(marker)).count();
        count(edit.new_text()) > count(edit.old_text())
    };
    (gains("<<<<<<< ") && gains(">>>>>>> "))
        .then(|| format!("{} holds the markers of a conflict; resolve it, and take them out", edit.path))
}

/// A file's name with the first lines that it loses and gains.
fn excerpt(edit: &Edit) -> String {
    let signed =
        |sign, lines: Vec<&str>| lines.iter().map(|line| format!("`{sign} {}`", text::one_line(line, 100))).collect();
    let lines: [Vec<String>; 2] = [signed('-', edit.removed()), signed('+', edit.added())];
    let shown = lines.iter().filter(|lines| !lines.is_empty()).map(|lines| text::some_of(lines, LINES_SHOWN / 2));
    let verb = if edit.before.is_none() {
        "adds"
    } else if edit.after.is_none() {
        "deletes"
    } else {
        "changes"
    };
    format!("{verb} {} ({})", text::one_line(&edit.path, 200), shown.collect::<Vec<_>>().join("; ")).replace(" ()", "")
}
