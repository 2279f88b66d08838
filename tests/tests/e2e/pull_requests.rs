//! `pr`, with the real `gh` and `glab` against the mock forge.

use autoloop_tests::forge::{Forge, Service};
use autoloop_tests::project::{DILIGENT, Project};
use autoloop_tests::terminal::Terminal;
use serde_json::json;

use crate::accepting::set_hook;
use crate::project;
use crate::six_items::{checkout, evening, play, work_on};

const TEMPLATE: &str =
    "<!--\n# Summary first, please\n-->\n## Description\n\n## Type of change\n\n- [ ] Fix\n\n## How was it tested?\n";

pub(crate) fn morning_at(service: Service) -> (Project, Forge) {
    let mut project = evening();
    project.commit(&[(".github/PULL_REQUEST_TEMPLATE.md", TEMPLATE)]);
    let forge = Forge::start(service, &mut project);
    play(&project);
    (project, forge)
}

/// As [`work_on`], for a branch as the remote has it.
pub(crate) fn sent(project: &Project, branch: &str) -> String {
    work_on(project, &project.sh(&format!("git -C ../remote.git rev-parse {branch}")))
}

fn own_branches(project: &Project) -> String {
    project.sh("git branch --list 'autoloop/*'; git -C ../remote.git branch --list 'autoloop/*'")
}

#[test]
#[ignore = "needs gh and glab"]
fn a_night_of_six_becomes_one_pull_request_of_four_however_often_it_is_sent() {
    for service in [Service::GitHub, Service::GitLab] {
        let (project, forge) = morning_at(service);
        let before = checkout(&project);
        project.autoloop(&["pr", "--dry-run"]).exits(0).says("CHANGELOG.md +4 -0").says("New dependencies: six");
        assert_eq!(forge.repository().requests, 0);
        project.autoloop(&["pr"]).exits(1).says("pass --yes");
        project.autoloop(&["pr", "--yes", "--verify", "false"]).exits(1).says("nothing was changed");
        assert_eq!((own_branches(&project), forge.pulls()), (String::new(), Vec::new()));

        project.autoloop(&["pr", "--yes"]).exits(0).says("Opened http://");
        let [pull] = &forge.pulls()[..] else { panic!("{:?}", forge.pulls()) };
        assert_eq!(
            (sent(&project, &pull.head), &*pull.base, pull.is_draft),
            ("a b c d / a b c d".into(), "main", true)
        );
        assert_eq!(pull.title.trim_start_matches("Draft: "), "Build a, and 3 more changes");
        let run = project.branch().replace("autonomous/", "");
        insta::allow_duplicates!(insta::assert_snapshot!(
            "pull_request",
            pull.body.replace(&run, "[run]").replace('\u{200b}', "[ZWSP]")
        ));
        project.autoloop(&["pr", "--yes"]).exits(0).says("Nothing is new").never_says("Pushed");
        project.autoloop(&["status"]).says("Build a [sent as http://");

        forge.repository().pulls[0].body += "\nMy own note";
        project.autoloop(&["reject", "b"]).exits(0).says("`autoloop pr` takes it out");
        project.autoloop(&["pr", "--yes"]).exits(0).says("replaces the commits").says("Updated");
        let [pull] = &forge.pulls()[..] else { panic!("{:?}", forge.pulls()) };
        assert_eq!((sent(&project, &pull.head), checkout(&project)), ("a c d / a c d".into(), before));
        assert!(
            pull.body.contains("My own note") && !pull.body.contains("Build b") && !pull.title.contains("Build b"),
            "{pull:?}"
        );
    }
}

#[test]
#[ignore = "needs gh"]
fn what_people_pushed_or_renamed_is_kept() {
    let (project, forge) = morning_at(Service::GitHub);
    project.autoloop(&["pr", "a", "b", "--yes", "--onto", "feature"]).exits(0);
    project.sh("git clone -qb feature ../remote.git ../theirs; cd ../theirs; touch theirs; git add .; git commit -qm Theirs; git push -q");
    forge.repository().pulls[0].title = "Mine".into();
    project.autoloop(&["reject", "b"]).exits(0);
    project.autoloop(&["pr", "c", "--yes", "--onto", "feature"]).exits(0).says("keeps the rejected item b");
    assert_eq!((sent(&project, "feature"), &*forge.pulls()[0].title), ("a b c theirs / a b c".into(), "Mine"));
    project.autoloop(&["pr", "--yes", "--onto", "main"]).exits(1).says("has other work");
}

#[test]
#[ignore = "needs gh"]
fn each_item_gets_its_own_stacked_on_what_it_depends_on() {
    let (project, forge) = morning_at(Service::GitHub);
    for _ in 0..2 {
        project.autoloop(&["pr", "--each", "--yes", "--onto", "night"]).exits(0);
    }
    let stack: Vec<_> =
        forge.pulls().iter().map(|it| format!("{} on {}: {}", it.title, it.base, sent(&project, &it.head))).collect();
    assert_eq!(
        stack,
        ["Build a on main: a / a", "Build b on main: b / b", "Build c on main: c / c", "Build d on night-c: c d / c d"]
    );
}

#[test]
#[ignore = "needs gh"]
fn a_forge_or_a_push_that_fails_loses_nothing() {
    let (project, forge) = morning_at(Service::GitHub);
    let fails =
        |cause: &str| project.autoloop(&["pr", "--yes"]).exits(1).says(cause).says("run this again: autoloop pr --yes");
    forge.repository().failure = Some((401, 0));
    fails("run `gh auth login`");
    forge.repository().failure = None;
    project.sh("printf '#!/bin/sh\\necho frozen; exit 1' > ../remote.git/hooks/pre-receive; chmod +x ../remote.git/hooks/pre-receive");
    fails("frozen");
    project.autoloop(&["status"]).never_says("[sent");
    project.sh("rm ../remote.git/hooks/pre-receive");
    let after_the_search = forge.repository().requests + 1;
    forge.repository().failure = Some((503, after_the_search));
    fails("503").says("Pushed");
    forge.repository().failure = None;
    project.autoloop(&["pr", "--yes"]).exits(0).says("Opened").never_says("Pushed");
    assert_eq!(forge.pulls().len(), 1);
}

#[test]
#[ignore = "needs gh and tmux"]
fn on_a_terminal_it_asks_first() {
    let (project, forge) = morning_at(Service::GitHub);
    for (answer, end, opened) in [("n", "exit 1", 0), ("y", "exit 0", 1)] {
        let terminal = Terminal::open(&project, "autoloop pr");
        terminal.shows("and open 1 draft pull request?");
        terminal.press(&[answer, "Enter"]);
        terminal.shows(end);
        assert_eq!(forge.pulls().len(), opened);
    }
}

#[test]
fn with_no_forge_program_it_pushes_and_gives_the_address_and_the_issues() {
    let mut project = project();
    let (bare, address) = (project.add_remote(), "git@github.com:shop/till.git");
    project.sh(&format!("git remote set-url origin {address}; git config --global url.{bare}.insteadOf {address}"));
    let issue = |number, repository| json!({"number": number, "title": "T", "url": format!("https://github.com/{repository}/issues/{number}")});
    project.write(
        "../issues.json",
        json!([issue(7, "shop/till"), issue(8, "shop/docs"), issue(9, "shop/till")]).to_string(),
    );
    project.run(DILIGENT, &["--queue-command", "cat ../issues.json", "--no-push"]).exits(0);
    project.sh(r#"mkdir ../few; ln -s "$(command -v git)" "$(command -v sh)" ../few"#);
    project.set("PATH", project.scratch.join("few"));
    let sent = project.autoloop(&["pr", "7", "8", "--yes", "--onto", "fix"]).exits(0).says("`gh` is not installed");
    sent.says("Fixes #7\nFixes shop/docs#8\n<!--").says("https://github.com/shop/till/compare/main...fix?expand=1");
    assert_eq!(project.sh("git -C ../remote.git ls-tree --name-only fix"), "7.txt\n8.txt\nREADME.md");
}

#[test]
fn no_process_of_a_run_can_open_one() {
    let project = project();
    project.add_remote();
    let agent = format!(r#"'{}' pr --yes 2> "$OUT/said"; {DILIGENT}"#, project.program);
    project.run(&agent, &["Task", "--no-push"]).exits(0);
    assert!(project.out("said").contains("only a person"));
}

#[test]
#[ignore = "needs gh"]
fn sending_again_keeps_the_branch_and_the_base_and_claims_only_a_gate_that_ran() {
    let (project, forge) = morning_at(Service::GitHub);
    project.sh("git push -q origin main:release main:older; touch later; git add later; git commit -qm Later; git push -q origin main");
    project.autoloop(&["pr", "a", "b", "--yes", "--onto", "fix", "--base", "release", "--verify", ""]).exits(0);
    project.autoloop(&["pr", "a", "b", "--yes", "--verify", "false"]).exits(1).says("nothing was changed");
    assert!(forge.pulls()[0].body.contains("No command was run"));

    project.autoloop(&["reject", "b"]).exits(0).says("`autoloop pr a` takes it out");
    forge.repository().pulls[0].base = "older".into();
    project.autoloop(&["pr", "a", "--yes"]).exits(1).says("pass --base older");
    forge.repository().pulls[0].base = "release".into();
    project.autoloop(&["pr", "a", "--yes"]).exits(0);
    let above = |base: &str| project.sh(&format!("git -C ../remote.git rev-list --count {base}..fix"));
    assert_eq!((forge.pulls().len(), &*forge.pulls()[0].base, &*above("release")), (1, "release", "1"));

    project.autoloop(&["pr", "a", "--yes", "--base", "main"]).exits(0);
    assert_eq!((&*forge.pulls()[0].base, &*above("main")), ("main", "1"));
    project.autoloop(&["reject", "a"]).exits(0).says("close that pull request");
}

#[test]
#[ignore = "needs gh"]
fn a_local_branch_loses_no_work_to_a_pull_request_or_to_another_base() {
    let (project, _forge) = morning_at(Service::GitHub);
    project.autoloop(&["accept", "a", "b", "--onto", "both"]).exits(0);
    project.autoloop(&["pr", "a", "--yes", "--onto", "both"]).exits(0);
    assert_eq!((&*sent(&project, "both"), &*work_on(&project, "both")), ("a / a", "a b / a b"));

    project.sh("git switch -qc feature; touch mine; git add mine; git commit -qm Mine; git switch -q main");
    project.autoloop(&["accept", "a", "b", "--onto", "kept", "--base", "feature"]).exits(0);
    project.sh("git branch -qD feature; git commit -qm Later --allow-empty");
    project.autoloop(&["reject", "b"]).exits(0);
    project.autoloop(&["accept", "c", "--onto", "kept"]).exits(0).says("stays on the commit");
    assert_eq!(work_on(&project, "kept"), "a c mine / a c");
}

#[test]
fn each_request_is_gated_with_its_own_dependencies() {
    let project = project();
    project.commit(&[(".gitignore", "installed\n"), ("requirements.txt", "")]);
    project.add_remote();
    let agent = format!("[ $AUTOLOOP_ITEM != b ] || echo zod > requirements.txt; {DILIGENT}");
    let gate = "cmp installed requirements.txt";
    let args =
        ["--queue", project.queue(&["a", "b", "c"]), "--setup", "cat requirements.txt >> installed", "--verify", gate];
    project.run(&agent, &[&args[..], &["--no-push", "--no-fresh-clone"]].concat()).exits(0);
    let sent = project.autoloop(&["pr", "--each", "--yes"]).exits(0).stdout;
    assert_eq!(sent.matches("Pushed ").count(), 3);
}

#[test]
#[ignore = "needs gh"]
fn a_repository_that_takes_no_drafts_gets_a_plain_one() {
    let (project, forge) = morning_at(Service::GitHub);
    forge.repository().refuses_drafts = true;
    project.autoloop(&["pr", "--yes"]).exits(0).says("Opened").says("takes no drafts");
    project.autoloop(&["pr", "--yes"]).exits(0).says("Nothing is new");
    assert_eq!(Vec::from_iter(forge.pulls().iter().map(|it| it.is_draft)), [false]);
}

#[test]
#[ignore = "needs gh"]
fn a_sign_off_can_be_added_later_and_a_hook_makes_nothing_new() {
    let (project, forge) = morning_at(Service::GitHub);
    set_hook(&project, r#"echo "Change-Id: I$$" >> "$1""#);
    let count = |trailer: &str| {
        let branch = &forge.pulls()[3].head;
        project.sh(&format!("git -C ../remote.git log --format=%B main..{branch} | grep -c ^{trailer} || true"))
    };
    project.autoloop(&["pr", "--each", "--yes"]).exits(0);
    project.autoloop(&["pr", "--yes"]).exits(0).says("Nothing is new").never_says("Pushed");
    assert_eq!([count("Change-Id"), count("Signed-off-by")], ["2", "0"]);
    project.autoloop(&["pr", "--yes", "--signoff"]).exits(0).says("replaces the commits");
    project.autoloop(&["pr", "--yes", "--signoff"]).exits(0).never_says("Pushed").never_says("Updated");
    project.sh("git commit -qm Later --allow-empty; git push -q origin main");
    project.autoloop(&["pr", "--yes"]).exits(0).says("Pushed");
    assert_eq!([count("Change-Id"), count("Signed-off-by")], ["2", "2"]);
}
