//! Any agent that speaks version 1 of the Agent Client Protocol: JSON-RPC on its standard input and output.
//!
//! Messages are read as loose JSON, so that one with a field or a kind from a later version still counts.

mod client;
mod permission;
mod probe;
mod turn;
mod updates;

use std::process::Command;

use client::Client;
use permission::Permissions;
pub(crate) use probe::LoginProbe;
pub(super) use updates::acts;

use super::command;
use super::profile::Native;
use super::protocol::{Context, Invocation};
use crate::process::{Input, StopSignal};

/// How the agent learns which model is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Model {
    /// Its arguments say so.
    IsChosen,
    /// Through the protocol, if it offers a choice.
    ToBeAsked,
}

/// For the user's own command.
pub(super) fn of_command(context: &Context<'_>) -> Invocation {
    invocation(command::shell(context.job), None, Model::ToBeAsked, context)
}

pub(super) fn invocation(
    command: Command,
    cli: Option<&'static Native>,
    model: Model,
    context: &Context<'_>,
) -> Invocation {
    let (to_agent, input) = Input::channel();
    let model = context.job.model.clone().filter(|_| model == Model::ToBeAsked);
    let reader = Box::new(Client::start(to_agent, cli, model, Permissions::of(context), context));
    Invocation { command, input, stop_signal: StopSignal::Terminate, reader }
}
