//! A flag on a run that exists is applied, or else refused or warned of.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::{DILIGENT, Project};

use crate::project;

/// A task that has had its one iteration, and is not done.
fn unfinished() -> Project {
    let project = project();
    project.run("echo more >> begun; report progress", &["Task", "--max", "1"]).exits(3);
    project
}

#[test]
fn a_check_is_applied() {
    let project = unfinished();
    project.run(DILIGENT, &["Task", "--max", "5", "--check", "false"]).exits(3);
    assert_eq!(project.statuses(), "task=blocked");
}

#[test]
fn more_to_copy_reaches_the_worktree_that_is_there() {
    let project = project();
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--max", "1"]).exits(3);
    project.write(".env", "KEY=1");
    project.run(&format!("test -e .env && {{ {DILIGENT}; }}"), &["--max", "2", "--copy", ".env"]).exits(0);
    assert_eq!(project.landed(), "a.txt b.txt");
}

#[test]
fn what_cannot_change_is_refused() {
    let project = unfinished();
    project.sh("git branch other");
    project.autoloop(&["run", "Task", "--max", "5", "--from", "other"]).exits(2).says("did not start from other");
    project.autoloop(&["run", "Task", "--max", "5", "--topic", "other"]).exits(2).says("--topic");
    assert_eq!(project.status()["state"]["iteration"], 1);
}

#[test]
fn a_tick_says_which_of_its_flags_it_does_not_apply() {
    let project = project();
    let queue = project.queue(&["a", "b", "c"]);
    let tick = |attempts| {
        let args = ["--queue", queue, "--attempts", attempts];
        Outcome::of(&mut project.with_agent("tick", DILIGENT, &args)).exits(0)
    };
    tick("3");
    tick("3").never_says("keeps its recorded");
    tick("4").says("keeps its recorded attempts");
}
