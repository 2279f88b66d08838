//! The few lines that say what a run will do.

use autoloop_core::Need;
use autoloop_core::guard::secrets::Secrets;
use autoloop_core::launch::{Guessed, Plan};
use autoloop_core::state::{Item, Network, Posture, Runner, State, Status};
use autoloop_core::text::{self, one_line};
use autoloop_git::Checkout;
use autoloop_runner::Fence;

pub(super) fn lines(checkout: &Checkout, plan: &Plan, lifetime: &str) -> String {
    let (state, settings) = (&plan.state, &plan.state.settings);
    // These lines often go to a log.
    let mut secrets = Secrets::default();
    secrets.learn_run(state);
    let runner = state.runner.unwrap_or(Runner::Command);
    let origin = match (&state.parent_branch, plan.is_new()) {
        (Some(parent), true) => format!("from {parent}"),
        _ => format!("going on after {}", text::count(state.iteration as usize, "iteration")),
    };
    let open = state.queue.iter().filter(|item| matches!(item.status, Status::Open | Status::InProgress)).count();
    let detail = if runner.is_users_command() { &settings.command } else { &settings.model };
    let detail =
        detail.as_ref().map(|detail| format!(" ({})", one_line(&secrets.redact(detail), 80))).unwrap_or_default();
    let fallback =
        settings.fallback.map(|fallback| format!(", or {fallback} while that is at its limit")).unwrap_or_default();
    let meaning = match state.posture() {
        Posture::UnattendedFullAccess => "the agent can do whatever you can",
        _ => Fence::probe().promise(),
    };
    let remote = plan.grants.remote.as_ref().map(|remote| {
        let address = checkout.remote_address(remote).unwrap_or_default();
        format!("to {remote} ({address}) after every iteration, unless that would publish commits of yours unasked")
    });
    let mut grants = plan.grants.clone();
    // The engine reports a file that cannot be read.
    checkout.add_allowed(&mut grants).ok();
    let allowed: Vec<_> = grants.allowed().iter().map(Need::to_string).collect();
    let is_contained = state.posture() != Posture::UnattendedFullAccess;
    let strong = settings.plan_model.as_ref().map(|model| format!(", with {model} for plans and last attempts"));
    let review = state.runner.and_then(|runner| settings.reviewer(runner)).map(|reviewer| {
        format!("a second session of {reviewer} looks for bugs in each change, and costs too; --no-review turns it off")
    });
    let rows = [
        ("Branch", Some(format!("{}, {origin}", state.branch))),
        (
            "Work",
            Some(
                text::count(open, "item")
                    + if settings.autopilot.is_some() { ", then what the autopilot finds" } else { "" },
            ),
        ),
        ("Folder", settings.start_folder.clone()),
        ("Agent", Some(format!("{runner}{detail}{}{fallback}", strong.unwrap_or_default()))),
        ("Lanes", settings.parallel.filter(|lanes| *lanes > 1).map(|lanes| format!("up to {lanes} agents at once"))),
        ("Access", Some(format!("{}: {meaning}", state.posture()))),
        ("Network", is_contained.then(|| network(plan))),
        ("Allowed", (is_contained && !allowed.is_empty()).then(|| format!("it may also {}", allowed.join(", ")))),
        ("Reserve", settings.reserve.map(|share| format!("{share} of each usage limit that outlasts the run"))),
        ("Set-up", settings.set_up().map(str::to_owned)),
        ("Fix", settings.formatter().map(str::to_owned)),
        ("Gate", Some(settings.gate().unwrap_or("none").to_owned())),
        ("Final", settings.final_gate().map(str::to_owned)),
        ("Number", number(state)),
        ("Review", review),
        ("Stops", Some(state.stop_conditions())),
        ("Pushes", remote),
    ];
    let mut lines: Vec<_> = rows
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name:<8}{}", one_line(&secrets.redact(&value?), 400))))
        .collect();
    if state.seeks_gate() {
        lines.push("warning: until a change brings tests that can be the gate, everything will be `claimed`: the agent's word. Give a gate with --verify.".to_owned());
    } else if settings.gate().is_none() {
        lines.push(
            "warning: with no gate, everything will be `claimed`: the agent's word. Give one with --verify.".to_owned(),
        );
    }
    if plan.guessed != Guessed::Nothing {
        lines.push(
            "The gate is a guess, and has only tests. `autoloop init` takes it from your CI, with the lint.".to_owned(),
        );
    }
    let findings = autoloop_runner::quick_checkup(state, &plan.grants, checkout.root().as_ref());
    let findings = findings.into_iter().chain([checkout.check_disk()]);
    lines.extend(
        findings
            .filter(|finding| finding.level != autoloop_core::checkup::Level::Ok)
            .map(|finding| format!("warning: {}", finding.message)),
    );
    lines.push(lifetime.to_owned());
    lines.join("\n")
}

/// The numbers that items are to improve.
fn number(state: &State) -> Option<String> {
    let open = state.queue.iter().filter(|item| matches!(item.status, Status::Open | Status::InProgress));
    let numbers = Vec::from_iter(open.filter_map(Item::number).map(|it| format!("{} `{}`", it.direction, it.command)));
    (!numbers.is_empty()).then(|| text::some_of(&numbers, 3))
}

fn network(plan: &Plan) -> String {
    const RESTRICTED: &str = "restricted to the agent's provider and the project's package registries";
    match plan.state.settings.network {
        Some(Network::Restricted) => RESTRICTED.to_owned(),
        Some(_) => "open, as you asked".to_owned(),
        None if !plan.is_new() => "open, as it was when the run began".to_owned(),
        None => match autoloop_runner::why_open_by_default(&plan.state, &plan.grants) {
            Some(why) => format!("open, because {why}"),
            None => RESTRICTED.to_owned(),
        },
    }
}
