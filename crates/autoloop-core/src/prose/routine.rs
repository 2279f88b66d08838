//! How a routine's firing is told.

use super::report::headline;
use crate::data::alert::{Alert, AlertKind};
use crate::data::state::State;
use crate::data::text;
use crate::policy::routine::{FAILURES, Routine, RoutineStatus, status};

impl Routine {
    /// Notes how the firing went: `Ok` is its run's state, and `Err` why it has none or could not go on.
    /// A run that has not ended changes nothing. The third failure in a row gives a notification.
    pub fn settle(&mut self, name: &str, run: Result<&State, &str>) -> Option<Alert> {
        let (status, result) = match run {
            Ok(state) => (status(state)?, headline(state, None)),
            Err(why) => (RoutineStatus::Failed, text::one_line(why, 600)),
        };
        let message = format!("The routine {name} failed {FAILURES} times, and rests until its next period: {result}");
        self.conclude(status, result)
            .then(|| Alert::new(AlertKind::RoutineFailed, self.history.branch.as_deref(), &message))
    }
}
