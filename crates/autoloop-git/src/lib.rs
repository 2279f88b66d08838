//! The git repository behind an autoloop run.
//!
//! A [`Checkout`] is the user's repository, which is only ever read. [`Checkout::lock`] gives the
//! [`RunRepository`] of one run, which is what an [`Engine`](autoloop_core::Engine) drives.
#![deny(missing_docs)]

mod checkout;
mod accept;
mod clean;
mod prepare;
mod steer;
mod error;
mod executable;
mod history;
mod local;
mod repository;
mod runs;
mod worktree;

pub use checkout::{Checkout, Head, LocalChanges};
pub use error::GitError;
pub use local::RunFiles;
pub use repository::RunRepository;
pub use runs::Run;
pub use accept::{Acceptance, Selection};
pub use prepare::{Preparation, Prepared};
