//! The memory file, which all runs of a repository share.

use std::fs::{self, File};

use autoloop_core::notebook::Notebook;
use autoloop_core::{Input, InputError, LaunchError};
use camino::{Utf8Path, Utf8PathBuf};

use crate::error::{Context, Result, if_present};
use crate::system::durable::{self, Sync};
use crate::system::remove::remove;

pub(crate) struct MemoryFile {
    pub(crate) path: Utf8PathBuf,
    lock: Utf8PathBuf,
}

impl MemoryFile {
    pub(crate) fn new(common_dir: &Utf8Path, local_folder: &Utf8Path) -> Self {
        Self { path: common_dir.join("autoloop-memory.md"), lock: local_folder.join("memory-lock") }
    }

    pub(crate) fn read(&self) -> Result<Option<String>> {
        Ok(self.input()?.map(|input| input.text))
    }

    /// A file with characters that could not be read is left as it is, since writing it would lose them.
    pub(crate) fn change(&self, change: impl FnOnce(&str) -> String) -> Result<()> {
        self.lock.parent().map(fs::create_dir_all);
        let _lock = File::create(&self.lock).and_then(|lock| lock.lock().map(|()| lock)).on("lock", &self.lock)?;
        let input = self.input()?;
        if input.as_ref().is_some_and(|input| input.is_lossy) {
            return Err(LaunchError::file(&self.path, "it is not valid UTF-8; save it as UTF-8").into());
        }
        let before = input.map(|input| input.text).unwrap_or_default();
        let after = change(&before);
        if Notebook::read(&after).is_empty() {
            remove(&self.path).and_then(|()| remove(&self.lock))?;
            self.lock.ancestors().skip(1).take(2).try_for_each(fs::remove_dir).ok();
            return Ok(());
        }
        if after.lines().eq(before.lines()) {
            Ok(())
        } else {
            durable::replace(&self.path, after.as_bytes(), Sync::Now)
        }
    }

    fn input(&self) -> Result<Option<Input>> {
        let file = if_present(File::open(&self.path)).map_err(InputError::from);
        Ok(file.and_then(|file| file.map(Input::read).transpose()).map_err(|why| LaunchError::file(&self.path, why))?)
    }
}
