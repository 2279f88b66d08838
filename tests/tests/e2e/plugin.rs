//! The repository as a plugin for Claude Code, Codex and Gemini CLI, and its skill.

use std::fs;
use std::os::unix::fs::symlink;

use autoloop_tests::model::{Model, Reply};
use autoloop_tests::process::Outcome;
use autoloop_tests::project::{DILIGENT, FULL_ACCESS, GATE, Project};
use serde_json::Value;

use crate::project;
use crate::real_agents::{connected, shell};
use crate::schema::assert_published;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
const SKILL: &str = include_str!("../../../skills/autoloop/SKILL.md");
const MANUAL: &str = include_str!("../../../docs/install.md");

/// What the skill has between backticks.
fn code_in_skill() -> impl Iterator<Item = &'static str> {
    SKILL.split('`').skip(1).step_by(2)
}

/// A project in whose shell `autoloop` is the program under test.
fn with_autoloop(project: Project) -> Project {
    symlink(&project.program, project.scratch.join("bin/autoloop")).unwrap();
    project
}

#[track_caller]
fn typed(project: &Project, line: &str) -> Outcome {
    Outcome::of(project.command("sh").args(["-c", line]))
}

#[test]
fn the_plugins_skill_is_the_one_that_the_program_writes() {
    let project = project();
    project.autoloop(&["hook", "install"]).exits(0);
    let written = fs::read_to_string(project.root.join(".agents/skills/autoloop/SKILL.md")).unwrap();
    assert_published("skills/autoloop/SKILL.md", &written);
}

#[test]
fn the_manifests_have_the_programs_version() {
    for path in [".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "gemini-extension.json"] {
        let manifest: Value = serde_json::from_slice(&fs::read(format!("{REPOSITORY}/{path}")).unwrap()).unwrap();
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"), "{path}");
    }
}

#[test]
fn every_command_and_flag_in_the_skill_exists() {
    let project = with_autoloop(project());
    let commands: Vec<_> = code_in_skill().filter(|code| code.starts_with("autoloop ")).collect();
    assert!(commands.len() > 15, "{commands:?}");
    for command in commands {
        // An unknown command or flag is refused before the help is printed.
        typed(&project, &format!("{command} --help")).exits(0);
    }

    let help = ["prep", "start", "pr"].map(|command| project.autoloop(&[command, "--help-all"]).stdout).concat();
    for code in code_in_skill().filter(|code| code.starts_with("--")) {
        let flag = code.split(' ').next().unwrap();
        assert!(help.split_whitespace().any(|word| word == flag), "there is no {flag}");
    }
    assert!(code_in_skill().any(|code| code == autoloop_core::ports::RUN_MARKER));
}

#[test]
fn the_skills_steps_need_no_terminal_and_send_nothing_before_the_users_word() {
    let project = with_autoloop(project());
    project.commit(&[("Makefile", "test:\n\ttrue\n"), ("TODO.md", "- [ ] Add a tip\n- [ ] Show prices\n")]);
    project.add_remote();
    let asks = r#"echo '{"outcome":"blocked","decisions":[{"question":"Which currency?"}]}' > "$AUTOLOOP_REPORT""#;
    project.tool("agent", &format!("if [ $AUTOLOOP_ITEM = 1 ] || grep -q Euros; then {DILIGENT}; else {asks}; fi"));
    let step = |shown: &str, more: &str| {
        assert!(code_in_skill().any(|code| code == shown), "the skill no longer has `{shown}`");
        typed(&project, &format!("{} {more}", shown.replace("ID", "1").replace("TEXT", "Euros")))
    };
    let agent = format!("--command agent {}", FULL_ACCESS.join(" "));
    let night = format!("{agent} --driver detached");
    let remote_branches = || project.sh("git -C ../remote.git branch --format '%(refname:short)'");

    step("autoloop init", "").exits(3);
    step("autoloop prep --queue TODO.md", &agent).exits(3);
    assert_eq!(project.sh("git status --porcelain"), "");
    step("autoloop init --yes", "").exits(0);
    step("autoloop prep --queue TODO.md", &format!("{agent} --yes")).exits(0);
    step("autoloop doctor --no-push", &agent).exits(0);
    step("autoloop start --until 7am --no-push", &night).exits(0);
    project.wait_for_phase("ended");

    step("autoloop report", "").says("1 of 2 items done").says("Which currency?");
    step("autoloop answer d1 'TEXT'", "").exits(0);
    step("autoloop start --until 8h --no-push", &night).exits(0);
    project.wait_for_phase("ended");
    step("autoloop report", "").says("2 of 2 items done");
    step("autoloop pr < /dev/null", "").exits(1).says("Show prices");
    step("autoloop accept ID", "").exits(0);
    assert_eq!((project.sh("ls *.txt"), remote_branches()), ("1.txt".into(), "main".into()));
}

/// Installs the plugin with the manual's commands, and has the chat start a night that ends after the chat has.
fn installs_and_starts_a_night(cli: &str, chat: &str) {
    let start = format!(
        "autoloop start Task --command agent --verify '{GATE}' --no-push --driver detached {}",
        FULL_ACCESS.join(" ")
    );
    let model = Model::playing(vec![shell(&start), Reply::Say("It has started.")]);
    let mut project = with_autoloop(connected(&model));
    project.set("GEMINI_API_KEY", "dummy");
    project.set("GOOGLE_GEMINI_BASE_URL", model.url());
    let settings =
        r#"{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}"#;
    project.write("../home/.gemini/settings.json", settings);
    // No sandbox is around these CLIs, so the mock takes, and refuses, what they would ask of other hosts.
    project.set("HTTPS_PROXY", model.url());
    project.set("NO_PROXY", "127.0.0.1");
    // The limit ends an agent that a failed test leaves behind.
    let waits = "for _ in $(seq 1200); do [ -e $HOME/../out/closed ] && break; sleep 0.1; done";
    project.tool("agent", &format!("{waits}; {DILIGENT}"));

    // The CLIs copy the whole folder, so they get one without our build.
    let parts = ".agents .claude-plugin .codex-plugin gemini-extension.json skills";
    project.sh(&format!("mkdir ~/autoloop; cd '{REPOSITORY}'; cp -R {parts} ~/autoloop"));
    let commands: Vec<_> = MANUAL.lines().filter(|line| line.starts_with(&format!("{cli} "))).collect();
    assert!(!commands.is_empty(), "the manual does not say how to install in {cli}");
    for command in commands {
        // Gemini CLI asks whether the folder is trusted, and whether to go on.
        typed(&project, &format!("while echo y; do sleep 0.2; done | {command}")).exits(0);
    }

    typed(&project, chat).exits(0).says("It has started.");
    // Codex may list a skill by its file alone.
    let description = SKILL.lines().find_map(|line| line.strip_prefix("description: ")).unwrap();
    let entry = if cli == "codex" { "skills/autoloop/SKILL.md" } else { description };
    assert!(model.seen()[0].text.contains(entry), "{cli} did not offer the skill");
    project.write("../out/closed", "");
    project.wait_for_phase("ended");
    assert_eq!(project.statuses(), "task=gated");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn claude_code_finds_the_skill_and_starts_a_night() {
    installs_and_starts_a_night("claude", "claude -p Tonight --allowedTools Bash");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn codex_finds_the_skill_and_starts_a_night() {
    installs_and_starts_a_night("codex", "codex exec --sandbox danger-full-access Tonight");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn gemini_cli_finds_the_skill_and_starts_a_night() {
    installs_and_starts_a_night("gemini", "gemini --skip-trust --yolo --model gemini-2.5-pro -p Tonight");
}
