//! A run that exists. Its recorded settings stand, except those that flags replace.

use jiff::{Timestamp, ZonedDateTime};

use super::ask::{Ask, Caller, KnownRun, Remote};
use super::branch::check_topic;
use super::config::Config;
use super::error::{LaunchError, Result};
use super::options::Options;
use super::plan::{Guessed, Plan, Start};
use crate::data::grants::Grants;
use crate::data::state::{Amendment, Item, Network, Number, Origin, Posture, Settings, State, StopReason};
use crate::data::{text, time, vault};
use crate::policy::schedule::next::{Next, next};
use crate::policy::settle::lifecycle;

impl Plan {
    /// Carrying `run` on. `config` gives no settings here, and grants only to a program, which stores none.
    pub fn continued(
        ask: &Ask,
        config: &Config,
        run: &KnownRun,
        remote: Option<&Remote>,
        now: &ZonedDateTime,
    ) -> Result<Self> {
        let (flags, mut state) = (&ask.flags, run.state.clone());
        let (amendment, warning) = match &ask.caller {
            Caller::Program(_) => (resumption(&state, ask.work.as_ref().map(|work| &work.state), now)?, None),
            Caller::Scheduler if !state.has_new_work() => match restriction(&state, flags) {
                Some(amendment) => (Some(amendment), None),
                None => (None, unapplied(&state, flags, now)),
            },
            _ => {
                check_origin(&state, flags)?;
                let amendment = amendment(&state, flags, now)?;
                refuse_if_spent(&state, &amendment, now.timestamp())?;
                let is_resting = run.is_paused || state.ending().is_some();
                (Some(amendment).filter(|amendment| is_resting || *amendment != Amendment::default()), None)
            }
        };
        amendment.iter().for_each(|amendment| state.amend(amendment));

        let remote = remote.filter(|_| run.grants.is_none());
        let mut grants = match (&ask.caller, &run.grants) {
            (Caller::Program(grants), _) => {
                let mut grants = Grants::clone(grants);
                config.grant(&state, &mut grants).map(|()| grants)?
            }
            (_, Some(stored)) => stored.clone(),
            (_, None) => Grants { remote: remote.map(|remote| remote.name.clone()), ..Grants::default() },
        };
        flags.grant(&mut grants)?;
        grants.full_access |= state.posture() == Posture::UnattendedFullAccess && flags.accepts_full_access();
        // A fetched branch may record any commands under the same words.
        let is_foreign = run.grants.is_none() && !flags.yes && flags.permission_mode != Some(state.posture());
        let has_same_commands = (state.settings.gate(), state.settings.set_up(), state.posture())
            == (run.state.settings.gate(), run.state.settings.set_up(), run.state.posture());
        let has_untried_fence = state.posture() == Posture::WorkspaceContained
            && !(grants.is_fence_tried && has_same_commands)
            && (state.ending().is_none() || amendment.is_some());
        if !grants.is_fence_tried {
            let own_items =
                state.queue.iter().filter(|item| matches!(item.record.origin, Origin::User | Origin::Added));
            grants.note_scripts(own_items.filter_map(Item::check).chain(state.settings.final_gate()));
        }
        grants.note_scripts(
            [&flags.check, &flags.minimize, &flags.maximize, &flags.final_verify]
                .into_iter()
                .flatten()
                .map(String::as_str),
        );
        grants.is_fence_tried |= has_untried_fence;
        let start = match amendment {
            Some(amendment) => Start::Resume(Box::new(amendment)),
            None if is_foreign && state.ending().is_some() => Start::EndedElsewhere,
            None => Start::AsItIs,
        };
        let (warnings, questions) = (warning.into_iter().collect(), Vec::new());
        Ok(Self {
            state,
            grants,
            start,
            warnings,
            questions,
            has_yes: flags.yes,
            has_untried_fence,
            guessed: Guessed::Nothing,
        }
        .with_questions(is_foreign, remote))
    }
}

/// What the flags change.
pub fn amendment(state: &State, flags: &Options, now: &ZonedDateTime) -> Result<Amendment> {
    let amendment = Amendment {
        settings: flags.settings(),
        stop_at: new_deadline(state, flags.until.as_ref(), now)?,
        runner: flags.chosen_runner().filter(|_| flags.runner.is_some() || state.settings.command.is_none()),
        permission_mode: flags.permission_mode,
        limits: flags.limit.clone(),
        allow_test_removal: flags.items_that_may_remove_tests(),
        check: flags.check.clone(),
        number: flags.number(),
    };
    check_items(state, &amendment)?;
    let mut amended = state.clone();
    amended.amend(&amendment);
    amended.check().map_err(|error| LaunchError::Usage(format!("a setting is wrong: {error}")))?;
    Ok(amendment)
}

/// Resuming a run that would stop at once would only add two empty entries to its log.
pub fn refuse_if_spent(state: &State, amendment: &Amendment, now: Timestamp) -> Result<()> {
    if state.ending().is_none_or(|ending| ending.reason == StopReason::Diverged) {
        return Ok(());
    }
    let why = match would_stop(state, amendment, now) {
        None => return Ok(()),
        Some(StopReason::Deadline) => "is past its deadline; give it a new one with --until".to_owned(),
        Some(StopReason::MaxIterations) => {
            format!(
                "has spent its {}; allow more with a higher --max",
                text::count(state.iteration as usize, "iteration")
            )
        }
        Some(StopReason::Budget) => {
            format!("has spent its budget ({}); raise --budget-usd or --budget-tokens", state.spend())
        }
        Some(_) => "has nothing left to work on; see `autoloop report`".to_owned(),
    };
    Err(LaunchError::Spent { why: format!("{} {why}", state.branch), is_complete: state.is_complete() })
}

pub(super) fn check_items(state: &State, amendment: &Amendment) -> Result<()> {
    if let Some(id) = amendment.allow_test_removal.iter().find(|id| state.item(id).is_none()) {
        return Err(LaunchError::Usage(format!("--allow-test-removal: there is no item `{id}` in the queue")));
    }
    if amendment.check.is_some() && state.only_task().is_none() {
        return Err(LaunchError::Usage(
            "--check is for a single task; in a JSON queue, give each item its own `check`".into(),
        ));
    }
    if let Some(Number { direction, .. }) = amendment.number.as_ref().filter(|_| state.only_task().is_none()) {
        return Err(LaunchError::Usage(format!(
            "--{direction} is for a single task; in a JSON queue, give the item its own `{direction}`"
        )));
    }
    Ok(())
}

/// Where a run was cut, and what it is called, cannot change.
fn check_origin(state: &State, flags: &Options) -> Result<()> {
    match flags.from.as_ref().filter(|from| Some(*from) != state.parent_branch.as_ref()) {
        None => check_topic(state, flags.topic.as_ref()),
        Some(from) => Err(LaunchError::Usage(format!(
            "{0} did not start from {from}; leave out --from to carry it on, or end it and delete it with `autoloop clean --branch {0}`",
            state.branch
        ))),
    }
}

/// How a program's work carries on a run that has ended and could go on.
fn resumption(state: &State, work: Option<&State>, now: &ZonedDateTime) -> Result<Option<Amendment>> {
    let Some(work) = work.filter(|_| state.ending().is_some()) else { return Ok(None) };
    let amendment = Amendment {
        settings: work.settings.clone(),
        stop_at: work.stop_at.or(new_deadline(state, work.settings.until.as_ref(), now)?),
        runner: work.runner,
        permission_mode: work.permission_mode,
        limits: work.limits.clone(),
        allow_test_removal: work
            .queue
            .iter()
            .filter(|item| item.allow_test_removal)
            .map(|item| item.id.clone())
            .collect(),
        check: work.only_task().and_then(|at| work.queue[at].check.clone()),
        number: work.only_task().and_then(|at| work.queue[at].number()),
    };
    Ok(Some(amendment).filter(|amendment| would_stop(state, amendment, now.timestamp()).is_none()))
}

/// The one flag of a scheduler's that always applies, since whoever gave it relies on it.
fn restriction(state: &State, flags: &Options) -> Option<Amendment> {
    let is_lacking = flags.network == Some(Network::Restricted) && state.settings.network() == Network::Open;
    let settings = Settings { network: flags.network, ..Settings::default() };
    (is_lacking && state.ending().is_none()).then(|| Amendment { settings, ..Amendment::default() })
}

/// A scheduler's flags must not undo what a person has changed since, but neither may they vanish unsaid.
fn unapplied(state: &State, flags: &Options, now: &ZonedDateTime) -> Option<String> {
    // Credentials cannot be compared with the numbers that stand for them.
    let is_comparable =
        state.ending().is_none() && !state.given_commands().iter().any(|(_, command)| vault::has_gap(command));
    let changes = lifecycle::amend(&mut state.clone(), &amendment(state, flags, now).ok().filter(|_| is_comparable)?);
    let keys: Vec<_> = changes.iter().map(|(key, _)| key).collect();
    (!keys.is_empty()).then(|| {
        format!(
            "the run keeps its recorded {}; `autoloop run` or `start` applies new settings",
            text::some_of(&keys, 10)
        )
    })
}

/// The same `8h` given again after a crash does not move the deadline, unless the run has outlived it.
fn new_deadline(state: &State, until: Option<&String>, now: &ZonedDateTime) -> Result<Option<time::Moment>> {
    let has_run_out = state.ending().is_some() && state.stop_at.is_some_and(|stop| stop.timestamp() <= now.timestamp());
    let until = until.filter(|until| has_run_out || state.settings.until.as_ref() != Some(*until));
    Ok(until.map(|until| time::until(until, now)).transpose()?)
}

pub(super) fn would_stop(state: &State, amendment: &Amendment, now: Timestamp) -> Option<StopReason> {
    let mut resumed = state.clone();
    lifecycle::resume(&mut resumed, amendment);
    match next(&resumed, now) {
        Next::Stop(StopReason::QueueEmpty) if resumed.owes_labels() => None,
        Next::Stop(reason) => Some(reason),
        Next::Assign(..) => None,
    }
}
