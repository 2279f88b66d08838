//! The first sentence: how far the run really got.

use super::{measured, reviewing};
use crate::data::phase::Phase;
use crate::data::state::{Ending, Evidence, Item, Origin, State, Status, StopReason};
use crate::data::text::{count, one_line};
use crate::data::time::rough;
use crate::policy::schedule::ideas;
use crate::policy::schedule::next::STALL_ITEMS;

/// The first sentence of the report. `phase` says what a run that has not ended is doing.
pub fn headline(state: &State, phase: Option<Phase>) -> String {
    let planned = || planned(state);
    let number = |test: fn(&Item) -> bool| planned().filter(|item| test(item)).count();
    let done = number(|item| item.status == Status::Done);
    let aside = [
        (number(|item| item.record.origin != Origin::User), "added on the way"),
        (number(|item| item.status == Status::Blocked), "blocked"),
        (number(|item| item.status == Status::InProgress), "in progress"),
        (number(|item| item.status == Status::Open && item.record.iterations > 0), "reopened"),
        (number(|item| item.status == Status::Open && item.record.iterations == 0), "not started"),
    ];
    let levels = [
        (Evidence::Proven, "proven"),
        (Evidence::Checked, "checked"),
        (Evidence::Gated, "gated"),
        (Evidence::Claimed, "claimed"),
    ];
    let levels = levels.map(|(level, words)| (planned().filter(|item| item.evidence == Some(level)).count(), words));
    let levels =
        [listed(&levels, ": ", ""), listed(&[(number(Item::is_in_doubt), "of them in doubt")], ", ", "")].concat();
    let aside = listed(&aside, " (", ")");
    let bugs = Some(reviewing::bugs(state))
        .filter(|it| !it.is_empty())
        .map(|bugs| format!(", with {bugs}"))
        .unwrap_or_default();
    let how_far =
        format!("{done} of {} done{levels}{aside}{bugs}, in {}", count(planned().count(), "item"), time(state));

    let number = measured::headline(state);
    // A branch that fails says so first.
    let how_far = match state.ending() {
        Some(_) if state.record.fresh_clone_failure().is_some() => {
            format!("The branch fails in a fresh clone, with {how_far}")
        }
        Some(_) if state.record.final_gate_failure().is_some() => {
            format!("The branch fails the final gate, with {how_far}")
        }
        _ if let Some(number) = number => format!("{number}; {how_far}"),
        _ => how_far,
    };
    match (state.ending(), phase) {
        // What the user has to mend comes before the figures.
        (Some(Ending { reason: StopReason::NeedsAttention, detail: Some(what), .. }), _) => {
            format!("Stopped early because {}; {how_far}.", one_line(what, 600).trim_end_matches('.'))
        }
        (Some(ending), _) => format!("{how_far}; {}.", why(state, ending).trim_end_matches('.')),
        (None, Some(Phase::Interrupted)) => {
            format!("{how_far}; the run was interrupted, and `autoloop run` carries it on.")
        }
        (None, Some(Phase::Paused)) => format!("{how_far}; the run is paused."),
        (None, Some(Phase::Waiting)) => format!("{how_far}; the run has not ended and is waiting."),
        (None, _) => format!("{how_far}; the run is still going."),
    }
}

/// How many items are done, and of how many, as the first sentence counts them.
pub fn progress(state: &State) -> (usize, usize) {
    (planned(state).filter(|item| item.status == Status::Done).count(), planned(state).count())
}

/// Items that were done or set aside before the run, or replaced in it, were not its to do.
fn planned(state: &State) -> impl Iterator<Item = &Item> {
    state.queue.iter().filter(|item| item.is_left() || (item.status == Status::Done && item.evidence.is_some()))
}

/// The numbers that are not zero, each with its words.
fn listed(numbers: &[(usize, &str)], before: &str, after: &str) -> String {
    let parts: Vec<_> =
        numbers.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")).collect();
    if parts.is_empty() { String::new() } else { format!("{before}{}{after}", parts.join(", ")) }
}

fn time(state: &State) -> String {
    let iterations = count(state.iteration as usize, "iteration");
    let end = state.ending().map(|ending| ending.at).or(state.last_heartbeat);
    let Some((start, end)) = state.started_at.zip(end) else { return iterations };
    let since_start = |moment: crate::data::time::Moment| rough(moment.timestamp().duration_since(start.timestamp()));
    let planned = state.stop_at.map(|stop| format!(" of a planned {}", since_start(stop))).unwrap_or_default();
    format!("{iterations} and {}{planned}", since_start(end))
}

fn why(state: &State, ending: &Ending) -> String {
    let detail = one_line(ending.detail.as_deref().unwrap_or("no reason was recorded"), 600);
    match ending.reason {
        StopReason::QueueEmpty if state.has_new_work() => {
            "it has stopped, and has been given more work since".to_owned()
        }
        StopReason::QueueEmpty if state.record.surveys.empty > 0 => {
            "stopped because two surveys in a row found nothing new worth doing".to_owned()
        }
        StopReason::QueueEmpty
            if state.queue.iter().all(|item| ideas::have_run_dry(state, item)) && !state.queue.is_empty() =>
        {
            "stopped because the last attempts brought no gain".to_owned()
        }
        StopReason::QueueEmpty if state.is_complete() => "stopped because the queue is empty".to_owned(),
        StopReason::QueueEmpty => "stopped because nothing left can be done without you".to_owned(),
        StopReason::Deadline if ending.detail.is_some() => {
            format!("stopped at the deadline (--until), with the agent unavailable: {detail}")
        }
        StopReason::Deadline => "stopped at the deadline (--until)".to_owned(),
        StopReason::MaxIterations => "stopped at the cap on iterations (--max)".to_owned(),
        StopReason::Budget => format!("stopped at the budget ({})", state.spend()),
        StopReason::Cancelled => "stopped because it was cancelled".to_owned(),
        StopReason::Stalled if ending.detail.is_some() => {
            format!("stopped because the agent failed at once on one item after another, saying: {detail}")
        }
        StopReason::Stalled => {
            format!("stopped because {STALL_ITEMS} items in a row failed without any change, so check the agent")
        }
        StopReason::GateRed => {
            "stopped because the gate was red at the start and could not be repaired (see --accept-failing)".to_owned()
        }
        StopReason::Unavailable | StopReason::NeedsAttention | StopReason::Diverged => {
            format!("stopped because {detail}")
        }
    }
}

impl State {
    /// When the run stops, in words: "at Sat 07:00, after 20 iterations, or when the queue is empty".
    pub fn stop_conditions(&self) -> String {
        let mut settings = self.settings.clone();
        settings.resolve(self.stop_at.is_some());
        let limits = [
            self.stop_at.map(|stop| format!("at {}, ", stop.clock())),
            settings.max.map(|max| format!("after {}, ", count(max as usize, "iteration"))),
            settings.budget_usd.map(|usd| format!("at ${usd:.2}, ")),
            settings.budget_tokens.map(|tokens| format!("at {tokens} tokens, ")),
        ];
        let last = if settings.autopilot.is_some() {
            "two surveys find nothing worth doing".to_owned()
        } else if matches!(&self.queue[..], [only] if only.has_number()) {
            format!("{} attempts in a row bring no gain", ideas::patience(self))
        } else {
            "the queue is empty".to_owned()
        };
        format!("{}or when {last}", limits.into_iter().flatten().collect::<String>())
    }
}
