//! Calling a forge's program, and reading its answers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use autoloop_core::morning::{Hosted, Located};
use autoloop_core::ports::ForgeError;
use autoloop_core::text;
use serde_json::Value;
use tempfile::TempDir;

use crate::process::{self, End, Launch};

const TIMEOUT: Duration = Duration::from_mins(2);
/// Marks the comment in which we show pictures.
const PICTURES: &str = "<!-- autoloop:pictures -->";

pub(super) type Result<T> = std::result::Result<T, ForgeError>;

#[derive(Clone)]
pub(super) struct Program {
    name: &'static str,
    path: PathBuf,
    folder: PathBuf,
    /// An empty git directory that it sees in place of the checkout's, and the address of that one's only remote.
    only_remote: Option<(Arc<TempDir>, String)>,
}

impl Program {
    pub(super) fn find(name: &'static str, folder: &Path) -> Result<Self> {
        Ok(Self {
            name,
            path: which::which(name).map_err(|_| ForgeError::NotInstalled(name))?,
            folder: folder.to_owned(),
            only_remote: None,
        })
    }

    /// The same program, in a repository that has no remote but this one.
    ///
    /// Neither program can be asked about one remote, and an address that is given as an argument is taken as it is
    /// written. Only for a remote do they apply SSH aliases and the user's settings for hosts.
    pub(super) fn with_remote(&self, address: &str) -> Result<Self> {
        let make = || {
            let folder = tempfile::tempdir()?;
            fs::create_dir(folder.path().join("objects"))?;
            fs::create_dir(folder.path().join("refs"))?;
            fs::write(folder.path().join("HEAD"), "ref: refs/heads/main\n").map(|()| folder)
        };
        let folder = make().map_err(|error| self.failed(error))?;
        Ok(Self { only_remote: Some((Arc::new(folder), address.to_owned())), ..self.clone() })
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
        if let Some((folder, address)) = &self.only_remote {
            command.env("GIT_DIR", folder.path()).env("GIT_CONFIG_COUNT", "1").env_remove("GITLAB_REPO");
            command.env("GIT_CONFIG_KEY_0", "remote.origin.url").env("GIT_CONFIG_VALUE_0", address);
        }
        let launch = Launch { input: Some(input.to_owned().into()), timeout: TIMEOUT, ..Launch::new(command) };
        let finished = process::with_whole_output(launch).map_err(|error| self.failed(error))?;
        let said =
            text::one_line(if finished.stderr.trim().is_empty() { &finished.stdout } else { &finished.stderr }, 400);
        let says = |signs: &[&str]| signs.iter().any(|sign| said.to_lowercase().contains(sign));
        Err(match finished.end {
            End::Exited(0) => return Ok(finished.stdout),
            End::Exited(_) if says(&["none of the git remotes", "no git remotes", "set the gh_host"]) => {
                ForgeError::UnknownHost
            }
            End::Exited(_) if says(&["http 401", "auth login", "unauthenticated"]) => {
                ForgeError::Login { program: self.name, said }
            }
            End::Exited(_) if says(&["http 404", "could not resolve to a"]) => ForgeError::NotFound(self.name, said),
            End::Exited(_) if says(&["draft pull requests are not supported"]) => ForgeError::NoDrafts,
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

/// Whether a variable has the repository's host, alone or in an address.
pub(super) fn is_named(variable: &str, repository: &Hosted) -> bool {
    let named = std::env::var(variable).unwrap_or_default();
    let host = named.rsplit("://").next().and_then(|rest| rest.split(['/', ':']).next());
    host.is_some_and(|host| host.eq_ignore_ascii_case(&repository.host))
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

/// `None` also where the forge does not show it to this user.
pub(super) fn if_shown<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(ForgeError::Failed(_, said)) if said.contains("HTTP 403") => Ok(None),
        other => if_found(other),
    }
}

/// `None` also where the program has no login for the host. One that has run out is an error.
pub(super) fn if_known<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(ForgeError::UnknownHost) => Ok(None),
        Err(ForgeError::Login { said, .. }) if !said.contains("HTTP 401") => Ok(None),
        other => if_found(other),
    }
}

/// A repository as the forge has described it, when it was asked about the remote at `address`.
pub(super) fn located(page: &Value, name: &Value, parent: Option<String>, address: Option<&str>) -> Option<Located> {
    let mut located = Located::new(Hosted::at(page.as_str()?)?);
    (located.name, located.forked_from) = (name.as_str()?.to_owned(), parent);
    (located.is_confirmed, located.address) = (true, address.map(str::to_owned));
    Some(located)
}

/// Whether a plain comment may ask for something. Our own pictures do not, nor does an order to a bot, such as `/retest`.
pub(super) fn is_remark(comment: &Value) -> bool {
    let text = comment["body"].as_str().unwrap_or_default().trim();
    let is_order = |line: &str| {
        let word = line.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
        word.is_some_and(|word| word.chars().all(|c| c.is_ascii_lowercase() || c == '-' || c == '_'))
    };
    !text.contains(PICTURES) && !text.lines().all(|line| line.is_empty() || is_order(line))
}

/// The text of a comment that shows pictures, from each one's caption and address.
pub(super) fn picture_comment<'a>(pictures: impl Iterator<Item = (&'a String, String)>) -> String {
    Vec::from_iter(pictures.map(|(caption, address)| format!("{caption}\n\n![{caption}]({address})\n"))).join("\n")
        + "\n"
        + PICTURES
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_comment_that_begins_with_a_path_is_no_order_to_a_bot() {
        let is_remark = |text: &str| super::is_remark(&serde_json::json!({"body": text}));
        assert!(is_remark("/api/users still returns 500") && !is_remark("/retest\n\n/assign @someone"));
    }
}
