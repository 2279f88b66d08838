//! GitHub Actions workflows.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::job::{Command, Job, MAY_FAIL, OCCASIONAL, OUTWARD, SECRET};
use super::matrix::{Values, legs};
use super::script;
use crate::data::text::pattern;
use crate::reading::files::{Files, fits};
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
const DEEPEST_ACTION: usize = 3;
/// Where ordinary changes are pushed.
const MAIN_BRANCHES: &str = "main master trunk dev develop development next";

pub(super) fn read(
    files: &dyn Files,
    path: &str,
    text: &str,
    omissions: &mut Vec<Omission>,
) -> Result<Vec<Job>, String> {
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
    let all = members(&workflow["jobs"]).flat_map(|(name, job)| legs(job).into_iter().map(move |leg| (name, job, leg)));
    for (name, job, mut values) in all {
        let source = format!("{path}, job {name}");
        if let Some(why) = refusal(name, job, &values) {
            omissions.push(Omission::new(&source, "", why));
            continue;
        }
        [&workflow, job].iter().for_each(|level| add_variables(&level["env"], &mut values));
        let (mut commands, mut is_logged_in) = (Vec::new(), false);
        for (step, values) in &with_own_actions(files, &job["steps"], &values, 0) {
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

/// The steps, with those of the project's own actions in their place. Each comes with what its expressions stand for.
fn with_own_actions(files: &dyn Files, steps: &Value, values: &Values, depth: usize) -> Vec<(Value, Values)> {
    let mut all = Vec::new();
    for step in one_or_many(steps) {
        let is_plain = step["if"].is_null() && step["continue-on-error"].is_null() && depth < DEEPEST_ACTION;
        let folder = step["uses"].as_str().filter(|action| is_plain && action.starts_with("./"));
        let text =
            folder.and_then(|it| ["action.yml", "action.yaml"].iter().find_map(|name| files.read(&join(it, name))));
        let action = text.and_then(|text| syntax::yaml(&text).ok()).unwrap_or_default();
        if !action["runs"]["steps"].is_array() || is_outward_name(folder.unwrap_or_default()) || has_secret(step) {
            all.push((step.clone(), values.clone()));
            continue;
        }
        let mut inner = values.clone();
        for (name, input) in members(&action["inputs"]) {
            let given = scalar(&step["with"][name]).or(scalar(&input["default"])).unwrap_or_default();
            inner.extend(fill(&given, values).ok().map(|value| (format!("inputs.{name}"), value)));
        }
        all.extend(with_own_actions(files, &action["runs"]["steps"], &inner, depth + 1));
    }
    all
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

fn refusal(name: &str, job: &Value, values: &Values) -> Option<String> {
    let system = fill(&scalar(&job["runs-on"]).unwrap_or_default(), values).unwrap_or_default();
    Some(match job["uses"].as_str() {
        Some(called) if called.starts_with("./") => return None,
        Some(called) => format!("its steps are in another repository, {}", called.split('@').next()?),
        None if !job["environment"].is_null() || is_outward_name(name) => OUTWARD.to_owned(),
        None if is_occasional(&job["if"]) => OCCASIONAL.to_owned(),
        None if has_secret(&job["env"]) => SECRET.to_owned(),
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

/// GitHub's own token is given to many a step that can do without it. No step gets any secret here.
fn has_secret(step: &Value) -> bool {
    let text = step.to_string().to_lowercase();
    EXPRESSION
        .find_iter(&text)
        .any(|found| found.as_str().contains("secrets") && !found.as_str().contains("github_token"))
}

fn is_other_system(text: &str) -> bool {
    let systems = [("windows", cfg!(windows)), ("macos", cfg!(target_os = "macos"))];
    systems.iter().any(|(name, is_this)| !is_this && text.to_lowercase().contains(name))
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
