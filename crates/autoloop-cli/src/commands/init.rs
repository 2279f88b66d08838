//! `init`: a project's set-up, formatter and gates, found by trying them.

use std::collections::BTreeSet;

use autoloop_core::launch::{CONFIG_FILE, Options, Plan};
use autoloop_core::ports::CommitId;
use autoloop_core::project::Survey;
use autoloop_core::state::State;
use autoloop_core::tryout::Tryout;
use autoloop_core::{Engine, EngineError};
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
    let mut launch = Launch::for_init(checkout, flags)?;
    launch.confirm()?;
    let Launch { checkout, plan, .. } = &launch;
    let parent = plan.parent().ok_or_else(|| select::no_run(checkout))?;
    let mut survey = checkout.survey(parent)?;
    survey.overrule(&flags.settings());

    let (mut engine, mut tryout) = try_out(&launch, parent, &survey)?;
    if !tryout.is_green() {
        checkout.out_of_reach(plan)?.iter().for_each(|why| terminal::warn(why));
        let Some(proposed) = ask_agent(&launch, &mut engine, parent, &tryout, flags)? else {
            return Err(Error::Refused(format!("no {CONFIG_FILE} was written")));
        };
        survey.take_proposal(&checkout.files_of(parent)?, &proposed);
        launch::release(engine)?;
        terminal::print("\nWith the agent's proposal:\n");
        (engine, tryout) = try_out(&launch, parent, &survey)?;
        if !tryout.is_green() {
            return Err(Error::Refused(format!("no {CONFIG_FILE} was written")));
        }
    }
    launch::release(engine)?;
    checkout.offer_spare(&with_commands(plan, &tryout), parent, &plan.grants);
    write(&path, &tryout.config_over(&earlier, flags)?, flags)
}

/// Tries the commands, and tries them again whenever the user allows what some of them lack in the sandbox.
fn try_out(Launch { checkout, plan, .. }: &Launch, parent: &CommitId, survey: &Survey) -> Result<(Engine, Tryout)> {
    loop {
        let mut engine = launch::rehearsal_engine(checkout, &plan.grants)?;
        let tryout = engine.try_out(&plan.state, parent, survey.clone())?;
        terminal::print(&tryout.account());
        let obstacles = tryout.obstacles();
        let needs = Vec::from_iter(BTreeSet::from_iter(obstacles.iter().flat_map(|(_, it)| it.needs()).cloned()));
        match (launch::sandbox::offer(checkout, &needs, &engine.halt_handle())?, obstacles.first()) {
            (Some(true), _) => launch::release(engine)?,
            // No agent could propose a way round it.
            (None, Some((command, obstacle))) if !tryout.is_green() => {
                let command = autoloop_core::text::one_line(command, 200);
                return Err(Error::Refused(format!("`{command}` {obstacle}; {}", obstacle.remedy())));
            }
            _ => return Ok((engine, tryout)),
        }
    }
}

/// A session costs money, so `--yes` is a yes to it only for an agent that is named.
fn ask_agent(
    launch: &Launch,
    engine: &mut Engine,
    parent: &CommitId,
    failed: &Tryout,
    flags: &Options,
) -> Result<Option<autoloop_core::state::Settings>> {
    let is_named = flags.runner.is_some() || flags.command.is_some();
    let Some(runner) = launch.plan.state.runner else { return Ok(None) };
    let question = format!("Let {runner} read the project and propose a gate? It is tried in the same way.");
    let answer =
        if flags.yes { is_named.then_some(true) } else { terminal::confirm(&question, Some(&engine.halt_handle())) };
    if answer.is_none() {
        terminal::say(&format!("To let an agent propose one, run `autoloop init --yes --runner {runner}`."));
    }
    if answer != Some(true) {
        return Ok(None);
    }
    launch.check()?;
    match engine.propose_commands(&launch.plan.state, parent, failed) {
        Err(EngineError::NoPlan(why)) => Err(Error::Refused(format!("the agent proposed no gate: {why}"))),
        proposed => Ok(Some(proposed?)),
    }
}

fn with_commands(plan: &Plan, tryout: &Tryout) -> State {
    let mut state = plan.state.clone();
    state.settings = tryout.settings().clone().or(state.settings);
    state
}

fn write(path: &camino::Utf8Path, config: &str, flags: &Options) -> Result {
    terminal::print(&format!("\n{CONFIG_FILE}:\n\n{}", autoloop_core::text::plain(config)));
    if !flags.yes && terminal::confirm(&format!("Write {CONFIG_FILE}?"), None) != Some(true) {
        terminal::say("Nothing was written. `autoloop init --yes` writes it without asking.");
        return Ok(Exit::WorkLeft);
    }
    std::fs::write(path, config).map_err(|error| Error::file(path, format!("cannot be written ({error})")))?;
    terminal::say(&format!(
        "Wrote {CONFIG_FILE}. Begin a night with `autoloop start \"TASK\"` or `autoloop start --queue FILE`."
    ));
    Ok(Exit::Done)
}
