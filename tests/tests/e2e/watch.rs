//! The live view, in a real terminal.

use autoloop_tests::project::{DILIGENT, Project};
use autoloop_tests::terminal::Terminal;

use crate::project;

fn gated_at_b(project: &Project) -> autoloop_tests::process::Running {
    let agent =
        format!(r#"echo Reading the parser; [ $AUTOLOOP_ITEM = a ] || {{ mark at-b; cat "$OUT/go"; }}; {DILIGENT}"#);
    project.sh(r#"mkfifo "$OUT/go""#);
    let args =
        ["--queue", project.queue(&["a", "b", "c"]), "--max", "9", "--budget-usd", "5", "--verify", "echo 4 fine"];
    let run = project.launch(&agent, &args);
    project.out("at-b");
    run
}

#[test]
#[ignore = "needs tmux"]
fn its_keys_add_pause_and_cancel() {
    let project = project();
    let run = gated_at_b(&project);
    let terminal = Terminal::open(&project, "autoloop watch");
    terminal.shows("Reading the parser");
    // The screen is drawn from the top, and this is its last line.
    let screen = terminal.shows("q leave");
    insta::assert_snapshot!(screen.replace(&project.branch(), "[branch]"));
    assert!(terminal.with_escapes().contains("38;5;2m"));

    terminal.press(&["a", "One more", "Enter", "p"]);
    terminal.shows("pending: pause");
    project.sh(r#"echo > "$OUT/go""#);
    terminal.shows("p resume");
    terminal.shows("added-1: One more");
    terminal.press(&["c", "y"]);
    run.finish().exits(3);
    assert_eq!(project.statuses(), "a=gated b=gated c=open added-1=open");
}

#[test]
#[ignore = "needs tmux"]
fn it_honours_no_color_and_leaving_it_stops_nothing() {
    let project = project();
    let run = gated_at_b(&project);
    let terminal = Terminal::open(&project, "NO_COLOR=1 autoloop watch");
    terminal.shows("done (gated)");
    assert!(!terminal.with_escapes().contains("38;5"));
    terminal.press(&["C-c"]);
    terminal.shows("exit 0");
    assert_eq!(project.status()["phase"], "running");
    project.autoloop(&["watch"]).exits(1).says("needs a terminal");
    project.autoloop(&["cancel", "--now"]).exits(0);
    run.finish().exits(3);
}

#[test]
#[ignore = "needs tmux"]
fn a_long_question_is_shown_whole_and_answered_there() {
    let mut project = project();
    let question = format!("{}which currency?", "Since the prices come from many shops, ".repeat(5));
    project.set("REPORT", serde_json::json!({"outcome": "needs_decision", "decisions": [question]}));
    project.run(r#"printf %s "$REPORT" > "$AUTOLOOP_REPORT""#, &["Task"]).exits(3);
    let terminal = Terminal::open(&project, "autoloop watch");
    terminal.shows("currency?");
    terminal.press(&["r", "Euros", "Enter"]);
    terminal.shows("`autoloop run` carries it on");
    assert_eq!(project.status()["state"]["decisions_for_user"][0]["answer"], "Euros");
}
