//! A reviewer's finding, with real processes: the old copy, the mending, and the morning after one that stands.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::Project;

use crate::project;

const BREAKS: &str = r#"echo 'echo "$1$1"; [ -n "$1" ]' > double.sh; report done"#;
const FINDS: &str = r#"printf '#!/bin/sh\nsh double.sh "" || { echo "it fails on nothing"; exit 1; }\n' > empty.sh
    echo '{"outcome":"done","findings":[{"claim":"Empty text fails","run":"./empty.sh","files":["empty.sh"]}]}' > "$AUTOLOOP_REPORT""#;

fn night(project: &Project, review: &str, second_round: &str, args: &[&str]) -> Outcome {
    project.commit(&[("double.sh", "echo \"$1\"\n"), (".gitignore", "installed\n")]);
    let agent = format!(
        r#"case $AUTOLOOP_ROLE:$(cat) in review:*) {review};; *"it fails on nothing"*) {second_round};; *) {BREAKS};; esac"#
    );
    project.run(
        &agent,
        &[&["Double it", "--review", "--verify", "test -s README.md", "--setup", "touch installed"], args].concat(),
    )
}

#[test]
fn a_regression_is_reproduced_mended_and_reported() {
    let project = project();
    night(&project, FINDS, r#"echo 'echo "$1$1"' > double.sh; report done"#, &[])
        .exits(0)
        .says("1 bug found and mended");
    let report = project.autoloop(&["report", "--format", "json"]).json();
    let finding = &report["items"][0]["findings"][0];
    assert_eq!([&finding["kind"], &finding["status"], &finding["run"]], ["regression", "mended", "./empty.sh"]);
    assert_eq!(project.landed(), "double.sh");
    project.autoloop(&["reproduce", "task"]).exits(0).says("nothing to run");
    project.autoloop(&["reproduce", "other"]).exits(1).says("no item other");
}

#[test]
fn one_that_stands_can_be_seen_and_is_accepted_only_by_name() {
    let project = project();
    night(&project, FINDS, r#"echo '{"outcome":"done","disputed":"Nothing is an error"}' > "$AUTOLOOP_REPORT""#, &[]);
    project.autoloop(&["report"]).says("Nothing is an error").says("autoloop reproduce task");
    project.autoloop(&["reproduce", "task"]).exits(3).says("$ ./empty.sh\nit fails on nothing");
    project.autoloop(&["accept", "--all"]).says("it has a bug that the reviewer has shown");
    assert_eq!(project.sh("sh double.sh a"), "a");
    project.autoloop(&["accept", "task"]).exits(0);
    assert_eq!(project.sh("sh double.sh a"), "aa");
}

#[test]
fn one_that_hangs_is_dropped() {
    let project = project();
    let hangs = r#"echo '{"findings":[{"claim":"It is slow","run":"sleep 600"}]}' > "$AUTOLOOP_REPORT""#;
    night(&project, hangs, "exit 1", &["--gate-timeout", "3s"]).exits(0).says("because its command hung");
}

#[test]
#[ignore = "needs bubblewrap"]
fn in_the_sandbox_the_old_project_is_set_up_and_can_only_be_read() {
    let project = project();
    let looks = r#"seen="$(sh double.sh a) $(cd "$AUTOLOOP_OLD" && ls installed && sh double.sh a && ! touch new && echo safe)"
        echo "{\"outcome\":\"done\",\"summary\":\"$(echo $seen)\"}" > "$AUTOLOOP_REPORT""#;
    night(&project, looks, "exit 1", &["--permission-mode", "workspace-contained"])
        .exits(0)
        .says("aa installed a safe");
    project.autoloop(&["clean"]).exits(0);
    assert_eq!(project.sh("git worktree list | wc -l"), "1");
}
