//! A measurement of an embedder's own, and workers that get their tasks as text.

use std::collections::VecDeque;
use std::time::Duration;

use autoloop_core::memory::{Turn, World};
use autoloop_core::ports::{
    Agent, Commands, Conclusion, Flow, Measure, Monitor, News, PortResult, Purpose, Slot, Task, TaskEnd, Version,
    Workers,
};
use autoloop_core::state::{Item, Measurement};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Night;
use crate::shop::{discount, shop};

struct Size;

impl Measure for Size {
    fn commands(&self, _: &Item, paths: &[String]) -> Vec<(Version, String)> {
        let versions = [Version::Before, Version::After].map(|version| (version, "size".to_owned()));
        if paths.iter().any(|path| path == "notes") { Vec::new() } else { versions.into() }
    }

    fn conclude(&self, _: &Item, runs: &[Measurement]) -> Conclusion {
        let [before, after] = [0, 1].map(|nth| runs[nth].output.parse::<usize>().unwrap());
        match after - before {
            1 => Conclusion::Fact("It grows by one byte.".into()),
            2 => Conclusion::Doubt("It grows by two bytes.".into()),
            more => Conclusion::Refusal(format!("It grows by {more} bytes")),
        }
    }
}

#[test]
fn a_measure_gives_a_fact_a_doubt_or_a_refusal() {
    for lanes in [1, 4] {
        let mut night = Night::of(&["x", "xx", "xxx", "notes"]).lanes(lanes);
        night = night.agent(|job| Turn::done("Write it").write(job.item.as_str(), job.item.as_str()));
        night.world.shell(|job, files| {
            let sizes = files.iter().filter(|(path, _)| !path.starts_with('.')).map(|(_, text)| text.len());
            (0, if job.purpose == Purpose::Measure { sizes.sum::<usize>().to_string() } else { String::new() })
        });
        night.start().with_measure(Size).run().unwrap();
        let night = night.carry_on();
        assert_eq!(night.statuses(), "x=gated xx=gated xxx=blocked notes=gated");
        assert_eq!(night.state.queue.iter().map(Item::is_in_doubt).collect::<Vec<_>>(), [false, true, false, false]);
        assert!(night.log().contains("It grows by one byte."));
        let jobs = night.jobs.borrow();
        let last_attempt = jobs.iter().rfind(|job| job.item.as_str() == "xxx").unwrap();
        assert!(last_attempt.prompt.contains("It grows by 3 bytes"));
    }
}

/// Stands for workers on another machine.
struct Wire(World, VecDeque<(Slot, TaskEnd)>);

struct Unwatched;

impl Monitor for Unwatched {
    fn pulse(&mut self) -> Flow {
        Flow::Continue
    }
}

fn sent<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

impl Workers for Wire {
    fn start(&mut self, slot: Slot, task: Task) -> PortResult<()> {
        let end = match sent(&task) {
            Task::Session(job) => TaskEnd::from(Agent::run(&mut self.0, &job, &mut Unwatched)?),
            Task::Command(job) => Commands::run(&mut self.0, &job, &mut Unwatched)?.into(),
            _ => unreachable!(),
        };
        self.1.push_back(sent(&(slot, end)));
        Ok(())
    }

    fn news(&mut self, _: Duration) -> Option<(Slot, News)> {
        self.1.pop_front().map(|(slot, end)| (slot, News::Ended(Ok(Box::new(end)))))
    }

    fn stop_all(&mut self) {}
}

#[test]
fn tasks_and_their_ends_lose_nothing_as_json() {
    let [direct, wired] = [false, true].map(|is_wired| {
        let night = shop(&["a", "b"]).turns([discount(), Turn::done("Drop a test").write("tests/shop", "")]);
        let engine = night.start();
        let mut engine =
            if is_wired { engine.with_workers(Wire(night.world.clone(), VecDeque::new())) } else { engine };
        engine.run().unwrap();
        night.carry_on()
    });
    assert_eq!((wired.statuses().as_str(), wired.log()), ("a=proven b=blocked", direct.log()));
}
