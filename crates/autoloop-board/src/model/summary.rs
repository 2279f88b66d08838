//! A run in a few lines.

use autoloop_core::morning::Stance;
use autoloop_core::report::{self, Fate};
use autoloop_core::state::{Item, StopReason};
use autoloop_core::{Phase, text, time};
use camino::Utf8PathBuf;

use super::review::Subject;
use super::snapshot::{Snapshot, heading};

/// Of each kind of need, a run shows no more.
const NEEDS_SHOWN: usize = 5;

pub(crate) struct Summary {
    pub(crate) link: String,
    pub(crate) repository: Utf8PathBuf,
    pub(crate) branch: String,
    pub(crate) name: String,
    pub(crate) phase: (&'static str, String),
    pub(crate) has_ended: bool,
    pub(crate) headline: String,
    pub(crate) gauges: Vec<Gauge>,
    pub(crate) needs: Vec<Need>,
}

/// A figure, and how much of its limit it is.
pub(crate) struct Gauge {
    pub(crate) name: &'static str,
    pub(crate) words: String,
    pub(crate) share: Option<String>,
}

/// Something that waits for the user.
#[derive(Clone)]
pub(crate) struct Need {
    pub(crate) kind: NeedKind,
    pub(crate) words: String,
    pub(crate) link: String,
}

/// The most pressing comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum NeedKind {
    Stopped,
    Question,
    Held,
    Bug,
    Finished,
}

impl NeedKind {
    /// A class for its badge, and its name.
    pub(crate) fn badge(self) -> (&'static str, &'static str) {
        match self {
            Self::Stopped => ("blocked", "Stopped"),
            Self::Question => ("claimed", "Question"),
            Self::Held => ("claimed", "Held change"),
            Self::Bug => ("blocked", "Bug"),
            Self::Finished => ("checked", "Finished"),
        }
    }
}

impl Summary {
    pub(crate) fn of(run: &Snapshot) -> Self {
        Self {
            link: run.links.night.clone(),
            repository: run.place.repository.clone(),
            branch: run.place.branch.clone(),
            name: run.name().to_owned(),
            phase: run.phase(),
            has_ended: run.has_ended(),
            headline: report::headline(&run.state, Some(run.run.presence.phase)),
            gauges: gauges(run),
            needs: needs(run),
        }
    }

    pub(crate) fn project(&self) -> &str {
        self.repository.file_name().unwrap_or(self.repository.as_str())
    }
}

fn gauges(run: &Snapshot) -> Vec<Gauge> {
    let (state, spend) = (&run.state, run.state.spend());
    let share = |part: f64, whole: f64| Some(format!("{:.3}", (part / whole.max(1e-9)).clamp(0.0, 1.0)));
    let (done, planned) = report::progress(state);
    let progress = Gauge {
        name: "Progress",
        words: format!("{done} of {} done", text::count(planned, "item")),
        share: share(done as f64, planned as f64),
    };
    let (words, used) = match (state.settings.budget_usd, state.settings.budget_tokens) {
        (Some(usd), _) => (format!("{spend}; the budget is ${usd:.2}"), share(spend.usd, usd)),
        (None, Some(most)) => {
            (format!("{spend}; the budget is {most} tokens"), share(spend.tokens.total() as f64, most as f64))
        }
        (None, None) => (spend.to_string(), None),
    };
    let cost = Gauge { name: "Cost", words, share: used };
    let deadline = match (state.ending(), state.started_at.zip(state.stop_at)) {
        (Some(ending), _) => Gauge { name: "Ended", words: ending.at.clock(), share: None },
        (None, Some((start, stop))) => {
            let (start, end, now) = (start.timestamp(), stop.timestamp(), jiff::Timestamp::now().min(stop.timestamp()));
            Gauge {
                name: "Deadline",
                words: format!("{}, in {}", stop.clock(), time::rough(end.duration_since(now))),
                share: share(now.duration_since(start).as_secs_f64(), end.duration_since(start).as_secs_f64()),
            }
        }
        (None, None) => Gauge { name: "Stops", words: state.stop_conditions(), share: None },
    };
    vec![progress, cost, deadline]
}

fn needs(run: &Snapshot) -> Vec<Need> {
    let mut needs = Vec::new();
    let mut add = |kind, words: String, link: String| needs.push(Need { kind, words, link });
    if let Some(why) = why_stopped(run) {
        add(NeedKind::Stopped, why, run.links.night.clone());
    }
    for question in run.questions.iter().take(NEEDS_SHOWN) {
        let kind = if question.held.is_some() { NeedKind::Held } else { NeedKind::Question };
        add(kind, text::one_line(&question.words, 200), run.link(Subject::Question(question)));
    }
    if let Some(next) = run.questions.get(NEEDS_SHOWN) {
        let more = text::count(run.questions.len() - NEEDS_SHOWN, "more question");
        add(NeedKind::Question, more, run.link(Subject::Question(next)));
    }
    let is_undecided = |item: &&Item| !item.commits().is_empty() && run.stance(item) == Stance::Undecided;
    let undecided = Vec::from_iter(run.state.queue.iter().filter(is_undecided));
    for item in undecided.iter().filter(|item| item.has_standing_finding()).take(NEEDS_SHOWN) {
        add(NeedKind::Bug, format!("A bug was not mended in item {}", heading(item)), run.links.item(&item.id));
    }
    let chosen = run.choices.chosen(&run.state).len();
    let is_unopened = |fate: &Fate| matches!(fate, Fate::Sent { address: None, .. });
    if !undecided.is_empty() {
        add(NeedKind::Finished, format!("{} to review", text::count(undecided.len(), "item")), run.links.review());
    } else if chosen > 0 {
        let words = format!("{} to put on a branch or in a pull request", text::count(chosen, "accepted item"));
        add(NeedKind::Finished, words, run.links.finish());
    } else if run.fates.values().any(is_unopened) && run.checkout.hosted(std::slice::from_ref(&run.run)).is_some() {
        add(NeedKind::Finished, "A branch was pushed, and has no pull request".to_owned(), run.links.finish());
    }
    needs
}

fn why_stopped(run: &Snapshot) -> Option<String> {
    if run.run.presence.phase == Phase::Interrupted {
        return Some("The run was interrupted, and can be carried on".to_owned());
    }
    let ending = run.state.ending()?;
    if ending.reason == StopReason::NeedsAttention {
        return Some(format!("It stopped early: {}", text::one_line(ending.detail.as_deref()?, 200)));
    }
    run.state.has_new_work().then(|| "It has new work, and has to be carried on".to_owned())
}
