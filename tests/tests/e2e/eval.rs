//! `eval`: failed items as cases, played again.

use autoloop_tests::process::{Outcome, Running, is_alive};
use autoloop_tests::project::{FULL_ACCESS, Project};
use serde_json::Value;

use crate::project;

const GATE: &str = r#"for test in tests/*.sh; do sh "$test" || exit 1; done"#;
/// It does `b` rightly only if its instructions say how.
const READER: &str = r#"case $AUTOLOOP_ITEM in
    b) test -e a.txt && { grep -s '^right' CLAUDE.md || echo wrong; } > b.txt ;;
    *) echo work > $AUTOLOOP_ITEM.txt ;;
    esac; report done"#;

/// A night in which `a` landed and `b` and `c` failed. The user then did `b`, and both became cases.
fn with_cases() -> Project {
    let project = project();
    project.commit(&[("tests/old.sh", "true\n")]);
    let agent = "case $AUTOLOOP_ITEM in a) echo work > a.txt; report done ;; *) report blocked ;; esac";
    project.run(agent, &["--queue", project.queue(&["a", "b", "c"]), "--verify", GATE]).exits(3);
    project.commit(&[("b.txt", "right secret\n"), ("tests/b.sh", "grep -q right b.txt\n")]);
    project.autoloop(&["eval", "add", "b", "--tests-from", "HEAD"]).exits(0).says("Its hidden check is tests/b.sh");
    project.autoloop(&["eval", "add", "c"]).exits(0).says("Only its gate judges it");
    project
}

fn launch(project: &Project, agent: &str, args: &[&str]) -> Running {
    project.spawn(&[&["eval", "run", "--command", agent], &FULL_ACCESS[..], args].concat())
}

fn statuses(outcome: &Outcome) -> String {
    let word = |case: &Value| format!("{}={}", case["id"].as_str().unwrap(), case["status"].as_str().unwrap());
    outcome.json()["cases"].as_array().unwrap().iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_better_file_of_instructions_shows_beside_the_last_result() {
    let project = with_cases();
    project.autoloop(&["clean", "--branch", &project.branch()]).exits(0);
    project.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    project.add_remote();
    let refs = || {
        project
            .sh("git for-each-ref; git -C ../remote.git for-each-ref; git worktree list; git status --porcelain -uno")
    };
    let before = refs();

    let first = launch(&project, READER, &["--parallel", "2", "--repeats", "5", "--json"]).finish().exits(0);
    assert_eq!(statuses(&first), "b=failed c=passed");
    project.write("CLAUDE.md", "right\n");
    let second = launch(&project, READER, &["--parallel", "2", "--repeats", "5"]).finish().exits(0);
    insta::with_settings!({filters => vec![(r"\d+s \[\d+s\] *", "[time]  "), (r"time +", "time  ")]}, { insta::assert_snapshot!(second.stdout) });
    project.sh("rm CLAUDE.md");
    launch(&project, READER, &["b"]).finish().exits(0).says("with the hidden tests, the gate").says("within chance");
    assert!(project.sh("cat .git/autoloop/.checkout/failed-plays/b-*/change.diff").contains("+wrong"));

    assert_eq!((refs(), project.sh("find ~/autoloop-work -type f")), (before, String::new()));
    project.autoloop(&["eval", "list"]).exits(0).says("failed      b: Build b").says("5 of 5      c: Build c");
    ["b", "c"].into_iter().for_each(|case| _ = project.autoloop(&["eval", "remove", case]).exits(0));
    assert_eq!(project.sh("git for-each-ref refs/autoloop-eval"), "");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_agent_finds_nothing_of_the_later_fix() {
    let project = with_cases();
    project.autoloop(&["eval", "remove", "c"]).exits(0);
    project.autoloop(&["eval", "add", "b"]).exits(0).says("Its hidden check is tests/b.sh");
    let look =
        "{ cat; git cat-file --batch-all-objects --batch; grep -r . . \"$0\"; git -C \"$0\" log --all -p; } 2>&1";
    let agent = format!(
        r#"sh -c '{look}' {} | grep -a -e 'right secre[t]' -e 'grep -q righ[t]' > b.txt; echo looked >> b.txt; report done"#,
        project.root
    );
    let outcome = project.autoloop(&["eval", "run", "--command", &agent]);
    outcome.exits(0).says("b failed: with the hidden tests");
    // With full access nothing is hidden, which shows that the search works.
    launch(&project, &agent, &[]).finish().exits(0).says("1 of 1 case passed");
}

#[test]
fn it_goes_on_after_a_kill_and_plays_nothing_twice() {
    let project = with_cases();
    let agent = format!(
        r#"echo $AUTOLOOP_ITEM >> "$OUT/sessions"; if [ $AUTOLOOP_ITEM = c ] && [ ! -e half ]; then touch half; mark agent; sleep 300; fi; {READER}"#
    );
    let eval = launch(&project, &agent, &[]);
    let agent = project.pid("agent");
    project.autoloop(&["eval", "run"]).exits(1).says("another eval is at work");
    eval.kill();
    let outcome = project.autoloop(&["eval", "run", "--json"]).exits(0).says("Going on with the unfinished eval");
    assert_eq!(
        (statuses(&outcome), project.out("sessions"), is_alive(agent)),
        ("b=failed c=passed".into(), "b\nc\nc".into(), false)
    );
}

#[test]
fn what_stops_a_play_is_not_held_against_its_case() {
    let project = with_cases();
    let agent = format!(r#"[ -e "$OUT/agent" ] || {{ mark agent; sleep 300; }}; {READER}"#);
    let eval = launch(&project, &agent, &["--json"]);
    let agent = project.pid("agent");
    eval.signal(libc::SIGINT);
    let outcome = eval.finish().exits(3);
    assert_eq!((statuses(&outcome), is_alive(agent)), ("b=unplayed c=unplayed".into(), false));
    launch(&project, READER, &["c"]).finish().exits(0).says("is dropped").says("1 of 1 case passed");
}

#[test]
fn what_cannot_be_a_case_is_refused_by_name() {
    let project = with_cases();
    project.commit(&[("tests/idle.sh", "true\n")]);
    project.commit(&[("notes.txt", "no tests\n")]);
    for (args, cause) in [
        (&["add", "z"][..], "no item"),
        (&["add", "c", "--tests-from", "HEAD"], "changes no file of tests"),
        (&["add", "c", "--tests-from", "HEAD~"], "would show nothing"),
        (&["add", "c", "--tests-from", "nowhere"], "nowhere"),
        (&["add", "a", "--name", "b"], "there is a case `b` already"),
        (&["run", "z"], "there is no case `z`"),
    ] {
        project.autoloop(&[&["eval"], args].concat()).exits(1).says(cause);
    }
    project.sh("echo '{' > .git/autoloop/.checkout/eval.json");
    project.autoloop(&["eval", "list"]).exits(1).says("eval.json");
}

#[test]
fn a_lost_login_ends_the_round_and_a_case_keeps_its_own_gate() {
    let project = with_cases();
    let agent = r#"echo $AUTOLOOP_ITEM >> "$OUT/sessions"; echo 'Not logged in'; exit 1"#;
    launch(&project, agent, &["--verify", "false"]).finish().exits(3).says("those that you gave are not used");
    assert_eq!(project.out("sessions"), "b");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_play_sees_no_other_play_and_no_run() {
    let project = with_cases();
    let agent = r#"case $AUTOLOOP_ITEM in
        b) touch solution "$OUT/b"; until [ -e "$OUT/c" ]; do sleep 0.1; done ;;
        c) until [ -e "$OUT/b" ]; do sleep 0.1; done
           find ~/autoloop-work -name solution -o -name README.md > found; cp found "$OUT/c" ;;
        esac; report done"#;
    let args =
        ["eval", "run", "--command", agent, "--parallel", "2", "--allow-write", &project.env["OUT"], "--env", "OUT"];
    project.autoloop(&args).exits(0);
    // That of its own worktree.
    assert_eq!(project.out("c").lines().count(), 1, "{}", project.out("c"));
}

#[test]
#[ignore = "needs git-lfs and bubblewrap"]
fn a_play_has_the_large_files_of_its_base_and_cannot_read_the_fix_in_another_worktree() {
    let project = project();
    project.sh("git lfs install --local; git lfs track '*.bin'; echo logo > logo.bin");
    project.commit(&[("tests/old.sh", "grep -qx logo logo.bin\n")]);
    project.run("report blocked", &["--queue", project.queue(&["b"]), "--verify", GATE]).exits(3);
    project.sh("git worktree add -q ../out/fix; cd ../out/fix; echo right > b.txt; echo right > tests/b.bin
        echo 'cmp b.txt tests/b.bin' > tests/b.sh; git add -A; git commit -qm Fix");
    project.autoloop(&["eval", "add", "b", "--tests-from", "fix"]).exits(0);
    let play = |agent: &str| {
        let agent = format!("{agent} > b.txt; report done");
        statuses(&project.autoloop(&["eval", "run", "--json", "--allow-read", "../out", "--command", &agent]).exits(0))
    };
    assert_eq!(play("echo right"), "b=passed");
    assert_eq!(play(&format!("cat {}/out/fix/b.txt", project.scratch)), "b=failed");
}
