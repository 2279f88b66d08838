//! `eval`: a run's items as cases, by which a model, a prompt or a file of instructions can be judged.

mod add;
mod cases;
mod run;

use clap::Subcommand;

use crate::error::{Exit, Result};
use crate::{select, terminal};

#[derive(Subcommand)]
pub(crate) enum EvalCommand {
    /// Keep an item of a run as a case: its base commit, its text, its gate and its check
    Add(add::AddArgs),
    /// List the cases, each with its latest result
    List {
        /// Print an object with `cases`
        #[arg(long)]
        json: bool,
    },
    /// Play the cases, and compare with the previous result; takes the options of `run`
    Run(Box<run::RunArgs>),
    /// Forget a case and its results
    Remove {
        /// The case
        id: String,
    },
}

pub(crate) fn eval(branch: Option<&str>, command: EvalCommand) -> Result {
    let checkout = select::checkout()?;
    match command {
        EvalCommand::Add(args) => add::add(&checkout, branch, args)?,
        EvalCommand::Run(args) => return run::run(&checkout, *args),
        EvalCommand::List { json } => cases::list(&checkout.eval_book()?, json),
        EvalCommand::Remove { id } => {
            let id = autoloop_core::state::ItemId::from(id);
            checkout.eval()?.remove(&id)?;
            terminal::print(&format!("Removed the case {id}."));
        }
    }
    Ok(Exit::Done)
}
