//! The file that says what the user did with a run's work.

use std::fs::{self, File};

use autoloop_core::morning::{Choices, Handover};

use super::files::RunFiles;
use crate::error::{Context, GitError, Result, if_present};
use crate::system::durable::{self, Sync};

const FILE: &str = "handover.json";

impl RunFiles {
    /// A damaged file is an error, since rejected work would otherwise be offered again.
    pub(crate) fn handover(&self) -> Result<Handover> {
        let path = self.path(FILE);
        let Some(bytes) = if_present(fs::read(&path)).on("read", &path)? else { return Ok(Handover::default()) };
        serde_json::from_slice(&bytes).map_err(|error| {
            GitError::failed(
                format!("read {path}"),
                format!("{error}; mend it, or delete it and reject the items again"),
            )
        })
    }

    /// What the user has marked in a review, and not acted on yet.
    pub fn choices(&self) -> Result<Choices> {
        Ok(self.handover()?.choices)
    }

    /// Changes that, durably and as one step among all processes.
    pub fn change_choices(&self, change: impl FnOnce(&mut Choices)) -> Result<()> {
        self.change_handover(|handover| change(&mut handover.choices))
    }

    /// Held from a last look at what the user has decided until that is acted on, so that two commands cannot cross.
    pub(crate) fn lock_decisions(&self) -> Result<File> {
        self.create()?;
        let path = self.path("decisions.lock");
        File::create(&path).and_then(|lock| lock.lock().map(|()| lock)).on("lock", &path)
    }

    pub(crate) fn change_handover(&self, change: impl FnOnce(&mut Handover)) -> Result<()> {
        self.create()?;
        let path = self.path("handover.lock");
        let _lock = File::create(&path).and_then(|lock| lock.lock().map(|()| lock)).on("lock", &path)?;
        let mut handover = self.handover()?;
        change(&mut handover);
        durable::replace(
            &self.path(FILE),
            &serde_json::to_vec_pretty(&handover).context("note the decision")?,
            Sync::Now,
        )
    }
}
