//! The hooks of `.pre-commit-config.yaml`, as commands for a machine on which pre-commit itself cannot run.

use crate::reading::shell;
use serde_json::Value;

use super::step::Kind;
use crate::reading::syntax::{self, one_or_many};

pub(super) const FILE: &str = ".pre-commit-config.yaml";
pub(super) const RUN_ALL: &str = "pre-commit run --all-files";

/// The hooks that are a Python tool of the same version: ids, kind, and the command on the whole project.
const TOOLS: [(&str, Kind, &str); 7] = [
    ("ruff ruff-check", Kind::Lint, "ruff check ."),
    ("flake8", Kind::Lint, "flake8 --extend-exclude .venv"),
    ("ruff-format", Kind::Format, "ruff format --check ."),
    ("ruff-format", Kind::Fix, "ruff format ."),
    ("black", Kind::Format, "black --check ."),
    ("black", Kind::Fix, "black ."),
    ("isort", Kind::Format, "isort --check ."),
];

pub(super) struct Hook {
    pub(super) kind: Kind,
    pub(super) command: String,
    pub(super) version: Option<String>,
}

pub(super) struct Hooks {
    pub(super) tools: Vec<Hook>,
    /// The commands of the project's own hooks.
    pub(super) entries: Vec<String>,
}

pub(super) fn read(text: &str) -> Result<Hooks, String> {
    let (config, mut hooks) = (syntax::yaml(text)?, Hooks { tools: Vec::new(), entries: Vec::new() });
    for repo in one_or_many(&config["repos"]) {
        for hook in one_or_many(&repo["hooks"]) {
            hooks.entries.extend(hook["entry"].as_str().map(str::to_owned));
            let known = TOOLS.iter().filter(|(ids, ..)| ids.split(' ').any(|id| hook["id"] == id));
            hooks.tools.extend(known.map(|(_, kind, command)| Hook {
                kind: *kind,
                command: with_arguments(command, &hook["args"]),
                version: version(text, &repo["rev"]),
            }));
        }
    }
    Ok(hooks)
}

/// Without those that make it rewrite files.
fn with_arguments(command: &str, arguments: &Value) -> String {
    let kept = one_or_many(arguments).iter().filter_map(syntax::scalar).filter(|argument| !argument.contains("fix"));
    kept.fold(command.to_owned(), |command, argument| format!("{command} {}", shell::quote(&argument)))
}

/// A revision that is frozen to a commit has its version in a comment.
fn version(text: &str, revision: &Value) -> Option<String> {
    let revision = syntax::scalar(revision)?;
    let frozen = text.lines().find(|line| line.contains(&revision)).and_then(|line| line.split_once("frozen:"));
    let version = frozen.map_or(revision.as_str(), |(_, tag)| tag).trim().trim_start_matches('v');
    (version.contains('.') && version.chars().all(|c| c.is_ascii_digit() || c == '.')).then(|| version.to_owned())
}
