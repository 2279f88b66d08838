//! A run that does not exist yet. Flags win over the work's own settings, and those over the config.

use jiff::ZonedDateTime;

use super::ask::{Ask, Caller, Remote, Work};
use super::branch::check_topic;
use super::config::{CONFIG_FILE, Config};
use super::continued::check_items;
use super::error::{LaunchError, Result};
use super::options::Options;
use super::plan::{Guessed, Plan, Start, lacks_access};
use crate::data::grants::Grants;
use crate::data::history::CommitId;
use crate::data::state::{Amendment, Item, Network, Posture, State};
use crate::data::{text, time};

/// Where in the repository a new run goes.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// The end of the branch's name.
    pub topic: Option<String>,
    /// The commit to start from, by any name.
    pub from: Option<String>,
    /// Whether its upstream is fetched, and taken if it is ahead.
    pub fetches_first: bool,
    /// Whether tracked files may have uncommitted changes.
    pub allow_dirty: bool,
    /// Untracked files that are not worth a warning.
    pub expected: Vec<String>,
}

/// The state that a new run of `work` starts with, short of its branch and the guess at its gate.
pub fn configure(ask: &Ask, work: &Work, config: &Config, now: &ZonedDateTime) -> Result<(State, Placement)> {
    let (flags, config, mut state) = (&ask.flags, &config.options, work.state.clone());
    // A file that came with the project does not open what the user has closed.
    if work.is_committed && state.settings.network == Some(Network::Open) {
        state.settings.network = None;
    }
    state.settings = flags.settings().or(state.settings).or(config.settings());
    state.permission_mode = flags.permission_mode.or(state.permission_mode).or(config.permission_mode);
    let takes_command = state.runner.or(config.runner).filter(|it| it.is_users_command() && flags.command.is_some());
    state.runner = flags.runner.or(takes_command).or(flags.chosen_runner()).or(state.runner).or(config.chosen_runner());
    let allow_test_removal = [config.items_that_may_remove_tests(), flags.items_that_may_remove_tests()].concat();
    let limits = [&config.limit[..], &flags.limit].concat();
    let amendment = Amendment {
        limits,
        allow_test_removal,
        check: flags.check.clone(),
        number: flags.number(),
        ..Amendment::default()
    };
    check_items(&state, &amendment)?;
    if amendment != Amendment::default() {
        state.amend(&amendment);
    }
    if let [only] = state.queue.as_mut_slice() {
        only.check = only.check.take().or(config.check.clone());
        if !only.has_number() {
            (only.minimize, only.maximize) = (config.minimize.clone(), config.maximize.clone());
        }
    }
    // The engine tells a program of the same faults, in the errors that it has always had.
    if !matches!(ask.caller, Caller::Program(_)) {
        check_work(work, &state)?;
        set_deadline(&mut state, work, flags, now)?;
        state.check().map_err(|error| LaunchError::Usage(format!("a setting is wrong: {error}")))?;
        check_topic(&state, flags.topic.as_ref().filter(|_| ask.new_branch.is_none()))?;
    }
    let expected = [&Some(CONFIG_FILE.to_owned()), &work.file, &flags.scratchpad, &config.scratchpad];
    let placement = Placement {
        topic: flags.topic.clone().or(config.topic.clone()).or(work.topic.clone()),
        from: flags.from.clone().or(state.follow_up.as_ref().map(|it| it.from.clone())).or(config.from.clone()),
        fetches_first: ask.fetches_first || is_on_pull_request(&state),
        allow_dirty: flags.allow_dirty || config.allow_dirty,
        expected: expected.into_iter().flatten().chain(&ask.expected).cloned().collect(),
    };
    Ok((state, placement))
}

impl Plan {
    /// A new run of a [configured](configure) and placed `state`.
    pub fn fresh(
        ask: &Ask,
        work: &Work,
        config: &Config,
        state: State,
        parent: CommitId,
        remote: Option<&Remote>,
    ) -> Result<Self> {
        let mut grants = match &ask.caller {
            Caller::Program(grants) => Grants::clone(grants),
            _ => Grants { remote: remote.map(|remote| remote.name.clone()), ..Grants::default() },
        };
        config.grant(&state, &mut grants)?;
        let flags =
            Options { webhook_format: ask.flags.webhook_format.or(config.options.webhook_format), ..ask.flags.clone() };
        flags.grant(&mut grants)?;
        grants.full_access |= state.posture() == Posture::UnattendedFullAccess && flags.accepts_full_access();
        // Anyone who can push to a pull request decides what its set-up runs.
        grants.fenced_set_up |= has_committed_set_up(ask, work, config) || is_on_pull_request(&state);
        if work.is_committed {
            grants
                .committed_commands
                .extend(work.state.given_commands().into_iter().map(|(_, command)| command.to_owned()));
        }
        grants.note_scripts(state.given_commands().into_iter().map(|(_, command)| command));
        grants.is_fence_tried = true;
        // Nobody can be asked, and set-up and gate would run unfenced on a file's word.
        let is_configs_wish = work.state.posture() != state.posture();
        if matches!(ask.caller, Caller::Program(_)) && is_configs_wish && lacks_access(&state, &grants) {
            let why = "it is committed, so it cannot give full access; take `permission-mode` out of it";
            return Err(LaunchError::file(CONFIG_FILE, why));
        }
        let (warnings, has_yes) = (config.warnings.clone(), flags.yes || config.options.yes);
        let plan = Self {
            state,
            grants,
            start: Start::New(parent),
            warnings,
            questions: Vec::new(),
            has_yes,
            has_untried_fence: false,
            guessed: Guessed::Nothing,
        };
        Ok(plan.with_questions(false, remote))
    }
}

fn is_on_pull_request(state: &State) -> bool {
    state.follow_up.as_ref().is_some_and(|follow_up| follow_up.pull_request_into.is_some())
}

/// Whether the set-up that wins comes from a committed file.
fn has_committed_set_up(ask: &Ask, work: &Work, config: &Config) -> bool {
    let sources = [
        (&ask.flags.setup, false),
        (&work.state.settings.setup, work.is_committed),
        (&config.options.setup, config.has_committed_set_up),
    ];
    sources.into_iter().find(|(setup, _)| setup.is_some()).is_some_and(|(_, is_committed)| is_committed)
}

fn set_deadline(state: &mut State, work: &Work, flags: &Options, now: &ZonedDateTime) -> Result<()> {
    state.stop_at = match (&flags.until, state.stop_at, &state.settings.until) {
        (Some(until), ..) | (None, None, Some(until)) => Some(time::until(until, now)?),
        (None, Some(stop), _) if stop.timestamp() <= now.timestamp() => {
            let why = format!("its stop_at, {stop}, is in the past; give a new one with --until");
            return Err(LaunchError::file(source(work), why));
        }
        (None, stop_at, _) => stop_at,
    };
    Ok(())
}

fn check_work(work: &Work, configured: &State) -> Result<()> {
    work.state
        .check()
        .map_err(|error| LaunchError::file(source(work), format!("{error}; correct it and run again")))?;
    if configured.settings.autopilot.is_some() || configured.queue.iter().any(Item::is_workable) {
        return Ok(());
    }
    let items = text::count(configured.queue.len(), "item");
    Err(LaunchError::file(
        source(work),
        format!("the queue is empty: of {items}, none is open; add one that is not done"),
    ))
}

fn source(work: &Work) -> &str {
    work.file.as_deref().unwrap_or("the task")
}
