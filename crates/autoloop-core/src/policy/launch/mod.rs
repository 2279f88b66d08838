//! Launching: whether a run is new, continued or prepared, which settings win, and what needs consent.
//!
//! `choose` picks the run, `configure` sets a new one up, and either kind becomes a `Plan`.

mod ask;
pub(crate) mod branch;
mod carry_on;
mod choose;
mod config;
mod continued;
pub(crate) mod error;
pub mod first_commit;
mod fresh;
mod grants;
mod lenient;
mod meaning;
mod options;
mod plan;
mod queue_command;
mod same_work;

pub use ask::{Ask, Caller, KnownRun, Remote, Work};
pub use carry_on::{amendment_to_resume, flags_to_carry_on, options_to_carry_on};
pub use choose::{Choice, choose, has_begun, is_spent, only};
pub use config::{CONFIG_FILE, Config};
pub use continued::{amendment, refuse_if_spent};
pub use fresh::{Placement, configure};
pub use options::Options;
pub use plan::{Guessed, Plan, Question, Start};
pub use queue_command::{is_from_command, work_of_command};
