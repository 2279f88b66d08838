//! Event streams that the mock cannot make a real CLI print, from a script that stands in for it.

use autoloop_tests::process::{Outcome, is_alive, is_root};
use autoloop_tests::project::{FULL_ACCESS, GATE, Project};
use serde_json::{Value, json};

use crate::project;

fn line(event: &Value) -> String {
    format!("echo '{event}'\n")
}

fn success() -> Value {
    json!({"type": "result", "subtype": "success", "total_cost_usd": 0.5, "structured_output": {"outcome": "done"}})
}

fn run(project: &mut Project, script: &str, args: &[&str]) -> Outcome {
    project.set("IS_SANDBOX", 1);
    project.tool("claude", &format!("[ \"$1\" = -p ] || exit 0\ntouch \"$AUTOLOOP_ITEM\"\n{script}"));
    project.autoloop(&[&["run", "--verify", GATE], &FULL_ACCESS[..], args].concat())
}

#[test]
fn an_error_that_calls_itself_a_success_lands_nothing() {
    let mut project = project();
    let result = json!({"type": "result", "subtype": "success", "is_error": true, "result": "Prompt is too long"});
    run(&mut project, &line(&result), &["Task"]).exits(3);
    assert_eq!(project.landed(), "");
    assert!(!project.sh("git log --all --format=%s").contains("too long"));
}

#[test]
fn a_cli_that_lingers_after_its_result_is_ended_and_the_result_kept() {
    let mut project = project();
    run(&mut project, &format!("{}mark agent; exec sleep 300", line(&success())), &["Task"]).exits(0);
    assert!(!is_alive(project.pid("agent")));
}

#[test]
fn the_result_is_found_after_a_huge_line() {
    let script = format!("head -c 20000000 /dev/zero | tr '\\0' x; echo\n{}", line(&success()));
    run(&mut project(), &script, &["Task"]).exits(0).says("$0.50");
}

#[test]
fn a_session_that_dies_without_its_count_says_that_the_total_is_too_low() {
    let of_claude = json!({"type": "assistant", "message": {"id": "a", "usage": {"input_tokens": 7}}});
    let of_codex = json!({"type": "item.completed", "item": {"type": "agent_message", "text": "Looking"}});
    for (runner, event) in [("claude", of_claude), ("codex", of_codex)] {
        let mut project = project();
        let script = format!("{}exit 9", line(&event));
        project.tool("codex", &format!("[ \"$1\" = exec ] || exit 0\ntouch work\n{script}"));
        run(&mut project, &script, &["Task", "--runner", runner, "--max", "1"]).exits(3).says("total is too low");
    }
}

#[test]
fn overage_is_not_spent_unasked() {
    let tomorrow = jiff::Timestamp::now().as_second() + 86_400;
    for (in_use, flag, expected) in [
        (false, "--no-push", "a=gated b=gated"),
        (true, "--no-push", "a=gated b=open"),
        (true, "--allow-overage", "a=gated b=gated"),
    ] {
        let mut project = project();
        let info =
            json!({"status": "allowed", "overageStatus": "rejected", "isUsingOverage": in_use, "resetsAt": tomorrow});
        let script = line(&json!({"type": "rate_limit_event", "rate_limit_info": info})) + &line(&success());
        let queue = project.queue(&["a", "b"]);
        run(&mut project, &script, &["--queue", queue, "--until", "8h", flag]);
        assert_eq!(project.statuses(), expected);
    }
}

#[test]
fn a_denied_call_is_listed_and_an_exported_key_is_named() {
    let mut project = project();
    project.set("ANTHROPIC_API_KEY", "dummy");
    let mut result = success();
    result["permission_denials"] = json!([{"tool_name": "Bash", "tool_input": {"command": "sudo id"}}]);
    let outcome = run(&mut project, &line(&result), &["Task"]).exits(0);
    outcome.says("denied: Bash sudo id").says("that key will be billed").says("There is no budget");
}

#[test]
fn root_is_told_before_any_branch_is_cut() {
    let project = project();
    project.tool("claude", &line(&success()));
    let outcome = project.autoloop(&["run", "Task", FULL_ACCESS[0], FULL_ACCESS[1]]);
    assert_eq!(outcome.stderr.contains("refuses full access as root"), is_root());
    assert_eq!(project.sh("git branch --list 'autonomous/*'").is_empty(), is_root());
}

#[test]
fn a_cli_in_a_folder_with_a_space_gets_arguments_that_a_windows_shim_could_take() {
    let mut project = project();
    project.tool(
        "claude",
        &format!(
            "printf '%s ' \"$@\" > \"$OUT/args\"; echo '{}'",
            r#"{"type":"result","structured_output":{"outcome":"done"}}"#
        ),
    );
    project.sh("mkdir '../my tools'; mv ../bin/claude '../my tools'");
    project.set("PATH", format!("{}/my tools:{}", project.scratch, project.env["PATH"]));
    project.set("IS_SANDBOX", 1);
    project.autoloop(&["run", "Quote & escape", "--permission-mode", "unattended-full-access"]).exits(0);
    // `cmd` takes one line of 8191 characters, in which each quote is doubled.
    let args = project.out("args");
    assert!(
        args.len() + args.matches('"').count() < 7000 && !args.contains(['\n', '%']) && !args.contains("escape"),
        "{args}"
    );
}
