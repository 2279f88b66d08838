//! Which sandbox this machine has, and putting a command in it.

use std::io;
use std::process::Command;
use std::sync::OnceLock;

use super::bounds::{Bounds, Lifetime};
use super::git_view::Loan;
#[cfg(target_os = "linux")]
use super::landlock;
use super::own_folders::{self, Reach};
use super::probe::works;
use super::renewals::Renewals;
use super::throwaway::Throwaway;
use super::{bubblewrap, bwrap, seatbelt, signposts, toolchains};
use crate::host::paths::locate;
use crate::process::Launch;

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
                let mut probe = seatbelt::command(&toolchains::of_this_machine(), false);
                probe.arg("/usr/bin/true");
                return works(probe)
                    .map_or_else(|why| Self::Missing(format!("sandbox-exec fails ({why})")), |()| Self::Seatbelt);
            }
            let Err(why) = works(bwrap::probe(&[])) else { return Self::Bubblewrap };
            #[cfg(target_os = "linux")]
            if has_landlock() {
                return Self::Landlock(bwrap::remedy(&why));
            }
            Self::Missing(bwrap::remedy(&why))
        })
    }

    /// What this fence leaves open that the best one would not, and how to close it.
    pub fn gap(&self) -> Option<String> {
        match self {
            Self::Bubblewrap => None,
            Self::Seatbelt => Some(
                "The fence is sandbox-exec, which leaves the network and your folders under /var/folders in reach, \
                 and runs no mutants. Better: a Linux container with bubblewrap."
                    .to_owned(),
            ),
            Self::Landlock(remedy) => Some(format!(
                "The fence is Landlock, which leaves {} in reach, and runs no mutants. Better: {remedy}.",
                beyond_landlock()
            )),
            Self::Missing(remedy) => Some(format!(
                "Only the agent's own sandbox applies: gate and set-up are unfenced, and credential files can be read. \
                 Better: {remedy}."
            )),
        }
    }

    /// What is true of a contained agent's files and variables in this fence.
    pub fn promise(&self) -> &'static str {
        match self {
            Self::Missing(_) => "only the agent's own sandbox limits what it writes, and it can read your files",
            Self::Seatbelt => {
                "it writes only in its worktree, caches and your temporary folder, and your home folder, checkout and \
                 variables are hidden"
            }
            _ => "it writes only in its worktree and caches, and your home folder, checkout and variables are hidden",
        }
    }

    /// Whether it can run code that may be wrong on purpose, so that it harms nothing. The error says why not.
    pub fn check_throwaway(&self) -> Result<(), String> {
        match self {
            Self::Bubblewrap => {
                static FOUND: OnceLock<Result<(), String>> = OnceLock::new();
                let try_it = || works(bwrap::probe(&["--unshare-net".as_ref()]));
                FOUND.get_or_init(try_it).clone().map_err(|why| format!("bubblewrap cannot close its network ({why})"))
            }
            Self::Landlock(remedy) | Self::Missing(remedy) if cfg!(target_os = "linux") => {
                Err(format!("only bubblewrap can throw its writes away ({remedy})"))
            }
            _ => Err("only bubblewrap, on Linux, can throw its writes away".to_owned()),
        }
    }

    pub(crate) fn is_missing(&self) -> bool {
        matches!(self, Self::Missing(_))
    }

    /// The same command inside the fence. Its variables are kept; its streams must not be set yet.
    pub(crate) fn enclose(
        &self,
        mut command: Command,
        bounds: &Bounds,
        throwaway: Option<&Throwaway>,
    ) -> io::Result<Launch> {
        if *self == Self::Bubblewrap {
            if let Some(home) = locate("~") {
                signposts::lead_java(&mut command, &home);
            }
            return Ok(Launch::new(wrapped(bubblewrap::command(bounds, throwaway)?, &command, bounds)));
        }
        if throwaway.is_some() {
            return Err(io::Error::other("this fence cannot throw writes away"));
        }
        own_folders::fill(&bounds.rules, Reach::Links)?;
        signposts::put_up(&mut command, bounds)?;
        let mut launch = match self {
            Self::Seatbelt => {
                Launch::new(wrapped(seatbelt::command(&bounds.rules, bounds.is_sealed), &command, bounds))
            }
            #[cfg(target_os = "linux")]
            Self::Landlock(_) => Launch {
                last_step: Some(landlock::restriction(&bounds.rules, bounds.is_sealed)?),
                ..Launch::new(command)
            },
            _ => Launch::new(command),
        };
        // A service outlives the processes around it, so the worktree's link cannot follow it.
        let link = bounds.git_link.clone().filter(|_| bounds.lifetime == Lifetime::Engine);
        let loan = link.map(|link| Loan::start(bounds.worktree.join(".git"), link)).transpose()?;
        launch.held = Some(Box::new((loan, Renewals::watch(&bounds.rules, &bounds.logins))));
        Ok(launch)
    }
}

fn wrapped(mut outer: Command, command: &Command, bounds: &Bounds) -> Command {
    outer.arg(command.get_program()).args(command.get_args()).current_dir(&bounds.worktree);
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => outer.env(name, value),
            None => outer.env_remove(name),
        };
    }
    outer
}

#[cfg(target_os = "linux")]
fn has_landlock() -> bool {
    use crate::process::{self, End};
    let Ok(step) = landlock::restriction(&toolchains::of_this_machine(), false) else { return false };
    let launch = Launch { last_step: Some(step), timeout: super::probe::PATIENCE, ..Launch::new(process::shell(":")) };
    process::unwatched(launch).is_ok_and(|finished| finished.end == End::Exited(0))
}

fn beyond_landlock() -> &'static str {
    #[cfg(target_os = "linux")]
    if landlock::governs_sockets() {
        return "the network and the command lines of your other programs";
    }
    "the network, and your other programs' sockets and command lines"
}
