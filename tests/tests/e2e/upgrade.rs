//! An upgrade in mid-run: what the first release left on the machine is carried on.

use std::fs::{self, File};

use autoloop_tests::process::{Outcome, wait_for};
use autoloop_tests::project::{DILIGENT, Project};
use autoloop_tests::recorded;
use camino::{Utf8Path, Utf8PathBuf};
use jiff::SignedDuration;
use serde_json::Value;

use crate::formats::{VERSION_1, assert_released_schema_accepts};
use crate::project;

/// Made up. Only the recorded journal has it.
const PASSWORD: &str = "Zk3vQ9wLp27Xn5Rb";
const PASSED: SignedDuration = SignedDuration::from_mins(-1);

/// A recorded run, whose agent notes each call and whose gate needs the password and the copied file.
fn restored(name: &str, reset_in: SignedDuration) -> (Project, Utf8PathBuf) {
    let project = project();
    project.tool("agent", &format!(r#"echo "$AUTOLOOP_ITEM" >> "$OUT/calls"; {DILIGENT}"#));
    project.tool("gate", &format!(r#"test -e local.cfg && echo "$1" | grep -q {PASSWORD}"#));
    project.write("local.cfg", "local\n");
    project.write("../out/calls", "");
    let local = recorded::restore(&project, &Utf8Path::new(VERSION_1).join("runs").join(name), reset_in);
    (project, local)
}

fn calls(project: &Project) -> String {
    project.out("calls").replace('\n', " ")
}

fn on_branch(project: &Project, path: &str) -> String {
    project.sh(&format!("git show {}:{path}", project.branch()))
}

/// The run is over, with one commit for each of these items, and nothing on it that should not be.
#[track_caller]
fn assert_finished(project: &Project, items: &[&str]) {
    let (status, branch) = (project.status(), project.branch());
    assert_eq!(status["phase"], "ended");
    assert_eq!(project.statuses(), items.iter().map(|id| format!("{id}=gated")).collect::<Vec<_>>().join(" "));
    let commits = project.sh(&format!("git log --reverse --format='%(trailers:key=Autoloop-Item,valueonly)' {branch}"));
    assert_eq!(commits.split_whitespace().collect::<Vec<_>>(), items);
    assert_eq!(on_branch(project, "a.txt"), "recorded");
    assert!(!project.landed().contains("local.cfg"));
    assert!(!project.sh(&format!("git log -p {branch}")).contains(PASSWORD));
    project.sh("git fsck --strict");
    assert_released_schema_accepts(project);
}

#[track_caller]
fn assert_edits_and_request_survived(project: &Project) {
    let added = project.status()["state"]["queue"][3].clone();
    assert_eq!(added["title"], "Build late");
    let late = added["id"].as_str().unwrap();
    assert_finished(project, &["a", "b", "c", late]);
    assert_eq!(calls(project), format!("b c {late}"));
    assert_eq!([on_branch(project, "half.txt"), on_branch(project, "README.md")], ["half", "hello\nedited"]);
}

#[test]
fn an_agents_edits_and_a_waiting_request_survive() {
    let (project, _) = restored("working", PASSED);
    assert_eq!(project.status()["phase"], "interrupted");
    project.autoloop(&["run"]).exits(0);
    assert_edits_and_request_survived(&project);
}

#[test]
fn the_installed_job_finds_its_checkout_and_its_path_in_the_job_file() {
    let (project, local) = restored("working", PASSED);
    let job: Value = serde_json::from_slice(&fs::read(local.join("job.json")).unwrap()).unwrap();
    let mut command = project.command(&project.program);
    command.args(["drive", "detached", job["name"].as_str().unwrap(), local.as_str()]);
    Outcome::of(command.current_dir(&project.scratch).env("PATH", "/usr/bin:/bin")).exits(0);
    assert_edits_and_request_survived(&project);
}

#[test]
fn a_saved_candidate_lands_without_another_session() {
    let (project, _) = restored("verifying", PASSED);
    assert!(project.sh("git fsck --unreachable").contains("unreachable tree"));
    project.autoloop(&["run"]).exits(0);
    assert_finished(&project, &["a", "b", "c"]);
    assert_eq!([calls(&project), on_branch(&project, "b.txt")], ["c", "recorded"]);
}

#[test]
fn a_published_iteration_is_not_repeated() {
    let (project, _) = restored("published", PASSED);
    project.autoloop(&["run"]).exits(0);
    assert_finished(&project, &["a", "b", "c"]);
    assert_eq!([calls(&project), on_branch(&project, "b.txt")], ["c", "recorded"]);
    assert_eq!(project.status()["state"]["iteration"], 3);
    assert_eq!(project.sh("git for-each-ref 'refs/autoloop/*/attempt-*'"), "");
}

#[test]
fn a_usage_limit_is_still_waited_for() {
    let (project, _) = restored("waiting", SignedDuration::from_hours(2));
    project.autoloop(&["tick"]).exits(0);
    assert_eq!((calls(&project), &project.status()["phase"]), (String::new(), &"waiting".into()));
}

#[test]
fn a_cut_off_attempts_edits_are_used_once_the_limit_lifts() {
    let (project, _) = restored("waiting", PASSED);
    project.autoloop(&["run"]).exits(0);
    assert_finished(&project, &["a", "b", "c"]);
    assert_eq!([calls(&project), on_branch(&project, "half.txt")], ["b c", "half"]);
}

#[test]
fn a_pause_holds_until_resume_arms_the_recorded_driver() {
    let (project, local) = restored("paused", PASSED);
    project.autoloop(&["tick"]).exits(0);
    assert_eq!((calls(&project), &project.status()["phase"]), (String::new(), &"paused".into()));

    project.autoloop(&["resume"]).exits(0).says("detached");
    project.wait_for_phase("ended");
    wait_for("the job to leave", || File::open(local.join("job.lock")).map_or(true, |lock| lock.try_lock().is_ok()));
    assert_finished(&project, &["a", "b", "c"]);
    assert_eq!([calls(&project), on_branch(&project, "half.txt")], ["b c", "half"]);
}

#[test]
fn a_base_that_the_remote_lacks_is_not_published() {
    let (project, local) = restored("working", PASSED);
    project.sh("git init -q --bare ../remote.git; git remote add origin ../remote.git");
    let mut grants: Value = serde_json::from_slice(&fs::read(local.join("grants.json")).unwrap()).unwrap();
    grants["remote"] = "origin".into();
    fs::write(local.join("grants.json"), grants.to_string()).unwrap();
    project.autoloop(&["run"]).exits(0).says("of yours that origin lacks");
    assert_eq!(project.sh("git -C ../remote.git for-each-ref"), "");
    project.sh("git push -q origin main");
    project.autoloop(&["tick"]).exits(0);
    assert!(project.sh("git -C ../remote.git branch").contains(&project.branch()));
}
