//! Damaged local files, files of another user, and a full temporary folder.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use autoloop_tests::process::{Outcome, is_root};
use autoloop_tests::project::{DILIGENT, FULL_ACCESS, Project};

use crate::project;

/// A run whose engine died while its agent had edits in the worktree.
fn interrupted() -> Project {
    let project = project();
    project.commit(&[("doomed", "doomed")]);
    let agent = r#"echo half > half; echo more >> README.md; rm doomed; mark tree "$PWD"; sleep 300"#;
    let engine = project.launch(agent, &["Task"]);
    project.out("tree");
    engine.kill();
    project
}

#[test]
fn whatever_a_power_cut_does_to_the_worktrees_own_files_the_edits_are_kept() {
    let in_git_dir = ["index", "commondir", "gitdir", "HEAD"].map(|name| format!(".git/worktrees/*/{name}"));
    let others = [r#""$(cat "$OUT/tree")/.git""#, ".git/autoloop/*/worktree.json"].map(str::to_owned);
    let each = [&in_git_dir[..], &others].concat();
    for files in each.iter().chain([&each.join(" ")]) {
        for damage in [": > $file", "rm $file", "head -c $(wc -c < $file) /dev/zero > ../zeros; cat ../zeros > $file"] {
            let project = interrupted();
            project.sh(&format!("for file in {files}; do {damage}; done"));
            project.run("report done", &["--no-fresh-clone"]).exits(0);
            assert_eq!(project.landed(), "README.md doomed half", "{files}: {damage}");
            assert_eq!(project.sh("git fsck --no-dangling 2>&1; git worktree prune -nv 2>&1"), "", "{files}: {damage}");
        }
    }
}

#[test]
fn objects_that_a_power_cut_left_empty_are_written_again() {
    let project = interrupted();
    project.sh(r#"for id in $(git hash-object "$(cat "$OUT/tree")/half") $(echo other | git hash-object --stdin); do
        file=.git/objects/$(echo $id | sed 's#..#&/#'); mkdir -p ${file%/*}; : > $file; done"#);
    project.run("report done", &[]).exits(0);
    assert_eq!(project.sh(&format!("git fsck --no-dangling 2>&1; git show {}:half", project.branch())), "half");
}

#[test]
fn a_pin_that_a_power_cut_left_empty_is_made_again() {
    let project = project();
    let gate = r#"[ ! -e task.txt ] || { [ -e "$OUT/gate" ] || { mark gate; sleep 300; }; git fsck --no-dangling; }"#;
    let engine = project.launch(DILIGENT, &["Task", "--verify", gate]);
    project.out("gate");
    engine.kill();
    project.sh("for pin in .git/refs/autoloop-pins/*/*; do test -s $pin; : > $pin; done");
    project.autoloop(&["run"]).exits(0).says("in 1 iteration");
    assert_eq!(project.sh("git fsck --no-dangling 2>&1; ls .git/refs"), "heads\ntags");
}

#[test]
fn damaged_grants_and_requests_are_kept_and_named() {
    let project = interrupted();
    project.sh("cd .git/autoloop/*; echo '{\"rem' > grants.json; mkdir inbox; echo '{\"requ' > inbox/1.json");
    project.run("report done", &["--yes"]).exits(0);
    let log = project.log();
    assert!(log.contains("grants.json.damaged-1") && log.contains("inbox/1.json"), "{log}");
    assert_eq!(project.sh("cd .git/autoloop/*; cat grants.json.damaged-1 inbox/1.json"), "{\"rem\n{\"requ");
}

/// Only root can make files that another user cannot delete. For anyone else they are merely write-protected.
#[test]
fn files_of_another_user_in_the_worktree_stop_nothing() {
    let mut project = project();
    project.commit(&[(".gitignore", "ignored/\n")]);
    project.drop_root();
    let gate = r#"[ ! -e a.txt ] || [ -e "$OUT/left" ] || { mark tree "$PWD"; until [ -e "$OUT/left" ]; do sleep 0.02; done; }"#;
    let engine = project.launch(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--verify", gate]);
    let tree = project.root.join(project.out("tree"));
    for (folder, mode) in [("ignored", 0o555), ("litter", 0o555), ("shut", 0o500)] {
        fs::create_dir(tree.join(folder)).unwrap();
        fs::write(tree.join(folder).join("file"), "theirs").unwrap();
        fs::set_permissions(tree.join(folder), fs::Permissions::from_mode(mode)).unwrap();
    }
    project.sh("mark left");
    engine.finish().exits(0);
    assert_eq!((project.landed(), project.statuses()), ("a.txt b.txt".into(), "a=gated b=gated".into()));
    let log = project.log();
    assert_eq!([log.contains("litter/file, shut"), log.contains("undeletable-project-1")], [is_root(); 2], "{log}");
    assert_eq!(project.autoloop(&["clean"]).exits(0).stderr.contains("delete it as root"), is_root());
    project.autoloop(&["clean", "--branch", &project.branch()]).exits(0);
    assert_eq!(project.sh("git worktree list | wc -l; find ~ -name shut -prune -o -name README.md -print; ls .git | grep autoloop || true"), "1");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_full_temporary_folder_stops_the_run_at_no_strike() {
    let project = project();
    let agent =
        format!(r#"[ -e "$OUT/filled" ] || {{ mark filled; cat /dev/zero > "$SMALL/filler"; exit 1; }}; {DILIGENT}"#);
    let script = r#""$0" "$@"; echo "first: $?"; rm "$SMALL/filler"; "$0" run; echo "second: $?""#;
    let small = project.scratch.join("tmp");
    let mut command = project.command("bwrap");
    command.env("SMALL", &small).args(["--dev-bind", "/", "/", "--size", "4000000", "--tmpfs", small.as_str()]);
    command.args(["sh", "-c", script, project.program.as_str(), "run", "Task", "--command", &agent]);
    command.args(["--verify", "true"]).args(FULL_ACCESS);
    Outcome::of(&mut command).exits(0).says("is full").says("first: 1\n").says("second: 0").never_says(": failed: ");
}

#[test]
fn a_journal_that_is_empty_or_torn_is_said_to_be_damaged() {
    for damage in [":", "printf '{\"pau'"] {
        let project = interrupted();
        project.sh(&format!("for journal in .git/autoloop/*/journal; do {damage} > $journal; done"));
        project.run(DILIGENT, &[]).exits(0).says("journal of the run was damaged").says("did not account for");
    }
}
