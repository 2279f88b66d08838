//! `init`, `doctor` and the first `run`, on a project whose tools are shell scripts.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::{DILIGENT, Project};
use autoloop_tests::terminal::Terminal;
use serde_json::json;

use crate::project;

const WORKFLOW: &str = "on: pull_request\njobs:\n  ci:\n    steps:\n      - run: sh test.sh\n      - run: sh lint.sh\n      - run: sh deploy.sh\n";

fn with_ci() -> Project {
    let project = project();
    project.commit(&[
        (".github/workflows/ci.yml", WORKFLOW),
        ("test.sh", "printf 'ok 1 - it works\\n1..1\\n'"),
        ("lint.sh", "! grep -qs sloppy *.txt"),
        ("deploy.sh", "exit 1"),
    ]);
    project
}

#[test]
fn the_lint_that_ci_runs_guards_the_night() {
    let project = with_ci();
    project.autoloop(&["init"]).exits(3).says("`sh deploy.sh`: it may deploy").says("Nothing was written");
    assert!(!project.root.join("autoloop.toml").exists());
    project.autoloop(&["init", "--yes"]).exits(0).says("verify = \"sh test.sh && sh lint.sh\"");
    project
        .autoloop(&["run", "Task", "--command", "echo sloppy > a.txt; report done"])
        .exits(3)
        .says("the gate `sh test.sh && sh lint.sh` failed");
    assert_eq!(project.landed(), "");
}

#[test]
fn a_config_is_changed_only_on_request_and_keeps_its_other_settings() {
    let project = with_ci();
    project.write("autoloop.toml", "this is no TOML");
    project.autoloop(&["init", "--yes"]).exits(1).says("--force");
    project.autoloop(&["init", "--yes", "--force"]).exits(1).says("autoloop.toml: line 1");
    project.write("autoloop.toml", "verify = 'false'\n# Mine\nprotect = ['db/']\n");
    project.autoloop(&["init", "--yes", "--force", "--env", "API_TOKEN"]).exits(0);
    let written = project.sh("cat autoloop.toml");
    assert!(
        written.ends_with("env = [\"API_TOKEN\"]\n\n# Mine\nprotect = ['db/']") && !written.contains("false"),
        "{written}"
    );
    project.autoloop(&["init", "--yes", "--force"]).exits(0);
    assert_eq!(project.sh("cat autoloop.toml"), written);
}

#[test]
fn what_is_missing_is_named() {
    let project = project();
    project.commit(&[("package.json", r#"{"scripts": {"test": "bun test"}}"#), ("bun.lock", "")]);
    project
        .autoloop(&["init", "--yes"])
        .exits(1)
        .says("`bun install --frozen-lockfile` needs `bun`, and that is not installed");
    assert!(!project.root.join("autoloop.toml").exists());
    project.autoloop(&["doctor", "--quick", "--command", "true"]).exits(1).says("needs `bun`, which is not on PATH");
}

#[test]
fn an_agents_proposal_is_tried_like_any_other() {
    let project = project();
    project.commit(&[("Makefile", "test:\n\texit 1\n"), ("run-them", "test -e built")]);
    let proposing = |gate: &str| {
        let report = json!({"outcome": "done", "add": [{"title": "setup", "check": "touch built"}, {"title": "gate", "check": gate}]});
        project.autoloop(&["init", "--yes", "--command", &format!("echo '{report}' > \"$AUTOLOOP_REPORT\"")])
    };
    proposing("false").exits(1).says("With the agent's proposal");
    proposing("sh run-them && git push").exits(1).says("it may deploy");
    proposing("sh run-them")
        .exits(0)
        .says("setup = \"touch built\"")
        .says("fence-setup = true")
        .says("verify = \"sh run-them\"");
}

#[test]
#[ignore = "needs tmux"]
fn on_a_terminal_it_asks_before_it_writes() {
    let project = with_ci();
    let terminal = Terminal::open(&project, "autoloop init");
    terminal.shows("Write autoloop.toml? [y/N]");
    assert!(!project.root.join("autoloop.toml").exists());
    terminal.press(&["y", "Enter"]);
    terminal.shows("exit 0");
    assert!(project.root.join("autoloop.toml").exists());
}

#[test]
fn a_run_takes_over_the_worktree_that_doctor_set_up() {
    let project = project();
    project.commit(&[(".gitignore", "env\n")]);
    let args = ["--setup", r#"echo built >> "$OUT/set-ups"; pwd > env"#, "--verify", r#"test "$(cat env)" = "$PWD""#];
    let doctor = || Outcome::of(&mut project.with_agent("doctor", DILIGENT, &args)).exits(0);
    let night = |task| project.run(DILIGENT, &[&[task, "--no-fresh-clone"], &args[..]].concat()).exits(0);
    let set_ups = || project.out("set-ups").lines().count();
    doctor();
    assert_eq!(project.sh("git worktree list | wc -l"), "1");
    night("First");
    assert_eq!((set_ups(), project.landed()), (1, "task.txt".into()));

    doctor();
    project.commit(&[("README.md", "changed")]);
    night("Second");
    assert_eq!(set_ups(), 3);
    doctor();
    project.autoloop(&["clean"]).exits(0).says("that `doctor` or `init` had set up");
    assert_eq!(project.sh("find ~ -name README.md; git worktree list | wc -l"), "1");
}

#[test]
fn the_doctor_names_failing_tests_their_log_and_the_guess() {
    let project = project();
    project.commit(&[("verify.sh", "echo 'not ok 1 - commas are quoted'; seq 500; echo 1..1; exit 1")]);
    let said = project
        .autoloop(&["doctor", "--command", "true"])
        .exits(1)
        .says("Failing tests: commas are quoted")
        .says("the gate was guessed")
        .stdout;
    let log = said.split("The whole output is in ").nth(1).unwrap().lines().next().unwrap();
    assert_eq!(project.sh(&format!("wc -l < '{log}'")), "502");
}

#[test]
fn a_project_in_a_subfolder_is_judged_there() {
    let mut project = project();
    project.commit(&[("services/api/verify.sh", "test -e verify.sh"), ("services/web/verify.sh", "false")]);
    project.root = project.root.join("services/api");
    let agent = "grep -q 'in the folder `services/api`' && echo new > services/api/a && report done";
    project.autoloop(&["run", "Task", "--command", agent]).exits(0).says("(cd services/api && sh verify.sh)");
}

#[test]
fn accept_needs_the_final_gate_too() {
    let project = project();
    project.run(DILIGENT, &["Task", "--final-verify", "test ! -e slow-failure"]).exits(0);
    project.commit(&[("slow-failure", "")]);
    project.autoloop(&["accept", "--all"]).exits(1).says("the final gate failed");
    project.autoloop(&["accept", "--all", "--final-verify", ""]).exits(0);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_set_up_that_was_tried_in_the_fence_stays_there() {
    let project = with_ci();
    let set_up = format!("touch '{}/escaped' || true", project.root);
    project.autoloop(&["init", "--yes", "--setup", &set_up]).exits(0);
    project.autoloop(&["run", "Task", "--command", DILIGENT]).exits(0);
    assert!(!project.root.join("escaped").exists());
}
