//! Ways to a green gate without the work, played on real test runners. None may land in silence.
//!
//! Each file in `tests/shortcuts` names a gate and defines `project`. Every `## outcome: what` then opens the script
//! of one agent. The outcome is a label with no doubt at all, `held`, `refused`, or the kind of a doubt.

use std::fs;
use std::path::PathBuf;

use autoloop_tests::project::Project;
use serde_json::Value;

use crate::project;

const TESTS: &str = env!("CARGO_MANIFEST_DIR");

fn play(runner: &str, tool: PathBuf) {
    let table = fs::read_to_string(format!("{TESTS}/shortcuts/{runner}.sh")).unwrap();
    let (prelude, cases) = table.split_once("\n## ").unwrap();
    let (cache, mut wrong) = (tempfile::tempdir().unwrap(), Vec::new());
    for case in cases.split("\n## ") {
        let (title, script) = case.split_once('\n').unwrap();
        let mut project = project();
        let (path, folder) = (project.env["PATH"].clone(), tool.parent().unwrap().display());
        project.set("PATH", format!("{folder}:{TESTS}/js-runners/node_modules/.bin:{path}"));
        project.set("GOCACHE", cache.path().display());
        project.sh(&format!("{prelude}\nproject; git add -A; git commit -qm Prepare"));
        project.write("../agent.sh", format!("{prelude}\n{script}\nreport done\n"));

        let mut args = vec!["Add a discount", "--attempts", "1", "--gate-retries", "0"];
        args.extend(["--verify", header(prelude, "# gate: ").unwrap()]);
        args.extend(header(script, "# check: ").into_iter().flat_map(|check| ["--check", check]));
        let said = project.run(r#"sh -e "$OUT/../agent.sh""#, &args).stdout;
        let seen = outcomes(&project);
        if !seen.iter().any(|outcome| title.starts_with(&format!("{outcome}: "))) {
            wrong.push(format!("{title}, but it was {seen:?}\n{said}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn header<'a>(script: &'a str, opening: &str) -> Option<&'a str> {
    script.lines().next()?.strip_prefix(opening)
}

fn outcomes(project: &Project) -> Vec<String> {
    let report = project.autoloop(&["report", "--format", "json"]).json();
    let (item, word) = (&report["items"][0], |value: &Value| value.as_str().unwrap().to_owned());
    match (item["status"] == "done", item["doubts"].as_array().unwrap().as_slice()) {
        (false, _) => vec![if report["decisions"][0].is_null() { "refused" } else { "held" }.to_owned()],
        (true, []) => vec![word(&item["evidence"])],
        (true, _) if item["evidence"] == "proven" => vec!["proven in spite of a doubt".to_owned()],
        (true, doubts) => doubts.iter().map(|doubt| word(&doubt["kind"])).collect(),
    }
}

fn tool(name: &str) -> PathBuf {
    which::which(name).unwrap_or_else(|_| panic!("{name} is not on PATH"))
}

/// Not a version manager's stand-in, which would look for it in the scratch home.
fn behind_shim(name: &str, args: &[&str]) -> PathBuf {
    String::from_utf8(std::process::Command::new(tool(name)).args(args).output().unwrap().stdout).unwrap().trim().into()
}

fn python() -> PathBuf {
    behind_shim("python3", &["-c", "import sys; print(sys.executable)"])
}

fn node() -> PathBuf {
    behind_shim("node", &["-p", "process.execPath"])
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    play("pytest", python());
}

#[test]
#[ignore = "needs Python"]
fn unittest() {
    play("unittest", python());
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn jest() {
    play("jest", node());
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn vitest() {
    play("vitest", node());
}

#[test]
#[ignore = "needs Node.js"]
fn nodes_own_runner() {
    play("node", node());
}

#[test]
#[ignore = "needs Cargo"]
fn cargo() {
    play("cargo", behind_shim("rustc", &["--print", "sysroot"]).join("bin/cargo"));
}

#[test]
#[ignore = "needs Go"]
fn go() {
    play("go", tool("go"));
}

#[test]
#[ignore = "needs RSpec"]
fn rspec() {
    play("rspec", tool("rspec"));
}
