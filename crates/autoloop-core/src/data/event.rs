//! What happens in a run.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::data::history::CommitId;
use crate::data::json::spelled_as_in_json;
use crate::data::session::Role;
use crate::data::state::facts::Purpose;
use crate::data::state::{Evidence, ItemId, Lane, Measurement, Runner, Spend, StopReason};
use crate::data::text;
use crate::data::time::Moment;

/// Something that happened. Its text is free of terminal commands.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "embedders match on its fields, and few events exist at once")]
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
        /// The iteration that it belongs to.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        iteration: Option<u32>,
        /// That iteration's item.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        item: Option<ItemId>,
    },
    /// The verification of a change begins. Those of several changes may overlap.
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
        /// The iteration that it belongs to.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        iteration: Option<u32>,
        /// That iteration's item.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        item: Option<ItemId>,
    },
    /// Set-up, gate or check has run.
    #[non_exhaustive]
    CommandFinished {
        /// Which of them.
        purpose: Purpose,
        /// What it did.
        measurement: Measurement,
        /// The iteration that it belongs to.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        iteration: Option<u32>,
        /// That iteration's item.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        item: Option<ItemId>,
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
        /// Why it was interrupted, if it was.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        cause: Option<Setback>,
        /// What landed, or why nothing did.
        summary: String,
        /// The evidence, if the item is now done. An [`Event::Labelled`] may follow with more.
        evidence: Option<Evidence>,
        /// The work commit, if a change landed.
        commit: Option<CommitId>,
        /// What the run has used so far.
        spend: Spend,
        /// How it ended and what was measured, in sentences.
        #[serde(default)]
        details: Vec<String>,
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
    /// The evidence of a change has been measured, after it landed.
    #[non_exhaustive]
    Labelled {
        /// The iteration that made the change.
        iteration: u32,
        /// The item.
        item: ItemId,
        /// The evidence, if the item is done.
        evidence: Option<Evidence>,
        /// What was measured, in sentences.
        details: Vec<String>,
    },
}

impl Event {
    /// The iteration that it belongs to, with its item.
    pub fn about(&self) -> Option<(u32, &ItemId)> {
        match self {
            Self::IterationStarted { iteration, item, .. }
            | Self::VerificationStarted { iteration, item }
            | Self::IterationFinished { iteration, item, .. }
            | Self::Labelled { iteration, item, .. } => Some((*iteration, item)),
            Self::Action { iteration, item, .. }
            | Self::CommandStarted { iteration, item, .. }
            | Self::CommandFinished { iteration, item, .. } => iteration.zip(item.as_ref()),
            Self::Started { .. } | Self::Waiting { .. } | Self::Notice { .. } | Self::Ended { .. } => None,
        }
    }

    /// What is going on from this event on, in one line.
    pub fn activity(&self) -> Option<String> {
        match self {
            Self::IterationStarted { runner, .. } => Some(format!("{runner} is starting")),
            Self::Action { text, .. } => Some(text.clone()),
            Self::VerificationStarted { .. } => Some("its change is being verified".to_owned()),
            Self::CommandStarted { purpose, command, .. } => {
                Some(format!("{} `{}`", purpose.words(), text::one_line(command, 160)))
            }
            _ => None,
        }
    }
}

/// An event with its time.
///
/// One that a record commit makes true, such as the end of an iteration, is stored in that commit's message. So it is
/// there exactly once, in every clone. The others are stored on the machine that ran the engine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct StoredEvent {
    /// When it happened.
    pub at: Timestamp,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

/// What the engine made of an iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The item is done.
    Done,
    /// A change landed, and the item needs more.
    Progress,
    /// The attempt failed, and there will be another.
    Strike,
    /// Tests still fail, and the next attempt goes on from these edits, at no strike.
    Carried,
    /// The item is blocked.
    Blocked,
    /// The attempt was cut short, through no fault of the agent's.
    Interrupted,
    /// A blocked item was planned anew.
    Planned,
    /// The autopilot looked for work.
    Surveyed,
    /// The agent gave up an item of the autopilot's as not worth it, at no strike.
    Dropped,
    /// The change has a bug, or a function that no test runs. The next session goes on from these edits, at no strike.
    SentBack,
    /// The change brought its item's number no gain that could land, and was undone, at no strike.
    Undone,
}

spelled_as_in_json!(Verdict);

/// Why an iteration has the verdict [`Verdict::Interrupted`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Setback {
    /// The user or a signal stopped it.
    Stop,
    /// The engine died, or stopped on an error.
    Crash,
    /// Its edits cannot be merged with what landed meanwhile.
    Conflict,
    /// Its change passes alone, and fails with what landed meanwhile.
    Clash,
}

impl Verdict {
    /// As a person would say it.
    pub fn words(self) -> String {
        match self {
            Self::Strike => "failed".to_owned(),
            Self::Carried => "unfinished".to_owned(),
            Self::SentBack => "sent back".to_owned(),
            other => other.to_string(),
        }
    }
}
