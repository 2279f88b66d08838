//! `pr` from forks and on other hosts, with the real `gh` and `glab` against the mock forge.

use autoloop_tests::forge::{Forge, Remark, Service};
use autoloop_tests::project::Project;

use crate::pull_requests::morning_at;
use crate::rework::fits_the_schema;
use crate::six_items::work_on;

/// `origin` becomes `me/till`, and `upstream` is the original. Each address begins with `start`.
fn fork(project: &Project, forge: &Forge, start: &str) {
    forge.set_remote(project, "origin", &format!("{start}me/till.git"), "fork.git");
    forge.set_remote(project, "upstream", &format!("{start}shop/till.git"), "remote.git");
}

fn ends(forge: &Forge) -> Vec<String> {
    forge.pulls().iter().map(|it| format!("{} into {} {}", it.source, it.target, it.base)).collect()
}

/// The branch is only on the fork, stands on the original's newest commit, and takes the answer to a review.
fn goes_to_the_original(project: &Project, forge: &Forge) {
    project.sh("git clone -qb main ../remote.git ../theirs; cd ../theirs; touch theirs; git add .; git commit -qm Theirs; git push -q");
    project.autoloop(&["pr", "a", "--dry-run"]).exits(0).says("to origin for main of ").says("shop/till,");
    project.autoloop(&["pr", "a", "--yes", "--onto", "fix"]).exits(0).says("shop/till/").never_says("warning");
    project.autoloop(&["pr", "a", "--yes"]).exits(0).says("Nothing is new");
    forge.repository().remarks = vec![Remark::of_maintainer("a.txt", "Round up")];
    project.autoloop(&["pr", "--rework", "1"]).exits(0).says("Round up");
    project.autoloop(&["run", "--yes"]).exits(0);
    project.autoloop(&["pr", "--yes"]).exits(0).says("Updated");
    assert_eq!(ends(forge), ["me/till into shop/till main"]);
    assert_eq!(work_on(project, "origin/fix"), "a comment-1 theirs / a comment-1");
    assert_eq!(project.sh("git -C ../remote.git branch --list fix"), "");
}

#[test]
#[ignore = "needs gh and GitHub's schema"]
fn a_forks_work_goes_to_the_original_through_an_alias_of_a_host_that_only_gh_knows() {
    let (mut project, forge) = morning_at(Service::GitHub);
    project.set("GH_HOST", "");
    project.write("../home/.config/gh/hosts.yml", "github.localhost:\n  oauth_token: gho_dummy\n  user: me\n");
    project.write("../home/.config/gh/config.yml", "version: \"1\"\n");
    // The real one reads its aliases from the account's home, whatever HOME says.
    project.tool("ssh", "echo hostname github.localhost");
    fork(&project, &forge, "git@work:");
    goes_to_the_original(&project, &forge);
    fits_the_schema(&project, &forge);
}

#[test]
#[ignore = "needs glab"]
fn a_forks_work_goes_to_the_original_on_a_gitlab_under_a_path() {
    let (project, forge) = morning_at(Service::GitLab);
    forge.repository().site = Some("code.localhost/lab");
    forge.log_glab_in(&project, "code.localhost", "subfolder: lab");
    fork(&project, &forge, "http://code.localhost/lab/");
    goes_to_the_original(&project, &forge);
}

#[test]
#[ignore = "needs glab"]
fn a_gitlab_may_take_ssh_under_another_name() {
    for (host, setting) in [("altssh.gitlab.localhost", ""), ("git.localhost", "ssh_host: git.localhost")] {
        let (project, forge) = morning_at(Service::GitLab);
        forge.log_glab_in(&project, "gitlab.localhost", setting);
        fork(&project, &forge, &format!("ssh://git@{host}:443/"));
        project.autoloop(&["pr", "--yes"]).exits(0).says("Opened");
        project.autoloop(&["pr", "--rework", "http://gitlab.localhost/shop/till/-/merge_requests/1/diffs"]).exits(0);
        assert_eq!(ends(&forge), ["me/till into shop/till main"]);
    }
}

#[test]
#[ignore = "needs gh and glab"]
fn a_stack_from_a_fork_is_all_in_the_original() {
    for (service, host) in [(Service::GitHub, "github"), (Service::GitLab, "gitlab")] {
        let (project, forge) = morning_at(service);
        fork(&project, &forge, &format!("git@{host}.localhost:"));
        // As `gh repo clone` leaves it.
        project.sh("git branch -qu upstream/main; git remote set-url --push upstream no-pushing");
        project.autoloop(&["pr", "c", "d", "--each", "--yes", "--onto", "night"]).exits(0);
        project.autoloop(&["pr", "c", "d", "--yes"]).exits(0).never_says("Pushed").never_says("Updated");
        assert_eq!(ends(&forge), ["me/till into shop/till main"; 2]);
        assert!(forge.pulls()[1].body.contains("builds on the pull request of night-c"));
        assert_eq!(work_on(&project, "origin/night-d"), "c d / c d");
    }
}

#[test]
#[ignore = "needs gh"]
fn the_users_choice_of_a_repository_holds() {
    let (project, forge) = morning_at(Service::GitHub);
    let send = |more: &[&str]| project.autoloop(&[&["pr", "a", "--yes", "--onto"], more].concat());
    forge.set_remote(&project, "origin", "git@github.localhost:me/till.git", "fork.git");
    send(&["alone"]).exits(0).says("to propose it to shop/till, add that");
    project.sh("git config remote.origin.gh-resolved shop/till");
    send(&["lost"]).exits(1).says("belongs in github.localhost/shop/till, and no remote has that");

    fork(&project, &forge, "git@github.localhost:");
    project.sh("git config remote.origin.gh-resolved base");
    send(&["default"]).exits(0).never_says("warning");
    project.sh("git config --unset remote.origin.gh-resolved");
    send(&["named", "--base", "origin/main"]).exits(0);
    assert_eq!(ends(&forge), ["me/till into me/till main"; 3]);

    forge.repository().remarks = vec![Remark::of_maintainer("a.txt", "Round up")];
    project.autoloop(&["pr", "--rework", "http://github.localhost/shop/till/pull/3"]).exits(1).says("found nothing");
    project.autoloop(&["pr", "--rework", "3"]).exits(0);
    project.autoloop(&["run", "--yes"]).exits(0);
    project.autoloop(&["pr", "--yes"]).exits(0).says("Updated http://github.localhost/me/till/pull/3");
}

#[test]
#[ignore = "needs gh"]
fn work_on_a_copy_or_on_another_host_never_goes_to_the_original() {
    let (project, forge) = morning_at(Service::GitHub);
    fork(&project, &forge, "git@github.localhost:");
    forge.set_remote(&project, "origin", "git@elsewhere.localhost:us/till.git", "fork.git");
    project.autoloop(&["pr", "--yes"]).exits(0).says("No pull request was opened");
    forge.set_remote(&project, "origin", "git@github.localhost:us/till.git", "fork.git");
    project.autoloop(&["pr", "--yes"]).exits(0).says("us/till is no fork");
    assert_eq!(ends(&forge), ["us/till into us/till main"]);
}

#[test]
#[ignore = "needs gh"]
fn a_request_that_is_open_within_a_fork_stays_there() {
    let (project, forge) = morning_at(Service::GitHub);
    fork(&project, &forge, "git@github.localhost:");
    project.sh("git config remote.origin.gh-resolved base");
    project.autoloop(&["pr", "a", "--yes"]).exits(0);
    project.sh("git config --unset remote.origin.gh-resolved");
    project.autoloop(&["pr", "--yes"]).exits(0).says("Updated");
    assert_eq!(ends(&forge), ["me/till into me/till main"]);
}
