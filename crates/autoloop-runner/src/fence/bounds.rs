//! The core's lists of what is allowed and hidden, as paths of this machine.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use autoloop_core::fence;
use autoloop_core::ports::Site;
use autoloop_core::project::Stack;

use super::rules::{Access, Rules};
use crate::agents::{PROFILES, Profile};
use crate::host::paths::locate;

/// What a process must not outlive.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Lifetime {
    #[default]
    Engine,
    Run,
}

/// What one process may touch. Every path exists and holds no link.
#[derive(Default)]
pub(crate) struct Bounds {
    pub(super) worktree: PathBuf,
    /// Its private temporary folder.
    pub(super) scratch: PathBuf,
    pub(super) rules: Rules,
    /// All the text in which the process may have been told of a path.
    pub(super) mentions: String,
    pub(super) lifetime: Lifetime,
}

impl Bounds {
    /// `agents` are the CLIs whose logins and state the process has a right to.
    pub(crate) fn new(
        site: &Site,
        agents: &[&Profile],
        stacks: &[&Stack],
        scratch: &Path,
        command: &Command,
        lifetime: Lifetime,
    ) -> std::io::Result<Self> {
        let (worktree, scratch) = (site.worktree.canonicalize()?, scratch.canonicalize()?);
        let rules = rules(site, agents, stacks, [&worktree, &scratch]);
        Ok(Self { worktree, scratch, rules, mentions: mentions(site, command), lifetime })
    }

    /// Hides the sockets that lead out of a restricted network.
    pub(crate) fn hide_ways_out(&mut self) {
        for path in existing(fence::WAYS_OUT.split_whitespace().map(PathBuf::from)) {
            self.rules.restrict(path, Access::Hidden);
        }
    }
}

/// `own` are the folders that the process can write whatever else holds.
fn rules(site: &Site, agents: &[&Profile], stacks: &[&Stack], own: [&Path; 2]) -> Rules {
    let mut rules = Rules::default();
    let may_write = existing(site.grants.allow_write.iter().filter_map(|path| locate(path)));
    let providers = of_each(agents, |agent| (agent.provider)().files);
    let may_read = existing(site.grants.allow_read.iter().filter_map(|path| locate(path)).chain(providers));
    for stage in existing(site.stage.clone()) {
        stage.parent().into_iter().for_each(|others| rules.set(others.into(), Access::Hidden));
        rules.set(stage, Access::Read);
    }

    for path in state_and_caches(stacks, agents)
        .into_iter()
        .chain(existing(site.annex.clone()))
        .chain(may_write.clone())
        .chain(own.map(PathBuf::from))
    {
        rules.set(path, Access::Write);
    }
    for path in existing(of_each(agents, |agent| agent.settings.to_vec())) {
        rules.restrict(path, Access::Settings);
    }
    for git_dir in existing(site.git_dir.clone()) {
        if rules.access(&git_dir) == Some(&Access::Write) {
            rules.restrict(git_dir, Access::Read);
        }
    }

    let filtered = existing(fence::FILTERED.split_whitespace().filter_map(locate));
    let filtered = filtered.into_iter().filter_map(without_logins).map(|(path, text)| (path, Access::Filtered(text)));
    let private = existing(site.private.clone());
    let hidden = credential_stores(agents).into_iter().chain(private.clone()).map(|path| (path, Access::Hidden));
    for (path, access) in filtered.chain(hidden) {
        if may_write.contains(&path) || own.iter().any(|own| own.starts_with(&path)) {
            continue;
        }
        // The engine's own folders are not the user's files, so a grant of what is around them does not mean them.
        if private.contains(&path) || !may_read.iter().any(|open| path.starts_with(open)) {
            rules.restrict(path, access);
        } else if rules.access(&path) == Some(&Access::Write) {
            rules.set(path, Access::Read);
        }
    }

    for path in may_write {
        if rules.access(&path) == Some(&Access::Hidden) {
            rules.set(path, Access::Write);
        }
    }
    own.into_iter().for_each(|path| rules.set(path.into(), Access::Write));
    may_read.into_iter().for_each(|path| rules.show(path));
    // Version managers keep their shims in the runtime folder.
    for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        if rules.access(&folder) == Some(&Access::Hidden) && folder.is_dir() {
            rules.show(folder);
        }
    }
    rules
}

/// Those of the paths that exist, without links.
fn existing(paths: impl IntoIterator<Item = PathBuf>) -> BTreeSet<PathBuf> {
    paths.into_iter().filter_map(|path| path.canonicalize().ok()).collect()
}

/// Where some paths of each profile are.
fn of_each(agents: &[&Profile], paths: fn(&Profile) -> Vec<&'static str>) -> Vec<PathBuf> {
    agents.iter().flat_map(|agent| paths(agent).into_iter().filter_map(|path| agent.home.locate(path))).collect()
}

/// What the agents and the project's tools write. Their folders are made now, since they could not make them inside.
fn state_and_caches(stacks: &[&Stack], agents: &[&Profile]) -> BTreeSet<PathBuf> {
    let (needed, optional): (Vec<_>, Vec<_>) =
        stacks.iter().flat_map(|stack| stack.caches.split_whitespace()).partition(|path| path.ends_with('/'));
    let mut paths = of_each(agents, |agent| agent.state_folders.to_vec());
    paths.extend(agents.iter().filter_map(|agent| agent.home.folder()).chain(needed.into_iter().filter_map(locate)));
    for folder in &paths {
        // One that cannot be made is one that the tool could not have used either.
        fs::create_dir_all(folder).ok();
    }
    for (agent, (path, text)) in
        agents.iter().flat_map(|agent| agent.needed_files.iter().map(move |file| (agent, file)))
    {
        agent.home.locate(path).filter(|path| path.symlink_metadata().is_err()).map(|path| fs::write(path, text));
    }
    paths.extend(of_each(agents, |agent| agent.state_files.to_vec()));
    paths.extend(apple_caches());
    existing(paths.into_iter().chain(optional.into_iter().filter_map(locate)))
}

/// The user's folders under /var/folders, to which Apple's compilers write whatever `TMPDIR` says.
fn apple_caches() -> Vec<PathBuf> {
    static FOUND: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let ask = |name: &str| Command::new("/usr/bin/getconf").arg(name).output().ok();
        let names = ["DARWIN_USER_TEMP_DIR", "DARWIN_USER_CACHE_DIR"].into_iter().filter(|_| cfg!(target_os = "macos"));
        names.filter_map(ask).map(|answer| String::from_utf8_lossy(&answer.stdout).trim().into()).collect()
    });
    FOUND.clone()
}

/// The machine's credentials, and the logins of all other agents.
fn credential_stores(agents: &[&Profile]) -> BTreeSet<PathBuf> {
    let others = PROFILES.iter().filter(|other| agents.iter().all(|agent| agent.native.runner != other.native.runner));
    let logins = others.filter_map(|other| other.home.locate(other.stored_login?));
    existing(fence::HIDDEN.split_whitespace().filter_map(locate).chain(logins))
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
