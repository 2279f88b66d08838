//! `eval add`.

use autoloop_core::eval::Case;
use autoloop_core::state::GateHealth;
use autoloop_core::text::{self, one_line};
use autoloop_git::{Checkout, Eval, Run};
use clap::Args;

use crate::error::{Error, Result};
use crate::{launch, select, terminal};

#[derive(Args)]
pub(crate) struct AddArgs {
    /// The item
    id: String,
    /// The commit in which you did the work yourself; its tests become the case's hidden check
    #[arg(long, value_name = "COMMIT")]
    tests_from: Option<String>,
    /// The case's name [default: the item's id]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Take the commands of a run from another machine without asking
    #[arg(long, short)]
    yes: bool,
}

pub(super) fn add(checkout: &Checkout, branch: Option<&str>, args: AddArgs) -> Result<()> {
    let (run, mut eval) = (select::to_read(checkout, branch)?, checkout.eval()?);
    let mut case = eval.case_of(&run, &args.id.into(), args.tests_from.as_deref())?;
    if let Some(name) = args.name.map(Into::into).filter(|name| *name != case.id) {
        if eval.book().case(&name).is_some() {
            return Err(Error::Refused(format!("there is a case `{name}` already; remove it, or choose another name")));
        }
        case.id = name;
    }
    if checkout.files(&run.state.branch).grants().is_none() && !args.yes {
        launch::agree_to_commands(&case.work, "pass --yes to let `autoloop eval` run them here")?;
    }
    try_hidden_tests(&eval, &run, &case)?;
    let (id, title) = (case.id.clone(), one_line(case.title(), 200));
    let judge = match (&case.hidden, case.work.queue.iter().any(|item| item.check.is_some())) {
        (Some(hidden), _) => format!("Its hidden check is {}.", one_line(&text::some_of(&hidden.paths, 5), 400)),
        (None, true) => "Its gate and its check judge it.".to_owned(),
        (None, false) => {
            "Only its gate judges it, so any change that breaks no test passes; see --tests-from.".to_owned()
        }
    };
    let base = case.base.clone();
    eval.add(case)?;
    terminal::print(&format!("Kept the case {id}, on {base}: {title}\n{judge} `autoloop eval run` plays it."));
    Ok(())
}

/// Tests that pass before the work would show nothing.
fn try_hidden_tests(eval: &Eval, run: &Run, case: &Case) -> Result<()> {
    if case.hidden.is_some() {
        terminal::say("Trying the hidden tests without the work, where they should fail.");
    }
    match eval.try_hidden_tests(run, case, launch::attended)? {
        Some(GateHealth::Absent) => Err(Error::Refused("the run had no gate, so nothing would run those tests".into())),
        Some(GateHealth::Green) => Err(Error::Refused(
            "the gate passes with those tests before any work, so they would show nothing; name another commit".into(),
        )),
        _ => Ok(()),
    }
}
