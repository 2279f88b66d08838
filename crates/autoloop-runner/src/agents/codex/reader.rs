//! Following one session of Codex.

use std::path::PathBuf;
use std::process::Command;

use autoloop_core::limit::Failure;
use autoloop_core::ports::{AgentEnd, AgentJob, Monitor, Outage, Reserve, Session};
use autoloop_core::state::{Spend, Tokens};

use super::events::{Event, script};
use super::session_file::SessionFile;
use crate::agents::ending::{
    Reached, after_error, needs_payment, plain_end, reached_reserve, session_with, undercounted, without_result,
};
use crate::agents::profile::Native;
use crate::agents::protocol::SessionReader;
use crate::process::{End, Finished, JsonLines, Progress, Reader, Stream};

/// Codex would wait for the network for ever; the engine's own wait costs nothing and can be seen.
const NETWORK_WAITS: u32 = 2;
const READ_ONLY: &str = "the sandbox of Codex stayed read-only, so it can do no work; on Windows, set `sandbox` under \
    [windows] in its config.toml, or use WSL";

fn is_uuid(id: &str) -> bool {
    id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && id.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

#[derive(Default)]
pub(super) struct Events {
    cli: Option<&'static Native>,
    program: PathBuf,
    /// Its main folder, if the session is fenced.
    own_folder: PathBuf,
    thread: Option<String>,
    reached: Reached,
    reserve: Option<Reserve>,
    /// Set once it has used all that is not reserved.
    reserved: Option<Outage>,
    lines: JsonLines,
    last_message: String,
    tokens: Tokens,
    /// What it last said of its connection, until the model answers again.
    reconnecting: Option<String>,
    network_waits: u32,
    turn: Option<Result<(), String>>,
}

impl Events {
    pub(super) fn new(cli: &'static Native, program: PathBuf, own_folder: PathBuf, reserve: Option<Reserve>) -> Self {
        Self { cli: Some(cli), program, own_folder, reserve, ..Self::default() }
    }

    fn session_file(&self) -> SessionFile {
        self.thread.as_deref().and_then(|thread| SessionFile::of(thread, &self.own_folder)).unwrap_or_default()
    }

    fn take(&mut self, event: Event, monitor: &mut dyn Monitor) {
        self.reached.advance(Reached::Start);
        let Event { kind, item, message, error, thread_id, usage } = event;
        if kind.starts_with("item.") && item.kind != "error" {
            (self.reconnecting, self.network_waits) = (None, 0);
            self.reached = Reached::Model;
        }
        if kind == "item.completed" && self.reserve.is_some() {
            self.reserved = reached_reserve(self.reserve, &self.session_file().windows());
        }
        match (kind.as_str(), item.kind.as_str()) {
            ("item.started", "command_execution") => monitor.action(&script(&item.command)),
            ("item.started", "file_change") => {
                item.changes.iter().for_each(|change| monitor.action(&format!("edit {}", change.path)))
            }
            ("item.completed", "agent_message") => {
                if !item.text.starts_with('{') {
                    monitor.action(&item.text);
                }
                self.last_message = item.text;
            }
            ("error", _) if message.starts_with("Reconnecting") => {
                monitor.action(&message);
                self.network_waits += u32::from(message.contains("waiting for network"));
                self.reconnecting = Some(message);
            }
            // The id becomes part of a path and an argument.
            ("thread.started", _) if is_uuid(&thread_id) => _ = self.thread.get_or_insert(thread_id),
            ("turn.completed", _) => {
                self.tokens += usage.tokens();
                self.turn = Some(Ok(()));
            }
            ("turn.failed", _) => self.turn = Some(Err(error.message)),
            _ => {}
        }
    }

    fn end(&self, job: &AgentJob, finished: &Finished) -> AgentEnd {
        match (&self.turn, &self.reconnecting) {
            (Some(Ok(())), _) => plain_end(finished),
            (Some(Err(said)), _) if said.starts_with("Quota exceeded") => needs_payment(job.runner, said),
            (Some(Err(said)), _) => after_error(
                job,
                self.cli,
                Failure { said, status: None, model_answered: self.reached == Reached::Model },
            ),
            _ if let Some(outage) = self.reserved.clone().filter(|_| finished.end == End::Lingered) => {
                AgentEnd::Unavailable(outage)
            }
            (None, Some(said)) if !matches!(finished.end, End::Exited(_)) => {
                AgentEnd::Unavailable(Outage::new(said, None))
            }
            (None, _) => without_result(job, self.cli, finished, self.reached),
        }
    }
}

impl Reader for Events {
    fn read(&mut self, stream: Stream, bytes: &[u8], monitor: &mut dyn Monitor) -> Progress {
        for event in self.lines.events(stream, bytes) {
            self.take(event, monitor);
        }
        let must_stop = self.turn.is_some() || self.network_waits >= NETWORK_WAITS || self.reserved.is_some();
        if must_stop { Progress::Finished } else { Progress::Working }
    }
}

impl SessionReader for Events {
    fn session(&mut self, job: &AgentJob, finished: &Finished) -> Session {
        let (mut session, file) = (session_with(self.end(job, finished)), self.session_file());
        session.windows = file.windows();
        let tokens = match self.turn {
            Some(Ok(())) => Some(self.tokens),
            _ => file.tokens(),
        };
        session.spend = Spend::of_session(None, tokens.unwrap_or(self.tokens));
        session
            .notes
            .extend((tokens.is_none() && self.reached == Reached::Model).then(|| self.cli.map(undercounted)).flatten());
        if file.was_read_only() {
            session.end = AgentEnd::NeedsAttention(READ_ONLY.to_owned());
        } else if self.turn == Some(Ok(())) {
            session.last_message = std::mem::take(&mut self.last_message);
            session.report = session.last_message.trim_start().starts_with('{').then(|| session.last_message.clone());
        } else if self.reached == Reached::Nothing {
            session.last_message.clone_from(&finished.stderr);
        }
        session
    }

    /// A night's sessions would otherwise pile up among the user's own.
    fn clean_up(&self) -> Option<Command> {
        if self.own_folder.exists() {
            return None;
        }
        let mut command = Command::new(&self.program);
        command.args(["delete", "--force", self.thread.as_ref()?]);
        Some(command)
    }
}
