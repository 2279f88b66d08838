//! A whole night, in the current repository: `minimal TASK GATE [AGENT_COMMAND]`.
//!
//! The agent is fenced, and `autoloop.toml` gives the other settings. After a kill, the same arguments carry the run on.

use autoloop_core::Grants;
use autoloop_core::state::{Runner, State};
use autoloop_git::{Checkout, Preparation};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let mut work = State::for_task(&args.next().ok_or("give a task")?);
    (work.settings.verify, work.settings.command) = (args.next(), args.next());
    work.settings.until = Some("7am".into());
    work.runner = Some(match work.settings.command {
        Some(_) => Runner::Command,
        None => autoloop_runner::installed_runner()?,
    });

    let (checkout, mut how, grants) = (Checkout::discover(".")?, Preparation::default(), Grants::default());
    how.use_config = true;
    let mut engine = checkout.start_or_continue(work, &how, &grants, autoloop_runner::engine)?;
    engine.run()?;

    let run = checkout.find_run(&engine.state()?.branch)?;
    print!("{}", checkout.report(&run)?.to_text());
    Ok(())
}
