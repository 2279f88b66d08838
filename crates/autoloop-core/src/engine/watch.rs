//! Running a process under the engine's eye.

use std::time::Duration;

use super::{Engine, EngineError, Halt, HaltHandle};
use crate::ports::{
    AgentEnd, AgentJob, CommandJob, Event, Flow, Monitor, Observer, Purpose, Repository, Request, Session,
};
use crate::state::{ItemId, Measurement, State};
use crate::text;

const OUTPUT_CHARS: usize = 4000;

struct Watch<'a> {
    repository: &'a mut dyn Repository,
    observers: &'a mut [Box<dyn Observer>],
    halt: &'a HaltHandle,
}

impl Monitor for Watch<'_> {
    fn pulse(&mut self) -> Flow {
        self.repository.heartbeat();
        // An inbox that cannot be read is reported by the next step.
        let requests = self.repository.requests().unwrap_or_default();
        let cancelled = requests.iter().any(|(_, request)| *request == Request::CancelNow);
        if cancelled || self.halt.get() > Some(Halt::Cancel) { Flow::Stop } else { Flow::Continue }
    }

    fn action(&mut self, action: &str) {
        let text = text::one_line(action, 160);
        if !text.is_empty() {
            let event = Event::Action { text };
            self.observers.iter_mut().for_each(|observer| observer.observe(&event));
        }
    }
}

impl Engine {
    pub(super) fn run_agent(&mut self, job: &AgentJob) -> Result<Session, EngineError> {
        let mut watch = Watch { repository: &mut *self.repository, observers: &mut self.observers, halt: &self.halt };
        let mut session = self.agent.run(job, &mut watch)?;
        // A shutdown signals every process at once, so the agent may have died of it first.
        if matches!(session.end, AgentEnd::Failed(_)) && watch.pulse() == Flow::Stop {
            session.end = AgentEnd::Stopped;
        }
        Ok(session)
    }

    /// Runs a command in the worktree as it is. `None` means that a halt stopped it.
    pub(super) fn measure(
        &mut self,
        state: &State,
        purpose: Purpose,
        command: &str,
        at: Option<(&ItemId, u32)>,
    ) -> Result<Option<Measurement>, EngineError> {
        let baseline =
            state.record.baseline.gate.as_ref().filter(|gate| gate.exit_code.is_some() && purpose != Purpose::Setup);
        let job = CommandJob {
            command: command.to_owned(),
            purpose,
            item: at.map(|(item, _)| item.clone()),
            iteration: at.map_or(0, |(_, iteration)| iteration),
            timeout: state.settings.command_timeout(baseline.map(|gate| Duration::from_millis(gate.millis))),
        };
        self.emit(&Event::CommandStarted { purpose, command: text::plain(command) });
        let mut watch = Watch { repository: &mut *self.repository, observers: &mut self.observers, halt: &self.halt };
        let measurement =
            self.commands.run(&job, &mut watch)?.filter(|run| run.passed() || watch.pulse() == Flow::Continue);
        let Some(mut measurement) = measurement else { return Ok(None) };
        measurement.command = text::plain(command);
        measurement.output = text::tail(&measurement.output, OUTPUT_CHARS);
        self.emit(&Event::CommandFinished { purpose, measurement: measurement.clone() });
        Ok(Some(measurement))
    }
}
