//! What the mock forge holds.

use serde_json::Value;

/// The one user who may write.
pub(super) const MAINTAINER: &str = "maintainer";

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
