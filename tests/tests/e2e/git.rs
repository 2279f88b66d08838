//! What agents, gates and people do to the repository during a run.

use autoloop_tests::project::DILIGENT;

use crate::project;

#[test]
fn whatever_the_agent_does_with_git_only_its_files_count() {
    for mischief in [
        "git add -A && git commit -qm Mine",
        "git switch -qc side && git add -A && git commit -qm Mine",
        "git switch -q \"$(git branch --list 'autonomous/*' --format='%(refname:short)')\" && git add -A && git commit -qm Mine",
        "touch \"$(git rev-parse --git-dir)/index.lock\"",
        "rm .git",
        "rm .git && git init -q",
    ] {
        let project = project();
        let (main, queue) = (project.sh("git rev-parse main"), project.queue(&["a", "b"]));
        project.run(&format!("{DILIGENT}; [ $AUTOLOOP_ITEM = b ] || {{ {mischief}; }}"), &["--queue", queue]).exits(0);
        assert_eq!(
            (project.landed(), project.statuses()),
            ("a.txt b.txt".into(), "a=gated b=gated".into()),
            "{mischief}"
        );
        assert!(!project.sh(&format!("git log {}", project.branch())).contains("Mine"), "{mischief}");
        assert_eq!(project.sh("git rev-parse main"), main);
    }
}

#[test]
fn caches_litter_and_placeholders_stay_out_and_a_nested_repository_is_files() {
    let project = project();
    let agent = "mkdir -p node_modules/x __pycache__ vendor; touch node_modules/x/i.js __pycache__/a.pyc .bashrc; chmod 444 .bashrc
        (cd vendor; git init -q; touch lib.c; git add .; git commit -qm Theirs); report done";
    let outcome = project.run(agent, &["Task", "--verify", "touch coverage.xml"]).exits(0);
    outcome.says("__pycache__, node_modules").says("coverage.xml").says("nested git repository");
    assert_eq!(project.landed(), "vendor/lib.c");
}

#[test]
fn no_hook_runs_and_no_identity_is_needed() {
    let project = project();
    project.add_remote();
    project.tool("hook", "mark hook; exit 1");
    project.sh("rm ~/.gitconfig; for name in pre-commit pre-push post-checkout reference-transaction; do cp ../bin/hook .git/hooks/$name; done");
    project.run(DILIGENT, &["Task"]).exits(0).never_says("not pushed");
    assert_eq!(project.sh(&format!("git log -1 --format=%an {}", project.branch())), "autoloop");
    assert!(!project.has_out("hook"));
}

#[test]
fn commits_are_signed_or_the_run_does_not_start() {
    let project = project();
    project.sh("git config commit.gpgSign true; git config gpg.program signer");
    project.tool("signer", "read passphrase < /dev/tty");
    project.run(DILIGENT, &["Task"]).exits(1).says("--no-sign");
    project.run(DILIGENT, &["Unsigned", "--no-sign"]).exits(0);
    let signature = "-----BEGIN PGP SIGNATURE-----\\n\\nsigned\\n-----END PGP SIGNATURE-----\\n";
    project
        .tool("signer", &format!("cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- '{signature}'"));
    project.run(DILIGENT, &["Task"]).exits(0);
    assert!(project.sh(&format!("git cat-file commit {}~2", project.branch())).contains("gpgsig"));
}

#[test]
fn a_sparse_checkout_gets_a_whole_worktree() {
    let project = project();
    project.commit(&[("in/a", "a"), ("out/b", "b")]);
    project.sh("git sparse-checkout set --sparse-index in");
    project.run("echo more >> out/b; touch out/c; report done", &["Task"]).exits(0);
    assert_eq!((project.landed(), project.sh("ls")), ("out/b out/c".into(), "README.md\nin".into()));
}

#[test]
fn a_persons_commit_is_adopted_and_a_checked_out_branch_does_not_move() {
    let project = project();
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--max", "1"]).exits(3);
    let branch = project.branch();
    project.sh(&format!("git switch -q {branch}; touch theirs; echo junk > .claude/autonomous/STATE.json; git add -A; git commit -qm Theirs"));
    let mut engine = project.spawn(&["run", "--max", "2"]);
    engine.wait_until_it_says("git switch --detach");
    assert_eq!(project.sh("git log -1 --format=%s; git status --porcelain"), "Theirs");
    project.sh("git switch -q main");
    engine.finish().exits(0);
    assert_eq!(project.landed(), "a.txt b.txt theirs");
}

#[test]
fn a_second_engine_changes_nothing() {
    let project = project();
    let agent = format!(r#"mark working; until [ -e "$OUT/go" ]; do sleep 0.02; done; {DILIGENT}"#);
    let engine = project.launch(&agent, &["Task"]);
    project.out("working");
    project.autoloop(&["tick"]).exits(0).says("Another engine");
    project.autoloop(&["run"]).exits(1).says("another engine");
    project.run(DILIGENT, &["Another task beside it"]).exits(0);
    project.sh("mark go");
    engine.finish().exits(0).says("in 1 iteration");
}

#[test]
fn a_checkout_whose_git_directory_lies_apart_works() {
    let project = project();
    project.sh("git init -q --separate-git-dir ../apart.git");
    project.run(DILIGENT, &["Task"]).exits(0);
    project.autoloop(&["accept", "--all"]).exits(0);
    project.autoloop(&["clean"]).exits(0);
    assert_eq!(project.sh("cat task.txt; git status --short; git fsck --no-dangling 2>&1"), "work");
}

#[test]
fn a_commit_inside_a_submodule_does_not_land_and_is_kept() {
    for is_shallow in [false, true] {
        let project = project();
        project.sh(r#"git config --global protocol.file.allow always; git init -q ../library
            for message in One Two; do git -C ../library commit -q --allow-empty -m $message; done
            git submodule -q add "file://$(cd ../library; pwd)" module; git commit -qm Prepare"#);
        project.sh(&format!("git config -f .gitmodules submodule.module.shallow {is_shallow}; git commit -qam Depth; git submodule -q deinit module"));
        let agent = format!(
            r#"if [ $AUTOLOOP_ITERATION = 1 ]; then
                (cd module; echo mine > fix; git add fix; git commit -qm Mine; mark commit $(git rev-parse HEAD))
            else mark next $(git -C module log -1 --format=%s); fi; {DILIGENT}"#
        );
        project.run(&agent, &["Task"]).exits(0);
        assert_eq!((project.landed(), project.out("next")), ("task.txt".into(), "Two".into()));
        project.autoloop(&["clean"]).exits(0);

        let log = project.log();
        let place = log.split("kept at ").find(|rest| rest.split_whitespace().next().unwrap().contains("submodule-"));
        let place = place.expect(&log).split_whitespace().next().unwrap().trim_end_matches(['.', ',', ';']);
        let source = if !is_shallow { format!("../project {place}") } else { format!("{place} 'refs/*:refs/kept/*'") };
        let recover = format!("git gc -q --prune=now; cd ../library; git fetch -q {source}");
        assert_eq!(project.sh(&format!("{recover}; git show {}:fix", project.out("commit"))), "mine");
    }
}

#[test]
fn an_edit_inside_a_submodule_is_a_strike_and_cannot_help_the_gate() {
    let project = project();
    project.sh(r#"git config --global protocol.file.allow always; git init -q ../library; cd ../library
        echo 1 > version; git add -A; git commit -qm One; cd ../project; echo 1 > wanted; git add wanted
        git submodule -q add "file://$(cd ../library; pwd)" module; git commit -qm Prepare"#);
    let args = ["Task", "--setup", "git submodule -q update --init", "--verify", "cmp wanted module/version"];
    project.run("echo 2 | tee wanted > module/version; report done", &args).exits(3).says("module: it is a submodule");
    assert_eq!(project.landed(), "");
    assert_eq!(project.sh("grep -h '^+2' .git/autoloop/.kept/*/*.patch"), "+2");
}
