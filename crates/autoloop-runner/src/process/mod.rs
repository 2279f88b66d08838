//! Starting processes, reading them, and ending all that they start.

#[cfg_attr(target_os = "linux", path = "root/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "root/portable.rs")]
mod root;

mod detach;
mod json_lines;
mod last_step;
mod output;
mod supervise;
mod transcript;
mod tree;

pub use detach::spawn_detached;
pub(crate) use json_lines::JsonLines;
#[cfg(target_os = "linux")]
pub(crate) use last_step::LastStep;
pub(crate) use output::{Progress, Reader, Stream};
pub(crate) use supervise::{
    End, Finished, Input, Launch, Unwatched, capture, shell, supervise, unwatched, with_whole_output,
};
pub(crate) use tree::{StopSignal, end_all_marked, end_marked, has_marked, is_running};
