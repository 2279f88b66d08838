//! `doctor`: what would kill the night, found now.

use autoloop_core::checkup::{Finding, Level};
use autoloop_core::state::{Posture, State};
use autoloop_core::text;
use autoloop_git::GitError;
use autoloop_runner::NotReady;
use autoloop_runner::scheduler::Driver;
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::launch::{self, Plan, Resting, WorkArgs};
use crate::options::Options;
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
    let plan = match Plan::unchecked(checkout.clone(), None, &args.work, &flags, Resting::Resume) {
        Ok(plan) if plan.is_new() => plan,
        Ok(_) | Err(Error::NoWork(_) | Error::Refused(_) | Error::Spent { .. }) => {
            Plan::supposing(checkout, State::for_task("doctor"), &flags)?
        }
        Err(error) => return Err(error),
    };
    let mut findings = autoloop_runner::checkup(&plan.state, &plan.grants, plan.checkout.root());
    if plan.state.runner.is_none() {
        findings[0] = Finding::new("agent", Level::Problem, NotReady::NoAgent);
    }
    if let Some(driver) = args.driver {
        let named = Finding::of("driver", driver.check().map(|()| format!("{driver}. {}", driver.survives())));
        findings.iter_mut().filter(|finding| finding.topic == "driver").for_each(|finding| finding.clone_from(&named));
    }
    findings.extend(plan.checkout.checkup(&plan.state.branch, &plan.grants)?);
    findings.extend(uncommitted(&plan, args.options.allow_dirty || Options::configured(&plan.checkout)?.allow_dirty)?);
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

fn uncommitted(plan: &Plan, allow_dirty: bool) -> Result<Vec<Finding>> {
    let changed = plan.checkout.local_changes()?.tracked;
    Ok(if changed.is_empty() || allow_dirty {
        plan.warnings.iter().map(|warning| Finding::new("checkout", Level::Warning, warning)).collect()
    } else {
        vec![Finding::new("checkout", Level::Problem, GitError::Dirty(changed))]
    })
}

fn baseline(plan: &Plan) -> Result<Vec<Finding>> {
    let Some(parent) = plan.parent() else { return Ok(Vec::new()) };
    if plan.state.posture() == Posture::UnattendedFullAccess && !plan.grants.full_access {
        return Ok(vec![Finding::new("sandbox", Level::Problem, NotReady::NoConsent)]);
    }
    Ok(launch::scratch_engine(&plan.checkout, &plan.grants)?.checkup(&plan.state, parent)?)
}
