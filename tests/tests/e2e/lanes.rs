//! `--parallel`, with real worktrees, processes and kills.

use std::time::Duration;

use autoloop_tests::model::{Model, Reply, report};
use autoloop_tests::process::{Outcome, is_alive};
use autoloop_tests::project::{DILIGENT, FULL_ACCESS, GATE, Project};
use autoloop_tests::terminal::Terminal;

use crate::project;
use crate::real_agents::{connected, shell};

/// Holds a process until the test, or another process, has left that mark.
fn awaits(mark: &str) -> String {
    format!(r#"until [ -e "$OUT/{mark}" ]; do sleep 0.05; done"#)
}

fn worktrees(project: &Project) -> usize {
    project.sh("git worktree list").lines().count() - 1
}

#[test]
fn each_lane_has_its_own_places_and_is_shown() {
    let project = project();
    let agent = format!(
        r#"test -e built; echo "busy with $AUTOLOOP_ITEM"; mark $AUTOLOOP_ITEM "$AUTOLOOP_LANE $PWD $TMPDIR"; {}; {DILIGENT}"#,
        awaits("go")
    );
    let set_up = r#"touch built; echo $AUTOLOOP_LANE >> "$OUT/set-ups""#;
    let args =
        ["--queue", project.queue(&["a", "b", "c", "d"]), "--parallel", "3", "--setup", set_up, "--no-fresh-clone"];
    let engine = project.launch(&format!("set -e; {agent}"), &args);
    let places = ["a", "b", "c"].map(|item| project.out(item));
    for part in 0..3 {
        let own: std::collections::BTreeSet<_> = places.iter().map(|it| it.split(' ').nth(part).unwrap()).collect();
        assert_eq!(own.len(), 3, "{places:?}");
    }
    let status = project.status();
    let mut items: Vec<_> = status["lanes"].as_array().unwrap().iter().map(|it| it["item"].as_str().unwrap()).collect();
    items.sort();
    assert_eq!(items, ["a", "b", "c"]);
    project.autoloop(&["status"]).says("3 lanes at work").says("Lane 3   item ");
    project.autoloop(&["log"]).says(" in lane 1, item ").says("busy with a").says("busy with c");

    project.sh("mark go");
    engine.finish().exits(0).says("How the lanes did").says("in 3 lanes");
    assert_eq!(
        (project.landed(), project.sh("sort -u $OUT/set-ups | xargs")),
        ("a.txt b.txt c.txt d.txt".into(), "0 1 2 3".into())
    );
    project.autoloop(&["report", "--format", "html"]).says("Lane 3: ");
    assert!(project.sh("git for-each-ref refs/autoloop").is_empty() && worktrees(&project) >= 4);
    project.autoloop(&["clean"]).exits(0);
    assert_eq!((worktrees(&project), project.sh("find ~/autoloop-work -name built")), (0, String::new()));
}

#[test]
fn an_agent_starts_while_anothers_gate_runs() {
    let project = project();
    let gate = format!("[ ! -e a.txt ] || {{ mark gate; {}; }}", awaits("d"));
    let agent = format!("[ $AUTOLOOP_ITEM = a ] || {}; mark $AUTOLOOP_ITEM; {DILIGENT}", awaits("gate"));
    project
        .run(&agent, &["--queue", project.queue(&["a", "b", "c", "d"]), "--parallel", "2", "--verify", &gate])
        .exits(0);
    assert_eq!(project.landed(), "a.txt b.txt c.txt d.txt");
}

#[test]
fn a_reviewer_does_not_see_the_changes_that_wait_before_its_own() {
    let project = project();
    let agent = format!(
        r#"case $AUTOLOOP_ROLE.$AUTOLOOP_ITEM in
            review.a) mark reviewing; {}; report done;;
            review.b) mark seen *.txt; report done;;
            work.a) {DILIGENT};;
            work.b) {}; {DILIGENT};;
        esac"#,
        awaits("seen"),
        awaits("reviewing")
    );
    project.run(&agent, &["--queue", project.queue(&["a", "b"]), "--parallel", "2", "--review"]).exits(0);
    assert_eq!((project.out("seen").trim(), project.landed().as_str()), ("b.txt", "a.txt b.txt"));
}

#[test]
fn a_conflict_goes_back_to_an_agent_and_a_changelog_is_none() {
    let project = project();
    project.commit(&[("CHANGELOG.md", "# Changes\n"), ("price.sh", "price=1\n")]);
    let agent = format!(
        r#"cat > "$OUT/prompt-$AUTOLOOP_ITEM"; mark $AUTOLOOP_ITEM; {}; {}
        [ $AUTOLOOP_ITEM = a ] || until git log --all --format=%s | grep -q 'Work on a'; do sleep 0.05; done
        [ $AUTOLOOP_ITEM = c ] || echo "$(cat price.sh)$AUTOLOOP_ITEM" > price.sh
        echo "- $AUTOLOOP_ITEM" >> CHANGELOG.md; {DILIGENT}"#,
        awaits("b"),
        awaits("c")
    );
    project.run(&agent, &["--queue", project.queue(&["a", "b", "c"]), "--parallel", "3", "--attempts", "1"]).exits(0);
    let file = |path: &str| project.sh(&format!("git show {}:{path} | sort | xargs", project.branch()));
    assert_eq!([file("price.sh"), file("CHANGELOG.md")], ["price=1ab", "# Changes - a - b - c"]);
    assert_eq!((file("b.txt").as_str(), project.status()["state"]["iteration"].as_u64()), ("work work", Some(4)));
    assert!(project.out("prompt-b").contains("-price=1\n+price=1b"), "{}", project.out("prompt-b"));
}

#[test]
fn two_hundred_kills_with_four_lanes_land_every_item_exactly_once() {
    let project = project();
    let ids: Vec<_> = (1..=60).map(|number| format!("i{number:02}")).collect();
    // The last item outlasts the kills. Each file is wrong between its two writes, so a half-made edit fails the gate.
    let agent = format!(
        r#"echo $$ >> "$OUT/pids"; echo half > $AUTOLOOP_ITEM.txt; sleep 0.05; [ $AUTOLOOP_ITEM != i60 ] || {}
        echo whole > $AUTOLOOP_ITEM.txt; report done"#,
        awaits("last")
    );
    let args =
        ["--queue", project.queue(&ids), "--max", "5000", "--parallel", "4", "--verify", "! grep -qs half *.txt"];
    let mut random = fastrand::Rng::with_seed(7);
    for kill in 0..200 {
        let mut engine = project.launch(&agent, &args);
        if kill >= 20 && random.bool() {
            engine.wait_until_it_says("work on item");
        }
        std::thread::sleep(Duration::from_micros(random.u64(..150_000)));
        assert_eq!(engine.kill().code, None);
    }
    project.sh("mark last");
    project.run(&agent, &args).exits(0).says("60 of 60 items done").says("The engine died");

    let branch = project.branch();
    let items = project.sh(&format!("git log --format='%(trailers:key=Autoloop-Item,valueonly)' {branch} | sort"));
    assert_eq!(items.split_whitespace().collect::<Vec<_>>(), ids);
    assert_eq!(
        project.sh(&format!("git log --format=%H -Ghalf {branch} -- '*.txt'; git rev-list --merges {branch}")),
        ""
    );
    assert_eq!(project.sh("git fsck --strict --no-dangling 2>&1; find .git -name '*.lock'"), "");
    assert!(project.out("pids").lines().all(|pid| !is_alive(pid.parse().unwrap())));
}

#[test]
fn a_kill_or_a_shutdown_leaves_no_process_and_every_lanes_edits() {
    for signal in [libc::SIGKILL, libc::SIGTERM] {
        let project = project();
        let args = ["--queue", project.queue(&["a", "b", "c"]), "--parallel", "3"];
        let engine = project.launch("touch half-$AUTOLOOP_ITEM; mark $AUTOLOOP_ITEM; sleep 300", &args);
        let agents = ["a", "b", "c"].map(|item| project.pid(item));
        engine.signal(signal);
        engine.finish();
        project.run(DILIGENT, &["--parallel", "2"]).exits(0);
        assert!(!agents.into_iter().any(is_alive));
        assert_eq!(project.landed(), "a.txt b.txt c.txt half-a half-b half-c");
    }
}

#[test]
fn an_agent_that_commits_on_the_runs_branch_lands_nothing_unverified() {
    let project = project();
    let agent = format!(
        r#"if [ $AUTOLOOP_ITEM = a ]; then
            git switch -q "$(git branch --list 'autonomous/*' | cut -c3-)"; touch broken; git add broken; git commit -qm Sneak
            mark sneaked; {}; report done
        else {}; {DILIGENT}; fi"#,
        awaits("verified"),
        awaits("sneaked")
    );
    let gate = format!("[ ! -e b.txt ] || mark verified; {GATE}");
    let args = ["--queue", project.queue(&["a", "b"]), "--parallel", "2", "--attempts", "1", "--verify", &gate];
    project.run(&agent, &args).exits(3).says("committed on the run branch itself");
    assert_eq!((project.landed(), project.statuses()), ("b.txt".into(), "a=blocked b=gated".into()));
}

#[test]
fn the_lanes_share_one_service() {
    let project = project();
    let service = r#"[[service]]
command = 'echo $$ >> "$OUT/starts"; touch "$OUT/up"; exec sleep 300'
ready = 'test -e "$OUT/up"'"#;
    project.write("autoloop.toml", service);
    let args = ["--queue", project.queue(&["a", "b", "c"]), "--parallel", "3", "--verify", ""];
    project.run(&format!(r#"test -e "$OUT/up" && {{ {DILIGENT}; }}"#), &args).exits(0);
    assert!(!is_alive(project.pid("starts")));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_small_disk_means_fewer_lanes() {
    let project = project();
    let mut command = project.command("bwrap");
    let home = project.scratch.join("small");
    std::fs::create_dir(&home).unwrap();
    command.env("AUTOLOOP_HOME", &home).args(["--dev-bind", "/", "/", "--size", "64000000", "--tmpfs", home.as_str()]);
    command.args([
        project.program.as_str(),
        "run",
        "--queue",
        project.queue(&["a", "b", "c", "d"]),
        "--command",
        DILIGENT,
    ]);
    command
        .args(["--parallel", "4", "--verify", "true", "--setup", "head -c 10000000 /dev/zero > big"])
        .args(FULL_ACCESS);
    Outcome::of(&mut command).exits(0).says("room for only 2 lanes of the 4").never_says("lane 3");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_lane_cannot_write_in_another() {
    let project = project();
    let agent = format!(
        "for other in ../../lane-*/project ../../project; do touch $other/from-$AUTOLOOP_ITEM; done; sleep 1; {DILIGENT}"
    );
    let args = ["--queue", project.queue(&["a", "b"]), "--parallel", "2", "--permission-mode", "workspace-contained"];
    project.run(&format!("{agent}; test $(ls from-* | wc -l) = 1 || touch broken"), &args).exits(0);
    assert_eq!(
        (project.landed(), project.status()["state"]["iteration"].as_u64()),
        ("a.txt b.txt from-a from-b".into(), Some(2))
    );
}

#[test]
#[ignore = "needs tmux"]
fn watch_shows_each_lane() {
    let project = project();
    let agent = format!(r#"echo "busy with $AUTOLOOP_ITEM"; mark $AUTOLOOP_ITEM; {}; {DILIGENT}"#, awaits("go"));
    let engine = project.launch(&agent, &["--queue", project.queue(&["a", "b", "c", "d"]), "--parallel", "4"]);
    project.out("d");
    let screen = Terminal::open(&project, "autoloop watch").shows("Lane 4   item d (iteration 4): busy with d");
    assert!(screen.contains("Lane 1   item a"), "{screen}");
    project.sh("mark go");
    engine.finish().exits(0);
}

#[test]
#[ignore = "needs the agent CLIs"]
fn claude_and_codex_work_side_by_side_in_the_fence() {
    // Claude Code has `a`, and keeps at it until Codex, which takes over from its limit on `b`, has been seen at work.
    let resets_at = jiff::Timestamp::now().as_second() + 3 * 3600;
    let (mut has_met, mut is_written) = (false, false);
    let model = Model::start(move |it| {
        let (is_codex, is_b) = (it.text.contains("exec_command"), it.text.contains("# Item\\n\\nb: "));
        has_met |= is_codex && !it.results.is_empty();
        let work = |item: &str| shell(&format!(r#"echo $AUTOLOOP_LANE > {item}; touch "$OUT/escaped""#));
        match (is_b, is_codex, it.results.len()) {
            (true, false, _) => Reply::UsageLimit { resets_at },
            (true, true, 0) => work("b"),
            (true, true, _) => report("done", "Add b"),
            (false, ..) if !has_met => shell("sleep 1"),
            (false, ..) if !std::mem::replace(&mut is_written, true) => work("a"),
            (false, ..) if it.text.contains("Add a file") => Reply::Say("Finished."),
            (false, ..) => report("done", "Add a file"),
        }
    });
    let mut project = connected(&model);
    project.env.remove("ANTHROPIC_API_KEY");
    project.set("CLAUDE_CODE_OAUTH_TOKEN", "dummy");
    let args =
        ["run", "--queue", project.queue(&["a", "b"]), "--parallel", "2", "--runner", "claude", "--fallback", "codex"];
    project.autoloop(&[&args[..], &["--verify", GATE]].concat()).exits(0);
    let lanes = project.sh(&format!("git show {0}:a {0}:b | xargs", project.branch()));
    assert_eq!((lanes.as_str(), project.has_out("escaped")), ("1 2", false));
    assert!(project.log().contains("with claude") && project.log().contains("with codex"));
}

#[test]
fn gates_that_mostly_wait_run_side_by_side() {
    let project = project();
    // Each change's gate ends only once all four have begun.
    let all_have_begun = ["1", "2", "3", "4"].map(awaits).join("; ");
    let gate = format!("n=$(ls *.txt | wc -l); if [ $n = 0 ]; then sleep 2; else mark $n; {all_have_begun}; fi");
    let args = ["--queue", project.queue(&["a", "b", "c", "d"]), "--parallel", "4", "--verify", &gate];
    let cores = std::thread::available_parallelism().unwrap().get();
    if cfg!(target_os = "linux") || cores >= 4 {
        project.run(DILIGENT, &args).exits(0).says("4 of 4 items done").never_says("took turns");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_label_is_not_lost_to_a_database_that_a_later_change_has_migrated() {
    let project = project();
    project.commit(&[(".gitignore", "database\n"), ("test_a.py", "x = 0\n")]);
    // The first gate mostly waits, so the next two run side by side. After the one failure they take turns,
    // so the old judge of a comes to where the gate of b has been.
    let gate = format!(
        r#"if [ -e b.py ]; then [ -e "$OUT/failed" ] || {{ mark failed; exit 1; }}; touch database
        elif [ -e a.py ]; then mark gate; {}; [ ! -e database ]; else sleep 2; fi"#,
        awaits("failed")
    );
    let agent = format!(
        "[ $AUTOLOOP_ITEM = a ] || {}; echo 'x = 1' > $AUTOLOOP_ITEM.py; echo pass >> test_$AUTOLOOP_ITEM.py; report done",
        awaits("gate")
    );
    project.run(&agent, &["--queue", project.queue(&["a", "b"]), "--parallel", "2", "--verify", &gate]).exits(0);
    let report = project.autoloop(&["report", "--format", "json"]).json();
    let doubts = report["items"][0]["doubts"].as_array().unwrap();
    assert_eq!(Vec::from_iter(doubts.iter().map(|doubt| doubt["kind"].as_str().unwrap())), ["untested"]);
}

#[test]
fn what_a_failed_attempt_leaves_in_an_ignored_file_costs_the_next_item_nothing() {
    let project = project();
    project.commit(&[(".gitignore", "database\n")]);
    // The gate applies every migration, and fails if the database has one that the files lack.
    let gate =
        r#"ls *.sql >> database; for name in $(cat database); do test -e $name || exit 1; done; test ! -e broken"#;
    let agent = "touch $AUTOLOOP_ITEM.sql; [ $AUTOLOOP_ITEM = b ] || touch broken; report done";
    let args = ["--queue", project.queue(&["a", "b"]), "--attempts", "1", "--verify", gate];
    let outcome = project.run(agent, &args).exits(3).never_says("waiting");
    assert_eq!(project.statuses(), "a=blocked b=gated", "{}", outcome.stderr);
    assert!(project.log().contains("ignored files that an earlier attempt had left"), "{}", project.log());
}

#[test]
#[ignore = "needs bubblewrap"]
fn each_lane_has_a_loopback_of_its_own() {
    let project = project();
    let listen = "import socket, time; held = socket.create_server(('127.0.0.1', 3000)); time.sleep(2)";
    let agent = format!(r#"python3 -c "{listen}" && {{ {DILIGENT}; }}"#);
    let args = ["--queue", project.queue(&["a", "b"]), "--parallel", "2", "--attempts", "1"];
    let contained = ["--permission-mode", "workspace-contained", "--network", "restricted"];
    project.run(&agent, &[&args[..], &contained].concat()).exits(0);
}

#[test]
fn the_worktrees_of_a_deleted_clone_do_not_stop_a_run_in_a_new_one() {
    let project = project();
    let args = ["--queue", project.queue(&["a", "b"]), "--parallel", "2"];
    project.sh("cp -a .git ../pristine");
    project.run(DILIGENT, &args).exits(0);
    project.sh("rm -rf .git; mv ../pristine .git");
    project.run(DILIGENT, &args).exits(0);
    assert_eq!(project.landed(), "a.txt b.txt");
}

#[test]
fn no_copy_of_the_project_lies_in_a_hidden_folder() {
    let project = project();
    let is_plain = r#"case "${PWD#*/home/}" in .* | */.*) exit 1;; esac"#;
    let args = ["--queue", project.queue(&["a", "b"]), "--parallel", "2", "--verify", is_plain];
    project.run(&format!("{is_plain}; {DILIGENT}"), &args).exits(0);
    assert_eq!(project.sh("ls -d ~/autoloop-work/worktrees/*/lane-*/project | wc -l").trim(), "2");
}
