//! Trying a sandbox once.

use std::process::Command;
use std::time::Duration;

use autoloop_core::text;

use crate::process::{self, End};

pub(super) const PATIENCE: Duration = Duration::from_secs(20);

pub(super) fn works(command: Command) -> Result<(), String> {
    let finished = process::capture(command, PATIENCE).map_err(|error| error.to_string())?;
    if finished.end == End::Exited(0) { Ok(()) } else { Err(text::one_line(&finished.stdout, 200)) }
}
