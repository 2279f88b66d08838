//! `report`: how far a run got.

use clap::{Args, ValueEnum};

use crate::error::{Exit, Result};
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct ReportArgs {
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
}

pub(crate) fn report(branch: Option<&str>, args: &ReportArgs) -> Result {
    let checkout = select::checkout()?;
    let report = checkout.report(&select::to_read(&checkout, branch)?)?;
    match args.format {
        Format::Text => terminal::print(&report.to_text()),
        Format::Markdown => terminal::print(&report.to_markdown()),
        Format::Json => terminal::print_json(&report),
    }
    Ok(Exit::Done)
}
