//! The whole output of a command that failed, where the next agent can read it. The fence hides the transcripts.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use autoloop_core::ports::{Purpose, Site};

pub(super) fn path(site: &Site, iteration: u32, purpose: Purpose) -> Option<PathBuf> {
    let is_shown = matches!(purpose, Purpose::Setup | Purpose::Gate | Purpose::Check);
    Some(site.failure_logs.as_ref().filter(|_| is_shown)?.join(format!("{iteration:04}-{purpose}.log")))
}

pub(super) fn find(site: &Site, iteration: u32, purpose: Purpose) -> Option<String> {
    Some(path(site, iteration, purpose).filter(|path| path.is_file())?.display().to_string())
}

/// Copies what a transcript has gained since it had `earlier` bytes.
pub(super) fn write(transcript: &Path, earlier: u64, log: &Path) -> io::Result<()> {
    let mut transcript = File::open(transcript)?;
    // A transcript that had grown large was begun anew.
    let start = if transcript.metadata()?.len() < earlier { 0 } else { earlier };
    transcript.seek(SeekFrom::Start(start))?;
    log.parent().map_or(Ok(()), fs::create_dir_all)?;
    io::copy(&mut transcript, &mut File::create(log)?).map(drop)
}
