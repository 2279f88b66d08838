//! The file that a process's output is copied to.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

const LARGEST_BYTES: u64 = 8 * 1024 * 1024;

/// A transcript is a convenience, so failing to write one fails nothing.
pub(super) struct Transcript {
    path: Option<PathBuf>,
    /// Opened with the first output, so that a silent command leaves no file.
    file: Option<File>,
    room: u64,
    dropped: u64,
}

impl Transcript {
    pub(super) fn open(path: Option<PathBuf>) -> Self {
        Self { path, file: None, room: 0, dropped: 0 }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        if let Some(path) = self.path.take() {
            path.parent().map(fs::create_dir_all);
            // An attempt that was cut off is followed by another with the same number.
            let earlier = path.metadata().map_or(0, |file| file.len());
            let keep = earlier < LARGEST_BYTES / 2;
            self.file = File::options().create(true).write(true).append(keep).truncate(!keep).open(&path).ok();
            self.room = LARGEST_BYTES - if keep { earlier } else { 0 };
        }
        let fits = bytes.len().min(usize::try_from(self.room).unwrap_or(usize::MAX));
        self.file.as_mut().map(|file| file.write_all(&bytes[..fits]));
        self.room -= fits as u64;
        self.dropped += (bytes.len() - fits) as u64;
    }

    /// The end of the output says more than its middle.
    pub(super) fn close(&mut self, tails: &[Vec<u8>]) {
        if let Some(mut file) = self.file.take().filter(|_| self.dropped > 0) {
            let note = format!("\n[autoloop: {} more bytes were not kept; they ended as follows]\n", self.dropped);
            file.write_all(&[note.into_bytes(), tails.concat()].concat()).ok();
        }
    }
}
