//! What the user did with a run's work holds: a rejection, a merge and a revert.

use autoloop_tests::project::{DILIGENT, Project};

use crate::project;
use crate::six_items::{evening, morning, play, work_on};

/// `a` takes two steps, and every other item one.
const IN_STEPS: &str = r#"cat > "$OUT/prompt-$AUTOLOOP_ITEM"; echo $AUTOLOOP_ITERATION >> $AUTOLOOP_ITEM
[ $AUTOLOOP_ITEM = a ] && [ $(wc -l < a) = 1 ] && report progress || report done"#;

fn files(project: &Project, branch: &str) -> String {
    project.sh(&format!("git ls-tree --name-only {branch} | grep -v README | xargs"))
}

#[test]
fn an_item_that_is_rejected_half_way_is_worked_on_no_more_until_the_user_asks() {
    let project = project();
    project.run(IN_STEPS, &["--queue", project.queue(&["a", "b"]), "--max", "1"]).exits(3);
    project.autoloop(&["reject", "a", "Wrong way"]).exits(0);
    project.autoloop(&["run", "--max", "9"]);
    assert_eq!(project.statuses(), "a=skipped b=gated");
    project.autoloop(&["accept", "--all"]).exits(0).says("it was rejected: Wrong way");
    assert_eq!(files(&project, "main"), "b");

    project.autoloop(&["retry", "a"]).exits(0);
    project.autoloop(&["run"]).exits(0);
    assert!(project.out("prompt-a").contains("Wrong way"));
    project.autoloop(&["accept", "--all"]).exits(0);
    assert_eq!(files(&project, "main"), "a b");
}

#[test]
fn an_item_that_is_rejected_while_its_agent_works_stays_rejected() {
    let project = project();
    let agent = format!(r#"[ ! -e a ] || {{ mark second; until [ -e "$OUT/go" ]; do sleep 0.02; done; }}; {IN_STEPS}"#);
    let engine = project.launch(&agent, &["--queue", project.queue(&["a", "b"])]);
    project.out("second");
    project.autoloop(&["reject", "a"]).exits(0);
    project.sh("mark go");
    engine.finish();
    project.autoloop(&["accept", "--all"]).exits(0);
    assert_eq!(files(&project, "main"), "b");
}

#[test]
fn the_same_run_is_told_of_a_rejection_and_the_remote_is_not() {
    let project = project();
    project.add_remote();
    project.run(IN_STEPS, &["--queue", project.queue(&["b", "c"]), "--max", "1"]).exits(3);
    project.autoloop(&["reject", "b", "We keep the old parser"]).exits(0);
    project.autoloop(&["run", "--max", "9"]).exits(0);
    let prompt = project.out("prompt-c");
    assert!(
        prompt.contains("b, rejected: Build b (We keep the old parser)") && !prompt.contains("b, done"),
        "{prompt}"
    );
    assert!(!project.sh("git -C ../remote.git log --all --patch").contains("old parser"));
}

#[test]
fn a_rejection_during_the_gate_stops_accept_and_pr() {
    for command in [&["accept", "--all"][..], &["accept", "a", "b", "--onto", "review"], &["pr", "--yes"]] {
        let project = project();
        project.add_remote();
        project.run(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--no-push"]).exits(0);
        let branches = || project.sh("git branch -v; git -C ../remote.git branch -v");
        let before = branches();
        let gate = ["--verify", r#"mark gate; until [ -e "$OUT/go" ]; do sleep 0.02; done"#];
        let taking = project.spawn(&[command, &gate].concat());
        project.out("gate");
        project.autoloop(&["reject", "b", "No"]).exits(0);
        project.sh("mark go");
        taking.finish().exits(1).says("it was rejected: No");
        assert_eq!(branches(), before);
        project.autoloop(&["status"]).says("[rejected: No]");
    }
}

/// Merges the remote's `fix` as a forge does, with a message of its own. The two scripts run there before and after.
fn squash_merge(project: &Project, before_commit: &str, more: &str) {
    project.sh(&format!(
        "git clone -q ../remote.git ../forge; cd ../forge; git merge -q --squash origin/fix; {before_commit}
        git commit -qam 'The night (#1)'; {more}; git push -q origin main :fix"
    ));
}

#[test]
fn a_squash_merge_without_our_trailers_counts_as_accepted() {
    for (before_commit, more) in
        [("true", "true"), ("echo - mine >> CHANGELOG.md", "echo new > a.txt; git commit -qam Rewrite")]
    {
        let project = evening();
        project.add_remote();
        play(&project);
        project.autoloop(&["pr", "a", "c", "--yes", "--onto", "fix"]).exits(0);
        squash_merge(&project, before_commit, more);
        project.autoloop(&["pr", "a", "c", "--yes"]).exits(0).says("Nothing to send").never_says("Pushed");
        project.autoloop(&["pr", "--dry-run"]).exits(0).says("with item b, d:");
        project.sh("git pull -q --prune origin main; git branch -qD fix");
        project.autoloop(&["status"]).says("Build a [accepted on main]").says("Build c [accepted on main]");
        project.autoloop(&["accept", "--all"]).exits(0).says("Accepted b, d:");
    }
}

#[test]
fn work_that_was_squashed_by_hand_counts_and_a_line_in_common_does_not() {
    let project = project();
    project.commit(&[("price", "1\n"), ("c", "")]);
    let agent =
        "case $AUTOLOOP_ITEM in c) echo } >> c ;; *) echo $(cat price) $AUTOLOOP_ITEM > price ;; esac; report done";
    project.run(agent, &["--queue", project.queue(&["a", "b", "c"])]).exits(0);
    project.autoloop(&["accept", "a", "b", "--onto", "both"]).exits(0);
    project.sh("git merge -q --squash both; git commit -qm Both");
    project.commit(&[("c", "mine {\n}\n")]);
    let fates = project.status()["fates"].clone();
    assert_eq!([&fates["a"]["branch"], &fates["b"]["branch"]], ["main"; 2]);
    assert!(fates["c"].is_null(), "{fates}");
}

#[test]
fn reverted_work_stays_out_and_can_be_accepted_or_rejected_again() {
    for revert in ["git revert --no-edit HEAD", "git revert -n HEAD; git commit -qm 'Not yet'"] {
        let project = morning();
        project.autoloop(&["accept", "a"]).exits(0);
        project.sh(revert);
        project.autoloop(&["status"]).says("Build a [reverted on main]");
        project.autoloop(&["accept", "--all"]).exits(0).says("Item a is left out, because it was reverted on main");
        project.autoloop(&["accept", "a"]).exits(0).says("Accepted a");
        assert_eq!(work_on(&project, "main"), "a b c d / b c d a");

        project.sh(revert);
        project.sh(revert);
        project.autoloop(&["status"]).says("Build a [accepted on main]");
        project.sh(revert);
        project.autoloop(&["reject", "a", "No"]).exits(0);
        project.autoloop(&["status"]).says("Build a [rejected: No]");
    }
}

#[test]
fn work_that_is_moved_or_rewritten_is_not_reverted() {
    let project = project();
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b"])]).exits(0);
    project.autoloop(&["accept", "--all"]).exits(0);
    project.sh("git mv a.txt moved; git commit -qm Move; echo better > b.txt; git commit -qam Rewrite");
    project.autoloop(&["status"]).says("Build a [accepted on main]").says("Build b [accepted on main]");
}

#[test]
fn what_a_reviewer_reverted_is_not_sent_again() {
    let project = project();
    project.add_remote();
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b", "c"]), "--no-push"]).exits(0);
    project.autoloop(&["pr", "a", "b", "--yes", "--onto", "fix"]).exits(0);
    project.sh("git clone -qb fix ../remote.git ../theirs; cd ../theirs; git revert --no-edit HEAD; git push -q");
    project.autoloop(&["pr", "--yes"]).exits(0);
    assert_eq!(files(&project, "origin/fix"), "a.txt c.txt");
}
