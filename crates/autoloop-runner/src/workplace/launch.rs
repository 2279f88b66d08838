//! The folder, variables and fence that every process of a run starts with.

use std::path::Path;
use std::process::Command;
use std::{env, io};

use autoloop_core::ports::{RUN_MARKER, Site};
use autoloop_core::state::{ItemId, Lane, Network, Posture};

use super::own_places;
use crate::agents::{PROFILES, Profile};
use crate::fence::{Bounds, Enclosure, Fence, Lifetime, dropped_variables};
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
];

/// How closely a process is held.
#[derive(Clone, Copy)]
pub(super) enum Confinement<'a> {
    None,
    Fence,
    FenceAndNetwork(&'a Enclosure),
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
        if let Self::FenceAndNetwork(enclosure) = self { Some(enclosure) } else { None }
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
    pub(super) is_set_up: bool,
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
        command.envs(site.lane.map(|_| ("TMPDIR", self.scratch)));
        command.envs(self.item.map(|item| ("AUTOLOOP_ITEM", item.as_str().replace('\0', ""))));
        let inherited: usize = env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        for (nth, (key, value)) in (inherited..).zip(&site.git_config) {
            command.env(format!("GIT_CONFIG_KEY_{nth}"), key).env(format!("GIT_CONFIG_VALUE_{nth}"), value);
        }
        command.env("GIT_CONFIG_COUNT", (inherited + site.git_config.len()).to_string());
        let stacks = own_places::stacks(site, self.folders);
        if let Some(annex) = &site.annex {
            std::fs::create_dir_all(annex)?;
            if self.is_set_up {
                own_places::make_python(annex, &stacks);
            }
            own_places::assign(&mut command, annex, &stacks, self.is_set_up);
        }
        if self.confinement.enclosure().is_some() {
            self.agents.iter().try_for_each(|agent| agent.pin_provider())?;
        }
        if !self.confinement.is_none() {
            for name in dropped_variables(self.agents, &site.grants) {
                command.env_remove(name);
            }
            command.env("TMPDIR", self.scratch);
            let mut bounds = Bounds::new(site, self.agents, &stacks, self.scratch, &command, self.lifetime)?;
            if self.confinement.enclosure().is_some() {
                bounds.hide_ways_out();
            }
            command = Fence::probe().enclose(command, &bounds)?;
        }
        if let Some(enclosure) = self.confinement.enclosure() {
            command.envs(self.agents.iter().flat_map(|agent| agent.quiet_variables).map(|name| (name, "1")));
            enclosure.admit(&mut command, |allowed| {
                stacks.iter().for_each(|stack| allowed.add_listed(stack.registries));
                self.agents.iter().for_each(|agent| agent.allow_provider(allowed));
                site.grants.allow_host.iter().flat_map(|host| host.parse()).for_each(|rule| allowed.add(rule));
            })?;
        }
        Ok(Launch { marker: Some(site.marker.clone()), ..Launch::new(command) })
    }
}
