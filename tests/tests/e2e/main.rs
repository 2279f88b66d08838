//! The real binary on real repositories. Tests marked `ignore` need what `.ci/run` installs.
#![cfg(unix)]

mod accepting;
mod acp;
mod additions;
mod any_repository;
mod bad_input;
mod board;
mod carrying_on;
mod completion;
mod config;
mod consent;
mod decisions;
mod disk;
mod drivers;
mod eval;
mod evening;
mod event_streams;
mod events;
mod failures;
mod fence;
mod findings;
mod formats;
mod gates;
mod gc;
mod git;
mod hidden;
mod hooks;
mod imports;
mod init;
mod interrupting;
mod keeping;
mod kubernetes;
mod labels;
mod lanes;
mod links;
mod lists;
mod looking;
mod memory;
mod morning;
mod mutants;
mod needs;
mod network;
mod new_project;
mod night;
mod notifications;
mod numbers;
mod other_agents;
mod own_environment;
mod plugin;
mod posture;
mod publishing;
mod pull_requests;
mod pull_requests_elsewhere;
mod real_agents;
mod recovery;
mod redaction;
mod reference;
mod refusals;
mod registries;
mod released;
mod remote;
mod rework;
mod routines;
mod schema;
mod services;
mod shortcuts;
mod showing;
mod six_items;
mod snapshot;
mod stacks;
mod steering;
mod supervision;
mod temp_folder;
mod toolchains;
mod tutorial;
mod upgrade;
mod watch;

use autoloop_tests::project::Project;

const PROGRAM: &str = env!("CARGO_BIN_EXE_autoloop-under-test");

fn project() -> Project {
    Project::new(PROGRAM)
}
