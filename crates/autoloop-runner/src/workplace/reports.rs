//! The JUnit reports that a gate writes.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use autoloop_core::counts::Tally;
use autoloop_core::ports::{CommandJob, Site};
use autoloop_core::project::STACKS;
use walkdir::WalkDir;

use super::{asking, own_places};

/// How far down a module's reports are looked for.
const DEEPEST: usize = 10;

type Found = BTreeSet<(PathBuf, Option<SystemTime>)>;

/// The reports in the worktree before a command runs, with when each was written.
pub(super) struct Reports {
    root: PathBuf,
    /// The user's globs. With any, no others are looked for.
    given: Vec<String>,
    /// Where the project's runners write theirs, in any module.
    usual: Vec<glob::Pattern>,
    before: Found,
}

impl Reports {
    /// `root` is where the command's writes to the worktree go.
    pub(super) fn before(job: &CommandJob, site: &Site, root: &Path) -> Self {
        let escaped = glob::Pattern::escape(&root.to_string_lossy());
        let given = job.junit.iter().flat_map(|it| [format!("{escaped}/{it}"), format!("{escaped}/{it}/**/*.xml")]);
        let usual = usual(job, site).into_iter().filter(|_| job.junit.is_empty());
        let usual = usual.filter_map(|glob| glob::Pattern::new(&format!("**/{glob}")).ok()).collect();
        let reports = Self { root: root.to_owned(), given: given.collect(), usual, before: Found::new() };
        Self { before: reports.find(), ..reports }
    }

    pub(super) fn are_expected(job: &CommandJob, site: &Site) -> bool {
        !job.junit.is_empty() || !usual(job, site).is_empty()
    }

    pub(super) fn read(self, tally: &mut Tally) {
        for file in self.find().difference(&self.before).filter_map(|(path, _)| File::open(path).ok()) {
            if self.given.is_empty() {
                tally.feed_runners_report(BufReader::new(file));
            } else {
                tally.feed_junit(BufReader::new(file));
            }
        }
    }

    fn find(&self) -> Found {
        let given = self.given.iter().filter_map(|pattern| glob::glob(pattern).ok()).flatten().flatten();
        let files = given.filter(|path| path.is_file()).chain(matching(&self.root, &self.usual));
        files.map(|path| (path.clone(), path.metadata().and_then(|file| file.modified()).ok())).collect()
    }
}

/// Gradle leaves the reports of a task that is up to date, and also of one that has been switched off. Without its own
/// record of their results it writes those of the first kind again, so only new reports need be believed.
pub(super) fn have_gradle_write_anew(job: &CommandJob, site: &Site) {
    if usual(job, site).iter().any(|glob| glob.contains("test-results")) {
        let records = Vec::from_iter(glob::Pattern::new("**/test-results/*/binary/*"));
        matching(&site.worktree, &records).iter().for_each(|file| _ = fs::remove_file(file));
    }
}

/// A script or a Makefile may start the runner, so the project's stacks count as well as the command's words.
fn usual(job: &CommandJob, site: &Site) -> BTreeSet<&'static str> {
    if !asking::runs_tests(job) {
        return BTreeSet::new();
    }
    let named = STACKS.iter().flat_map(|stack| stack.runners).filter(|runner| job.command.contains(runner.words));
    let present = own_places::stacks(site, &job.folders).into_iter().flat_map(|stack| stack.runners);
    named.chain(present).filter_map(|runner| runner.reports).collect()
}

/// No link is followed, since an agent may have made it.
fn matching(root: &Path, patterns: &[glob::Pattern]) -> Vec<PathBuf> {
    if patterns.is_empty() {
        return Vec::new();
    }
    let may_hold = |name: &str| !name.starts_with('.') && !matches!(name, "node_modules" | "classes" | "test-classes");
    let walk = WalkDir::new(root).min_depth(1).max_depth(DEEPEST).into_iter();
    let entries = walk.filter_entry(|entry| may_hold(&entry.file_name().to_string_lossy())).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    let fits = |path: &Path| patterns.iter().any(|pattern| pattern.matches_path_with(path, options));
    files.filter(|path| path.strip_prefix(root).is_ok_and(fits)).collect()
}
