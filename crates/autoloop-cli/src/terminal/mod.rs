//! The person's side: what they type and pipe in, what they see, and their signals.

pub(crate) mod input;
mod progress;
mod rows;
mod signals;
mod streams;

pub(crate) use progress::{Progress, json_lines};
pub(crate) use rows::{item_row, standing};
pub(crate) use signals::Signals;
pub(crate) use streams::{confirm, is_interactive, lost_output, print, print_json, say, warn};
