//! What the engine tells whoever is watching.

use serde::Serialize;

use crate::data::alert::Alert;
use crate::data::history::CommitId;
use crate::data::session::Role;
use crate::data::state::facts::Purpose;
use crate::data::state::{Evidence, ItemId, Lane, Measurement, Runner, Spend, StopReason};
use crate::data::time::Moment;
use crate::policy::judge::ruling::Verdict;

/// Receives every event, in order. Any `FnMut(&Event)` is one.
pub trait Observer {
    /// Called on the engine's thread, so it should be quick.
    fn observe(&mut self, event: &Event);

    /// Called for the few moments that are worth a notification.
    fn alert(&mut self, _alert: &Alert) {}
}

impl<F: FnMut(&Event)> Observer for F {
    fn observe(&mut self, event: &Event) {
        self(event);
    }
}

/// Something that happened. Its text is free of terminal commands.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The branch was cut and holds its first record.
    #[non_exhaustive]
    Started {
        /// The run branch.
        branch: String,
    },
    /// An agent session begins.
    #[non_exhaustive]
    IterationStarted {
        /// Its number.
        iteration: u32,
        /// The item.
        item: ItemId,
        /// The item's title.
        title: String,
        /// What the session is for.
        role: Role,
        /// The kind of agent.
        runner: Runner,
        /// Its lane, if agents work side by side.
        #[serde(skip_serializing_if = "Option::is_none")]
        lane: Option<Lane>,
        /// What the run has used so far.
        spend: Spend,
    },
    /// The agent does something.
    #[non_exhaustive]
    Action {
        /// What, in one line.
        text: String,
        /// The lane in which it does so.
        #[serde(skip_serializing_if = "Option::is_none")]
        lane: Option<Lane>,
    },
    /// A change from a lane has its turn. The commands up to the iteration's end are run for it.
    #[non_exhaustive]
    VerificationStarted {
        /// The iteration.
        iteration: u32,
        /// The item.
        item: ItemId,
    },
    /// Set-up, gate or check begins.
    #[non_exhaustive]
    CommandStarted {
        /// Which of them.
        purpose: Purpose,
        /// The shell command.
        command: String,
    },
    /// Set-up, gate or check has run.
    #[non_exhaustive]
    CommandFinished {
        /// Which of them.
        purpose: Purpose,
        /// What it did.
        measurement: Measurement,
    },
    /// An iteration is on the branch.
    #[non_exhaustive]
    IterationFinished {
        /// Its number.
        iteration: u32,
        /// The item.
        item: ItemId,
        /// What the engine made of it.
        verdict: Verdict,
        /// What landed, or why nothing did.
        summary: String,
        /// The evidence, if the item is now done.
        evidence: Option<Evidence>,
        /// The work commit, if a change landed.
        commit: Option<CommitId>,
        /// What the run has used so far.
        spend: Spend,
    },
    /// The engine waits.
    #[non_exhaustive]
    Waiting {
        /// What for.
        reason: String,
        /// Until when, if that is known.
        until: Option<Moment>,
    },
    /// Something that the user should know, and that does not stop the run.
    #[non_exhaustive]
    Notice {
        /// What.
        text: String,
    },
    /// The run has written its last log entry.
    #[non_exhaustive]
    Ended {
        /// Why it stopped.
        reason: StopReason,
        /// The first sentence of the report.
        headline: String,
    },
}
