//! GitHub Actions workflows.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::job::{Command, Job, MAY_FAIL, OCCASIONAL, OUTWARD, SECRET};
use super::script;
use crate::data::text::pattern;
use crate::reading::files::fits;
use crate::reading::project::meaning::is_outward_name;
use crate::reading::project::pre_commit;
use crate::reading::project::step::Omission;
use crate::reading::shell::join;
use crate::reading::syntax::{self, members, one_or_many, scalar};

static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{\{\s*(.*?)\s*\}\}"));
/// Actions that only make CI's machine like a developer's.
const MACHINE: &str =
    "actions/checkout actions/cache* *-artifact *toolchain */rust-cache */action-setup */install-action";

/// What follows an action with one of these in its name may use the login.
const LOGINS: [&str; 4] = ["credentials", "login", "/auth", "ssh-agent"];
/// Where ordinary changes are pushed.
const MAIN_BRANCHES: &str = "main master trunk dev develop development next";

/// What the expressions of one job stand for.
type Values = BTreeMap<String, String>;

pub(super) fn read(path: &str, text: &str, omissions: &mut Vec<Omission>) -> Result<Vec<Job>, String> {
    let workflow = syntax::yaml(text)?;
    if !workflow["jobs"].is_object() {
        return Err("it has no `jobs`".to_owned());
    }
    if !judges_changes(&workflow["on"]) {
        return Err("it does not run on pull requests or on pushes to a branch".to_owned());
    }
    let names = format!("{path} {}", scalar(&workflow["name"]).unwrap_or_default());
    // Many a workflow is named after the push that starts it.
    if !workflow["on"].to_string().contains("pull_request") && is_outward_name(&names.replace("push", "")) {
        return Err(OUTWARD.to_owned());
    }
    let mut jobs = Vec::new();
    for (name, job) in members(&workflow["jobs"]) {
        let (source, mut values) = (format!("{path}, job {name}"), matrix(&job["strategy"]["matrix"]));
        if let Some(why) = refusal(name, &workflow, job, &values) {
            omissions.push(Omission::new(&source, "", why));
            continue;
        }
        [&workflow, job].iter().for_each(|level| add_variables(&level["env"], &mut values));
        let (mut commands, mut is_logged_in) = (Vec::new(), false);
        for step in one_or_many(&job["steps"]) {
            let action = step["uses"].as_str().and_then(|action| action.split('@').next());
            let script = step["run"].as_str().map(str::trim);
            let what = action
                .or(script.filter(|it| !it.contains('\n')))
                .or(step["name"].as_str())
                .or(script)
                .unwrap_or_default();
            is_logged_in |= action.is_some_and(|action| LOGINS.iter().any(|word| action.contains(word)));
            let found = if is_logged_in {
                Err(SECRET.to_owned())
            } else {
                step_commands([step, job, &workflow], values.clone())
            };
            match found {
                Ok(found) => commands.extend(found),
                Err(why) => omissions.push(Omission::new(&source, what, why)),
            }
        }
        jobs.push(Job { source, commands });
    }
    Ok(jobs)
}

fn judges_changes(on: &Value) -> bool {
    let mut events = members(on).map(|(name, _)| name).chain(one_or_many(on).iter().filter_map(Value::as_str));
    let push = &on["push"];
    let is_main = |name: &str| fits(MAIN_BRANCHES, name) || name.trim_matches(['*', '/']).is_empty();
    let takes_changes = match &push["branches"] {
        Value::Null => push["tags"].is_null() || !push["branches-ignore"].is_null(),
        branches => one_or_many(branches).iter().filter_map(Value::as_str).any(is_main),
    };
    events.any(|event| fits("pull_request merge_group workflow_call", event) || (event == "push" && takes_changes))
}

/// Whether an `if` keeps its job or step from pull requests.
fn is_occasional(condition: &Value) -> bool {
    let condition = scalar(condition).unwrap_or_default();
    let picks_some = ["github.ref", "github.event_name =="].iter().any(|it| condition.contains(it));
    condition.contains("failure()") || (picks_some && !condition.contains("pull_request") && !condition.contains('!'))
}

fn refusal(name: &str, workflow: &Value, job: &Value, values: &Values) -> Option<String> {
    let system = fill(&scalar(&job["runs-on"]).unwrap_or_default(), values).unwrap_or_default();
    Some(match job["uses"].as_str() {
        Some(called) if called.starts_with("./") => return None,
        Some(called) => format!("its steps are in another repository, {}", called.split('@').next()?),
        None if !job["environment"].is_null() || is_outward_name(name) => OUTWARD.to_owned(),
        None if is_occasional(&job["if"]) => OCCASIONAL.to_owned(),
        None if has_secret(&workflow["env"]) || has_secret(&job["env"]) => SECRET.to_owned(),
        None if is_other_system(&system) => format!("it runs on {system}"),
        None if job["continue-on-error"] == true => MAY_FAIL.to_owned(),
        None => return None,
    })
}

/// `levels` are the step, its job and its workflow.
fn step_commands(levels: [&Value; 3], mut values: Values) -> Result<Vec<Command>, String> {
    let [step, ..] = levels;
    let condition = scalar(&step["if"]).unwrap_or_default();
    if has_secret(step) {
        return Err(SECRET.to_owned());
    } else if step["continue-on-error"] == true {
        return Err(MAY_FAIL.to_owned());
    } else if is_occasional(&step["if"]) {
        return Err(OCCASIONAL.to_owned());
    } else if step["run"].is_string() && step["name"].as_str().is_some_and(is_outward_name) {
        return Err(OUTWARD.to_owned());
    } else if !condition.contains('!') && is_other_system(&condition) {
        return Err("it is for another system".into());
    } else {
        add_variables(&step["env"], &mut values)
    }
    let script = match step["uses"].as_str() {
        Some(action) => of_action(action.split('@').next().unwrap_or(action), &step["with"])?,
        None => scalar(&step["run"]).unwrap_or_default(),
    };
    let places = levels.iter().flat_map(|level| [*level, &level["defaults"]["run"], &level["with"]]);
    let folder = places.into_iter().find_map(|place| place["working-directory"].as_str()).unwrap_or_default();
    let variables =
        values.iter().filter_map(|(key, value)| Some((key.strip_prefix("env.")?.to_owned(), value.clone())));
    let base =
        Command { folder: join("", &fill(folder, &values)?), variables: variables.collect(), text: String::new() };
    script::commands(&fill(&script, &values)?, &base)
}

/// The command that a well-known action runs.
fn of_action(action: &str, with: &Value) -> Result<String, String> {
    let input = |name: &str, usual: &str| scalar(&with[name]).unwrap_or_else(|| usual.to_owned());
    Ok(match action.to_lowercase().as_str() {
        "golangci/golangci-lint-action" => format!("golangci-lint run {}", input("args", "")),
        "pre-commit/action" | "j178/prek-action" => pre_commit::RUN_ALL.to_owned(),
        "astral-sh/ruff-action" | "chartboost/ruff-action" => format!("ruff {}", input("args", "check")),
        "psf/black" => format!("black {} {}", input("options", "--check"), input("src", ".")),
        "actions-rs/cargo" => format!("cargo {} {}", input("command", ""), input("args", "")),
        "actions-rs/clippy-check" => format!("cargo clippy {}", input("args", "")),
        action if fits(MACHINE, action) || action.contains("setup-") => String::new(),
        action if is_outward_name(action) => return Err(OUTWARD.to_owned()),
        _ => return Err("it is an action, which only GitHub can run".to_owned()),
    })
}

fn has_secret(value: &Value) -> bool {
    let text = value.to_string();
    EXPRESSION.find_iter(&text).any(|found| ["secrets", "github.token"].iter().any(|it| found.as_str().contains(it)))
}

fn is_other_system(text: &str) -> bool {
    let systems = [("windows", cfg!(windows)), ("macos", cfg!(target_os = "macos"))];
    systems.iter().any(|(name, is_this)| !is_this && text.to_lowercase().contains(name))
}

/// One leg of a matrix: that for Linux and the stable toolchain where there is a choice, and else the first.
fn matrix(matrix: &Value) -> Values {
    let is_usual = |value: &&Value| ["stable", "ubuntu"].iter().any(|word| value.to_string().contains(word));
    let pick = |choices: &Value| choices.as_array().and_then(|all| all.iter().find(is_usual).or(all.first())).cloned();
    let axes = members(matrix).filter(|(key, _)| !["include", "exclude"].contains(key));
    let mut leg: serde_json::Map<_, _> =
        axes.map(|(key, all)| (key.to_owned(), pick(all).unwrap_or_default())).collect();
    let extends = |more: &&Value| members(more).all(|(key, value)| leg.get(key).is_none_or(|own| own == value));
    let included = pick(&one_or_many(&matrix["include"]).iter().filter(extends).cloned().collect());
    let is_known = |key: &str| matrix[key].is_null() || matrix[key].is_array();
    leg.extend(included.and_then(|more| more.as_object().cloned()).unwrap_or_default());
    // A key that only other legs have is empty in this one.
    let others = one_or_many(&matrix["include"]).iter().flat_map(members).map(|(key, _)| (key, &Value::Null));
    let all = others.chain(leg.iter().map(|(key, value)| (key.as_str(), value))).filter(|(key, _)| is_known(key));
    all.map(|(key, value)| (format!("matrix.{key}"), scalar(value).unwrap_or_default())).collect()
}

fn add_variables(env: &Value, values: &mut Values) {
    for (name, value) in members(env) {
        let value = scalar(value).and_then(|value| fill(&value, values).ok());
        values.extend(value.map(|value| (format!("env.{name}"), value)));
    }
}

fn fill(text: &str, values: &Values) -> Result<String, String> {
    let mut lacking = None;
    let filled = EXPRESSION.replace_all(text, |found: &Captures<'_>| {
        values.get(&found[1]).cloned().unwrap_or_else(|| lacking.insert(found[1].to_owned()).clone())
    });
    lacking.map_or(Ok(filled.into_owned()), |name| Err(format!("only GitHub can work out `{name}`")))
}
