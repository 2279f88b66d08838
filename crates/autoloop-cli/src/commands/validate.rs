//! `validate`: STATE.json files against the schema.

use autoloop_core::state::{self, Strictness};
use autoloop_core::text;
use camino::Utf8PathBuf;
use clap::Args;

use crate::error::{Exit, Result};
use crate::terminal::{self, input};

#[derive(Args)]
pub(crate) struct ValidateArgs {
    /// The files; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<Utf8PathBuf>,
    /// Also find duplicate ids, a `current` or a dependency that is not in the queue, and cycles
    #[arg(long)]
    strict: bool,
}

pub(crate) fn validate(args: &ValidateArgs) -> Result {
    let strictness = if args.strict { Strictness::Strict } else { Strictness::Schema };
    let mut exit = Exit::Done;
    for file in &args.files {
        let text = input::read_state(file);
        let problems: Vec<_> = match &text {
            Ok(json) => state::validate(json, strictness).iter().map(|problem| format!("{file}: {problem}")).collect(),
            Err(error) => vec![error.to_string()],
        };
        let lines = if problems.is_empty() { format!("{file}: valid") } else { problems.join("\n") };
        terminal::print(&text::plain(&lines));
        if !problems.is_empty()
            && text.is_ok_and(|text| autoloop_core::import::read(&text).is_ok_and(|wild| wild.state.check().is_ok()))
        {
            terminal::print(&text::plain(&format!(
                "{file}: `autoloop import {file}` reads it as it is, and with --write makes a valid one"
            )));
        }
        exit = if problems.is_empty() { exit } else { Exit::Error };
    }
    Ok(exit)
}
