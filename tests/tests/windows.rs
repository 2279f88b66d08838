//! What only Windows can show.
#![cfg(windows)]

use std::fs;
use std::process::Command;

#[test]
fn a_cmd_shim_in_a_folder_with_a_space_is_started_without_the_task_in_its_arguments() {
    let scratch = tempfile::tempdir().unwrap();
    let [tools, project, seen] = ["my tools", "project", "seen.txt"].map(|name| scratch.path().join(name));
    [&tools, &project].into_iter().try_for_each(fs::create_dir).unwrap();
    let result = r#"{"type":"result","subtype":"success","structured_output":{"outcome":"done"}}"#;
    fs::write(tools.join("claude.cmd"), format!("@echo off\r\necho %* > \"%SEEN%\"\r\necho {result}\r\n")).unwrap();

    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([tools].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    let succeeds = |program: &str, args: &[&str]| {
        let mut command = Command::new(program);
        command
            .args(args)
            .current_dir(&project)
            .env("PATH", &path)
            .env("SEEN", &seen)
            .env("AUTOLOOP_HOME", scratch.path());
        command.env("GIT_CONFIG_GLOBAL", scratch.path().join("none")).env("GIT_CONFIG_NOSYSTEM", "1");
        assert!(command.env("CLAUDE_CONFIG_DIR", scratch.path()).status().unwrap().success(), "{args:?}");
    };
    succeeds("git", &["init"]);
    succeeds("git", &["-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "--allow-empty", "-m", "Begin"]);
    let run = ["run", "Quote & escape", "--runner", "claude", "--permission-mode", "unattended-full-access"];
    succeeds(env!("CARGO_BIN_EXE_autoloop-under-test"), &run);

    let seen = fs::read_to_string(seen).unwrap();
    assert!(seen.contains("--output-format") && !seen.contains("escape"), "{seen}");
}
