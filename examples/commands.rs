//! The commands around a run, as library calls in the current repository.
//!
//! Give it one of `init`, `status`, `log`, `diff`, `accept`, `pr`, or `eval ITEM AGENT`.

use std::error::Error;

use autoloop_core::HaltHandle;
use autoloop_core::eval::Scoreboard;
use autoloop_core::launch::Options;
use autoloop_core::state::ItemId;
use autoloop_git::{Checkout, Gates, Run, Selection};
use autoloop_runner::{engine, forge};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let (checkout, args) = (Checkout::discover(".")?, Vec::from_iter(std::env::args().skip(1)));
    match Vec::from_iter(args.iter().map(String::as_str))[..] {
        ["init"] => init(&checkout)?,
        ["status"] => status(&checkout, &latest(&checkout)?)?,
        ["log"] => log(&checkout, &latest(&checkout)?)?,
        ["diff"] => print!("{}", checkout.diff(&latest(&checkout)?, &[], false)?),
        ["accept"] => accept(&checkout, &latest(&checkout)?)?,
        ["pr"] => pr(&checkout, &latest(&checkout)?)?,
        ["eval", item, agent] => eval(&checkout, &latest(&checkout)?, &item.into(), agent)?,
        _ => return Err("name a command".into()),
    }
    Ok(())
}

fn latest(checkout: &Checkout) -> Result<Run> {
    Ok(checkout.find_run(checkout.run_branches()?.first().ok_or("there is no run")?)?)
}

fn init(checkout: &Checkout) -> Result {
    let options = Options::default();
    let tryout = checkout.try_out(&checkout.init(&options)?, engine)?;
    print!("{}", tryout.account());
    if tryout.is_green() {
        checkout.write_config(&tryout.config_over(&checkout.config_text()?, &options)?)?;
    }
    Ok(())
}

fn status(checkout: &Checkout, run: &Run) -> Result {
    println!("{}: {}", run.state.branch, run.presence.phase);
    for item in &checkout.state_now(run)?.queue {
        println!("{}: {}", item.id, item.status);
    }
    Ok(())
}

fn log(checkout: &Checkout, run: &Run) -> Result {
    for stored in checkout.events(run)? {
        println!("{} {:?}", stored.at, stored.event);
    }
    Ok(())
}

/// The finished items that the user has not turned down.
fn finished(checkout: &Checkout, run: &Run) -> Result<Selection> {
    let mut selection = Selection::default();
    (selection.items, selection.keeps_decisions) = (checkout.offer(run)?.items, true);
    if selection.items.is_empty() { Err("no item is finished".into()) } else { Ok(selection) }
}

fn accept(checkout: &Checkout, run: &Run) -> Result {
    let acceptance = checkout.pick(run, &finished(checkout, run)?)?;
    let gated = checkout.gate(&acceptance, &Gates::default(), engine)?;
    Ok(checkout.accept(&gated)?)
}

fn pr(checkout: &Checkout, run: &Run) -> Result {
    let sending = checkout.sending(run, &finished(checkout, run)?, &Gates::default(), forge::of)?;
    let gated = checkout.gate_sending(&sending, engine)?;
    Ok(checkout.send(&gated, |draft, delivery| println!("{}: {delivery:?}", draft.outgoing.branch()))?)
}

fn eval(checkout: &Checkout, run: &Run, item: &ItemId, agent: &str) -> Result {
    let mut eval = checkout.eval()?;
    eval.add(eval.case_of(run, item, None)?)?;
    let plan = eval.plan(&[], None, Options { command: Some(agent.to_owned()), ..Options::default() })?;
    let earlier = eval.book().rounds.clone();
    let round = eval.play(&plan, engine, &HaltHandle::default(), |_| {})?;
    print!("{}", Scoreboard::new(&round, &earlier).to_text());
    Ok(())
}
