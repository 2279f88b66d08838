//! Runs that a conversation's end or an idle spell starts, and the stop hook.

use std::fs::File;

use autoloop_tests::model::{Model, Reply};
use autoloop_tests::process::{Outcome, wait_for};
use autoloop_tests::project::{DILIGENT, GATE, Project};
use serde_json::{Value, json};

use crate::project;
use crate::real_agents::{connected, shell};

const SETTINGS: &str = ".claude/settings.local.json";

fn settings(project: &Project) -> Value {
    serde_json::from_str(&project.sh(&format!("cat {SETTINGS}"))).unwrap()
}

fn arm(project: &Project, agent: &str, args: &[&str]) {
    let args = [&["Task", "--driver", "detached", "--notify", r#"cat >> "$OUT/events""#], args].concat();
    Outcome::of(&mut project.with_agent("start", agent, &args)).exits(0).says("Armed");
    assert_eq!(project.sh("git branch --list 'autonomous/*'"), "");
}

fn wait_for_event(project: &Project, event: &str) {
    wait_for(event, || project.out("events").contains(&format!("\"event\":\"{event}\"")));
}

#[test]
fn installing_and_uninstalling_leave_the_users_settings_as_they_were() {
    let project = project();
    let theirs = json!({"model": "x", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}});
    project.write(SETTINGS, theirs.to_string());
    for _ in 0..2 {
        project.autoloop(&["hook", "install"]).exits(0);
    }
    assert_eq!(settings(&project)["hooks"]["Stop"].as_array().unwrap().len(), 2);
    project.sh("grep -q 'autoloop prep' .claude/skills/autoloop/SKILL.md && test -s .agents/skills/autoloop/SKILL.md");
    project.autoloop(&["hook", "uninstall"]).exits(0);
    assert_eq!((settings(&project), project.root.join(".agents").exists()), (theirs, false));

    for damaged in ["{\"model\":", "[]", r#"{"hooks": {"Stop": 1}}"#] {
        project.write(SETTINGS, damaged);
        project.autoloop(&["hook", "install"]).exits(1).says("left as it is");
        assert_eq!(project.sh(&format!("cat {SETTINGS}")), damaged);
    }
}

#[test]
fn a_conversations_end_starts_what_was_armed_with_each_note_once() {
    let project = project();
    project.write("../notes.md", "TODO overnight: Sum by month\nBuy milk\n");
    project.sh(r#"mkfifo "$OUT/go""#);
    let agent = format!(r#"[ $AUTOLOOP_ITEM != task ] || cat "$OUT/go"; {DILIGENT}"#);
    arm(&project, &agent, &["--on-exit", "--scratchpad", "../notes.md"]);
    project.autoloop(&["hook", "pre-compact"]).exits(0);
    wait_for_event(&project, "started");

    project.sh("echo 'queue for tonight: Plot' >> ../notes.md");
    wait_for("the second note", || {
        project.autoloop(&["hook", "session-end"]).exits(0);
        project.autoloop(&["status"]).stdout.contains("Pending, after this iteration: add")
    });
    project.sh(r#"echo > "$OUT/go""#);
    wait_for_event(&project, "ended");
    let queue = project.status()["state"]["queue"].as_array().unwrap().clone();
    assert_eq!(queue.iter().map(|item| &item["title"]).collect::<Vec<_>>(), ["Task", "Sum by month", "Plot"]);
}

#[test]
fn nothing_starts_that_is_not_armed() {
    let project = project();
    project.write("../list.md", "- [ ] Sum");
    project.autoloop(&["import", "../list.md", "--write"]).exits(0);
    arm(&project, DILIGENT, &["--on-exit"]);
    project.autoloop(&["cancel"]).exits(0);
    // What a hook would start in the background, in the foreground.
    project.autoloop(&["hook", "fire", project.root.as_str()]).exits(0);
    project.autoloop(&["status"]).exits(1).says("there is no run");
}

#[test]
fn an_idle_spell_starts_the_run_and_says_so() {
    let project = project();
    arm(&project, DILIGENT, &["--when-idle", "1s"]);
    wait_for_event(&project, "started");
    wait_for_event(&project, "ended");
    assert_eq!(project.statuses(), "task=gated");
}

#[test]
fn the_stop_hook_hands_a_failure_back_three_times_and_skips_an_unchanged_tree() {
    let project = project();
    project.write("../event", r#"{"stop_hook_active": true}"#);
    let gate = format!(r#"echo ran >> "$OUT/gates"; echo why; {GATE}"#);
    let stop = || {
        let mut command = project.command(&project.program);
        command.args(["hook", "stop", "--verify", &gate]).stdin(File::open(project.scratch.join("event")).unwrap());
        Outcome::of(&mut command).exits(0)
    };
    assert_eq!([stop().stdout, stop().stdout, project.out("gates")], ["", "", "ran"]);
    project.write("broken", "");
    for _ in 0..3 {
        assert_eq!(stop().says("why").json()["decision"], "block");
    }
    stop().says("after 3 tries").never_says("block");
}

#[test]
#[ignore = "needs the agent CLIs"]
fn the_real_claude_code_fires_the_installed_hooks() {
    let model =
        Model::start(|conversation| match (conversation.results.len(), conversation.text.contains("The gate `")) {
            (0, _) => shell("touch broken"),
            (1, true) => shell("rm broken"),
            _ => Reply::Say("Finished."),
        });
    let project = connected(&model);
    project.commit(&[("autoloop.toml", &format!("verify = '{GATE}'"))]);
    project.autoloop(&["hook", "install"]).exits(0);
    arm(&project, DILIGENT, &["--on-exit"]);

    Outcome::of(project.command("sh").args(["-c", "claude -p Tidy --allowedTools Bash"])).exits(0);
    let seen = model.seen();
    assert!(seen.iter().any(|conversation| conversation.results.len() == 2) && !project.root.join("broken").exists());
    assert!(seen[0].text.contains("overnight"), "the skill was not offered");
    assert!(project.root.join(".git/autoloop/.checkout/prompted").exists());
    wait_for_event(&project, "ended");
    assert_eq!(project.statuses(), "task=gated");
}
