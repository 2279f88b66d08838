//! Workers for an agent and commands that stay on the engine's thread. They have only the main slot.

use std::time::Duration;

use super::job::about;
use crate::data::session::{AgentEnd, Session};
use crate::data::state::{ItemId, Slot};
use crate::engine::inbox::Inbox;
use crate::engine::reporter::Reporter;
use crate::engine::shared::Shared;
use crate::ports::{Agent, Commands, Flow, Monitor, News, PortResult, Task, TaskEnd, Workers};

pub(in crate::engine) struct InPlace {
    agent: Box<dyn Agent>,
    commands: Shared<dyn Commands>,
    inbox: Inbox,
    reporter: Reporter,
    /// It runs when its news is asked for.
    task: Option<Task>,
    is_stopped: bool,
}

/// The engine's side of a process that keeps the engine's thread.
pub(super) struct Watcher<'a> {
    pub(super) inbox: &'a Inbox,
    pub(super) reporter: &'a Reporter,
    pub(super) about: Option<(&'a ItemId, u32)>,
}

impl InPlace {
    pub(in crate::engine) fn new(
        agent: Box<dyn Agent>,
        commands: Shared<dyn Commands>,
        inbox: Inbox,
        reporter: Reporter,
    ) -> Self {
        Self { agent, commands, inbox, reporter, task: None, is_stopped: false }
    }
}

impl Workers for InPlace {
    fn start(&mut self, _: Slot, task: Task) -> PortResult<()> {
        (self.task, self.is_stopped) = (Some(task), false);
        Ok(())
    }

    fn news(&mut self, _: Duration) -> Option<(Slot, News)> {
        let task = self.task.take()?;
        let watcher = &mut Watcher { inbox: &self.inbox, reporter: &self.reporter, about: about(&task) };
        let end = match &task {
            Task::Session(_) if self.is_stopped => Ok(Session { end: AgentEnd::Stopped, ..Session::default() }.into()),
            Task::Command(_) if self.is_stopped => Ok(TaskEnd::Stopped),
            Task::Session(job) => self.agent.run(job, watcher).map(TaskEnd::from),
            Task::Command(job) => self.commands.with(|commands| commands.run(job, watcher)).map(TaskEnd::from),
        };
        Some((Slot::Main, News::Ended(end.map(Box::new))))
    }

    fn stop_all(&mut self) {
        self.is_stopped = true;
    }
}

impl Monitor for Watcher<'_> {
    fn pulse(&mut self) -> Flow {
        self.inbox.heartbeat();
        if self.inbox.must_stop_now() { Flow::Stop } else { Flow::Continue }
    }

    fn action(&mut self, action: &str) {
        self.reporter.action(action, None, self.about);
    }
}
