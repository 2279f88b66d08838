//! `diff`, `log`, `status`, the report of a mixed night, and what `clean` offers.

use autoloop_tests::model::{Model, report};
use autoloop_tests::process::{Outcome, Running};
use autoloop_tests::project::{DILIGENT, Project};

use crate::real_agents::{RUNNERS, connected, run, shell};
use crate::six_items::morning;
use crate::{PROGRAM, project};

#[test]
fn the_report_says_what_to_know_and_what_to_type() {
    let project = morning();
    project.add_remote();
    project.autoloop(&["reject", "b", "No six"]).exits(0);
    let filters = vec![(r"\d{4}-\d\d-\d\d", "[date]"), (r"\b\d+(\.\d)?m?s\b", "[time]")];
    insta::with_settings!({filters => filters}, { insta::assert_snapshot!(project.autoloop(&["report"]).stdout) });
}

#[test]
fn a_diff_is_of_one_item_or_of_all_and_never_of_the_records() {
    let project = morning();
    project.autoloop(&["diff", "c"]).exits(0).says("+++ b/c.txt").never_says("d.txt");
    project.autoloop(&["diff", "--stat"]).exits(0).says("8 files changed").never_says(".claude");
    project.autoloop(&["diff", "e"]).exits(0).says("No change has landed");
    project.autoloop(&["diff", "z"]).exits(1).says("has no item `z`");
    project.write("../all.patch", project.autoloop(&["diff"]).stdout);
    project.sh("git apply ../all.patch; test -e f.txt");
}

#[test]
fn the_log_tells_each_session_and_follows_a_live_one() {
    let project = project();
    project.sh(r#"mkfifo "$OUT/go""#);
    let wait = r#"printf 'Reading \033[2Jthe parser\n'; [ $AUTOLOOP_ITEM = a ] || { mark at-b; cat "$OUT/go"; }"#;
    let night = project
        .launch(&format!("{wait}; {DILIGENT}"), &["--queue", project.queue(&["a", "b"]), "--verify", "echo 4 fine"]);
    project.out("at-b");
    project.autoloop(&["status"]).says("working on item b").says("in progress     b:").never_says("not started");
    let mut follower = Running::start(project.command("sh").args(["-c", r#"exec "$0" log --follow >&2"#, PROGRAM]));
    follower.wait_until_it_says("Reading the parser");
    project.sh(r#"echo Going on > "$OUT/go""#);
    night.finish().exits(0);
    let followed = follower
        .finish()
        .exits(0)
        .says("the parser\n  Going on\nThe gate printed:\n  | 4 fine")
        .says("Changed b.txt (+1 -0)");
    followed.never_says("item a");
    project
        .autoloop(&["log", "a"])
        .exits(0)
        .says("Iteration 1, item a: Build a")
        .never_says("item b")
        .never_says("\u{1b}");
    project.autoloop(&["clean"]).exits(0);
    project.autoloop(&["log"]).exits(0).says("Done, and gated").says("no transcripts");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_log_of_a_real_agent_is_what_it_did_and_no_json() {
    for runner in RUNNERS {
        let model = Model::playing(vec![shell("echo work | tee inside | tr a-z A-Z"), report("done", "Add a file")]);
        let project = connected(&model);
        run(&project, runner, &[]).exits(0);
        let log = project.autoloop(&["log"]).exits(0).says("ran      echo work | tee inside").says("| WORK");
        log.says("said     Add a file").never_says("{\"");
    }
}

#[test]
fn status_lists_the_runs_of_every_repository_from_anywhere() {
    let (one, mut other) = (project(), Project::named(PROGRAM, "other"));
    other.set("HOME", &one.env["HOME"]);
    one.run(DILIGENT, &["First"]).exits(0);
    other.run("report needs_decision", &["Second"]).exits(3);
    let all = |args: &[&str]| Outcome::of(one.command(PROGRAM).current_dir(&one.scratch).args(args)).exits(0);
    all(&["status", "--all"]).says(one.root.as_str()).says("-second: ended").says("1 decision for you");
    std::fs::remove_dir_all(&other.root).unwrap();
    assert_eq!(all(&["status", "--all", "--json"]).json()["runs"].as_array().unwrap().len(), 1);
}

#[test]
fn clean_offers_the_prepared_file_and_the_pushed_branch() {
    let project = project();
    project.add_remote();
    project.autoloop(&["import", project.queue(&["a"]), "--write"]).exits(0);
    project.run(DILIGENT, &["--yes"]).exits(0);
    let left = || project.sh("(git status --short; git -C ../remote.git branch) | wc -l");
    project
        .autoloop(&["clean"])
        .exits(0)
        .says("Kept .claude/autonomous/STATE.json")
        .says("on origin; --yes removes it");
    assert_eq!(left(), "3");
    let edit = |from: &str, to: &str| {
        project.sh(&format!("sed -i.old 's/{from}/{to}/' .claude/autonomous/STATE.json; rm .claude/autonomous/*.old"))
    };
    edit("Build a", "Build more");
    project.autoloop(&["clean"]).exits(0).never_says("STATE.json");
    edit("Build more", "Build a");
    project.autoloop(&["clean", "--yes"]).exits(0);
    assert_eq!((left(), project.statuses()), ("1".into(), "a=gated".into()));
}

#[test]
fn the_log_of_a_failed_attempt_shows_its_error_and_not_the_gate_without_it() {
    let project = project();
    let gate = "[ -e task.txt ] || { seq -f 'fine %g' 40; exit; }; seq 50; echo 'error: no such name'; seq 90; exit 1";
    project.run(DILIGENT, &["Task", "--verify", gate, "--attempts", "1"]).exits(3);
    project.autoloop(&["log", "task"]).exits(0).says("| error: no such name").says("| 90").never_says("| fine");
}
