//! A released binary is killed in the middle of an iteration, and this one carries its run on. `.ci/upgrade` runs these.

use autoloop_tests::project::{DILIGENT, Project};

use crate::events::{kinds, stored};
use crate::formats::assert_released_schema_accepts;
use crate::{PROGRAM, project};

const ITEMS: [&str; 5] = ["a", "b", "c", "d", "e"];

/// `a` lands. Then the gate hangs on `b` if `hangs_in_gate`, and every other session hangs half way.
fn killed(lanes: usize, hangs_in_gate: bool) -> Option<Project> {
    let mut project = project();
    project.program = std::env::var("RELEASED").expect("RELEASED names the binary").into();
    let has_lanes = project.autoloop(&["run", "--help"]).stdout.contains("--parallel");
    if lanes > 1 && !has_lanes {
        println!("This release has no lanes.");
        return None;
    }
    let finishing = if hangs_in_gate { "a|b" } else { "a" };
    let agent = format!(
        r#"echo $AUTOLOOP_ITEM >> "$OUT/calls"
        [ -e "$OUT/new" ] || case $AUTOLOOP_ITEM in
            {finishing}) [ $AUTOLOOP_ITEM = a ] || until git log --all --format=%s | grep -q 'Work on a'; do sleep 0.05; done ;;
            *) touch half-$AUTOLOOP_ITEM; mark $AUTOLOOP_ITEM; sleep 300 ;;
        esac; {DILIGENT}"#
    );
    let gate = r#"test -e built && { [ -e "$OUT/new" ] || [ ! -e b.txt ] || { mark b; sleep 300; }; }"#;
    let count = lanes.to_string();
    let mut args = vec!["--queue", project.queue(&ITEMS), "--setup", "touch built", "--verify", gate];
    args.extend(["--parallel", &count].into_iter().filter(|_| lanes > 1));
    let engine = project.launch(&agent, &args);
    ITEMS[1..=lanes].iter().for_each(|item| drop(project.out(item)));
    autoloop_tests::process::wait_for("the first verdict", || project.statuses().starts_with("a=gated"));
    engine.kill();
    project.sh("mark new");
    project.program = PROGRAM.into();
    Some(project)
}

#[test]
#[ignore = "needs a released binary"]
fn its_sessions_and_its_verification_are_carried_on() {
    for (lanes, hangs_in_gate) in [(1, false), (1, true), (3, false), (3, true)] {
        let Some(project) = killed(lanes, hangs_in_gate) else { continue };
        assert_eq!(project.status()["phase"], "interrupted");
        project.autoloop(&["run"]).exits(0).says("5 of 5 items done");

        let (landed, branch) = (project.landed(), project.branch());
        for item in &ITEMS[if hangs_in_gate { 2 } else { 1 }..=lanes] {
            assert!(landed.contains(&format!("half-{item}")), "{landed}");
        }
        let commits =
            project.sh(&format!("git log --format='%(trailers:key=Autoloop-Item,valueonly)' {branch} | sort"));
        assert_eq!(commits.split_whitespace().collect::<Vec<_>>(), ITEMS);
        assert_eq!(project.out("calls").matches('b').count(), if hangs_in_gate { 1 } else { 2 });
        assert_eq!(kinds(&stored(&project, &["a"])), "iteration_finished");
        project.autoloop(&["log", "a"]).says("Changed a.txt");
        assert_released_schema_accepts(&project);
        project.autoloop(&["clean"]).exits(0);
        assert_eq!(project.sh("git fsck --strict --no-dangling 2>&1; git worktree list | wc -l"), "1");
    }
}
