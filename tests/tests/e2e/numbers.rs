//! A number as the goal, with real programs.

use autoloop_tests::project::{FULL_ACCESS, GATE};
use serde_json::json;

use crate::project;

const SIZE: &str = "wc -c < table.txt";

#[test]
fn a_size_is_lowered_and_the_rest_is_undone() {
    let project = project();
    project.commit(&[("table.txt", "aaaa\nbbbb\ncccc\n")]);
    let agent = "case $AUTOLOOP_ITERATION in 1|3) sed -i.old 1d table.txt; rm table.txt.old;; 2) echo more >> table.txt;; esac; report done";
    project
        .run(agent, &["Shrink the table", "--minimize", SIZE, "--max", "4"])
        .exits(0)
        .says("The number went from 15 to 5 (66.7% lower, with no noise); 1 of 1 item done: 1 checked");
    let measured = &project.autoloop(&["report", "--format", "json"]).json()["items"][0]["measured"];
    assert_eq!(
        [&measured["before"], &measured["after"], &measured["attempts"][1]["measured"]["after"]],
        [15.0, 5.0, 15.0]
    );
    project.autoloop(&["accept", "--all"]).exits(0);
    assert_eq!(project.sh("cat table.txt"), "cccc");
}

#[test]
fn each_tree_is_built_before_its_number_is_taken() {
    let project = project();
    project.commit(&[("source", "1\n"), (".gitignore", "built\n")]);
    project.write("list.json", json!([{"id": "a", "title": "Raise it", "maximize": "cat built"}]).to_string());
    project
        .run("echo 2 > source; report done", &["--queue", "list.json", "--verify", "cp source built", "--max", "1"])
        .exits(0)
        .says("went from 1 to 2");
}

#[test]
fn a_command_that_cannot_judge_is_named_before_any_agent_starts() {
    let project = project();
    let cases = [
        ("echo fast", "no finite number"),
        ("echo nan", "no finite number"),
        ("exit 4", "exit code 4"),
        ("od -An -N2 -tu2 /dev/urandom | awk '{print $1*$1*$1}'", "too noisy"),
    ];
    for (command, cause) in cases {
        project.run("mark ran", &["Go", "--minimize", command]).exits(1).says(command).says(cause);
    }
    assert!(!project.has_out("ran") && project.sh("git branch --list 'autonomous/*'").is_empty());
    project.write("autoloop.toml", "maximize = 'echo NaN'\n");
    project.run("mark ran", &["Go"]).exits(1).says("`echo NaN` has no finite number");
    project.run("true", &["--queue", project.queue(&["a", "b"]), "--minimize", "echo 1"]).exits(2).says("single task");
}

#[test]
fn prep_proposes_a_command_for_a_goal_and_for_an_item_of_a_list() {
    for (work, title) in [(&["Make it faster"][..], "Speed it up"), (&["--queue", "list.md"], "2")] {
        let project = project();
        project.commit(&[("table.txt", "aaaa\n"), ("list.md", "- [ ] Add a title\n- [ ] Make it faster\n")]);
        let plan = json!({"outcome": "done", "add": [{"title": title, "minimize": SIZE}]});
        project.tool("agent", &format!(r#"echo planned >> "$OUT/plans"; echo '{plan}' > "$AUTOLOOP_REPORT""#));
        let args = [&["prep", "--command", "agent", "--verify", GATE], &FULL_ACCESS[..], work].concat();
        project.autoloop(&args).exits(3).says(&format!("  minimize: {SIZE}"));
        project.autoloop(&[&args[..], &["--yes"]].concat()).exits(0).says("is 5, and does not vary");
        assert_eq!(project.out("plans"), "planned");
        assert!(project.sh("cat .claude/autonomous/STATE.json").contains(&format!(r#""minimize": "{SIZE}""#)));
    }
}

#[test]
fn a_number_in_a_list_that_nobody_approved_is_not_run() {
    let project = project();
    project.write("list.md", "- [ ] Shrink it\n  minimize: mark measured; echo 1\n");
    project.run("report done", &["--queue", "list.md"]).says("the `minimize:` line of item 1 is only prose");
    let tracker = format!("echo '{}'", json!([{"id": "t", "title": "Cut it", "minimize": "mark measured; echo 1"}]));
    project.run("report done", &["--queue-command", &tracker]).says("are ignored");
    assert!(!project.has_out("measured"));
}

#[test]
fn ignored_files_neither_make_a_gain_nor_hide_one() {
    let project = project();
    project.commit(&[("src/used", "12345"), ("src/dead", "12345"), (".gitignore", "dist\ncache\n")]);
    let agent = "if [ $AUTOLOOP_ITERATION = 1 ]; then touch cache other; else rm -f cache src/dead; fi; report done";
    let (size, gate) = (
        "if [ -e cache ] && [ -e other ]; then echo 1; else cat dist/* | wc -c; fi",
        "mkdir -p dist && cp src/* dist/",
    );
    project
        .run(agent, &["Shrink it", "--minimize", size, "--verify", gate, "--max", "2"])
        .exits(0)
        .says("went from 10 to 5");
    assert_eq!(project.landed(), "src/dead");
}

#[test]
fn the_data_that_the_command_names_is_protected() {
    let project = project();
    project.commit(&[("count.sh", "cat \"$@\" | wc -c\n"), ("texts/a.txt", "12345")]);
    let args = ["Shrink it", "--minimize", "sh count.sh texts/*.txt", "--max", "1"];
    project.run(": > texts/a.txt; report done", &args).exits(3).says("texts/a.txt is protected");
}

#[test]
fn a_change_of_unit_is_blamed_on_the_change_and_an_empty_command_is_refused() {
    let project = project();
    project.commit(&[("app.py", "10 pts")]);
    project.run("true", &["Score", "--maximize", ""]).exits(2).says("--maximize");
    let args = ["Score", "--maximize", "cat app.py", "--max", "1"];
    project.run("echo 20 kpts > app.py; report done", &args).exits(3).says("because with the change, the command");
}
