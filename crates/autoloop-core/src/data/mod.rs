//! What a run stores and passes around. It knows no rule.

pub(crate) mod agent_report;
pub mod alert;
pub(crate) mod eval;
pub(crate) mod fates;
pub(crate) mod forge;
pub(crate) mod globs;
pub(crate) mod grants;
pub(crate) mod history;
pub(crate) mod hosts;
pub(crate) mod json;
pub(crate) mod need;
pub mod notebook;
pub mod paths;
pub(crate) mod phase;
pub(crate) mod request;
pub(crate) mod secrets;
pub(crate) mod session;
pub mod state;
pub mod text;
pub mod time;
pub(crate) mod vault;
