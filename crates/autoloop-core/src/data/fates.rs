//! What the user did with a run's work afterwards. It is kept on this machine, and not on the branch.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::choices::Choices;
use super::history::CommitId;
use super::json::is_default;
use super::state::{Item, ItemId, State, Status};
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
    /// A branch had it, and a later commit there took it out again.
    Reverted {
        /// That branch.
        branch: String,
    },
}

impl Fate {
    /// Whether the other items go on without it.
    pub fn is_dropped(&self) -> bool {
        matches!(self, Self::Rejected { .. } | Self::LeftOut { .. } | Self::HandedBack | Self::Reverted { .. })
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
            Self::Reverted { branch } => format!("reverted on {branch}"),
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
    /// Whether `pr` was told to sign the commits off.
    #[serde(skip_serializing_if = "is_default")]
    pub signs_off: bool,
    /// What the user has marked and not acted on.
    #[serde(skip_serializing_if = "is_default")]
    pub choices: Choices,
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
    /// The captions and files of the pictures that its pull request has been given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<String>,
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
    /// The item was dropped before it was finished. More of its work may land unasked, and that changes nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    covers_later_work: bool,
}

impl Handover {
    /// Notes what became of the item's work as it is now.
    pub fn note(&mut self, item: &Item, fate: Fate) {
        self.choices.withdraw(&item.id);
        let covers_later_work = fate.is_dropped() && item.status != Status::Done;
        self.items.insert(item.id.clone(), Noted { fate, commits: item.commits().to_vec(), covers_later_work });
    }

    /// The user has asked for more work on this item, so what was noted holds only until some lands.
    pub fn reopen(&mut self, item: &Item) {
        self.choices.withdraw(&item.id);
        if let Some(noted) = self.items.get_mut(&item.id).filter(|noted| noted.covers_later_work) {
            (noted.commits, noted.covers_later_work) = (item.commits().to_vec(), false);
        }
    }

    /// Forgets what was noted, and offers again what was left out for want of this item.
    pub fn forget(&mut self, item: &ItemId) {
        self.choices.withdraw(item);
        self.items.retain(|id, noted| id != item && !matches!(&noted.fate, Fate::LeftOut { needs } if needs == item));
    }

    /// What was noted, unless the item has since landed more that this does not cover.
    pub fn fate(&self, item: &Item) -> Option<&Fate> {
        let noted = self.items.get(&item.id)?;
        (noted.covers_later_work || noted.commits == item.commits()).then_some(&noted.fate)
    }

    /// Why the item is left out, if that was noted after `earlier`.
    pub fn dropped_since(&self, earlier: &Self, item: &ItemId) -> Option<&Fate> {
        let noted = self.items.get(item)?;
        (noted.fate.is_dropped() && earlier.items.get(item) != Some(noted)).then_some(&noted.fate)
    }

    /// The items that the user has rejected, each with the reason if they gave one.
    pub fn rejections(&self, state: &State) -> BTreeMap<ItemId, Option<String>> {
        let rejection = |item: &Item| match self.fate(item)? {
            Fate::Rejected { reason } => Some((item.id.clone(), reason.clone())),
            _ => None,
        };
        state.queue.iter().filter_map(rejection).collect()
    }
}
