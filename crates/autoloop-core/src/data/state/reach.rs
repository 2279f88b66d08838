//! Which lines the tests run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::json::is_default;
use crate::data::text::one_line;

/// The lines that one run of the tests did and did not run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage(BTreeMap<String, BTreeMap<usize, bool>>);

impl Coverage {
    /// Notes a line that can run, by its path from the top of the repository. It has run if any process ran it.
    pub fn add(&mut self, path: &str, line: usize, has_run: bool) {
        *self.0.entry(path.to_owned()).or_default().entry(line).or_default() |= has_run;
    }

    /// Whether it knows of no file.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn knows(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }

    /// `None` if the line is not one that can run, or its file was not traced.
    pub(crate) fn has_run(&self, path: &str, line: usize) -> Option<bool> {
        self.0.get(path)?.get(&line).copied()
    }

    pub(crate) fn forget(&mut self, path: &str) {
        self.0.remove(path);
    }

    /// Every line that has run, after its path.
    pub(crate) fn lines_run(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.iter().flat_map(|(path, lines)| {
            lines.iter().filter(|(_, has_run)| **has_run).map(|(line, _)| (path.as_str(), *line))
        })
    }
}

/// What the tests run of an item's change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Reach {
    /// The changed lines that no test ran.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unrun: Vec<Lines>,
    /// The changed functions that no test ran, each with its place.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) unrun_functions: Vec<String>,
    /// How many there was no time to find that out for.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) untried_functions: usize,
    /// Of the changed lines that were traced, how many ran, and how many there are.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) lines_run: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) lines_traced: usize,
    /// For a change to tests alone, the lines that no test ran before it, if those were traced.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) newly_run: Option<Vec<Lines>>,
}

/// Lines that follow each other in one file, as the item left it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Lines {
    /// The file, from the top of the repository.
    pub path: String,
    /// The first line, from 1.
    pub from: usize,
    /// The last line.
    pub to: usize,
}

impl Lines {
    /// The fewest that hold these lines and no others.
    pub(crate) fn joined<'a>(lines: impl IntoIterator<Item = (&'a str, usize)>) -> Vec<Self> {
        let mut joined = Vec::<Self>::new();
        for (path, line) in BTreeSet::from_iter(lines) {
            match joined.last_mut() {
                Some(last) if last.path == path && last.to + 1 == line => last.to = line,
                _ => joined.push(Self { path: path.to_owned(), from: line, to: line }),
            }
        }
        joined
    }

    pub(crate) fn holds(&self, path: &str, line: usize) -> bool {
        self.path == path && (self.from..=self.to).contains(&line)
    }
}

/// As in `shop.py:8-10`.
impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", one_line(&self.path, 200), self.from)?;
        if self.to > self.from { write!(f, "-{}", self.to) } else { Ok(()) }
    }
}
