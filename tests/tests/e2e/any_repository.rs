//! Partial clones, reftable repositories, and bases that are no local branch.

use autoloop_tests::project::{DILIGENT, FULL_ACCESS, GATE, Project};

use crate::project;

/// A night with a kill, a kept attempt, an agent's own commit, a push and an acceptance.
fn whole_day(project: &Project, more: &[&str]) {
    let agent = format!(
        r#"case $AUTOLOOP_ITERATION in
            1) echo half > a.txt; mark first; sleep 300;;
            2) git switch -q "$(git branch --list 'autonomous/*' --format='%(refname:short)')"; git add .; git commit -qm Mine;;
        esac; {DILIGENT}"#
    );
    let args = [&["--queue", project.queue(&["a", "b"]), "--yes"], more].concat();
    let engine = project.launch(&agent, &args);
    project.out("first");
    engine.kill();
    project.run(&agent, &args).exits(0).says("The agent committed on the run branch itself").never_says("not pushed");
    let branch = project.branch();
    assert_eq!(project.sh(&format!("git show {branch}:a.txt")), "half\nwork");
    assert_eq!(
        project.sh(&format!("git ls-remote origin {branch} | cut -f1")),
        project.sh(&format!("git rev-parse {branch}"))
    );
    project.autoloop(&["report", "--format", "html"]).exits(0);
    project.autoloop(&["accept", "--all"]).exits(0);
    project.autoloop(&["clean", "--branch", &branch]).exits(0);
    assert_eq!(
        project.sh("git fsck --no-dangling 2>&1; git status --short; git for-each-ref refs/autoloop-pins; cat b.txt"),
        "work"
    );
}

#[test]
fn a_partial_clone_fetches_what_it_lacks() {
    for filter in ["blob:none", "tree:0"] {
        let mut project = project();
        project.commit(&[("deep/old.txt", "only in the past")]);
        project.sh("git tag past; git rm -qr deep; git commit -qm Remove");
        let remote = project.add_remote();
        project.sh(&format!("git push -q origin past; git -C '{remote}' config uploadpack.allowFilter true; git clone -q --filter={filter} 'file://{remote}' ../partial"));
        project.root = project.scratch.join("partial");
        assert_ne!(project.sh("git rev-list --objects --missing=print past | grep -c '^?' || true"), "0");
        whole_day(&project, &["--from", "past", "--setup", "true"]);
        assert_eq!(project.sh("git rev-list --objects --missing=print -1 past | grep -c '^?' || true"), "0");
    }
}

#[test]
#[ignore = "needs git 2.45"]
fn a_reftable_repository_has_its_refs_in_the_table() {
    let project = project();
    project.sh("rm -rf .git; git init -q --ref-format=reftable; git add .; git commit -qm Begin");
    project.add_remote();
    whole_day(&project, &["--setup", "git config core.hooksPath x && git log -1"]);
    assert_eq!(project.sh("find .git/refs -type f; git config core.hooksPath || true"), ".git/refs/heads");

    project
        .autoloop(&["run", "Fenced", "--command", &format!("git status && {DILIGENT}"), "--verify", GATE, "--max", "1"])
        .exits(0);
    project.sh(&format!("git switch -q {}", project.branch()));
    project.autoloop(&["add", "More"]).exits(0);
    assert_eq!(project.statuses(), "task=gated", "the branch moved while it was checked out");
}

/// A teammate has pushed a file that the checkout has yet to fetch.
fn behind() -> Project {
    let project = project();
    let remote = project.add_remote();
    project.sh(&format!("git branch -qu origin/main; git clone -q '{remote}' ../mate; cd ../mate; echo new > mate.txt; git add .; git commit -qm Mate; git push -q"));
    project
}

#[test]
fn being_behind_is_said_and_any_commit_will_do() {
    let project = behind();
    project.sh("git fetch -q; git tag -am One v1 origin/main");
    project
        .run(DILIGENT, &["Old"])
        .exits(0)
        .says("main is 1 commit behind origin/main; pull first, or pass --from origin/main");
    for from in ["origin/main", "v1", "origin/main~0", &project.sh("git rev-parse --short origin/main")] {
        project.run(DILIGENT, &[from, "--from", from, "--verify", "test -e mate.txt"]).exits(0).never_says("behind");
    }
    project.run(DILIGENT, &["Task", "--from=--all"]).exits(1).says("there is no branch `--all`");
}

#[test]
fn a_routine_fetches_first() {
    let project = behind();
    let add = [
        "routine",
        "add",
        "tidy",
        "Tidy",
        "--schedule",
        "every 6h",
        "--driver",
        "none",
        "--command",
        DILIGENT,
        "--verify",
        GATE,
    ];
    project.autoloop(&[&add[..], &FULL_ACCESS].concat()).exits(0);
    project.autoloop(&["routine", "sweep"]).exits(0);
    assert_eq!((project.landed(), project.sh("git log --format=%s")), ("mate.txt task.txt".into(), "Begin".into()));
}
