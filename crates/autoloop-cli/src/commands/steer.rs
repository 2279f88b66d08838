//! `pause`, `resume` and `cancel`: requests to a run, whether or not an engine is driving it.

use std::time::Duration;

use autoloop_core::Phase;
use autoloop_core::launch::Options;
use autoloop_core::ports::Request;
use autoloop_git::{Checkout, Run};
use clap::Args;

use crate::error::{Exit, Result};
use crate::local::job;
use crate::select;
use crate::terminal::{self, Progress};

/// Long enough for an engine to end its agent, even one that has to be killed.
const STOP_PATIENCE: Duration = Duration::from_secs(15);
/// Long enough for an engine that is waiting to notice a request.
const NOTICE_PATIENCE: Duration = Duration::from_millis(600);

#[derive(Args)]
pub(crate) struct CancelArgs {
    /// Stop the iteration in flight at once; its edits are kept
    #[arg(long)]
    now: bool,
}

#[derive(Args)]
pub(crate) struct ResumeArgs {
    /// A new deadline: 7am, 07:00, 8h or an RFC 3339 time
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// A new cap on iterations, counting those already spent
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max: Option<u32>,
    /// A new budget in US dollars, counting what is already spent
    #[arg(long, value_name = "USD")]
    budget_usd: Option<f64>,
    /// A new budget in tokens, counting those already used
    #[arg(long, value_name = "N")]
    budget_tokens: Option<u64>,
}

pub(crate) fn cancel(branch: Option<&str>, args: &CancelArgs) -> Result {
    let checkout = select::checkout()?;
    if branch.is_none() && crate::local::trigger::disarm(&checkout)? {
        terminal::print("The armed run will not start.");
        if select::all(&checkout)?.iter().all(|run| run.presence.phase == Phase::Ended) {
            return Ok(Exit::Done);
        }
    }
    let (request, patience) =
        if args.now { (Request::CancelNow, STOP_PATIENCE) } else { (Request::Cancel, NOTICE_PATIENCE) };
    ask(branch, &request, patience, ["has ended; see `autoloop report`", "will end after the iteration in flight"])
}

pub(crate) fn pause(branch: Option<&str>) -> Result {
    ask(
        branch,
        &Request::Pause,
        NOTICE_PATIENCE,
        ["is paused; `autoloop resume` carries it on", "will pause after the iteration in flight"],
    )
}

fn ask(branch: Option<&str>, request: &Request, patience: Duration, [done, pending]: [&str; 2]) -> Result {
    let checkout = select::checkout()?;
    let run = select::to_steer(&checkout, branch)?;
    let outcome = match run.presence.phase {
        Phase::Ended => "has already ended",
        _ if deliver(&checkout, &run, request, patience)? => done,
        _ => pending,
    };
    terminal::print(&format!("{} {outcome}.", run.state.branch));
    Ok(Exit::Done)
}

pub(crate) fn resume(branch: Option<&str>, args: ResumeArgs) -> Result {
    let checkout = select::checkout()?;
    let run = select::to_steer(&checkout, branch)?;
    let ResumeArgs { until, max, budget_usd, budget_tokens } = args;
    let options = Options { until, max, budget_usd, budget_tokens, ..Options::default() };
    let amendment = autoloop_core::launch::amendment_to_resume(&run.state, &options, &jiff::ZonedDateTime::now())?;

    let (branch, files) = (&run.state.branch, checkout.files(&run.state.branch));
    deliver(&checkout, &run, &Request::Resume(Box::new(amendment)), NOTICE_PATIENCE)?;
    let how = if files.is_locked() {
        "is going on".to_owned()
    } else if let Some(driver) = job::carry_on(&checkout, &run, None)? {
        format!("is going on under the {driver} driver")
    } else {
        "is ready; `autoloop run`, `start` or `tick` carries it on".to_owned()
    };
    terminal::print(&format!("{branch} {how}."));
    Ok(Exit::Done)
}

/// Posts a request, and carries it out here if no engine will. Returns whether it is done.
fn deliver(checkout: &Checkout, run: &Run, request: &Request, patience: Duration) -> Result<bool> {
    let open = |repository| Ok(autoloop_runner::engine(repository)?.with_observer(Progress::new()));
    Ok(checkout.deliver(&run.state.branch, request, patience, open)?)
}
