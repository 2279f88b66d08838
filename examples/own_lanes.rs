//! An agent that is a Rust value in three lanes, and a measurement of your own, in the current repository.

use std::fs;
use std::path::PathBuf;

use autoloop_core::ports::{
    Agent, AgentJob, Conclusion, Measure, Monitor, PortError, PortResult, Session, Site, Version,
};
use autoloop_core::state::{Item, Measurement, Posture, State};
use autoloop_core::{AgentReport, Grants, Outcome};
use autoloop_git::{Checkout, Preparation};

/// Stands where a call to a model would. Each session has one of its own, on a thread of its own.
struct Scribe {
    worktree: PathBuf,
}

impl Agent for Scribe {
    fn run(&mut self, job: &AgentJob, _: &mut dyn Monitor) -> PortResult<Session> {
        let page = self.worktree.join(format!("{}.md", job.item));
        fs::write(page, format!("# {}\n", job.item)).map_err(PortError::new)?;
        Ok(Session::reporting(&AgentReport::new(Outcome::Done)))
    }
}

/// Doubts a change that adds many bytes to the pages.
struct Growth;

impl Measure for Growth {
    fn commands(&self, _: &Item, _paths: &[String]) -> Vec<(Version, String)> {
        [Version::Before, Version::After].map(|version| (version, "cat *.md | wc -c".to_owned())).into()
    }

    fn conclude(&self, _: &Item, runs: &[Measurement]) -> Conclusion {
        let sizes: Vec<i64> = runs.iter().filter_map(|run| run.output.trim().parse().ok()).collect();
        match sizes[..] {
            [before, after] if after - before > 10 => Conclusion::Doubt(format!("It adds {} bytes.", after - before)),
            [_, _] => Conclusion::Nothing,
            _ => Conclusion::Refusal("The pages could not be measured.".into()),
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pages = ["faq", "usage", "troubleshooting"].map(|page| Item::new(page, format!("Write the page on {page}")));
    let mut work = State::for_queue(pages.into());
    (work.settings.verify, work.settings.parallel) = (Some("git diff --check".into()), Some(3));
    // No fence can hold an agent inside this process, so the record should not claim one.
    work.permission_mode = Some(Posture::UnattendedFullAccess);

    let scribe = |site: &Site| Scribe { worktree: site.worktree.clone() };
    let assemble = |repository| Ok(autoloop_runner::engine_with(repository, scribe)?.with_measure(Growth));
    let checkout = Checkout::discover(".")?;
    let mut engine = checkout.start_or_continue(work, &Preparation::default(), &Grants::default(), assemble)?;
    engine.run()?;
    print!("{}", checkout.report(&checkout.find_run(&engine.state()?.branch)?)?.to_text());
    Ok(())
}
