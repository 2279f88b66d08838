//! What a gate gets, what it may not reach, and what the next attempt is told of it.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::DILIGENT;

use crate::project;

#[test]
fn a_gate_gets_ci_unless_the_user_has_set_it() {
    for (given, seen) in [(None, "1"), (Some("false"), "false")] {
        let mut project = project();
        given.iter().for_each(|value| project.set("CI", value));
        project.run(DILIGENT, &["Task", "--verify", r#"mark ci "$CI""#]).exits(0);
        assert_eq!(project.out("ci"), seen);
    }
}

#[test]
fn a_pipe_that_hides_the_exit_code_is_named_at_the_start_and_in_the_report() {
    let said = project().run(DILIGENT, &["Task", "--verify", "test ! -e broken | tee /dev/null"]).exits(0);
    assert!(said.stderr.contains("hides the exit code") && said.stdout.contains("hides the exit code"));
    project().run(DILIGENT, &["Task", "--verify", "echo yes | grep -q yes"]).exits(0).never_says("hides");
}

#[test]
fn a_link_that_leads_to_the_checkouts_sources_is_refused_at_the_start() {
    let project = project();
    project.commit(&[("packages/core/index.js", ""), (".gitignore", "node_modules\n")]);
    project.sh("mkdir -p node_modules/@demo node_modules/other");
    let setup = format!("ln -s {}/node_modules node_modules", project.root);
    project.run(DILIGENT, &["Task", "--setup", &setup]).exits(0);
    project.sh("ln -s ../../packages/core node_modules/@demo/core");
    project.run(DILIGENT, &["Another", "--setup", &setup]).exits(1).says("runs ./packages/core from your checkout");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_next_attempt_can_read_the_whole_output_inside_the_fence() {
    let project = project();
    let agent = r#"log=$(sed -n 's/^The whole output is in //p')
        if [ -n "$log" ]; then wc -l < "$log" > lines; rm broken; else touch broken; fi; report done"#;
    let args = ["Task", "--verify", "seq 5000; test ! -e broken", "--permission-mode", "workspace-contained"];
    project.run(agent, &args).exits(0);
    assert_eq!(project.sh(&format!("git show {}:lines", project.branch())), "5000");
}

#[test]
fn accept_takes_the_known_failures_as_the_run_did() {
    let project = project();
    let gate = "echo 'not ok 1 - old'; echo 'ok 2 - other'; echo 1..2; exit 1";
    project.run(DILIGENT, &["Task", "--verify", gate, "--accept-failing"]).exits(0).says("Still failing: old");
    project.autoloop(&["accept", "--all"]).exits(0);
    assert_eq!(project.sh("cat task.txt"), "work");
}

#[test]
fn prep_and_doctor_name_a_check_that_shows_nothing() {
    let project = project();
    project.write("../queue.json", r#"[{"title": "A", "check": "true"}, {"title": "B", "check": "nosuchtool"}]"#);
    for verb in ["doctor", "prep"] {
        let mut command = project.with_agent(verb, DILIGENT, &["--queue", "../queue.json", "--yes"]);
        Outcome::of(&mut command).says("passes before any work").says("cannot run");
    }
}
