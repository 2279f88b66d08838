//! Ctrl-C ends a command whose engine has done its part.

use autoloop_tests::forge::Service;
use autoloop_tests::terminal::Terminal;

use crate::project;
use crate::pull_requests::morning_at;

#[test]
#[ignore = "needs tmux"]
fn at_the_last_question_of_init() {
    let project = project();
    let terminal = Terminal::open(&project, "trap : INT; autoloop init --verify true");
    terminal.shows("Write autoloop.toml?");
    terminal.press(&["C-c", "y", "Enter"]);
    let screen = terminal.shows("exit ");
    assert!(screen.contains("exit 130") && !project.root.join("autoloop.toml").exists(), "{screen}");
}

#[test]
#[ignore = "needs gh and glab"]
fn after_the_gates_of_pr() {
    let (project, forge) = morning_at(Service::GitHub);
    project.tool("hold", r#"mark pushing; until [ -e "$OUT/go" ] || [ ! -d "$OUT" ]; do sleep 0.05; done"#);
    project.sh("cp ../bin/hold ../remote.git/hooks/pre-receive; git -C ../remote.git config core.hooksPath hooks");
    let sending = project.spawn(&["pr", "--each", "--yes"]);
    project.out("pushing");
    sending.signal(libc::SIGINT);
    let ended = sending.finish();
    project.sh("mark go");
    assert_eq!((ended.code, forge.pulls()), (None, Vec::new()));
}
