//! Timeouts, signals, and processes that would rather stay.

use std::process::Stdio;

use autoloop_tests::process::{is_alive, wait_for};
use autoloop_tests::project::DILIGENT;
use serde_json::json;

use crate::project;

const STUBBORN: &str = "trap '' INT TERM HUP; touch half; mark agent; while :; do sleep 0.1; done";

#[test]
fn an_agent_that_runs_too_long_or_goes_silent_is_ended() {
    let chatty = "trap '' TERM; mark agent; while :; do echo busy; sleep 0.1; done";
    for (agent, limit, said) in
        [(chatty, "--timeout", "after 1s"), ("mark agent; echo hi; sleep 300", "--idle-timeout", "of silence")]
    {
        let project = project();
        project.run(agent, &["Task", limit, "1s", "--attempts", "1"]).exits(3).says(said).never_says("waiting");
        assert!(!is_alive(project.pid("agent")));
    }
}

#[test]
fn a_gate_or_a_set_up_that_hangs_is_ended() {
    let project = project();
    let gate = [
        "Task",
        "--verify",
        "test ! -e task.txt || { mark gate; sleep 300; }",
        "--gate-timeout",
        "1s",
        "--attempts",
        "1",
    ];
    project.run(DILIGENT, &gate).exits(3).says("timed out");
    assert!(!is_alive(project.pid("gate")));
    project.run(DILIGENT, &["Other", "--setup", "sleep 300", "--gate-timeout", "1s"]).exits(1).says("timed out");
}

#[test]
#[cfg(target_os = "linux")]
fn daemons_are_gone_before_the_gate_even_with_a_new_session_and_no_environment() {
    let project = project();
    let agent = format!("setsid sleep 300 & mark one $!; (setsid env -i sleep 300 & mark two $!); {DILIGENT}");
    let gate = r#"for name in one two; do ! kill -0 "$(cat "$OUT/$name")" || exit 1; done"#;
    project.run(&agent, &["Task", "--verify", gate, "--attempts", "1"]).exits(0);
    assert!(!is_alive(project.pid("one")) && !is_alive(project.pid("two")));
}

#[test]
fn a_flood_of_output_is_capped_on_disk() {
    let project = project();
    project.run(&format!("head -c 40000000 /dev/zero; echo last words; {DILIGENT}"), &["Task"]).exits(0);
    let size: u64 = project.sh("cat .git/autoloop/*/transcripts/* | wc -c").parse().unwrap();
    assert!((8_000_000..9_000_000).contains(&size));
    project.sh("grep -aq 'last words' .git/autoloop/*/transcripts/0001-work.log");
}

#[test]
fn the_first_ctrl_c_finishes_the_iteration() {
    let project = project();
    let agent = format!(r#"mark agent; until [ -e "$OUT/go" ]; do sleep 0.02; done; {DILIGENT}"#);
    let mut engine = project.launch(&agent, &["--queue", project.queue(&["a", "b"])]);
    project.out("agent");
    engine.signal(libc::SIGINT);
    engine.wait_until_it_says("Finishing this iteration");
    project.sh("mark go");
    engine.finish().exits(3).says("cancelled");
    assert_eq!(project.statuses(), "a=gated b=open");
}

#[test]
fn every_way_to_stop_at_once_ends_the_tree_and_keeps_the_edits() {
    for (signal, phase) in
        [(libc::SIGINT, "ended"), (libc::SIGTERM, "interrupted"), (libc::SIGHUP, "interrupted"), (0, "ended")]
    {
        let project = project();
        let mut engine = project.launch(STUBBORN, &["Task"]);
        let agent = project.pid("agent");
        engine.signal(signal);
        match signal {
            0 => drop(project.autoloop(&["cancel", "--now"]).exits(0)),
            libc::SIGINT => {
                engine.wait_until_it_says("Ctrl-C again");
                engine.signal(signal);
            }
            _ => {}
        }
        engine.finish().exits(3);
        assert_eq!((is_alive(agent), &project.status()["phase"]), (false, &json!(phase)));
        project.run(DILIGENT, &[]).exits(0);
        assert_eq!(project.landed(), "half task.txt");
    }
}

#[test]
fn a_closed_pipe_harms_nothing() {
    let project = project();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = project.with_agent("run", DILIGENT, &["Task", "--json"]);
    let status = command.stdout(Stdio::from(writer.try_clone().unwrap())).stderr(writer).status().unwrap();
    assert_eq!((status.code(), project.statuses()), (Some(0), "task=gated".into()));
}

#[test]
fn time_asleep_is_not_held_against_the_agent() {
    let project = project();
    let agent = format!(r#"mark agent; until [ -e "$OUT/go" ]; do sleep 0.02; done; {DILIGENT}"#);
    let engine = project.launch(&agent, &["Task", "--timeout", "5s", "--attempts", "1"]);
    project.out("agent");
    engine.signal(libc::SIGSTOP);
    let asleep = std::time::Instant::now();
    wait_for("the timeout to pass on the clock", || asleep.elapsed().as_secs() >= 6);
    engine.signal(libc::SIGCONT);
    let heartbeat =
        || project.sh("ls -l --full-time .git/autoloop/*/heartbeat 2>/dev/null || ls -lT .git/autoloop/*/heartbeat");
    let before = heartbeat();
    wait_for("the engine to wake", || heartbeat() != before);
    project.sh("mark go");
    engine.finish().exits(0).never_says("timed out");
}
