//! What the user asks of a run that has begun.

use serde::{Deserialize, Serialize};

use crate::data::state::{Amendment, Item, ItemId};

/// Something that the user asks of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Request {
    /// End the run after the iteration in flight.
    Cancel,
    /// End the run at once, keeping the edits.
    CancelNow,
    /// Start no iteration until a [`Request::Resume`].
    Pause,
    /// Carry a paused or ended run on.
    Resume(Box<Amendment>),
    /// Put an item at the end of the queue. One whose id is empty is given one.
    Add {
        /// The work.
        item: Box<Item>,
    },
    /// As [`Request::Add`], but the item is the next to be worked on.
    AddFirst {
        /// The work.
        item: Box<Item>,
    },
    /// Set an unfinished item aside.
    Skip {
        /// Its id.
        item: ItemId,
    },
    /// Answer a question, which reopens its item or turns a proposal into work.
    Answer {
        /// What is answered; see [`State::addressee`](crate::state::State::addressee).
        to: Addressee,
        /// The answer, which reaches the agent.
        text: String,
    },
    /// Reopen a blocked, skipped or done item, with all its attempts.
    Retry {
        /// Its id.
        item: ItemId,
    },
    /// Give an item another place in the queue, whose order then decides what is next.
    Move {
        /// Its id.
        item: ItemId,
        /// The item that it is to stand before. With none, it goes to the end.
        before: Option<ItemId>,
    },
}

impl Request {
    /// All commands of the item that it adds.
    pub fn commands(&self) -> Vec<&str> {
        match self {
            Self::Add { item } | Self::AddFirst { item } => item.commands().map(|(_, command)| command).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it ends the run.
    pub fn cancels(&self) -> bool {
        matches!(self, Self::Cancel | Self::CancelNow)
    }

    /// Whether it is about the items, and not about whether the run goes on.
    pub fn changes_queue(&self) -> bool {
        matches!(
            self,
            Self::Add { .. }
                | Self::AddFirst { .. }
                | Self::Skip { .. }
                | Self::Answer { .. }
                | Self::Retry { .. }
                | Self::Move { .. }
        )
    }
}

/// What an answer is for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Addressee {
    /// An item, and every open question that it raised.
    Item(ItemId),
    /// The decision with this number, counted from 1.
    Decision(usize),
}

/// The name of a request. Names sort in the order in which the requests were made.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RequestId(String);

impl RequestId {
    /// Wraps a name.
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}
