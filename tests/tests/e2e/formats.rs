//! What users stored with earlier releases opens whole, and what a later one stored is left alone.

use autoloop_core::state::State;
use autoloop_tests::project::{DILIGENT, Project};
use serde_json::Value;

use crate::{PROGRAM, project};

const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/formats/1");
const REGISTRY: &str = "../home/.local/state/autoloop/routines/registry.json";

fn stored(name: &str) -> String {
    std::fs::read_to_string(format!("{VERSION_1}/{name}")).unwrap()
}

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

#[test]
fn a_run_branch_is_read_answered_carried_on_and_accepted() {
    let project = Project::clone_of(PROGRAM, format!("{VERSION_1}/run.bundle").as_str().into());
    let state = parsed(&stored("STATE.json"));
    let branch = state["branch"].as_str().unwrap();
    assert_eq!(project.autoloop(&["status", "--json", "--run", branch]).json()["state"], state);
    project.autoloop(&["report", "--format", "html"]).exits(0).says("Which separator?").says("Agent: 2 in");

    project.autoloop(&["run", "--run", branch, "--yes", "--no-push", "--max", "9"]).exits(3);
    assert_eq!(project.statuses(), "a=checked b=blocked c=gated");
    project.autoloop(&["answer", "b", "Commas"]).exits(0);
    project.autoloop(&["run"]).exits(0);
    project.autoloop(&["accept", "--all"]).exits(0);
    assert_eq!(project.sh("ls"), "README.md\na.txt\nb.txt\nc.txt");
    assert!(project.log().contains("## Iteration 1, a: done"));
}

#[test]
fn a_state_file_is_valid_and_loses_nothing_in_a_rewrite() {
    let json = stored("STATE.json");
    project().autoloop(&["validate", "--strict", &format!("{VERSION_1}/STATE.json")]).exits(0);
    assert_eq!(parsed(&State::from_json(&json).unwrap().to_json()), parsed(&json));
}

#[test]
fn a_config_with_every_key_means_what_it_meant() {
    let project = project();
    project.write("autoloop.toml", stored("autoloop.toml"));
    project.autoloop(&["run", "Task"]).exits(0);
    assert!(project.branch().ends_with("-configured") && project.statuses() == "task=checked");
    insta::assert_snapshot!(format!("{:#}", project.status()["state"]["settings"]));
}

fn with_registry(json: &str) -> Project {
    let project = project();
    project.write(
        REGISTRY,
        json.replace("@REPOSITORY@", project.root.as_str()).replace("@HOME@", project.scratch.as_str()),
    );
    project
}

#[test]
fn a_routine_fires_again_and_its_definition_stands() {
    let project = with_registry(&stored("registry.json"));
    let routine = || parsed(&project.sh(&format!("cat {REGISTRY}")))["routines"]["tidy"].clone();
    let before = routine();
    project.autoloop(&["routine", "sweep"]).exits(0).says("tidy: completed");
    assert_eq!(routine()["definition"], before["definition"]);
    assert_ne!(routine()["history"]["last_run"], before["history"]["last_run"]);
    assert_eq!(project.landed(), "task.txt");
}

#[test]
fn a_newer_format_is_refused_by_name_and_untouched() {
    const REFUSAL: &str = "format version 2, and this autoloop reads up to 1; upgrade autoloop";
    let newer = |name| stored(name).replace("\"format_version\": 1", "\"format_version\": 2");

    let project = with_registry(&newer("registry.json"));
    project.write(".claude/autonomous/STATE.json", newer("STATE.json"));
    let files = || project.sh(&format!("cat {REGISTRY} .claude/autonomous/STATE.json; git for-each-ref"));
    let before = files();
    project.autoloop(&["routine", "sweep"]).exits(1).says(REFUSAL);
    project.autoloop(&["routine", "remove", "tidy"]).exits(1).says(REFUSAL);
    project.autoloop(&["validate", ".claude/autonomous/STATE.json"]).exits(1).says(REFUSAL);
    project.run(DILIGENT, &[]).exits(1).says(REFUSAL);
    assert_eq!(files(), before);

    project.sh("git switch -qc autonomous/new; git add -A; git commit -qm Record -m 'Autoloop-Record: autonomous/new'");
    project.sh("git switch -q main");
    let before = project.sh("git for-each-ref");
    for command in [&["status"][..], &["run", "--yes"], &["tick"], &["cancel"], &["add", "More"], &["report"]] {
        project.autoloop(&[command, &["--run", "autonomous/new"]].concat()).exits(1).says(REFUSAL);
    }
    assert_eq!(project.sh("git for-each-ref"), before);
}
