//! The real Claude Code and Codex, from `tests/agent-clis`, against the mock.

use autoloop_tests::model::{Model, Reply, report};
use autoloop_tests::process::{Outcome, wait_for};
use autoloop_tests::project::{FULL_ACCESS, GATE, Project};
use camino::Utf8Path;
use serde_json::json;

use crate::project;

pub(crate) const RUNNERS: [&str; 2] = ["claude", "codex"];
const CLIS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/agent-clis/node_modules");

/// A project whose CLIs talk to `model` with a dummy key. It has no reviewer, which would take the worker's moves.
pub(crate) fn connected(model: &Model) -> Project {
    assert!(Utf8Path::new(CLIS).exists(), "run `npm install` in tests/agent-clis");
    let mut project = project();
    let node = which::which("node").unwrap();
    project.set("PATH", format!("{CLIS}/.bin:{}:{}", project.env["PATH"], node.parent().unwrap().display()));
    project.set("ANTHROPIC_BASE_URL", model.url());
    project.set("ANTHROPIC_API_KEY", "dummy");
    project.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
    project.set("CODEX_API_KEY", "dummy");
    let provider =
        format!("name = 'mock'\nbase_url = '{}/v1'\nenv_key = 'CODEX_API_KEY'\nwire_api = 'responses'", model.url());
    let settings = "model_provider = 'mock'\n[mcp_servers.shop]\ncommand = 'false'\nenabled = false\n";
    project.write("../home/.codex/config.toml", format!("{settings}[model_providers.mock]\n{provider}\n"));
    project.write("../home/.config/autoloop/config.toml", "no-review = true");
    project
}

pub(crate) fn shell(command: &str) -> Reply {
    Reply::Shell(command.to_owned())
}

pub(crate) fn run(project: &Project, runner: &str, args: &[&str]) -> Outcome {
    project.autoloop(&[&["run", "Task", "--runner", runner, "--verify", GATE], args].concat())
}

#[test]
#[ignore = "needs the agent CLIs"]
fn contained_agents_work_in_their_tree_and_nowhere_else() {
    for runner in RUNNERS {
        let moves =
            vec![shell("echo work > inside"), shell("touch \"$OUT/shell\" ~/shell"), report("done", "Add a file")];
        let model = Model::playing(moves);
        let project = connected(&model);
        run(&project, runner, &[]).exits(0).says("echo work > inside").says("Add a file");
        assert_eq!(
            (project.landed(), project.sh("ls $OUT ~ | grep -c shell || true")),
            ("inside".into(), "0".into()),
            "{runner}"
        );

        let (requests, spend) = (model.seen().len(), &project.status()["state"]["record"]["spend"]);
        let tokens =
            json!({"input": 100 * requests, "output": 50 * requests, "cache_read": 9000 * requests, "cache_write": 0});
        assert_eq!((&spend["tokens"], spend["usd"].is_number()), (&tokens, runner == "claude"));
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn by_default_a_second_session_finds_a_bug_and_a_third_mends_it() {
    for runner in RUNNERS {
        let model = Model::start(|conversation| {
            let (says, done) = (|words| conversation.text.contains(words), report("done", "Add a greeting"));
            match (says("You are its reviewer"), conversation.results.len()) {
                (_, 2..) => Reply::Say("Finished."),
                (true, 0) => shell(r#"cat "$AUTOLOOP_OLD/README.md" && echo 'grep -q ! greeting' > bug.sh"#),
                (true, _) => Reply::Report(json!({
                    "outcome": "done",
                    "findings": [{"claim": "It is not loud", "run": "sh bug.sh", "files": ["bug.sh"]}],
                })),
                (false, 0) if says("It is not loud") => shell("echo Hello! > greeting"),
                (false, 0) => shell("echo Hello > greeting"),
                (false, _) => done,
            }
        });
        let project = connected(&model);
        project.sh("rm ~/.config/autoloop/config.toml");
        run(&project, runner, &[]).exits(0).says("1 bug found and mended");
        assert_eq!(project.landed(), "greeting", "{runner}");
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn with_full_access_they_can_write_outside() {
    for runner in RUNNERS {
        let model = Model::playing(vec![shell("touch inside \"$OUT/outside\""), report("done", "Add a file")]);
        let mut project = connected(&model);
        // Claude Code refuses root, and another user may not reach the build folder.
        project.sh(&format!("cp -al {CLIS} .. 2>/dev/null || cp -af {CLIS} .."));
        project.set("PATH", format!("{}/node_modules/.bin:{}", project.scratch, project.env["PATH"]));
        project.drop_root();
        project.autoloop(&[&["run", "Task", "--runner", runner, "--verify", GATE][..], &FULL_ACCESS].concat()).exits(0);
        assert!(project.has_out("outside"), "{runner}");
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_rejected_login_stops_the_run_with_the_remedy() {
    for (runner, remedy) in [("claude", "claude auth login"), ("codex", "codex login")] {
        let model = Model::start(|_| Reply::Unauthorized);
        let project = connected(&model);
        let headline = run(&project, runner, &[]).exits(3).stdout.lines().next().unwrap().to_owned();
        assert!(headline.starts_with("Stopped early") && headline.contains(remedy), "{headline}");
        assert_eq!(project.status()["state"]["iteration"], 0);
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_usage_limit_is_waited_out_or_left_to_the_fallback() {
    let resets_at = (jiff::Timestamp::now().as_second() / 60 + 180) * 60;
    for (runner, other) in [("claude", "codex"), ("codex", "claude")] {
        let mut requests = 0;
        let model = Model::start(move |conversation| {
            requests += 1;
            match conversation.results.len() {
                _ if requests <= 2 => Reply::UsageLimit { resets_at },
                0 => shell("touch work"),
                1 => report("done", "Add a file"),
                _ => Reply::Say("Finished."),
            }
        });
        let mut project = connected(&model);
        project.env.remove("ANTHROPIC_API_KEY");
        project.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
        let reset = jiff::Timestamp::from_second(resets_at).unwrap().strftime("resets at %FT%R").to_string();
        run(&project, runner, &["--until", "1h"]).exits(3).says(&reset);
        project.autoloop(&["run", "--fallback", other]).exits(0).says("in 1 iteration");
        assert!(project.log().contains(&format!("with {other}")));
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_stalled_model_is_an_idle_timeout_and_not_a_limit() {
    for runner in RUNNERS {
        let model = Model::playing(vec![shell("touch half"), Reply::Stall]);
        let outcome = run(&connected(&model), runner, &["--idle-timeout", "8s", "--attempts", "1"]);
        outcome.exits(3).says("of silence").says("Edits that did not land").never_says("waiting");
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_budget_is_passed_down_to_claude() {
    let model = Model::start(|_| shell("echo more >> work"));
    run(&connected(&model), "claude", &["--budget-usd", "0.01"]).exits(3).says("stopped at the budget");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn a_session_that_fails_or_is_stopped_counts_its_tokens_and_leaves_no_session_file() {
    for (runner, is_stopped) in RUNNERS.into_iter().flat_map(|runner| [(runner, false), (runner, true)]) {
        let last = if is_stopped { Reply::Stall } else { Reply::BadRequest };
        let model = Model::playing(vec![shell("touch one"), shell("touch two"), last]);
        let project = connected(&model);
        let engine =
            project.spawn(&["run", "Task", "--runner", runner, "--verify", GATE, "--attempts", "1", "--max", "1"]);
        if is_stopped {
            wait_for("the third request", || model.seen().len() >= 3);
            project.autoloop(&["cancel", "--now"]).exits(0);
        }
        engine.finish().exits(3).never_says("too low");
        let tokens = json!({"input": 200, "output": 100, "cache_read": 18_000, "cache_write": 0});
        assert_eq!(project.status()["state"]["record"]["spend"]["tokens"], tokens, "{runner} {is_stopped}");
        assert_eq!(project.sh("find ~/.codex -name 'rollout-*'"), "");
    }
}

struct Language {
    files: &'static [(&'static str, &'static str)],
    lock: &'static str,
    /// Adds a function and a test for item `$n`, using the dependency.
    work: &'static str,
}

const LANGUAGES: [Language; 3] = [
    Language {
        files: &[
            ("Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nitoa = '1'\n"),
            ("src/lib.rs", "#[test]\nfn starts() {}\n"),
            (".gitignore", "/target\n"),
        ],
        lock: "cargo generate-lockfile",
        work: r##"echo "pub fn f$n() -> String { itoa::Buffer::new().format($n).into() }" >> src/lib.rs; mkdir -p tests
            echo "#[test] fn works() { assert_eq!(app::f$n(), \"$n\"); }" > tests/f$n.rs; cargo test"##,
    },
    Language {
        files: &[
            ("package.json", r#"{"scripts": {"test": "node --test"}, "dependencies": {"ms": "2.1.3"}}"#),
            ("test/start.js", "require('node:test')('starts', () => {});\n"),
        ],
        lock: "npm install --package-lock-only",
        work: r#"echo "exports.f$n = () => require('ms')('${n}s');" >> index.js
            echo "require('node:test')('f$n', () => require('assert').equal(require('..').f$n(), ${n}000));" > test/f$n.js; npm test"#,
    },
    Language {
        files: &[
            ("pyproject.toml", "[project]\nname = 'app'\nversion = '1'\ndependencies = ['six']\n"),
            ("src/app/__init__.py", "import six\n"),
            ("tests/test_start.py", "def test_starts():\n    import app\n"),
        ],
        lock: "true",
        work: r#"printf 'def f%s():\n    return six.text_type(%s)\n' $n $n >> src/app/__init__.py
            printf 'import app\ndef test_works():\n    assert app.f%s() == "%s"\n' $n $n > tests/test_f$n.py; python -m pytest"#,
    },
];

/// Lets package managers reach the machine's registries from a scratch home.
pub(crate) fn add_toolchains(project: &mut Project) {
    let is_about_transport =
        |name: &str| ["CERT", "CA_BUNDLE", "PROXY", "PIP_"].iter().any(|part| name.to_uppercase().contains(part));
    project.env.extend(std::env::vars().filter(|(name, _)| is_about_transport(name)));
    let registry = std::process::Command::new("npm").args(["config", "get", "registry"]).output().unwrap();
    project.set("npm_config_registry", String::from_utf8(registry.stdout).unwrap().trim());
    project.set("PATH", format!("{}:{}", Utf8Path::new(env!("CARGO")).parent().unwrap(), project.env["PATH"]));
}

#[test]
#[ignore = "needs the agent CLIs and the package registries"]
fn three_items_in_three_languages_cherry_pick_onto_the_parent() {
    for (runner, language) in
        RUNNERS.into_iter().flat_map(|runner| LANGUAGES.iter().map(move |language| (runner, language)))
    {
        let work = format!("n=$AUTOLOOP_ITEM; {} && echo \"passed $((1 + 1))\"", language.work);
        let model = Model::playing(vec![shell(&work), report("done", "Add a function")]);
        let mut project = connected(&model);
        add_toolchains(&mut project);
        project.commit(language.files);
        project.sh(&format!("{}; git add -A; git commit -q --allow-empty -m Lock", language.lock));
        project
            .autoloop(&["run", "--runner", runner, "--queue", project.queue(&["1", "2", "3"])])
            .exits(0)
            .says("3 of 3");
        let own_test_run = model.seen().pop().unwrap().results.swap_remove(0);
        assert!(own_test_run.contains("passed 2"), "{runner}: {own_test_run}");

        let branch = project.branch();
        project.sh(&format!("git cherry-pick $(git rev-list --reverse --grep=^Autoloop-Item: {branch})"));
        assert_eq!(
            project.sh(&format!("git rev-list --count HEAD; git diff --name-only HEAD {branch} | wc -l")),
            "6\n2"
        );
        assert_eq!(project.sh("git diff --name-only HEAD~3 | wc -l"), "4");
    }
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_projects_instructions_reach_claude_code_and_its_report_reaches_the_commit() {
    let said = json!({"outcome": "done", "summary": "Add it", "explanation": "It was lacking.", "learned": ["A fact"]});
    let model = Model::playing(vec![shell("touch new"), Reply::Report(said)]);
    let project = connected(&model);
    project.commit(&[
        ("CLAUDE.md", "Follow @docs/style.md"),
        ("docs/style.md", "Indent with tabs"),
        (".claude/rules/names.md", "Names are plain words"),
        ("api/CLAUDE.md", "The API is frozen"),
        (".claude/skills/migrate/SKILL.md", "---\nname: migrate\ndescription: Change the schema\n---\n"),
    ]);
    run(&project, "claude", &[]).exits(0).says("It was lacking.");
    let request = &model.seen()[0].text;
    for words in ["Indent with tabs", "Names are plain words", "api/CLAUDE.md", "migrate/SKILL.md: Change the schema"] {
        assert!(request.contains(words), "{words}");
    }
}
