//! The git repository behind an autoloop run.
//!
//! A [`Checkout`] is the user's repository. [`Checkout::lock`] gives the [`RunRepository`] of one
//! run, which is what an [`Engine`](autoloop_core::Engine) drives. Only [`Checkout::accept`] changes
//! the user's branch or files.
//!
//! ```
//! use autoloop_core::state::State;
//! use autoloop_git::{Checkout, Preparation};
//!
//! # let folder = tempfile::tempdir()?;
//! # let project = folder.path();
//! # std::fs::write(project.join("go.mod"), "module csv")?;
//! # for args in ["init", "add .", "-c user.name=a -c user.email=a@localhost commit -m Begin"] {
//! #     let mut git = std::process::Command::new("git");
//! #     git.env("GIT_CONFIG_GLOBAL", project.join("none")).env("GIT_CONFIG_NOSYSTEM", "1");
//! #     git.args(args.split(' ')).current_dir(project).output()?;
//! # }
//! let checkout = Checkout::discover(project)?;
//! let prepared = checkout.prepare(State::for_task("Add CSV export"), &Preparation::default())?;
//!
//! assert!(prepared.state.branch.ends_with("-add-csv-export"));
//! assert_eq!(prepared.state.settings.gate(), Some("go test ./..."));
//! assert!(checkout.run_branches()?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![deny(missing_docs)]

// Imports point one way: error, system, store, local, worktree, checkout, read, write, and then the rest.
mod checkout;
mod error;
mod eval;
mod launch;
mod local;
mod morning;
mod read;
mod steer;
mod store;
mod system;
mod worktree;
mod write;

pub use checkout::{Checkout, Head, LocalChanges};
pub use error::{GitError, Refusal};
pub use eval::{Eval, Happening, NewEngine, RoundPlan};
pub use launch::{FirstCommit, Init, Preparation, Prepared};
pub use local::files::RunFiles;
pub use morning::gate::{GateError, Gated, Gates};
pub use morning::outgoing::Outgoing;
pub use morning::selection::{Acceptance, Selection};
pub use morning::sending::{Delivery, Draft, Sending};
pub use read::events::{Bookmark, Iteration};
pub use read::runs::Run;
pub use read::unpublished::Unpublished;
pub use write::repository::handle::RunRepository;
