//! Standing work, swept by hand or by a job.

use autoloop_tests::process::{Outcome, signal, wait_for};
use autoloop_tests::project::{DILIGENT, FULL_ACCESS, GATE, Project};
use serde_json::Value;

use crate::project;

const REGISTRY: &str = "../home/.local/state/autoloop/routines/registry.json";

fn add(project: &Project, agent: &str, more: &[&str]) -> Outcome {
    let args = ["routine", "add", "tidy", "Tidy up", "--schedule", "every 6h", "--command", agent, "--verify", GATE];
    let driver: &[_] = if more.contains(&"--driver") { &[] } else { &["--driver", "none"] };
    project.autoloop(&[&args[..], &FULL_ACCESS, driver, more].concat())
}

fn listed(project: &Project) -> Value {
    project.autoloop(&["routine", "list", "--json"]).json()["tidy"].clone()
}

fn sweep(project: &Project) -> Outcome {
    Outcome::of(project.command(&project.program).args(["routine", "sweep"]).current_dir(&project.scratch))
}

fn runs(project: &Project) -> usize {
    project.sh("git branch --list 'autonomous/*'").lines().count()
}

#[test]
fn sweeps_that_race_fire_a_routine_once() {
    let project = project();
    add(&project, DILIGENT, &[]).exits(0);
    add(&project, DILIGENT, &[]).exits(1).says("--replace");
    assert_eq!((&listed(&project)["status"], &listed(&project)["last_run"]), (&"pending".into(), &Value::Null));
    for racer in [(); 4].map(|()| project.spawn(&["routine", "sweep"])) {
        racer.finish().exits(0);
    }
    sweep(&project).exits(0);
    let routine = listed(&project);
    assert_eq!(
        [&routine["status"], &routine["schedule"], &routine["description"]],
        ["completed", "every 6h", "Tidy up"]
    );
    assert!(routine["last_run"].as_str() < routine["next_run"].as_str());
    assert_eq!((runs(&project), project.landed().as_str()), (1, "task.txt"));

    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:routines", project.autoloop(&["schema", "routines"]).json()).unwrap();
    let schema = compiler.compile("urn:routines", &mut schemas).unwrap();
    schemas.validate(&serde_json::from_str(&project.sh(&format!("cat {REGISTRY}"))).unwrap(), schema).unwrap();
}

#[test]
fn three_failures_send_one_notification_and_rest() {
    let project = project();
    add(&project, "touch broken; report done", &["--attempts", "1", "--notify", r#"cat >> "$OUT/events""#]).exits(0);
    for _ in 0..5 {
        sweep(&project).exits(0);
    }
    assert_eq!((runs(&project), &listed(&project)["status"]), (3, &"failed".into()));
    assert_eq!(project.out("events").matches("\"routine_failed\"").count(), 1);
}

#[test]
fn a_dead_run_is_carried_on_by_the_next_sweep() {
    let project = project();
    add(&project, &format!("[ -e half ] || {{ touch half; mark up; sleep 600; }}; {DILIGENT}"), &[]).exits(0);
    let first = project.spawn(&["routine", "sweep"]);
    project.out("up");
    let heartbeat = ".git/autoloop/*/heartbeat";
    signal(project.sh(&format!("cat {heartbeat}")).parse().unwrap(), libc::SIGKILL);
    first.finish();
    assert_eq!(listed(&project)["status"], "running");
    sweep(&project).exits(0);
    assert_eq!((runs(&project), &listed(&project)["status"]), (1, &"completed".into()));
    assert_eq!(project.landed(), "half task.txt");
}

#[test]
fn a_job_sweeps_until_the_last_routine_is_removed() {
    let project = project();
    add(&project, DILIGENT, &["--driver", "detached"]).exits(0);
    wait_for("the firing", || listed(&project)["status"] == "completed");
    project.autoloop(&["routine", "remove", "tidy"]).exits(0);
    let jobs = autoloop_runner::Routines::at(project.root.join(REGISTRY).parent().unwrap().into());
    wait_for("the job's end", || jobs.claim(".detached").unwrap().is_some());
}

#[test]
fn a_damaged_registry_is_reported_and_left() {
    let project = project();
    project.write(REGISTRY, "{\"routines\": ");
    for outcome in [add(&project, DILIGENT, &[]), sweep(&project), project.autoloop(&["routine", "remove", "tidy"])] {
        outcome.exits(1).says("registry.json").says("left as it is");
    }
    assert_eq!(project.sh(&format!("cat {REGISTRY}")), "{\"routines\":");
}

#[test]
fn a_routine_keeps_the_provider_and_the_proxy_and_names_the_secrets_that_it_leaves_behind() {
    let mut project = crate::project();
    project.tool("claude", "true");
    let plain =
        [("CLAUDE_CODE_USE_BEDROCK", "1"), ("AWS_REGION", "eu-north-1"), ("HTTPS_PROXY", "http://proxy.test:1")];
    let secret = [("AWS_SECRET_ACCESS_KEY", "made-up"), ("ANTHROPIC_BASE_URL", "https://gateway.test/?key=made-up")];
    plain.iter().chain(&secret).chain(&[("IS_SANDBOX", "1")]).for_each(|(name, value)| project.set(name, value));
    let args = ["routine", "add", "tidy", "Tidy up", "--schedule", "every 6h", "--driver", "none", "--verify", "true"];
    let added = project.autoloop(&[&args[..], &FULL_ACCESS].concat()).exits(0);
    added.says("the job will not get ANTHROPIC_BASE_URL, AWS_SECRET_ACCESS_KEY,");
    let stored = project.sh(&format!("cat {REGISTRY}"));
    assert!(
        plain.iter().all(|(name, value)| stored.contains(name) && stored.contains(value))
            && !stored.contains("made-up")
    );
}
