//! One file for each command, or for a few that share their work.

pub(crate) mod demo;
pub(crate) mod drive;
pub(crate) mod report;
pub(crate) mod run;
pub(crate) mod schema;
pub(crate) mod start;
pub(crate) mod status;
pub(crate) mod steer;
pub(crate) mod validate;
