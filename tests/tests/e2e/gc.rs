//! `git gc --prune=now` in the checkout, at the worst moments.

use autoloop_tests::project::{DILIGENT, Project};

use crate::project;

/// Git keeps what a worktree's index names, which would hide a missing pin.
const GC: &str = r#"(rm -f "$(git rev-parse --git-dir)/index"; cd "$OUT/../project"; git gc -q --prune=now)"#;
const NESTED: &str = r#"mkdir -p deep/er; echo $AUTOLOOP_ITEM >> deep/er/$AUTOLOOP_ITEM; report done"#;

#[track_caller]
fn assert_whole_and_unpinned(project: &Project) {
    let check = "git fsck --strict --no-dangling 2>&1; git for-each-ref --format='%(refname)' refs/autoloop-pins";
    assert_eq!(project.sh(check), "");
}

#[test]
fn during_the_gate_it_takes_nothing_that_will_be_published() {
    let project = project();
    project.add_remote();
    // The gate also rewrites a file, so that the tree which lands is the sweep's.
    let gate = format!("[ ! -e deep ] || echo formatted > README.md; {GC}");
    project.run(NESTED, &["--queue", project.queue(&["a", "b"]), "--verify", &gate]).exits(0);
    assert_eq!(project.landed(), "README.md deep/er/a deep/er/b");
    assert_whole_and_unpinned(&project);
    assert_eq!(project.sh("git -C ../remote.git for-each-ref | wc -l"), "2");
}

#[test]
fn after_a_kill_it_takes_neither_the_start_nor_the_candidate() {
    let project = project();
    project.commit(&[("deep/er/old", "old")]);
    // The first attempt fails and a person commits, so the second starts from a merged tree that no commit has.
    project.run("echo first > deep/er/kept; touch broken; report done", &["Task", "--max", "1"]).exits(3);
    project.sh(&format!(
        "git switch -q {}; touch deep/er/theirs; git add .; git commit -qm Theirs; git switch -q main",
        project.branch()
    ));
    let gate = r#"[ -e "$OUT/gate" ] || [ ! -e deep/er/task ] || { mark gate; sleep 300; }"#;
    let engine = project.launch(&format!("rm broken; {NESTED}"), &["--max", "3", "--verify", gate]);
    project.out("gate");
    engine.kill();
    project.sh("rm -r ~/autoloop-work; git worktree prune; git gc -q --prune=now");
    project.autoloop(&["run"]).exits(0);
    assert_eq!(project.landed(), "deep/er/kept deep/er/task deep/er/theirs");
    assert_whole_and_unpinned(&project);
}

#[test]
fn while_a_commit_is_signed_it_takes_none_that_came_before() {
    let project = project();
    let signature = "-----BEGIN PGP SIGNATURE-----\\n\\nsigned\\n-----END PGP SIGNATURE-----\\n";
    let sign = format!("printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '{signature}'");
    project.tool("signer", &format!("cat > /dev/null; git gc -q --prune=now; {sign}"));
    project.sh("git config commit.gpgSign true; git config gpg.program signer");
    project.run(NESTED, &["--queue", project.queue(&["a", "b"])]).exits(0);
    project.autoloop(&["accept", "--all", "--verify", GC]).exits(0);
    assert_eq!(project.sh("cat deep/er/*"), "a\nb");
    assert_whole_and_unpinned(&project);
}

#[test]
fn without_a_pause_it_costs_the_run_nothing() {
    let project = project();
    let ids: Vec<_> = (10..40).map(|number| format!("i{number}")).collect();
    // A gc may fail when it meets an object that an earlier one is deleting.
    let script = r#"until [ -e "$OUT/stop" ]; do git gc -q --prune=now; done; true"#;
    let collector = autoloop_tests::process::Running::start(project.command("sh").args(["-c", script]));
    let outcome = project.run(NESTED, &["--queue", project.queue(&ids), "--max", "100"]);
    project.sh("mark stop");
    collector.finish();
    outcome.exits(0);
    project.autoloop(&["clean"]).exits(0);
    assert_eq!(project.landed().split(' ').count(), ids.len());
    assert_whole_and_unpinned(&project);
}

#[test]
fn no_worktree_is_pruned_while_it_is_made() {
    let project = project();
    let ids: Vec<_> = (10..26).map(|number| format!("i{number}")).collect();
    let script = r#"until [ -e "$OUT/stop" ]; do git worktree prune --verbose; done > "$OUT/pruned" 2>&1; true"#;
    let pruner = autoloop_tests::process::Running::start(project.command("sh").args(["-c", script]));
    let outcome = project.run(NESTED, &["--queue", project.queue(&ids), "--parallel", "16"]);
    project.sh("mark stop");
    pruner.finish();
    outcome.exits(0).never_says("built anew");
    assert_eq!(project.sh("grep 'non-existent location' $OUT/pruned || true"), "");
}

#[test]
fn clean_takes_the_pins_that_a_killed_accept_left() {
    let project = project();
    project.run(DILIGENT, &["Task"]).exits(0);
    let accept = project.spawn(&["accept", "--all", "--verify", "mark gate; sleep 300"]);
    project.out("gate");
    let pins = || project.sh("git for-each-ref refs/autoloop-pins");
    project.autoloop(&["clean"]).exits(0);
    assert_ne!(pins(), "");
    accept.kill();
    project.autoloop(&["clean"]).exits(0);
    assert_eq!(pins(), "");
}
