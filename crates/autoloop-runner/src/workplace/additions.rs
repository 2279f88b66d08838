//! Whether a command stands what is added to it to learn its tests. That must never be why a gate fails.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;

use autoloop_core::ports::{CommandJob, Site};
use autoloop_core::state::Measurement;

use super::asking::{self, Asked};

const HARMLESS: &str = "harmless";
const HARMFUL: &str = "harmful";
const NO_SUCH_PROGRAM: i32 = 127;

/// What is known of one command. It is in a file, so that all slots and later engines count the same tests.
pub(super) struct Additions(PathBuf);

impl Additions {
    pub(super) fn to(job: &CommandJob, site: &Site) -> Self {
        let mut hasher = DefaultHasher::new();
        job.command.hash(&mut hasher);
        Self(site.transcripts.join(format!("additions-{:016x}", hasher.finish())))
    }

    pub(super) fn asked(&self) -> Asked {
        if self.are(HARMFUL) { Asked::Nothing } else { Asked::Names }
    }

    /// Runs the job. If it fails and the additions may be why, it is tried as the user gave it.
    pub(super) fn try_out(
        &self,
        job: &CommandJob,
        site: &Site,
        mut run: impl FnMut(Asked) -> io::Result<Option<Measurement>>,
    ) -> io::Result<Option<Measurement>> {
        // Tracing adds more, and whoever asks for it does without when it fails.
        if self.asked() == Asked::Nothing || job.traced.is_some() || !asking::adds_to(job, site) {
            return run(self.asked());
        }
        let Some(first) = run(Asked::Names)? else { return Ok(None) };
        if first.passed() {
            self.note(HARMLESS);
            return Ok(Some(first));
        }
        // A change may bring in another runner, which then refuses a flag and runs no test.
        let is_cleared = self.are(HARMLESS) && first.tests.is_some_and(|tests| tests != Default::default());
        if is_cleared || matches!(first.exit_code, None | Some(NO_SUCH_PROGRAM)) || first.lacks_service {
            return Ok(Some(first));
        }
        let Some(plain) = run(Asked::Nothing)? else { return Ok(None) };
        if !plain.passed() && first.tests.is_some_and(|tests| tests.failed > 0) {
            self.note(HARMLESS);
        }
        // Failures that only the additions bring to light are real, as when a pipe hides the exit code.
        if !plain.passed() || first.exit_code == Some(0) {
            return Ok(Some(first));
        }
        // One test that fails by chance must not cost the run the names of all.
        let Some(again) = run(Asked::Names)? else { return Ok(None) };
        if again.passed() {
            self.note(HARMLESS);
            return Ok(Some(again));
        }
        // Once the command has stood them, it is a change that does not, and it could hide a lost test.
        if self.are(HARMLESS) {
            return Ok(Some(again));
        }
        self.note(HARMFUL);
        Ok(Some(plain))
    }

    fn are(&self, what: &str) -> bool {
        fs::read_to_string(&self.0).is_ok_and(|known| known == what)
    }

    fn note(&self, what: &str) {
        if !self.are(what) {
            // Without the file, the next failure is looked into again.
            fs::write(&self.0, what).ok();
        }
    }
}
