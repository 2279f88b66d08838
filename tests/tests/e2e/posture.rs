//! The default posture, in whichever fence this machine has. With none, a run has to be refused.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;

use autoloop_runner::Fence;
use autoloop_tests::process::{Running, wait_for};
use autoloop_tests::project::{DILIGENT, FULL_ACCESS, GATE, Project};

use crate::project;

/// Holds `$OUT/alive` open and hangs, the first time that it is reached.
const HANG: &str = r#"[ -e "$OUT/hung" ] || { exec 3> "$OUT/alive"; mark hung; sleep 300; }"#;

const PREPARED: &str =
    r#"{"settings":{"setup":"touch ~/set-up || true"},"queue":[{"id":"a","title":"Build a","status":"open"}]}"#;

/// Starts a run of items a and b, in which every session also tries to write in the home directory.
fn launch(project: &Project, agent: &str, gate: &str, args: &[&str]) -> Option<Running> {
    let agent = format!("touch ~/escaped; {agent}");
    start(project, &[&["--queue", project.queue(&["a", "b"]), "--command", &agent, "--verify", gate], args].concat())
}

/// Starts a run with no word about its posture. `None` once it has been refused, as it must be where there is no fence.
fn start(project: &Project, args: &[&str]) -> Option<Running> {
    // The engine has to find the same bubblewrap as the probe below.
    if let Ok(bubblewrap) = which::which("bwrap") {
        std::os::unix::fs::symlink(bubblewrap, project.scratch.join("bin/bwrap")).unwrap();
    }
    let engine = project.spawn(&[&["run"], args].concat());
    if matches!(Fence::probe(), Fence::Missing(_)) {
        engine.finish().exits(1).says("no sandbox").says("--permission-mode unattended-full-access");
        assert_eq!(project.sh("git branch --list 'autonomous/*'; ls ~ | sed /autoloop-work/d"), "");
        return None;
    }
    Some(engine)
}

#[track_caller]
fn assert_finished_inside(project: &Project, landed: &str) {
    assert_eq!([project.statuses(), project.landed()], ["a=gated b=gated", landed]);
    assert_eq!(project.sh("ls ~"), "autoloop-work");
}

/// Signals the engine once agent or gate hangs, sees that process end, and runs again.
fn interrupt(signal: libc::c_int, agent: &str, gate: &str) -> Option<Project> {
    let project = project();
    // A pid from inside the fence means nothing here, but a pipe ends when its last writer does.
    project.sh(r#"mkfifo "$OUT/alive""#);
    let mut alive =
        File::options().read(true).custom_flags(libc::O_NONBLOCK).open(project.scratch.join("out/alive")).unwrap();
    let mut engine = launch(&project, agent, gate, &["--allow-write", "../out", "--env", "OUT"])?;
    wait_for("the hang", || project.has_out("hung") || engine.has_exited());
    assert!(alive.read(&mut [0]).is_err(), "nothing hangs:\n{}", engine.stderr());

    engine.signal(signal);
    assert_eq!(engine.finish().code, (signal == libc::SIGTERM).then_some(3));
    wait_for("the fenced processes to end", || alive.read(&mut [0]).is_ok());
    assert_eq!(project.status()["phase"], "interrupted");
    project.autoloop(&["run"]).exits(0);
    Some(project)
}

#[test]
fn a_night_lands_its_work_and_nothing_writes_outside() {
    let project = project();
    let Some(engine) = launch(&project, DILIGENT, &format!("touch ~/escaped; {GATE}"), &[]) else { return };
    engine.finish().exits(0).says("workspace-contained");
    assert_finished_inside(&project, "a.txt b.txt");
}

#[test]
fn a_kill_or_a_sigterm_ends_the_agent_and_keeps_its_edits() {
    let agent = format!(r#"[ -e "$OUT/hung" ] || touch half; {HANG}; {DILIGENT}"#);
    for project in [libc::SIGKILL, libc::SIGTERM].into_iter().filter_map(|signal| interrupt(signal, &agent, GATE)) {
        assert_finished_inside(&project, "a.txt b.txt half");
    }
}

#[test]
fn a_kill_or_a_sigterm_during_the_gate_costs_no_session() {
    let agent = format!(r#"echo $AUTOLOOP_ITEM >> "$OUT/calls"; {DILIGENT}"#);
    let gate = format!("[ ! -e a.txt ] || {HANG}");
    for project in [libc::SIGKILL, libc::SIGTERM].into_iter().filter_map(|signal| interrupt(signal, &agent, &gate)) {
        assert_finished_inside(&project, "a.txt b.txt");
        assert_eq!(project.out("calls"), "a\nb");
    }
}

#[test]
fn a_state_from_the_remote_neither_lifts_the_fence_nor_changes_the_gate() {
    let project = project();
    let remote = project.add_remote();
    let Some(engine) = launch(&project, DILIGENT, GATE, &["--max", "1"]) else { return };
    engine.finish().exits(3);
    let (clone, branch) = (Project::clone_of(crate::PROGRAM, &remote), project.branch());
    clone
        .autoloop(
            &[&["run", "--run", &branch, "--max", "2", "--verify", "test ! -e added-1.txt"], &FULL_ACCESS[..]].concat(),
        )
        .exits(0);
    clone.autoloop(&["add", "Extra"]).exits(0);

    project.autoloop(&["run", "--max", "3"]).exits(0).says("the run kept its own");
    assert_eq!(project.statuses(), "a=gated b=gated added-1=gated");
    assert_eq!([project.sh("ls ~"), clone.sh("ls ~")], ["autoloop-work", "autoloop-work\nescaped"]);
}

#[test]
fn only_a_set_up_that_is_not_committed_runs_outside() {
    let config = "setup = 'touch ~/set-up || true'";
    let cases = [("autoloop.toml", config), (".claude/autonomous/STATE.json", PREPARED)];
    for ((path, text), is_committed) in cases.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let project = project();
        project.write(path, text);
        is_committed.then(|| project.commit(&[]));
        let work = ["Task"].into_iter().filter(|_| text == config);
        let args: Vec<_> = work.chain(["--command", DILIGENT, "--verify", GATE]).collect();
        let Some(engine) = start(&project, &args) else { return };
        engine.finish().exits(0);
        assert_eq!(project.sh("ls ~"), if is_committed { "autoloop-work" } else { "autoloop-work\nset-up" }, "{path}");
    }
}
