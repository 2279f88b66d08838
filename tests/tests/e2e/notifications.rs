//! Channels that reach a person.

use autoloop_tests::process::is_alive;
use autoloop_tests::project::DILIGENT;
use serde_json::Value;

use crate::project;

#[test]
fn a_command_gets_each_event_as_json_and_the_desktop_as_arguments() {
    let project = project();
    project.tool("notify-send", r#"echo "$2" >> "$OUT/desktop""#);
    let args = ["$(mark injected)", "--attempts", "1", "--notify", r#"cat >> "$OUT/events""#, "--desktop"];
    project.run("touch broken; report done", &args).exits(3);
    let events: Vec<Value> = project.out("events").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(events.iter().map(|event| &event["event"]).collect::<Vec<_>>(), ["blocked", "ended"]);
    assert_eq!(events[1]["branch"], project.branch());
    assert!(!project.has_out("injected"));
    assert!(cfg!(target_os = "macos") || project.out("desktop").starts_with("autoloop: blocked"));
}

#[test]
fn a_channel_that_hangs_or_fails_holds_nothing_up() {
    let project = project();
    let agent = format!("[ $AUTOLOOP_ITEM = b ] || {{ report blocked; exit; }}; {DILIGENT}");
    let args =
        ["--queue", project.queue(&["a", "b"]), "--notify", "mark hung $$; exec sleep 600", "--notify", "exit 1"];
    project.run(&agent, &args).exits(3);
    assert_eq!(project.statuses(), "a=blocked b=gated");
    assert!(!is_alive(project.pid("hung")));
    project.autoloop(&["status"]).says("Not notified: --notify failed");
}

#[test]
#[ignore = "needs curl"]
fn a_webhook_is_called_and_its_address_stays_out_of_the_branch() {
    let (mut project, server) = (project(), tiny_http::Server::http("127.0.0.1:0").unwrap());
    let address = format!("http://{}/hook/made-up-secret", server.server_addr());
    project.set("AUTOLOOP_WEBHOOK", &address);
    let agent = format!(r#"touch a; echo '{{"outcome":"done","summary":"Saw {address}"}}' > "$AUTOLOOP_REPORT""#);
    project.tool("agent", &agent);
    let run = project.launch("agent", &["Say \"hi\" \\ there", "--webhook-format", "slack"]);

    let mut request = server.recv_timeout(std::time::Duration::from_mins(2)).unwrap().unwrap();
    let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
    assert!(request.url() == "/hook/made-up-secret" && body["text"].as_str().unwrap().starts_with("autoloop: ended"));
    request.respond(tiny_http::Response::empty(200)).unwrap();
    run.finish().exits(0);
    assert!(server.try_recv().unwrap().is_none(), "it was called twice");
    assert!(!project.sh("git log --all -p").contains("made-up-secret"));
}
