//! `schema`: the published JSON Schemas.

use autoloop_core::schema;
use clap::{Args, ValueEnum};

use crate::error::{Exit, Result};
use crate::terminal;

#[derive(Args)]
pub(crate) struct SchemaArgs {
    /// Which schema
    #[arg(value_enum, default_value_t)]
    name: Name,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Name {
    /// STATE.json
    #[default]
    State,
    /// The report that an agent gives at the end of an iteration
    #[value(alias = "agent-report")]
    Report,
    /// The registry of routines
    #[value(alias = "routine", alias = "registry")]
    Routines,
}

pub(crate) fn schema(args: &SchemaArgs) -> Result {
    terminal::print_json(&match args.name {
        Name::State => schema::state(),
        Name::Report => schema::agent_report(),
        Name::Routines => schema::routines(),
    });
    Ok(Exit::Done)
}
