//! Running a run's agents, commands and services in its worktree: the engine's ports.

mod additions;
mod asking;
mod blame;
mod checkout_use;
mod clues;
mod commands;
mod differences;
mod failure_log;
mod launch;
mod login;
mod own_places;
mod pictures;
mod ports;
mod reports;
mod secrets;
mod services;
mod session;
mod shared;
mod threads;
mod tracing;

use autoloop_core::ports::{Agent, Repository, Site, Sited};
use autoloop_core::{Engine, EngineError};
pub use commands::measure_unfenced;
pub use login::{check_login, check_login_for};
pub(crate) use pictures::browser;
pub use ports::Workplace;
use threads::Threads;

use crate::host::clock::SystemClock;

/// An engine that runs real agents and commands in the repository's worktrees, on the machine's clock.
///
/// It sends the notifications that the run's grants ask for, and notes any that fail in
/// `notifications.log` among the transcripts.
pub fn engine(repository: impl Repository + Sited + 'static) -> Result<Engine, EngineError> {
    let workplace = Workplace::new(repository.site()?);
    let threads = Threads::new(workplace.clone(), |workplace| Box::new(workplace.clone()));
    Ok(assemble(repository, workplace, threads))
}

/// The same with an agent of your own, which `agent` makes for each session.
///
/// It is called on that session's thread, and several may be at work at once. The agent has to edit the files under
/// [`Site::worktree`].
pub fn engine_with<A: Agent + 'static>(
    repository: impl Repository + Sited + 'static,
    agent: impl Fn(&Site) -> A + Send + Sync + 'static,
) -> Result<Engine, EngineError> {
    let workplace = Workplace::new(repository.site()?);
    let threads = Threads::new(workplace.clone(), move |workplace| Box::new(agent(&workplace.site())));
    Ok(assemble(repository, workplace, threads))
}

fn assemble(repository: impl Repository + 'static, workplace: Workplace, threads: Threads) -> Engine {
    let notifier = workplace.notifier();
    Engine::new(repository, workplace.clone(), workplace, SystemClock).with_workers(threads).with_observer(notifier)
}
