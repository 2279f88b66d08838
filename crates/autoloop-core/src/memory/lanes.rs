//! The lanes of a [`World`]. A task makes its edits when it starts, and is heard of when its time has passed.

use std::time::Duration;

use jiff::Timestamp;

use super::world::World;
use crate::data::session::{AgentEnd, Session};
use crate::data::state::Lane;
use crate::ports::{Clock, Commands, Flow, Lanes, Monitor, News, PortResult, Task};

/// The tasks die with their engine, and their edits stay.
pub(super) struct WorldLanes {
    pub(super) world: World,
    pub(super) running: Vec<(Timestamp, Lane, News)>,
}

impl Lanes for WorldLanes {
    fn start(&mut self, lane: Lane, task: Task) -> PortResult<()> {
        let world = &mut self.world;
        world.store().swap_desk(lane);
        let ending = match task {
            Task::SetUp(job) => world
                .run(&job, &mut Unstoppable)
                .map(|run| (Duration::from_mins(1), News::SetUp(Ok(run.map(Box::new))))),
            Task::Session(job) => world.effect("agent", || {
                let turn = (world.script.borrow_mut())(&job);
                (
                    turn.takes,
                    News::Session(Ok(Box::new(turn.play(world.store().desk.files.get_or_insert_default(), false)))),
                )
            }),
        };
        world.store().swap_desk(lane);
        let (takes, news) = ending?;
        self.running.push((world.timestamp() + takes, lane, news));
        Ok(())
    }

    /// Oversleeps, as the world's clock does.
    fn news(&mut self, patience: Duration) -> Option<(Lane, News)> {
        let (at, due) = self.running.iter().map(|(due, ..)| *due).enumerate().min_by_key(|(_, due)| *due)?;
        if let Ok(left) = Duration::try_from(due.duration_since(self.world.timestamp())) {
            self.world.pass(if patience.is_zero() { patience } else { left.min(LONGEST_SLEEP) });
        }
        (due <= self.world.timestamp()).then(|| self.running.remove(at)).map(|(_, lane, news)| (lane, news))
    }

    fn stop_all(&mut self) {
        let now = self.world.timestamp();
        for (due, _, news) in self.running.iter_mut().filter(|(due, ..)| *due > now) {
            *due = now;
            *news = match news {
                News::Session(Ok(session)) => {
                    let spend = session.spend.clone();
                    News::Session(Ok(Box::new(Session { end: AgentEnd::Stopped, spend, ..Session::default() })))
                }
                _ => News::SetUp(Ok(None)),
            };
        }
    }
}

const LONGEST_SLEEP: Duration = Duration::from_mins(10);

struct Unstoppable;

impl Monitor for Unstoppable {
    fn pulse(&mut self) -> Flow {
        Flow::Continue
    }
}
