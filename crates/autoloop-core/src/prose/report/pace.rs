//! What held a run with lanes back, and what would help.

use jiff::SignedDuration;

use crate::data::state::{LaneTimes, Settings, State};
use crate::data::text::count;
use crate::data::time::rough;

pub(super) fn pace(state: &State) -> Vec<String> {
    let times @ LaneTimes { lanes, working, verifying, waiting, .. } = &state.record.lane_times;
    if times.iterations == 0 {
        return Vec::new();
    }
    let length = |millis: &u64| rough(SignedDuration::from_millis(i64::try_from(*millis).unwrap_or(i64::MAX)));
    let figures = format!(
        "Agents worked for {} in all, in {}, and verifying took {}. For {} of the run, finished work was waiting for the gate.",
        length(working),
        count((*lanes).into(), "lane"),
        length(verifying),
        length(waiting)
    );
    vec![figures, advice(times, &state.settings)]
}

fn advice(times: &LaneTimes, settings: &Settings) -> String {
    // The lanes would have been at work for this long, had they all been busy.
    let length = times.working / u64::from(times.lanes.max(1));
    if times.conflicts > 1 && times.conflicts * 5 >= times.iterations {
        format!(
            "{} ended in a conflict. Items that name their files, or that depend on each other, are not started together.",
            count(times.conflicts as usize, "iteration")
        )
    } else if times.waiting > length / 2 {
        format!(
            "The gate set the pace, so more lanes would not help. A quicker gate would: move its slow part to \
             --final-verify{}.",
            if settings.proof == Some(false) { "" } else { ", or pass --no-proof" }
        )
    } else if usize::from(times.lanes) < settings.lanes() {
        "Some lanes were never used, for lack of independent items, of budget or of disk.".to_owned()
    } else {
        "The gate kept up with every lane.".to_owned()
    }
}
