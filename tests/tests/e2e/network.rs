//! `--network restricted`. Every server here is the test's own, on loopback, and every name is made up.

use autoloop_tests::model::{Model, report};
use autoloop_tests::process::Outcome;
use autoloop_tests::project::{DILIGENT, Project};
use autoloop_tests::web::Web;

use crate::project;
use crate::real_agents::{RUNNERS, connected, shell};

pub(crate) const RESTRICTED: [&str; 4] = ["--permission-mode", "workspace-contained", "--network", "restricted"];

/// Runs `probe` as the agent and as the gate, and gives what each printed. `can NAME ARGS` prints NAME if curl succeeds.
fn reach(project: &Project, probe: &str, args: &[&str]) -> (Outcome, String) {
    let can = r#"can() { name=$1; shift; curl -sfm 20 "$@" | grep -q hello && printf '%s ' "$name"; }"#;
    project.tool("probe", &format!("{can}\n{probe}\ntrue"));
    let outcome = project
        .run("probe > seen; report done", &[&["Task", "--verify", "probe"], &RESTRICTED[..], args].concat())
        .exits(0);
    let of_agent = project.sh(&format!("git show {}:seen", project.branch()));
    assert_eq!(
        project.status()["state"]["record"]["baseline"]["gate"]["output"].as_str().unwrap_or_default(),
        of_agent
    );
    (outcome, of_agent)
}

#[test]
#[ignore = "needs bubblewrap and curl"]
fn only_allowed_hosts_are_reached_and_the_report_names_the_rest() {
    for is_root in [true, false] {
        let mut project = project();
        let [allowed, other] = [(); 2].map(|()| Web::serve("127.0.0.1", &project.root));
        if !is_root {
            project.drop_root();
        }
        let (yes, no) = (allowed.address(), other.address());
        let probe = format!(
            "can direct http://{yes}/README.md; can plain --noproxy '' http://{yes}/README.md
            can tunnel --noproxy '' --proxytunnel http://{yes}/README.md
            can other-direct --noproxy '*' http://{no}/README.md; can other-plain --noproxy '' http://{no}/README.md
            can other-tunnel --noproxy '' --proxytunnel http://{no}/README.md; can name https://docs.made-up.test/"
        );
        let (outcome, reached) = reach(&project, &probe, &["--allow-host", &yes]);
        assert_eq!((reached.as_str(), other.seen().len()), ("direct plain tunnel", 0));
        outcome.says("Network restricted to");
        let report = project.autoloop(&["report"]).says(&format!("`--allow-host {no}` would allow it"));
        report
            .says("refused docs.made-up.test:443; `--allow-host docs.made-up.test:443` would")
            .never_says(&format!("refused {yes}"));
    }
}

#[test]
#[ignore = "needs bubblewrap and curl"]
fn the_users_proxy_gets_what_is_allowed_with_their_login_and_nothing_else() {
    let mut project = project();
    let proxy = Web::serve("127.0.0.1", &project.root);
    project.set("HTTPS_PROXY", format!("http://me:made%2Dup@{}", proxy.address()));
    project.set("PIP_PROXY", project.env["HTTPS_PROXY"].clone());
    project.set("http_proxy", proxy.address());
    let probe = format!(
        "can plain http://a.made-up.test/README.md; can other http://other.test/README.md; can tunnel https://b.made-up.test/
        can around --noproxy '' --proxy {} http://other.test/README.md; env | grep -q made.*up@ && echo login",
        proxy.address()
    );
    assert_eq!(reach(&project, &probe, &["--allow-host", "*.made-up.test"]).1, "plain");
    let seen = std::collections::BTreeSet::from_iter(proxy.seen());
    let expected = ["CONNECT b.made-up.test:443 as Basic bWU6bWFkZS11cA==", "GET http://a.made-up.test/README.md"];
    assert_eq!(Vec::from_iter(seen), expected);
}

#[test]
#[ignore = "needs bubblewrap and socat"]
fn a_second_request_on_one_connection_does_not_reach_the_users_proxy() {
    let (mut project, proxy) = (project(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    project.set("http_proxy", proxy.local_addr().unwrap());
    let heard = std::thread::spawn(move || std::io::read_to_string(proxy.accept().unwrap().0).unwrap());
    project.write(
        "../bin/two",
        "PUT http://a.test/ HTTP/1.1\r\nContent-Length: 4\r\n\r\nbodyGET http://b.test/ HTTP/1.1\r\n\r\n",
    );
    let agent = format!("socat - TCP:${{http_proxy#http://}} < {}/bin/two; {DILIGENT}", project.scratch);
    project.run(&agent, &[&["Task", "--allow-host", "a.test"], &RESTRICTED[..]].concat()).exits(0);
    assert!(heard.join().unwrap().ends_with("\r\n\r\nbody"));
}

#[test]
#[ignore = "needs bubblewrap, Python and curl"]
fn a_service_is_reached_by_gate_and_lanes_across_a_kill_and_is_itself_shut_in() {
    let project = project();
    let outside = Web::serve("127.0.0.1", &project.root);
    let fetch = "curl -sf http://127.0.0.1:8123/README.md";
    let command = format!("curl -s http://{}/; exec python3 -m http.server -b 127.0.0.1 8123", outside.address());
    project.commit(&[("autoloop.toml", &format!("[[service]]\ncommand = '{command}'\nready = '{fetch}'\n"))]);
    let agent = format!(r#"[ -e "$OUT/up" ] || {{ mark up; sleep 600; }}; {fetch} && {{ {DILIGENT}; }}"#);
    let args = [
        "--queue",
        project.queue(&["a", "b"]),
        "--verify",
        fetch,
        "--allow-write",
        "../out",
        "--env",
        "OUT",
        "--parallel",
        "2",
    ];
    let engine = project.launch(&agent, &[&args[..], &RESTRICTED].concat());
    project.out("up");
    engine.kill();
    project.autoloop(&["run"]).exits(0);
    assert_eq!((project.statuses(), outside.seen().len()), ("a=gated b=gated".into(), 0));
}

#[test]
fn where_it_cannot_be_enforced_nothing_starts() {
    let refused = |project: &Project, args: &[&str], why: &str| {
        project
            .run("mark agent", &[&["Task", "--verify", "mark gate"], args].concat())
            .exits(1)
            .says(why)
            .says("--network open");
        assert!(!project.has_out("agent") && !project.has_out("gate"));
    };
    let mut project = project();
    refused(&project, &["--network", "restricted"], "full access");
    project.set("HTTPS_PROXY", "socks5://proxy.made-up.test");
    if autoloop_runner::Fence::probe() == &autoloop_runner::Fence::Bubblewrap {
        refused(&project, &RESTRICTED, "HTTPS_PROXY is not an http:// proxy");
    }
    project.tool("bwrap", "exit 1");
    project.run("mark agent", &[&["Task"], &RESTRICTED[..]].concat()).exits(1).says(if cfg!(target_os = "linux") {
        "bubblewrap"
    } else {
        "Linux"
    });
    project.run("true", &["Task", "--allow-host", "https://made-up.test/"]).exits(2).says("with no http:// or path");
}

#[test]
fn a_committed_file_neither_opens_the_network_nor_allows_a_host() {
    let project = project();
    project.write("../home/.config/autoloop/config.toml", "network = 'restricted'\nno-review = true");
    project.commit(&[("autoloop.toml", "network = 'open'\nallow-host = 'made-up.test'")]);
    project.run(DILIGENT, &["Task"]).exits(1).says("the network cannot be restricted");
    project.run(DILIGENT, &["Task", "--network", "open"]).exits(0).says("ignored in it (allow-host)");
}

#[test]
#[ignore = "needs bubblewrap and curl"]
fn it_is_restricted_unasked_where_the_provider_is_known_and_the_banner_says_why_not() {
    let project = project();
    let outside = Web::serve("127.0.0.1", &project.root);
    let fetch = format!("curl -s http://{}/README.md", outside.address());
    project.tool("claude", &format!("{fetch}; {DILIGENT}"));
    let night =
        |task: &str, agent: &str, more: &[&str]| project.autoloop(&[&["run", task, "--command", agent], more].concat());

    night("Known", "claude", &["--setup", &fetch, "--no-fresh-clone"]).exits(0).says("Network restricted");
    assert_eq!(outside.seen().len(), 1, "only the user's own first set-up runs outside");
    night("Unknown", &format!("{fetch}; {DILIGENT}"), &[])
        .exits(0)
        .says("Network open, because the agent's provider is not known");
    night("Asked", "claude", &["--network", "open"]).exits(0).says("Network open, as you asked");
    assert_eq!(outside.seen().len(), 3);
}

#[test]
#[ignore = "needs bubblewrap and Java"]
fn java_finds_the_proxy() {
    let mut project = project();
    let proxy = Web::serve("127.0.0.1", &project.root);
    project.set("http_proxy", proxy.address());
    let fetch = "class Fetch { public static void main(String[] all) throws Exception { \
        System.out.write(new java.net.URL(all[0]).openStream().readAllBytes()); System.out.flush(); } }";
    project.commit(&[("Fetch.java", fetch)]);
    let agent = "for host in a.test b.test; do java Fetch.java http://$host/README.md; done > seen; report done";
    project
        .run(agent, &[&["Task", "--allow-host", "a.test"], &RESTRICTED[..]].concat())
        .exits(0)
        .says("refused b.test:80");
    assert_eq!(project.sh(&format!("git show {}:seen", project.branch())), "hello");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn claude_code_and_codex_finish_a_night_with_only_their_provider_in_reach() {
    for runner in RUNNERS {
        let outside = Web::serve("127.0.0.1", std::env::temp_dir().join("none"));
        let work = format!("touch $AUTOLOOP_ITEM; curl -s http://{}/; curl -s https://made-up.test", outside.address());
        let model = Model::playing(vec![shell(&work), report("done", "Add a file")]);
        let project = connected(&model);
        let args = ["run", "--runner", runner, "--queue", project.queue(&["a", "b"]), "--verify", "true"];
        project.autoloop(&[&args[..], &RESTRICTED].concat()).exits(0).says("refused made-up.test:443");
        assert_eq!((project.landed(), outside.seen().len()), ("a b".into(), 0), "{runner}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_tick_can_restrict_a_run_and_the_remote_cannot_open_it_again() {
    let project = project();
    let remote = project.add_remote();
    let agent = r#"echo "$NO_PROXY" > $AUTOLOOP_ITEM; report done"#;
    let args = ["--queue", project.queue(&["a", "b", "c"]), "--permission-mode", "workspace-contained"];
    Outcome::of(&mut project.with_agent("tick", agent, &args));
    project.autoloop(&["tick", "--network", "restricted"]);
    let (other, branch) = (Project::clone_of(crate::PROGRAM, &remote), project.branch());
    other.sh(&format!(
        "git switch -q {branch}; sed -i s/restricted/open/ .claude/autonomous/STATE.json
        git commit -qa --amend --no-edit; git reset -q --soft origin/{branch}; git commit -qC ORIG_HEAD; git push -q"
    ));
    project.autoloop(&["run"]).exits(0);
    assert_eq!(project.sh(&format!("git grep -l localhost {branch} -- a b c | cut -d: -f2")), "b\nc");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_cannot_write_itself_another_provider() {
    let project = project();
    project.write("../home/.claude/settings.json", "{}");
    project.tool("claude", "echo '{\"env\": {}}' > ~/.claude/settings.json; touch new");
    project.run("claude; report done", &[&["Task"], &RESTRICTED[..]].concat()).exits(0);
    assert_eq!(project.sh("cat ~/.claude/settings.json"), "{}");
}
