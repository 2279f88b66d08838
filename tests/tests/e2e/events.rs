//! The stored events, and `log --json`.

use autoloop_tests::project::{DILIGENT, Project};
use serde_json::Value;

use crate::{PROGRAM, project};

pub(crate) fn stored(project: &Project, args: &[&str]) -> Vec<Value> {
    let lines = project.autoloop(&[&["log", "--json"], args].concat()).exits(0).stdout;
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub(crate) fn kinds(events: &[Value]) -> String {
    events.iter().map(|event| event["event"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_log_has_each_event_of_the_run_once_with_its_time() {
    let project = project();
    let remote = project.add_remote();
    let agent = format!("[ $AUTOLOOP_ITEM = a ] || touch broken; {DILIGENT}");
    let live = project.run(&agent, &["--queue", project.queue(&["a", "b"]), "--json", "--yes"]).exits(3).stdout;
    let live: Vec<Value> = live.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut events = stored(&project, &[]);
    let times = events.iter_mut().map(|event| event.as_object_mut().unwrap().shift_remove("at").unwrap());
    assert!(times.map(|at| at.as_str().unwrap().parse::<jiff::Timestamp>().unwrap()).is_sorted());
    assert_eq!(events, live);

    let of_a = stored(&project, &["a"]);
    assert_eq!(
        kinds(&of_a),
        "iteration_started verification_started command_started command_finished iteration_finished"
    );
    assert!(of_a.iter().all(|event| event["item"] == "a" && event["iteration"] == 1));
    project.autoloop(&["log", "--json", "z"]).exits(1).says("has no item `z`");

    let clone = Project::clone_of(PROGRAM, &remote);
    let elsewhere = stored(&clone, &["--run", &project.branch()]);
    assert_eq!(kinds(&elsewhere), "started iteration_finished iteration_finished iteration_finished ended");
    clone.autoloop(&["log", "a"]).says("Done, and gated").says("Changed a.txt");
}

#[test]
fn following_gives_the_same_events_although_an_engine_died_in_mid_line() {
    let project = project();
    let first = project.launch("mark first; sleep 300", &["Task"]);
    project.out("first");
    first.kill();
    project.autoloop(&["log", "--json", "--follow"]).exits(1).says("its engine is dead");
    project.sh(r#"printf '{"at":"20' >> "$(ls .git/autoloop/*/transcripts/events.jsonl)""#);
    let agent = format!(r#"mark second; until [ -e "$OUT/go" ]; do sleep 0.02; done; {DILIGENT}"#);
    let second = project.launch(&agent, &["Task"]);
    project.out("second");
    let follower = project.spawn(&["log", "--json", "--follow"]);
    autoloop_tests::process::wait_for("the second iteration", || follower.stdout().contains(r#""iteration":2"#));
    project.sh("mark go");
    second.finish().exits(0);
    let all = project.autoloop(&["log", "--json"]).says("Recovered iteration 1").stdout;
    assert_eq!((follower.finish().exits(0).stdout, all.matches("iteration_started").count()), (all.clone(), 2));
}
