//! What counts as done, and as a usage limit, for an agent that is a shell command.

use autoloop_tests::project::DILIGENT;
use serde_json::json;

use crate::project;

#[test]
fn only_a_report_or_the_last_line_ends_an_item() {
    for (agent, expected) in [
        ("cat", "task=blocked"),
        ("echo 'setup is done, docs complete'", "task=blocked"),
        ("echo 'nothing to do'", "task=blocked"),
        ("echo LOOP_COMPLETE; echo 'but not really'", "task=blocked"),
        ("touch a; echo '<promise>LOOP_COMPLETE</promise>'", "task=gated"),
        ("touch a; report done; echo 'You have hit your usage limit, says the new error page'", "task=gated"),
    ] {
        let project = project();
        project.run(agent, &["Task"]).never_says("waiting");
        assert_eq!(project.statuses(), expected, "{agent}");
    }
}

#[test]
fn a_bare_question_reaches_the_report() {
    let project = project();
    project.run("echo 'Which database should I use?'", &["Task"]).exits(3);
    assert_eq!(
        project.autoloop(&["report", "--format", "json"]).json()["decisions"],
        json!(["Which database should I use?"])
    );
}

#[test]
fn a_good_change_is_judged_although_the_agent_then_fails() {
    project().run(&format!("{DILIGENT}; exit 1"), &["Task"]).exits(0).says("exited with code 1 after it reported");
}

#[test]
fn the_agent_cannot_rewind_the_count() {
    let project = project();
    let agent = r#"echo '{"iteration": 0}' > .claude/autonomous/STATE.json; echo more >> a; report progress"#;
    project.run(agent, &["Task", "--max", "3"]).exits(3);
    assert_eq!(project.status()["state"]["iteration"], 3);
}

#[test]
fn a_limit_shows_in_status_spends_nothing_and_yields_to_cancel() {
    let project = project();
    let engine =
        project.launch("touch half; echo \"You've hit your usage limit. Try again in 3 hours.\"; exit 1", &["Task"]);
    project.wait_for_phase("waiting");
    let status = project.status();
    let until: jiff::Timestamp = status["waiting_until"].as_str().unwrap().parse().unwrap();
    assert!((170..=181).contains(&until.duration_since(jiff::Timestamp::now()).as_mins()));
    assert_eq!(project.sh(&format!("git rev-list --count main..{}", project.branch())), "1");
    project.autoloop(&["cancel"]).exits(0);
    engine.finish().exits(3).says("0 of 1 item done");

    project.run(DILIGENT, &[]).exits(0);
    assert_eq!((project.landed(), &project.status()["state"]["iteration"]), ("half task.txt".into(), &json!(1)));
}

#[test]
fn the_users_own_pattern_marks_a_limit() {
    let agent = "echo 'Out of juice; try again in 2 days' >&2; exit 1";
    let args = ["Task", "--until", "8h", "--limit-pattern", "Out of juice"];
    project().run(agent, &args).exits(3).says("after the run's deadline");
    project().run(agent, &args[..1]).exits(3).says("waiting until").says("2 attempts failed");
}
