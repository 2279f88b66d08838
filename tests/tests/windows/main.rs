//! What only Windows can show. `.ci/wine` runs it under Wine.
#![cfg(windows)]

mod project;

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;

use autoloop_runner::scheduler::{Driver, Job};
use project::Project;
use serde_json::Value;

const FULL_ACCESS: [&str; 2] = ["--permission-mode", "unattended-full-access"];

fn run<'a>(agent: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    let gate: &[_] = if more.contains(&"--verify") { &[] } else { &["--verify", "if exist broken exit 1"] };
    [&["run", "--command", agent], gate, &FULL_ACCESS, more].concat()
}

fn arguments(project: &Project) -> Vec<String> {
    serde_json::from_str(&project.out("arguments")).unwrap()
}

#[test]
fn claude_code_gets_its_schema_whole_from_behind_npms_shim() {
    let project = Project::new("");
    fs::write(project.path("my tools/claude.cmd"), "@ECHO off\r\nexit /b 9\r\n\"%dp0%\\stand-in.exe\"   %*\r\n")
        .unwrap();
    project.autoloop(&[&["run", "Quote & escape", "--runner", "claude"][..], &FULL_ACCESS].concat(), 0);
    let arguments = arguments(&project);
    let schema = arguments.iter().skip_while(|word| *word != "--json-schema").nth(1).unwrap();
    assert!(serde_json::from_str::<Value>(schema).unwrap()["properties"]["outcome"].is_object());
}

#[test]
fn any_other_cmd_file_is_started_without_the_task_in_its_arguments() {
    let project = Project::new("");
    fs::write(project.path("my tools/claude.cmd"), "@echo off\r\nstand-in %1 %2\r\n").unwrap();
    project.autoloop(&[&["run", "Quote & escape", "--runner", "claude"][..], &FULL_ACCESS].concat(), 0);
    assert_eq!(arguments(&project), ["-p", "--output-format"]);
}

#[test]
fn a_command_reaches_cmd_as_it_was_typed() {
    let project = Project::new("");
    let gate = format!(r#""{}" "a & b" %AUTOLOOP_LANE% "é""#, project.path("my tools/stand-in.exe").display());
    project
        .autoloop(&run(r#"stand-in write "new file.txt" "x | y" && stand-in done"#, &["Task", "--verify", &gate]), 0);
    assert_eq!(arguments(&project), ["a & b", "0", "é"]);
    assert_eq!(project.landed("new file.txt").as_deref(), Some("x | y"));
}

#[test]
fn init_writes_commands_that_cmd_can_run_in_two_folders() {
    let project = Project::new("");
    let step =
        |folder: &str, run: &str| format!("      - {{working-directory: {folder}, run: {run}, env: {{MODE: a b}}}}\n");
    let steps = step("web app", "npm test") + &step("api", "npm run lint");
    project.commit(".github/workflows/ci.yml", &format!("on: pull_request\njobs:\n  ci:\n    steps:\n{steps}"));
    for folder in ["web app", "api"] {
        project.commit(&format!("{folder}/package.json"), r#"{"scripts": {"test": "jest", "lint": "eslint"}}"#);
    }
    fs::write(
        project.path("my tools/npm.cmd"),
        "@if not exist package.json exit /b 1\r\n@echo ok 1 - it works\r\n@echo 1..1\r\n",
    )
    .unwrap();
    let said = project.autoloop(&[&["init", "--yes"][..], &FULL_ACCESS].concat(), 0);
    let gate = said.lines().find(|line| line.starts_with("verify")).unwrap();
    assert!(["web app", "api", "MODE=a b"].iter().all(|words| gate.contains(words)), "{said}");
}

#[test]
fn a_change_that_fails_the_gate_does_not_land() {
    let project = Project::new("");
    let said = project.autoloop(&run("stand-in write broken x && stand-in done", &["Task"]), 3);
    assert!(said.contains("blocked") && project.landed("broken").is_none(), "{said}");
}

#[test]
fn what_an_agent_leaves_running_is_ended_and_so_is_an_agent_that_runs_too_long() {
    let project = Project::new("");
    let agent = "start /b stand-in hang orphan & stand-in await orphan & stand-in write new x & stand-in done";
    project.autoloop(&run(agent, &["Task"]), 0);
    project.autoloop(&run("stand-in hang slow", &["Another", "--timeout", "5s", "--attempts", "1"]), 3);
    assert!(!project.is_hanging("orphan") && !project.is_hanging("slow"));
}

#[test]
fn a_night_that_is_killed_is_carried_on_with_its_edits_and_leaves_no_process() {
    for lanes in ["1", "2"] {
        let project = Project::new("");
        fs::write(project.path("queue.md"), "- [ ] First\r\n- [ ] Second\r\n- [ ] Third\r\n").unwrap();
        let script = "@echo off\r\nstand-in write %AUTOLOOP_ITEM%.txt work\r\nif not %AUTOLOOP_ITEM%==2 goto done\r\n\
            if exist \"%OUT%\\agent\" goto done\r\nstand-in write half.txt kept\r\nstand-in hang agent\r\n:done\r\nstand-in done\r\n";
        fs::write(project.path("my tools/agent.cmd"), script).unwrap();
        let mut engine = project.spawn(&run("agent", &["--queue", r"..\queue.md", "--parallel", lanes]));
        project.out("agent");
        assert_eq!(project.status()["phase"], "running");
        engine.kill().and_then(|()| engine.wait()).unwrap();

        assert!(project.autoloop(&["run"], 0).contains("3 of 3"));
        assert!(["1.txt", "2.txt", "3.txt", "half.txt"].iter().all(|file| project.landed(file).is_some()));
        assert!(!project.is_hanging("agent"));
        project.autoloop(&["clean", "--yes"], 0);
    }
}

#[test]
fn a_run_is_cancelled_from_another_terminal() {
    let project = Project::new("");
    let mut engine = project.spawn(&run("stand-in hang agent", &["Task"]));
    project.out("agent");
    project.autoloop(&["cancel", "--now"], 0);
    assert_eq!((engine.wait().unwrap().code(), project.is_hanging("agent")), (Some(3), false));
}

#[test]
fn start_returns_and_the_detached_job_finishes_the_run() {
    let project = Project::new("");
    let mut args = run("stand-in await go & stand-in write new x & stand-in done", &["Task", "--driver", "detached"]);
    args[0] = "start";
    project.autoloop(&args, 0);
    fs::write(project.path("out/go"), "").unwrap();
    project.autoloop(&["log", "--follow"], 0);
    assert!(project.landed("new").is_some());
}

#[test]
fn a_path_of_over_260_characters_lands() {
    let (project, path) = (Project::new(""), "a-folder-with-a-long-name/".repeat(12) + "file.txt");
    project.autoloop(&run(&format!("stand-in write {path} deep && stand-in done"), &["Task"]), 0);
    assert_eq!(project.landed(&path).as_deref(), Some("deep"));
}

#[test]
fn line_ends_are_converted_as_git_would() {
    let project = Project::new("[core]\nautocrlf = true\n");
    let agent = r#"copy notes.txt "%OUT%\seen" & stand-in write new.txt a\r\nb\r\n & stand-in done"#;
    project.autoloop(&run(agent, &["Task"]), 0);
    assert_eq!(project.out("seen"), "one\r\n");
    assert_eq!([project.landed("notes.txt"), project.landed("new.txt")], [Some("one\n".into()), Some("a\nb\n".into())]);
}

#[test]
fn a_file_that_another_program_holds_open_loses_no_work() {
    let project = Project::new("");
    let agent = r#"stand-in write new x & cd > "%OUT%\worktree" & stand-in await go & stand-in done"#;
    let mut engine = project.spawn(&run(agent, &["Task"]));
    // As an editor or a virus scanner does: others may read it, and may not delete it.
    let path = std::path::Path::new(project.out("worktree").trim()).join("new");
    let _held = File::options().read(true).share_mode(1).open(path).unwrap();
    fs::write(project.path("out/go"), "").unwrap();
    assert_eq!((engine.wait().unwrap().code(), project.landed("new")), (Some(0), Some("x".into())));
}

#[test]
#[ignore = "uses the task scheduler, so only for a Wine prefix that is thrown away"]
fn schtasks_takes_a_job_and_gives_it_up() {
    assert!(std::env::var_os("WINEPREFIX").is_some());
    let job = Job::new("test", vec![env!("CARGO_BIN_EXE_stand-in").into(), "a \"quoted\" & <odd> word".into()]);
    Driver::Schtasks.install(&job).unwrap();
    Driver::Schtasks.remove(&job.name).unwrap();
}
