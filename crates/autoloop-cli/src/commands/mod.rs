//! One file for each command, or for a few that share their work.

pub(crate) mod accept;
pub(crate) mod amend;
pub(crate) mod clean;
pub(crate) mod demo;
pub(crate) mod diff;
pub(crate) mod doctor;
pub(crate) mod drive;
pub(crate) mod eval;
pub(crate) mod hook;
pub(crate) mod import;
pub(crate) mod init;
pub(crate) mod log;
pub(crate) mod manual;
pub(crate) mod pr;
pub(crate) mod prep;
pub(crate) mod reject;
pub(crate) mod report;
pub(crate) mod reproduce;
pub(crate) mod routine;
pub(crate) mod run;
pub(crate) mod schema;
pub(crate) mod start;
pub(crate) mod status;
pub(crate) mod steer;
pub(crate) mod validate;
pub(crate) mod watch;
