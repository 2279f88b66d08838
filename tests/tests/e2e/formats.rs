//! What users stored with earlier releases opens whole, and what a later one stored is left alone.

use autoloop_core::state::State;
use autoloop_tests::project::{DILIGENT, GATE, Project};
use serde_json::Value;

use crate::{PROGRAM, project};

pub(crate) const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/formats/1");
const REGISTRY: &str = "../home/.local/state/autoloop/routines/registry.json";

fn stored(name: &str) -> String {
    std::fs::read_to_string(format!("{VERSION_1}/{name}")).unwrap()
}

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

/// Checks every state on the run's branch, not only the last.
#[track_caller]
pub(crate) fn assert_released_schema_accepts(project: &Project) {
    const STATE: &str = ".claude/autonomous/STATE.json";
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:state", parsed(&stored("state.schema.json"))).unwrap();
    let schema = compiler.compile("urn:state", &mut schemas).unwrap();
    let commits = project.sh(&format!("git rev-list {} -- {STATE}", project.branch()));
    assert_ne!(commits, "");
    for commit in commits.lines() {
        let state = parsed(&project.sh(&format!("git show {commit}:{STATE}")));
        if let Err(error) = schemas.validate(&state, schema) {
            panic!("{error:#}\n{state:#}");
        }
    }
}

#[test]
fn the_released_schema_accepts_every_state_of_an_eventful_night() {
    let project = project();
    let agent = format!(
        r#"case $AUTOLOOP_ITEM in
            red) touch broken; report done;;
            asks) echo '{{"outcome":"blocked","decisions":["Which way?"]}}' > "$AUTOLOOP_REPORT";;
            slow) if [ -e slow.txt ]; then report done; else touch slow.txt; report progress; fi;;
            crashes) touch half; exit 1;;
            stopped) [ -e "$OUT/agent" ] || {{ touch half; mark agent; sleep 300; }}; report done;;
            *) {DILIGENT};;
        esac"#
    );
    let queue = project.queue(&["plain", "red", "asks", "slow", "crashes", "stopped"]);
    let gate = format!("{GATE} && echo ok 1 && echo 1..1");
    let args = ["--queue", queue, "--verify", &gate, "--attempts", "1", "--until", "8h", "--budget-usd", "5"];
    let engine = project.launch(&agent, &args);
    project.out("agent");
    engine.signal(libc::SIGTERM);
    engine.finish().exits(3);
    project.autoloop(&["add", "More", "--check", "true"]).exits(0);
    project.autoloop(&["run"]).exits(3);
    let statuses = project.statuses();
    assert!(statuses.starts_with("plain=gated red=blocked asks=blocked slow=gated crashes=blocked"), "{statuses}");
    project.autoloop(&["answer", "asks", "This way"]).exits(0);
    project.autoloop(&["retry", "red"]).exits(0);
    assert_released_schema_accepts(&project);
}

#[test]
fn a_run_branch_is_read_answered_carried_on_and_accepted() {
    let project = Project::clone_of(PROGRAM, format!("{VERSION_1}/run.bundle").as_str().into());
    let state = parsed(&stored("STATE.json"));
    let branch = state["branch"].as_str().unwrap();
    assert_eq!(project.autoloop(&["status", "--json", "--run", branch]).json()["state"], state);
    project.autoloop(&["report", "--format", "html"]).exits(0).says("Which separator?").says("The agent: 2 sessions");

    project.autoloop(&["run", "--run", branch, "--yes", "--no-push", "--max", "9"]).exits(3);
    assert_eq!(project.statuses(), "a=checked b=blocked c=gated");
    project.autoloop(&["answer", "b", "Commas"]).exits(0);
    project.autoloop(&["run"]).exits(0);
    project.autoloop(&["accept", "--all"]).exits(0);
    assert_eq!(project.sh("ls"), "README.md\na.txt\nb.txt\nc.txt");
    assert!(project.log().contains("## Iteration 1, a: done"));
    assert_released_schema_accepts(&project);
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
    assert_released_schema_accepts(&project);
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
