//! `start`: jobs that outlive the terminal.

use autoloop_tests::process::{Outcome, is_alive, signal, wait_for};
use autoloop_tests::project::{DILIGENT, FULL_ACCESS, Project};

use crate::{PROGRAM, project};

const AWKWARD: &str = r#"a b%h 'c' "d" & $e <f>"#;
/// The engine writes its pid into its heartbeat.
const ENGINE: &str = r#"$(cat "$AUTOLOOP_RUN/heartbeat")"#;

fn start(project: &Project, agent: &str, args: &[&str]) -> Outcome {
    Outcome::of(&mut project.with_agent("start", agent, args))
}

fn dry_run(project: &Project, driver: &str) -> String {
    start(project, DILIGENT, &["Task", "--driver", driver, "--dry-run"]).exits(0).stdout
}

#[test]
fn the_watchdog_restarts_an_engine_that_the_agent_kills_and_leaves_at_the_end() {
    let project = project();
    let agent = format!(
        r#"[ -e "$OUT/watchdog" ] || {{ touch half; mark watchdog $(ps -o ppid= -p {ENGINE}); kill -9 {ENGINE}; sleep 300; }}; {DILIGENT}"#
    );
    start(&project, &agent, &["Task", "--driver", "detached"]).exits(0).says("not a reboot or a closed lid");
    project.wait_for_phase("ended");
    project.autoloop(&["report"]).says("The engine died and was restarted");
    assert_eq!(project.landed(), "half task.txt");
    wait_for("the watchdog to leave", || !is_alive(project.pid("watchdog")));
}

#[test]
fn following_the_events_goes_on_across_a_restart() {
    let project = project();
    let agent = format!(r#"[ -e "$OUT/engine" ] || {{ mark engine {ENGINE}; sleep 300; }}; {DILIGENT}"#);
    start(&project, &agent, &["Task", "--driver", "detached"]).exits(0);
    let follower = project.spawn(&["log", "--json", "--follow"]);
    wait_for("the first iteration", || follower.stdout().contains("iteration_started"));
    signal(project.pid("engine"), libc::SIGKILL);
    follower.finish().exits(0).says(r#""cause":"crash""#).says(r#""event":"ended""#);
}

#[test]
fn an_engine_whose_heartbeat_has_stopped_is_replaced() {
    let project = project();
    let agent = format!(r#"[ -e "$OUT/engine" ] || {{ mark engine {ENGINE}; sleep 300; }}; {DILIGENT}"#);
    start(&project, &agent, &["Task", "--driver", "detached", "--stale-after", "4s"]).exits(0);
    signal(project.pid("engine"), libc::SIGSTOP);
    project.wait_for_phase("ended");
    assert_eq!((project.statuses(), is_alive(project.pid("engine"))), ("task=gated".into(), false));
}

#[test]
fn pause_holds_and_resume_extends_and_arms_again() {
    let project = project();
    let agent = format!(r#"mark agent; until [ -e "$OUT/go" ]; do sleep 0.02; done; {DILIGENT}"#);
    start(&project, &agent, &["--queue", project.queue(&["a", "b", "c"]), "--driver", "detached", "--max", "2"])
        .exits(0);
    project.out("agent");
    project.autoloop(&["pause"]).exits(0);
    project.sh("mark go");
    project.wait_for_phase("paused");
    assert_eq!(project.statuses(), "a=gated b=open c=open");
    project.autoloop(&["resume"]).exits(0);
    project.wait_for_phase("ended");
    project.autoloop(&["resume", "--max", "3"]).exits(0).says("under the detached driver");
    wait_for("the last item", || project.statuses() == "a=gated b=gated c=gated");
    project.wait_for_phase("ended");
}

#[test]
fn a_job_that_cannot_reach_the_remote_is_not_left_running() {
    let project = project();
    project.sh("git remote add origin ../nowhere");
    start(&project, DILIGENT, &["Task", "--driver", "detached"])
        .exits(1)
        .says("inside the detached job")
        .says("--no-push");
    assert_eq!(project.statuses(), "task=open");
}

#[test]
fn a_dry_run_changes_nothing_and_its_xml_parses_to_the_real_paths() {
    let mut project = Project::named(PROGRAM, AWKWARD);
    project.set("ANTHROPIC_API_KEY", "dummy-secret");
    for driver in ["systemd", "launchd", "schtasks", "cron", "detached", "github-actions", "kubernetes"] {
        assert!(!dry_run(&project, driver).contains("dummy-secret"));
    }
    assert_eq!(project.sh("git branch --list 'autonomous/*'; ls -A ~; ls .git | grep autoloop || true"), ".gitconfig");

    let plist =
        plist::Value::from_reader_xml(dry_run(&project, "launchd").as_bytes()).unwrap().into_dictionary().unwrap();
    let last_argument = plist["ProgramArguments"].as_array().unwrap().last().unwrap().as_string().unwrap();
    assert!(last_argument.starts_with(project.root.as_str()));
    assert_eq!(plist["EnvironmentVariables"].as_dictionary().unwrap()["PATH"].as_string(), Some(&*project.env["PATH"]));

    let task = dry_run(&project, "schtasks");
    let task = roxmltree::Document::parse(&task).unwrap();
    let text = |tag: &str| task.descendants().find(|node| node.has_tag_name(tag)).unwrap().text().unwrap();
    assert!(text("Arguments").contains(&AWKWARD.replace('"', "\\\"")));
    assert_eq!((text("Command"), text("StopIfGoingOnBatteries")), (PROGRAM, "false"));
}

#[test]
#[ignore = "needs systemd-analyze and actionlint"]
fn the_unit_and_the_workflow_pass_their_own_linters() {
    let project = Project::named(PROGRAM, AWKWARD);
    project.write("../job.service", dry_run(&project, "systemd"));
    assert_eq!(project.sh("systemd-analyze verify --recursive-errors=no ../job.service 2>&1"), "");
    project.write("../job.yml", dry_run(&project, "github-actions"));
    Outcome::of(project.command(which::which("actionlint").unwrap()).arg("../job.yml")).exits(0);
}

/// Cron gets a spool and a process table of its own, so the machine's crontabs are never seen.
#[test]
#[ignore = "needs root, cron and bubblewrap"]
fn real_cron_restarts_a_killed_job_and_the_job_removes_itself() {
    let project = Project::named(PROGRAM, AWKWARD);
    let out = project.scratch.join("out");
    let agent = format!(
        "[ -e '{out}/killed' ] || {{ touch half '{out}/killed'; kill -9 $(ps -o ppid= -p {ENGINE}) {ENGINE}; sleep 300; }}; {DILIGENT}"
    );
    // Cron sees a change by the spool's time in whole seconds, so the first table has to look older.
    let script = r#"echo '# mine' | crontab -; find /var/spool/cron/crontabs -exec touch -d yesterday {} +
        /usr/sbin/cron; "$0" "$@"
        while crontab -l | grep -q autoloop; do sleep 0.2; done; echo "left: $(crontab -l)""#;
    project.write("../passwd", format!("root:x:0:0::{}:/bin/sh\n", project.env["HOME"]));
    let mut command = project.command("bwrap");
    command.args(["--dev-bind", "/", "/", "--unshare-pid", "--die-with-parent", "--proc", "/proc", "--cap-add", "ALL"]);
    command.args(["--ro-bind", "../passwd", "/etc/passwd", "--ro-bind", "../bin/mark", "/etc/crontab"]);
    command
        .args(["/var/spool/cron/crontabs", "/etc/cron.d", "/run"].into_iter().flat_map(|folder| ["--tmpfs", folder]));
    command.args(["sh", "-ec", script, PROGRAM, "start", "Task", "--driver", "cron", "--command", &agent]);
    Outcome::of(command.args(["--verify", "true"]).args(FULL_ACCESS))
        .exits(0)
        .says("under the cron driver")
        .says("left: # mine\n");
    assert_eq!(project.landed(), "half task.txt");
}

#[test]
fn the_workflows_token_is_in_no_file_and_reaches_only_git() {
    let mut project = project();
    let workflow = dry_run(&project, "github-actions");
    assert!(workflow.contains("persist-credentials: false"));
    project.sh(workflow.lines().find(|line| line.contains("credential.helper")).unwrap());
    project.set("PUSH_TOKEN", "made-up");
    assert!(project.sh("echo url=https://made-up.test | git credential fill").contains("password=made-up"));
    assert!(
        !project.sh("cat .git/config").contains("made-up") && autoloop_core::fence::is_credential("PUSH_TOKEN", "x")
    );
}

#[test]
fn a_key_that_only_this_terminal_has_reaches_the_agent() {
    let mut project = project();
    project.tool("systemctl", r#"case "$*" in *enable*) mark systemd; exit 1; esac"#);
    project.tool("gemini", r#"echo "$GEMINI_API_KEY" > task.txt; echo LOOP_COMPLETE"#);
    project.set("GEMINI_API_KEY", "own");
    start(&project, "gemini", &["Task"]).exits(0).says("Only the detached driver can pass GEMINI_API_KEY");
    project.wait_for_phase("ended");
    assert_eq!(project.sh(&format!("git show {}:task.txt", project.branch())), "own");
    assert!(!project.has_out("systemd"));
}
