//! What one stack makes of one folder.

use crate::reading::project::step::Kind;
use crate::reading::shell;

#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    pub(crate) set_up: Option<String>,
    pub(crate) test: Option<String>,
    /// A `test` task of make or just knows better, as the stack has no one way to run its tests.
    pub(crate) yields_to_tasks: bool,
    /// What projects of this stack usually check or format with.
    pub(crate) conventions: Vec<(Kind, String)>,
    /// The project's own tasks, each with the command that runs it.
    pub(crate) tasks: Vec<(String, String)>,
}

impl Recipe {
    pub(super) fn testing(test: impl Into<String>) -> Self {
        Self { test: Some(test.into()), ..Self::default() }
    }

    pub(super) fn after(self, set_up: impl Into<String>) -> Self {
        Self { set_up: Some(set_up.into()), ..self }
    }

    pub(super) fn yielding(self) -> Self {
        Self { yields_to_tasks: true, ..self }
    }

    pub(super) fn with(self, kind: Kind, command: impl Into<String>) -> Self {
        self.with_if(true, kind, command)
    }

    pub(super) fn with_if(mut self, is_used: bool, kind: Kind, command: impl Into<String>) -> Self {
        self.conventions.extend(is_used.then(|| (kind, command.into())));
        self
    }

    /// `runner` is what a task's name follows.
    pub(super) fn with_tasks<'a>(mut self, runner: &str, names: impl IntoIterator<Item = &'a str>) -> Self {
        let task = |name: &str| (name.to_owned(), format!("{runner} {}", shell::quote(name)));
        self.tasks.extend(names.into_iter().map(task));
        self
    }
}
