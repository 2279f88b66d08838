//! The folder, variables and fence that every process of a run starts with.

use std::path::Path;
use std::process::Command;
use std::{env, io};

use autoloop_core::fence::{self, Allowed};
use autoloop_core::ports::{RUN_MARKER, Site, Slot};
use autoloop_core::project::{STACKS, Stack};
use autoloop_core::state::{ItemId, Lane, Network, Posture};

use super::own_places;
use crate::agents::{PROFILES, Profile};
use crate::fence::{Bounds, Enclosure, Fence, Lifetime, Tenant, Throwaway, Trade, dropped_variables};
use crate::host::files::read_text;
use crate::host::paths::locate_all;
use crate::process::Launch;
use crate::readiness::{NotReady, check_network};

/// Signs of the git hook or the run that autoloop itself was started from.
const PARENT_MARKERS: &[&str] = &[
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "AUTOLOOP_ITEM",
    "AUTOLOOP_ROLE",
    "AUTOLOOP_FOCUS",
    "AUTOLOOP_REPORT",
    "AUTOLOOP_OLD",
    "AUTOLOOP_SHOW",
    "AUTOLOOP_TRACE",
];

/// How closely a process is held.
#[derive(Clone, Copy)]
pub(super) enum Confinement<'a> {
    None,
    Fence,
    FenceAndNetwork(&'a Enclosure),
    /// Its writes are thrown away. It has a loopback of its own, or else this network, in which nothing is allowed.
    Throwaway(&'a Throwaway, Option<&'a Enclosure>),
    /// It can open no socket, and write only in its scratch folder.
    Sealed,
}

impl<'a> Confinement<'a> {
    /// Fails where the network is to be restricted and cannot be.
    pub(super) fn of(posture: Posture, network: Network, enclosure: &'a Enclosure) -> Result<Self, NotReady> {
        Ok(match (posture, network) {
            (Posture::UnattendedFullAccess, Network::Open) => Self::None,
            (_, Network::Open) => Self::Fence,
            _ => check_network(posture).map(|()| Self::FenceAndNetwork(enclosure))?,
        })
    }

    pub(super) fn enclosure(self) -> Option<&'a Enclosure> {
        match self {
            Self::FenceAndNetwork(enclosure) => Some(enclosure),
            Self::Throwaway(_, enclosure) => enclosure,
            Self::None | Self::Fence | Self::Sealed => None,
        }
    }

    pub(super) fn is_none(self) -> bool {
        matches!(self, Self::None)
    }
}

/// What a process works on, and what it may touch.
pub(super) struct Environment<'a> {
    pub(super) site: &'a Site,
    pub(super) item: Option<&'a ItemId>,
    pub(super) iteration: u32,
    pub(super) confinement: Confinement<'a>,
    /// The CLIs whose logins and state it has a right to. A gate has none.
    pub(super) agents: &'a [&'a Profile],
    /// A private folder that lasts as long as the process.
    pub(super) scratch: &'a Path,
    pub(super) lifetime: Lifetime,
    /// The folders below the top that the run works in.
    pub(super) folders: &'a [String],
    /// If the project has no manifest yet, it may get packages for any language.
    pub(super) may_begin_project: bool,
    pub(super) trade: Trade,
    /// The user's scripts that it starts.
    pub(super) scripts: Vec<String>,
}

impl Environment<'_> {
    /// The command, ready to run here, with its output copied to the transcript of this name.
    pub(super) fn transcribed(&self, command: Command, name: impl std::fmt::Display) -> io::Result<Launch> {
        let transcript = self.site.transcripts.join(format!("{:04}-{name}.log", self.iteration));
        Ok(Launch { transcript: Some(transcript), ..self.launch(command)? })
    }

    /// The command, ready to run here.
    pub(super) fn launch(&self, mut command: Command) -> io::Result<Launch> {
        let site = self.site;
        for marker in PROFILES.iter().flat_map(|agent| agent.session_markers).chain(PARENT_MARKERS) {
            if command.get_envs().all(|(name, _)| name != *marker) {
                command.env_remove(marker);
            }
        }
        command.current_dir(&site.worktree).env("PWD", &site.worktree).env(RUN_MARKER, &site.marker);
        command.env("AUTOLOOP_ITERATION", self.iteration.to_string()).env("GIT_TERMINAL_PROMPT", "0");
        command.env("AUTOLOOP_LANE", site.lane.map_or(0, Lane::number).to_string());
        if site.lane.is_some() || site.slot != Slot::Main {
            command.env("TMPDIR", self.scratch);
        }
        command.envs(self.item.map(|item| ("AUTOLOOP_ITEM", item.as_str().replace('\0', ""))));
        let mut stacks = own_places::stacks(site, self.folders);
        if stacks.is_empty() && self.may_begin_project {
            stacks = STACKS.iter().collect();
        }
        if let Some(annex) = &site.annex {
            std::fs::create_dir_all(annex)?;
            if self.trade == Trade::SetUp {
                own_places::make_python(annex, &stacks);
            }
            own_places::assign(&mut command, annex, &stacks, self.trade == Trade::SetUp);
        }
        own_places::offer_python(&mut command, site, self.trade == Trade::SetUp)?;
        let marker = Some(site.marker.clone());
        if self.confinement.is_none() {
            forbid_pushes(
                &mut command,
                site,
                env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0),
            );
            return Ok(Launch { marker, ..Launch::new(command) });
        }
        self.drop_variables(&mut command);
        // zsh keeps its here-documents under the second, whatever the first says.
        command.env("TMPDIR", self.scratch).env("TMPPREFIX", self.scratch.join("zsh"));
        let throwaway =
            if let Confinement::Throwaway(throwaway, _) = self.confinement { Some(throwaway) } else { None };
        let mut launch = match Fence::probe() {
            Fence::Missing(_) if throwaway.is_none() => {
                forbid_pushes(&mut command, site, 0);
                Launch::new(command)
            }
            fence => {
                command.env("GIT_CONFIG_NOSYSTEM", "1");
                self.trust_worktree(&mut command)?;
                fence.enclose(command, &self.bounds_for(&stacks)?, throwaway)?
            }
        };
        if let Some(enclosure) = self.confinement.enclosure() {
            launch.command.envs(self.agents.iter().flat_map(|agent| agent.quiet_variables).map(|name| (name, "1")));
            enclosure.admit(&mut launch.command, |allowed| {
                if throwaway.is_none() {
                    self.allow_hosts(allowed, &stacks);
                }
            })?;
        }
        Ok(Launch { marker, ..launch })
    }

    /// mise and direnv trust a project's settings by its path. In the fence, those can harm nothing.
    fn trust_worktree(&self, command: &mut Command) -> io::Result<()> {
        let worktree = &self.site.worktree;
        command.env("MISE_TRUSTED_CONFIG_PATHS", worktree);
        if worktree.join(".envrc").exists() {
            let folder = self.scratch.join("direnv");
            std::fs::create_dir_all(&folder)?;
            let settings = format!("[whitelist]\nprefix = [{}]\n", serde_json::json!(worktree.to_string_lossy()));
            std::fs::write(folder.join("direnv.toml"), settings)?;
            command.env("DIRENV_CONFIG", folder);
        }
        Ok(())
    }

    /// What a fenced process may touch here.
    pub(super) fn bounds(&self) -> io::Result<Bounds> {
        self.bounds_for(&own_places::stacks(self.site, self.folders))
    }

    fn bounds_for(&self, stacks: &[&Stack]) -> io::Result<Bounds> {
        let Self { site, agents, scratch, lifetime, trade, .. } = *self;
        let mut bounds =
            Bounds::new(&Tenant { site, agents, stacks, scripts: &self.scripts, scratch, lifetime, trade })?;
        if matches!(self.confinement, Confinement::Sealed) {
            bounds.seal();
        }
        Ok(bounds)
    }

    /// What the engine has set for the process stays, although the user has a variable of that name.
    fn drop_variables(&self, command: &mut Command) {
        for name in dropped_variables(self.agents, &self.site.grants).into_keys() {
            if command.get_envs().all(|(set, _)| set != name) {
                command.env_remove(name);
            }
        }
    }

    fn allow_hosts(&self, allowed: &mut Allowed, stacks: &[&Stack]) {
        stacks.iter().for_each(|stack| allowed.add_listed(stack.registries));
        let mut mirrors: Vec<_> = fence::REGISTRY_VARIABLES.split_whitespace().flat_map(env::var).collect();
        for tool in fence::TOOL_SETTINGS {
            mirrors.extend(locate_all(tool.files).filter_map(|file| read_text(&file)).map(|text| tool.shown(&text)));
        }
        fence::targets_in(&mirrors.join("\n")).into_iter().for_each(|mirror| allowed.add_usual(mirror));
        self.agents.iter().for_each(|agent| agent.allow_provider(allowed));
        self.site.grants.allow_host.iter().flat_map(|host| host.parse()).for_each(|rule| allowed.add(rule));
    }
}

/// In the fence, the view of the repository has these settings already. `inherited` counts those that come before.
fn forbid_pushes(command: &mut Command, site: &Site, inherited: usize) {
    for (nth, (key, value)) in (inherited..).zip(&site.git_config) {
        command.env(format!("GIT_CONFIG_KEY_{nth}"), key).env(format!("GIT_CONFIG_VALUE_{nth}"), value);
    }
    command.env("GIT_CONFIG_COUNT", (inherited + site.git_config.len()).to_string());
}
