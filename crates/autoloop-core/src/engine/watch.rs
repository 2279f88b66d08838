//! Running a process under the engine's eye.

use std::time::Duration;

use super::{Engine, EngineError, Halt, HaltHandle};
use crate::data::history::Commit;
use crate::data::request::Request;
use crate::data::secrets::Secrets;
use crate::data::session::{AgentEnd, Outage, Session};
use crate::data::state::facts::Purpose;
use crate::data::state::{GateHealth, Measurement, State};
use crate::data::text;
use crate::policy::judge::attempt::Assignment;
use crate::policy::judge::health::health;
use crate::ports::{AgentJob, CommandJob, Event, Flow, Monitor, Observer, Repository};
use crate::prose::report::SpanKind;

const OUTPUT_CHARS: usize = 4000;

struct Watch<'a> {
    repository: &'a mut dyn Repository,
    observers: &'a mut [Box<dyn Observer>],
    halt: &'a HaltHandle,
    secrets: &'a Secrets,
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
        let text = text::one_line(&self.secrets.redact(action), 160);
        if !text.is_empty() {
            self.repository.show(&text);
            let event = Event::Action { text };
            self.observers.iter_mut().for_each(|observer| observer.observe(&event));
        }
    }
}

impl Engine {
    pub(super) fn run_agent(&mut self, job: &AgentJob) -> Result<Session, EngineError> {
        let started = self.clock.timestamp();
        self.repository.show(&format!("{} is starting", job.runner));
        let mut watch = Watch {
            repository: &mut *self.repository,
            observers: &mut self.observers,
            halt: &self.halt,
            secrets: &self.secrets,
        };
        let mut session = self.agent.run(job, &mut watch)?;
        // A shutdown signals every process at once, so the agent may have died of it first.
        if matches!(session.end, AgentEnd::Failed(_)) && watch.pulse() == Flow::Stop {
            session.end = AgentEnd::Stopped;
        }
        let mut texts: Vec<_> =
            session.report.iter_mut().chain(&mut session.notes).chain([&mut session.last_message]).collect();
        if let AgentEnd::Failed(text)
        | AgentEnd::NeedsAttention(text)
        | AgentEnd::Unavailable(Outage { reason: text, .. }) = &mut session.end
        {
            texts.push(text);
        }
        texts.into_iter().for_each(|text| *text = self.secrets.redact(text).into_owned());
        self.spent(SpanKind::Work, started);
        Ok(session)
    }

    /// Runs a command in the worktree as it is. `None` means that a halt stopped it.
    pub(super) fn measure(
        &mut self,
        state: &State,
        purpose: Purpose,
        command: &str,
        at: Option<&Assignment>,
    ) -> Result<Option<Measurement>, EngineError> {
        let baseline =
            state.record.baseline.gate.as_ref().filter(|gate| gate.exit_code.is_some() && purpose != Purpose::Setup);
        let job = CommandJob {
            command: command.to_owned(),
            purpose,
            item: at.map(|at| at.item.clone()),
            iteration: at.map_or(0, |at| at.iteration),
            posture: state.posture(),
            is_users_own: at.is_none() && state.work_commits() == 0,
            junit: state.settings.junit.clone().unwrap_or_default(),
            services: state.settings.services.clone().filter(|_| purpose != Purpose::Setup).unwrap_or_default(),
            timeout: state.settings.command_timeout(baseline.map(|gate| Duration::from_millis(gate.millis))),
        };
        let shown = text::plain(&self.secrets.redact(command));
        let started = self.clock.timestamp();
        self.repository.show(&format!("{purpose} `{}`", text::one_line(&shown, 160)));
        self.emit(&Event::CommandStarted { purpose, command: shown.clone() });
        let mut watch = Watch {
            repository: &mut *self.repository,
            observers: &mut self.observers,
            halt: &self.halt,
            secrets: &self.secrets,
        };
        let measurement =
            self.commands.run(&job, &mut watch)?.filter(|run| run.passed() || watch.pulse() == Flow::Continue);
        let Some(mut measurement) = measurement else { return Ok(None) };
        self.spent(SpanKind::Gate, started);
        measurement.command = shown;
        measurement.output = text::tail(&self.secrets.redact(&text::plain(&measurement.output)), OUTPUT_CHARS);
        self.emit(&Event::CommandFinished { purpose, measurement: measurement.clone() });
        Ok(Some(measurement))
    }

    /// The gate on a tree that is not a candidate, run again if it fails. The flag says that it was flaky.
    pub(super) fn measure_gate(
        &mut self,
        state: &State,
        tip: &Commit,
    ) -> Result<Option<(Measurement, bool)>, EngineError> {
        let Some(command) = state.settings.gate() else { return Ok(None) };
        let mut failures = 0;
        loop {
            let gate = self.measure(state, Purpose::Gate, command, None)?;
            self.repository.sweep(&tip.tree)?;
            let gate = gate.ok_or(EngineError::Halted)?;
            let retries = state.settings.gate_retries.unwrap_or((!gate.is_slow()).into());
            if health(&gate) != GateHealth::Red || failures >= retries || gate.exit_code.is_none() || gate.lacks_service
            {
                let was_flaky = gate.passed() && failures > 0;
                return Ok(Some((gate, was_flaky)));
            }
            failures += 1;
            self.repository.reset(&tip.id, &tip.tree)?;
        }
    }
}
