//! The events that no record commit holds, one line of JSON each.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};

use autoloop_core::ports::StoredEvent;

use super::files::{JOURNAL, RunFiles};
use crate::error::{Context, Result, if_present};

/// Among the transcripts, so that it goes when they do.
pub(crate) const EVENTS: &str = "transcripts/events.jsonl";
/// How far back the latest activity is looked for.
const RECENT_BYTES: u64 = 256 * 1024;

/// The file, open for writing under the run's lock.
#[derive(Default)]
pub(crate) struct EventFile(Option<File>);

impl EventFile {
    pub(crate) fn append(&mut self, files: &RunFiles, event: &StoredEvent) -> io::Result<()> {
        let mut line = serde_json::to_string(event)? + "\n";
        let mut file = match self.0.take() {
            Some(file) => file,
            None => {
                fs::create_dir_all(files.transcripts())?;
                let file = File::options().create(true).append(true).open(files.path(EVENTS))?;
                if file.metadata()?.len() > 0 {
                    // The last writer may have left half a line.
                    line.insert(0, '\n');
                }
                file
            }
        };
        file.write_all(line.as_bytes())?;
        self.0 = Some(file);
        Ok(())
    }
}

impl RunFiles {
    /// The events from this byte on, and the byte at which the next will begin.
    pub(crate) fn events_from(&self, mut offset: u64) -> Result<(Vec<StoredEvent>, u64)> {
        let (path, mut events, mut line) = (self.path(EVENTS), Vec::new(), Vec::new());
        let Some(mut file) = if_present(File::open(&path)).on("read", &path)?.map(BufReader::new) else {
            return Ok((events, offset));
        };
        file.seek(SeekFrom::Start(offset)).on("read", &path)?;
        while file.read_until(b'\n', &mut line).on("read", &path)? > 0 && line.ends_with(b"\n") {
            offset += line.len() as u64;
            events.extend(serde_json::from_slice::<StoredEvent>(&line));
            line.clear();
        }
        Ok((events, offset))
    }

    /// A number that changes when the run's state, events, requests or review do. It costs a few system calls.
    pub fn revision(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        // A file that is replaced changes the time of its folder.
        for name in ["", JOURNAL, EVENTS, "inbox", "handover.json"] {
            self.path(name).metadata().map(|file| (file.len(), file.modified().ok())).ok().hash(&mut hasher);
        }
        self.is_locked().hash(&mut hasher);
        hasher.finish()
    }

    fn recent_events(&self) -> Vec<StoredEvent> {
        let length = self.path(EVENTS).metadata().map_or(0, |file| file.len());
        self.events_from(length.saturating_sub(RECENT_BYTES)).unwrap_or_default().0
    }

    /// What the engine last said that it was doing.
    pub fn activity(&self) -> Option<String> {
        self.recent_events().iter().rev().find_map(|stored| stored.event.activity())
    }

    /// The same for each of the latest iterations.
    pub fn activities(&self) -> std::collections::BTreeMap<u32, String> {
        let events = self.recent_events();
        events.iter().filter_map(|stored| Some((stored.event.about()?.0, stored.event.activity()?))).collect()
    }
}
