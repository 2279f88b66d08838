//! Commands that have to answer at once, from process start to exit.

use std::process::{Command, Stdio};

use autoloop_tests::project::{DILIGENT, FULL_ACCESS, Project};
use serde_json::json;

use crate::measure::{median, repository, timed};

pub(crate) fn status() -> String {
    against_git(&after_a_night(), &["status"])
}

pub(crate) fn validate() -> String {
    let project = after_a_night();
    project.write("../state.json", project.status()["state"].to_string());
    against_git(&project, &["validate", "../state.json"])
}

pub(crate) fn idle_tick() -> String {
    against_git(&after_a_night(), &["tick"])
}

pub(crate) fn import() -> String {
    let project = repository(100);
    let story = |nth: u32| json!({"id": format!("US-{nth}"), "title": format!("Build part {nth}"), "acceptanceCriteria": ["It works"], "passes": false});
    project.write("../prd.json", json!({"userStories": (0..10_000).map(story).collect::<Vec<_>>()}).to_string());
    project.write(
        "../TODO.md",
        (0..10_000).map(|nth| format!("- [ ] Build part {nth}\n  It works\n")).collect::<String>(),
    );
    let [json, markdown] = ["../prd.json", "../TODO.md"].map(|file| against_git(&project, &["import", file, "--json"]));
    format!("JSON {json}; Markdown {markdown}")
}

pub(crate) fn sweep() -> String {
    let project = repository(100);
    for nth in 0..100 {
        let name = format!("routine-{nth}");
        let args =
            ["routine", "add", &name, "Task", "--schedule", "0 0 29 2 *", "--driver", "none", "--command", "true"];
        project.autoloop(&[&args[..], &FULL_ACCESS].concat()).exits(0);
    }
    against_git(&project, &["routine", "sweep"])
}

pub(crate) fn hooks() -> String {
    let project = repository(100);
    let [end, stop] =
        [&["hook", "session-end"][..], &["hook", "stop", "--verify", "true"]].map(|args| against_git(&project, args));
    format!("`session-end` {end}; `stop` {stop}")
}

fn after_a_night() -> Project {
    let project = repository(100);
    let queue = project.queue(&(0..20).map(|nth| format!("item-{nth}")).collect::<Vec<_>>());
    project.run(DILIGENT, &["--queue", queue]).exits(0);
    project
}

fn against_git(project: &Project, args: &[&str]) -> String {
    let once = |command: &mut Command| {
        timed(|| {
            assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success(), "{command:?}")
        })
    };
    let pair = |_| (once(project.command(&project.program).args(args)), once(project.command("git").arg("status")));
    let (ours, git): (Vec<_>, Vec<_>) = (0..41).map(pair).unzip();
    let (ours, git) = (median(ours), median(git));
    format!("{ours:.1} ms ({:.1}× `git status`)", ours / git)
}
