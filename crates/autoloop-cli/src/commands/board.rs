//! `board`: every run on this machine, in a browser.

use autoloop_board::Board;
use autoloop_core::HaltHandle;
use autoloop_runner::scheduler::Driver;
use clap::Args;

use crate::error::{Exit, Result};
use crate::local::job;
use crate::select;
use crate::terminal::{self, Signals};

#[derive(Args)]
pub(crate) struct BoardArgs {
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address, and start no browser
    #[arg(long)]
    no_open: bool,
}

pub(crate) fn board(args: &BoardArgs) -> Result {
    let mut board = Board::bind(args.port.unwrap_or(0))?.with_starter(|checkout, run| {
        job::carry_on(checkout, run, Some(Driver::Detached)).map_err(|error| error.to_string())?;
        Ok("the run is going on, and does not need the board to stay open".to_owned())
    });
    if let Ok(here) = select::checkout() {
        board = board.with_checkout(&here);
    }
    let halt = HaltHandle::default();
    Signals::install(halt.clone());
    terminal::print(&board.address());
    terminal::say(
        "Whoever has that address can accept work and push it, so keep it to yourself. Ctrl-C ends the board, and no run.",
    );
    if !args.no_open && !board.write_opener().is_ok_and(|page| open::that_detached(page).is_ok()) {
        terminal::say("No browser could be started, so open the address yourself.");
    }
    board.serve(&halt)?;
    Ok(Exit::Done)
}
