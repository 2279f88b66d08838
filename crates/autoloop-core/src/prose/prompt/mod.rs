//! The prompt. The user's words go in unchanged; all that agents wrote has been cut to size, so
//! it is no longer on the thousandth iteration than on the first.

mod commands;
pub(crate) mod comments;
mod context;
mod item;
mod mending;
mod number;
mod parts;
mod review;
mod show;
mod survey;

pub(crate) use commands::commands;
pub(crate) use context::landed;
pub(crate) use item::{Start, Surroundings, prompt};
pub(crate) use number::to_propose;
pub(crate) use review::review;
pub(crate) use survey::{Overview, survey};
