//! STATE.json: the authority on a run.

mod audit;
pub(crate) mod counts;
mod decision;
pub(crate) mod evidence;
pub(crate) mod facts;
pub(crate) mod file;
mod follow_up;
mod item;
mod lanes;
mod list;
pub(crate) mod number;
mod numbering;
mod problem;
pub(crate) mod reach;
mod record;
pub(crate) mod review;
mod run;
mod runner;
mod service;
mod settings;
mod share;
pub(crate) mod shown;
mod spend;
mod survey;

pub use decision::Decision;
pub(crate) use facts::Facts;
pub use facts::{Measurement, Proof};
pub use file::{StateError, Strictness, validate};
pub use follow_up::FollowUp;
pub(crate) use item::{
    Block, BlockCause, CheckBefore, Consent, Failure, ItemRecord, Origin, Unlabelled, WaitingChange,
};
pub use item::{Evidence, Item, ItemId, Status};
pub use lanes::{Lane, Slot};
pub(crate) use lanes::{LaneTimes, MOST_LANES};
pub(crate) use list::ListContext;
pub use number::{Direction, Number};
pub use problem::Problem;
pub use record::{Baseline, Ending, GateHealth, StopReason};
pub(crate) use record::{CommonFailure, FinalGate, FreshClone, RunRecord};
pub(crate) use review::{Review, ReviewVerdict};
pub use run::{FORMAT_VERSION, State};
pub use runner::Runner;
pub use service::Service;
pub use settings::{Amendment, Network, Posture, Settings};
pub use share::{Share, ShareError};
pub use spend::{Spend, Tokens};
pub(crate) use survey::{IdeaFate, Seen, Surveys};

pub use crate::data::paths::STATE_FILE;
