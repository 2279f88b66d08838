//! The person's side: what they type and pipe in, what they see, and their signals.

#[cfg(unix)]
mod caught;
pub(crate) mod input;
mod live_line;
mod progress;
mod rows;
mod signals;
mod streams;

pub(crate) use progress::{Progress, json_lines};
pub(crate) use rows::{item_row, standing};
pub(crate) use signals::Signals;
pub(crate) use streams::{
    ask, confirm, has_no_reader, is_interactive, lost_output, print, print_diff, print_json, say, wants_colour, warn,
};
