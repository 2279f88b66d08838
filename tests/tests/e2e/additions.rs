//! What is added to a gate to learn its tests is never why it fails.

use autoloop_tests::project::Project;

use crate::project;

const SUMMARY: &str =
    r"printf 'Test run summary: Passed!\n  total: %s\n  failed: 0\n  succeeded: %s\n  skipped: 0\n' $n $n";

/// Its `dotnet` notes how it is called, does `first`, and then passes a test for each line of a file.
fn with_runner(first: &str) -> Project {
    let project = project();
    project.commit(&[("cases", "a\nb\n")]);
    project.tool("dotnet", &format!("echo \"$*\" >> \"$OUT/calls\"\n{first}\nn=$(grep -c . cases)\n{SUMMARY}"));
    project
}

#[test]
fn a_flag_that_the_runner_refuses_is_left_out_and_a_lost_test_is_still_seen() {
    let project = with_runner(r#"[ $# = 1 ] || { echo "Unknown option '$2'"; exit 5; }"#);
    let agent = "if [ $AUTOLOOP_ITERATION = 1 ]; then echo a; else seq 3; fi > cases; report done";
    project.run(agent, &["Task", "--verify", "dotnet test"]).exits(0);
    assert!(project.log().contains("fewer tests ran: 1, down from 2"), "{}", project.log());
    assert_eq!(project.landed(), "cases");
    assert_eq!(project.out("calls").matches("--logger").count(), 2);
}

#[test]
fn one_failure_by_chance_does_not_take_the_flag_away() {
    let project = with_runner(r#"[ -e "$OUT/seen" ] || { touch "$OUT/seen"; exit 1; }"#);
    project.run("seq 3 > cases; report done", &["Task", "--verify", "dotnet test"]).exits(0);
    assert_eq!(project.out("calls").lines().filter(|call| *call == "test").count(), 1);
}

#[test]
fn a_change_after_which_the_flag_is_refused_does_not_land() {
    let project = with_runner(r#"[ $# = 1 ] || [ ! -e strict ] || { echo "Unknown option '$2'"; exit 5; }"#);
    project.run("touch strict; report done", &["Task", "--verify", "dotnet test"]).exits(3);
    assert_eq!(project.landed(), "");
}
