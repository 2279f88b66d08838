//! Runs each example, which `cargo test` has built, as its header says.
#![cfg(unix)]

use std::io::Write;
use std::process::Stdio;

use autoloop_tests::process::{Outcome, Running};
use autoloop_tests::project::{DILIGENT, GATE, Project};

fn project(example: &str) -> Project {
    let path = std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join(example);
    Project::new(path.to_str().unwrap())
}

fn branches(project: &Project) -> String {
    project.sh("git branch --list 'autonomous/*' --format '%(refname:short)'")
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_minimal_harness_carries_its_run_on_after_a_kill() {
    let project = project("minimal");
    let agent = format!("[ -e half ] || {{ touch half; sleep 300; }}; {DILIGENT}");
    let args = ["Add CSV export", GATE, &agent];
    let first = project.spawn(&args);
    autoloop_tests::process::wait_for("the edit", || !project.sh("ls ~/autoloop-work/*/*/*/half || true").is_empty());
    first.kill();
    project.autoloop(&args).exits(0).says("1 of 1 item done").says("of a planned").says("The engine died");
    assert_eq!(project.sh(&format!("git show {}:task.txt", branches(&project))), "work");
}

#[test]
fn the_minimal_harness_gets_the_config_as_the_command_does() {
    let project = project("minimal");
    let config = "setup = 'touch built'\npermission-mode = 'unattended-full-access'\nnotify = ['mark notified']\n";
    project.write("autoloop.toml", config);
    project.autoloop(&["Task", "test -e built", DILIGENT]).exits(0).says("1 of 1 item done");
    assert!(project.has_out("notified"));

    project.commit(&[]);
    project.autoloop(&["Another task", "mark gate", DILIGENT]).exits(1).says("cannot give full access");
    assert!(!project.has_out("gate"));
}

#[test]
fn a_guard_sends_the_in_process_agent_back() {
    let project = project("in_process");
    project.autoloop(&[]).exits(0).says("1 strike: a guard refused the change: NOTICE gains a TODO").says("2 done");
    assert_eq!(project.sh(&format!("git show {}:NOTICE", branches(&project))), "All rights reserved.");
}

#[test]
fn another_thread_stops_the_second_step() {
    let project = project("stepping");
    let agent = format!("[ $AUTOLOOP_ITEM = a ] || {{ mark b; sleep 300; }}; {DILIGENT}");
    let (input, mut keyboard) = std::io::pipe().unwrap();
    let running =
        Running::start(project.command(&project.program).args([project.queue(&["a", "b"]), &agent]).stdin(input));
    project.out("b");
    keyboard.write_all(b"\n").unwrap();
    running.finish().exits(0).says("iteration 1 is on the branch").says("Ended(Cancelled)");

    // The same work again resumes that run, with the agent that is named now.
    project.autoloop(&["../queue.json", DILIGENT]).exits(0).says("iteration 3 is on").says("Ended(QueueEmpty)");
    assert_eq!(branches(&project).lines().count(), 1);
}

#[test]
fn the_harness_in_memory_survives_every_death() {
    project("in_memory").autoloop(&[]).exits(0).says("The guard held").never_says("each of 0");
}

#[test]
fn the_validator_lists_a_queue_or_names_the_problem() {
    let project = project("validate");
    let check = |status: &str| {
        project.write(
            "state.json",
            format!(r#"{{"branch": "b", "queue": [{{"id": "a", "title": "A", "status": "{status}"}}]}}"#),
        );
        let file = std::fs::File::open(project.root.join("state.json")).unwrap();
        Outcome::of(project.command(&project.program).stdin(Stdio::from(file)))
    };
    check("open").exits(0).says("a: open");
    check("soon").exits(1).says("/queue/0/status");
}

#[test]
fn agents_of_your_own_work_in_lanes_and_a_measure_doubts_one() {
    let project = project("own_lanes");
    project
        .autoloop(&[])
        .exits(0)
        .says("3 of 3 items done")
        .says("in 3 lanes")
        .says("It adds 18 bytes.")
        .never_says("adds 8");
}

#[test]
fn every_command_around_a_run_is_a_few_calls() {
    let mut project = project("commands");
    project.commit(&[("Makefile", "test:\n\ttrue\n")]);
    project.tool("make", "true");
    project.write("../home/.config/autoloop/config.toml", "permission-mode = 'unattended-full-access'\n");
    project.add_remote();
    project.autoloop(&["init"]).exits(0);
    assert!(project.sh("cat autoloop.toml").contains("make test"));

    let commands = project.program.clone();
    project.program = commands.with_file_name("minimal");
    project.autoloop(&["Task", r#"test ! -e "$OUT/red""#, DILIGENT]).exits(0);
    project.program = commands;
    project.autoloop(&["status"]).says(": ended").says("task: done");
    project.autoloop(&["log"]).says("IterationFinished");
    project.autoloop(&["diff"]).says("+++ b/task.txt");
    project.autoloop(&["eval", "task", DILIGENT]).exits(0).says("passed");

    project.sh("mark red");
    ["pr", "accept"].into_iter().for_each(|command| _ = project.autoloop(&[command]).exits(1).says("Fails"));
    assert_eq!(project.sh("git log --all --format=%s --not --branches='autonomous/*'; ls *.txt || true"), "");
    project.sh("rm $OUT/red");
    project.autoloop(&["pr"]).exits(0).says("Pushed");
    project.autoloop(&["accept"]).exits(0);
    assert_eq!(project.sh("cat task.txt; git -C ../remote.git branch --list 'autoloop/*' | wc -l"), "work\n1");
}
