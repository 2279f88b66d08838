//! The git repository behind an autoloop run.
//!
//! A [`Checkout`] is the user's repository, which is only ever read. [`Checkout::lock`] gives the
//! [`RunRepository`] of one run, which is what an [`Engine`](autoloop_core::Engine) drives.
#![deny(missing_docs)]

mod accept;
mod checkout;
mod clean;
mod error;
mod executable;
mod history;
mod local;
mod prepare;
mod repository;
mod runs;
mod steer;
mod worktree;

pub use accept::{Acceptance, Selection};
pub use checkout::{Checkout, Head, LocalChanges};
pub use error::GitError;
pub use local::RunFiles;
pub use prepare::{Preparation, Prepared};
pub use repository::RunRepository;
pub use runs::Run;
