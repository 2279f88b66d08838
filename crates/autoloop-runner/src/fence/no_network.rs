//! Outside Linux the network cannot be restricted, and every attempt says so.

use std::io;
use std::process::Command;

use autoloop_core::fence::{Allowed, Refusal};

const WHY: &str = "only Linux can, which on Windows means WSL 2";

#[derive(Clone, Debug, Default)]
pub(crate) struct Enclosure(());

impl Enclosure {
    pub(crate) fn obstacle() -> Option<String> {
        Some(WHY.to_owned())
    }

    pub(crate) fn admit(&self, _: &mut Command, _: impl FnOnce(&mut Allowed)) -> io::Result<()> {
        Err(io::Error::other(WHY))
    }

    pub(crate) fn identity(&self) -> io::Result<u64> {
        Err(io::Error::other(WHY))
    }

    pub(crate) fn moment(&self) -> usize {
        0
    }

    pub(crate) fn refused_since(&self, _: usize) -> Vec<Refusal> {
        Vec::new()
    }

    pub(crate) fn watch_local_ports(&self) -> io::Result<()> {
        Err(io::Error::other(WHY))
    }

    pub(crate) fn refusals(&self) -> Vec<Refusal> {
        Vec::new()
    }
}
