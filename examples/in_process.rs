//! An agent that is a Rust value, a guard of your own, and an observer, in the current repository.

use std::fs;
use std::path::PathBuf;

use autoloop_core::guard::Edit;
use autoloop_core::ports::{Agent, AgentJob, Event, Monitor, PortError, PortResult, Session, Sited};
use autoloop_core::state::{Posture, State};
use autoloop_core::{AgentReport, Engine, Grants, Outcome};
use autoloop_git::{Checkout, Preparation, RunRepository};
use autoloop_runner::{SystemClock, Workplace};

/// Stands where a call to a model would. It leaves a note to itself until the prompt objects.
struct Scribe {
    worktree: PathBuf,
}

impl Agent for Scribe {
    fn run(&mut self, job: &AgentJob, monitor: &mut dyn Monitor) -> PortResult<Session> {
        monitor.action("writing NOTICE");
        let text = if job.prompt.contains("finish it") { "All rights reserved.\n" } else { "TODO\n" };
        fs::write(self.worktree.join("NOTICE"), text).map_err(PortError::new)?;
        Ok(Session::reporting(&AgentReport::new(Outcome::Done)))
    }
}

fn no_todos(edit: &Edit) -> Option<String> {
    edit.added().iter().any(|line| line.contains("TODO")).then(|| format!("{} gains a TODO; finish it", edit.path))
}

fn show(event: &Event) {
    if let Event::IterationFinished { iteration, verdict, summary, .. } = event {
        println!("{iteration} {verdict}: {summary}");
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut work = State::for_task("Add a NOTICE file");
    work.settings.verify = Some("git diff --check".into());
    // No fence can hold an agent inside this process, so the record should not claim one.
    work.permission_mode = Some(Posture::UnattendedFullAccess);

    let assemble = |repository: RunRepository| {
        let site = repository.site()?;
        let agent = Scribe { worktree: site.worktree.clone() };
        Ok(Engine::new(repository, agent, Workplace::new(site), SystemClock).with_guard(no_todos).with_observer(show))
    };
    Checkout::discover(".")?.start_or_continue(work, &Preparation::default(), &Grants::default(), assemble)?.run()?;
    Ok(())
}
