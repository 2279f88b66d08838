//! The few lines that say what a run will do.

use autoloop_core::state::{Posture, Runner, State, Status};
use autoloop_core::text::{self, one_line};

use super::Plan;

pub(super) fn lines(plan: &Plan, lifetime: &str) -> String {
    let (state, settings) = (&plan.state, &plan.state.settings);
    let runner = state.runner.unwrap_or(Runner::Command);
    let origin = match (&state.parent_branch, plan.is_new()) {
        (Some(parent), true) => format!("from {parent}"),
        _ => format!("carried on after {}", text::count(state.iteration as usize, "iteration")),
    };
    let open = state.queue.iter().filter(|item| matches!(item.status, Status::Open | Status::InProgress)).count();
    let detail = if runner == Runner::Command { &settings.command } else { &settings.model };
    let detail = detail.as_ref().map(|detail| format!(" ({})", one_line(detail, 80))).unwrap_or_default();
    let fallback =
        settings.fallback.map(|fallback| format!(", or {fallback} while that is at its limit")).unwrap_or_default();
    let meaning = match state.posture() {
        Posture::UnattendedFullAccess => "the agent can do whatever you can",
        _ => "it writes only in its worktree and caches; credentials are hidden; the network is open",
    };
    let remote = plan.grants.remote.as_ref().map(|remote| {
        format!("to {remote} ({}) after every iteration", plan.checkout.remote_address(remote).unwrap_or_default())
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
        ("Agent", Some(format!("{runner}{detail}{fallback}"))),
        ("Posture", Some(format!("{}: {meaning}", state.posture()))),
        ("Set-up", settings.set_up().map(str::to_owned)),
        ("Gate", Some(settings.gate().unwrap_or("none").to_owned())),
        ("Stops", Some(state.stop_conditions())),
        ("Pushes", remote),
    ];
    let mut lines: Vec<_> =
        rows.into_iter().filter_map(|(name, value)| Some(format!("{name:<8}{}", one_line(&value?, 400)))).collect();
    if settings.gate().is_none() {
        lines.push(
            "warning: with no gate, everything will be `claimed`: the agent's word. Give one with --verify.".to_owned(),
        );
    }
    let findings = autoloop_runner::checkup(state, &plan.grants, plan.checkout.root().as_ref(), false);
    let findings = findings.into_iter().chain([crate::commands::doctor::disk(&plan.checkout)]);
    lines.extend(
        findings
            .filter(|finding| finding.level != autoloop_runner::Level::Ok)
            .map(|finding| format!("warning: {}", finding.message)),
    );
    lines.push(lifetime.to_owned());
    lines.join("\n")
}

/// Every command that a fetched run would execute, in full.
pub(super) fn recorded_commands(state: &State) -> String {
    let settings = &state.settings;
    let args = settings.agent_args.as_ref().map(|args| args.join(" "));
    let of_run = [
        ("agent", &settings.command),
        ("agent arguments", &args),
        ("set-up", &settings.setup),
        ("gate", &settings.verify),
    ];
    let of_run = of_run.into_iter().filter_map(|(name, command)| Some(format!("\n  {name}: {:?}", command.as_ref()?)));
    let checks =
        state.queue.iter().filter_map(|item| Some(format!("\n  check of {}: {:?}", item.id, item.check.as_ref()?)));
    let services = settings
        .services
        .iter()
        .flatten()
        .map(|service| format!("\n  service: {:?}, ready by {:?}", service.command, service.ready));
    format!(
        "This run was started on another machine. It is {}, and runs:{}",
        state.posture(),
        of_run.chain(services).chain(checks).collect::<String>()
    )
}
