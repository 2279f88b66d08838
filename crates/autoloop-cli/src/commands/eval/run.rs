//! `eval run`.

use autoloop_core::HaltHandle;
use autoloop_core::eval::Scoreboard;
use autoloop_core::launch::Options;
use autoloop_core::text::{count, one_line};
use autoloop_git::{Checkout, Happening};
use autoloop_runner::StayAwake;
use clap::Args;

use crate::error::{Exit, Result};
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

pub(super) fn run(checkout: &Checkout, RunArgs { ids, repeats, json: is_json, options }: RunArgs) -> Result {
    let mut eval = checkout.eval()?;
    let earlier = eval.book().rounds.clone();
    let mut plan = eval.plan(&Vec::from_iter(ids.iter().map(Into::into)), repeats, options)?;
    if plan.had_judges {
        terminal::say(
            "Each case keeps its own set-up, formatter, gates and check, so those that you gave are not used.",
        );
    }
    if let Some((_, first)) = plan.cases.first() {
        let launch = Launch::confirmed(checkout, first.clone())?;
        launch.check()?;
        for (_, case) in &mut plan.cases {
            case.state.runner = case.state.runner.or(launch.plan.state.runner);
            case.accept_posture();
        }
    }
    let opening = format!("{} with {}, {} at a time", count(plan.cases.len(), "case"), plan.agent(), plan.lanes());
    let (halt, _awake) = (HaltHandle::default(), StayAwake::start());
    Signals::install(halt.clone());
    let round = eval.play(&plan, autoloop_runner::engine, &halt, |happening| tell(happening, &opening))?;

    let board = Scoreboard::new(&round, &earlier);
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

fn tell(happening: Happening<'_>, opening: &str) {
    let line = match happening {
        Happening::Started => format!("Playing {opening}. If this is stopped, `autoloop eval run` goes on with it."),
        Happening::Replaced => {
            format!("The unfinished eval had other options or instructions, and is dropped. Playing {opening}.")
        }
        Happening::CarriedOn => format!("Going on with the unfinished eval of {opening}."),
        Happening::Began(id, lane) => format!("{id}: playing in lane {lane}"),
        Happening::Played(play) => match &play.failure {
            None => format!("{}: passed", play.case),
            Some(why) => format!("{}: failed: {why}", play.case),
        },
        Happening::Interrupted(id, why) => format!("{id}: not finished: {why}"),
        _ => return,
    };
    terminal::say(&one_line(&line, 600));
}
