//! `eval`: a run's items as cases, by which a model, a prompt or a file of instructions can be judged.

mod add;
mod run;

use autoloop_core::eval::{Book, Case, Scoreboard};
use autoloop_core::state::ItemId;
use autoloop_core::text::one_line;
use clap::Subcommand;
use serde_json::json;

use crate::error::{Error, Exit, Result};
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
        EvalCommand::List { json } => list(&checkout.eval_book()?, json),
        EvalCommand::Remove { id } => {
            let mut eval = checkout.eval()?;
            let id = known(eval.book(), &id.into())?.id.clone();
            eval.remove(&id)?;
            terminal::print(&format!("Removed the case {id}."));
        }
    }
    Ok(Exit::Done)
}

const NO_CASES: &str = "there is no case yet; `autoloop eval add ID` keeps an item of a run as one";

fn known<'a>(book: &'a Book, id: &ItemId) -> Result<&'a Case> {
    book.case(id).ok_or_else(|| Error::Refused(format!("there is no case `{id}`; `autoloop eval list` lists them")))
}

fn list(book: &Book, is_json: bool) {
    let boards: Vec<_> = book.rounds.iter().map(|round| Scoreboard::new(round, &[])).collect();
    let latest = |case: &Case| boards.iter().rev().find_map(|board| board.result_of(&case.id));
    if is_json {
        let row = |case: &Case| json!({"id": case.id, "title": case.title(), "run": case.run, "base": case.base, "hidden_tests": case.hidden, "latest": latest(case)});
        return terminal::print_json(&json!({"cases": Vec::from_iter(book.cases.iter().map(row))}));
    }
    if book.cases.is_empty() {
        terminal::print(&format!("Nothing to list: {NO_CASES}."));
    }
    for case in &book.cases {
        let hidden = case.hidden.as_ref().map(|it| format!(", with the tests of {}", it.commit)).unwrap_or_default();
        let result = latest(case).unwrap_or_else(|| "not played".to_owned());
        let about = format!("{}: {} (from {}{hidden})", case.id, case.title(), case.run);
        terminal::print(&format!("  {result:<12}{}", one_line(&about, 400)));
    }
}
