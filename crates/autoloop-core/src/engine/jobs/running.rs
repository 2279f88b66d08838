//! A job in its slot: the set-up and the build that it lacks, its task, and what comes of that.

use std::time::Duration;

use super::presentable::presentable;
use super::{Agents, Jobs, LOOK_EVERY, Order, Outcome, Place, Process, Progress, Ran, Rebuild, Running};
use crate::data::state::facts::Purpose;
use crate::data::state::{Measurement, Slot};
use crate::data::text;
use crate::engine::error::Result;
use crate::policy::schedule::machine::Load;
use crate::ports::{CommandJob, Dependencies, Event, News, Task, TaskEnd};
use crate::prose::report::SpanKind;

/// So that agents which never stop talking cannot keep the engine from all else.
const ACTIONS_AT_ONCE: usize = 500;

impl Running {
    /// The command that is running, if its process is one.
    fn command(&self) -> Option<&CommandJob> {
        let job = &self.order.job;
        match self.process? {
            Process::SetUp => job.set_up.as_ref(),
            Process::Build => job.build.as_ref(),
            Process::Task => job.command(),
        }
    }
}

impl Jobs {
    pub(super) fn begin(&mut self, slot: Slot, order: Order, agents: Agents) -> Result<()> {
        let job = &order.job;
        let is_rebuilt = match job.rebuild {
            Rebuild::Never => false,
            Rebuild::ForOtherDependencies => {
                self.slots.is_set_up(slot)? && !self.slots.has_dependencies_of(slot, &job.head, &job.basis)?
            }
            Rebuild::ForOtherFiles => !self.slots.is_built_for(slot, &job.basis)?,
            Rebuild::Always => true,
        };
        if is_rebuilt {
            self.slots.discard(slot)?;
        }
        let mut has_company = false;
        for (_, other) in self.running.iter_mut().filter(|(other, _)| slot.lane().is_none() && other.lane().is_none()) {
            (other.has_company, has_company) = (true, true);
        }
        let since = self.clock.timestamp();
        self.running.insert(
            slot,
            Running {
                order,
                process: None,
                since,
                has_set_up: false,
                has_built: false,
                has_company,
                preparing: Duration::ZERO,
            },
        );
        self.go_on(slot, agents)
    }

    /// Starts the next process of the slot's job.
    pub(super) fn go_on(&mut self, slot: Slot, agents: Agents) -> Result<()> {
        let Some(mut running) = self.running.remove(&slot).filter(|running| running.order.is_wanted()) else {
            return Ok(());
        };
        let process = self.next_process(slot, &running)?;
        let job = &running.order.job;
        if process == Process::Task && job.is_session() && agents != Agents::Allowed {
            self.running.insert(slot, Running { process: None, ..running });
            return Ok(());
        }
        self.slots.fill(slot, &job.head, if process == Process::Task { &job.tree } else { &job.basis })?;
        (running.process, running.since) = (Some(process), self.clock.timestamp());
        let (job, about) = (&running.order.job, running.order.job.about());
        let task = match running.command() {
            Some(command) => {
                if command.purpose == Purpose::Setup {
                    self.slots.begin_set_up(slot)?;
                }
                let (item, iteration) = about.unzip();
                let (purpose, shown) = (command.purpose, text::plain(&self.reporter.redact(&command.command)));
                self.reporter.emit(Event::CommandStarted { purpose, command: shown, iteration, item: item.cloned() });
                Task::Command(Box::new(command.clone()))
            }
            None => match job.task.clone() {
                Some(session) => session,
                None => {
                    running.order.end(Outcome::Ready);
                    self.has_news = true;
                    return Ok(());
                }
            },
        };
        self.slots.hand_over(slot, about.map(|(item, _)| item));
        if process == Process::Task {
            running.order.tell(Progress::Started);
        }
        self.workers.start(slot, task)?;
        self.running.insert(slot, running);
        Ok(())
    }

    fn next_process(&mut self, slot: Slot, running: &Running) -> Result<Process> {
        let job = &running.order.job;
        // Only a worktree that has been filled can tell whether it was lost.
        self.slots.fill(slot, &job.head, &job.tree)?;
        let is_set_up_itself = job.command().is_some_and(|command| command.purpose == Purpose::Setup);
        if !running.has_set_up && !is_set_up_itself {
            match job.set_up {
                Some(_) if !self.slots.has_dependencies_of(slot, &job.head, &job.basis)? => return Ok(Process::SetUp),
                None if !self.slots.is_set_up(slot)? => self.slots.finish_set_up(slot, &job.basis)?,
                _ => {}
            }
        }
        if job.build.is_some() && !running.has_built && !self.slots.is_built_for(slot, &job.basis)? {
            return Ok(Process::Build);
        }
        Ok(Process::Task)
    }

    /// Waits at most `patience` for a process to end, and takes that in. Gives its slot.
    pub(in crate::engine) fn collect(&mut self, mut patience: Duration) -> Result<Option<Slot>> {
        if !self.is_busy() {
            return Ok(None);
        }
        if self.inbox.must_stop_now() {
            self.stop_all();
        }
        for _ in 0..ACTIONS_AT_ONCE {
            match self.workers.news(std::mem::take(&mut patience)) {
                None => break,
                Some((slot, News::Action(action))) => {
                    let about = self.running.get(&slot).and_then(|running| running.order.job.about());
                    self.reporter.action(&action, slot.lane(), about);
                }
                Some((slot, News::Ended(end))) => {
                    if let Some(running) = self.running.remove(&slot) {
                        self.sandbox.report_refusals();
                        self.finish(slot, running, *end?)?;
                    }
                    return Ok(Some(slot));
                }
            }
        }
        Ok(None)
    }

    /// Ends every process, and keeps nothing of them.
    pub(in crate::engine) fn abandon_all(&mut self) {
        self.stop_all();
        while self.is_busy() {
            if let Some((slot, News::Ended(_))) = self.workers.news(LOOK_EVERY) {
                self.running.remove(&slot);
            }
        }
        self.slots.forget();
    }

    fn finish(&mut self, slot: Slot, mut running: Running, end: TaskEnd) -> Result<()> {
        let (now, job) = (self.clock.timestamp(), &running.order.job);
        let run = match end {
            TaskEnd::Session(session) => {
                self.journal.jot(|entry| entry.add_span_in(slot.lane(), SpanKind::Work, running.since, now));
                self.slots.note_build(slot, None, false);
                let took = now.duration_since(running.since).try_into().unwrap_or_default();
                running.order.end(Outcome::Session { session, took, slot });
                return Ok(());
            }
            TaskEnd::Command(run) => self.take_in(slot, &running, run)?,
            TaskEnd::Stopped => None,
        };
        let tree = if running.process == Some(Process::Task) { &job.tree } else { &job.basis };
        let is_set_up = running.command().is_some_and(|command| command.purpose == Purpose::Setup)
            && run.as_ref().is_some_and(Measurement::passed);
        if is_set_up {
            self.slots.finish_set_up(slot, tree)?;
        }
        let left = self.slots.sweep(slot, tree)?;
        if job.is_throwaway() && job.tree != job.basis && slot == Slot::Main {
            // A person who looks there must not find code that is wrong on purpose.
            self.slots.fill(slot, &job.head, &job.basis)?;
            self.slots.hand_over(slot, None);
        }
        match (running.process, run) {
            (_, None) => running.order.end(Outcome::Stopped),
            (Some(Process::Task), Some(run)) => {
                if is_set_up && left.tree != *tree {
                    // It has written a lock file, say, and that tree takes the place of the one that it was given.
                    self.slots.note(slot, Dependencies::Of(left.tree.clone()))?;
                }
                let was_alone = matches!(job.place, Place::AloneIn(_) | Place::QuietIn(_))
                    || (slot == Slot::Main && !running.has_company);
                running.order.end(Outcome::Command(Ran { run, left, was_alone, preparing: running.preparing }));
            }
            (Some(Process::SetUp), Some(run)) if !run.passed() && !job.may_lack_set_up() => {
                self.set_up_failed(slot, running.order, run)
            }
            (process, Some(run)) => {
                running.preparing += Duration::from_millis(run.millis);
                running.has_set_up |= process == Some(Process::SetUp);
                running.has_built |= process == Some(Process::Build);
                self.running.insert(slot, Running { process: None, ..running });
            }
        }
        Ok(())
    }

    /// Tells of a command that has ended. `None` if it may have died of a shutdown, which signals every process.
    fn take_in(&mut self, slot: Slot, running: &Running, run: Measurement) -> Result<Option<Measurement>> {
        let (job, now) = (&running.order.job, self.clock.timestamp());
        let Some(command) = running.command() else { return Ok(None) };
        let run = job.known_failures.applied(&command.command, presentable(run, &command.command, &self.reporter));
        if let Some(changed) = &run.changed_outside {
            self.reporter.warn(&format!("While `{}` ran, {changed}", text::one_line(&run.command, 100)));
        }
        if !run.passed() && self.inbox.must_stop_now() {
            return Ok(None);
        }
        self.journal.jot(|entry| entry.add_span_in(slot.lane(), SpanKind::Gate, running.since, now));
        if !run.passed() && !command.is_throwaway {
            // A full disk is not held against anyone.
            self.journal.check_room()?;
        }
        if matches!(command.purpose, Purpose::Gate | Purpose::OldGate) {
            let tree = if running.process == Some(Process::Task) { &job.tree } else { &job.basis };
            self.slots.note_build(slot, Some(tree), run.passed());
            // One that fails may have stopped before its heaviest step.
            if !running.has_company && run.passed() {
                self.load = Load::of(&run);
            }
        }
        let (item, iteration) = job.about().unzip();
        let (purpose, measurement) = (command.purpose, run.clone());
        self.reporter.emit(Event::CommandFinished { purpose, measurement, iteration, item: item.cloned() });
        Ok(Some(run))
    }

    /// A slot that cannot be set up is used no more, if the main one can take its work.
    fn set_up_failed(&mut self, slot: Slot, order: Order, run: Measurement) {
        if matches!(slot, Slot::Main | Slot::Old(_)) {
            return order.end(Outcome::SetUpFailed(run));
        }
        let name = slot.lane().map_or("A further copy for the gate".to_owned(), |lane| format!("Lane {lane}"));
        let said = text::one_line(&text::last_lines(&run.output, 3), 300);
        self.reporter.warn(&format!("{name} is not used, because its set-up {}: {said}", run.result()));
        self.slots.retire(slot);
        match order.job.place {
            Place::Any => self.waiting.insert(0, order),
            Place::In(_) | Place::AloneIn(_) | Place::QuietIn(_) => order.end(Outcome::SetUpFailed(run)),
        }
    }
}
