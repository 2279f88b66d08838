//! `eval run`.

use autoloop_core::HaltHandle;
use autoloop_core::eval::{Book, Round, Scoreboard, Setup};
use autoloop_core::launch::Options;
use autoloop_core::state::{ItemId, Runner, State};
use autoloop_core::text::{count, one_line};
use autoloop_core::time::Moment;
use autoloop_git::{Checkout, Happening};
use autoloop_runner::StayAwake;
use clap::Args;

use super::cases::{NO_CASES, known};
use crate::error::{Error, Exit, Result};
use crate::launch::Launch;
use crate::terminal::{self, Signals};

#[derive(Args)]
pub(crate) struct RunArgs {
    /// The cases [default: all]
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// How often each is played [default: 1]
    #[arg(long, alias = "repeat", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100))]
    repeats: Option<u32>,
    /// Print an object with `cases`, each with `id` and `status`
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(checkout: &Checkout, mut args: RunArgs) -> Result {
    if args.options.drop_judges() {
        terminal::say(
            "Each case keeps its own set-up, formatter, gates and check, so those that you gave are not used.",
        );
    }
    let mut eval = checkout.eval()?;
    let (book, is_json) = (eval.book().clone(), args.json);
    let (cases, repeats, flags) = wanted(&book, args)?;
    let (setups, lanes) = plan(checkout, &book, &cases, &flags)?;
    let agent = setups.first().map(|setup| agent(&setup.state)).unwrap_or_default();
    let round =
        Round { started_at: Moment::from(&jiff::ZonedDateTime::now()), agent, cases, repeats, plays: Vec::new() };
    let opening = format!("{} with {}, {lanes} at a time", count(round.cases.len(), "case"), round.agent);
    terminal::say(&match (eval.begin(round, flags, &setups, autoloop_runner::engine)?, &book.unfinished) {
        (true, _) => format!("Going on with the unfinished eval of {opening}."),
        (false, Some(_)) => {
            format!("The unfinished eval had other options or instructions, and is dropped. Playing {opening}.")
        }
        (false, None) => format!("Playing {opening}. If this is stopped, `autoloop eval run` goes on with it."),
    });
    let (halt, _awake) = (HaltHandle::default(), StayAwake::start());
    Signals::install(halt.clone());
    let Some(round) = eval.play(&setups, lanes, autoloop_runner::engine, &halt, tell)? else { return Ok(Exit::Done) };

    let board = Scoreboard::new(&round, &book.rounds);
    terminal::say("");
    if is_json {
        terminal::print_json(&serde_json::json!(board))
    } else {
        terminal::print(&board.to_text())
    }
    if round.plays.iter().any(|play| play.failure.is_some()) {
        terminal::say(&format!("The changes and transcripts of the failed plays are in {}.", checkout.failed_plays()));
    }
    if round.left().is_empty() {
        return Ok(Exit::Done);
    }
    terminal::say("`autoloop eval run` goes on with the rest. It takes a new budget or --until too.");
    Ok(Exit::WorkLeft)
}

/// What is not given is as the unfinished round had it.
fn wanted(book: &Book, args: RunArgs) -> Result<(Vec<ItemId>, u32, Options)> {
    if book.cases.is_empty() {
        return Err(Error::Refused(NO_CASES.into()));
    }
    let named = args.ids.iter().map(|id| Ok(&known(book, &id.into())?.id)).collect::<Result<Vec<_>>>()?;
    let earlier = book.unfinished.as_ref().filter(|it| !it.round.cases.is_empty());
    let (flags, earlier) = match earlier.and_then(|it| Some((args.options.carrying_on(&it.flags)?, it))) {
        Some((flags, earlier)) => (flags, Some(&earlier.round)),
        None => (args.options, None),
    };
    let is_wanted = |id: &&ItemId| match earlier {
        Some(round) if named.is_empty() => round.cases.contains(id),
        _ => named.is_empty() || named.contains(id),
    };
    let cases = book.cases.iter().map(|case| &case.id).filter(is_wanted).cloned().collect();
    Ok((cases, args.repeats.or(earlier.map(|round| round.repeats)).unwrap_or(1), flags))
}

/// Each case as the flags and the config would run it, and how many are played at once.
fn plan(checkout: &Checkout, book: &Book, cases: &[ItemId], flags: &Options) -> Result<(Vec<Setup>, usize)> {
    let (mut setups, mut lanes) = (Vec::<Setup>::new(), 1);
    for id in cases {
        let flags = Options { no_push: true, no_sign: true, from: Some("HEAD".to_owned()), ..flags.clone() };
        let mut launch = Launch::supposing(checkout.clone(), known(book, id)?.work.clone(), &flags)?;
        if setups.is_empty() {
            launch.check()?;
            launch.confirm()?;
        }
        launch.plan.accept_posture();
        lanes = launch.plan.state.settings.parallel.unwrap_or(1).into();
        // A case is played in a repository of its own, which has no record of the user's answers.
        let mut grants = launch.plan.grants;
        launch.checkout.allowed()?.iter().for_each(|need| grants.allow(need));
        setups.push(Setup::new(launch.plan.state, grants));
    }
    Ok((setups, lanes))
}

fn agent(state: &State) -> String {
    let runner = state.runner.unwrap_or(Runner::Command);
    let detail = if runner.is_users_command() { &state.settings.command } else { &state.settings.model };
    format!("{runner}{}", detail.as_ref().map(|detail| format!(" ({})", one_line(detail, 60))).unwrap_or_default())
}

fn tell(happening: Happening<'_>) {
    let line = match happening {
        Happening::Began(id, lane) => format!("{id}: playing in lane {lane}"),
        Happening::Played(play) => match &play.failure {
            None => format!("{}: passed", play.case),
            Some(why) => format!("{}: failed: {why}", play.case),
        },
        Happening::Interrupted(id, why) => format!("{id}: not finished: {why}"),
    };
    terminal::say(&one_line(&line, 600));
}
