//! Calling a forge's program, and reading its answers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use autoloop_core::ports::ForgeError;
use autoloop_core::text;
use serde_json::Value;

use crate::process::{self, End, Launch};

const TIMEOUT: Duration = Duration::from_mins(2);

pub(super) type Result<T> = std::result::Result<T, ForgeError>;

pub(super) struct Program {
    name: &'static str,
    path: PathBuf,
    folder: PathBuf,
}

impl Program {
    pub(super) fn find(name: &'static str, folder: &Path) -> Result<Self> {
        Ok(Self {
            name,
            path: which::which(name).map_err(|_| ForgeError::NotInstalled(name))?,
            folder: folder.to_owned(),
        })
    }

    /// What it prints.
    pub(super) fn run(&self, args: &[&str], input: &str) -> Result<String> {
        let mut command = Command::new(&self.path);
        command.args(args).current_dir(&self.folder).env_remove("GH_FORCE_TTY").env_remove("CLICOLOR_FORCE");
        command.envs([
            ("GH_PROMPT_DISABLED", "1"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
            ("GLAB_CHECK_UPDATE", "false"),
            ("NO_COLOR", "1"),
        ]);
        let launch = Launch { input: Some(input.to_owned().into()), timeout: TIMEOUT, ..Launch::new(command) };
        let finished = process::with_whole_output(launch).map_err(|error| self.failed(error))?;
        let said =
            text::one_line(if finished.stderr.trim().is_empty() { &finished.stdout } else { &finished.stderr }, 400);
        let says = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
        Err(match finished.end {
            End::Exited(0) => return Ok(finished.stdout),
            End::Exited(_) if says(&["none of the git remotes", "no git remotes"]) => ForgeError::UnknownHost,
            End::Exited(_) if says(&["HTTP 401", "auth login"]) => ForgeError::Login { program: self.name, said },
            End::Exited(_) if says(&["HTTP 404", "Could not resolve to a"]) => ForgeError::NotFound(self.name, said),
            End::Exited(_) => self.failed(said),
            _ => self.failed("the forge gave no answer in two minutes"),
        })
    }

    /// Each page of a JSON answer.
    pub(super) fn pages(&self, args: &[&str], input: &str) -> Result<Vec<Value>> {
        let printed = self.run(args, input)?;
        let pages = serde_json::Deserializer::from_str(&printed).into_iter().collect::<serde_json::Result<_>>();
        pages.map_err(|error| self.failed(format!("its answer is not JSON ({error})")))
    }

    pub(super) fn json(&self, args: &[&str], input: &str) -> Result<Value> {
        self.pages(args, input)?.pop().ok_or_else(|| self.failed("it gave no answer"))
    }

    pub(super) fn failed(&self, why: impl ToString) -> ForgeError {
        ForgeError::Failed(self.name, why.to_string())
    }
}

/// A string, which is empty where the answer has none.
pub(super) fn words(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub(super) fn entries(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A file, with its line if there is one.
pub(super) fn place(path: &Value, line: Option<u64>) -> Option<String> {
    Some(format!("{}{}", path.as_str()?, line.map(|line| format!(":{line}")).unwrap_or_default()))
}

/// `None` where the forge has no such thing.
pub(super) fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(ForgeError::NotFound(..)) => Ok(None),
        other => other.map(Some),
    }
}

/// The text of a comment that shows pictures, from each one's caption and address.
pub(super) fn picture_comment<'a>(pictures: impl Iterator<Item = (&'a String, String)>) -> String {
    Vec::from_iter(pictures.map(|(caption, address)| format!("{caption}\n\n![{caption}]({address})\n"))).join("\n")
}
