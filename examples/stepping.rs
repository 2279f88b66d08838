//! One iteration at a time, and a stop from another thread: `stepping LIST AGENT_COMMAND`.
//!
//! A line on standard input stops the agent at once. The agent has full access.

use std::fs::File;

use autoloop_core::state::{Posture, Runner};
use autoloop_core::{Grants, Halt, Input, Step, import};
use autoloop_git::{Checkout, Preparation};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let list = Input::read(File::open(args.next().ok_or("give a list of tasks")?)?)?;
    let mut work = import::read(&list.text)?.state;
    (work.runner, work.settings.command) = (Some(Runner::Command), args.next());
    work.permission_mode = Some(Posture::UnattendedFullAccess);
    let mut grants = Grants::default();
    grants.full_access = true;

    let checkout = Checkout::discover(".")?;
    let mut engine = checkout.start_or_continue(work, &Preparation::default(), &grants, autoloop_runner::engine)?;

    let handle = engine.halt_handle();
    std::thread::spawn(move || std::io::stdin().lines().next().map(|_| handle.halt(Halt::CancelNow)));

    loop {
        match engine.step()? {
            Step::Iterated => println!("iteration {} is on the branch", engine.state()?.iteration),
            Step::Continued => {}
            // `step` never sleeps, so a harness is free to do something else meanwhile.
            Step::Waiting { .. } => std::thread::sleep(std::time::Duration::from_secs(1)),
            last => {
                println!("{last:?}");
                return Ok(());
            }
        }
    }
}
