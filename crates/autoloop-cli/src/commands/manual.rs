//! `completions` and `man`.

use camino::Utf8PathBuf;
use clap::{Args, Command};

use crate::error::{Error, Exit, Result};
use crate::terminal;

#[derive(Args)]
pub(crate) struct CompletionsArgs {
    /// The shell
    shell: clap_complete::Shell,
}

#[derive(Args)]
pub(crate) struct ManArgs {
    /// Write a page for every command into this folder
    #[arg(long, value_name = "FOLDER")]
    out: Option<Utf8PathBuf>,
}

pub(crate) fn completions(mut cli: Command, args: &CompletionsArgs) -> Result {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "autoloop", &mut script);
    terminal::print(&String::from_utf8_lossy(&script));
    Ok(Exit::Done)
}

pub(crate) fn man(cli: Command, args: &ManArgs) -> Result {
    match &args.out {
        Some(folder) => std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(cli, folder))
            .map_err(|error| Error::file(folder, error))?,
        None => {
            let mut page = Vec::new();
            clap_mangen::Man::new(cli).render(&mut page).map_err(|error| Error::file("the man page", error))?;
            terminal::print(&String::from_utf8_lossy(&page));
        }
    }
    Ok(Exit::Done)
}
