//! What the mock forge holds.

use serde_json::Value;

/// The one user who may write.
pub(super) const MAINTAINER: &str = "maintainer";
/// The user who is logged in.
pub(super) const USER: &str = "me";
/// The original, the user's fork of it, and a copy that is no fork.
pub(super) const PATHS: [&str; 3] = ["shop/till", "me/till", "us/till"];

#[derive(Default)]
pub struct Repository {
    /// Numbered from 1.
    pub pulls: Vec<Pull>,
    /// Each is a conversation of its own, on line 1 of a file.
    pub remarks: Vec<Remark>,
    /// The comments that were added, and how many files were uploaded for them.
    pub comments: Vec<String>,
    pub uploads: usize,
    /// The log of a job named `lint`, which then fails.
    pub failed_job: Option<String>,
    /// The same for a job of a child pipeline, on GitLab.
    pub failed_child_job: Option<String>,
    /// More of GitHub's check runs, oldest first: each one's name, conclusion and annotation.
    pub checks: Vec<(String, &'static str, &'static str)>,
    /// What stands outside the conversations, oldest first: its author, kind and text.
    pub notes: Vec<(&'static str, Note, &'static str)>,
    pub refuses_drafts: bool,
    /// Whether the user may only read the original, and so cannot ask who may write.
    pub is_read_only: bool,
    /// The host and folder of a GitLab that is not at the usual address.
    pub site: Option<&'static str>,
    /// The status with which every request fails, and the number of the first that does.
    pub failure: Option<(u16, usize)>,
    pub requests: usize,
    /// Each GraphQL request, with its answer's `data`.
    pub exchanges: Vec<Value>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pull {
    pub title: String,
    pub body: String,
    pub head: String,
    pub base: String,
    pub is_draft: bool,
    pub is_closed: bool,
    /// The repository that it was opened in, and the one that has its branch.
    pub target: String,
    pub source: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Note {
    Comment,
    /// The text of a review that neither approves nor asks for changes.
    Summary,
    Approval,
}

#[derive(Clone)]
pub struct Remark {
    pub author: &'static str,
    pub path: &'static str,
    pub text: &'static str,
    pub is_resolved: bool,
}

impl Remark {
    pub fn of_maintainer(path: &'static str, text: &'static str) -> Self {
        Self { author: MAINTAINER, path, text, is_resolved: false }
    }
}

pub(super) fn words(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
