//! Real deaths, and what the next engine makes of them.

use std::time::Duration;

use autoloop_tests::process::{Outcome, is_alive, wait_for};
use autoloop_tests::project::{DILIGENT, FULL_ACCESS};

use crate::project;

#[test]
fn a_hundred_kills_land_two_hundred_items_exactly_once() {
    let project = project();
    let ids: Vec<_> = (1..=200).map(|number| format!("i{number:03}")).collect();
    // Each file is wrong between its two writes, so a half-made edit fails the gate.
    let agent = r#"echo $$ >> "$OUT/pids"; echo half > $AUTOLOOP_ITEM.txt; sleep 0.01; echo whole > $AUTOLOOP_ITEM.txt; report done"#;
    let args = ["--queue", project.queue(&ids), "--max", "1000", "--verify", "! grep -qs half *.txt"];
    let mut random = fastrand::Rng::with_seed(7);
    for kill in 0..100 {
        let mut engine = project.launch(agent, &args);
        // The first lives end during start-up; the others anywhere in or after their first iteration.
        if kill >= 15 {
            engine.wait_until_it_says("work on item");
        }
        std::thread::sleep(Duration::from_micros(random.u64(..60_000)));
        assert_eq!(engine.kill().code, None);
    }
    project.run(agent, &args).exits(0).says("200 of 200 items done").says("The engine died");

    let branch = project.branch();
    let items =
        project.sh(&format!("git log --reverse --format='%(trailers:key=Autoloop-Item,valueonly)' {branch} | sort"));
    assert_eq!(items.split_whitespace().collect::<Vec<_>>(), ids);
    assert_eq!(project.sh(&format!("git log --format=%H -Ghalf {branch} -- '*.txt'")), "");
    assert_eq!(
        project.sh(
            "git fsck --strict --no-dangling 2>&1; find .git -name '*.lock'; git branch --list 'autonomous/*' | wc -l"
        ),
        "1"
    );
    assert!(project.out("pids").lines().all(|pid| !is_alive(pid.parse().unwrap())));
}

#[test]
fn a_death_during_verification_trusts_the_candidate_and_not_the_worktree() {
    let project = project();
    let gate = r#"[ ! -e task.txt ] || [ -e "$OUT/gate" ] || { echo spoiled > task.txt; mark gate; sleep 300; }"#;
    let engine = project.launch(DILIGENT, &["Task", "--verify", gate]);
    let gate = project.pid("gate");
    engine.kill();
    assert_eq!(project.status()["phase"], "interrupted");
    project.autoloop(&["tick"]).exits(0).says("verifying its saved edits");
    assert_eq!(
        (project.sh(&format!("git show {}:task.txt", project.branch())), is_alive(gate)),
        ("work".into(), false)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn what_outlives_the_engine_and_its_keeper_is_ended_by_the_next() {
    let project = project();
    let engine = project.launch("touch half; mark keeper $PPID; mark agent; sleep 300", &["Task"]);
    let agent = project.pid("agent");
    engine.signal(libc::SIGSTOP);
    autoloop_tests::process::signal(project.pid("keeper"), libc::SIGKILL);
    engine.kill();
    assert!(is_alive(agent));
    project.run(DILIGENT, &[]).exits(0).says("that an earlier engine left running");
    assert_eq!((is_alive(agent), project.landed()), (false, "half task.txt".into()));
}

#[test]
fn a_lost_worktree_is_rebuilt_and_set_up_again() {
    let project = project();
    let args =
        ["--queue", project.queue(&["a", "b"]), "--max", "1", "--setup", "touch built", "--verify", "test -e built"];
    project.run(DILIGENT, &args).exits(3);
    project.sh("rm -r ~/autoloop-work; git worktree prune");
    project.autoloop(&["run", "--max", "2"]).exits(0);
    assert_eq!(project.landed(), "a.txt b.txt");
}

#[test]
fn only_a_lock_that_is_provably_the_engines_is_cleared() {
    let project = project();
    Outcome::of(&mut project.with_agent("tick", DILIGENT, &["--queue", project.queue(&["a", "b"])])).exits(0);
    let lock = format!(".git/refs/heads/{}.lock", project.branch());
    project.sh(&format!("git rev-parse main > {lock}"));
    project.autoloop(&["tick"]).exits(0).says("locked by another program");
    project.sh(&format!("cp {lock} \"$(echo .git/autoloop/*)/swap\""));
    project.autoloop(&["tick"]).exits(0).says("Cleared a lock");
    wait_for("the run to end", || project.statuses() == "a=gated b=gated");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_full_disk_stops_the_run_and_loses_nothing() {
    let project = project();
    let agent =
        format!(r#"{DILIGENT}; [ -e "$OUT/filled" ] || {{ mark filled; cat /dev/zero > "$DISK/filler"; }}; true"#);
    let script = r#"cp -R . "$DISK/project"; cd "$DISK/project"; export AUTOLOOP_HOME="$DISK/home"
        "$0" "$@"; echo "first: $?"; rm "$DISK/filler"; "$0" run; echo "second: $?"
        git fsck --strict --no-dangling && git show "$(git for-each-ref --format='%(refname)' refs/heads/autonomous)":task.txt"#;
    let disk = project.scratch.join("disk");
    std::fs::create_dir(&disk).unwrap();
    let mut command = project.command("bwrap");
    command.env("DISK", &disk).args([
        "--dev-bind",
        "/",
        "/",
        "--size",
        "4000000",
        "--tmpfs",
        disk.as_str(),
        "sh",
        "-c",
        script,
    ]);
    command.args([project.program.as_str(), "run", "Task", "--command", &agent, "--verify", "true"]).args(FULL_ACCESS);
    Outcome::of(&mut command)
        .exits(0)
        .says("is full")
        .says("first: 1")
        .says("second: 0\nwork\nwork")
        .never_says(": failed: ");
}

#[test]
fn files_that_their_owner_cannot_read_or_delete_do_not_wedge_the_run() {
    let mut project = project();
    project.drop_root();
    let agent = format!("echo x > shut$AUTOLOOP_ITEM; chmod 000 shut$AUTOLOOP_ITEM; {DILIGENT}");
    let gate = "mkdir -p litter/deep; touch litter/deep/file; chmod 500 litter/deep litter";
    project.run(&agent, &["--queue", project.queue(&["a", "b"]), "--verify", gate]).exits(0);
    assert_eq!(project.landed(), "a.txt b.txt shuta shutb");
    project.autoloop(&["clean"]).exits(0);
}
