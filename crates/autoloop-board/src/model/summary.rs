//! A run in a few lines.

use autoloop_core::report::{self, Attention, AttentionKind};
use autoloop_core::{text, time};
use camino::Utf8PathBuf;

use super::snapshot::Snapshot;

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
    pub(crate) kind: AttentionKind,
    /// A class, and its words.
    pub(crate) badge: (&'static str, &'static str),
    pub(crate) words: String,
    pub(crate) link: String,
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
    let cost = Gauge { name: "Cost", words: words.trim_start_matches("cost ").to_owned(), share: used };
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
    let need = |Attention { kind, words, .. }| {
        let (badge, link) = match &kind {
            AttentionKind::Question(number) => (("claimed", "Question"), run.links.question(*number)),
            AttentionKind::Held(number) => (("claimed", "Held change"), run.links.question(*number)),
            AttentionKind::Bug(item) => (("blocked", "Bug"), run.links.item(item)),
            AttentionKind::Finished => (("checked", "Finished"), run.links.review()),
            AttentionKind::Chosen => (("checked", "Accepted"), run.links.finish()),
            _ => (("blocked", "Stopped"), run.links.night.clone()),
        };
        Need { kind, badge, words, link }
    };
    report::attention(&run.state, run.run.presence.phase, &run.fates, &run.choices).into_iter().map(need).collect()
}
