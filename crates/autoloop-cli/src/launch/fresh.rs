//! A run that does not exist yet.

use autoloop_core::state::{Amendment, Posture, State, Status};
use autoloop_core::{Grants, text, time};
use autoloop_git::{Checkout, Preparation};
use jiff::ZonedDateTime;

use super::work::Work;
use super::{Consent, Plan, Start};
use crate::error::{Error, Result};
use crate::options::{CONFIG_FILE, Options};

/// Settles what would be run, from flags, then the work's own file, then the config.
pub(super) fn plan(checkout: Checkout, work: Work, flags: &Options) -> Result<Plan> {
    let config = Options::configured(&checkout)?;
    let Work { mut state, topic, file, notes: mut warnings } = work;
    check_queue(&state, file.as_deref(), flags.autopilot.is_some() || config.autopilot.is_some())?;
    set_deadline(&mut state, file.as_deref(), flags, &config)?;
    state.settings = flags.settings().or(state.settings).or(config.settings());
    set_check(&mut state, flags, &config)?;
    state.add_limits(config.limit.iter().chain(&flags.limit).cloned());
    let mut allowance = Amendment::default();
    allowance.allow_test_removal = [config.items_that_may_remove_tests(), flags.items_that_may_remove_tests()].concat();
    super::check_items(&state, &allowance)?;
    state.amend(&allowance);
    state.permission_mode = flags.permission_mode.or(state.permission_mode).or(config.permission_mode);
    state.runner = flags
        .chosen_runner()
        .or(state.runner)
        .or(config.chosen_runner())
        .or_else(|| autoloop_runner::installed_runner().ok());
    state.check().map_err(|error| Error::Usage(format!("a setting is wrong: {error}")))?;

    let mut how = Preparation::default();
    how.topic = flags.topic.clone().or(config.topic.clone()).or(topic);
    how.from = flags.from.clone().or(config.from.clone());
    how.allow_dirty = flags.allow_dirty || config.allow_dirty;
    how.expected = [Some(CONFIG_FILE.to_owned()), file, flags.scratchpad.clone(), config.scratchpad.clone()]
        .into_iter()
        .flatten()
        .collect();
    let prepared = checkout.prepare(state, &how)?;
    warnings.extend(prepared.warnings);
    let state = prepared.state;

    // A committed config may have come from anyone, so it is not the user's consent.
    let own_config = Some(&config).filter(|_| !checkout.is_committed(CONFIG_FILE));
    let agreeing = || own_config.into_iter().chain([flags]);
    let mut grants = Grants::default();
    grants.remote = state.parent_branch.as_ref().and_then(|parent| checkout.push_remote(parent));
    grants.full_access =
        state.posture() == Posture::UnattendedFullAccess && agreeing().any(Options::accepts_full_access);
    config.restrict(&mut grants)?;
    agreeing().try_for_each(|options| options.grant(&mut grants))?;
    let widens = !(config.allow_write.is_empty() && config.allow_read.is_empty() && config.env.is_empty())
        || config.trust_project
        || config.allow_overage;
    warnings.extend((widens && own_config.is_none()).then(|| {
        format!("{CONFIG_FILE} is committed, so what it allows beyond the fence or the plan's limit is ignored; pass those as flags")
    }));
    let push_due = grants.remote.as_ref().is_some_and(|remote| !checkout.has_pushed_to(remote));
    let consent = Consent { everything: agreeing().any(|options| options.yes), push_due, commands_due: false };
    Ok(Plan { checkout, state, grants, warnings, start: Start::New(prepared.parent), consent })
}

fn set_deadline(state: &mut State, file: Option<&str>, flags: &Options, config: &Options) -> Result<()> {
    let now = ZonedDateTime::now();
    state.stop_at = match (&flags.until, state.stop_at, state.settings.until.as_ref().or(config.until.as_ref())) {
        (Some(until), ..) | (None, None, Some(until)) => Some(time::until(until, &now)?),
        (None, Some(stop), _) if stop.timestamp() <= now.timestamp() => {
            return Err(Error::file(
                file.unwrap_or_default(),
                format!("its stop_at, {stop}, is in the past; give a new one with --until"),
            ));
        }
        (None, stop_at, _) => stop_at,
    };
    Ok(())
}

fn check_queue(state: &State, file: Option<&str>, finds_work: bool) -> Result<()> {
    let file = file.unwrap_or("the task");
    state.check().map_err(|error| Error::file(file, format!("{error}; correct it and run again")))?;
    let has_work = state.queue.iter().any(|item| matches!(item.status, Status::Open | Status::InProgress));
    if !has_work && !finds_work && state.settings.autopilot.is_none() {
        let items = text::count(state.queue.len(), "item");
        return Err(Error::file(
            file,
            format!("the queue is empty: of {items}, none is open; add one that is not done"),
        ));
    }
    Ok(())
}

/// `--check` belongs to one task; with several, each item has its own.
fn set_check(state: &mut State, flags: &Options, config: &Options) -> Result<()> {
    match state.queue.as_mut_slice() {
        [only] => only.check = flags.check.clone().or(only.check.take()).or(config.check.clone()),
        _ if flags.check.is_some() => {
            return Err(Error::Usage(
                "--check is for a single task; in a JSON queue, give each item its own `check`".into(),
            ));
        }
        _ => {}
    }
    Ok(())
}
