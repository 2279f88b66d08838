//! `doctor`: what would kill the night, found now.

use std::time::Instant;

use autoloop_core::ports::Push;
use autoloop_core::state::{GateHealth, Posture, State};
use autoloop_core::{EngineError, text};
use autoloop_git::{Checkout, GitError};
use autoloop_runner::{Finding, Level, NotReady};
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::launch::{self, Plan, Resting, WorkArgs};
use crate::options::Options;
use crate::{select, terminal};

const LOW_DISK: u64 = 2_000_000_000;
const FULL_DISK: u64 = 100_000_000;

#[derive(Args)]
pub(crate) struct DoctorArgs {
    #[command(flatten)]
    work: WorkArgs,
    /// Leave out set-up and gate
    #[arg(long)]
    quick: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn doctor(args: &DoctorArgs) -> Result {
    let checkout = select::checkout()?;
    let flags = Options { allow_dirty: true, ..args.options.clone() };
    let plan = match Plan::unchecked(checkout.clone(), None, &args.work, &flags, Resting::Resume) {
        Ok(plan) if plan.is_new() => plan,
        Ok(_) | Err(Error::NoWork(_) | Error::Refused(_) | Error::Spent { .. }) => {
            Plan::supposing(checkout, State::for_task("doctor"), &flags)?
        }
        Err(error) => return Err(error),
    };
    let mut findings = autoloop_runner::checkup(&plan.state, &plan.grants, plan.checkout.root().as_ref(), true);
    if plan.state.runner.is_none() {
        findings[0] = Finding::new("agent", Level::Problem, NotReady::NoAgent);
    }
    findings.extend(repository(&plan, args.options.allow_dirty || Options::configured(&plan.checkout)?.allow_dirty)?);
    if !args.quick {
        findings.extend(baseline(&plan)?);
    }
    if args.json {
        terminal::print_json(&findings);
    } else {
        let row = |finding: &Finding| {
            let level = match finding.level {
                Level::Ok => "ok",
                Level::Warning => "warning",
                _ => "PROBLEM",
            };
            format!(
                "{level:<8}{:<12} {}\n",
                finding.topic,
                finding.message.trim_end().replace('\n', &format!("\n{:21}| ", ""))
            )
        };
        terminal::print(&text::plain(&findings.iter().map(row).collect::<String>()));
    }
    Ok(if findings.iter().any(|finding| finding.level == Level::Problem) { Exit::Error } else { Exit::Done })
}

pub(crate) fn disk(checkout: &Checkout) -> Finding {
    let Ok(free) = checkout.free_space() else { return Finding::of("disk", checkout.free_space()) };
    let room = format!("{:.1} GB free", free as f64 / 1e9);
    let level = match free {
        LOW_DISK.. => return Finding::new("disk", Level::Ok, room),
        FULL_DISK.. => Level::Warning,
        _ => Level::Problem,
    };
    Finding::new("disk", level, format!("the disk has only {room}; `autoloop clean` removes old worktrees"))
}

fn repository(plan: &Plan, allow_dirty: bool) -> Result<Vec<Finding>> {
    let (checkout, changes) = (&plan.checkout, plan.checkout.local_changes()?);
    let mut all = vec![disk(checkout)];
    if !changes.tracked.is_empty() && !allow_dirty {
        all.push(Finding::new("checkout", Level::Problem, GitError::Dirty(changes.tracked)));
    } else {
        all.extend(plan.warnings.iter().map(|warning| Finding::new("checkout", Level::Warning, warning)));
    }
    all.push(match plan.lacking_files()? {
        lacking if lacking.is_empty() => Finding::new("ignored", Level::Ok, "the worktree will lack no ignored file"),
        lacking => Finding::new(
            "ignored",
            Level::Warning,
            format!(
                "the worktree will lack {}; if the work needs them, use --setup or --copy",
                text::some_of(&lacking, 10)
            ),
        ),
    });
    all.push(match checkout.check_grants(&plan.grants) {
        Err(error @ GitError::Copy { .. }) => Finding::new("ignored", Level::Problem, error),
        result => Finding::of("signing", result.map(|()| "commits need no prompt")),
    });
    all.push(match plan.grants.remote.as_ref().map(|remote| (remote, checkout.try_push(remote, &plan.state.branch))) {
        None => Finding::new("push", Level::Ok, "the branch stays on this machine"),
        Some((remote, Ok(Push::Failed(why)))) => Finding::of(
            "push",
            Err::<&str, _>(format!(
                "{remote} cannot be pushed to ({why}); give git a login that needs no prompt, or pass --no-push"
            )),
        ),
        Some((remote, result)) => Finding::of("push", result.map(|_| format!("{remote} takes a push with no prompt"))),
    });
    Ok(all)
}

fn baseline(plan: &Plan) -> Result<Vec<Finding>> {
    let problem = |topic, message: &dyn ToString| Ok(vec![Finding::new(topic, Level::Problem, message.to_string())]);
    let Some(parent) = plan.parent() else { return Ok(Vec::new()) };
    if plan.state.posture() == Posture::UnattendedFullAccess && !plan.grants.full_access {
        return problem("sandbox", &NotReady::NoConsent);
    }
    let started = Instant::now();
    let baseline = match launch::scratch_engine(&plan.checkout, &plan.grants)?.baseline(&plan.state, parent) {
        Err(error @ EngineError::Halted) => return Err(error.into()),
        Err(error @ EngineError::SetUp(_)) => return problem("set-up", &error),
        Err(error) => return problem("gate", &error),
        Ok(baseline) => baseline,
    };
    let Some(gate) = baseline.gate else {
        return Ok(vec![Finding::new(
            "gate",
            Level::Warning,
            "there is none, so all would be the agent's word; give one with --verify",
        )]);
    };
    let (took, command) = (gate.millis as f64 / 1e3, text::one_line(&gate.command, 200));
    let seen = format!("`{command}` {} in {took:.1}s, in a fresh worktree", gate.summary());
    let lines: Vec<_> = gate.output.lines().collect();
    let (level, message) = match baseline.health {
        GateHealth::Red => (
            Level::Problem,
            format!(
                "{seen}; mend it, or the night goes to that first\n{}",
                lines[lines.len().saturating_sub(12)..].join("\n")
            ),
        ),
        GateHealth::Empty => {
            (Level::Warning, format!("{seen}; it finds no tests, so the first change has to bring one"))
        }
        _ if baseline.was_flaky => (Level::Warning, format!("{seen}, but only on a second try; mend the flaky test")),
        _ if gate.tests.is_none() => {
            (Level::Warning, format!("{seen}; it shows no count of tests, so the ratchet is off; see --junit"))
        }
        _ => (Level::Ok, seen),
    };
    let set_up = plan.state.settings.set_up().map(|setup| {
        format!("`{}` and the worktree took {:.1}s", text::one_line(setup, 200), started.elapsed().as_secs_f64() - took)
    });
    Ok(set_up
        .map(|set_up| Finding::new("set-up", Level::Ok, set_up))
        .into_iter()
        .chain([Finding::new("gate", level, message)])
        .collect())
}
