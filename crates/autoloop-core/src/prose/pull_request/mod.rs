//! The title and the text of a pull request.

mod description;
mod layout;
mod title;

pub use description::{Description, Proposal};
pub use layout::template;
