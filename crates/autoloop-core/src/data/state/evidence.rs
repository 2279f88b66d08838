//! What speaks for an item's change, and what against it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::json::{is_default, spelled_as_in_json};
use crate::data::text::one_line;

/// A reason not to believe that an item is done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Doubt {
    /// Its kind. Later releases may add more.
    #[schemars(with = "String")]
    pub kind: DoubtKind,
    /// What was seen, in a sentence or two.
    pub text: String,
}

/// The kind of a [`Doubt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DoubtKind {
    /// No test or check was seen to notice the change.
    Untested,
    /// The old tests, or the old gate, fail on the new code.
    JudgeChanged,
    /// The product seems to be written for the tests.
    FittedToTests,
    /// The product gains a mark that silences a linter or a type checker.
    Suppression,
    /// The item's check passed before the work.
    CheckPassedBefore,
    /// The item's check passes only with the changes that were made to its own files.
    CheckChanged,
    /// The item's check fails at the end of the run.
    CheckFailed,
    /// The branch fails in a fresh clone.
    FreshCloneFailed,
    /// The final gate fails from this item's commit on.
    BrokeFinalGate,
    /// The item is done on the agent's word alone.
    Claimed,
    /// The reviewer has shown a bug, and that was not mended.
    Finding = 11,
    /// At the end of the run, its number is no better than at its start.
    GainLost,
    /// A warning of the reviewer or the engine that changes no label.
    // Serde wants it last, and it keeps the number with which it was released.
    #[serde(other)]
    Other = 10,
}

spelled_as_in_json!(DoubtKind);

impl Doubt {
    pub(crate) fn new(kind: DoubtKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into() }
    }
}

/// A kind of change that has no test to ask for. One that is of several kinds counts as the last of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// Documentation or comments.
    Documentation,
    /// The settings of tools.
    Settings,
    /// The project's version number.
    Version,
    /// Tests alone.
    Tests,
    /// Annotations and declarations of types.
    Types,
    /// A list of dependencies.
    Dependencies,
    /// Code that is to behave as before. No diff shows that, so it is always the agent's word.
    Refactor,
}

spelled_as_in_json!(ChangeKind);

/// What came of making a change wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Mutation {
    /// The first wrong version that a test caught.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) catch: Option<Catch>,
    /// Wrong versions that every test passed, one for each line.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) lived: Vec<Mutant>,
}

/// A test that failed on a wrong version of a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Catch {
    /// Its name, if the runner gave one.
    pub(crate) test: Option<String>,
    /// The wrong version. Without one, the change was taken out.
    pub(crate) mutant: Option<Mutant>,
    /// The code or the tests have changed since.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) is_stale: bool,
}

/// One place of a change, made wrong on purpose.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Mutant {
    pub(crate) path: String,
    /// The first line, from 1.
    pub(crate) line: usize,
    /// The lines as the change has them.
    pub(crate) right: String,
    /// What took their place.
    pub(crate) wrong: String,
}

impl Mutant {
    /// The file with this mutant in it. `None` if the file no longer has those lines.
    pub(crate) fn apply(&self, file: &str) -> Option<String> {
        let starts = std::iter::once(0).chain(file.match_indices('\n').map(|(at, _)| at + 1));
        let places = (1usize..).zip(starts).filter(|(_, start)| file[*start..].starts_with(&self.right));
        let (_, start) = places.min_by_key(|(line, _)| line.abs_diff(self.line))?;
        Some([&file[..start], &self.wrong, &file[start + self.right.len()..]].concat())
    }
}

impl fmt::Display for Mutant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}, `{}` ", one_line(&self.path, 200), self.line, one_line(&self.right, 100))?;
        match one_line(&self.wrong, 100) {
            wrong if wrong.is_empty() => f.write_str("is taken out"),
            wrong => write!(f, "becomes `{wrong}`"),
        }
    }
}

impl fmt::Display for Catch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.test {
            Some(test) => write!(f, "The test `{}` fails", one_line(test, 200))?,
            None => f.write_str("A test that the runner does not name fails")?,
        }
        match &self.mutant {
            Some(mutant) => write!(f, " when {}:{} is made wrong.", one_line(&mutant.path, 200), mutant.line),
            None => f.write_str(" without the change."),
        }
    }
}
