//! The engine's journal: lines appended to one file, of which the last whole one counts.
//!
//! Appending costs one sync where replacing the file costs two.

use std::fs::{self, File};
use std::io::Write;

use gix::bstr::ByteSlice;

use super::RunFiles;
use crate::error::{Doing, Result, if_present};
use crate::history::durable::{self, Sync};

pub(super) const NAME: &str = "journal";
const COMPACT_ABOVE: usize = 64 * 1024;

impl RunFiles {
    pub(crate) fn read_journal(&self) -> Result<Option<String>> {
        let path = self.path(NAME);
        let bytes = if_present(fs::read(&path)).on("read", &path)?.unwrap_or_default();
        let whole = bytes.lines_with_terminator().rfind(|line| line.ends_with(b"\n") && !line.contains(&0));
        Ok(whole.map(|line| line.trim_end().to_str_lossy().into_owned()))
    }
}

/// The journal, open for writing under the run's lock.
#[derive(Default)]
pub(crate) struct JournalFile {
    open: Option<(File, usize)>,
}

impl JournalFile {
    pub(crate) fn write(&mut self, files: &RunFiles, entry: &str) -> Result<()> {
        let (path, line) = (files.path(NAME), format!("{entry}\n"));
        // An engine's first entry starts a new file, so it never follows half a line.
        self.open = Some(match self.open.take().filter(|(_, length)| *length < COMPACT_ABOVE) {
            Some((mut file, length)) => {
                file.write_all(line.as_bytes()).and_then(|()| file.sync_data()).on("write", &path)?;
                (file, length + line.len())
            }
            None => {
                durable::replace(&path, line.as_bytes(), Sync::Now)?;
                (File::options().append(true).open(&path).on("open", &path)?, line.len())
            }
        });
        Ok(())
    }
}
