//! Whole nights on the in-memory parts.

mod alerts;
mod any_input;
mod autopilot;
mod deaths;
mod endings;
mod evidence;
mod final_gate;
mod findings;
mod formatter;
mod guards;
mod holding;
mod lanes;
mod lanes_and_limits;
mod languages;
mod measures;
mod memory;
mod new_gate;
mod numbers;
mod plans;
mod prose;
mod shop;
mod side_by_side;
mod spending;
mod steering;
mod stopping;
mod the_world;
mod verdicts;
mod waiting;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use autoloop_core::memory::{Call, Turn, World};
use autoloop_core::ports::{AgentJob, Clock, PortError, Role};
use autoloop_core::report::{Context, Report};
use autoloop_core::state::{Item, Runner, State, StopReason};
use autoloop_core::time::Moment;
use autoloop_core::{Engine, Step};

/// A run whose gate fails while any file says `bad`, and whose check `has FILE` wants that file.
struct Night {
    world: World,
    state: State,
    jobs: Rc<RefCell<Vec<AgentJob>>>,
}

impl Night {
    fn of(ids: &[&str]) -> Self {
        let mut state = State::for_queue(ids.iter().map(|id| Item::new(*id, format!("Build {id}"))).collect());
        state.branch = "autonomous/2030-01-01-night".into();
        state.parent_branch = Some("main".into());
        state.runner = Some(Runner::Command);
        state.settings.verify = Some("gate".into());
        let world = World::new();
        world.shell(|job, files| match job.command.strip_prefix("has ") {
            Some(path) => (i32::from(!files.contains_key(path)), String::new()),
            None => match files.iter().find(|(_, text)| *text == "bad") {
                Some((path, _)) => (1, format!("{path} is bad")),
                None => (0, "all good".to_owned()),
            },
        });
        Self { world, state, jobs: Rc::default() }
    }

    fn until(mut self, hours: u64) -> Self {
        self.state.stop_at = Some(Moment::from(&(&self.world.now() + Duration::from_hours(hours))));
        self
    }

    fn lanes(mut self, lanes: u8) -> Self {
        self.state.settings.parallel = Some(lanes);
        self
    }

    /// As [`Night::agent`], and gives each session as `item@minute`, by when it began.
    fn timed(self, mut script: impl FnMut(&AgentJob) -> Turn + 'static) -> (Self, impl Fn() -> String) {
        let (world, starts) = (self.world.clone(), Rc::new(RefCell::new(Vec::new())));
        let (evening, seen) = (world.timestamp(), starts.clone());
        let night = self.agent(move |job| {
            seen.borrow_mut().push(format!("{}@{}", job.item, world.timestamp().duration_since(evening).as_mins()));
            script(job)
        });
        (night, move || starts.borrow().join(" "))
    }

    fn agent(self, mut script: impl FnMut(&AgentJob) -> Turn + 'static) -> Self {
        let jobs = self.jobs.clone();
        self.world.agent(move |job| {
            jobs.borrow_mut().push(job.clone());
            script(job)
        });
        self
    }

    /// After these turns the agent does nothing.
    fn turns(self, turns: impl IntoIterator<Item = Turn>) -> Self {
        let mut turns = turns.into_iter().collect::<Vec<_>>().into_iter();
        self.agent(move |_| turns.next().unwrap_or_default())
    }

    fn start(&self) -> Engine {
        let mut engine = self.world.engine();
        engine.start(self.state.clone(), &self.world.parent()).unwrap();
        engine
    }

    /// Starts the run, and lets its engine go once it has spent this many iterations.
    fn spend(&self, iterations: u32) {
        let mut engine = self.start();
        while engine.state().unwrap().iteration < iterations {
            engine.tick().unwrap();
        }
    }

    fn run(mut self) -> Self {
        let mut engine = self.start();
        assert!(matches!(engine.run().unwrap(), Step::Ended(_)));
        self.state = engine.state().unwrap().clone();
        self
    }

    fn carry_on(mut self) -> Self {
        let mut engine = self.world.engine();
        engine.run().unwrap();
        self.state = engine.state().unwrap().clone();
        self
    }

    /// The engine dies when it next gets to that call.
    fn die_at(&self, call: Call) {
        let mut fatal = Some(call);
        self.world.interfere(move |call| {
            fatal.take_if(|fatal| *fatal == call).map_or(Ok(()), |_| Err(PortError::new("killed")))
        });
    }

    /// As in `a=gated b=blocked`.
    fn statuses(&self) -> String {
        let word = |item: &Item| item.evidence.map_or(item.status.to_string(), |evidence| evidence.to_string());
        self.state.queue.iter().map(|item| format!("{}={}", item.id, word(item))).collect::<Vec<_>>().join(" ")
    }

    fn order(&self) -> String {
        self.jobs.borrow().iter().map(|job| job.item.to_string()).collect::<Vec<_>>().join(" ")
    }

    fn roles(&self) -> Vec<Role> {
        self.jobs.borrow().iter().map(|job| job.role).collect()
    }

    fn prompt(&self, nth: usize) -> String {
        self.jobs.borrow()[nth].prompt.clone()
    }

    /// The product files at the tip.
    fn files(&self) -> String {
        let files = self.world.history().pop().unwrap().files;
        files.into_keys().filter(|path| !path.starts_with(".claude/")).collect::<Vec<_>>().join(" ")
    }

    fn log(&self) -> String {
        self.world.history().pop().unwrap().files[".claude/autonomous/log.md"].clone()
    }

    fn reason(&self) -> StopReason {
        self.state.ending().unwrap().reason
    }

    fn report(&self) -> Report {
        Report::new(&self.state, &Context::default())
    }
}

fn done(path: &str) -> Turn {
    Turn::done(&format!("Add {path}")).write(path, "good")
}

fn broken(path: &str) -> Turn {
    Turn::done(&format!("Try {path}")).write(path, "bad")
}

fn progress(path: &str) -> Turn {
    Turn::reporting(r#"{"outcome":"progress"}"#).write(path, "good")
}

fn diligent(job: &AgentJob) -> Turn {
    done(job.item.as_str())
}

fn minutes(minutes: u64) -> Duration {
    Duration::from_mins(minutes)
}
