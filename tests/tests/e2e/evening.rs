//! `import`, `prep` and `doctor`, and the whole day from `prep` to `clean`.

use autoloop_tests::project::{DILIGENT, FULL_ACCESS, GATE, Project};
use autoloop_tests::terminal::Terminal;
use serde_json::{Value, json};

use crate::project;

const PREPARED: &str = ".claude/autonomous/STATE.json";

/// A project whose agent plans two items with one question, and later asks another about item 2.
fn planner() -> Project {
    let project = project();
    let plan = json!({"outcome": "done", "decisions": ["Which separator?"], "add": [
        {"title": "Parse", "check": "test -e 1.txt", "next_action": "Open the parser"}, {"title": "Print"}]});
    let asks = json!({"outcome": "needs_decision", "decisions": ["Which encoding?"]});
    let script = format!(
        r#"cat > "$OUT/prompt-$AUTOLOOP_ITEM"
        if [ $AUTOLOOP_ROLE = plan ]; then echo planned >> "$OUT/plans"; touch stray; echo '{plan}' > "$AUTOLOOP_REPORT"
        elif [ $AUTOLOOP_ITEM = 2 ] && ! grep -q Latin "$OUT/prompt-2"; then echo '{asks}' > "$AUTOLOOP_REPORT"
        else {DILIGENT}; fi"#
    );
    project.tool("agent", &script);
    project.write(
        "autoloop.toml",
        format!("command = 'agent'\nverify = '{GATE}'\npermission-mode = '{}'\n", FULL_ACCESS[1]),
    );
    project
}

fn prepared(project: &Project) -> Value {
    serde_json::from_str(&project.sh(&format!("cat {PREPARED}"))).unwrap()
}

#[test]
fn a_whole_day_from_prep_to_clean() {
    let project = planner();
    project.autoloop(&["prep", "Add CSV"]).exits(3).says("Decision 1: Which separator?").says("Nothing was written");
    assert!(!project.root.join(PREPARED).exists());
    project.autoloop(&["prep", "Add CSV", "--yes", "--answer", "1=Semicolons"]).exits(0);
    assert_eq!(project.out("plans"), "planned");
    project.autoloop(&["validate", "--strict", PREPARED]).exits(0);

    project.autoloop(&["start", "--driver", "detached"]).exits(0);
    project.wait_for_phase("ended");
    assert_eq!(project.statuses(), "1=checked 2=blocked");
    assert!(project.out("prompt-1").contains("Semicolons") && project.out("prompt-1").contains("Open the parser"));

    project.autoloop(&["add", "Document it", "--id", "docs"]).exits(0).says("Added item docs");
    project.autoloop(&["answer", "2", "Latin-1"]).exits(0).says("Item 2 is open");
    project.autoloop(&["run"]).exits(0);
    let report = project.autoloop(&["report", "--format", "json"]).json();
    assert!(report["headline"].as_str().unwrap().starts_with("3 of 3") && report["decisions"] == json!([]), "{report}");

    project.autoloop(&["accept", "1", "docs"]).exits(0).says("The gate passed on the result");
    assert_eq!(project.sh("git ls-files"), "1.txt\nREADME.md\ndocs.txt");
    project.autoloop(&["clean"]).exits(0).says("removed its worktree");
    assert_eq!(project.sh("git worktree list | wc -l"), "1");
    assert_eq!(project.landed(), "1.txt 2.txt docs.txt");
}

#[test]
#[ignore = "needs tmux"]
fn on_a_terminal_the_plan_is_answered_edited_and_approved() {
    let project = planner();
    project.tool("editor", r#"printf -- '- [ ] Review\n  check: true\n' >> "$1""#);
    let terminal = Terminal::open(&project, "EDITOR=editor autoloop prep");
    terminal.shows("You choose");
    terminal.press(&["Down", "Enter"]);
    terminal.shows("(Enter leaves it open)");
    terminal.press(&["Tabs", "Enter"]);
    terminal.shows("Stop at");
    assert_eq!(project.out("plans"), "planned\nplanned");
    terminal.press(&["8h", "Enter"]);
    assert!(!terminal.shows("Edit it in").contains("Which command runs the tests?"));
    terminal.press(&["Down", "Down", "Enter"]);
    terminal.shows("[ ] Review");
    assert!(!project.root.join(PREPARED).exists());
    terminal.shows("> Approve");
    terminal.press(&["Enter"]);
    terminal.shows("exit 0");

    let state = prepared(&project);
    assert_eq!((&state["queue"][2]["check"], &state["settings"]["until"]), (&json!("true"), &json!("8h")));
    assert_eq!(state["decisions_for_user"][0]["answer"], "Tabs");
    assert!(state["goal"].as_str().unwrap().starts_with("Verify the recent work"));
}

#[test]
fn a_list_gives_one_queue_in_any_encoding() {
    let (project, list) = (project(), "- [x] Café\r\n- [ ] Thé\r\n");
    let utf16 =
        |bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{list}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for bytes in [list.into(), format!("\u{feff}{list}").into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        project.write("list", bytes);
        project.autoloop(&["import", "list"]).exits(0).says("1: Café\n").says("2 items, 1 done");
    }
}

#[test]
fn a_wild_state_file_runs_and_its_prose_does_not() {
    let project = project();
    let wild =
        json!({"purpose": "Ledger", "queue": [{"id": 1, "task": "Sum", "state": "pending", "verify": "mark ran"}]});
    project.write(PREPARED, wild.to_string());
    project.autoloop(&["validate", PREPARED]).exits(1).says("`autoloop import");
    project.run(DILIGENT, &[]).exits(0);
    assert_eq!((project.statuses().as_str(), project.has_out("ran")), ("1=gated", false));
}

#[test]
fn importing_over_a_plan_keeps_the_earlier_one() {
    let project = project();
    for title in ["First", "Second"] {
        project.write("../list.md", format!("- [ ] {title}"));
        project.autoloop(&["import", "../list.md", "--write"]).exits(0);
    }
    assert_eq!(prepared(&project)["queue"][0]["title"], "Second");
    project.sh(&format!("grep First {PREPARED}.1.bak"));
}

#[test]
fn the_doctor_finds_what_would_kill_the_night_and_leaves_no_trace() {
    let project = planner();
    project.autoloop(&["doctor"]).exits(0).says("in a fresh worktree").never_says("PROBLEM");

    project.commit(&[(".gitignore", ".env\n"), (".env", "A=1"), (".mcp.json", r#"{"mcpServers": {"db": {}}}"#)]);
    project.sh("git remote add origin ../nowhere.git; git config commit.gpgsign true; git config gpg.program false");
    let findings = project.autoloop(&["doctor", "--json", "--yes", "--verify", "cat .env"]).exits(1).json();
    let about = |topic: &str| findings.as_array().unwrap().iter().find(|finding| finding["topic"] == topic).unwrap();
    for (topic, level, fix) in [
        ("gate", "problem", "No such file"),
        ("ignored", "warning", "--copy"),
        ("push", "problem", "--no-push"),
        ("signing", "problem", "--no-sign"),
    ] {
        assert!(
            about(topic)["level"] == level && about(topic)["message"].as_str().unwrap().contains(fix),
            "{findings:#}"
        );
    }
    project.autoloop(&["doctor", "--quick", "--runner", "claude"]).exits(1).says("PROBLEM agent").says(".mcp.json");
    assert_eq!(project.sh("git worktree list | wc -l; git for-each-ref | wc -l; git status --short"), "1\n1");
}

#[test]
fn a_planned_goal_stands_for_its_plan_and_other_work_is_warned_of() {
    let project = project();
    project.write("../TODO.md", "# Add CSV export\n- [ ] Parse\n- [ ] Write\n");
    project.autoloop(&["import", "../TODO.md", "--write"]).exits(0);
    project.autoloop(&["status"]).exits(1).says("begins the prepared");
    project.run(DILIGENT, &["README.md"]).exits(0).says("is not used").says("use --queue README.md");
    project.run(DILIGENT, &["Add CSV export", "--max", "1"]).exits(3);
    project.run(DILIGENT, &["Add CSV export", "--max", "2"]).exits(0);
    assert_eq!(project.statuses(), "1=gated 2=gated");
    project.run(DILIGENT, &["--queue", "../TODO.md"]).exits(0).says("has had this same work");
}

#[test]
fn a_mistyped_gate_starts_no_night() {
    let project = project();
    project.run(DILIGENT, &["Task", "--verify", "pytset -q"]).exits(1).says("the gate's program is missing");
    assert_eq!(project.sh("git branch --list 'autonomous/*'"), "");
}
