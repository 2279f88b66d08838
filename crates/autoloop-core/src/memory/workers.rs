//! The workers of a [`World`]. A task makes its edits when it starts, and is heard of when its time has passed.

use std::time::Duration;

use jiff::Timestamp;

use super::world::World;
use crate::data::session::{AgentEnd, Session};
use crate::data::state::Slot;
use crate::ports::{Clock, Machine, News, PortResult, Task, TaskEnd, Usage, Workers};

const LONGEST_SLEEP: Duration = Duration::from_mins(10);
const CORES: usize = 8;

/// The tasks die with their engine, and their edits stay.
pub(super) struct WorldWorkers {
    pub(super) world: World,
    pub(super) running: Vec<(Timestamp, Slot, TaskEnd)>,
}

impl Workers for WorldWorkers {
    fn start(&mut self, slot: Slot, task: Task) -> PortResult<()> {
        let world = &self.world;
        world.store().swap_desk(slot);
        let played = match task {
            Task::Command(job) => world.effect("command", || {
                let mut run = world.run_command(&job);
                // Each command fills one core.
                run.usage = Some(Usage::new(Duration::from_millis(run.millis.max(1)), 0));
                (world.timestamp() + Duration::from_millis(run.millis), TaskEnd::Command(run))
            }),
            Task::Session(job) => world.effect("agent", || {
                let turn = (world.script.borrow_mut())(&job);
                (
                    world.timestamp() + turn.takes,
                    turn.play(world.store().desk.files.get_or_insert_default(), false).into(),
                )
            }),
        };
        world.store().swap_desk(slot);
        let (due, end) = played?;
        self.running.push((due, slot, end));
        Ok(())
    }

    /// Oversleeps, as the world's clock does.
    fn news(&mut self, patience: Duration) -> Option<(Slot, News)> {
        let (at, due) = self.running.iter().map(|(due, ..)| *due).enumerate().min_by_key(|(_, due)| *due)?;
        if let Ok(left) = Duration::try_from(due.duration_since(self.world.timestamp())) {
            self.world.pass(if patience.is_zero() { patience } else { left.min(LONGEST_SLEEP) });
        }
        if due > self.world.timestamp() {
            return None;
        }
        let (_, slot, end) = self.running.remove(at);
        Some((slot, News::Ended(Ok(Box::new(end)))))
    }

    fn stop_all(&mut self) {
        let now = self.world.timestamp();
        for (due, _, end) in self.running.iter_mut().filter(|(due, ..)| *due >= now) {
            *due = now;
            *end = match end {
                TaskEnd::Session(session) => {
                    Session { end: AgentEnd::Stopped, spend: session.spend.clone(), ..Session::default() }.into()
                }
                TaskEnd::Command(_) | TaskEnd::Stopped => TaskEnd::Stopped,
            };
        }
    }

    fn machine(&mut self) -> Machine {
        Machine::new(CORES, u64::MAX)
    }
}
