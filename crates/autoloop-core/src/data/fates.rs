//! What the user did with a run's work afterwards. It is kept on this machine, and not on the branch.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::history::CommitId;
use super::state::{Item, ItemId};
use super::text::one_line;

/// What the user did with an item's work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fate {
    /// A local branch has it.
    Accepted {
        /// That branch.
        branch: String,
    },
    /// It was pushed for review.
    Sent {
        /// The branch on the remote.
        branch: String,
        /// The pull request, if autoloop opened one.
        address: Option<String>,
    },
    /// The user does not want it.
    Rejected {
        /// Why not.
        reason: Option<String>,
    },
    /// It depends on an item that the user does not want.
    LeftOut {
        /// That item.
        needs: ItemId,
    },
    /// It conflicted, and another run is to make the change again.
    HandedBack,
}

impl Fate {
    /// Whether the other items go on without it.
    #[doc(hidden)]
    pub fn is_dropped(&self) -> bool {
        matches!(self, Self::Rejected { .. } | Self::LeftOut { .. } | Self::HandedBack)
    }
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match self {
            Self::Accepted { branch } => format!("accepted on {branch}"),
            Self::Sent { address: Some(address), .. } => format!("sent as {address}"),
            Self::Sent { branch, .. } => format!("sent on {branch}"),
            Self::Rejected { reason: Some(reason) } => format!("rejected: {reason}"),
            Self::Rejected { .. } => "rejected".to_owned(),
            Self::LeftOut { needs } => format!("dropped with item {needs}, which it depends on"),
            Self::HandedBack => "handed to another run, after a conflict".to_owned(),
        };
        f.write_str(&one_line(&words, 400))
    }
}

/// The fate of each item that has one.
pub type Fates = BTreeMap<ItemId, Fate>;

/// What `accept`, `reject` and `pr` have noted about one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handover {
    items: BTreeMap<ItemId, Noted>,
    /// The local branches that were given work. What they have now is read from them.
    pub accepted_on: BTreeSet<String>,
    /// Tips that have only this run's commits above a base, each with that base.
    pub own_tips: BTreeMap<CommitId, CommitId>,
    /// What each branch on the remote was last given.
    pub sent: BTreeMap<String, Sent>,
    /// How `pr` was told to send the work, latest last.
    pub ways: Vec<Way>,
}

/// What autoloop last gave one branch and its pull request. Whatever differs from it is the user's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sent {
    /// The pull request's title.
    pub title: Option<String>,
    /// The branch that it was aimed at.
    pub base: Option<String>,
    /// The tip, and the commands that passed on it.
    pub gated: Option<(CommitId, Vec<String>)>,
}

/// The flags that say where and how work is sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Way {
    /// The branch, or the start of each branch's name.
    pub onto: Option<String>,
    /// The branch that it would change.
    pub base: Option<String>,
    /// Whether each item has a pull request of its own.
    pub each: bool,
    /// Whether each item is one commit.
    pub squash: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Noted {
    fate: Fate,
    commits: Vec<CommitId>,
}

impl Handover {
    /// Notes what became of the item's work as it is now.
    pub fn note(&mut self, item: &Item, fate: Fate) {
        self.items.insert(item.id.clone(), Noted { fate, commits: item.commits().to_vec() });
    }

    /// Forgets what was noted, and offers again what was left out for want of this item.
    pub fn forget(&mut self, item: &ItemId) {
        self.items.retain(|id, noted| id != item && !matches!(&noted.fate, Fate::LeftOut { needs } if needs == item));
    }

    /// What was noted, unless the item has landed more since.
    pub fn fate(&self, item: &Item) -> Option<&Fate> {
        self.items.get(&item.id).filter(|noted| noted.commits == item.commits()).map(|noted| &noted.fate)
    }
}
