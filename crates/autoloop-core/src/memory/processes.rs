//! The agent, the shell and the clock of a [`World`].

use std::time::Duration;

use jiff::ZonedDateTime;

use super::world::{Call, World};
use crate::data::session::Session;
use crate::data::state::Measurement;
use crate::ports::{Agent, AgentJob, Clock, CommandJob, Commands, Flow, Monitor, PortResult};
use crate::reading::tests::{Coverage, Tally};

impl Agent for World {
    fn run(&mut self, job: &AgentJob, monitor: &mut dyn Monitor) -> PortResult<Session> {
        self.effect("agent", || {
            let turn = (self.script.borrow_mut())(job);
            self.pass(turn.takes);
            let stopped = monitor.pulse() == Flow::Stop;
            turn.play(self.store().desk.files.get_or_insert_default(), stopped)
        })
    }
}

impl World {
    pub(super) fn run_command(&self, job: &CommandJob) -> Measurement {
        let mut files = self.store().desk.files.clone().unwrap_or_default();
        let (code, output) = (self.shell.borrow_mut())(job, &mut files);
        let mut coverage = Coverage::default();
        if let Some(report) = files.remove("lcov.info").filter(|_| job.traced.is_some()) {
            coverage.read_lcov(&report, &mut |path| Some(path.to_owned()));
        }
        if !job.is_throwaway {
            self.store().desk.files = Some(files);
        }
        let mut tally = Tally::default();
        tally.feed(output.as_bytes());
        let takes = std::mem::take(&mut self.machine.borrow_mut().command_takes);
        tally.describe(Measurement { coverage, ..Measurement::new(&job.command, Some(code), takes, output) })
    }
}

impl Commands for World {
    fn run(&mut self, job: &CommandJob, monitor: &mut dyn Monitor) -> PortResult<Option<Measurement>> {
        self.effect("command", || {
            let run = self.run_command(job);
            self.pass(Duration::from_millis(run.millis));
            (monitor.pulse() == Flow::Continue).then_some(run)
        })
    }

    fn check_throwaway(&mut self) -> Result<(), String> {
        Ok(())
    }

    fn stop_services(&mut self) {
        self.reach(Call::Before("stop_services")).ok();
    }
}

impl Clock for World {
    fn now(&self) -> ZonedDateTime {
        self.machine.borrow().now.clone()
    }

    /// Oversleeps, as a real clock may, so that hours of waiting take few turns of the loop.
    fn sleep(&mut self, duration: Duration) {
        self.pass(duration.max(Duration::from_secs(5)));
    }
}
