//! Which sandbox this machine has, and putting a command in it.

use std::io;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use autoloop_core::text;

use super::bounds::Bounds;
#[cfg(target_os = "linux")]
use super::landlock;
use super::{bubblewrap, seatbelt};
use crate::process::{self, End};

/// What contains a run's processes on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fence {
    /// bubblewrap, on Linux.
    Bubblewrap,
    /// `sandbox-exec`, on macOS.
    Seatbelt,
    /// Landlock, on a Linux where bubblewrap does not work. The text is the cause and its remedy.
    Landlock(String),
    /// Nothing of the engine's; a CLI may have a sandbox of its own. The text is the cause and its remedy.
    Missing(String),
}

impl Fence {
    /// The best fence here, found once by running it.
    pub fn probe() -> &'static Fence {
        static FOUND: OnceLock<Fence> = OnceLock::new();
        FOUND.get_or_init(|| {
            if cfg!(windows) {
                return Self::Missing("autoloop has no sandbox of its own on Windows; use WSL".to_owned());
            }
            if cfg!(target_os = "macos") {
                return works(seatbelt::probe())
                    .map_or_else(|why| Self::Missing(format!("sandbox-exec fails ({why})")), |()| Self::Seatbelt);
            }
            let Err(why) = works(bubblewrap::probe()) else { return Self::Bubblewrap };
            #[cfg(target_os = "linux")]
            if landlock::probe().is_ok_and(|command| works(command).is_ok()) {
                return Self::Landlock(bubblewrap::remedy(&why));
            }
            Self::Missing(bubblewrap::remedy(&why))
        })
    }

    /// What this fence leaves open that the best one would not, and how to close it.
    pub fn gap(&self) -> Option<String> {
        match self {
            Self::Bubblewrap | Self::Seatbelt => None,
            Self::Landlock(remedy) => Some(format!(
                "The fence is Landlock, which leaves sockets, your other processes and the agent's own settings \
                 unfenced, and /tmp read-only. Better: {remedy}."
            )),
            Self::Missing(remedy) => Some(format!(
                "Only the agent's own sandbox applies: gate and set-up are unfenced, and credential files can be read. \
                 Better: {remedy}."
            )),
        }
    }

    pub(crate) fn is_missing(&self) -> bool {
        matches!(self, Self::Missing(_))
    }

    /// The same command inside the fence. Its variables are kept; its streams must not be set yet.
    pub(crate) fn enclose(&self, command: Command, bounds: &Bounds) -> io::Result<Command> {
        let mut outer = match self {
            Self::Bubblewrap => bubblewrap::command(bounds)?,
            Self::Seatbelt => seatbelt::command(bounds),
            #[cfg(target_os = "linux")]
            Self::Landlock(_) => return landlock::restrict(command, bounds),
            _ => return Ok(command),
        };
        outer.arg(command.get_program()).args(command.get_args()).current_dir(&bounds.worktree);
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => outer.env(name, value),
                None => outer.env_remove(name),
            };
        }
        Ok(outer)
    }
}

pub(super) fn works(command: Command) -> Result<(), String> {
    let finished = process::capture(command, Duration::from_secs(20)).map_err(|error| error.to_string())?;
    if finished.end == End::Exited(0) { Ok(()) } else { Err(text::one_line(&finished.stdout, 200)) }
}
