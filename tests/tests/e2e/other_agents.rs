//! The real Gemini CLI, OpenCode, Copilot CLI and Aider against the mock, inside the fence.

use autoloop_tests::model::{Model, Reply, report};
use autoloop_tests::process::Outcome;
use autoloop_tests::project::Project;
use serde_json::json;

use crate::real_agents::{self, connected, shell};

const WITH_TOOLS: [&str; 3] = ["gemini", "opencode", "copilot"];

/// Each is told of the mock in its own way. The restricted network keeps it from asking any other host.
fn run(model: &Model, runner: &str, args: &[&str]) -> (Project, Outcome) {
    let (mut project, url) = (connected(model), model.url());
    project.commit(&[("AGENTS.md", "Indent with quinces."), ("GEMINI.md", "Name things after medlars.")]);
    let api = format!("{url}/v1");
    let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": api, "apiKey": "dummy"},
        "models": {"usual": {}, "chosen": {"cost": {"input": 100, "output": 100}, "limit": {"context": 200_000, "output": 9000}}}});
    // The sandbox leaves the servers out, so each CLI has to take its settings as they are then.
    let servers = json!({"shop": {"type": "local", "command": ["false"]}});
    let settings = json!({"provider": {"mock": provider}, "model": "mock/usual", "mcp": servers});
    project.write("../home/.config/opencode/opencode.jsonc", format!("// Mine.\n{settings}"));
    project.write("../home/.gemini/settings.json", r#"{"mcpServers": {"shop": {"command": "false"}}}"#);
    project.write("../home/.copilot/mcp-config.json", r#"{"mcpServers": {"shop": {"command": "false"}}}"#);
    let (name, variables): (_, &[(&str, &str)]) = match runner {
        "gemini" => ("gemini-2.5-pro", &[("GEMINI_API_KEY", "dummy"), ("GOOGLE_GEMINI_BASE_URL", &url)]),
        "opencode" => ("mock/chosen", &[]),
        "copilot" => ("gpt-4o", &[("COPILOT_PROVIDER_BASE_URL", &api), ("COPILOT_OFFLINE", "true")]),
        _ => ("gpt-4o", &[("OPENAI_API_KEY", "dummy"), ("OPENAI_API_BASE", &api)]),
    };
    project.env.retain(|name, _| !name.starts_with("ANTHROPIC_"));
    variables.iter().for_each(|(name, value)| project.set(name, value));
    if runner == "aider" {
        std::os::unix::fs::symlink(which::which("aider").unwrap(), project.scratch.join("bin/aider")).unwrap();
    }
    let outcome = real_agents::run(&project, runner, &[&["--model", name], args].concat());
    (project, outcome.says("Network restricted"))
}

fn assert_has_instructions(model: &Model, runner: &str) {
    assert!(model.seen().iter().any(|it| it.text.contains("quinces") && it.text.contains("medlars")), "{runner}");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn each_carries_an_item_to_a_verified_commit_and_writes_nowhere_else() {
    for runner in WITH_TOOLS {
        let model =
            Model::playing(vec![shell("echo work > inside; touch $OUT/shell ~/shell"), report("done", "Add a file")]);
        let (project, outcome) = run(&model, runner, &[]);
        outcome.exits(0).says("echo work > inside").says("Add a file");
        assert_eq!((project.landed(), project.statuses()), ("inside".into(), "task=gated".into()), "{runner}");
        assert_eq!(project.sh("ls $OUT ~ | grep -c shell || true"), "0");
        let spend = &project.status()["state"]["record"]["spend"];
        assert_eq!(
            (spend["tokens"]["output"] == 100, spend["usd"].is_number()),
            (runner != "opencode", runner == "opencode"),
            "{runner}"
        );
        assert_has_instructions(&model, runner);
        project.autoloop(&["log", "task"]).exits(0).says("echo work > inside").never_says("jsonrpc");
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn aider_changes_one_file_and_adds_another_and_its_own_files_do_not_land() {
    let answer = "README.md\n```\n<<<<<<< SEARCH\nhello\n=======\nhello again\n>>>>>>> REPLACE\n```\n\n\
        new.txt\n```\n<<<<<<< SEARCH\n=======\nnew\n>>>>>>> REPLACE\n```\n\n{\"outcome\": \"done\", \"summary\": \"Greet twice\"}";
    let model = Model::playing(vec![Reply::Say(answer)]);
    let (project, outcome) = run(&model, "aider", &["--attempts", "1"]);
    assert_has_instructions(&model, "aider");
    outcome.exits(0).says("Greet twice");
    assert_eq!((project.landed(), project.statuses()), ("README.md new.txt".into(), "task=gated".into()));
    assert!(project.status()["state"]["record"]["spend"]["usd"].as_f64().unwrap() > 0.0);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn aider_is_not_done_when_its_model_declines() {
    let (project, outcome) =
        run(&Model::playing(vec![Reply::Say("I would rather not.")]), "aider", &["--attempts", "1"]);
    outcome.exits(3).says("changed nothing");
    assert_eq!(project.statuses(), "task=blocked");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_rejected_key_costs_no_attempt() {
    for runner in WITH_TOOLS.into_iter().chain(["aider"]) {
        let (project, outcome) = run(&Model::start(|_| Reply::Unauthorized), runner, &["--until", "5s"]);
        // OpenCode passes on the provider's words, and not its status.
        outcome.exits(3).says(if runner == "opencode" { "no answer from its model" } else { "is not logged in" });
        assert_eq!(project.status()["state"]["iteration"], 0);
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_limit_that_opencode_sleeps_through_is_a_wait() {
    let model = Model::playing(vec![shell("touch half"), Reply::UsageLimit { resets_at: 0 }]);
    let (project, outcome) = run(&model, "opencode", &["--idle-timeout", "20s", "--until", "10s"]);
    outcome.exits(3).says("costs no attempt").never_says("no answer");
    assert_eq!(project.status()["state"]["iteration"], 0);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_lacking_login_is_found_in_the_evening_with_no_request_to_the_model() {
    let model = Model::start(|_| Reply::Unauthorized);
    for (runner, key, value) in
        [("gemini", "GEMINI_API_KEY", "dummy".to_owned()), ("copilot", "COPILOT_PROVIDER_BASE_URL", model.url())]
    {
        let mut project = connected(&model);
        let args = ["--runner", runner, "--verify", "true"];
        project.autoloop(&[&["doctor"], &args[..]].concat()).exits(1).says(&format!("{runner} is not logged in"));
        let start = project.autoloop(&[&["start", "Task", "--driver", "detached"], &args[..]].concat());
        start.exits(1).says(&format!("{runner} is not logged in"));
        project.set(key, value);
        project.set("GOOGLE_GEMINI_BASE_URL", model.url());
        project.autoloop(&[&["doctor"], &args[..]].concat()).says(&format!("{runner} has a login"));
    }
    assert_eq!(model.seen().len(), 0);
}
