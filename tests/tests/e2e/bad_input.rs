//! One message with the cause and the remedy, and nothing created.

use autoloop_tests::project::{DILIGENT, FULL_ACCESS, Project};

use crate::project;

fn traces(project: &Project) -> String {
    project.sh("git for-each-ref 2>&1 || true; ls -d .git/autoloop .git/worktrees ~/.local/state/autoloop/* ~/autoloop-work/* 2>/dev/null || true")
}

#[test]
fn each_is_refused_by_name() {
    const STATE: &str = "mkdir -p .claude/autonomous; cat > .claude/autonomous/STATE.json <<'EOF'\n";
    let item = r#"{"id":"a","title":"A","status":"open"}"#;
    let task = &["Task"][..];
    let queue = &["--queue", "../list"][..];
    let cases = [
        ("no repository", "rm -rf .git".to_owned(), task),
        ("no commits", "rm -rf .git; git init -q".into(), task),
        ("detached", "git switch -q --detach".into(), task),
        ("merging", "git rev-parse HEAD > .git/MERGE_HEAD".into(), task),
        ("changed files", "echo more >> README.md".into(), task),
        ("past deadline", "true".into(), &["Task", "--until", "2001-01-01T00:00:00Z"]),
        ("vague deadline", "true".into(), &["Task", "--until", "7"]),
        ("blank task", "true".into(), &[" "]),
        ("blank promise", "true".into(), &["Task", "--promise", " "]),
        ("no work", "true".into(), &[]),
        ("missing queue", "true".into(), queue),
        ("no tasks", "echo 'Just prose' > ../list".into(), queue),
        ("all done", "echo '- [x] Done' > ../list".into(), queue),
        ("broken queue", r#"echo '[{"title": "A",}]' > ../list"#.into(), queue),
        ("cycle", r#"echo '[{"id":"a","title":"A","depends_on":["a"]}]' > ../list"#.into(), queue),
        ("huge queue", "head -c 17000000 /dev/zero > ../list".into(), queue),
        ("broken state", format!("{STATE}{{\"queue\": [\nEOF"), &[]),
        ("newer state", format!("{STATE}{{\"format_version\":99,\"queue\":[{item}]}}\nEOF"), &[]),
        ("stale state", format!("{STATE}{{\"stop_at\":\"2001-01-01T00:00:00Z\",\"queue\":[{item}]}}\nEOF"), &[]),
        ("unknown key", "printf 'max = 3\\nverfy = \"x\"' > autoloop.toml".into(), task),
        ("wrong value", "echo 'timeout = \"soon\"' > autoloop.toml".into(), task),
        ("nothing to copy", "true".into(), &["Task", "--copy", ".env"]),
        ("failed set-up", "true".into(), &["Task", "--setup", "echo no network; false"]),
    ];
    let mut transcript = String::new();
    for (name, arrange, args) in cases {
        let project = project();
        project.sh(&arrange);
        let before = traces(&project);
        let outcome = project.run(DILIGENT, args);
        let message = outcome.stderr.find("error: ").map_or("", |at| &outcome.stderr[at..]);
        transcript +=
            &format!("{name}, exit {}: {}", outcome.code.unwrap(), message.replace(project.scratch.as_str(), ""));
        assert_eq!(traces(&project), before, "{name}");
    }
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_missing_agent_is_found_before_any_branch_is_cut() {
    let mut project = project();
    project.sh(r#"ln -s "$(command -v git)" "$(command -v sh)" ../bin"#);
    let before = traces(&project);
    let path = project.env["PATH"].clone();
    project.set("PATH", project.scratch.join("bin"));
    project.autoloop(&["run", "Task"]).exits(1).says("no agent is installed");
    project.autoloop(&["run", "Task", "--runner", "codex"]).exits(1).says("npm install -g @openai/codex");
    project
        .autoloop(&["run", "Task", "--runner", "command", FULL_ACCESS[0], FULL_ACCESS[1]])
        .exits(1)
        .says("give it with --command");
    project.run("my-agent --go", &["Task"]).exits(1).says("`my-agent` is not found");
    project.set("PATH", path);
    assert_eq!(traces(&project), before);
}

#[test]
fn changed_files_can_be_left_out() {
    let project = project();
    project.sh("echo mine >> README.md");
    project
        .run(&format!("! grep mine README.md && {{ {DILIGENT}; }}"), &["Task", "--allow-dirty"])
        .exits(0)
        .says("will not see");
}
