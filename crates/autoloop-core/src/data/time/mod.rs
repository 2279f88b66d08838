//! Instants and lengths of time, as people write them.

mod deadline;
mod values;

pub use deadline::until;
pub(crate) use deadline::{clock_time, next_occurrence};

pub use values::{Moment, Period, TimeError, rough};
