//! `init`: a project's set-up, formatter and gates, found by trying them.

use std::collections::BTreeSet;

use autoloop_core::EngineError;
use autoloop_core::launch::{CONFIG_FILE, Options};
use autoloop_core::state::Settings;
use autoloop_core::tryout::Tryout;
use autoloop_git::{Checkout, Init};
use clap::Args;

use crate::error::{Error, Exit, Result};
use crate::launch::{self, Launch};
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct InitArgs {
    /// Replace the commands in the autoloop.toml that is there; its other settings stay
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn init(args: &InitArgs) -> Result {
    let (checkout, flags) = (select::checkout()?, &args.options);
    let path = checkout.writable(CONFIG_FILE)?;
    let question = format!("There is an {CONFIG_FILE} already. Find its commands anew?");
    if path.exists() && !args.force && (flags.yes || terminal::confirm(&question, None) != Some(true)) {
        return Err(Error::Refused(format!(
            "{CONFIG_FILE} is there already, and stays as it is; --force replaces its commands"
        )));
    }
    if !flags.yes && !terminal::is_interactive() {
        terminal::say("With no terminal to ask on, this only shows the file; --yes writes it.");
    }
    let earlier = checkout.config_text()?;
    let mut init = checkout.init(&launch::with_environment(flags)?)?;
    init.plan.warnings.iter().for_each(|warning| terminal::warn(warning));
    autoloop_runner::Fence::probe().gap().iter().for_each(|gap| terminal::warn(gap));
    let launch = Launch::confirmed(&checkout, init.plan)?;
    init.plan = launch.plan.clone();

    let mut tryout = try_out(&checkout, &init)?;
    if !tryout.is_green() {
        checkout.out_of_reach(&init.plan)?.iter().for_each(|why| terminal::warn(why));
        if let Some(proposed) = ask_agent(&launch, &init, &tryout, flags)? {
            init.survey.take_proposal(&checkout.files_of(&init.commit)?, &proposed);
            terminal::print("\nWith the agent's proposal:\n");
            tryout = try_out(&checkout, &init)?;
        }
    }
    if !tryout.is_green() {
        return Err(Error::Refused(format!("no {CONFIG_FILE} was written")));
    }
    let config = tryout.config_over(&earlier, flags)?;
    terminal::print(&format!("\n{CONFIG_FILE}:\n\n{}", autoloop_core::text::plain(&config)));
    if !flags.yes && terminal::confirm(&format!("Write {CONFIG_FILE}?"), None) != Some(true) {
        terminal::say("Nothing was written. `autoloop init --yes` writes it without asking.");
        return Ok(Exit::WorkLeft);
    }
    checkout.write_config(&config)?;
    terminal::say(&format!(
        "Wrote {CONFIG_FILE}. Begin a night with `autoloop start \"TASK\"` or `autoloop start --queue FILE`."
    ));
    Ok(Exit::Done)
}

/// Tries the commands, and tries them again whenever the user allows what some of them lack in the sandbox.
fn try_out(checkout: &Checkout, init: &Init) -> Result<Tryout> {
    loop {
        let tryout = checkout.try_out(init, launch::attended)?;
        terminal::print(&tryout.account());
        let obstacles = tryout.obstacles();
        let needs = Vec::from_iter(BTreeSet::from_iter(obstacles.iter().flat_map(|(_, it)| it.needs()).cloned()));
        match (launch::sandbox::offer(checkout, &needs, None)?, obstacles.first()) {
            (Some(true), _) => {}
            // No agent could propose a way round it.
            (None, Some((command, obstacle))) if !tryout.is_green() => {
                let command = autoloop_core::text::one_line(command, 200);
                return Err(Error::Refused(format!("`{command}` {obstacle}; {}", obstacle.remedy())));
            }
            _ => return Ok(tryout),
        }
    }
}

/// A session costs money, so `--yes` is a yes to it only for an agent that is named.
fn ask_agent(launch: &Launch, init: &Init, failed: &Tryout, flags: &Options) -> Result<Option<Settings>> {
    let is_named = flags.runner.is_some() || flags.command.is_some();
    let Some(runner) = launch.plan.state.runner else { return Ok(None) };
    let question = format!("Let {runner} read the project and propose a gate? It is tried in the same way.");
    let answer = if flags.yes { is_named.then_some(true) } else { terminal::confirm(&question, None) };
    if answer.is_none() {
        terminal::say(&format!("To let an agent propose one, run `autoloop init --yes --runner {runner}`."));
    }
    if answer != Some(true) {
        return Ok(None);
    }
    launch.check()?;
    let mut engine = launch::scratch_engine(&launch.checkout, &init.plan.grants)?;
    match engine.propose_commands(&init.plan.state, &init.commit, failed) {
        Err(EngineError::NoPlan(why)) => Err(Error::Refused(format!("the agent proposed no gate: {why}"))),
        proposed => Ok(Some(proposed?)),
    }
}
