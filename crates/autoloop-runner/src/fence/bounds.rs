//! The core's lists of what is allowed and hidden, as paths and variables of this machine.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use autoloop_core::Grants;
use autoloop_core::fence::{self, AGENTS, AgentHome};
use autoloop_core::ports::Site;
use autoloop_core::state::Runner;

/// Whose logins and state a process has a right to. The gate has none.
#[derive(Default)]
pub(crate) struct Guest(Vec<&'static AgentHome>);

impl Guest {
    pub(crate) fn agent(runner: Runner, command: Option<&str>) -> Self {
        let named = if runner == Runner::Command { command.unwrap_or_default().to_owned() } else { runner.to_string() };
        let words: Vec<_> = named.split(|c: char| !c.is_alphanumeric()).collect();
        Self(AGENTS.iter().filter(|agent| words.contains(&agent.name)).collect())
    }

    fn is(&self, name: &str) -> bool {
        self.0.iter().any(|agent| agent.name == name)
    }

    /// Claude Code can log in through a cloud, whose credentials are then its own.
    fn cloud(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let clouds = [
            ("CLAUDE_CODE_USE_BEDROCK", "AWS_", "~/.aws $AWS_SHARED_CREDENTIALS_FILE"),
            ("CLAUDE_CODE_USE_VERTEX", "GOOGLE_", "$XDG_CONFIG_HOME/gcloud $GOOGLE_APPLICATION_CREDENTIALS"),
        ];
        let chosen = clouds.into_iter().filter(|(switch, ..)| self.is("claude") && env::var_os(switch).is_some());
        chosen.map(|(_, variables, files)| (variables, files))
    }

    fn owns_variable(&self, name: &str) -> bool {
        let starts =
            self.0.iter().flat_map(|agent| agent.variables.split(' ')).chain(self.cloud().map(|(start, _)| start));
        // Codex's settings name the variable that holds a provider's key.
        let is_providers = || {
            let config =
                locate("$CODEX_HOME/config.toml").and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
            config.lines().any(|line| {
                line.trim_start().starts_with("env_key") && line.split(['"', '\'']).any(|word| word == name)
            })
        };
        starts.into_iter().any(|start| name.starts_with(start)) || (self.is("codex") && is_providers())
    }
}

/// The variables of this process that a fenced one does not get.
pub(crate) fn dropped_variables(guest: &Guest, grants: &Grants) -> Vec<OsString> {
    let is_dropped = |name: &str, value: &str| {
        fence::is_credential(name, value) && !grants.env.iter().any(|kept| kept == name) && !guest.owns_variable(name)
    };
    env::vars_os()
        .filter(|(name, value)| is_dropped(&name.to_string_lossy(), &value.to_string_lossy()))
        .map(|(name, _)| name)
        .collect()
}

/// A path from the core's lists, or one that the user typed.
pub(crate) fn locate(path: &str) -> Option<PathBuf> {
    let (start, rest) = path.split_once('/').unwrap_or((path, ""));
    let start = match start.strip_prefix('$') {
        _ if start == "~" => env::home_dir()?,
        None => return Some(path.into()),
        Some(name) => match env::var_os(name).map(PathBuf::from).filter(|value| value.is_absolute()) {
            Some(value) => value,
            None => locate(match name {
                "CARGO_HOME" => "~/.cargo",
                "GOPATH" => "~/go",
                "CLAUDE_CONFIG_DIR" => "~/.claude",
                "CODEX_HOME" => "~/.codex",
                "XDG_CONFIG_HOME" => "~/.config",
                "XDG_CACHE_HOME" => "~/.cache",
                "XDG_STATE_HOME" => "~/.local/state",
                "AUTOLOOP_HOME" => "$XDG_STATE_HOME/autoloop",
                _ => return None,
            })?,
        },
    };
    Some(if rest.is_empty() { start } else { start.join(rest) })
}

/// Those of the paths that exist, without links.
fn present<'a>(paths: impl IntoIterator<Item = &'a str>) -> BTreeSet<PathBuf> {
    paths.into_iter().filter_map(|path| locate(path)?.canonicalize().ok()).collect()
}

/// What one process may touch. Every path exists and holds no link.
#[derive(Default)]
pub(crate) struct Bounds {
    pub(super) worktree: PathBuf,
    /// Its private temporary folder.
    pub(super) scratch: PathBuf,
    pub(super) writable: BTreeSet<PathBuf>,
    /// Read-only, although inside something writable.
    pub(super) frozen: BTreeSet<PathBuf>,
    pub(super) hidden: BTreeSet<PathBuf>,
    /// Readable, although inside something hidden.
    pub(super) shown: BTreeSet<PathBuf>,
    /// Files with a login in them, and their text without it.
    pub(super) filtered: Vec<(PathBuf, String)>,
    /// All the text in which the process may have been told of a path.
    pub(super) mentions: String,
    pub(crate) outlives_engine: bool,
}

impl Bounds {
    pub(crate) fn new(site: &Site, guest: &Guest, scratch: &Path, command: &Command) -> std::io::Result<Self> {
        let (worktree, scratch) = (site.worktree.canonicalize()?, scratch.canonicalize()?);
        let caches = fence::CACHES.iter().filter(|(signs, _)| is_used(&worktree, signs)).map(|(_, caches)| *caches);
        let own: Vec<_> =
            caches.chain(guest.0.iter().map(|agent| agent.state)).flat_map(str::split_whitespace).collect();
        for folder in own.iter().filter(|path| path.ends_with('/')).filter_map(|path| locate(path)) {
            // One that cannot be made is one that the tool could not have used either.
            fs::create_dir_all(folder).ok();
        }
        let granted = present(site.grants.allow_write.iter().map(String::as_str));
        let mut writable = present(own);
        writable.extend(granted.iter().chain([&worktree, &scratch]).cloned());

        let mut shown = present(
            site.grants
                .allow_read
                .iter()
                .map(String::as_str)
                .chain(guest.cloud().flat_map(|(_, files)| files.split(' '))),
        );
        let is_open = |path: &Path| granted.contains(path) || shown.iter().any(|open| path.starts_with(open));
        let logins = AGENTS.iter().filter(|agent| !guest.is(agent.name)).map(|agent| agent.login);
        let mut hidden = present(fence::HIDDEN.split_whitespace().chain(logins));
        hidden.extend(site.private.iter().filter_map(|path| path.canonicalize().ok()));
        hidden.retain(|path| !is_open(path) && !worktree.starts_with(path) && !scratch.starts_with(path));
        let outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|folder| hidden.contains(folder));
        let hidden: BTreeSet<_> = hidden.iter().filter(outermost).cloned().collect();
        let filtered = present(fence::FILTERED.split_whitespace())
            .into_iter()
            .filter(|path| !is_open(path))
            .filter_map(without_logins)
            .collect();

        // Version managers keep their shims in the runtime folder.
        let path = env::var_os("PATH").unwrap_or_default();
        shown.extend(
            env::split_paths(&path)
                .filter(|folder| folder.is_dir() && hidden.iter().any(|hidden| folder.starts_with(hidden))),
        );
        let mut frozen = present(guest.0.iter().flat_map(|agent| agent.settings.split_whitespace()));
        frozen.extend(site.git_dir.iter().filter(|git| writable.iter().any(|open| git.starts_with(open))).cloned());
        let mentions = mentions(site, command);
        Ok(Self { worktree, scratch, writable, frozen, hidden, shown, filtered, mentions, outlives_engine: false })
    }
}

/// Whether the project, or one of the folders at its top, has one of these files.
fn is_used(worktree: &Path, signs: &str) -> bool {
    let folders = worktree
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut places = [worktree.to_owned()].into_iter().chain(folders.take(50).map(|entry| entry.path()));
    places.any(|place| signs.split(' ').any(|sign| place.join(sign).exists()))
}

fn without_logins(path: PathBuf) -> Option<(PathBuf, String)> {
    let text = fs::read_to_string(&path).ok().filter(|text| text.lines().any(fence::is_login_line))?;
    Some((path, text.split_inclusive('\n').filter(|line| !fence::is_login_line(line)).collect()))
}

fn mentions(site: &Site, command: &Command) -> String {
    let paths = [Some(&site.worktree), site.checkout.as_ref(), site.git_dir.as_ref()]
        .into_iter()
        .flatten()
        .map(|path| path.into());
    let values = env::vars_os().filter(|(name, _)| name != "SSH_AUTH_SOCK" && name != "TMUX").map(|(_, value)| value);
    let words = command.get_args().chain([command.get_program()]).map(OsString::from);
    let program = which::which(command.get_program()).map(|path| OsString::from(path.canonicalize().unwrap_or(path)));
    let all: Vec<OsString> = paths.chain(values).chain(words).chain(program).collect();
    all.join("\n".as_ref()).to_string_lossy().into_owned()
}
