//! The Agent Client Protocol, with a shell script as the agent.

use autoloop_tests::process::{Outcome, is_alive};
use autoloop_tests::project::Project;
use serde_json::{Value, json};

use crate::project;

/// `hear` takes the next message and keeps it in `$OUT/heard`, `answer` and `fail` reply to it, and `update` tells news.
const SPEECH: &str = r#"
hear() { IFS= read -r line || exit 0; printf '%s\n' "$line" >> "$OUT/heard"; id=${line#'{"id":'}; id=${id%%,*}; }
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${2:-$id}" "$1"; }
fail() { printf '{"jsonrpc":"2.0","id":%s,"error":{"code":%s,"message":"%s"}}\n' "$id" "$1" "$2"; }
update() { printf '{"jsonrpc":"2.0","method":"session/update","params":{"update":{"sessionUpdate":"%s",%s}}}\n' "$1" "$2"; }
say() { update agent_message_chunk '"content":{"type":"text","text":"'"$1"'"}'; }
ask() {
    options='[{"optionId":"ever","kind":"allow_always"},{"optionId":"once","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}]'
    printf '{"jsonrpc":"2.0","id":"may","method":"session/request_permission","params":{"toolCall":{%s},"options":%s}}\n' "$1" "$options"
    hear
}
greet() { hear; answer '{"protocolVersion":1}'; hear; answer '{"sessionId":"s"'"$1"'}'; hear; prompt=$id; }
end() { answer '{"stopReason":"'"${1:-end_turn}"'","usage":{"inputTokens":7,"outputTokens":3}}' "$prompt"; }
finish() { say 'Finished. {\"outcome\": \"done\", '; say '\"summary\": \"Add it\"}'; end; hear; }
"#;

fn run(project: &Project, script: &str, args: &[&str]) -> Outcome {
    project.tool("agent", &format!("{SPEECH}{script}"));
    let work = if args.contains(&"--queue") { &[][..] } else { &["Task"] };
    let review = if args.iter().any(|arg| arg.starts_with("--review")) { &[][..] } else { &["--no-review"] };
    project.run("agent", &[work, &["--runner", "acp"], review, args].concat())
}

fn heard(project: &Project) -> Vec<Value> {
    project.out("heard").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_session_is_followed_through_noise_unknown_messages_and_a_huge_request() {
    let script = r#"echo 'Loading…'; greet; printf '\377{ not JSON\n[1]\n{"id":77,"result":{}}\n'
        update from_the_future '"x":1'; echo '{"jsonrpc":"2.0","method":"_vendor/ping"}'
        echo '{"jsonrpc":"2.0","id":0,"method":"fs/read_text_file","params":{"path":"README.md"}}'; hear
        update tool_call '"kind":"execute","title":"Build","rawInput":{"command":"make it"}'
        ask '"kind":"edit","rawInput":{"text":"'$(head -c 6000000 /dev/zero | tr '\0' x)'"}'
        update usage_update '"cost":{"amount":0.25,"currency":"USD"}'; touch new; finish"#;
    let project = project();
    run(&project, script, &[]).exits(0).says("make it").says("$0.25").says("Add it");
    let heard = heard(&project);
    assert!(heard[2]["params"]["prompt"][0]["text"].as_str().unwrap().contains("End your last message with"));
    assert_eq!(
        (&heard[3]["error"]["code"], &heard[4]["result"]["outcome"]["optionId"]),
        (&json!(-32601), &json!("once"))
    );
    assert_eq!(
        (project.landed(), &project.status()["state"]["record"]["spend"]["tokens"]["input"]),
        ("new".into(), &json!(7))
    );
    project
        .autoloop(&["log", "task"])
        .exits(0)
        .says("ran      make it")
        .says(r#"Finished. {"outcome": "done", "summary""#);
}

#[test]
fn the_runner_is_stored_so_that_the_first_schema_holds_and_is_carried_on() {
    let project = project();
    let queue = project.queue(&["a", "b"]);
    run(&project, "greet; touch $AUTOLOOP_ITEM; finish", &["--queue", queue, "--max", "1"]).exits(3);
    let state = &project.status()["state"];
    assert_eq!((&state["runner"], &state["runner_profile"]), (&json!("command"), &json!("acp")));
    project.autoloop(&["run", "--max", "2"]).exits(0);
    assert_eq!(project.landed(), "a b");
}

#[test]
fn it_plans_with_the_strong_model_and_works_and_reviews_with_the_usual_one() {
    let script = r#"greet ',"configOptions":[{"id":"m","category":"model"}]'; echo "$AUTOLOOP_ROLE $line" >> "$OUT/models"
        answer '{}'; hear; prompt=$id; touch new
        [ $AUTOLOOP_ROLE = plan ] || finish; say '{\"outcome\":\"done\",\"add\":[{\"title\":\"Step\"}]}'; end"#;
    let project = project();
    run(&project, script, &["--plan", "--review", "--model", "small", "--plan-model", "large"]).exits(0);
    let choices = project.sh(r#"sed 's/ .*"value":"\([a-z]*\)".*/=\1/' "$OUT/models""#);
    assert_eq!(choices, "plan=large\nwork=small\nreview=small");
}

#[test]
fn it_is_cancelled_politely_and_killed_if_that_does_not_help() {
    let polite =
        r#"greet; say Thinking; hear; update usage_update '"cost":{"amount":0.5,"currency":"USD"}'; end cancelled"#;
    let project = project();
    run(&project, polite, &["--idle-timeout", "2s", "--attempts", "1"]).exits(3).says("of silence").says("$0.50");
    assert_eq!(heard(&project)[3]["method"], "session/cancel");

    let project = crate::project();
    let deaf = "greet; say Thinking; trap '' TERM; mark agent $$; while :; do sleep 1; done";
    run(&project, deaf, &["--timeout", "2s", "--attempts", "1"]).exits(3).says("timed out");
    assert!(!is_alive(project.pid("agent")));
}

#[test]
fn a_reviewers_wrong_model_and_a_forgotten_runner_are_said_at_once() {
    let script = r#"[ $AUTOLOOP_ROLE != review ] || { greet ',"models":{}'; fail -32602 Unknown; exit; }; greet; touch new; finish"#;
    let outcome = run(&project(), script, &["--review-model", "bgi"]).exits(0);
    assert!(outcome.stderr.contains("not reviewed") && outcome.stderr.contains("bgi (Unknown); check --review-model"));
    project().run("true --acp", &["Task", "--max", "1"]).says("add --runner acp");
}

#[test]
fn a_report_counts_although_a_tool_call_follows_it() {
    let script = r#"greet; say '{\"outcome\":\"blocked\",\"summary\":\"No such API\"}'; update tool_call '"title":"Tidy up"'; end"#;
    run(&project(), script, &[]).exits(3).says("No such API");
}

#[test]
fn a_session_is_cancelled_at_the_budget() {
    let script =
        r#"greet; say Working; update usage_update '"cost":{"amount":2,"currency":"USD"}'; hear; end cancelled"#;
    run(&project(), script, &["--budget-usd", "1"]).exits(3).says("stopped at the budget ($2.00");
}

#[test]
fn only_a_session_that_had_its_chance_costs_an_attempt() {
    let thought = r#"greet; say Looking; update agent_thought_chunk '"content":{"text":"Attempt failed with status 429. Retrying"}'; hear; hear"#;
    for (script, said, iterations) in [
        ("echo 'usage: agent [--acp]' >&2; exit 1", "usage: agent [--acp]", 0),
        ("hear; hear", "never answered in the Agent Client Protocol", 0),
        (r#"hear; answer '{"protocolVersion":9}'"#, "version 9", 0),
        ("hear; answer '{}'; hear; fail -32000 'Who are you'", "not logged in (Who are you)", 0),
        ("greet; fail -32603 'Gremlins'", "no answer from its model (Gremlins)", 0),
        ("greet; say Looking; fail 429 'Slow down'", "Slow down", 0),
        ("greet; say 'Error: 503 from upstream'; end", "503 from upstream", 0),
        (thought, "status 429", 0),
        ("greet; say Looking; fail -32603 'Gremlins'", "failed (Gremlins)", 1),
        ("greet; say Looking; end max_turn_requests", "ran out of turns", 1),
    ] {
        let project = project();
        run(&project, script, &["--attempts", "1", "--max", "1", "--idle-timeout", "2s", "--until", "4s"])
            .exits(3)
            .says(said);
        assert_eq!(project.status()["state"]["iteration"], iterations, "{script}");
    }
}

#[test]
#[ignore = "needs the sandbox"]
fn in_the_fence_an_edit_outside_the_worktree_is_denied_and_reported() {
    let script = r#"greet; ask '"kind":"edit","title":"Edit yours","locations":[{"path":"/elsewhere/file"}]'
        ask '"kind":"edit","locations":[{"path":"'$PWD'/new"}]'; touch new; finish"#;
    let project = project();
    let args = ["--permission-mode", "workspace-contained", "--allow-write", "../out", "--env", "OUT"];
    run(&project, script, &args).exits(0).says("A tool call was denied: Edit yours");
    let answers: Vec<_> = heard(&project)[3..].iter().map(|it| it["result"]["outcome"]["optionId"].clone()).collect();
    assert_eq!(answers, ["no", "once"]);
}
