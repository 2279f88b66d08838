//! `doctor`: what would kill the night, found now.

use autoloop_core::checkup::{Finding, Level};
use autoloop_core::launch::{Caller, Options};
use autoloop_core::state::{Posture, State};
use autoloop_core::{LaunchError, text};
use autoloop_git::GitError;
use autoloop_runner::NotReady;
use autoloop_runner::scheduler::Driver;
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::launch::{self, Launch};
use crate::work::WorkArgs;
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct DoctorArgs {
    #[command(flatten)]
    work: WorkArgs,
    /// The driver that `start` will be given
    #[arg(long, value_name = "NAME")]
    driver: Option<Driver>,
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
    let launch = match Launch::unchecked(checkout.clone(), None, &args.work, &flags, Caller::Person) {
        Ok(launch) if launch.plan.is_new() => launch,
        Err(error) if !has_nothing_new(&error) => return Err(error),
        _ => Launch::supposing(checkout, State::for_task("doctor"), &flags)?,
    };
    let (plan, root) = (&launch.plan, launch.checkout.root().as_ref());
    let mut findings = autoloop_runner::checkup_with_driver(&plan.state, &plan.grants, root, args.driver);
    findings.extend(launch.checkout.checkup(&plan.state.branch, &plan.grants)?);
    findings.extend(uncommitted(&launch, args.options.allow_dirty || launch.checkout.config()?.options.allow_dirty)?);
    if !args.quick {
        findings.extend(baseline(&launch)?);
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

/// Whether the arguments only fail to give a new run, which leaves the machine worth a look.
fn has_nothing_new(error: &Error) -> bool {
    error.is_lack_of_work() || matches!(error, Error::Launch(LaunchError::Several(_) | LaunchError::OnRemote(_)))
}

fn uncommitted(launch: &Launch, allow_dirty: bool) -> Result<Vec<Finding>> {
    let changed = launch.checkout.local_changes()?.tracked;
    Ok(if changed.is_empty() || allow_dirty {
        launch.plan.warnings.iter().map(|warning| Finding::new("checkout", Level::Warning, warning)).collect()
    } else {
        vec![Finding::new("checkout", Level::Problem, Error::from(GitError::Dirty(changed)))]
    })
}

fn baseline(launch: &Launch) -> Result<Vec<Finding>> {
    let Some(parent) = launch.plan.parent() else { return Ok(Vec::new()) };
    if launch.plan.state.posture() == Posture::UnattendedFullAccess && !launch.plan.grants.full_access {
        return Ok(vec![Finding::new("sandbox", Level::Problem, NotReady::NoConsent.with_option())]);
    }
    let (checkout, plan) = (&launch.checkout, &launch.plan);
    let mut findings = launch::rehearsal_engine(checkout, &plan.grants)?.checkup(&plan.state, parent)?;
    checkout.offer_spare(&plan.state, parent, &plan.grants);
    if findings.iter().any(|finding| finding.level == Level::Problem && ["set-up", "gate"].contains(&finding.topic)) {
        let causes = checkout.suspects(plan)?.into_iter().map(|suspect| Finding::new("gate", Level::Warning, suspect));
        findings.extend(causes);
    }
    Ok(findings)
}
