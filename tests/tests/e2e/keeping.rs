//! Work that no branch holds outlives `clean`, the next run and a merge.

use autoloop_tests::project::{DILIGENT, Project};

use crate::project;

/// The text of `path` in each kept ref that has it, once git has pruned all else.
fn kept(project: &Project, path: &str) -> String {
    project.sh(&format!(
        "git reflog expire --expire=now --all; git gc -q --prune=now
        for name in $(git for-each-ref --format='%(refname)' refs/autoloop); do git show $name:{path} || true; done | sort -u | xargs"
    ))
}

/// Runs a script in the run's own worktree, or in that of its first lane.
fn in_worktree(project: &Project, lanes: &str, script: &str) {
    let filter = if lanes == "1" { "grep -v lane-" } else { "grep lane-1-copy/" };
    project.sh(&format!(
        r#"cd "$(git worktree list --porcelain | sed -n 's/^worktree //p' | grep /worktrees/ | {filter})"; {script}"#
    ));
}

fn awaits(mark: &str) -> String {
    format!(r#"until [ -e "$OUT/{mark}" ]; do sleep 0.05; done"#)
}

#[test]
fn clean_keeps_the_edits_of_a_killed_run_whose_branch_is_gone() {
    for (lanes, change) in [("1", "git branch -m $B mine"), ("2", "git branch -m $B mine"), ("1", "git branch -D $B")] {
        let project = project();
        let engine = project.launch("echo precious > a.txt; mark working; sleep 300", &["Task", "--parallel", lanes]);
        project.out("working");
        engine.kill();
        project.sh(&format!("B={}; {change}", project.branch()));
        project.autoloop(&["clean"]).exits(0).says("is now kept at refs/autoloop/");
        assert_eq!((kept(&project, "a.txt"), project.sh("git worktree list | wc -l")), ("precious".into(), "1".into()));
    }
}

#[test]
fn a_change_that_only_the_journal_names_is_kept_too() {
    let project = project();
    // The engine is killed while the worktree holds the files without the change.
    let gate = r#"[ ! -e a.txt ] || { mark failed; exit 1; }; [ ! -e "$OUT/failed" ] || { mark at-tip; sleep 300; }"#;
    let engine = project.launch("echo precious > a.txt; report done", &["Task", "--verify", gate, "--attempts", "1"]);
    project.out("at-tip");
    engine.kill();
    project.sh(&format!("git branch -m {} mine", project.branch()));
    project.autoloop(&["clean"]).exits(0);
    assert_eq!(kept(&project, "a.txt"), "precious");
}

#[test]
fn a_new_run_of_the_same_name_keeps_what_the_renamed_one_left() {
    let project = project();
    let engine = project.launch("echo precious > a.txt; mark working; sleep 300", &["Task"]);
    project.out("working");
    engine.kill();
    project.sh(&format!("git branch -m {} mine", project.branch()));
    project.run(DILIGENT, &["Task"]).exits(0).says("kept at refs/autoloop/");
    assert_eq!(kept(&project, "a.txt"), "precious");
}

#[test]
fn what_a_person_does_in_an_ended_runs_worktree_is_kept() {
    let commit = "echo mine > notes; git add notes; git commit -qm Mine";
    let deeds = [
        ("1", "echo mine > notes".to_owned()),
        ("1", commit.to_owned()),
        ("1", format!("{commit}; git checkout -q HEAD~")),
        ("1", "echo mine > notes; git add notes; git commit -q --amend --no-edit".to_owned()),
        ("2", "echo mine > notes; git add notes".to_owned()),
    ];
    for (lanes, deed) in deeds {
        for next in ["clean", "delete", "run"] {
            let project = project();
            project
                .run(DILIGENT, &["--queue", project.queue(&["a", "b", "c"]), "--max", "1", "--parallel", lanes])
                .exits(3);
            in_worktree(&project, lanes, &deed);
            let said = match next {
                "clean" => project.autoloop(&["clean"]),
                "delete" => project.autoloop(&["clean", "--branch", &project.branch()]),
                _ => project.autoloop(&["run", "--max", "9"]),
            };
            said.exits(0).says("kept at refs/autoloop/");
            assert_eq!(kept(&project, "notes"), "mine", "{deed}, then {next}");
            assert_eq!(project.sh("git log --branches --oneline -- notes"), "");
        }
    }
}

#[test]
fn nothing_is_kept_of_worktrees_that_nobody_touched() {
    for lanes in ["1", "2"] {
        let project = project();
        let agent = format!("{DILIGENT}; git add -A; git commit -qm Mine");
        let littering = ["--setup", "touch built", "--verify", "touch gate.log", "--final-verify", "touch slow.log"];
        let args = ["--queue", project.queue(&["a", "b", "c"]), "--max", "2", "--parallel", lanes];
        project.run(&agent, &[args, littering].concat()).exits(3);
        project.autoloop(&["run", "--max", "9"]).exits(0);
        project.sh(&format!("git branch -D {}", project.branch()));
        project.autoloop(&["clean"]).exits(0);
        assert_eq!(project.sh("git for-each-ref refs/autoloop"), "");
    }
}

/// Two lanes edit `list` from the same start, and `a` lands first.
fn in_two_lanes(attribute: &str, [a, b]: [&str; 2]) -> Project {
    let project = project();
    project.commit(&[(".gitattributes", &format!("list {attribute}\n")), ("list", "1\n2\n3\n4\n5\n6\n7\n8\n9\n")]);
    project.sh(r#"git config merge.ours.driver true; git config merge.theirs.driver 'cp %B %A'
        git config merge.default theirs"#);
    let agent = format!(
        r#"echo $AUTOLOOP_ITEM >> "$OUT/sessions"; mark $AUTOLOOP_ITEM
        if [ $AUTOLOOP_ITEM = a ]; then {}; edit='{a}'; else {}; edit='{b}'; fi
        awk "$edit" list > new; mv new list; report done"#,
        awaits("b"),
        awaits("gated"),
    );
    let args = ["--queue", project.queue(&["a", "b"]), "--parallel", "2", "--verify", "! grep -q a list || mark gated"];
    project.run(&agent, &args).exits(0);
    project
}

fn list_and_sessions(project: &Project) -> [String; 2] {
    [project.sh(&format!("git show {}:list | xargs", project.branch())), project.sh("sort $OUT/sessions | xargs")]
}

#[test]
fn no_merge_driver_drops_a_lanes_edit() {
    for attribute in ["merge=ours", "merge=theirs", "text"] {
        let project = in_two_lanes(attribute, [r#"{sub(/1/, "a")} 1"#, r#"{sub(/9/, "b")} 1"#]);
        assert_eq!(list_and_sessions(&project), ["a 2 3 4 5 6 7 8 b", "a b"], "{attribute}");
        project.sh("sed s/5/mine/ list > new; mv new list; git commit -qam Mine");
        project.autoloop(&["accept", "--all"]).exits(0);
        assert_eq!(project.sh("xargs < list"), "a 2 3 4 mine 6 7 8 b", "{attribute}");
    }
}

#[test]
fn a_union_keeps_what_both_lanes_add_and_undoes_no_removal() {
    let added = in_two_lanes("merge=union", [r#"1; END {print "a"}"#, r#"1; END {print "b"}"#]);
    assert_eq!(list_and_sessions(&added), ["1 2 3 4 5 6 7 8 9 a b", "a b"]);
    let removed = in_two_lanes("merge=union", [r#"{sub(/1/, "a")} 1"#, "!/2/"]);
    assert_eq!(list_and_sessions(&removed)[0], "a 3 4 5 6 7 8 9");
}

#[test]
fn the_report_says_what_an_agent_did_to_the_stash() {
    for (deed, said) in [
        ("git stash clear", "your stash lost an entry"),
        ("git stash drop 'stash@{1}'", "your stash lost an entry"),
        ("echo more >> README.md; git stash", "your stash gained the entry"),
    ] {
        let project = project();
        project.sh("for text in older newer; do echo $text > README.md; git stash -q; done");
        let older = project.sh("git rev-parse 'stash@{1}'");
        project.run(&format!("{deed}; {DILIGENT}"), &["Task"]).exits(0);
        let report = project.autoloop(&["report"]).says(said);
        assert_eq!(report.stdout.contains(&older), said.contains("lost"), "{}", report.stdout);
        project.run(DILIGENT, &["Other"]).exits(0).never_says("your stash");
    }
}

#[test]
fn the_kept_patch_of_a_submodule_applies_whatever_its_bytes_and_the_users_settings() {
    let project = project();
    project.sh(r#"git config --global protocol.file.allow always; git config --global diff.noprefix true
        git config --global diff.context 0; git init -q ../library; cd ../library
        printf 'one\ncaf\351\nthree\n' > menu; git add -A; git commit -qm One; cd ../project
        git submodule -q add "file://$(cd ../library; pwd)" module; git commit -qm Prepare"#);
    let agent = r"printf 'one\nth\351\nthree\n' > module/menu; report done";
    project.run(agent, &["Task", "--setup", "git submodule -q update --init"]).exits(3);
    project.sh("cd module; git apply ../.git/autoloop/.kept/*/*.patch");
    assert_eq!(std::fs::read(project.root.join("module/menu")).unwrap(), b"one\nth\xe9\nthree\n");
}
