//! `skip`, `add --first` and `retry`, and the commands that they print.

use autoloop_tests::process::{Outcome, wait_for};
use autoloop_tests::project::{DILIGENT, Project};

use crate::project;
use crate::six_items::morning;

/// Runs the last command that was printed between backticks.
fn follow(project: &Project, said: &Outcome) -> Outcome {
    let command = said.stderr.rsplit('`').nth(1).unwrap();
    project.autoloop(&command.split(' ').skip(1).collect::<Vec<_>>())
}

#[test]
fn items_are_skipped_put_first_and_retried_together() {
    let project = project();
    let agent = format!(
        r#"echo $AUTOLOOP_ITEM >> "$OUT/order"; [ -e "$OUT/able" ] || {{ report blocked; exit; }}; {DILIGENT}"#
    );
    project.run(&agent, &["--queue", project.queue(&["a", "b", "c", "d"]), "--max", "2"]).exits(3);
    project.autoloop(&["skip", "c", "z"]).exits(1).says("no item `z`");
    assert_eq!(project.statuses(), "a=blocked b=blocked c=open d=open");
    project.autoloop(&["skip", "c"]).exits(0);
    project.autoloop(&["retry", "--all"]).exits(0).says("Reopened item a.\nReopened item b.");
    project.sh(r#"touch "$OUT/able""#);
    follow(&project, &project.autoloop(&["add", "--first", "--id", "urgent", "Urgent"]).exits(0)).exits(0);
    assert!(project.out("order").starts_with("a\nb\nurgent\n"));
    assert_eq!(project.statuses(), "urgent=gated a=gated b=gated c=skipped d=gated");
    project.autoloop(&["skip", "a"]).exits(1).says("autoloop reject");
    follow(&project, &project.autoloop(&["retry", "a", "c"]).exits(0)).exits(0);
    assert_eq!(project.sh(&format!("git show {0}:a.txt {0}:c.txt | xargs", project.branch())), "work work work");
}

#[test]
fn the_command_after_an_answer_carries_on_past_the_deadline_and_beside_another_run() {
    let project = project();
    let agent = format!(r#"grep -q Euros || {{ report needs_decision; exit; }}; {DILIGENT}"#);
    project.run(&agent, &["Task", "--until", "2s"]).exits(3);
    let (first, deadline) = (project.branch(), project.status()["state"]["stop_at"].take());
    let deadline: jiff::Timestamp = deadline.as_str().unwrap().parse().unwrap();
    wait_for("the deadline", || jiff::Timestamp::now() > deadline);
    project.run(DILIGENT, &["Other"]).exits(0);
    let answered = project.autoloop(&["answer", "task", "Euros", "--run", &first]).exits(0).says("--until 8h --run");
    follow(&project, &answered).exits(0);
    assert_eq!((project.branch(), project.statuses()), (first, "task=gated".into()));
}

#[test]
fn retrying_all_leaves_the_item_that_waits_for_an_answer() {
    let project = morning();
    project.autoloop(&["retry", "--all"]).exits(0).says("item f").never_says("item e");
}
