//! What the user has marked while reviewing a run, and has not acted on yet.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::history::CommitId;
use super::state::{Item, ItemId};

/// The items that the user has accepted and not yet handed over, and the comments that no agent has been given.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    /// Each with the commits that the user saw.
    chosen: BTreeMap<ItemId, Vec<CommitId>>,
    comments: BTreeMap<ItemId, Vec<LineComment>>,
}

/// What the user says of one line of an item's diff.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LineComment {
    /// The file.
    pub path: String,
    /// The line's number after the change, or before it if the line was removed.
    pub line: usize,
    /// Whether the change removed the line.
    pub is_removed: bool,
    /// The line itself, by which it is found after the file has changed again. It may be empty.
    pub code: String,
    /// The user's words.
    pub text: String,
}

impl Choices {
    /// Marks the item's work, as it is now, to be handed over.
    pub fn choose(&mut self, item: &Item) {
        self.chosen.insert(item.id.clone(), item.commits().to_vec());
    }

    /// Takes that mark away.
    pub fn withdraw(&mut self, item: &ItemId) {
        self.chosen.remove(item);
    }

    /// Whether it is marked, and has landed nothing since.
    pub fn is_chosen(&self, item: &Item) -> bool {
        self.chosen.get(&item.id).is_some_and(|commits| commits == item.commits())
    }

    /// The comments on an item, oldest first.
    pub fn comments(&self, item: &ItemId) -> &[LineComment] {
        self.comments.get(item).map_or(&[], Vec::as_slice)
    }

    /// Adds a comment.
    pub fn comment(&mut self, item: &ItemId, comment: LineComment) {
        self.comments.entry(item.clone()).or_default().push(comment);
    }

    /// Removes these comments, as when they have been sent.
    pub fn remove_comments(&mut self, item: &ItemId, gone: &[LineComment]) {
        if let Some(comments) = self.comments.get_mut(item) {
            comments.retain(|comment| !gone.contains(comment));
        }
        self.comments.retain(|_, comments| !comments.is_empty());
    }
}
