//! A repository with no commit, and a project whose tests come with its first item.

use autoloop_tests::project::{DILIGENT, Project};
use autoloop_tests::terminal::Terminal;

use crate::project;

fn empty() -> Project {
    let project = project();
    project.sh("rm -rf .git README.md; git init -q");
    project
}

#[test]
fn the_first_commit_is_made_only_after_a_yes_and_without_credentials() {
    let project = empty();
    project.write("my *spec*.md", "A till");
    project.write(".env", "TOKEN=abc");
    project.sh("git add .env");
    project.run(DILIGENT, &["Build it"]).exits(1).says("pass --yes to have it made with my *spec*.md");
    project.autoloop(&["prep", "Build it"]).exits(1).says("no commits yet");
    project.autoloop(&["start", "Build it", "--command", "true", "--dry-run", "--yes"]).exits(1).says("no commits yet");
    assert_eq!(project.sh("git rev-list --all"), "");

    project.run(DILIGENT, &["Build it", "--yes", "--allow-dirty"]).exits(0).says("may hold a credential: .env");
    assert_eq!(
        (project.sh("git ls-tree --name-only main"), project.landed()),
        ("my *spec*.md".into(), "task.txt".into())
    );
    assert_eq!(project.sh("git status --porcelain"), "A  .env");
}

#[test]
#[ignore = "needs tmux"]
fn in_a_terminal_the_first_commit_is_a_question() {
    for (answer, commits) in [("n", "0"), ("y", "1")] {
        let project = empty();
        let terminal = Terminal::open(
            &project,
            "autoloop prep 'Build it' --command false --permission-mode unattended-full-access",
        );
        terminal.shows("Make the first one");
        terminal.press(&[answer, "Enter"]);
        terminal.shows("exit ");
        assert_eq!(project.sh("git rev-list --all --count"), commits);
    }
}

#[test]
#[ignore = "needs bubblewrap, Node.js and npm"]
fn every_item_is_gated_from_the_one_that_brings_the_tests() {
    let mut project = empty();
    let node =
        String::from_utf8(std::process::Command::new("node").args(["-p", "process.execPath"]).output().unwrap().stdout)
            .unwrap();
    project.set("PATH", format!("{}:{}", project.env["PATH"], node.trim().trim_end_matches("/node")));
    project.write("list.json", r#"[{"id": "a", "title": "Add"}, {"id": "b", "title": "Break", "depends_on": ["a"]}]"#);
    let agent = r#"if [ $AUTOLOOP_ITEM = a ]; then
            echo '{"scripts": {"test": "node --test"}}' > package.json
            printf 'exports.add = function (a, b) {\n  return a + b;\n};\n' > till.js
            echo "require('node:test')('add', () => require('assert').equal(require('./till').add(2, 3), 5));" > till.test.js
        else echo 'exports.add = () => 0;' > till.js; fi; echo LOOP_COMPLETE"#;
    project
        .autoloop(&["run", "--queue", "list.json", "--command", agent, "--parallel", "2", "--yes"])
        .exits(3)
        .says("The gate is `npm test`, since item a.");
    assert_eq!(project.statuses(), "a=proven b=blocked");
    project.autoloop(&["accept", "--all"]).exits(0);
}
