//! Where a run's processes run, and with what environment.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use autoloop_core::alert::Channel;
use autoloop_core::ports::{RUN_MARKER, Repository, Site, Sited};
use autoloop_core::state::{ItemId, Posture};
use autoloop_core::{Engine, EngineError, fence};
use tempfile::TempDir;

use crate::fence::{Bounds, Fence, Guest, dropped_variables};
use crate::process::Launch;
use crate::{Notifier, SystemClock};

/// Signs of the agent or the git hook that autoloop itself was started from.
const PARENT_MARKERS: [&str; 17] = [
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_PROJECT_DIR",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "AUTOLOOP_ITEM",
    "AUTOLOOP_ROLE",
    "AUTOLOOP_REPORT",
];

/// An engine that runs real agents and commands in the repository's worktree, on the machine's clock.
///
/// It sends the notifications that the run's grants ask for, and notes any that fail in
/// `notifications.log` among the transcripts.
pub fn engine(repository: impl Repository + Sited + 'static) -> Result<Engine, EngineError> {
    let workplace = Workplace::new(repository.site()?);
    let notifier = workplace.notifier();
    Ok(Engine::new(repository, workplace.clone(), workplace, SystemClock).with_observer(notifier))
}

/// Runs agents and shell commands in one run's worktree.
#[derive(Clone, Debug)]
pub struct Workplace {
    pub(crate) site: Site,
}

/// Who a process is, and what it may do.
pub(crate) struct Visit<'a> {
    /// What it is for, in its transcript's name.
    pub(crate) name: String,
    pub(crate) item: Option<&'a ItemId>,
    pub(crate) iteration: u32,
    pub(crate) posture: Posture,
    pub(crate) guest: Guest,
    /// A private folder that lasts as long as the process; needed unless it has full access.
    pub(crate) scratch: Option<&'a Path>,
    /// Whether the process may outlive the engine.
    pub(crate) is_service: bool,
}

/// In the system's temporary folder, because sandboxes put sockets there and those need a short path.
pub(crate) fn scratch_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("autoloop-").tempdir()
}

impl Workplace {
    /// A workplace at a repository's site.
    pub fn new(site: Site) -> Self {
        Self { site }
    }

    /// The observer that sends the notifications which the grants ask for.
    pub fn notifier(&self) -> Notifier {
        let Site { grants, checkout, worktree, transcripts, .. } = &self.site;
        Notifier::new(grants.notify.clone(), checkout.as_ref().unwrap_or(worktree), transcripts)
    }

    pub(crate) fn launch(&self, mut command: Command, visit: &Visit<'_>) -> io::Result<Launch> {
        let site = &self.site;
        for marker in PARENT_MARKERS {
            if command.get_envs().all(|(name, _)| name != marker) {
                command.env_remove(marker);
            }
        }
        command.current_dir(&site.worktree).env("PWD", &site.worktree).env(RUN_MARKER, &site.marker);
        command.env("AUTOLOOP_ITERATION", visit.iteration.to_string()).env("GIT_TERMINAL_PROMPT", "0");
        command.envs(visit.item.map(|item| ("AUTOLOOP_ITEM", item.as_str().replace('\0', ""))));
        let inherited: usize = env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        for (nth, (key, value)) in (inherited..).zip(&site.git_config) {
            command.env(format!("GIT_CONFIG_KEY_{nth}"), key).env(format!("GIT_CONFIG_VALUE_{nth}"), value);
        }
        command.env("GIT_CONFIG_COUNT", (inherited + site.git_config.len()).to_string());
        if visit.posture != Posture::UnattendedFullAccess {
            let scratch = visit.scratch.ok_or_else(|| io::Error::other("a fenced process needs a temporary folder"))?;
            for name in dropped_variables(&visit.guest, &site.grants) {
                command.env_remove(name);
            }
            command.env("TMPDIR", scratch);
            let mut bounds = Bounds::new(site, &visit.guest, scratch, &command)?;
            bounds.outlives_engine = visit.is_service;
            command = Fence::probe().enclose(command, &bounds)?;
        }
        let transcript = site.transcripts.join(format!("{:04}-{}.log", visit.iteration, visit.name));
        Ok(Launch { marker: Some(site.marker.clone()), transcript: Some(transcript), ..Launch::new(command) })
    }

    /// The credentials in this process's environment, and in the `.env` files that are copied in.
    pub(crate) fn known_secrets(&self) -> Vec<String> {
        let in_checkout =
            |glob: &String| Some(format!("{}/{glob}", glob::Pattern::escape(self.site.checkout.as_ref()?.to_str()?)));
        let copied = self
            .site
            .grants
            .copy
            .iter()
            .filter_map(in_checkout)
            .filter_map(|pattern| glob::glob(&pattern).ok())
            .flatten()
            .flatten();
        let texts: Vec<_> = copied
            .filter(|path| path.to_string_lossy().contains(".env"))
            .filter_map(|path| fs::read_to_string(path).ok())
            .collect();
        let settings = texts
            .iter()
            .flat_map(|text| text.lines())
            .filter_map(|line| line.trim_start_matches("export ").split_once('='));
        let settings =
            settings.map(|(name, value)| (name.trim().to_owned(), value.trim().trim_matches(['"', '\'']).to_owned()));
        let variables =
            env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        // A path or a plain address leads to a credential, and is none.
        let is_secret = |(name, value): &(String, String)| {
            let is_local = ["localhost", "127.0.0.1"].iter().any(|host| value.contains(host));
            let is_address = value.contains("://") && !value.contains('@') && !name.contains("WEBHOOK");
            fence::is_credential(name, value)
                && !value.starts_with('/')
                && !value.contains(":path=")
                && !is_local
                && !is_address
        };
        let webhooks = self.site.grants.notify.iter().filter_map(|channel| {
            if let Channel::Webhook(address, _) = channel { Some(address.clone()) } else { None }
        });
        settings.chain(variables).filter(is_secret).map(|(_, value)| value).chain(webhooks).collect()
    }
}
