//! The core's lists of what is allowed, as rules for one process on this machine.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, io};

use autoloop_core::ports::Site;
use autoloop_core::project::{self, Files, Stack};
use autoloop_core::{Grants, fence};
use walkdir::WalkDir;

use super::own_folders::{self, put_folder};
use super::rules::{Access, Rules};
use super::throwaway::{copy_tree, make_removable};
use super::variables::passed_to;
use super::{git_view, toolchains};
use crate::agents::Profile;
use crate::host::disk_files::DiskFiles;
use crate::host::files::read_text;
use crate::host::paths::{locate, locate_all};
use crate::host::sockets;

/// The folders of the annex that stand in for the user's home.
const HOME: &str = "home";
const AGENTS_HOME: &str = "agent-home";

/// What a process must not outlive.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Lifetime {
    #[default]
    Engine,
    Run,
}

/// What a process is there to do.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trade {
    Agent,
    /// It has a git directory of its own already.
    SetUp,
    /// The gate, a check or a service.
    Command,
}

/// A process that is about to be fenced.
pub(crate) struct Tenant<'a> {
    pub(crate) site: &'a Site,
    /// The CLIs whose logins and settings it has a right to.
    pub(crate) agents: &'a [&'a Profile],
    pub(crate) stacks: &'a [&'a Stack],
    /// The user's scripts that it starts.
    pub(crate) scripts: &'a [String],
    pub(crate) scratch: &'a Path,
    pub(crate) lifetime: Lifetime,
    pub(crate) trade: Trade,
}

/// What one process may touch.
#[derive(Default)]
pub(crate) struct Bounds {
    pub(super) worktree: PathBuf,
    /// Its private temporary folder.
    pub(super) scratch: PathBuf,
    pub(super) rules: Rules,
    /// The paths that the user has allowed, in which anything may lie, even a server's socket.
    pub(super) granted: Vec<PathBuf>,
    /// The text that the worktree's `.git` has for it.
    pub(super) git_link: Option<String>,
    pub(super) lifetime: Lifetime,
    /// The agents' stored logins.
    pub(super) logins: Vec<PathBuf>,
    /// It can open no socket, and write only in its temporary folder.
    pub(super) is_sealed: bool,
}

impl Bounds {
    pub(crate) fn new(tenant: &Tenant<'_>) -> io::Result<Self> {
        let site = tenant.site;
        let mut bounds = Self {
            worktree: site.worktree.canonicalize()?,
            scratch: tenant.scratch.canonicalize()?,
            rules: toolchains::of_this_machine(),
            lifetime: tenant.lifetime,
            ..Self::default()
        };
        // An agent that has updated itself is somewhere new.
        for program in tenant.agents.iter().filter_map(|agent| which::which(agent.native.program).ok()) {
            toolchains::show_program(&mut bounds.rules, &program);
        }
        bounds.replace_the_users_folders(tenant)?;
        bounds.show_tool_settings();
        bounds.open_caches(tenant.stacks);
        bounds.show_project(tenant)?;
        bounds.show_scripts(tenant.scripts);
        bounds.hide_sockets();
        bounds.add_grants(&site.grants);
        for agent in tenant.agents {
            bounds.house(agent, &site.grants)?;
        }
        bounds.guard_the_repository(site);
        for own in [&site.worktree, tenant.scratch].into_iter().chain(site.annex.as_deref()) {
            bounds.rules.open(own);
        }
        Ok(bounds)
    }

    /// For a process that is shown more than the user has allowed, where its writes cannot be thrown away.
    pub(crate) fn seal(&mut self) {
        self.rules.forbid_writes_outside(&self.scratch);
        self.is_sealed = true;
    }

    /// Whether the process can read what is really at `path`.
    pub(crate) fn shows(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.rules.access(&real).is_shown())
    }

    /// Whether the process can write there.
    pub(crate) fn opens(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.rules.access(&real) == &Access::Write)
    }

    /// Where the home directory that the process gets really is.
    pub(crate) fn own_home(&self) -> Option<PathBuf> {
        self.rules.stand_in(&locate("~")?.canonicalize().ok()?)
    }

    fn show_scripts(&mut self, scripts: &[String]) {
        for path in scripts {
            let Some(file) = locate(path).filter(|file| file.is_file()) else { continue };
            if fence::is_script_name(path) || which::which(&file).is_ok() {
                toolchains::show_script(&mut self.rules, &file);
            }
        }
    }

    /// A server can be reached through its socket even in a folder that can only be read, such as `/opt`.
    fn hide_sockets(&mut self) {
        for socket in sockets() {
            if self.rules.access(&socket) == &Access::Read {
                self.rules.hide(&socket);
            }
        }
    }

    /// Programs may write in the folders that they get in place of these, and what a set-up leaves there stays.
    fn replace_the_users_folders(&mut self, tenant: &Tenant<'_>) -> io::Result<()> {
        let mut replace = |folder: &Path, own: PathBuf| {
            let real = self.rules.follow(folder);
            let lacks_place = !real.is_dir() && self.rules.access(&real).is_shown();
            if real.parent().is_some() && !lacks_place {
                put_folder(&own)?;
                self.rules.set(folder, Access::Own(own));
            }
            io::Result::Ok(())
        };
        // Tools write to these by name, and the real ones hold other programs' sockets.
        replace(Path::new("/tmp"), self.scratch.join("tmp"))?;
        replace(Path::new("/var/tmp"), self.scratch.join("var-tmp"))?;
        let lasting = tenant.site.annex.as_ref().map_or(Ok(self.scratch.clone()), |annex| annex.canonicalize())?;
        let Some(home) = locate("~") else { return Ok(()) };
        // The gate must not pass for what an agent has installed or set in its home folder.
        let name = if tenant.trade == Trade::Agent { AGENTS_HOME } else { HOME };
        replace(&home, lasting.join(name))?;
        for (nth, folder) in locate_all(fence::OWN_FOLDERS).enumerate().filter(|(_, it)| !it.starts_with(&home)) {
            replace(&folder, lasting.join(format!("{name}-{nth}")))?;
        }
        Ok(())
    }

    fn show_tool_settings(&mut self) {
        for tool in fence::TOOL_SETTINGS {
            for file in locate_all(tool.files) {
                let Some(text) = read_text(&file) else { continue };
                let shown = tool.shown(&text);
                if shown == text { self.rules.show(&file) } else { self.rules.replace_file(&file, shown) }
            }
        }
    }

    fn open_caches(&mut self, stacks: &[&Stack]) {
        for listed in stacks.iter().flat_map(|stack| stack.caches.split_whitespace()) {
            let Some(cache) = locate(listed) else { continue };
            if listed.ends_with('/') {
                // One that cannot be made is one that the tool could not have used either.
                fs::create_dir_all(&cache).ok();
            }
            if cache.canonicalize().is_ok_and(|real| !toolchains::holds_the_users_files(&real)) {
                self.rules.open(&cache);
            }
        }
        apple_caches().iter().for_each(|cache| self.rules.open(cache));
    }

    fn show_project(&mut self, tenant: &Tenant<'_>) -> io::Result<()> {
        let site = tenant.site;
        if let Some(checkout) = site.checkout.as_ref().and_then(|checkout| checkout.canonicalize().ok())
            && !toolchains::holds_the_users_files(&checkout)
        {
            self.rules.hide(&checkout);
            // Its `bin` may be on PATH, but only a toolchain in it, such as a virtualenv, is not the user's work.
            for name in fence::BESIDE_PROGRAMS.split_whitespace().chain(["bin"]) {
                self.rules.hide(&checkout.join(name));
            }
        }
        locate_all("$AUTOLOOP_HOME ~/autoloop-work").for_each(|other_runs| self.rules.hide(&other_runs));
        site.failure_logs.iter().for_each(|logs| self.rules.show(logs));
        match (&site.git_dir, &site.git_view) {
            (Some(git_dir), Some(view)) => {
                let link = git_view::show(&mut self.rules, view, git_dir)?;
                self.git_link = Some(link).filter(|_| tenant.trade != Trade::SetUp);
                if let Some(file) = locate("~/.gitconfig").filter(|_| self.own_home().is_some()) {
                    self.rules.replace_file(&file, view.user_settings.clone());
                }
                self.show_neighbours(site);
            }
            (Some(git_dir), None) => self.rules.show(git_dir),
            (None, _) => {}
        }
        Ok(())
    }

    /// The repository has put a link beside the worktree for each dependency that lies beside the checkout.
    fn show_neighbours(&mut self, site: &Site) {
        let beside = site.worktree.parent().and_then(|folder| folder.read_dir().ok());
        for link in beside.into_iter().flatten().flatten().map(|entry| entry.path()).filter(|path| path.is_symlink()) {
            let folder = self.rules.follow(&link);
            let names = DiskFiles::under(&folder).list("");
            // A committed manifest could name any of the user's folders.
            let is_in_home = locate("~").and_then(|home| home.canonicalize().ok()).as_deref() == folder.parent();
            if toolchains::holds_the_users_files(&folder) || (is_in_home && project::stacks_among(&names).count() == 0)
            {
                continue;
            }
            self.rules.show(&folder);
            let entries = folder.read_dir().into_iter().flatten().flatten();
            for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with('.')) {
                if !entry.path().is_symlink() {
                    self.rules.hide(&entry.path());
                }
            }
        }
    }

    fn add_grants(&mut self, grants: &Grants) {
        let scratch = self.scratch.clone();
        let existing = |paths: &[String]| -> Vec<PathBuf> {
            paths.iter().filter_map(|path| locate(path)).filter(|path| path.exists()).collect()
        };
        let (writes, reads) = (existing(&grants.allow_write), existing(&grants.allow_read));
        let before = self.rules.clone();
        for (paths, access) in [(&writes, Access::Write), (&reads, Access::Read)] {
            for path in paths {
                let real = self.rules.follow(path);
                let is_writable = before.access(&real) == &Access::Write || self.granted.contains(&real);
                if access == Access::Read && is_writable {
                    continue;
                }
                self.rules.widen(path, &access, |inner, rule| match rule {
                    Access::Write => true,
                    // The private temporary folders stay, unless one of them is what was named.
                    Access::Own(own) => own.starts_with(&scratch) && inner != real && inner.ends_with("tmp"),
                    _ => false,
                });
                self.granted.push(real);
            }
        }
    }

    /// An agent gets folders of its own for one session, so nothing that it leaves there is ever obeyed.
    fn house(&mut self, agent: &Profile, grants: &Grants) -> io::Result<()> {
        if let Some(folder) = agent.home.folder().filter(|folder| !self.is_granted(folder)) {
            let own = agent.own_folder(&self.scratch);
            let real = self.rules.follow(&folder);
            if self.rules.access(&real).is_shown() {
                fs::create_dir_all(&folder)?;
            }
            put_folder(&own)?;
            self.rules.set(&folder, Access::Own(own));
        }
        let is_passed = passed_to(&[agent], grants);
        agent.settings.split_whitespace().flat_map(|path| agent.home.matches(path)).for_each(|path| {
            self.show_agent_settings(&path, &is_passed);
        });
        (agent.provider)().files.iter().flat_map(|path| agent.home.matches(path)).for_each(|it| self.rules.show(&it));
        for login in agent.logins.split_whitespace().flat_map(|path| agent.home.matches(path)) {
            self.rules.open(&login);
            self.logins.push(login);
        }
        for (nth, (path, keys)) in agent.copied.iter().enumerate() {
            let Some(file) = agent.home.locate(path).filter(|file| !self.is_granted(file)) else { continue };
            let Some(text) = read_text(&file) else { continue };
            let copy = self.scratch.join(format!("{}-{nth}.json", agent.native.program));
            fs::write(&copy, fence::kept_members(&text, keys))?;
            self.rules.set(&file, Access::Own(copy));
        }
        Ok(())
    }

    fn show_agent_settings(&mut self, path: &Path, is_passed: &dyn Fn(&str, &str) -> bool) {
        let is_allowed = path.canonicalize().is_ok_and(|real| self.granted.iter().any(|it| real.starts_with(it)));
        let text = read_text(path).filter(|_| !is_allowed).unwrap_or_default();
        match fence::shown_agent_settings(&path.to_string_lossy(), &text, is_passed) {
            Some(shown) => self.rules.replace_file(path, shown),
            None => self.rules.show(path),
        }
        // An extension keeps the logins of its own servers beside its code.
        let inside = WalkDir::new(path).min_depth(1).max_depth(2).into_iter().flatten();
        for secrets in inside.filter(|entry| entry.file_name() == ".env" && !is_allowed) {
            self.rules.hide(secrets.path());
        }
    }

    fn is_granted(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.granted.contains(&real))
    }

    /// A grant of a folder around the repository does not mean its refs, or the engine's own files.
    fn guard_the_repository(&mut self, site: &Site) {
        for folder in site.git_dir.iter().chain(site.git_view.iter().map(|view| &view.folder)) {
            let real = self.rules.follow(folder);
            if self.rules.access(&real) == &Access::Write {
                self.rules.widen(&real, &Access::Read, |_, _| false);
            }
        }
        for private in site.private.iter().filter(|private| !self.is_granted(private)).collect::<Vec<_>>() {
            self.rules.hide(private);
        }
    }
}

/// Gives agents a copy of what a set-up has put in its home folder, since they run the tests too.
pub(crate) fn pass_home_to_agents(annex: &Path) -> io::Result<()> {
    let (home, copy) = (annex.join(HOME), annex.join(AGENTS_HOME));
    if !home.is_dir() {
        return Ok(());
    }
    // An agent may have left links there, which the copying must not follow.
    if copy.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        make_removable(&copy);
    }
    own_folders::remove(&copy)?;
    copy_tree(&home, &copy)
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
