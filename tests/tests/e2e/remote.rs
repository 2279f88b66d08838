//! A real bare remote, and several machines.

use autoloop_tests::process::{is_alive, wait_for};
use autoloop_tests::project::{DILIGENT, FULL_ACCESS, Project};

use crate::{PROGRAM, project};

#[test]
fn only_the_run_branch_is_pushed_and_after_every_iteration() {
    let project = project();
    let remote = project.add_remote();
    project.sh(
        "git tag -am Tag v1; git branch other; git config push.followTags true; git config remote.origin.mirror true",
    );
    let agent = format!("mark $AUTOLOOP_ITEM \"$(git -C '{remote}' rev-list --all --count)\"; {DILIGENT}");
    project.run(&agent, &["--queue", project.queue(&["a", "b"])]).exits(0).says("Pushes  to origin");
    assert_eq!((project.out("a"), project.out("b")), ("2".into(), "4".into()));
    let refs = || project.sh("git -C ../remote.git for-each-ref --format='%(refname:short)'");
    let pushed = format!("{}\nmain", project.branch());
    project.run(DILIGENT, &["Private", "--no-push"]).exits(0);
    assert_eq!(refs(), pushed);
}

#[test]
fn a_failed_push_is_a_warning_and_tick_retries_it_after_the_end() {
    let project = project();
    project.add_remote();
    project.sh("mv ../remote.git ../away");
    project.run(DILIGENT, &["Task"]).exits(0).says("The branch is not pushed (unpushed: ");
    project.sh("mv ../away ../remote.git");
    project.autoloop(&["tick"]).exits(0);
    project.autoloop(&["report"]).never_says("not pushed");
    project.sh(&format!("test $(git rev-parse {0}) = $(git -C ../remote.git rev-parse {0})", project.branch()));
}

#[test]
fn a_clone_carries_the_run_on_once_its_commands_are_accepted() {
    let project = project();
    let remote = project.add_remote();
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--max", "1"]).exits(3);
    let (clone, branch) = (Project::clone_of(PROGRAM, &remote), project.branch());
    clone.autoloop(&["run", "--run", &branch, "--max", "5"]).exits(1).says("test ! -e broken").says("--yes");
    clone.autoloop(&["run", "--run", &branch, "--max", "5", "--yes"]).exits(0);
    project.autoloop(&["run", "--max", "5"]).exits(0).never_says("work on item");
    assert_eq!(project.landed(), "a.txt b.txt");
}

#[test]
fn an_engine_that_has_diverged_keeps_its_commits_and_goes_on_from_the_remote() {
    let project = project();
    let remote = project.add_remote();
    let stranger = format!(
        "git clone -q -b \"$(git for-each-ref --format='%(refname:short)' refs/heads/autonomous)\" '{remote}' \"$OUT/c\"
        cd \"$OUT/c\"; touch theirs; git add .; git commit -qm Theirs; git push -q"
    );
    let agent = format!("[ -e \"$OUT/c\" ] || ({stranger}); {DILIGENT}");
    project.run(&agent, &["--queue", project.queue(&["a", "b"])]).exits(3).says("diverged").says("unpushed");
    assert_eq!(
        project.sh("git show $(git for-each-ref --format='%(refname)' 'refs/autoloop/*/diverged'):a.txt"),
        "work"
    );
    project.autoloop(&["run"]).exits(0);
    assert_eq!(project.landed(), "a.txt b.txt theirs");
}

#[test]
fn two_clones_that_race_put_no_item_on_the_remote_twice() {
    let project = project();
    let (remote, ids) = (project.add_remote(), ["a", "b", "c", "d", "e", "f"]);
    let mut hand_over =
        project.with_agent("start", DILIGENT, &["--queue", project.queue(&ids), "--driver", "kubernetes"]);
    autoloop_tests::process::Outcome::of(&mut hand_over).exits(0).says("kind: CronJob");
    let branch = project.branch();
    let clones = [(); 2].map(|()| Project::clone_of(PROGRAM, &remote));
    let engines = clones.each_ref().map(|clone| clone.spawn(&["run", "--run", &branch, "--yes", "--no-resume"]));
    assert!(engines.map(|engine| engine.finish().code).contains(&Some(0)));
    let items = format!("git -C '{remote}' log --reverse --format='%(trailers:key=Autoloop-Item,valueonly)' {branch}");
    assert_eq!(project.sh(&items).split_whitespace().collect::<Vec<_>>(), ids);
}

#[test]
fn the_first_machine_is_told_that_the_run_went_on_elsewhere() {
    let project = project();
    let remote = project.add_remote();
    project.run(DILIGENT, &["--queue", project.queue(&["a", "b"]), "--max", "1"]).exits(3);
    let branch = project.branch();
    Project::clone_of(PROGRAM, &remote).autoloop(&["run", "--run", &branch, "--yes", "--max", "2"]).exits(0);
    project.sh("git fetch -q");
    project.autoloop(&["report"]).says(&format!("git fetch origin {branch}:{branch}"));
    project.sh(&format!("git fetch -q origin {branch}:{branch}"));
    project.autoloop(&["report"]).says("2 of 2 items done").never_says("elsewhere");
}

#[test]
fn a_stalled_push_gives_way_to_a_signal_and_to_a_cancel() {
    for by_signal in [true, false] {
        let project = project();
        project.add_remote();
        project.tool("stall", r#"[ ! -e "$OUT/worked" ] || { mark push $$; exec sleep 600; }"#);
        project.sh("cp ../bin/stall ../remote.git/hooks/pre-receive");
        let engine = project.launch(&format!("mark worked; {DILIGENT}"), &["--queue", project.queue(&["a", "b"])]);
        let push = project.pid("push");
        let canceller = (!by_signal).then(|| project.spawn(&["cancel", "--now"]));
        if by_signal {
            engine.signal(libc::SIGTERM);
        }
        engine.finish().says("The push failed: stopped on request").never_says("timed out");
        canceller.map(|canceller| canceller.finish().exits(0));
        wait_for("the push to be ended", || !is_alive(push));
        assert_eq!(project.landed(), "a.txt");
    }
}

#[test]
fn an_item_that_is_added_during_the_last_push_is_reported_as_open() {
    let project = project();
    project.add_remote();
    let hook = r#"read old new ref; git log -1 --format=%s $new | grep -q 'end the run' || exit 0
        mark pushing; until [ -e "$OUT/added" ]; do sleep 0.02; done"#;
    project.tool("pre-receive", hook);
    project.sh("cp ../bin/pre-receive ../remote.git/hooks/");
    let engine = project.launch(DILIGENT, &["Task"]);
    project.out("pushing");
    project.autoloop(&["add", "Late"]).exits(0);
    project.autoloop(&["report"]).says("Late");
    project.sh("mark added");
    engine.finish().exits(3).says("Late");
    assert_eq!(project.statuses(), "task=gated added-1=open");
}

#[test]
fn an_attempt_that_the_remote_has_overtaken_is_kept_and_its_cost_counts() {
    let mut project = project();
    let remote = project.add_remote();
    let result = r#"{"type":"result","total_cost_usd":0.25,"structured_output":{"outcome":"done"}}"#;
    let claude = format!(r#"[ "$1" = -p ] || exit 0; touch $AUTOLOOP_ITEM; echo '{result}'"#);
    let gate = r#"[ ! -e a ] || [ -e "$OUT/gate" ] || { mark gate; sleep 300; }"#;
    project.set("IS_SANDBOX", 1);
    project.tool("claude", &claude);
    let run = ["run", "--queue", project.queue(&["a", "b"]), "--runner", "claude", "--verify", gate, "--no-review"];
    let engine = project.spawn(&[&run[..], &FULL_ACCESS].concat());
    project.out("gate");
    engine.kill();

    let mut clone = Project::clone_of(PROGRAM, &remote);
    clone.set("IS_SANDBOX", 1);
    clone.tool("claude", &claude);
    clone.sh("mark gate");
    clone.autoloop(&["run", "--run", &project.branch(), "--max", "1", "--yes"]).exits(3);
    project.autoloop(&["run", "--max", "5"]).exits(0).says("went on without an attempt at a");
    assert_eq!(project.status()["state"]["record"]["spend"]["usd"], 0.75);
}
