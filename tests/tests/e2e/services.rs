//! Processes that the work needs, which outlive iterations and engines but not the run.

use std::net::{TcpListener, TcpStream};

use autoloop_tests::process::{is_alive, signal};
use autoloop_tests::project::{DILIGENT, Project};

use crate::project;

/// Declares an HTTP server on loopback, and gives its port and a gate that needs it.
fn serve(project: &Project) -> (u16, String) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let fetch = format!("curl -sf http://127.0.0.1:{port}/README.md");
    let command = format!(r#"echo $$ >> "$OUT/servers"; exec python3 -m http.server -b 127.0.0.1 {port}"#);
    project.commit(&[(
        "autoloop.toml",
        &format!("[[service]]\ncommand = '{command}'\nready = '{fetch}'\nrestart = false\n"),
    )]);
    (port, fetch)
}

#[test]
#[ignore = "needs Python, curl and the sandbox"]
fn one_server_serves_the_gate_across_an_engine_kill() {
    for posture in ["unattended-full-access", "workspace-contained"] {
        let project = project();
        let (port, gate) = serve(&project);
        let out = project.scratch.join("out");
        let agent = format!(r#"[ $AUTOLOOP_ITERATION != 2 ] || {{ mark up; sleep 600; }}; {DILIGENT}"#);
        let args = [
            "--queue",
            project.queue(&["a", "b"]),
            "--verify",
            &gate,
            "--permission-mode",
            posture,
            "--allow-write",
            out.as_str(),
            "--env",
            "OUT",
        ];
        let engine = project.launch(&agent, &args);
        project.out("up");
        engine.kill();
        project.sh(&gate);

        project.autoloop(&["run"]).exits(0);
        assert_eq!(project.statuses(), "a=gated b=gated");
        // The second one served the fresh clone, which has other files.
        assert_eq!(project.out("servers").lines().count(), 2, "{posture}");
        assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
    }
}

#[test]
fn the_gate_never_tests_a_service_that_runs_old_code() {
    let project = project();
    let command = r#"cp answer "$OUT/served"; mark service $$; exec sleep 600"#;
    let service = format!(
        "[[service]]\ncommand = '{command}'\nready = 'kill -0 $(cat $OUT/service) && ps -p $(cat $OUT/service) | grep -q sleep'"
    );
    project.commit(&[("autoloop.toml", &service), ("answer", "right")]);
    project.run("echo wrong > answer; report done", &["Task", "--verify", r#"grep right "$OUT/served""#]).exits(3);
    assert_eq!(project.statuses(), "task=blocked");
}

#[test]
fn a_dead_service_is_started_again_and_stops_with_the_run() {
    let project = project();
    let service = "[[service]]\ncommand = 'mark service $$; exec sleep 600'\nready = 'kill -0 $(cat $OUT/service)'\nrestart = false";
    project.commit(&[("autoloop.toml", service)]);
    project.sh(r#"mkfifo "$OUT/go""#);
    let args = ["Task", "--verify", "kill -0 $(cat $OUT/service)", "--no-fresh-clone"];
    let run = project.launch(&format!(r#"mark up; cat "$OUT/go"; {DILIGENT}"#), &args);
    project.out("up");
    let first = project.pid("service");
    signal(first, libc::SIGKILL);
    project.sh(r#"echo > "$OUT/go""#);
    run.finish().exits(0);
    assert!(project.pid("service") != first && !is_alive(project.pid("service")));
}

#[test]
fn a_service_that_cannot_start_refuses_the_run_with_its_output() {
    let project = project();
    project.commit(&[("autoloop.toml", "[[service]]\nname = 'db'\ncommand = 'echo no port; exit 1'\nready = 'false'")]);
    project.run(DILIGENT, &["Task"]).exits(1).says("the service `db` exited").says("no port");
    assert_eq!(project.sh("git branch --list 'autonomous/*'"), "");
}
