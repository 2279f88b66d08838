//! Commands that show a person what a change does, and what they showed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::json::is_default;

/// The most commands that one report may give.
pub(crate) const MOST_SHOWS: usize = 3;

/// A command that shows what a change does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Show {
    /// What it shows, in a few words.
    pub title: String,
    /// A shell command, run at the top of the project. It may write pictures to the folder `$AUTOLOOP_SHOW`.
    pub run: String,
}

/// What such a command did without a change, and with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Shown {
    /// What it shows, in the agent's words.
    pub title: String,
    /// The command.
    pub run: String,
    /// On the project before the change.
    pub before: View,
    /// On the project after it.
    pub after: View,
}

/// One run of such a command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct View {
    /// Its exit code; null when it was stopped for taking too long.
    pub exit_code: Option<i32>,
    /// What it printed.
    pub output: String,
    /// It printed more than that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_cut: bool,
    /// The pictures that it wrote.
    #[serde(default)]
    pub pictures: Vec<Picture>,
    /// The files that it wrote and that are not kept, each with why.
    #[serde(default, skip_serializing_if = "is_default")]
    pub left_out: Vec<String>,
}

/// An image that is kept on the machine that made it, and is never committed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Picture {
    /// The name that the command gave it.
    pub name: String,
    /// Its name among the run's pictures. Two that have the same bytes have the same one.
    pub file: String,
}

/// What a command has left in `AUTOLOOP_SHOW`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pictures {
    /// Those that are kept.
    pub kept: Vec<Picture>,
    /// The other files, each with why it is not.
    pub left_out: Vec<String>,
}

impl Shown {
    /// The two runs, each after its name.
    pub(crate) fn views(&self) -> [(&'static str, &View); 2] {
        [("before", &self.before), ("after", &self.after)]
    }

    /// Whether nothing that was kept of the two runs differs.
    pub(crate) fn is_same(&self) -> bool {
        self.before == self.after
    }

    /// How the two runs compare, as a sentence.
    pub(crate) fn outcome(&self) -> &'static str {
        let Self { before, after, .. } = self;
        match (before.exit_code, after.exit_code) {
            (Some(0), Some(0)) if self.is_same() && after.is_cut => {
                "Before and after are the same, as far as they are kept."
            }
            (Some(0), Some(0)) if self.is_same() => "Before and after are the same.",
            (Some(0), Some(0)) if before.pictures == after.pictures && !after.pictures.is_empty() => {
                "The pictures are the same before and after."
            }
            (Some(0), Some(0)) => "Before and after differ.",
            _ if self.is_same() => "Before and after are the same, and the command fails on both.",
            (Some(0), _) => "The command fails after the change, and passed before it.",
            (_, Some(0)) => "The command fails before the change, and passes after it.",
            _ => "The command fails both before and after the change.",
        }
    }
}

/// Every picture, under a name that says which command wrote it and when, such as `1-after-home.png`.
pub(crate) fn named_pictures(all: &[Shown]) -> Vec<Picture> {
    let mut named = Vec::new();
    for (number, shown) in (1..).zip(all) {
        for (when, view) in shown.views() {
            let rename = |it: &Picture| Picture { name: format!("{number}-{when}-{}", it.name), file: it.file.clone() };
            named.extend(view.pictures.iter().map(rename));
        }
    }
    named
}
