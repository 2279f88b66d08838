//! A new run: its settings from flags, then the prepared file, then the config.

use autoloop_core::state::{Amendment, GateHealth, Posture, State, Status};
use autoloop_core::{Engine, Grants, project, text, time};
use autoloop_git::{Checkout, Head};
use jiff::ZonedDateTime;

use super::work::Work;
use super::{Consent, Plan, Start};
use crate::error::{Error, Result};
use crate::options::{CONFIG_FILE, Options};
use crate::terminal;

pub(super) fn plan(checkout: Checkout, work: Work, flags: &Options) -> Result<Plan> {
    let head = checkout.head()?;
    let config = Options::configured(&checkout)?;
    let Work { mut state, topic, file, mut notes } = work;
    let now = ZonedDateTime::now();
    check_queue(&state, file.as_deref())?;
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
    state.settings = flags.settings().or(state.settings).or(config.settings());
    if state.settings.verify.is_none() {
        let guess = project::guess(|path| checkout.read_file(&head.commit, path));
        notes.extend(guess.verify.is_none().then(|| "no gate could be guessed from the project's files".to_owned()));
        state.settings = state.settings.or(guess);
    }
    set_check(&mut state, flags, &config)?;
    state.add_limits(config.limit.iter().chain(&flags.limit).cloned());
    let mut allowance = Amendment::default();
    allowance.allow_test_removal = [config.items_that_may_remove_tests(), flags.items_that_may_remove_tests()].concat();
    super::check_items(&state, &allowance)?;
    state.amend(&allowance);
    state.permission_mode = flags.permission_mode.or(state.permission_mode).or(config.permission_mode);
    state.check().map_err(|error| Error::Usage(format!("a setting is wrong: {error}")))?;
    if state.branch.is_empty() {
        let topic = flags.topic.as_ref().or(config.topic.as_ref()).unwrap_or(&topic);
        state.branch = autoloop_core::branch_name(now.date(), topic, |name| checkout.is_name_taken(name));
    }
    checkout.check_branch_name(&state.branch)?;
    if state.branch == head.branch {
        return Err(Error::Refused(format!(
            "the run's branch, {}, is the one checked out here; switch to another, or change `branch`",
            head.branch
        )));
    }
    (state.parent_branch, state.parent_sha) = (Some(head.branch.clone()), None);
    notes.extend(local_changes(&checkout, flags.allow_dirty || config.allow_dirty, file.as_deref())?);
    let chosen = flags.chosen_runner().or(state.runner).or(config.chosen_runner());
    state.runner = Some(chosen.map_or_else(autoloop_runner::installed_runner, Ok)?);

    // A committed file may have been fetched, so it cannot agree to anything for the user.
    let own_config = Some(&config).filter(|_| !checkout.is_committed(CONFIG_FILE));
    let agreeing = || own_config.into_iter().chain([flags]);
    let mut grants = Grants::default();
    grants.remote = checkout.push_remote(&head.branch);
    grants.full_access =
        state.posture() == Posture::UnattendedFullAccess && agreeing().any(Options::accepts_full_access);
    config.restrict(&mut grants);
    agreeing().try_for_each(|options| options.grant(&mut grants))?;
    let widens = !(config.allow_write.is_empty() && config.allow_read.is_empty() && config.env.is_empty())
        || config.trust_project
        || config.allow_overage;
    notes.extend((widens && own_config.is_none()).then(|| format!("{CONFIG_FILE} is committed, so what it allows beyond the fence or the plan's limit is ignored; pass those as flags")));
    let push_due = grants.remote.as_ref().is_some_and(|remote| !checkout.has_pushed_to(remote));
    let consent = Consent { everything: agreeing().any(|options| options.yes), push_due, commands_due: false };

    let plan = Plan { checkout, state, grants, start: Start::New(head), consent };
    plan.check_agents()?;
    plan.checkout.check_grants(&plan.grants)?;
    notes.iter().for_each(|note| terminal::warn(note));
    Ok(plan)
}

fn check_queue(state: &State, file: Option<&str>) -> Result<()> {
    let file = file.unwrap_or("the task");
    state.check().map_err(|error| Error::file(file, format!("{error}; correct it and run again")))?;
    if !state.queue.iter().any(|item| matches!(item.status, Status::Open | Status::InProgress)) {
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

/// Refuses changed tracked files, and names what the run will not see.
fn local_changes(checkout: &Checkout, allow_dirty: bool, work_file: Option<&str>) -> Result<Vec<String>> {
    let mut changes = checkout.local_changes()?;
    changes.untracked.retain(|path| path != CONFIG_FILE && path != ".claude/" && Some(path.as_str()) != work_file);
    let tracked = text::some_of(&changes.tracked, 10);
    if !changes.tracked.is_empty() && !allow_dirty {
        let remedy = "commit or stash them, or pass --allow-dirty to run without them";
        return Err(Error::Refused(format!("tracked files have uncommitted changes: {tracked}; {remedy}")));
    }
    let untracked = text::some_of(&changes.untracked, 10);
    let notes = [
        (!changes.tracked.is_empty()).then(|| format!("the run will not see your uncommitted changes to {tracked}")),
        (!changes.untracked.is_empty()).then(|| format!("the run will not see these untracked files: {untracked}")),
    ];
    Ok(notes.into_iter().flatten().collect())
}

/// Measures the baseline while the person is still there, and cuts the branch.
pub(super) fn begin(plan: &Plan, head: &Head, engine: &mut Engine) -> Result<()> {
    let baseline = engine.baseline(&plan.state, &head.commit)?;
    match (baseline.health, &baseline.gate) {
        (GateHealth::Empty, _) => terminal::say("The gate finds no tests yet; the first change has to bring one."),
        (GateHealth::Green, Some(gate)) if gate.tests.is_none() => {
            terminal::warn("the test ratchet is off: the gate's output has no count of tests; see --junit")
        }
        (GateHealth::Red, Some(gate)) => {
            let output: Vec<_> = gate.output.lines().map(|line| format!("  | {line}\n")).collect();
            terminal::say(&format!("The gate is red before any work: it {}.", gate.result()));
            terminal::say(output[output.len().saturating_sub(20)..].concat().trim_end());
            let mut lacking = plan.checkout.local_changes()?.ignored;
            lacking.retain(|path| !plan.grants.copy.contains(path));
            if !lacking.is_empty() {
                let lacking = text::some_of(&lacking, 10);
                terminal::say(&format!("Your checkout has ignored files that a new worktree lacks: {lacking}."));
                terminal::say("If the gate needs them, build them with --setup or bring them with --copy.");
            }
            if plan.state.posture() == Posture::WorkspaceContained {
                terminal::say("It ran inside the fence. If it needs more, see --allow-write, --allow-read and --env.");
            }
            let halt = engine.halt_handle();
            if !plan.consent.everything
                && terminal::confirm("Go on, and have the agent repair the gate first?", Some(&halt)) == Some(false)
            {
                return Err(Error::Refused("the gate is red; nothing was created".into()));
            }
            terminal::say("The agent will repair the gate first.");
        }
        _ => {}
    }
    Ok(engine.begin(plan.state.clone(), &head.commit, baseline)?)
}
