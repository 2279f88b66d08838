//! The commands that the agent wants a person to see, on the project before the change and after it.

use std::time::Duration;

use super::case::Case;
use super::runs::{ALONE, Runs};
use crate::data::history::TreeId;
use crate::data::state::facts::Purpose;
use crate::data::state::shown::{Show, Shown, View};
use crate::data::text;
use crate::engine::error::Later;
use crate::engine::jobs::Job;
use crate::policy::judge::health;
use crate::ports::CommandJob;

const PATIENCE: Duration = Duration::from_mins(2);
const OUTPUT_CHARS: usize = 2000;
const OUTPUT_LINES: usize = 60;

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let own = case.proposal.report.as_ref().map(|report| &report.show).filter(|shows| !shows.is_empty());
    // A session that mends a change may not give them again.
    let Some(shows) = own.or(case.item.record.mending.as_ref().map(|mending| &mending.show)) else { return Ok(()) };
    // All on one tree first, so that each is built once.
    let mut on = |tree| shows.iter().map(|show| view(runs, show, tree)).collect::<Later<Vec<_>>>();
    let (after, before) = (on(&case.tree)?, on(&case.base.tree)?);
    let shown =
        |(show, (before, after)): (&Show, _)| Shown { title: show.title.clone(), run: show.run.clone(), before, after };
    case.trial.shown = shows.iter().zip(before.into_iter().zip(after)).map(shown).collect();
    Ok(())
}

fn view(runs: &mut Runs<'_>, show: &Show, tree: &TreeId) -> Later<View> {
    let command = runs.command(Purpose::Show, Some(&show.run));
    let command = CommandJob { timeout: command.timeout.min(PATIENCE), junit: Vec::new(), ..command };
    let job = Job { build: runs.build()?, ..runs.job(tree, command).without_change() };
    let mut ran = runs.run(job.clone())?;
    if !ran.was_alone && health::lacks_a_port(&ran.run) {
        ran = runs.run(Job { place: ALONE, ..job })?;
    }
    let (run, redact) = (ran.run, |words: &str| runs.reporter.redact(words));
    let output = text::ends(&without_middle(run.output.trim_end()), OUTPUT_CHARS);
    let mut pictures = run.pictures.kept;
    pictures.iter_mut().for_each(|picture| picture.name = redact(&picture.name).replace(['/', '\\'], "-"));
    Ok(View {
        exit_code: run.exit_code,
        is_cut: output != run.output.trim_end() || output.starts_with('…'),
        output,
        pictures,
        left_out: run.pictures.left_out.iter().map(|why| text::one_line(&redact(why), 200)).collect(),
    })
}

fn without_middle(output: &str) -> String {
    let mut lines = Vec::from_iter(output.split('\n'));
    if lines.len() > OUTPUT_LINES {
        lines.splice(OUTPUT_LINES / 2..lines.len() - OUTPUT_LINES / 2, ["…"]);
    }
    lines.join("\n")
}
