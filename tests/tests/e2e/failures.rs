//! A session that never had its chance costs no attempt, whatever its words.

use autoloop_tests::model::{Model, Reply};
use autoloop_tests::project::{FULL_ACCESS, GATE, Project};
use serde_json::{Value, json};

use crate::project;
use crate::real_agents::{self, RUNNERS, connected, shell};

/// What the run says and how many iterations it spends, when the CLI prints these events and exits with 1.
fn after(runner: &str, events: &[Value], prepare: impl Fn(&mut Project)) -> (String, u64) {
    let mut project = project();
    project.set("IS_SANDBOX", 1);
    prepare(&mut project);
    let lines: String = events.iter().map(|event| format!("echo '{event}'\n")).collect();
    project.tool(
        runner,
        &format!("case $1 in -p|exec) ;; *) exit 0;; esac\n{lines}echo 'error: unknown option' >&2; exit 1"),
    );
    let args = ["run", "Task", "--runner", runner, "--verify", GATE, "--max", "1", "--until", "3s"];
    let outcome = project.autoloop(&[&args[..], &FULL_ACCESS].concat()).exits(3);
    (outcome.stdout + &outcome.stderr, project.status()["state"]["iteration"].as_u64().unwrap())
}

#[test]
fn codex_is_judged_by_the_status_and_by_whether_the_model_answered() {
    let worked = json!({"type": "item.completed", "item": {"type": "agent_message", "text": "Looking"}});
    for (has_worked, error, said, iterations) in [
        (true, "Your access token could not be refreshed because it was revoked.", "not logged in", 0),
        (true, "rate limit exceeded: Rate limit reached on tokens per min (TPM)", "aiting", 0),
        (true, "Failed to refresh token: 503 Service Unavailable", "aiting", 0),
        (true, "the gateway has new words, status code: 529", "aiting", 0),
        (false, "words that nobody has seen", "no answer from its model (words that nobody has seen)", 0),
        (false, "unexpected status 400 Bad Request: no such model", "check --model", 0),
        (true, "Codex ran out of room in the context window.", "failed (Codex ran out of room", 1),
    ] {
        let failed = json!({"type": "turn.failed", "error": {"message": error}});
        let (output, spent) = after("codex", &[if has_worked { worked.clone() } else { json!({}) }, failed], |_| ());
        assert!(output.contains(said) && spent == iterations, "{error}: {spent}\n{output}");
    }
}

#[test]
fn claude_code_is_judged_by_the_kind_of_its_error() {
    let failing = |kind: &str, status: Value| {
        let result = json!({"type": "result", "is_error": true, "result": "New words", "api_error_status": status});
        vec![json!({"type": "assistant", "error": kind}), result]
    };
    let out_of_turns = vec![json!({"type": "result", "subtype": "error_max_turns", "is_error": true})];
    for (events, has_key, said, iterations) in [
        (failing("cloud_credential_error", Value::Null), false, "not logged in (New words)", 0),
        (failing("authentication_failed", json!(401)), true, "not logged in", 0),
        (failing("authentication_failed", json!(401)), false, "if that lasts, run `claude auth login`", 0),
        (failing("a_kind_from_the_future", Value::Null), true, "no answer from its model (New words)", 0),
        (vec![], true, "did not start (error: unknown option)", 0),
        (out_of_turns, true, "error_max_turns", 1),
    ] {
        let key =
            |project: &mut Project| project.env.extend(has_key.then(|| ("ANTHROPIC_API_KEY".into(), "dummy".into())));
        let (output, spent) = after("claude", &events, key);
        assert!(output.contains(said) && spent == iterations, "{events:?}: {spent}\n{output}");
    }
}

#[test]
fn a_command_that_fails_alike_on_every_item_leaves_none_blocked() {
    for (agent, said) in [
        ("echo 'API Error: 401 OAuth token has expired'", "not logged in"),
        (
            r#"printf '{\n "error": {\n "code": 429,\n "status": "RESOURCE_EXHAUSTED",\n "a": [\n1,\n2,\n3\n]\n }\n}\n'"#,
            "answered 429",
        ),
        ("echo \"The moon is in the way (request $$)\"", "one item after another, saying: The moon is in the way"),
        ("gemini", "not logged in (Pick a way to sign in)"),
    ] {
        let project = project();
        project.tool("gemini", "echo 'Pick a way to sign in' >&2; exit 41");
        let deadline = if said.contains("429") { "3s" } else { "1h" };
        let args = ["--queue", project.queue(&["a", "b", "c", "d"]), "--attempts", "1", "--until", deadline];
        project.run(&format!("{agent} && false"), &args).exits(3).says(said);
        assert!(!project.statuses().contains("blocked"), "{agent}");
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_real_clis_stop_for_a_mistyped_argument_and_for_a_model_that_refuses_at_once() {
    for runner in RUNNERS {
        let model = Model::start(|_| Reply::BadRequest);
        let project = connected(&model);
        real_agents::run(&project, runner, &["--agent-arg=--no-such-flag"]).exits(3).says("--no-such-flag'");
        let project = connected(&model);
        real_agents::run(&project, runner, &["--until", "10s"]).exits(3).says("costs no attempt");
        assert_eq!(project.status()["state"]["iteration"], 0);
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_reserve_ends_the_night_before_the_next_item_would_use_it() {
    let resets_at = jiff::Timestamp::now().as_second() + 3 * 86_400;
    for runner in RUNNERS {
        let mut sessions = 0;
        let model = Model::start(move |conversation| {
            sessions += usize::from(conversation.results.is_empty());
            let moves = [shell("touch $AUTOLOOP_ITEM"), autoloop_tests::model::report("done", "Add a file")];
            let reply = moves.get(conversation.results.len()).cloned().unwrap_or(Reply::Say("Finished."));
            Reply::Metered { reply: Box::new(reply), percent: 25 * sessions, resets_at }
        });
        let mut project = connected(&model);
        project.env.remove("ANTHROPIC_API_KEY");
        project.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
        let args = ["--queue", project.queue(&["a", "b", "c"]), "--verify", GATE, "--until", "8h", "--reserve", "40%"];
        project
            .autoloop(&[&["run", "--runner", runner], &args[..]].concat())
            .exits(3)
            .says("50% of the")
            .says("keeps 40%");
        assert_eq!(project.statuses(), "a=gated b=gated c=open", "{runner}");
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_session_that_reaches_the_reserve_is_cut_off_at_no_cost_to_its_item() {
    let resets_at = jiff::Timestamp::now().as_second() + 3 * 86_400;
    for runner in RUNNERS {
        let reply = Box::new(shell("touch half; sleep 1"));
        let model = Model::start(move |_| Reply::Metered { reply: reply.clone(), percent: 70, resets_at });
        let mut project = connected(&model);
        project.env.remove("ANTHROPIC_API_KEY");
        project.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
        real_agents::run(&project, runner, &["--until", "8h", "--reserve", "40"]).exits(3).says("70% of the");
        assert_eq!(project.status()["state"]["iteration"], 0);
    }
}

#[test]
fn a_reserve_that_cannot_hold_is_warned_of_and_one_that_is_no_percentage_is_refused() {
    project()
        .run("true", &["Task", "--reserve", "40%", "--max", "1"])
        .says("--reserve cannot hold for the command runner");
    project().run("true", &["Task", "--reserve", "0.4"]).exits(2).says("write it as in 40%");
}
