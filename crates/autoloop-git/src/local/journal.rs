//! The engine's journal: lines appended to one file, of which the last counts.
//!
//! Appending costs one sync where replacing the file costs two.

use std::fs::{self, File};
use std::io::Write;

use autoloop_core::ports::DamagedJournal;

use super::files::{JOURNAL, RunFiles};
use crate::error::{Context, Result, if_present};
use crate::system::durable::{self, Sync};

const COMPACT_ABOVE: usize = 512 * 1024;

impl RunFiles {
    fn journal_bytes(&self) -> Result<Option<Vec<u8>>> {
        let path = self.path(JOURNAL);
        if_present(fs::read(&path)).on("read", &path)
    }

    /// All of its lines, as they are.
    pub(crate) fn journal(&self) -> Result<Option<String>> {
        Ok(self.journal_bytes()?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Even if it is empty, torn or garbled, which only the engine can tell.
    pub(crate) fn last_journal_entry(&self) -> Result<Option<String>> {
        Ok(self.journal()?.map(|text| text.lines().next_back().unwrap_or_default().to_owned()))
    }

    pub(crate) fn keep_damaged_journal(&self) -> Result<Option<DamagedJournal>> {
        let Some(bytes) = self.journal_bytes()?.filter(|bytes| !bytes.is_empty()) else { return Ok(None) };
        let entries = String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect();
        Ok(Some(DamagedJournal::new(self.keep_damaged(JOURNAL, &bytes)?.into(), entries)))
    }
}

/// The journal, open for writing under the run's lock.
#[derive(Default)]
pub(crate) struct JournalFile {
    open: Option<(File, usize)>,
    last_written: Option<String>,
}

impl JournalFile {
    /// What an engine may go on from: the entry just written, or else any, since the last may be damaged.
    pub(crate) fn standing_entries(&self, files: &RunFiles) -> Result<String> {
        self.last_written.clone().map_or_else(|| Ok(files.journal()?.unwrap_or_default()), Ok)
    }

    pub(crate) fn write(&mut self, files: &RunFiles, entry: &str) -> Result<()> {
        let (path, line) = (files.path(JOURNAL), format!("{entry}\n"));
        self.last_written = None;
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
        self.last_written = Some(line);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_last_line_is_given_as_it_is_and_every_copy_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let files = RunFiles::new(folder.path().try_into().unwrap(), "autonomous/run");
        files.create().unwrap();
        assert_eq!(files.last_journal_entry().unwrap(), None);
        fs::write(files.path(JOURNAL), "").unwrap();
        assert_eq!(files.last_journal_entry().unwrap().unwrap(), "");

        let cases = [(&b"{}\n{\"pau"[..], "{\"pau"), (b"{}\n\0\xff\n", "\0\u{fffd}")];
        let copies = cases.map(|(bytes, last)| {
            fs::write(files.path(JOURNAL), bytes).unwrap();
            assert_eq!(files.last_journal_entry().unwrap().unwrap(), last);
            files.keep_damaged_journal().unwrap().unwrap()
        });
        for (copy, (bytes, last)) in copies.into_iter().zip(cases) {
            assert_eq!(copy.entries, ["{}", last]);
            assert_eq!(fs::read(copy.place).unwrap(), bytes);
        }
    }
}
