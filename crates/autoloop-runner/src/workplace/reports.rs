//! The JUnit reports that a gate writes.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use autoloop_core::counts::Tally;
use autoloop_core::ports::CommandJob;
use autoloop_core::project::STACKS;

/// The reports in the worktree before a command runs, with when each was written.
pub(super) struct Reports {
    patterns: Vec<String>,
    before: BTreeSet<(PathBuf, Option<SystemTime>)>,
    /// Gradle leaves the reports of tests that it need not run again.
    keeps_old_ones: bool,
}

impl Reports {
    pub(super) fn before(job: &CommandJob, worktree: &Path) -> Self {
        let root = glob::Pattern::escape(&worktree.to_string_lossy());
        let given = job.junit.iter().flat_map(|glob| [format!("{root}/{glob}"), format!("{root}/{glob}/**/*.xml")]);
        let runners = STACKS.iter().flat_map(|stack| stack.runners);
        let usual =
            runners.filter(|it| job.junit.is_empty() && job.command.contains(it.words)).filter_map(|it| it.reports);
        // Modules are looked for two folders down.
        let usual = usual.flat_map(|glob| ["", "*/", "*/*/"].map(|module| format!("{root}/{module}{glob}")));
        let patterns: Vec<_> = given.chain(usual).collect();
        Self { before: find(&patterns), patterns, keeps_old_ones: job.command.contains("gradle") }
    }

    pub(super) fn are_expected(&self) -> bool {
        !self.patterns.is_empty()
    }

    pub(super) fn read(self, has_succeeded: bool, tally: &mut Tally) {
        let counts = |report: &_| !self.before.contains(report) || (self.keeps_old_ones && has_succeeded);
        for (path, _) in find(&self.patterns).into_iter().filter(counts) {
            File::open(path).into_iter().for_each(|file| tally.feed_junit(BufReader::new(file)));
        }
    }
}

fn find(patterns: &[String]) -> BTreeSet<(PathBuf, Option<SystemTime>)> {
    let files = patterns
        .iter()
        .filter_map(|pattern| glob::glob(pattern).ok())
        .flatten()
        .flatten()
        .filter(|path| path.is_file());
    files.map(|path| (path.clone(), path.metadata().and_then(|file| file.modified()).ok())).collect()
}
