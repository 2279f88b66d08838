//! Changes that git cannot take: each is a strike that names it, and the run goes on.

use autoloop_tests::process::{is_alive, wait_for};
use autoloop_tests::project::{DILIGENT, Project};

use crate::project;

fn prepared() -> Project {
    let project = project();
    let attributes =
        "*.lf text eol=lf\n*.wide working-tree-encoding=UTF-16\n*.picky filter=picky\n*.slow filter=slow\n";
    project.tool("picky", "! grep bad $1 > /dev/null && cat");
    project.tool("slow", r#"[ -e "$OUT/mended" ] || { mark filter $$; exec sleep 600; }; cat"#);
    project.sh(r"git config filter.picky.clean 'picky %f'; git config filter.picky.smudge cat
        git config filter.picky.required true; git config filter.slow.clean slow; git config core.safecrlf true
        printf '\377\376a\0' > old.wide");
    let files =
        [("old.lf", "old\n"), ("old.picky", "old\n"), ("sub/.gitignore", "*.log\n"), (".gitattributes", attributes)];
    project.commit(&files);
    project
}

/// The first attempt makes `change` and a good edit. The second finds only the good edit, and lands it.
#[track_caller]
fn assert_refused(project: &Project, change: &str, named: &str) {
    let agent = format!(
        r#"if [ $AUTOLOOP_ITERATION = 1 ]; then ({change}); echo good | tee good.txt > good.picky
        else mark found "$(git status --porcelain; find . -type p)"; fi; report done"#
    );
    project.run(&agent, &["Task"]).exits(0).says(&format!("git cannot take the change to {named}"));
    assert_eq!(project.out("found"), "A  good.picky\nA  good.txt", "{change}");
    assert_eq!(project.landed(), "good.picky good.txt", "{change}");
}

#[test]
fn a_tracked_file_that_cannot_be_converted_is_not_taken_for_deleted() {
    assert_refused(&prepared(), r"printf 'new\r\n' > old.lf", "old.lf: git cannot convert it");
    assert_refused(&prepared(), r"printf '\377\376\0\330x' > old.wide", "old.wide: git cannot convert it");
    assert_refused(&prepared(), "echo bad > old.picky", "old.picky: git cannot convert it");
    assert_refused(&prepared(), "rm old.lf; mkfifo old.lf", "old.lf: it is not a regular file");
}

#[test]
fn a_new_file_that_no_tree_can_hold_does_not_wedge_the_run() {
    assert_refused(&prepared(), r"printf 'new\r\n' > new.lf", "new.lf: git cannot convert it");
    assert_refused(&prepared(), "echo bad > a.picky", "a.picky: git cannot convert it");
    assert_refused(&prepared(), "mkdir sub/.GIT; touch sub/.GIT/x", "sub/.GIT: git does not allow its name");
    assert_refused(&prepared(), "ln -s README.md .gitmodules", ".gitmodules: git does not allow its name");
    let deep = "name=$(printf %0200d 0); for _ in $(seq 25); do mkdir $name; cd -P $name; done; touch file";
    assert_refused(&prepared(), deep, "00000");
}

#[test]
fn a_huge_file_is_refused_unread() {
    let grow = |path| format!("dd if=/dev/null of={path} bs=1 seek=50000000000");
    assert_refused(&prepared(), &grow("huge"), "huge: it is larger than 1 GB");
    assert_refused(&prepared(), &grow("README.md"), "README.md: it is larger than 1 GB");
    assert_refused(&prepared(), &grow("sub/.gitignore"), "sub/.gitignore: it is larger than 10 MB");
}

#[test]
fn a_pipe_in_place_of_gits_rules_is_refused() {
    for path in [".gitignore", "sub/.gitignore", ".gitattributes", "sub/.gitattributes", ".gitmodules"] {
        assert_refused(&prepared(), &format!("rm -f {path}; mkfifo {path}"), &format!("{path}: it is not a regular"));
    }
}

#[test]
fn a_filter_that_hangs_is_ended() {
    let project = prepared();
    assert_refused(&project, "echo a > a.slow; echo b > b.slow", "a.slow: its filter did not answer");
    wait_for("the filter to be ended", || !is_alive(project.pid("filter")));
}

#[test]
fn a_snapshot_that_waits_keeps_the_heartbeat_and_gives_way_to_a_signal() {
    let project = prepared();
    let engine = project.launch("echo work > a.slow; report done", &["Task"]);
    let filter = project.pid("filter");
    project.sh("rm .git/autoloop/*/heartbeat");
    wait_for("a heartbeat", || project.sh("ls .git/autoloop/*").contains("heartbeat"));
    engine.signal(libc::SIGTERM);
    engine.finish().never_says("did not answer");
    wait_for("the filter to be ended", || !is_alive(filter));
    project.sh("mark mended");
    project.run("report done", &[]).exits(0);
    assert_eq!(project.landed(), "a.slow");
}

#[test]
fn what_a_gate_spoils_is_refused_too() {
    let project = prepared();
    let gate = r#"[ ! -e task.txt ] || [ -e "$OUT/spoiled" ] || { mark spoiled; printf 'new\r\n' > old.lf; mkfifo .gitignore; }"#;
    project.run(DILIGENT, &["Task", "--verify", gate]).exits(0).says("git cannot take the change to");
    assert_eq!(project.landed(), "task.txt");
}

#[test]
fn a_filter_that_cannot_write_a_file_back_does_not_wedge_the_run() {
    let project = prepared();
    project.sh("git config filter.oneway.clean cat; git config filter.oneway.smudge false; git config filter.oneway.required true");
    let agent = "echo '*.txt filter=oneway' >> .gitattributes; echo work > task.txt; report done";
    project.run(agent, &["Task", "--verify", "true"]).exits(0);
    assert_eq!(project.landed(), ".gitattributes task.txt");
    assert!(project.log().contains("without their filter"));
}

#[test]
fn a_file_that_was_committed_against_todays_rules_is_no_change() {
    let project = prepared();
    project.sh(r#"printf 'a\r\nb\n' > mixed.lf; git update-index --add --cacheinfo "100644,$(git hash-object -w --no-filters mixed.lf),mixed.lf"
        git commit -qm Mixed; git update-index --assume-unchanged mixed.lf"#);
    project.run(&format!("touch mixed.lf; {DILIGENT}"), &["Task"]).exits(0).never_says("cannot take");
    assert_eq!(project.landed(), "task.txt");
}
