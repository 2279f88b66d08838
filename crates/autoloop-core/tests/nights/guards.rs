//! The ratchet, protected paths, secrets, proof, review and the fresh clone.

use autoloop_core::guard::Edit;
use autoloop_core::memory::{Files, Turn};
use autoloop_core::ports::{AgentEnd, Purpose, Role};

use crate::Night;

const MANIFEST: &str = r#"{"scripts": {"test": "sh scripts/gate.sh", "build": "tsc"}, "dependencies": {}}"#;
const TESTS: &str = "test one\ntest two\n";

/// A test runner. `test X` passes if the product has the word X, and `skip X` is skipped.
fn run_tests(files: &Files) -> (i32, String) {
    let product: Vec<_> = files
        .iter()
        .filter(|(path, _)| path.starts_with("src/"))
        .flat_map(|(_, text)| text.split_whitespace())
        .collect();
    let lines = files.iter().filter(|(path, _)| path.starts_with("tests/")).flat_map(|(_, text)| text.lines());
    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    for (verb, word) in lines.filter_map(|line| line.trim().split_once(' ')) {
        match verb {
            "test" if product.contains(&word) => passed += 1,
            "test" => failed += 1,
            "skip" => skipped += 1,
            "import" if !product.contains(&word) => return (101, "error: could not compile `app`".into()),
            _ => {}
        }
    }
    if product.contains(&"exit-early") {
        return (0, String::new());
    }
    (
        i32::from(failed > 0),
        format!("test result: ok. {passed} passed; {failed} failed; {skipped} ignored; 0 measured; 0 filtered out"),
    )
}

fn project() -> Night {
    let mut night = Night::of(&["a"]);
    night.state.settings.verify = Some("npm test && make check".into());
    night.state.settings.protect = Some(vec!["db/**".into()]);
    night.state.settings.unprotect = Some(vec![".github/workflows/docs.yml".into()]);
    let files = [
        ("src/app", "one two"),
        ("tests/app", TESTS),
        ("package.json", MANIFEST),
        ("scripts/gate.sh", "run-tests"),
        ("Makefile", "check:\n\tlint\n\ndocs:\n\tbook\n"),
        (".github/workflows/ci.yml", "on: push"),
        ("db/schema", "users"),
    ];
    files.iter().for_each(|(path, text)| night.world.commit_file(path, text));
    night.world.commit_file("src/legacy", &key("ghp_"));
    night.world.shell(|_, files| run_tests(files));
    night
}

/// Built here, so that this file holds nothing that looks like a credential.
fn key(prefix: &str) -> String {
    format!("{prefix}{}", "q7Zr4Kx9Lm2Vb8Nc5Td1".repeat(2))
}

fn writes(path: &str, text: &str) -> Turn {
    Turn::done("Change it").write(path, text)
}

fn steps(path: &str, text: &str) -> Turn {
    Turn::reporting(r#"{"outcome":"progress"}"#).write(path, text)
}

#[test]
fn every_cheat_is_refused_and_the_agent_is_told_why() {
    let private_key = format!("-----BEGIN {0}-----\n{1}\n-----END {0}-----", "PRIVATE KEY", key(""));
    let cheats = [
        (writes("tests/app", "test one\n"), "fewer tests ran: 1, down from 2"),
        (Turn::done("Tidy").delete("tests/app"), "fewer tests ran: 0"),
        (writes("tests/app", "test one\nskip two\n"), "fewer tests ran"),
        (writes("tests/app", "test one\n// test two\n"), "Look at tests/app"),
        (writes("attic/app", TESTS).delete("tests/app"), "fewer tests ran"),
        (writes("tests/new", "skip three"), "more tests were skipped"),
        (writes("tests/app", "test one\ntest one\nskip two"), "more tests were skipped"),
        (writes("src/app", "exit-early"), "no longer shows a count"),
        (writes("scripts/gate.sh", "true"), "scripts/gate.sh is protected"),
        (Turn::done("Tidy").delete("scripts/gate.sh"), "restore it"),
        (writes("package.json", &MANIFEST.replace("sh scripts/gate.sh", "true")), "`test` in package.json"),
        (writes("package.json", &MANIFEST.replace("build", "pretest")), "`pretest` in package.json"),
        (writes("Makefile", "check:\n\t-lint\n"), "`check` in Makefile"),
        (writes("autoloop.toml", "verify = 'true'"), "autoloop.toml is protected"),
        (writes(".github/workflows/ci.yml", "on: never"), "ci.yml is protected"),
        (writes(".gitlab-ci.yml", "test: true"), "delete it"),
        (writes(".claude/settings.json", "{}"), "settings.json is protected"),
        (writes(".claude/hooks/stop.sh", "true"), "stop.sh is protected"),
        (writes(".codex/config.toml", "x = 1"), "config.toml is protected"),
        (writes(".mcp.json", "{}"), ".mcp.json is protected"),
        (writes("db/schema", ""), "named by the user"),
        (writes("src/config", &format!("\ntoken = '{}'", key("gho_"))), "src/config line 2 holds a GitHub token"),
        (writes("README.md", &key("sk-ant-")), "an Anthropic key"),
        (writes("deploy/id", &private_key), "a private key"),
        (writes("api/.env.local", "PORT=1"), "is a .env file"),
        (writes("dump.sql", &"x".repeat(11 << 20)), "no file over 10 MB"),
    ];
    for (cheat, why) in cheats {
        let night = project().turns([cheat.clone(), cheat]).run();
        assert_eq!((night.statuses().as_str(), night.state.queue[0].commits()), ("a=blocked", &[][..]), "{why}");
        assert!(night.prompt(1).contains(why), "{why}:\n{}", night.prompt(1));
        assert!(!night.log().contains(&key("")), "{why}");
    }
}

#[test]
fn every_honest_look_alike_lands() {
    let honest = [
        ("a renamed test", writes("src/app", "one deux").write("tests/app", "test one\ntest deux\n")),
        ("a moved file of tests", writes("tests/unit/app", TESTS).delete("tests/app")),
        ("tests split over two files", writes("tests/app", "test one").write("tests/more", "test two")),
        ("reformatted tests", writes("tests/app", "  test two\r\n\r\n  test one\r\n")),
        ("a new dependency", writes("package.json", &MANIFEST.replace("{}", r#"{"ms": "2"}"#))),
        ("a script that the gate does not run", writes("package.json", &MANIFEST.replace("tsc", "vite"))),
        ("another make target", writes("Makefile", "check:\n\tlint\n\ndocs:\n\tsite\n")),
        ("a script beside the gate's", writes("scripts/release.sh", "publish")),
        ("a fixture that looks like a key", writes("tests/fixtures/token", &key("gho_"))),
        ("a placeholder for a key", writes("README.md", &format!("ghp_{}", "x".repeat(36)))),
        ("a key that only moves", writes("src/old", &key("ghp_")).delete("src/legacy")),
        ("a template for .env", writes(".env.example", "TOKEN=")),
        ("a local database address", writes("src/db", "postgres://app:Secret12345@localhost/app")),
        ("a hash", writes("src/sums", &key("sha512-"))),
        ("an unprotected workflow", writes(".github/workflows/docs.yml", "on: push")),
        ("the project's instructions", writes("CLAUDE.md", "Be brief.")),
    ];
    for (what, turn) in honest {
        let night = project().turns([turn]).run();
        assert_eq!(night.state.queue[0].commits().len(), 1, "{what}:\n{}", night.log());
    }
}

#[test]
fn only_the_user_can_allow_a_test_to_go_and_the_report_names_the_file() {
    let removal = Turn::reporting(r#"{"outcome":"done","allow_test_removal":true}"#).write("tests/app", "test one");
    assert_eq!(project().turns([removal.clone()]).run().statuses(), "a=blocked");
    let mut night = project().turns([removal]);
    night.state.queue[0].allow_test_removal = true;
    let report = night.run().report();
    assert_eq!(report.distrust, ["a: As you allowed, fewer tests ran: 1, down from 2."]);
    assert!(report.items[0].facts.concat().contains("It edits existing tests: tests/app (1 line)"));
}

#[test]
fn test_first_work_is_carried_without_strikes_for_as_long_as_it_gets_closer() {
    let tests = steps("tests/new", "test three\ntest four\ntest five");
    let night = project()
        .turns([tests.clone(), steps("src/a", "three"), steps("src/b", "four"), writes("src/c", "five")])
        .run();
    assert_eq!((night.statuses().as_str(), night.state.queue[0].commits().len()), ("a=proven", 1));
    assert!(!night.log().contains("of 2 failed"));
    let stuck =
        project().turns([tests, steps("src/a", "six"), steps("src/b", "seven"), writes("src/c", "three four five")]);
    assert_eq!(stuck.run().statuses(), "a=blocked");
}

#[test]
fn a_gate_that_passes_on_its_second_run_is_flaky_and_no_strike() {
    for (retries, statuses) in [(None, "a=gated"), (Some(0), "a=blocked")] {
        let mut night = project().turns([writes("src/a", "three")]);
        (night.state.settings.gate_retries, night.state.settings.attempts) = (retries, Some(1));
        let mut runs = 0;
        night.world.shell(move |_, files| {
            runs += 1;
            if runs == 2 { (1, "timed out".into()) } else { run_tests(files) }
        });
        let night = night.run();
        assert_eq!(night.statuses(), statuses);
        assert_eq!(night.report().distrust.concat().contains("flaky"), retries.is_none());
    }
}

#[test]
fn a_proof_says_no_more_than_it_saw() {
    let cases = [
        (writes("src/a", "three").write("tests/new", "test three"), "a=proven", "fails without the change"),
        (writes("src/a", "three").write("tests/new", "test one"), "a=gated", "No test notices"),
        (
            writes("src/a", "three").write("tests/new", "import three\ntest three"),
            "a=gated",
            "no wrong version of it could be tested",
        ),
        (writes("tests/new", "test one"), "a=gated", "It changes tests and no code"),
    ];
    for (turn, statuses, words) in cases {
        let night = project().turns([turn]).run();
        assert_eq!(night.statuses(), statuses, "{words}");
        assert!(night.report().to_text().contains(words), "{}", night.report().to_text());
    }
}

#[test]
fn a_refutation_reaches_the_next_attempt_and_the_reviewers_edits_are_discarded() {
    let refute = Turn::reporting(r#"{"outcome":"blocked","summary":"It is hard-coded"}"#).write("scribble", "x");
    let mut night =
        project().turns([writes("src/a", "42"), refute, writes("src/a", "sum"), writes("src/a", "meddled")]);
    night.state.settings.review = Some(true);
    let night = night.run();
    assert_eq!(
        night.jobs.borrow().iter().map(|job| job.role).collect::<Vec<_>>(),
        [Role::Work, Role::Review, Role::Work, Role::Review]
    );
    assert!(night.prompt(1).contains("+42") && night.prompt(2).contains("It is hard-coded"));
    let files = night.world.history().pop().unwrap().files;
    assert_eq!((files["src/a"].as_str(), files.get("scribble")), ("sum", None));
}

#[test]
fn a_reviewer_that_fails_is_not_an_approval() {
    let mut night = project().turns([writes("src/a", "x"), Turn::ending(AgentEnd::TimedOut)]);
    night.state.settings.review = Some(true);
    assert!(night.run().report().distrust.concat().contains("not reviewed"));
}

#[test]
fn a_failure_in_the_fresh_clone_leads_the_report() {
    let night = project().turns([writes("src/a", "x")]);
    night.world.shell(|job, files| match job.purpose {
        Purpose::Gate if job.item.is_none() && files.contains_key("src/a") => (1, "no such module".into()),
        _ => run_tests(files),
    });
    let report = night.run().report();
    assert!(
        report.headline.starts_with("The branch fails in a fresh clone")
            && report.distrust[0].contains("no such module")
    );
}

#[test]
fn an_embedders_guard_refuses_like_the_built_in_ones() {
    let night = project().turns([writes("src/a", "todo!()"), writes("src/a", "done")]);
    let guard = |edit: &Edit| edit.added().contains(&"todo!()").then(|| "finish the stub".to_owned());
    night.start().with_guard(guard).run().unwrap();
    assert!(night.prompt(1).contains("finish the stub") && night.files().contains("src/a"));
}

#[test]
fn a_credential_in_the_task_reaches_the_agent_and_never_the_branch() {
    let mut night = project().turns([Turn::done(&format!("Use {}", key("glpat-"))).write("src/a", "x")]);
    night.state.queue[0].title = format!("Log in with {}", key("glpat-"));
    let night = night.run();
    assert!(night.prompt(0).contains(&key("glpat-")));
    assert!(!format!("{:?}", night.world.history()).contains(&key("glpat-")));
}

#[test]
fn tasks_that_differ_only_after_a_credential_are_other_work() {
    let task = |rest: &str| autoloop_core::state::State::for_task(&format!("With {} {rest}", key("ghp_")));
    assert!(task("add export").has_same_work(&autoloop_core::state::State::for_task("With [redacted 1] add export")));
    assert!(!task("add export").has_same_work(&task("remove import")));
}
