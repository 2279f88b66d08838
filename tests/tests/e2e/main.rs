//! The real binary on real repositories. Tests marked `ignore` need what `.ci/run` installs.
#![cfg(unix)]

mod bad_input;
mod completion;
mod drivers;
mod event_streams;
mod fence;
mod git;
mod night;
mod real_agents;
mod recovery;
mod remote;
mod schema;
mod snapshot;
mod supervision;

use autoloop_tests::project::Project;

const PROGRAM: &str = env!("CARGO_BIN_EXE_autoloop-under-test");

fn project() -> Project {
    Project::new(PROGRAM)
}
