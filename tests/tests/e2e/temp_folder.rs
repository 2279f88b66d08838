//! A temporary folder with no room is nobody's failed attempt.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::{DILIGENT, Project};

use crate::project;

const BYTES: &str = r#"cat /dev/zero > "$TMPDIR/filler""#;
const INODES: &str = r#"n=0; while true > "$TMPDIR/filler$n"; do n=$((n + 1)); done"#;

/// Runs with a small temporary folder, which `fill` fills the first time. Then empties it and carries on.
fn two_runs(project: &Project, filler: &str, args: &[&str]) -> Outcome {
    project.tool("fill", &format!(r#"[ ! -e "$OUT/filled" ] || exit 0; touch "$OUT/filled"; {filler}; exit 1"#));
    let script = r#"mount -t tmpfs -o size=4m,nr_inodes=200 tmpfs "$TMPDIR" || exit
        "$0" "$@"; echo "first: $?"; rm -rf "$TMPDIR"/*; "$0" run; echo "second: $?""#;
    let mut command = project.command("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", script, project.program.as_str()]);
    command.args(["run", "Task", "--attempts", "1", "--allow-write", "../out", "--env", "OUT"]).args(args);
    Outcome::of(&mut command).exits(0).says("/tmp is full").says("nothing is lost").says("second: 0")
}

#[test]
#[ignore = "needs bubblewrap, and user namespaces to mount in"]
fn whichever_process_finds_it_full_the_run_stops_at_no_strike() {
    let (after_work, filling_agent) = ("test ! -e task.txt || fill", format!("fill && {{ {DILIGENT}; }}"));
    let with_lockfile = format!("echo {{}} > package-lock.json; {DILIGENT}");
    let cases: [&[&str]; 4] = [
        &["--command", &filling_agent, "--verify", "true"],
        &["--command", DILIGENT, "--verify", after_work],
        &["--command", DILIGENT, "--verify", "true", "--check", "test -e task.txt && fill"],
        &["--command", &with_lockfile, "--verify", "true", "--setup", after_work],
    ];
    for posture in ["workspace-contained", "unattended-full-access"] {
        for (case, filler) in cases.into_iter().flat_map(|case| [(case, BYTES), (case, INODES)]) {
            let project = project();
            two_runs(&project, filler, &[case, &["--permission-mode", posture]].concat())
                .says("first: 1")
                .never_says(": failed: ");
            assert!(project.landed().contains("task.txt"), "{posture} {case:?}");
        }
    }
}

#[test]
#[ignore = "needs bubblewrap, and user namespaces to mount in"]
fn a_session_that_finds_it_full_keeps_its_cost_and_its_edits() {
    let project = project();
    let result = |more: &str| format!(r#"echo '{{"type":"result","total_cost_usd":0.25,{more}}}'"#);
    let (done, failed) = (result(r#""structured_output":{"outcome":"done"}"#), result(r#""is_error":true"#));
    project.tool("claude", &format!(r#"[ "$1" = -p ] || exit 0; if fill; then {done}; else touch half; {failed}; fi"#));
    two_runs(&project, BYTES, &["--runner", "claude", "--verify", "true", "--no-review"]).says("first: 3");
    let state = &project.status()["state"];
    assert_eq!((state["record"]["spend"]["usd"].as_f64(), state["iteration"].as_u64()), (Some(0.5), Some(1)));
    assert_eq!(project.landed(), "half");
}
