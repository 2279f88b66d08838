//! This machine: its paths, files, clock and sleep. Nothing here knows of a run.

pub(crate) mod awake;
pub(crate) mod clock;
pub(crate) mod disk_files;
pub(crate) mod files;
pub(crate) mod paths;
pub(crate) mod temp;
