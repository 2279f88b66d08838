//! `accept --onto`, `reject`, conflicts, and the review in a terminal.

use autoloop_tests::project::Project;
use autoloop_tests::terminal::Terminal;

use crate::project;
use crate::six_items::{checkout, morning, work_on};

#[test]
fn a_new_branch_has_the_done_items_on_the_base_as_it_is_now() {
    let project = morning();
    project.commit(&[("later", "")]);
    project.sh("git switch -qc elsewhere HEAD^; echo mine >> README.md");
    let before = checkout(&project);
    project
        .autoloop(&["accept", "--all", "--onto", "review", "--verify", "test ! -e b.txt"])
        .exits(1)
        .says("nothing was changed");
    assert_eq!(project.sh("git branch --list review"), "");
    project.autoloop(&["accept", "--all", "--onto", "main"]).exits(1).says("exists already");
    project
        .autoloop(&["accept", "--all", "--onto", "review"])
        .exits(0)
        .says("Item f is left out, because it is not finished");
    assert_eq!(work_on(&project, "review"), "a b c d later / a b c d");
    assert_eq!((project.sh("git rev-list --count main..review"), checkout(&project)), ("4".into(), before));
    project.autoloop(&["status"]).says("Build d (after c) [accepted on review]");

    let message = project.sh("git log --format=%B review~3 -1").replace('\u{200b}', "~");
    assert!(
        message.contains("fixes (#3) (skip ci)") && message.contains("@~ops") && message.contains("Closes (#4)"),
        "{message}"
    );
}

#[test]
fn the_others_go_on_without_a_rejected_item_and_the_reason_is_remembered() {
    let project = morning();
    project.autoloop(&["accept", "--all", "--onto", "review"]).exits(0);
    project.autoloop(&["reject", "b", "We", "want no six"]).exits(0);
    project.autoloop(&["accept", "--all", "--onto", "review"]).exits(0);
    assert_eq!(work_on(&project, "review"), "a c d / a c d");

    project.autoloop(&["reject", "c"]).exits(0).says("left out too, unless you name it: d");
    project.autoloop(&["accept", "--all"]).exits(0).says("Item d is left out, because it was dropped with item c");
    assert_eq!(work_on(&project, "main"), "a / a");
    project.autoloop(&["reject", "a"]).exits(1).says("git revert");
    project.autoloop(&["reject", "e"]).exits(1).says("autoloop skip");
    project.autoloop(&["report"]).says("It was rejected: We want no six").says("It was accepted on main");
    let fate = &project.autoloop(&["report", "--format", "json"]).json()["items"][1]["fate"];
    assert_eq!(*fate, serde_json::json!({"kind": "rejected", "reason": "We want no six"}));

    let first = project.branch();
    project.run(r#"cat > "$OUT/next"; report done"#, &["Another night"]).exits(0);
    assert!(project.out("next").contains("We want no six"));
    project.autoloop(&["accept", "d", "b", "--run", &first]).exits(0);
    assert_eq!(work_on(&project, "main"), "a b d / a b d");
    assert!(!project.sh("cat .git/autoloop-memory.md").contains("six"));
}

#[test]
fn a_squashed_item_is_one_commit_and_is_accepted_once() {
    let project = project();
    let agent = "echo $AUTOLOOP_ITERATION >> $AUTOLOOP_ITEM; [ $(wc -l < $AUTOLOOP_ITEM) = 3 ] && report done || report progress";
    project.run(agent, &["--queue", project.queue(&["a", "b"])]).exits(0);
    project.autoloop(&["accept", "--all", "--squash"]).exits(0);
    assert_eq!(project.sh("git log --format=%s | xargs; cat a b | xargs"), "Build b Build a Begin\n1 2 3 4 5 6");
    project.autoloop(&["accept", "--all"]).exits(0).says("Nothing to accept");
}

/// `a` and `b` each rewrite the one line of `price`, and `c` is apart from them.
fn two_on_one_line() -> Project {
    let project = project();
    project.commit(&[("price", "1\n"), ("CHANGELOG.md", "")]);
    let agent = r#"cat > "$OUT/prompt"; touch $AUTOLOOP_ITEM; [ $AUTOLOOP_ITEM = c ] || echo $(cat price) $AUTOLOOP_ITEM > price; report done"#;
    project.run(agent, &["--queue", project.queue(&["a", "b", "c"])]).exits(0);
    project
}

#[test]
fn a_real_conflict_names_its_file_and_goes_back_to_the_agent() {
    let project = two_on_one_line();
    project.autoloop(&["reject", "a"]).exits(0);
    let refusal = project.autoloop(&["accept", "--all"]).exits(1);
    refusal.says("it conflicts in price without item a, which was rejected").says("--redo-conflicts");
    project.autoloop(&["accept", "--all", "--onto", "review", "--redo-conflicts"]).exits(0).says("Accepted c");
    project.autoloop(&["status"]).says("handed to another run");
    project.autoloop(&["run", "--yes"]).exits(0);
    assert!(project.out("prompt").contains("> +1 a b"));
    project.autoloop(&["accept", "--all", "--onto", "review"]).exits(0);
    assert_eq!(
        project.sh("git show review:price; git ls-tree --name-only review | xargs"),
        "1 b\nCHANGELOG.md README.md b c price"
    );
}

#[test]
fn a_base_that_has_moved_conflicts_in_code_and_not_in_a_changelog() {
    let project = two_on_one_line();
    project.commit(&[("price", "2\n")]);
    project.autoloop(&["accept", "a"]).exits(1).says("it conflicts with main in price;");

    let project = morning();
    project.commit(&[("CHANGELOG.md", "# Changes\n\n- old\n- theirs\n")]);
    project.autoloop(&["accept", "b", "c"]).exits(0);
    assert_eq!(work_on(&project, "main"), "b c / theirs b c");
}

#[test]
#[ignore = "needs tmux"]
fn the_review_goes_from_the_least_trusted_item_and_takes_a_verdict_on_each() {
    let project = morning();
    let terminal = Terminal::open(&project, "autoloop accept");
    let answer = |question: &str, keys: &str| {
        let screen = terminal.shows(question);
        terminal.press(&[keys, "Enter"]);
        screen
    };
    assert!(answer("Item f: [a]ccept", "s").contains("+- f"));
    assert!(answer("Item a: [a]ccept", "a").contains("a (gated): Build a"));
    answer("Item b: [a]ccept", "r");
    answer("Why?", "No six");
    answer("Item c: [a]ccept", "w");
    answer("What should the agent change?", "Shorter");
    answer("Item d: [a]ccept", "q");
    assert!(terminal.shows("exit 0").contains("`autoloop run`"));
    assert_eq!(work_on(&project, "main"), "a / a");
    project.autoloop(&["run"]).exits(3);
    assert!(project.out("prompt-c").contains("Shorter"));
    project.autoloop(&["status"]).says("[rejected: No six]");
}

/// In a folder of the user's choice, as husky has it.
pub(crate) fn set_hook(project: &Project, script: &str) {
    project.tool("commit-msg", script);
    project.sh("git config core.hooksPath ../bin");
}

#[test]
fn a_hook_that_refuses_loses_nothing_and_sees_the_sign_off() {
    let project = morning();
    set_hook(&project, r#"grep -q ^Signed-off-by "$1" || { echo Sign it; exit 1; }"#);
    let before = checkout(&project);
    for command in [&["accept", "b"][..], &["accept", "b", "--onto", "new"]] {
        let refused = project.autoloop(command).exits(1).says("your commit-msg hook refused \"Work on b\"");
        refused.says("Sign it").says("--signoff");
    }
    assert_eq!((checkout(&project), project.sh("git branch --list new")), (before, String::new()));

    let without_hooks = format!("git -c core.hooksPath=/dev/null -c alias.a='!{}' a", project.program);
    project.sh(&format!("{without_hooks} accept --all --onto raw"));
    assert_eq!(work_on(&project, "raw"), "a b c d / a b c d");

    project.autoloop(&["accept", "b", "--signoff"]).exits(0);
    let signed = project.sh("git log -1 --format='%(trailers:key=Signed-off-by,valueonly)'");
    assert_eq!(signed.trim(), project.sh("git log -1 --format='%cn <%ce>'"));
}

#[test]
fn work_is_known_again_after_a_hook_has_rewritten_its_message_also_with_an_old_git() {
    let project = morning();
    set_hook(&project, r#"echo "feat: $(head -1 "$1")" > "$1""#);
    project.autoloop(&["accept", "b"]).exits(0);
    let old_git = r#"case "$*" in *--list-cmds*) exit 0 ;; *"hook run"*) exit 1 ;; esac"#;
    project.tool("git", &format!("{old_git}; exec '{}' \"$@\"", which::which("git").unwrap().display()));
    project.autoloop(&["accept", "c"]).exits(0);
    assert_eq!(project.sh("git log -2 --format=%s"), "feat: Work on c\nfeat: Work on b");
    assert_eq!(project.sh("git log -2 --format='%(trailers)' | grep -c Autoloop-Accepted"), "2");
    project.autoloop(&["accept", "b", "c"]).exits(0).says("Nothing to accept");
}
