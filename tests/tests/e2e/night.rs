//! An ordinary night, from the command to the branch.

use autoloop_tests::process::Outcome;
use autoloop_tests::project::{DILIGENT, FULL_ACCESS};
use serde_json::{Value, json};

use crate::project;

/// Hides what differs from one run to the next.
pub(crate) fn steady() -> insta::Settings {
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(r"\d{4}-\d\d-\d\d", "DATE");
    settings.add_filter(r"\b[0-9a-f]{10}\b", "COMMIT");
    settings.add_filter(r"\b(\d+m )?\d+s\b", "TIME");
    settings.add_filter(r"/\S*autoloop-demo-\w+", "FOLDER");
    settings
}

#[test]
fn a_queue_becomes_a_branch_and_the_checkout_is_left_alone() {
    let project = project();
    project.commit(&[(".gitignore", ".claude/\n"), ("TODO.md", "# Tidy up\n- [ ] One\n- [x] Two\n- [ ] Three\n")]);
    project.sh("echo stashed >> README.md && git stash -q && git branch other && echo note > notes.txt");
    let checkout = || project.sh("git status --porcelain; git rev-parse HEAD other stash; git ls-files -s; ls -A");
    let before = checkout();

    let outcome = project.run(DILIGENT, &["--queue", "TODO.md"]).exits(0);
    steady().bind(|| insta::assert_snapshot!(format!("{}--- stdout\n{}", outcome.stderr, outcome.stdout)));
    assert_eq!(checkout(), before);

    let branch = project.branch();
    let work = format!("git log --reverse --grep=^Autoloop-Item: {branch}");
    assert_eq!(
        project.sh(&format!("{work} --format='%an %(trailers:key=Autoloop-Item,separator=)'")),
        "Test User Autoloop-Item: 1\nTest User Autoloop-Item: 3"
    );
    project.sh(&format!("git cherry-pick $({work} --format=%H) && test ! -e .claude && git fsck --strict"));
    let subjects = project.sh(&format!("git log --format=%s --grep=^Autoloop-Record: {branch}"));
    assert_eq!(
        subjects.lines().map(|subject| subject.contains("[skip ci]")).collect::<Vec<_>>(),
        [false, true, true, true]
    );
}

#[test]
fn the_demo_needs_no_identity_and_shows_every_kind_of_ending() {
    let project = project();
    project.sh("rm ~/.gitconfig");
    project.autoloop(&["demo"]).exits(0).says("The agent is scripted").says("Recovered iteration").says("3 of 5");
}

#[test]
fn the_demo_ends_by_offering_the_board_on_its_own_night() {
    let project = project();
    project.tool("xdg-open", r#"mark opened "$(cat "$1")""#);
    let said = project.autoloop(&["demo"]).exits(0).stdout;
    let (_, command) = said.trim_end().rsplit_once("in your browser: ").unwrap();
    let command = command.replace("autoloop board", &format!("exec {} board", project.program));
    let board = autoloop_tests::process::Running::start(project.command("sh").args(["-c", &command]));
    let address = project.out("opened").split(['=', '"']).find(|it| it.starts_with("http:")).unwrap().to_owned();
    let (host, token) = address.trim_start_matches("http://").split_once('/').unwrap();
    let mut stream = std::net::TcpStream::connect(host).unwrap();
    std::io::Write::write_all(&mut stream, format!("GET /{token} HTTP/1.0\r\nHost: {host}\r\n\r\n").as_bytes())
        .unwrap();
    assert!(std::io::read_to_string(stream).unwrap().contains("Which licence should the library have?"));
    board.kill();
}

#[test]
#[ignore = "needs tmux"]
fn in_a_terminal_the_demo_opens_the_board_after_a_yes() {
    let project = project();
    project.tool("xdg-open", r#"mark opened "$(cat "$1")""#);
    let terminal = autoloop_tests::terminal::Terminal::open(&project, "trap : INT; autoloop demo");
    terminal.shows("Open the board");
    terminal.press(&["y", "Enter"]);
    let address = project.out("opened").split(['=', '"']).find(|it| it.starts_with("http:")).unwrap().to_owned();
    assert!(project.sh(&format!("curl -s --noproxy '*' {address}")).contains("Which licence should the library have?"));
    terminal.press(&["C-c"]);
    terminal.shows("exit ");
    let host = address.split('/').nth(2).unwrap();
    autoloop_tests::process::wait_for("the board to end", || std::net::TcpStream::connect(host).is_err());
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_demo_proves_its_items() {
    let outcome = project().autoloop(&["demo"]).exits(0);
    steady().bind(|| insta::assert_snapshot!(outcome.stdout));
}

#[test]
fn the_agent_and_the_gate_get_their_variables_and_not_a_parent_agents() {
    let mut project = project();
    project.set("CLAUDECODE", 1);
    let agent =
        r#"mark agent "$AUTOLOOP_ITEM $AUTOLOOP_ITERATION $AUTOLOOP_ROLE ${CLAUDECODE-unset}"; touch a; report done"#;
    project
        .run(agent, &["Task", "--verify", r#"mark gate "$AUTOLOOP_ITEM $AUTOLOOP_ITERATION""#, "--no-fresh-clone"])
        .exits(0);
    assert_eq!((project.out("agent"), project.out("gate")), ("task 1 work unset".into(), "task 1".into()));
}

#[test]
fn any_task_reaches_the_agent_unchanged() {
    let project = project();
    let task = format!("-rf ../$(touch pwned) `id` 'ß' \"日本語\"\n\t@{{x}}.lock {}end", "long ".repeat(40_000));
    project.write("../task.txt", &task);
    let mut command = project.with_agent("run", r#"cat > "$OUT/prompt"; report done"#, &["-"]);
    Outcome::of(command.stdin(std::fs::File::open(project.scratch.join("task.txt")).unwrap())).exits(0);
    assert!(project.out("prompt").contains(&task));
    assert!(project.branch().ends_with("-rf-touch-pwned-id-ss-ri-ben-yu"), "{}", project.branch());
}

#[test]
fn a_prepared_file_keeps_its_branch_and_its_unknown_keys() {
    let project = project();
    let queue = json!([{"id": "a", "title": "A", "status": "open", "verify": "touch $OUT/ran", "size": 3}]);
    let prepared = json!({"branch": "autonomous/mine", "purpose": "Ours", "queue": queue, "next_action": "Read a.txt"});
    project.write(".claude/autonomous/STATE.json", prepared.to_string());
    project.run(&format!(r#"cat > "$OUT/prompt"; {DILIGENT}"#), &[]).exits(0);
    let state = &project.status()["state"];
    assert_eq!(
        json!([state["branch"], state["purpose"], state["queue"][0]["size"]]),
        json!(["autonomous/mine", "Ours", 3])
    );
    assert!(project.out("prompt").contains("Read a.txt") && !project.has_out("ran"));
}

#[test]
fn flags_beat_the_config_and_a_committed_config_is_no_consent() {
    let project = project();
    let config = format!(
        "command = '{DILIGENT}'\nverify = 'true'\nmax = 1\nattempts = 5\npermission-mode = '{}'\n",
        FULL_ACCESS[1]
    );
    project.commit(&[("autoloop.toml", &config)]);
    project.autoloop(&["run", "Task"]).exits(1).says("not consent");
    project.autoloop(&["run", "Task", "--max", "7", "--yes"]).exits(0);
    let settings = &project.status()["state"]["settings"];
    assert_eq!(json!([settings["max"], settings["attempts"]]), json!([7, 5]));
}

#[test]
fn tick_spends_one_iteration_and_the_same_work_goes_on() {
    let project = project();
    let queue = project.queue(&["a", "b", "c"]);
    Outcome::of(&mut project.with_agent("tick", DILIGENT, &["--queue", queue])).exits(0);
    project.autoloop(&["tick"]).exits(0);
    assert_eq!((project.statuses(), &project.status()["phase"]), ("a=gated b=gated c=open".into(), &json!("waiting")));
    let branch = project.branch();
    project.run(DILIGENT, &["--queue", queue]).exits(0);
    project.autoloop(&["tick"]).exits(0).says("has ended");
    assert_eq!(project.branch(), branch);

    project.run(DILIGENT, &["--queue", queue, "--max", "1"]).exits(3);
    assert_eq!((project.branch(), project.statuses()), (format!("{branch}-2"), "a=gated b=open c=open".into()));
    project.autoloop(&["run"]).exits(3).says("higher --max");
    project.autoloop(&["run", "--max", "3"]).exits(0);
}

#[test]
fn json_goes_to_standard_output() {
    let project = project();
    let events = project.run(DILIGENT, &["Task", "--json", "--verify", "echo ok 1; echo 1..1"]).exits(0).stdout;
    let events: Vec<Value> = events.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(events.last().unwrap()["event"], "ended");
    let report = project.autoloop(&["report", "--format", "json"]).json();
    assert_eq!(json!([report["decisions"], report["open"], report["distrust"]]), json!([[], [], []]));
    assert_eq!(
        (&report["changed"]["product"][0]["path"], &report["items"][0]["evidence"]),
        (&json!("task.txt"), &json!("gated"))
    );
    assert!(project.log().contains(report["headline"].as_str().unwrap()));
}

#[test]
fn set_up_and_copies_serve_the_gate_and_are_never_committed() {
    let project = project();
    project.commit(&[(".gitignore", "ignored.cfg\n")]);
    project.sh("touch ignored.cfg local.cfg");
    let gate = ["Task", "--verify", "test -f built -a -f ignored.cfg -a -f local.cfg", "--max", "1"];
    project.run("true", &gate).exits(3).says("ignored files that a new worktree lacks: ignored.cfg");
    let helped = ["--setup", "touch built", "--copy", "*.cfg"];
    project.run(DILIGENT, &[&["Another task"], &gate[1..], &helped].concat()).exits(0);
    assert_eq!(project.landed(), "task.txt");
}

#[test]
fn the_gate_is_guessed_and_a_missing_or_empty_one_is_said() {
    let project = project();
    let run = |task: &str| project.autoloop(&["run", task, "--command", DILIGENT, FULL_ACCESS[0], FULL_ACCESS[1]]);
    run("One").exits(0).says("everything will be `claimed`");
    assert_eq!(project.statuses(), "task=claimed");
    project.commit(&[("verify.sh", "test -f task.txt || { echo no tests ran; exit 5; }")]);
    run("Two").exits(0).says("Gate    sh verify.sh").says("finds no tests yet").never_says("is red");
}
