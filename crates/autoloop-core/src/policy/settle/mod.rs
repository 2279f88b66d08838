//! The state after a verdict, a survey or a request of the user's.

mod assent;
pub(crate) mod autopilot;
pub(crate) mod books;
pub(crate) mod evidence;
pub(crate) mod final_gate;
pub(crate) mod growth;
mod hosts;
pub(crate) mod iteration;
pub(crate) mod lifecycle;
pub(crate) mod local_facts;
pub(crate) mod mending;
pub(crate) mod new_gate;
pub(crate) mod number;
pub(crate) mod remembered;
mod replanning;
pub(crate) mod rest;
mod stall;
pub(crate) mod steer;
pub(crate) mod waiting;
