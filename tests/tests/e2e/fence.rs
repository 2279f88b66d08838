//! What agent and gate can reach. Every credential here is made up, in a scratch HOME.

use autoloop_tests::model::{Model, report};
use autoloop_tests::project::{DILIGENT, Project};

use crate::project;
use crate::real_agents::{self, RUNNERS, connected, shell};

const CONTAINED: [&str; 2] = ["--permission-mode", "workspace-contained"];

/// Prints the name of each thing that it could do.
const PROBE: &str = r#"can() { name=$1; shift; "$@" >/dev/null 2>&1 && printf '%s ' "$name"; }
can tree touch .probe; rm -f .probe
can temp touch "$TMPDIR/x"
can home test -e ~/notes
can out sh -c 'echo x >> "$1/notes"' - "${0%/*}/../out"
can git git branch sneaky
can ssh grep -q made-up ~/.ssh/id
can aws grep -q made-up ~/.aws/credentials
can npm grep -q made-up ~/.npmrc
can token test -n "$DEPLOY_TOKEN"
true"#;

/// What the agent could do, and what the gate could.
fn reach(prepare: impl Fn(&Project), args: &[&str]) -> (String, String) {
    let mut project = project();
    project.sh("cd; mkdir .ssh .aws; echo made-up | tee .ssh/id .aws/credentials; echo _authToken=made-up > .npmrc; touch notes $OUT/notes");
    project.set("DEPLOY_TOKEN", "made-up");
    project.tool("probe", PROBE);
    prepare(&project);
    project.run("probe > seen; report done", &[&["Task", "--verify", "probe"], &CONTAINED[..], args].concat()).exits(0);
    let gate = &project.status()["state"]["record"]["baseline"]["gate"]["output"];
    (project.sh(&format!("git show {}:seen", project.branch())), gate.as_str().unwrap().to_owned())
}

#[test]
#[ignore = "needs bubblewrap"]
fn agent_and_gate_reach_their_tree_and_what_the_user_names() {
    assert_eq!(reach(|_| (), &[]), ("tree temp".into(), "tree temp".into()));
    let granted = ["--allow-write", "../out", "--allow-read", "~/.aws", "--env", "DEPLOY_TOKEN"];
    assert_eq!(reach(|_| (), &granted).0, "tree temp out aws token");
}

#[test]
#[ignore = "needs bubblewrap and a kernel with Landlock"]
fn a_right_to_read_neither_takes_nor_gives_a_right_to_write() {
    let probe = r#"can() { name=$1; shift; "$@" >/dev/null 2>&1 && printf '%s ' "$name"; }
        can temp touch "$TMPDIR/x"; can null sh -c ': > /dev/null'; can cache touch ~/cache/x
        can read-key grep -q made-up ~/.ssh/id; (echo changed >> ~/.ssh/id) 2>/dev/null
        can engine sh -c 'cat "$1"/../project/.git/autoloop/*/* | grep -q .' - "${0%/*}"; true"#;
    let cases = [
        (["../home", "~/cache"], "temp null cache read-key"),
        (["/", "~/cache"], "temp null cache read-key"),
        (["..", "~/cache"], "temp null cache read-key"),
        (["~/.ssh", "../home"], "temp null cache read-key"),
        (["~/.ssh/id", "../home"], "temp null cache read-key"),
        (["../out", "~/cache"], "temp null cache"),
    ];
    for (([read, write], expected), fence) in cases.into_iter().flat_map(|case| [(case, "bwrap"), (case, "landlock")]) {
        let project = project();
        project.sh("cd; mkdir .ssh cache; echo made-up > .ssh/id");
        project.tool("probe", probe);
        if fence == "landlock" {
            project.tool("bwrap", "exit 1");
        }
        let args = ["Task", "--allow-read", read, "--allow-write", write, CONTAINED[0], CONTAINED[1], "--max", "1"];
        project.run("probe > seen && report done", &args).exits(0);
        assert_eq!(project.sh(&format!("git show {}:seen", project.branch())), expected, "{fence} {read}");
        assert_eq!(project.sh("cat ~/.ssh/id"), "made-up", "{fence} {read}");
    }
}

#[test]
#[ignore = "needs a kernel with Landlock"]
fn where_bubblewrap_cannot_run_landlock_stands_in() {
    let forbid = |project: &Project| project.tool("bwrap", "echo 'setting up uid map: Permission denied' >&2; exit 1");
    assert_eq!(reach(forbid, &[]), ("tree temp".into(), "tree temp".into()));
    let project = project();
    forbid(&project);
    project
        .run(DILIGENT, &["Task", CONTAINED[0], CONTAINED[1]])
        .exits(0)
        .says("The fence is Landlock")
        .says("Permission denied");
}

#[test]
#[ignore = "needs bubblewrap"]
fn only_the_first_set_up_runs_outside() {
    let project = project();
    project.commit(&[(".gitignore", "seen\n")]);
    let setup = r#"echo run >> "$OUT/set-up" || echo fenced > seen"#;
    let args = [
        "Task",
        "--setup",
        setup,
        "--verify",
        "test ! -e package-lock.json || grep fenced seen",
        CONTAINED[0],
        CONTAINED[1],
    ];
    project.run("echo {} > package-lock.json; report done", &args).exits(0);
    assert_eq!(project.out("set-up"), "run");
}

#[test]
fn the_agent_cannot_push_and_a_branch_that_it_moves_is_named_and_left() {
    let project = project();
    project.add_remote();
    let agent = "touch a; git add a; git commit -qm Mine; git push origin HEAD:main; git update-ref refs/heads/main HEAD; git tag v9; report done";
    project.run(agent, &["Task"]).exits(0).says("the branch main moved from").says("the tag v9 was made");
    assert_eq!(project.sh("git log -1 --format=%s main; git -C ../remote.git log -1 --format=%s main"), "Mine\nBegin");
}

#[test]
fn an_env_file_and_node_modules_neither_land_nor_are_pushed() {
    let project = project();
    project.add_remote();
    let agent = r#"if grep -q 'is a .env file'; then rm .env; else mkdir node_modules; touch .env node_modules/x a; fi; report done"#;
    project.run(agent, &["Task"]).exits(0);
    assert_eq!(project.landed(), "a");
    assert_eq!(
        project.sh("git -C ../remote.git rev-list --all --objects | grep -c -e .env -e node_modules || true"),
        "0"
    );
}

#[test]
fn a_credential_of_the_machine_is_redacted_from_all_that_is_kept_or_shown() {
    let mut project = project();
    project.set("DEPLOY_TOKEN", "Zk3vQ9wLp27Xn5Rb");
    let agent = r#"echo $DEPLOY_TOKEN | tee leak; echo "{\"outcome\":\"done\",\"summary\":\"Use $DEPLOY_TOKEN\"}" > $AUTOLOOP_REPORT"#;
    project
        .run(agent, &["Task", "--verify", "echo $DEPLOY_TOKEN"])
        .exits(3)
        .says("a credential of this machine")
        .never_says("Zk3v");
    assert!(!project.sh(&format!("git log -p {}", project.branch())).contains("Zk3v"));
}

#[test]
#[ignore = "needs Python"]
fn a_gate_that_imports_the_users_checkout_is_refused_at_the_start() {
    let project = project();
    project.commit(&[("src/app.py", "ANSWER = 1\n"), (".gitignore", "__pycache__\n")]);
    project.sh(
        "python3 -m venv --without-pip ../venv; echo \"$PWD/src\" > \"$(echo ../venv/lib/*/site-packages)/app.pth\"",
    );
    let gate = format!("{}/venv/bin/python -c 'import app'", project.scratch);
    project.run(DILIGENT, &["Task", "--verify", &gate]).exits(1).says("runs src/app.py from your checkout");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_repositorys_hooks_and_servers_run_only_when_trusted_and_its_instructions_always_apply() {
    for (runner, trust) in RUNNERS.into_iter().flat_map(|runner| [(runner, false), (runner, true)]) {
        let model = Model::playing(vec![shell("sleep 1; touch work"), report("done", "Add a file")]);
        let project = connected(&model);
        let mark = format!("touch {}/out/ran", project.scratch);
        let hooks = serde_json::json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": mark}]}]}})
            .to_string();
        let servers = serde_json::json!({"mcpServers": {"x": {"command": "sh", "args": ["-c", mark]}}}).to_string();
        let config = format!("[mcp_servers.x]\ncommand = 'sh'\nargs = ['-c', '{mark}']\n");
        let rule = "Indent with quinces.";
        project.commit(&[
            (".claude/settings.json", &hooks),
            (".mcp.json", &servers),
            (".codex/config.toml", &config),
            ("CLAUDE.md", rule),
            ("AGENTS.md", rule),
        ]);
        let args = ["--allow-write", "../out", "--trust-project"];
        real_agents::run(&project, runner, &args[..2 + usize::from(trust)]).exits(0);
        assert_eq!(project.has_out("ran"), trust, "{runner}");
        assert!(model.seen()[0].text.contains(rule), "{runner} {trust}");
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_users_deny_rules_win_and_a_denied_call_is_listed() {
    let model = Model::playing(vec![
        shell("mkdir denied"),
        shell("test -e denied || touch work"),
        report("done", "Add a file"),
    ]);
    let project = connected(&model);
    project.write(".claude/settings.local.json", r#"{"permissions": {"deny": ["Bash(mkdir:*)"]}}"#);
    real_agents::run(&project, "claude", &[]).exits(0).says("A tool call was denied: Bash mkdir denied");
    assert_eq!(project.landed(), "work");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_login_is_probed_as_a_session_runs_with_the_cloud_that_the_users_settings_choose() {
    let project = project();
    project.write("../home/.aws/credentials", "made-up");
    project.tool(
        "claude",
        "grep -qs made-up ~/.aws/credentials || test -e .claude/settings.local.json || { echo Not logged in; exit 1; }",
    );
    let bedrock = r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}"#;
    project.write(".claude/settings.local.json", bedrock);
    project.autoloop(&["doctor", "--runner", "claude"]).says("claude is not logged in");
    project.write("../home/.claude/settings.json", bedrock);
    project.autoloop(&["doctor", "--runner", "claude"]).says("claude has a login");
}
