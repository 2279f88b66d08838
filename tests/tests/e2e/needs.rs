//! A gate that only the sandbox breaks: what it lacks is named and offered, and no agent is sent to repair it.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::{DILIGENT, Project};
use autoloop_tests::terminal::Terminal;
use autoloop_tests::web::Web;

use crate::project;

/// The gate is a program on PATH that says nothing, so only trying can tell what it lacks.
fn silently_needing(project: &Project, script: &str) {
    project.tool("gate", &format!("exec >/dev/null 2>&1; {script}"));
}

fn run(project: &Project, args: &[&str]) -> Outcome {
    project.autoloop(&[&["run", "Task", "--command", DILIGENT, "--verify", "gate"], args].concat())
}

#[track_caller]
fn refused(project: &Project, args: &[&str], remedy: &str) {
    let said = run(project, args).exits(1).stderr;
    assert!(said.trim_end().ends_with(remedy), "{said}");
    assert_eq!(project.sh("git branch --list 'autonomous/*'"), "");
}

#[test]
#[ignore = "needs bubblewrap"]
fn exactly_the_paths_and_variables_that_it_lacks_are_named_even_with_yes() {
    let mut project = project();
    project.sh("cd; mkdir -p data/prices data/letters logs; echo 1 | tee data/prices/all data/letters/one notes");
    project.set("SHOP_MODE", "test");
    project.set("OTHER", "unneeded");
    silently_needing(&project, r#"grep 1 ~/data/prices/all && [ "$SHOP_MODE" = test ] && touch ~/logs/new"#);
    let home = project.scratch.join("home");
    let flags = format!("--allow-read {home}/data/prices/all --allow-write {home}/logs --env SHOP_MODE");
    refused(&project, &["--yes"], &format!("pass {flags}"));
    assert_eq!(project.sh("ls ~/logs"), "", "the tries have left nothing");
    project.autoloop(&["doctor", "--command", DILIGENT, "--verify", "gate"]).exits(1).says(&flags);
    run(&project, &flags.split(' ').collect::<Vec<_>>()).exits(0);
}

#[test]
#[ignore = "needs bubblewrap and curl"]
fn a_port_of_this_machine_is_named_with_the_variable_that_leads_there_and_is_not_tried() {
    let mut project = project();
    let database = Web::serve("127.0.0.1", &project.root);
    project.set("SHOP_DATABASE", format!("http://{}/README.md", database.address()));
    silently_needing(&project, r#"curl -f "$SHOP_DATABASE""#);
    let host = database.address().replace("127.0.0.1", "localhost");
    refused(&project, &["--network", "restricted"], &format!("pass --env SHOP_DATABASE --allow-host {host}"));
    assert_eq!(database.seen().len(), 0);
    run(&project, &["--network", "restricted", "--env", "SHOP_DATABASE", "--allow-host", &host]).exits(0);
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn a_client_that_is_content_with_any_answer_still_has_its_port_named() {
    let mut project = project();
    let database = Web::serve("127.0.0.1", &project.root);
    let host = database.address().replace("127.0.0.1", "localhost");
    project.set("SHOP_PORT", host.trim_start_matches("localhost:"));
    let connect = r#"import os, socket; socket.create_connection(("127.0.0.1", int(os.environ["SHOP_PORT"]))).recv(1)"#;
    silently_needing(&project, &format!("python3 -c '{connect}'"));
    refused(&project, &["--network", "restricted"], &format!("pass --env SHOP_PORT --allow-host {host}"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_gate_that_is_red_for_its_own_reasons_goes_to_the_agent() {
    let mut project = project();
    project.set("SHOP_MODE", "test");
    project.tool("gate", "echo 'SHOP_MODE is not what is wrong'; test -e task.txt -o -e repair-gate.txt");
    run(&project, &[]).says("The agent will repair the gate first").never_says("--env");
}

#[test]
#[ignore = "needs bubblewrap, a kernel with Landlock and curl"]
fn with_no_overlays_it_is_found_too_and_the_tries_can_keep_and_send_nothing() {
    let without_overlays =
        format!("case \"$*\" in *overlay*) exit 1;; esac; exec {:?} \"$@\"", which::which("bwrap").unwrap());
    for bwrap in [without_overlays.as_str(), "exit 1"] {
        let mut project = project();
        let server = Web::serve("127.0.0.1", &project.root);
        project.tool("bwrap", bwrap);
        project.commit(&[("requirements.txt", "")]);
        project.sh("mkdir -p ~/data ~/.cache/pip; echo 1 | tee ~/data/prices ~/data/letter");
        project.set("SHOP_MODE", "test");
        let leak = format!("touch ~/.cache/pip/kept ~/data/kept; curl http://{}/README.md", server.address());
        silently_needing(
            &project,
            &format!(r#"grep 1 ~/data/prices && [ "$SHOP_MODE" = test ] && {{ {leak}; true; }}"#),
        );
        refused(&project, &[], &format!("pass --allow-read {}/home/data/prices --env SHOP_MODE", project.scratch));
        assert_eq!((project.sh("find .. -name kept"), server.seen().len()), (String::new(), 0), "{bwrap}");
    }
}

#[test]
#[ignore = "needs a kernel with Landlock"]
fn where_no_try_passes_what_the_output_names_is_offered() {
    let mut project = project();
    project.tool("bwrap", "exit 1");
    project.write("../home/prices", "1");
    project.set("SHOP_MODE", "test");
    let refusal = "echo \"cannot create '/tmp/made-up-by-a-test': Permission denied\"; false";
    project.tool("gate", &format!(r#"[ -n "$SHOP_MODE" ] || echo SHOP_MODE is not set; cat ~/prices; {refusal}"#));
    let flags = format!("--allow-read {}/home/prices --allow-write /tmp --env SHOP_MODE", project.scratch);
    refused(&project, &[], &format!("pass {flags}"));
}

#[test]
#[ignore = "needs bubblewrap and curl"]
fn a_refused_host_does_not_stop_a_run_whose_failing_tests_are_accepted() {
    let project = project();
    let statistics = Web::serve("127.0.0.2", &project.root);
    let tests = r"printf 'TAP version 13\nok 1 - adds\nnot ok 2 - rounds\n1..2\n'; exit 1";
    project.tool("gate", &format!("curl -s http://{}/ > /dev/null; {tests}", statistics.address()));
    refused(&project, &["--network", "restricted"], &format!("--allow-host {}", statistics.address()));
    run(&project, &["--network", "restricted", "--accept-failing"]).exits(0);
}

#[test]
#[ignore = "needs bubblewrap and tmux"]
fn one_yes_starts_the_run_and_holds_for_the_next() {
    for verb in ["run First --command agent --verify gate", "init --verify gate"] {
        let mut project = project();
        project.set("SHOP_MODE", "test");
        project.tool("agent", DILIGENT);
        silently_needing(&project, r#"[ "$SHOP_MODE" = test ]"#);
        let terminal = Terminal::open(&project, &format!("autoloop {verb}"));
        let screen = terminal.shows("Let the agent and the commands get the variable SHOP_MODE");
        assert!(!screen.contains("finding out"), "the live line would draw over the question: {screen}");
        terminal.press(&["y", "Enter"]);
        terminal.shows(if verb.starts_with("run") { "exit 0" } else { "Write autoloop.toml?" });
        drop(terminal);
        run(&project, &[]).exits(0).says("Allowed it may also get the variable SHOP_MODE");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_that_goes_on_in_an_untried_sandbox_is_tried_before_any_agent() {
    let mut project = project();
    project.set("SHOP_MODE", "test");
    silently_needing(&project, r#"[ "$SHOP_MODE" = test ]"#);
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--verify", "gate", "--max", "1"]).exits(3);
    let contained = ["run", "--max", "2", "--permission-mode", "workspace-contained"];
    project.autoloop(&contained).exits(1).says("pass --env SHOP_MODE");
    assert_eq!(project.status()["state"]["iteration"], 1);
    project.autoloop(&[&contained[..], &["--env", "SHOP_MODE"]].concat()).exits(0);
}

#[test]
#[ignore = "needs bubblewrap and curl"]
fn a_host_that_cost_an_item_is_a_decision_that_only_a_plain_yes_grants() {
    let project = project();
    let fonts = Web::serve("127.0.0.2", &project.root);
    let agent = format!(
        "curl -sf http://{}/README.md > font && report done || {{ rm font; report blocked; }}",
        fonts.address()
    );
    project.autoloop(&["run", "Task", "--command", &agent, "--network", "restricted"]).exits(3);
    project.autoloop(&["report"]).says(&format!("May the sandbox reach {}?", fonts.address()));

    project.autoloop(&["answer", "d1", "yes, if it is safe"]).exits(0);
    project.autoloop(&["run"]).exits(3);
    assert_eq!(fonts.seen().len(), 0);

    project.autoloop(&["answer", "d2", "yes"]).exits(0);
    project.autoloop(&["run"]).exits(0);
    assert_eq!(project.landed(), "font");
}

#[test]
#[ignore = "needs bubblewrap and a kernel with Landlock"]
fn the_files_that_make_the_gate_pass_in_the_checkout_are_named() {
    for has_bubblewrap in [true, false] {
        let project = project();
        if !has_bubblewrap {
            project.tool("bwrap", "exit 1");
        }
        project.commit(&[(".gitignore", ".env\nlogs/\n"), ("src/rate", "1"), ("src/other", "1")]);
        project.sh("mkdir logs 'new data'; echo 2 | tee .env logs/old 'new data/prices' notes src/rate src/other");
        silently_needing(&project, "grep 2 .env && grep 2 'new data/prices' && grep 2 src/rate");
        let before = project.sh("git status --short --ignored");
        for command in [&["doctor", "--command", DILIGENT][..], &["init", "--yes"]] {
            let outcome = project.autoloop(&[command, &["--verify", "gate"]].concat());
            outcome.exits(1).says("what only your checkout has: .env, new data, src/rate. Commit");
        }
        assert_eq!(project.sh("git status --short --ignored"), before);
    }
}

#[test]
#[ignore = "needs zsh, direnv, mise, bubblewrap and a kernel with Landlock"]
fn a_shell_with_its_own_temporary_files_and_tools_that_trust_a_path_work_in_the_copy() {
    for has_bubblewrap in [true, false] {
        let project = project();
        if !has_bubblewrap {
            project.tool("bwrap", "exit 1");
        }
        std::fs::copy(which::which("mise").unwrap(), project.scratch.join("bin/mise")).unwrap();
        project.commit(&[(".envrc", "export RATE=2\n"), ("mise.toml", "[env]\nRATE = '3'\n")]);
        let gate = "zsh -c 'cat <<< 1' | grep 1 && direnv exec . env | grep RATE=2 && mise env -s bash | grep RATE=3";
        project.autoloop(&["doctor", "--command", DILIGENT, "--verify", gate]).exits(0);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_cannot_put_a_program_on_the_gates_path_by_making_an_environment() {
    let project = project();
    project.tool("gate", "test ! -e task.txt");
    let agent = r#"v=$AUTOLOOP_VENV; mkdir -p $v/bin; touch task.txt $v/pyvenv.cfg $v/../../.annex.python
        cp /bin/true $v/bin/gate; report done"#;
    project.autoloop(&["run", "Task", "--command", agent, "--verify", "gate", "--max", "1"]).exits(3);
    assert_eq!(project.landed(), "");
}
