//! Handing the accepted work over.

use askama::Template;
use autoloop_core::morning::Stance;
use autoloop_core::ports::Picture;
use autoloop_core::report::Fate;
use autoloop_core::report::pieces::sentence;
use autoloop_core::state::{Item, ItemId};
use autoloop_core::{text, time};

use super::frame::{Asked, Frame, Tab, render};
use crate::model::review::label;
use crate::model::shared::Shared;
use crate::model::snapshot::{Snapshot, heading};
use crate::model::tasks::{Stage, Task, Wishes};
use crate::problem::{Problem, Result};

#[derive(Template)]
#[template(path = "finish.html")]
struct Finish<'a> {
    frame: Frame,
    run: &'a Snapshot,
    task: Option<Task>,
    wishes: Wishes,
    chosen: Vec<&'a Item>,
    /// The other items that have work.
    others: Vec<&'a Item>,
    rest: Vec<ItemId>,
    seen: String,
    /// The branch that is checked out.
    branch: Option<String>,
    has_remote: bool,
    has_sent: bool,
    /// The address of the run's pull request.
    pull_request: Option<&'a str>,
}

pub(crate) fn page(shared: &Shared, key: &str, asked: &Asked) -> Result<String> {
    let (mut frame, run) = Frame::of_run(shared, key, Tab::Finish, asked)?;
    let (task, seen) = (shared.tasks.of(key), run.seen_choice());
    let wishes = task.as_ref().map(|task| task.wishes.clone()).unwrap_or_default();
    let task = task.filter(|task| !matches!(&task.stage, Stage::Proposed(preview) if preview.choice != seen));
    if shared.tasks.is_at_work(key) {
        frame.seconds = 1;
    }
    let with_work = run.state.queue.iter().filter(|item| !item.commits().is_empty());
    let (chosen, others) = with_work.partition(|item| run.stance(item) == Stance::Chosen);
    let sent = Vec::from_iter(run.fates.values().filter_map(|fate| match fate {
        Fate::Sent { address, .. } => Some(address.as_deref()),
        _ => None,
    }));
    Ok(render(&Finish {
        frame,
        run: &run,
        task,
        wishes,
        chosen,
        others,
        rest: run.the_rest(),
        seen,
        branch: run.checkout.head().ok().map(|head| head.branch),
        has_remote: run.checkout.surroundings(&run.run)?.has_remote,
        has_sent: !sent.is_empty(),
        pull_request: sent.into_iter().flatten().next(),
    }))
}

/// A picture of the pull request that is shown, after its media type.
pub(crate) fn picture(shared: &Shared, key: &str, nth: usize) -> Result<(String, Vec<u8>)> {
    let Some(Task { stage: Stage::Proposed(preview), .. }) = shared.tasks.of(key) else {
        return Err(Problem::NotFound("picture"));
    };
    let bytes = preview.pictures.get(nth).and_then(|(_, path)| std::fs::read(path).ok()).unwrap_or_default();
    let kind = Picture::kind_of(&bytes).map_err(|_| Problem::NotFound("picture"))?;
    Ok((format!("image/{kind}"), bytes))
}

impl Finish<'_> {
    /// While work is on its way out, the page offers nothing else.
    fn is_busy(&self) -> bool {
        self.task.as_ref().is_some_and(|task| matches!(task.stage, Stage::Working))
    }

    fn is_done(&self) -> bool {
        self.task.as_ref().is_some_and(|task| matches!(task.stage, Stage::Done { .. }))
    }

    /// The comments by which autoloop finds its own parts again are seen by no reader.
    fn without_markers(body: &str) -> String {
        let is_marker = |line: &&str| {
            let name = line.strip_prefix("<!-- ").and_then(|rest| rest.strip_suffix(" -->"));
            name.is_some_and(|name| name.trim_start_matches('/').starts_with("autoloop:") && !name.contains(' '))
        };
        Vec::from_iter(body.lines().filter(|line| !is_marker(line))).join("\n")
    }

    fn decision(&self, item: &Item) -> (&'static str, &'static str) {
        self.run.decision(item).unwrap_or(("", "undecided"))
    }

    fn items(count: usize) -> String {
        text::count(count, "item")
    }

    fn elapsed(task: &Task) -> String {
        time::rough(task.since.elapsed().try_into().unwrap_or_default())
    }

    /// An address comes from the forge, and only one of the web may be a link.
    fn is_web(address: &str) -> bool {
        address.starts_with("https://") || address.starts_with("http://")
    }
}
