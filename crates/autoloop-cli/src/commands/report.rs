//! `report`: how far a run got.

use clap::{Args, ValueEnum};

use crate::error::{Error, Exit, Result};
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct ReportArgs {
    /// How to print it
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Open the HTML page in your browser
    #[arg(long)]
    open: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    #[value(alias = "md")]
    Markdown,
    Json,
    Html,
}

pub(crate) fn report(branch: Option<&str>, args: &ReportArgs) -> Result {
    let checkout = select::checkout()?;
    let run = select::to_read(&checkout, branch)?;
    match (args.format, args.open) {
        (None | Some(Format::Html), true) => {
            let file = tempfile::Builder::new()
                .prefix("autoloop-report-")
                .suffix(".html")
                .tempfile()
                .and_then(|file| Ok(file.keep()?.1));
            let path = file.map_err(|error| Error::file("the temporary folder", error))?;
            std::fs::write(&path, checkout.report_page(&run)?).map_err(|error| Error::file(path.display(), error))?;
            terminal::print(&path.to_string_lossy());
            open::that_detached(&path)
                .map_err(|_| Error::Refused("no browser could be started; open that file yourself".into()))?;
        }
        (_, true) => return Err(Error::Usage("--open shows the HTML page; leave out --format".into())),
        (None | Some(Format::Text), _) => terminal::print(&checkout.report(&run)?.to_text()),
        (Some(Format::Markdown), _) => terminal::print(&checkout.report(&run)?.to_markdown()),
        (Some(Format::Json), _) => terminal::print_json(&checkout.report(&run)?),
        (Some(Format::Html), _) => terminal::print(&checkout.report_page(&run)?),
    }
    Ok(Exit::Done)
}
