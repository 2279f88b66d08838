//! Nothing acts for the user without their word.

use autoloop_tests::project::{DILIGENT, Project};

use crate::{PROGRAM, project};

#[test]
fn a_config_grants_only_while_it_is_not_committed() {
    for is_committed in [false, true] {
        let project = project();
        project.commit(&[(".gitignore", ".env\n")]);
        project.write(".env", "KEY=1");
        project.write("autoloop.toml", "notify = ['mark notified']\ncopy = ['.env']\nattempts = 5\n");
        is_committed.then(|| project.commit(&[]));
        let said = project.run(&format!("[ ! -e .env ] || mark copied; {DILIGENT}"), &["Task"]).exits(0).stderr;
        assert_eq!(["notified", "copied"].map(|name| project.has_out(name)), [!is_committed; 2]);
        assert_eq!(said.contains("ignored in it (copy, notify)"), is_committed, "{said}");
        assert_eq!(project.status()["state"]["settings"]["attempts"], 5);
    }
}

#[test]
fn a_committed_config_counts_as_one_in_any_spelling() {
    let project = project();
    let config = "notify = ['mark notified']";
    project.commit(&[("Autoloop.toml", config)]);
    // As a disk that ignores case would show it.
    project.write("autoloop.toml", config);
    project.run(DILIGENT, &["Task"]).exits(0).says("is committed");
    assert!(!project.has_out("notified"));
}

#[test]
fn steering_a_killed_run_starts_no_reviewer() {
    let project = project();
    let agent = format!(r#"echo $AUTOLOOP_ROLE >> "$OUT/roles"; {DILIGENT}"#);
    let gate = r#"[ ! -e task.txt ] || [ -e "$OUT/gate" ] || { mark gate; sleep 300; }"#;
    let engine = project.launch(&agent, &["Task", "--review", "--verify", gate]);
    project.out("gate");
    engine.kill();
    project.autoloop(&["add", "Extra"]).exits(0);
    project.autoloop(&["pause"]).exits(0);
    assert_eq!((project.out("roles"), project.statuses()), ("work".into(), "task=open added-1=open".into()));
    project.autoloop(&["run"]).exits(0).says("lifted the pause").says("still needs its verdict");
    assert_eq!(project.out("roles"), "work\nreview\nwork\nreview");
}

#[test]
fn a_proposal_is_approved_only_by_a_yes() {
    let project = project();
    let scores = r#""leverage":5,"alignment":5,"confidence":5,"reversibility":5,"flag_first":true"#;
    let survey = format!(r#"{{"outcome":"done","candidates":[{{"title":"Drop the table",{scores}}}]}}"#);
    project.run(&format!(r#"echo '{survey}' > "$AUTOLOOP_REPORT""#), &["--autopilot"]);
    let before = project.status()["state"]["queue"].clone();
    project.autoloop(&["answer", "d1", "too risky"]).exits(1).says("not a clear yes or no");
    project.autoloop(&["answer", "d1", "nah"]).exits(0).says("declined");
    assert_eq!(project.status()["state"]["queue"], before);
}

#[test]
fn a_scheduler_runs_nothing_of_a_run_that_ended_on_another_machine() {
    let project = project();
    let remote = project.add_remote();
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--max", "1"]).exits(3);
    let (clone, branch) = (Project::clone_of(PROGRAM, &remote), project.branch());
    clone.autoloop(&["tick", "--run", &branch]).exits(0).says("has ended");
    // Grants that the tick had stored would pass for consent here.
    clone.autoloop(&["run", "--run", &branch, "--max", "5"]).exits(1).says("started on another machine");
    assert_eq!(clone.landed(), "a.txt");
}
