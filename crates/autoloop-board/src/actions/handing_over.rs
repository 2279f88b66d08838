//! Putting the accepted work on a branch, or in a pull request.

use autoloop_core::ports::Event;
use autoloop_core::report::Fate;
use autoloop_core::state::ItemId;
use autoloop_core::{Engine, EngineError, text};
use autoloop_git::{Checkout, Delivery, Draft, Gates, Run, RunRepository, Selection, Sending};

use crate::model::shared::{Receipt, Shared};
use crate::model::snapshot::Snapshot;
use crate::model::tasks::{Failure, Preview, Reporter, Stage, Task, Wishes};
use crate::model::tools::digest;
use crate::problem::{Problem, Result};

type Outcome = std::result::Result<Stage, Failure>;

/// What a task's thread works with.
struct Job<'a> {
    checkout: Checkout,
    run: &'a Run,
    selection: Selection,
    reporter: &'a Reporter,
}

pub(super) fn land(shared: &Shared, run: &Snapshot, wishes: Wishes) -> Result<Receipt> {
    start(shared, run, run.choices.chosen(&run.state), wishes, |job| job.land())
}

pub(super) fn propose(shared: &Shared, run: &Snapshot, wishes: Wishes) -> Result<Receipt> {
    let (items, choice) = (run.choices.for_pull_request(&run.state, &run.fates), run.seen_choice());
    start(shared, run, items, wishes, |job| {
        Ok(preview(&job.sending()?, choice).map_or_else(nothing_new, Stage::Proposed))
    })
}

/// `seen` is the digest of the pull request that the user has read.
pub(super) fn send(shared: &Shared, run: &Snapshot, seen: &str) -> Result<Receipt> {
    match shared.tasks.of(&run.place.key) {
        Some(Task { stage: Stage::Proposed(shown), wishes, .. })
            if shown.digest == seen && shown.choice == run.seen_choice() =>
        {
            start(shared, run, run.choices.for_pull_request(&run.state, &run.fates), wishes, |job| job.send(shown))
        }
        _ => Err(Problem::OutOfDate),
    }
}

fn start(
    shared: &Shared,
    run: &Snapshot,
    items: Vec<ItemId>,
    wishes: Wishes,
    work: impl FnOnce(&Job<'_>) -> Outcome + Send + 'static,
) -> Result<Receipt> {
    // To a selection, no items would mean all of them.
    if items.is_empty() {
        return Err(Problem::Refused("no item is accepted yet".to_owned()));
    }
    let unread = run.choices.unread_steps(&run.state, &run.fates, &items);
    if !unread.is_empty() {
        let steps = listed(&unread);
        return Err(Problem::Refused(format!(
            "an accepted item was broken into steps, which would go with it; accept or reject {steps} first"
        )));
    }
    let is_reverted = |id| matches!(run.fates.get(id), Some(Fate::Reverted { .. }));
    let mut selection = Selection::default();
    // A rejection that comes while the task is at work counts. Only what was reverted has to be asked for by name.
    selection.keeps_decisions = !items.iter().any(is_reverted);
    selection.items = items.clone();
    selection.onto = wishes.onto.clone();
    selection.base = wishes.base.clone();
    selection.squash = wishes.squash;
    selection.signs_off = wishes.signs_off;
    let (repository, seen) = (run.place.repository.clone(), run.run.clone());
    shared.tasks.start(&run.place.key, items, wishes, move |reporter| {
        let job = Checkout::discover(repository).map(|checkout| Job { checkout, run: &seen, selection, reporter });
        job.map_err(Failure::from).and_then(|job| work(&job)).unwrap_or_else(Stage::Failed)
    })?;
    Ok(Receipt { said: String::new(), next: run.links.finish() })
}

impl Job<'_> {
    fn land(&self) -> Outcome {
        self.reporter.step("Putting the commits together.".to_owned());
        let acceptance = self.checkout.pick(self.run, &self.selection)?;
        let branch = &acceptance.onto.branch;
        acceptance.warnings.iter().for_each(|warning| self.reporter.step(format!("Note: {warning}.")));
        if !acceptance.items.is_empty() {
            let gated = self.checkout.gate(&acceptance, &Gates::default(), |repository| self.engine(repository))?;
            self.refuse_if_stopped()?;
            self.checkout.accept(&gated)?;
        }
        let files = self.checkout.files(&self.run.state.branch);
        files.change_choices(|choices| self.selection.items.iter().for_each(|item| choices.withdraw(item)))?;
        let words = match acceptance.items.len() {
            0 => format!("{branch} has all of that work already."),
            commits => format!("Put {} on {branch}.", text::count(commits, "commit")),
        };
        Ok(Stage::Done { words, address: None })
    }

    fn sending(&self) -> std::result::Result<Sending, Failure> {
        self.reporter.step("Putting the branch and its text together.".to_owned());
        let sending =
            self.checkout.sending(self.run, &self.selection, &Gates::default(), autoloop_runner::forge::of)?;
        if sending.drafts().len() > 1 {
            let what = "This run's work was last sent as one pull request for each item.".to_owned();
            return Err(Failure {
                what,
                next: "Run `autoloop pr` to bring those up to date.".to_owned(),
                ..Failure::default()
            });
        }
        Ok(sending)
    }

    /// It is put together anew, since the base or the forge may have moved, and goes out only if it is what was shown.
    fn send(&self, shown: Preview) -> Outcome {
        let sending = self.sending()?;
        let Some(mut now) = preview(&sending, shown.choice) else { return Ok(nothing_new()) };
        if now.digest != shown.digest {
            now.warnings.push("It has changed since you read it, so nothing was sent. Read it again.".to_owned());
            return Ok(Stage::Proposed(now));
        }
        let gated = self.checkout.gate_sending(&sending, |repository| self.engine(repository))?;
        self.refuse_if_stopped()?;
        self.reporter.step("Pushing the branch, which cannot be stopped any more.".to_owned());
        let mut end = nothing_new();
        self.checkout.send(&gated, |draft, delivery| {
            if let Some(done) = self.tell(draft, delivery) {
                end = done;
            }
        })?;
        Ok(end)
    }

    /// Gives the task's end, if this is it.
    fn tell(&self, Draft { outgoing, .. }: &Draft, delivery: Delivery<'_>) -> Option<Stage> {
        let done = |words: &str, address: &str| {
            Some(Stage::Done { words: words.to_owned(), address: Some(address.to_owned()) })
        };
        self.reporter.step(match delivery {
            Delivery::Opened(address) => {
                return done("The pull request is open, and you can edit its text there.", address);
            }
            Delivery::Updated(address) | Delivery::Unchanged(address) => {
                return done("The pull request is up to date.", address);
            }
            Delivery::NotOpened(why) => {
                let (branch, base) = (outgoing.branch(), &outgoing.base);
                let words = format!(
                    "The branch is pushed, but no pull request was opened: {why}. Open one from {branch} into {base}."
                );
                return Some(Stage::Done { words, address: outgoing.page_to_open() });
            }
            Delivery::Pushed => format!("Pushed {} to {}.", outgoing.branch(), outgoing.remote),
            Delivery::NoDraft => "The repository takes no drafts, so it is ready for review.".to_owned(),
            Delivery::Pictured => "Added the pictures in a comment.".to_owned(),
            Delivery::NotPictured(why) => format!("The pictures were not added: {why}."),
            _ => return None,
        });
        None
    }

    fn refuse_if_stopped(&self) -> std::result::Result<(), Failure> {
        if self.reporter.is_stopped() { Err(Failure::stopped()) } else { Ok(()) }
    }

    /// One whose commands are steps of the task, and which a stop halts.
    fn engine(&self, repository: RunRepository) -> std::result::Result<Engine, EngineError> {
        let reporter = self.reporter.clone();
        let engine = autoloop_runner::engine(repository)?.with_observer(move |event: &Event| match event {
            Event::CommandStarted { purpose, command, .. } => {
                reporter.step(format!("Running the {} `{}`.", purpose.words(), text::one_line(command, 200)));
            }
            Event::CommandFinished { purpose, measurement, .. } => {
                reporter.step(format!("The {} {}.", purpose.words(), measurement.summary()));
            }
            _ => {}
        });
        self.reporter.watch(engine.halt_handle());
        Ok(engine)
    }
}

fn listed(items: &[ItemId]) -> String {
    let ids = text::some_of(&Vec::from_iter(items.iter().map(ItemId::as_str)), 20);
    format!("{} {ids}", if items.len() == 1 { "item" } else { "items" })
}

fn nothing_new() -> Stage {
    Stage::Done { words: "There is nothing new to send.".to_owned(), address: None }
}

fn preview(sending: &Sending, choice: String) -> Option<Preview> {
    let Draft { outgoing, open, wanted, pictures, .. } = sending.drafts().first().filter(|draft| draft.is_news())?;
    let target = outgoing.target.as_ref().map(|target| format!(" of {}", target.path)).unwrap_or_default();
    let items = listed(&outgoing.items);
    let route =
        format!("`{}` goes to {}, for `{}`{target}, with {items}.", outgoing.branch(), outgoing.remote, outgoing.base);
    let mut warnings = outgoing.acceptance.warnings.clone();
    if outgoing.replaces {
        warnings.push("It replaces the commits that autoloop pushed there before.".to_owned());
    }
    let verb = match (sending.has_forge(), open) {
        (false, _) => "Run the gate and push",
        (true, None) => "Run the gate and open it as a draft",
        (true, Some(_)) => "Run the gate and update it",
    };
    let (title, body, files) = (wanted.title.clone(), wanted.body.clone(), outgoing.change.files.clone());
    let changed = Vec::from_iter(files.iter().map(|file| (&file.path, file.added, file.removed)));
    let digest = digest((&choice, &route, &title, &body, changed, pictures, outgoing.replaces, verb));
    Some(Preview { choice, digest, route, title, body, files, pictures: pictures.clone(), warnings, verb })
}
