//! Where a user's routines are kept.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use autoloop_core::routine::Registry;
use autoloop_core::state::StateError;
use autoloop_core::text;

use crate::host::files::write_atomically;
use crate::host::paths::locate;

/// A registry that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RoutineError {
    /// There is no home directory to keep it in.
    #[error("your home directory is unknown; set AUTOLOOP_HOME")]
    NoHome,
    /// The file is damaged or too new.
    #[error("{} cannot be used, and was left as it is: {source}; mend it or move it away", .path.display())]
    #[non_exhaustive]
    Unusable {
        /// The registry.
        path: PathBuf,
        /// What is wrong with it.
        source: StateError,
    },
    /// The file or its folder cannot be read or written.
    #[error("could not use {}: {source}", .path.display())]
    #[non_exhaustive]
    Io {
        /// The registry.
        path: PathBuf,
        /// The system's answer.
        source: io::Error,
    },
}

/// The registry on disk, with its locks.
#[derive(Clone, Debug)]
pub struct Routines {
    folder: PathBuf,
}

/// The sole right to something, until this is dropped or its process dies.
#[derive(Debug)]
pub struct Claim {
    _lock: File,
}

impl Routines {
    /// The routines in `$AUTOLOOP_HOME/routines`.
    pub fn of_user() -> Result<Self, RoutineError> {
        locate("$AUTOLOOP_HOME/routines").map(Self::at).ok_or(RoutineError::NoHome)
    }

    /// The routines in another folder.
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The folder that holds the registry and the logs.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The registry, which is empty if there is no file.
    pub fn read(&self) -> Result<Registry, RoutineError> {
        match fs::read(self.path()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Registry::default()),
            bytes => Registry::from_json(&text::decode(&bytes.map_err(|error| self.io(error))?).0)
                .map_err(|source| RoutineError::Unusable { path: self.path(), source }),
        }
    }

    /// Reads, changes and writes the registry as one step, among all processes.
    pub fn update<T>(&self, change: impl FnOnce(&mut Registry) -> T) -> Result<T, RoutineError> {
        let lock = self.open("registry")?;
        lock.lock().map_err(|error| self.io(error))?;
        let before = self.read()?;
        let mut registry = before.clone();
        let result = change(&mut registry);
        if registry != before {
            write_atomically(&self.path(), &format!("{:#}\n", serde_json::json!(registry)))
                .map_err(|error| self.io(error))?;
        }
        Ok(result)
    }

    /// The right to fire or tend a routine, unless another process has it. Ask for its duty again once you do.
    pub fn claim(&self, name: &str) -> Result<Option<Claim>, RoutineError> {
        let lock = self.open(&format!("claim-{}", name.replace(['/', '\\'], "_")))?;
        Ok(lock.try_lock().is_ok().then_some(Claim { _lock: lock }))
    }

    fn open(&self, name: &str) -> Result<File, RoutineError> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| File::create(self.folder.join(format!("{name}.lock"))))
            .map_err(|error| self.io(error))
    }

    fn path(&self) -> PathBuf {
        self.folder.join("registry.json")
    }

    fn io(&self, source: io::Error) -> RoutineError {
        RoutineError::Io { path: self.path(), source }
    }
}
