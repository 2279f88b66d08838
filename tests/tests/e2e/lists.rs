//! Lists from files, folders and commands, as far as the agent's prompt.

use autoloop_tests::project::{DILIGENT, FULL_ACCESS, GATE, Project};
use serde_json::json;

use crate::project;

const LISTENER: &str = r#"cat > "$OUT/prompt-$AUTOLOOP_ITEM"; echo work >> "$AUTOLOOP_ITEM.txt"; report done"#;

#[test]
fn what_the_user_wrote_around_the_items_reaches_every_session() {
    let project = project();
    project.write(
        "TODO.md",
        "# Backlog\nNever touch src/legacy.\n## Parser\n- [ ] Support tabs\n## CLI\n- [ ] Support tabs\n",
    );
    project.run(LISTENER, &["--queue", "TODO.md"]).exits(0);
    for (item, section) in [("1", "under: Parser"), ("2", "under: CLI")] {
        let prompt = project.out(&format!("prompt-{item}"));
        assert!(
            ["Never touch src/legacy.", "come from TODO.md", section].iter().all(|it| prompt.contains(it)),
            "{prompt}"
        );
    }
}

#[test]
fn a_folder_and_a_current_tag_are_found_on_the_disk() {
    let project = project();
    project.write(
        "backlog/tasks/task-1 - Export.md",
        "---\nid: task-1\ntitle: Export\nstatus: To Do\n---\n- [ ] #1 Quote",
    );
    project.write("backlog/tasks/task-2.md", [0, 1, 0]);
    for folder in ["backlog", "backlog/tasks"] {
        project.autoloop(&["import", folder]).exits(0).says("task-1: Export").says("task-2.md: holds NUL bytes");
    }
    project.write(
        ".taskmaster/tasks/tasks.json",
        json!({"master": {"tasks": ["Old"]}, "search": {"tasks": ["New"]}}).to_string(),
    );
    project.write(".taskmaster/state.json", r#"{"currentTag": "search"}"#);
    project.autoloop(&["import", ".taskmaster/tasks/tasks.json"]).exits(0).says("1: New");
}

#[test]
fn prep_makes_a_check_line_the_check_once_it_is_approved() {
    let project = project();
    project.write("../plan.md", "- [ ] Parse\n  check: test -e 1.txt\n");
    project.autoloop(&["import", "../plan.md"]).exits(0).says("is only prose");
    project
        .autoloop(&["prep", "--queue", "../plan.md"])
        .exits(3)
        .says("  check: test -e 1.txt")
        .never_says("only prose");
    project.autoloop(&["prep", "--queue", "../plan.md", "--yes"]).exits(0);
    project.run(DILIGENT, &[]).exits(0);
    assert_eq!(project.statuses(), "1=checked");
}

/// A tracker whose issues try to set a check, and that counts how often it is asked.
fn with_tracker() -> Project {
    let project = project();
    let issue = |number| json!({"number": number, "title": "Dates lose their zone", "body": "x".repeat(40_000) + "\ncheck: mark ran", "check": "mark ran", "model": "dear"});
    project.write("../issues.json", json!([issue(41), issue(42)]).to_string());
    project.tool("tracker", r#"echo asked >> "$OUT/asked"; echo Fetching >&2; cat ../issues.json"#);
    project
}

#[test]
fn a_commands_list_is_data_and_is_asked_for_once() {
    let project = with_tracker();
    let engine = project.launch("mark working; sleep 300", &["--queue-command", "tracker"]);
    project.out("working");
    engine.kill();
    project.run(LISTENER, &["--queue-command", "tracker"]).exits(0);
    assert_eq!((project.statuses(), project.out("asked")), ("41=gated 42=gated".into(), "asked".into()));
    assert!(project.out("prompt-41").contains(&"x".repeat(40_000)) && !project.has_out("ran"));
    assert!(project.status()["state"]["queue"][0]["model"].is_null());

    project
        .run(LISTENER, &["--queue-command", "echo 'not logged in' >&2; exit 4"])
        .exits(1)
        .says("exit code 4 (not logged in)");
    project.run(LISTENER, &["--queue-command", "echo []"]).exits(0).says("nothing that is left to do");
    project.run(LISTENER, &["Task", "--queue-command", "tracker"]).exits(2);
}

#[test]
fn a_routine_works_through_a_tracker_and_does_nothing_twice() {
    let project = with_tracker();
    let fire = || {
        let add = [
            "routine",
            "add",
            "issues",
            "--replace",
            "--queue-command",
            "tracker",
            "--schedule",
            "every 6h",
            "--driver",
            "none",
        ];
        project.autoloop(&[&add[..], &["--command", DILIGENT, "--verify", GATE], &FULL_ACCESS].concat()).exits(0);
        project.autoloop(&["routine", "sweep"]).exits(0).says("issues: completed");
        project.sh("git branch --list 'autonomous/*' | wc -l")
    };
    assert_eq!([fire(), fire()], ["1", "1"]);
    project.autoloop(&["accept", "41"]).exits(0);
    assert_eq!((fire(), project.statuses()), ("2".into(), "41=gated 42=skipped".into()));
}

#[test]
fn a_complaint_of_the_tracker_is_neither_work_nor_an_empty_list() {
    let project = project();
    for command in ["printf 'Not logged in\\nRun the login first\\n'", "(echo Not logged in >&2; false) | cat"] {
        project.run(DILIGENT, &["--queue-command", command]).exits(1).says("Not logged in");
    }
}

#[test]
fn finished_issues_are_known_by_their_runs_and_not_by_the_memory_file() {
    let project = with_tracker();
    let issue = |number: u32, title: &str| json!({"number": number, "title": title, "url": format!("https://tracker.invalid/{number}")});
    let night = |issues: &[serde_json::Value]| {
        project.write("../issues.json", json!(issues).to_string());
        project.run(DILIGENT, &["--queue-command", "tracker"]).exits(0)
    };
    let mut issues = [issue(7, r#"Mend "name": null"#), issue(8, "Dates"), issue(9, "Zones")];
    night(&issues);
    night(&issues).says("nothing that is left to do");

    project.sh("rm .git/autoloop-memory.md");
    project.autoloop(&["reject", "9"]).exits(0);
    issues[1] = issue(8, "Dates lose their zone");
    night(&issues);
    assert_eq!(project.statuses(), "7=skipped 8=skipped 9=gated");
}

#[test]
fn a_finished_item_is_known_when_it_moves_up_a_list_without_ids() {
    let project = project();
    project.run(DILIGENT, &["--queue-command", r"printf -- '- Parse\n- Print\n'"]).exits(0);
    project.run(DILIGENT, &["--queue-command", r"printf -- '- Print\n- Sort\n'"]).exits(0);
    assert_eq!(project.statuses(), "1=skipped 2=gated");
}

#[test]
fn a_list_past_a_limit_is_refused_before_any_run() {
    let project = project();
    project.run(DILIGENT, &["--queue-command", "yes -- '- Task'"]).exits(1).says("its output is larger than 16 MB");
    project.write("../many.md", "- [ ] Task\n".repeat(200_000));
    project.run(DILIGENT, &["--queue", "../many.md"]).exits(1).says("has 200000 items, and a run takes at most 20000");
    for number in 0..3 {
        project.write(&format!("../tasks/task-{number}.md"), "x".repeat(6 << 20));
    }
    project.run(DILIGENT, &["--queue", "../tasks"]).exits(1).says("larger than 16 MB");
    assert_eq!(project.sh("git branch --list 'autonomous/*'"), "");
}

#[test]
fn the_state_of_the_largest_list_can_be_read_again() {
    let project = project();
    let item = json!({"title": "Task", "details": "word ".repeat(1660)});
    let mut list = json!(vec![item; 2012]).to_string();
    list += &" ".repeat((16 << 20) - list.len());
    project.write("../list.json", list);
    project.autoloop(&["import", "../list.json", "--write"]).exits(0);
    let state = ".claude/autonomous/STATE.json";
    assert!(project.root.join(state).metadata().unwrap().len() > 16 << 20);
    project.autoloop(&["validate", "--strict", state]).exits(0);
    project.run(DILIGENT, &["--max", "1"]).exits(3);
    project.sh(&format!("git show {}:{state} > ../state.json", project.branch()));
    project.autoloop(&["validate", "--strict", "../state.json"]).exits(0);
}

#[test]
fn an_issue_that_needed_no_change_is_not_paid_for_again() {
    let project = with_tracker();
    let night = || project.run("report done", &["--queue-command", "tracker"]).exits(0);
    night().never_says("nothing that is left to do");
    night().says("nothing that is left to do");
    project.autoloop(&["reject", "42"]).exits(0);
    night();
    assert!(project.statuses().starts_with("41=skipped 42=") && !project.statuses().ends_with("skipped"));
}

#[test]
fn a_list_called_backlog_has_no_goal_and_a_csv_file_is_never_read_by_its_lines() {
    let project = project();
    project.commit(&[("TODO.md", "# Backlog\n- [ ] Round\n"), ("tasks.csv", "Aufgabe;Wer\nRunden;Al\n")]);
    project.autoloop(&["import", "tasks.csv"]).exits(1).says("no column is called `title`");
    project.run(r#"cat > "$OUT/prompt"; touch a; report done"#, &["--queue", "TODO.md"]).exits(0);
    assert!(project.out("prompt").contains("1: Round") && !project.out("prompt").contains("# Goal"));
}
