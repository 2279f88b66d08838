//! Finds what on this machine would kill a night.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use autoloop_core::alert::Channel;
use autoloop_core::checkup::{Finding, Level};
use autoloop_core::fence::HostRule;
use autoloop_core::state::{Network, Posture, Runner, Settings, State};
use autoloop_core::{Grants, fence, project, text};

use crate::agents::{self, PROFILES, Reports};
use crate::fence::{Fence, dropped_variables};
use crate::host::files::read_text;
use crate::process::{self, End};
use crate::readiness::{self, NotReady};
use crate::scheduler::Driver;
use crate::workplace::{browser, check_login_for};

/// Checks the agents, the fence, the variables, the project's agent settings and the notifications.
///
/// It asks each agent for its version and login, and sends no model request.
pub fn checkup(state: &State, grants: &Grants, checkout: impl AsRef<Path>) -> Vec<Finding> {
    checkup_with_driver(state, grants, checkout.as_ref(), None)
}

/// As [`checkup`], for the driver that the user has named.
pub fn checkup_with_driver(state: &State, grants: &Grants, checkout: &Path, driver: Option<Driver>) -> Vec<Finding> {
    findings(state, grants, checkout, Depth::Thorough(driver))
}

/// The part of [`checkup`] that starts no agent.
pub fn quick_checkup(state: &State, grants: &Grants, checkout: &Path) -> Vec<Finding> {
    findings(state, grants, checkout, Depth::Quick)
}

#[derive(PartialEq)]
enum Depth {
    Quick,
    Thorough(Option<Driver>),
}

fn findings(state: &State, grants: &Grants, checkout: &Path, depth: Depth) -> Vec<Finding> {
    let thorough = depth != Depth::Quick;
    let (settings, posture, runner) = (&state.settings, state.posture(), state.runner.unwrap_or(Runner::Command));
    let mut all = Vec::new();
    let has_agent = state.runner.is_some() || settings.command.is_some();
    all.extend(
        (thorough && !has_agent).then(|| Finding::new("agent", Level::Problem, NotReady::NoAgent.with_option())),
    );
    for runner in state.runners().into_iter().filter(|_| thorough && has_agent) {
        let installed = readiness::check_agent(runner, posture, settings);
        let has_login = installed.is_ok() && agents::native(runner).is_some_and(|cli| cli.login.probe.is_some());
        all.push(Finding::of("agent", installed.map(|()| version(runner)).map_err(|problem| problem.with_option())));
        all.extend(has_login.then(|| {
            let login = check_login_for(runner, posture, grants, Some(checkout));
            Finding::of("login", login.map(|()| format!("{runner} has a login or a key")))
        }));
    }
    all.push(match posture {
        Posture::UnattendedFullAccess => Finding::new("sandbox", Level::Ok, "none, as you asked"),
        _ => Fence::probe().gap().map_or(Finding::new("sandbox", Level::Ok, "the sandbox works"), |gap| {
            Finding::new("sandbox", Level::Warning, gap)
        }),
    });
    all.extend(thorough.then(|| {
        let found = browser().map(|program| format!("`{program}` is there, for pictures of a page"));
        let lacking = "none was found, so a change to a page comes with no picture; install Chromium or Chrome, and not as a snap";
        Finding::new("browser", Level::Ok, found.unwrap_or_else(|| lacking.to_owned()))
    }));
    all.extend(
        cost_warnings(runner, settings).into_iter().map(|warning| Finding::new("cost", Level::Warning, warning)),
    );
    let warning = |name| move |words| Finding::new(name, Level::Warning, words);
    all.extend(reserve_warnings(state).map(warning("reserve")));
    all.extend(network_warnings(state, grants).into_iter().map(warning("network")));
    all.extend(hidden_variables(state, grants).map(warning("variables")));
    let fenced = state.runners().into_iter().filter(|_| posture != Posture::UnattendedFullAccess);
    all.extend(fenced.filter_map(agents::native).filter_map(|cli| (cli.login.in_fence)()).map(warning("login")));
    let mut words = settings.command.iter().flat_map(|command| command.split(|c: char| !c.is_alphanumeric()));
    if !state.runners().contains(&Runner::Acp) && runner == Runner::Command && words.any(|word| word == "acp") {
        all.push(warning("agent")("If your command speaks the Agent Client Protocol, add --runner acp.".to_owned()));
    }
    if let Depth::Thorough(named) = depth {
        all.extend([credentials(state, grants, runner), driver(named)]);
    }
    if agents::native(runner).is_some() || thorough {
        all.push(project_hooks(grants, checkout));
        all.extend(
            PROFILES
                .iter()
                .flat_map(|agent| (agent.rule_problems)(checkout))
                .map(|problem| Finding::new("deny rules", Level::Warning, problem)),
        );
    }
    let lacking = project::programs(settings).into_iter().filter(|program| which::which(program).is_err());
    all.extend(lacking.map(|program| {
        Finding::new(
            "programs",
            Level::Problem,
            format!("the set-up or the gate needs `{program}`, which is not on PATH; install it"),
        )
    }));
    for channel in &grants.notify {
        let program = match channel {
            Channel::Webhook(..) => "curl",
            Channel::Desktop if cfg!(target_os = "linux") => "notify-send",
            _ => continue,
        };
        all.extend(
            which::which(program)
                .is_err()
                .then(|| Finding::new("notify", Level::Warning, format!("notifications need `{program}`; install it"))),
        );
    }
    all
}

fn driver(named: Option<Driver>) -> Finding {
    let described = |driver: Driver| format!("{driver}. {}", driver.survives());
    if let Some(driver) = named {
        return Finding::of("driver", driver.check().map(|()| described(driver)));
    }
    match Driver::available().next().unwrap_or(Driver::Detached) {
        Driver::Detached => Finding::new(
            "driver",
            Level::Warning,
            format!(
                "only `detached` works here. {} Install and start cron to survive one.",
                Driver::Detached.survives()
            ),
        ),
        driver => Finding::new("driver", Level::Ok, described(driver)),
    }
}

fn version(runner: Runner) -> String {
    let ask = |program| {
        let mut command = Command::new(program);
        command.arg("--version");
        process::capture(command, Duration::from_secs(20)).ok().filter(|answer| answer.end == End::Exited(0))
    };
    let answer = agents::native(runner).and_then(|cli| cli.find().ok()).and_then(ask);
    format!("{runner} {}", answer.map_or("is there".to_owned(), |answer| text::one_line(&answer.stdout, 80)))
}

/// What the user should know about who pays, and about budgets that cannot hold.
fn cost_warnings(runner: Runner, settings: &Settings) -> Vec<String> {
    let cli = agents::native(runner);
    let reports = agents::reports(runner);
    let mut warnings = Vec::new();
    let billed_key = cli.filter(|cli| cli.key_overrides_plan).map(|cli| cli.key_variable);
    if let Some(key) = billed_key.filter(|key| std::env::var_os(key).is_some_and(|value| !value.is_empty())) {
        let has_budget = settings.budget_usd.is_some() || settings.budget_tokens.is_some();
        let unbounded = if has_budget { "" } else { " There is no budget; set one with --budget-usd." };
        warnings.push(format!("{key} is set, so that key will be billed, and not a subscription.{unbounded}"));
    }
    if reports == Reports::Unknown && (settings.budget_usd.is_some() || settings.budget_tokens.is_some()) {
        warnings.push("A budget holds only if this agent reports what it uses; also set --max or --until.".to_owned());
    }
    if matches!(reports, Reports::Nothing | Reports::Tokens) && settings.budget_usd.is_some() {
        let instead = if reports == Reports::Tokens { "--budget-tokens" } else { "--max or --until" };
        warnings.push(format!("The {runner} runner reports no cost, so --budget-usd cannot stop it; use {instead}."));
    }
    if matches!(reports, Reports::Nothing | Reports::Cost) && settings.budget_tokens.is_some() {
        warnings.push(format!(
            "The {runner} runner reports no tokens, so --budget-tokens cannot stop it; use --max or --until."
        ));
    }
    warnings
}

/// The runners whose use `--reserve` cannot limit.
fn reserve_warnings(state: &State) -> impl Iterator<Item = String> {
    let workers = [state.runner, state.settings.fallback];
    state.runners().into_iter().filter(|_| state.settings.reserve.is_some()).filter_map(move |runner| {
        let why = match agents::native(runner) {
            Some(cli) if cli.reports_windows && workers.contains(&Some(runner)) => return None,
            Some(cli) if cli.reports_windows => "only reviews, and a review is never put off",
            _ => "does not say how much of its limits is used",
        };
        Some(format!("--reserve cannot hold for the {runner} runner, which {why}."))
    })
}

fn network_warnings(state: &State, grants: &Grants) -> Vec<String> {
    let is_default = state.settings.network.is_none() && !state.is_started();
    if state.settings.network() == Network::Open
        && !(is_default && readiness::why_open_by_default(state, grants).is_none())
    {
        let is_idle = !grants.allow_host.is_empty();
        return Vec::from_iter(is_idle.then(|| "--allow-host does nothing without --network restricted.".to_owned()));
    }
    let is_unknown = |runner: &Runner| agents::started_by(*runner, state.settings.command.as_deref()).is_empty();
    let lacks_provider = grants.allow_host.is_empty() && state.runners().iter().any(is_unknown);
    let provider =
        lacks_provider.then(|| "Your command's model provider is not known; name it with --allow-host.".to_owned());
    let lacks_port = |host: &&String| host.parse::<HostRule>().is_ok_and(|rule| rule.is_all_of_loopback());
    let ports = grants.allow_host.iter().filter(lacks_port);
    let ports = ports
        .map(|host| format!("To reach a server of this machine, give its port too, as in --allow-host {host}:5432."));
    provider.into_iter().chain(ports).collect()
}

/// A command would get an empty text for each of them, which need not make it fail.
fn hidden_variables(state: &State, grants: &Grants) -> Option<String> {
    let (mut hidden, runner) = (Vec::new(), state.runner.unwrap_or(Runner::Command));
    for (_, command) in state.given_commands().into_iter().filter(|_| state.posture() != Posture::UnattendedFullAccess)
    {
        let names = fence::variables_read_by(command);
        if names.is_empty() {
            continue;
        }
        let is_agent = state.settings.command.as_deref() == Some(command);
        let dropped =
            dropped_variables(&if is_agent { agents::started_by(runner, Some(command)) } else { Vec::new() }, grants);
        hidden.extend(names.into_iter().filter(|name| dropped.contains_key(std::ffi::OsStr::new(name))));
    }
    hidden.sort_unstable();
    hidden.dedup();
    let names = text::some_of(&hidden, 10);
    (!hidden.is_empty())
        .then(|| format!("The run's commands read {names}, which the sandbox hides; --env NAME passes one on."))
}

/// Names only, never values.
fn credentials(state: &State, grants: &Grants, runner: Runner) -> Finding {
    let found = dropped_variables(&agents::started_by(runner, state.settings.command.as_deref()), grants);
    let found = found.iter().map(|(name, value)| (name.to_string_lossy(), value.to_string_lossy()));
    let found: Vec<_> = found.filter(|(name, value)| fence::is_credential(name, value)).map(|(name, _)| name).collect();
    let names = text::some_of(&found, 10);
    let (level, message) = match state.posture() {
        _ if found.is_empty() => (Level::Ok, "no other variable looks like one".to_owned()),
        Posture::UnattendedFullAccess => {
            (Level::Warning, format!("the agent would inherit {names}; unset them, or use workspace-contained"))
        }
        _ => (
            Level::Ok,
            format!(
                "agent and gate will not get {names}, or any other variable that no toolchain reads; --env NAME passes one on"
            ),
        ),
    };
    Finding::new("credentials", level, message)
}

fn project_hooks(grants: &Grants, checkout: &Path) -> Finding {
    let has = |(path, sign): &&(&str, &str)| read_text(&checkout.join(path)).is_some_and(|text| text.contains(sign));
    let files: Vec<_> = PROFILES.iter().flat_map(|agent| agent.hook_files).filter(has).map(|(path, _)| *path).collect();
    let (level, message) = match (files.join(", "), grants.trust_project) {
        (files, _) if files.is_empty() => (Level::Ok, "the repository has no agent hooks or MCP servers".to_owned()),
        (files, true) => (Level::Ok, format!("the hooks and MCP servers in {files} will run, as you allowed")),
        (files, false) => (
            Level::Warning,
            format!("the hooks and MCP servers in {files} will not run; pass --trust-project if the work needs them"),
        ),
    };
    Finding::new("hooks", level, message)
}
