//! What a decision does to the work that goes out.

use autoloop_tests::project::{DILIGENT, Project};

use super::client::{Client, status};
use crate::formats::VERSION_1;
use crate::{PROGRAM, project};

#[test]
fn accepting_takes_a_rejection_back_and_work_that_is_on_its_way_cannot_be_changed() {
    let project = project();
    project.write("../queue.json", r#"[{"id": "a", "title": "A"}, {"id": "b", "title": "B", "depends_on": ["a"]}]"#);
    let gate = r#"until [ ! -e "$OUT/hold" ]; do sleep 0.05; done"#;
    project.run(DILIGENT, &["--queue", "../queue.json", "--verify", gate]).exits(0);
    let client = Client::of(project);
    client.decide("a", "reject");
    client.project.autoloop(&["status"]).says("dropped with item a");
    client.decide("a", "accept");
    client.project.autoloop(&["status"]).never_says("dropped").never_says("rejected");

    client.project.sh("mark hold");
    client.post(&client.landing());
    client.wait_until_finish_says("Running the gate");
    assert!(client.decide("a", "withdraw").contains("is being handed over"));
    assert_eq!(status(&client.decide("b", "reject")), "303");
    client.project.sh(r#"rm "$OUT/hold""#);
    client.wait_until_finish_says("Put 1 commit on main");
}

#[test]
fn the_steps_that_replaced_an_item_do_not_go_out_with_it_unread() {
    let project = project();
    let agent = r#"case $AUTOLOOP_ROLE:$AUTOLOOP_ITEM:$AUTOLOOP_ITERATION in
        plan:*) echo '{"outcome": "done", "add": [{"title": "One step"}, {"title": "Another"}]}' > "$AUTOLOOP_REPORT" ;;
        *:task:1) touch begun; report progress ;;
        *:task:*) touch broken; report done ;;
        *) rm -f broken; touch "step$AUTOLOOP_ITERATION"; report done ;;
        esac"#;
    project.run(agent, &["Task", "--attempts", "1", "--until", "1h"]).exits(0);
    let client = Client::of(project);
    client.decide("task", "accept");
    assert!(client.post(&client.landing()).contains("was broken into steps"));
    let steps = client.project.status()["state"]["queue"].take();
    client.decide(steps[1]["id"].as_str().unwrap(), "accept");
    client.decide(steps[2]["id"].as_str().unwrap(), "reject");
    client.post(&client.landing());
    client.wait_until_finish_says("Put 2 commits on main");
}

#[test]
fn a_held_change_can_be_declined_together_with_its_item() {
    let project = project();
    project
        .run("mkdir -p .github/workflows; echo 'on: push' > .github/workflows/ci.yml; report done", &["Task"])
        .exits(3);
    let client = Client::of(project);
    assert_eq!(
        status(&client.post(&format!("{}&action=decline&question=1", client.form("/review?question=1")))),
        "303"
    );
    assert_eq!((client.project.statuses(), client.project.landed()), ("task=skipped".into(), String::new()));
    assert!(client.get(&client.root).contains("Nothing waits for you"));
}

#[test]
fn a_run_of_the_first_release_is_shown_and_handed_over_once_its_commands_are_agreed_to() {
    let project = Project::clone_of(PROGRAM, format!("{VERSION_1}/run.bundle").as_str().into());
    let branch = project.sh("git for-each-ref --format='%(refname:lstrip=3)' refs/remotes/origin/autonomous");
    project.sh(&format!("git branch -q {branch} origin/{branch}"));
    let client = Client::of(project);
    assert!(client.get(&client.root).contains("Which separator?"));
    assert!(client.get(&client.run()).contains("The agent: 2 sessions"));
    assert!(client.get(&format!("{}/review?item=a", client.run())).contains("a.txt"));
    client.decide("a", "accept");
    client.post(&client.landing());
    client.wait_until_finish_says("have not been agreed to on this machine");
    assert_eq!(client.project.sh("ls"), "README.md");

    client.project.autoloop(&["run", "--run", &branch, "--yes", "--no-push", "--max", "9"]).exits(3);
    client.post(&client.landing());
    client.wait_until_finish_says("Put 1 commit on main");
    assert_eq!(client.project.sh("ls | xargs"), "README.md a.txt");
}
