//! Choosing a project's set-up, formatter, gate and final gate by trying what its files suggest.

use std::collections::BTreeSet;

use crate::data::grants::Grants;
use crate::data::need::Obstacle;
use crate::data::state::facts::Purpose;
use crate::data::state::{GateHealth, Measurement, Settings};
use crate::policy::judge::health::health;
use crate::reading::project::{Authority, Kind, Omission, Step, Survey};
use crate::reading::shell::{chain, chained, statements};

/// The gate runs several times for each item, so a check that takes longer than this goes in the final gate.
const SLOW_MILLIS: u64 = 2 * 60 * 1000;

/// What was tried, and what came of it.
#[derive(Clone, Debug)]
pub struct Tryout {
    pub(crate) tried: Vec<Tried>,
    pub(crate) omissions: Vec<Omission>,
    /// The commands that were put together from what passed.
    pub(crate) settings: Settings,
    /// Those in a new worktree: the set-up if that failed, else the gate. `None` if no tests could be run.
    pub(crate) together: Option<Measurement>,
    /// How many tests the files seem to define.
    pub(crate) defined_tests: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Tried {
    pub(crate) step: Step,
    /// Of the step, or of what it needs if that failed.
    pub(crate) run: Measurement,
    pub(crate) fate: StepFate,
}

/// Where a step that was tried goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum StepFate {
    SetUp,
    Formatter,
    Gate,
    FinalGate,
    /// Another runs the same tests.
    Needless,
    Failed,
    /// A set-up failed, and CI's own passed in its place.
    Replaced,
    /// It changed tracked files that nobody had touched.
    Rewrites,
}

impl Tryout {
    /// The commands that were put together from what passed.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether it found a gate that a night can begin with.
    pub fn is_green(&self) -> bool {
        self.together.as_ref().is_some_and(|run| health(run) != GateHealth::Red)
    }

    /// The commands that failed, or may have, only because of the sandbox.
    pub fn obstacles(&self) -> Vec<(&str, &Obstacle)> {
        let runs = self.tried.iter().map(|it| &it.run).chain(&self.together).filter(|run| run.strayed_to.is_none());
        runs.filter_map(|run| Some((run.command.as_str(), run.obstacle.as_ref()?))).collect()
    }
}

impl Tried {
    pub(crate) fn passed(&self) -> bool {
        !matches!(self.fate, StepFate::Failed | StepFate::Replaced | StepFate::Rewrites)
    }
}

/// The steps to try at night, in a run that has no gate. `None` if there are no tests among them.
pub(crate) fn steps_for_new_gate(survey: Survey) -> Option<Vec<Step>> {
    // The sandbox shows the scripts that a gate names, and nobody is there to agree to that.
    let stays_inside = |command: &String| Grants::default().scripts_for(command).is_empty();
    let is_wanted = |step: &Step| {
        let is_users = step.kind == Kind::SetUp && step.authority == Authority::Given;
        step.kind < Kind::Further && (is_users || step.needs.iter().chain([&step.command]).all(stays_inside))
    };
    let steps = Vec::from_iter(survey.steps.into_iter().filter(is_wanted));
    steps.iter().any(|step| step.kind == Kind::Test).then_some(steps)
}

/// A gate that was found at night and its set-up, for a project that was `before` and now has to be set up otherwise.
pub(crate) fn with_new_set_up(
    gate: &str,
    set_up: Option<&str>,
    before: &Survey,
    now: &Survey,
) -> Option<(String, String)> {
    let usual = |survey: &Survey| {
        let steps = survey.steps.iter().filter(|step| step.kind == Kind::SetUp && !step.is_stand_in);
        chain(steps.map(|step| step.command.clone())).unwrap_or_default()
    };
    let (old, new) = (usual(before), usual(now));
    // One that the user gave stays. One that was found may go on to install a linter.
    let rest = set_up.unwrap_or_default().strip_prefix(&old).filter(|rest| rest.is_empty() || !old.is_empty())?;
    // The same command may now have to run inside an environment.
    let as_now = |part: &str| {
        let mut commands = now.steps.iter().map(|step| step.command.as_str());
        let wrapped = commands.clone().find(|command| command.trim_end_matches(')').ends_with(&format!(" {part}")));
        commands.find(|command| *command == part).or(wrapped).unwrap_or(part).to_owned()
    };
    let gate = chain(chained(gate).into_iter().map(as_now))?;
    (old != new && !new.is_empty()).then(|| (gate, new + rest))
}

/// Tries each step that no better one has made needless. `run` also says whether tracked files changed.
pub(crate) fn try_steps<E>(
    mut steps: Vec<Step>,
    defined_tests: u32,
    mut run: impl FnMut(Purpose, &str) -> Result<(Measurement, bool), E>,
) -> Result<Vec<Tried>, E> {
    steps.sort_by_key(|step| (step.kind, step.is_stand_in, step.authority));
    let (mut tried, mut installed) = (Vec::new(), BTreeSet::new());
    'steps: for mut step in steps {
        let is_hopeless = has_failed_set_up(&tried, &step);
        let lacks_tests = step.kind == Kind::Test && is_far_short(tests_seen(&tried), defined_tests);
        let is_rival = |earlier: &&Tried| !lacks_tests || earlier.step.authority == Authority::Given;
        if is_hopeless != step.is_stand_in
            || tried.iter().filter(is_rival).any(|earlier| makes_needless(earlier, &step))
        {
            continue;
        }
        for need in step.needs.clone() {
            if !installed.contains(&need) {
                let (run, _) = run(Purpose::Setup, &need)?;
                if !run.passed() {
                    tried.push(Tried { step, run, fate: StepFate::Failed });
                    continue 'steps;
                }
                installed.insert(need);
            }
        }
        let (purpose, mut fate) = match step.kind {
            Kind::SetUp => (Purpose::Setup, StepFate::SetUp),
            Kind::Fix => (Purpose::Fix, StepFate::Formatter),
            Kind::Further => (Purpose::Gate, StepFate::FinalGate),
            _ => (Purpose::Gate, StepFate::Gate),
        };
        let (run, has_rewritten) = run(purpose, &step.command)?;
        if step.is_unnamed && run.tests.is_some_and(|tests| tests.ran() > 0) {
            (step.kind, fate) = (Kind::Test, StepFate::Gate);
        }
        if step.is_stand_in && run.passed() {
            let is_replaced = |earlier: &&mut Tried| stops(earlier, &step);
            tried.iter_mut().filter(is_replaced).for_each(|earlier| earlier.fate = StepFate::Replaced);
        }
        let fate = match fate {
            _ if !run.passed() && (step.kind != Kind::Test || health(&run) == GateHealth::Red) => StepFate::Failed,
            StepFate::Formatter | StepFate::Gate | StepFate::FinalGate
                if has_rewritten && step.authority != Authority::Given =>
            {
                StepFate::Rewrites
            }
            StepFate::Gate
                if run.millis > SLOW_MILLIS
                    && step.kind != Kind::Test
                    && (step.kind != Kind::Build || step.is_unnamed) =>
            {
                StepFate::FinalGate
            }
            fate => fate,
        };
        tried.push(Tried { step, run, fate });
    }
    choose_tests(&mut tried);
    Ok(tried)
}

fn makes_needless(earlier: &Tried, step: &Step) -> bool {
    let (first, is_rival) = (&earlier.step, earlier.passed() && earlier.step.kind == step.kind);
    match step.kind {
        _ if !is_rival || (first.part != step.part && first.authority != Authority::Given) => false,
        Kind::SetUp | Kind::Build | Kind::Further => false,
        Kind::Fix => true,
        Kind::Test if step.authority <= Authority::Demanded => false,
        // Tests that are not named can be neither kept from being deleted nor shown to hold a change.
        Kind::Test => {
            first.authority == Authority::Given
                || (first.authority < step.authority && earlier.run.passed_tests.is_some())
        }
        _ => first.authority < step.authority || step.authority == Authority::Task,
    }
}

fn has_failed_set_up(tried: &[Tried], step: &Step) -> bool {
    tried.iter().any(|earlier| stops(earlier, step))
}

/// A tool that could not set the project up runs nothing else either.
fn stops(earlier: &Tried, step: &Step) -> bool {
    let tool = |step: &Step| statements(&step.command).map(|mut words| words.swap_remove(0)).find(|word| word != "cd");
    earlier.step.kind == Kind::SetUp
        && earlier.fate == StepFate::Failed
        && earlier.step.part == step.part
        && tool(&earlier.step) == tool(step)
}

/// How many different tests the steps have run or skipped, as far as can be told.
fn tests_seen(tried: &[Tried]) -> u32 {
    let runs = || tried.iter().filter(|it| it.passed()).map(|it| &it.run);
    let names = BTreeSet::from_iter(runs().flat_map(|run| run.passed_tests.iter().flatten()));
    let most = runs().filter_map(|run| run.tests).map(|tests| tests.ran().saturating_add(tests.skipped)).max();
    most.unwrap_or(0).max(names.len() as u32)
}

/// Whether so many of the tests that are defined have not been seen that it cannot be those for other systems.
pub(crate) fn is_far_short(seen: u32, defined: u32) -> bool {
    f64::from(seen) < f64::from(defined) * 0.7
}

/// Whether a step that is not kept may have left what the gate leans on, so that only a new worktree can tell.
pub(crate) fn needs_new_worktree(tried: &[Tried], found: &Settings) -> bool {
    let is_kept = |it: &&Tried| matches!(it.fate, StepFate::SetUp | StepFate::Gate);
    let first_tests = tried.iter().position(|it| it.step.kind == Kind::Test && it.fate == StepFate::Gate).unwrap_or(0);
    let has_stray_needs =
        tried.iter().flat_map(|it| &it.step.needs).any(|need| !found.set_up().unwrap_or_default().contains(need));
    has_stray_needs || tried[..first_tests].iter().any(|it| !is_kept(&it) && it.fate != StepFate::Replaced)
}

/// The gate runs each test once, by the command that says most about it. Other commands wait for the end.
fn choose_tests(tried: &mut [Tried]) {
    let count = |run: &Measurement| run.tests.map_or(0, |tests| tests.ran());
    let mut tests: Vec<_> = tried.iter_mut().filter(|it| it.step.kind == Kind::Test && it.passed()).collect();
    tests.sort_by_key(|Tried { step, run, .. }| {
        let is_slow = run.millis > SLOW_MILLIS;
        (step.authority != Authority::Given, !run.passed(), is_slow, run.passed_tests.is_none(), u32::MAX - count(run))
    });
    let (mut parts, mut names, mut counts) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for Tried { step, run, fate } in tests {
        let adds_most = match &run.passed_tests {
            Some(own) => own.iter().filter(|name| !names.contains(*name)).count() * 2 > own.len(),
            // With no count from any of them, there is no telling which one tests most.
            None if count(run) == 0 => step.authority < Authority::Convention && counts.iter().all(|it| *it == 0),
            // The shards of one job may well be of one size.
            None => !counts.contains(&count(run)) || is_shard(&step.command),
        };
        if parts.insert(step.part.clone())
            || (adds_most && (run.millis <= SLOW_MILLIS || is_shard(&step.command)) && run.passed())
        {
            names.extend(run.passed_tests.iter().flatten().cloned());
            counts.insert(count(run));
        } else {
            let is_wanted = step.authority < Authority::Convention && run.exit_code == Some(0);
            *fate = if is_wanted { StepFate::FinalGate } else { StepFate::Needless };
        }
    }
}

fn is_shard(command: &str) -> bool {
    ["shard", "partition", "split"].iter().any(|word| command.to_lowercase().contains(word))
}

/// The commands of the steps that are kept. There is no gate unless tests run.
pub(crate) fn settings(tried: &[Tried]) -> Settings {
    let of = |fate| tried.iter().filter(move |it| it.fate == fate);
    let commands = |fate| of(fate).map(|it| it.step.command.clone());
    let mut needs = Vec::new();
    for need in tried.iter().filter(|it| it.passed() && it.fate != StepFate::Needless).flat_map(|it| &it.step.needs) {
        needs.extend((!needs.contains(need)).then(|| need.clone()));
    }
    // Tests come before lints, which would stop a wrong version of a change before any test had seen it. But what
    // follows tests that fail, or that find nothing to run, never runs.
    let mut gate: Vec<_> = of(StepFate::Gate).collect();
    gate.sort_by_key(|it| it.run.exit_code != Some(0));
    let has_tests = gate.iter().any(|it| it.step.kind == Kind::Test);
    Settings {
        setup: chain(commands(StepFate::SetUp).chain(needs)),
        fix: chain(commands(StepFate::Formatter)),
        accept_failing: gate.iter().any(|it| it.run.only_known_failures).then_some(true),
        verify: chain(gate.into_iter().map(|it| it.step.command.clone())).filter(|_| has_tests),
        final_verify: chain(commands(StepFate::FinalGate)),
        ..Settings::default()
    }
}
