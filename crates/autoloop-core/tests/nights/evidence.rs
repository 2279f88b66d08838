//! What a label rests on, and what takes it away. `e2e/shortcuts.rs` has the ways to cheat for one.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use autoloop_core::memory::Turn;
use autoloop_core::ports::{CommandJob, Commands, LocalStore, Monitor, PortResult, Purpose};
use autoloop_core::state::Measurement;

use crate::shop::{self, CODE, discount, shop};

#[test]
fn proven_names_the_test_and_the_lines_that_no_test_holds() {
    let turn = discount().write("src/discount.py", "RATE = 19  # or 7\ndef discount():\n    return 1800\n");
    let night = shop(&["a"]).turns([turn]).run();
    assert_eq!((night.statuses(), night.doubts()), ("a=proven".into(), "a:".into()));
    let item = &night.report().items[0];
    insta::assert_snapshot!([item.facts.join("\n"), item.mutants.join("\n")].join("\n"), @r"
    The test `discount` fails when src/discount.py:3 is made wrong.
    Read src/discount.py:1, where no test notices a wrong version.
    A test fails when, at src/discount.py:3, `return 1800` becomes `return 1801`.
    No test fails when, at src/discount.py:1, `RATE = 19 # or 7` becomes `RATE = 20 # or 7`.
    ");
}

/// Changes the shop's own function, and adds a test that needs that.
fn fix() -> Turn {
    Turn::done("Fix").write("src/shop.py", &format!("{CODE}    round()\n")).write("tests/fix", "shop: round()\n")
}

#[test]
fn a_traced_fix_is_proven_in_five_runs_and_gets_no_mutant() {
    let mut night = shop(&["a"]).turns([fix()]);
    night.state.settings.fresh_clone = Some(false);
    let (mut engine, purposes) = (night.start(), Rc::new(RefCell::new(Vec::new())));
    let seen = purposes.clone();
    night.world.shell(move |job, files| {
        seen.borrow_mut().push(job.purpose);
        files.extend(job.traced.as_ref().map(|_| ("lcov.info".into(), "SF:src/shop.py\nDA:2,1\nDA:3,1".into())));
        shop::run(job, files)
    });
    engine.run().unwrap();
    assert_eq!(*purposes.borrow(), [Purpose::Gate, Purpose::OldGate, Purpose::Control, Purpose::Proof, Purpose::Proof]);
    assert_eq!(night.carry_on().statuses(), "a=proven");
}

#[test]
fn a_test_that_fails_once_by_chance_neither_proves_a_change_nor_puts_it_in_doubt() {
    for purpose in [Purpose::Proof, Purpose::Mutant, Purpose::OldGate] {
        let night = shop(&["a"]).turns([fix().write("tests/fix", "again: return 750\n").write("src/b.py", "B = 5\n")]);
        let mut chance = Some(purpose);
        night.world.shell(move |job, files| match chance.take_if(|it| *it == job.purpose) {
            Some(_) => (1, "=== RUN   total\n--- FAIL: total (0.00s)\n".into()),
            None => shop::run(job, files),
        });
        assert_eq!(night.run().doubts(), "a:untested", "{purpose}");
    }
}

#[test]
fn a_fix_loses_its_label_when_later_work_guts_its_test_or_rewrites_it() {
    let gutted = Turn::done("Tidy").write("tests/fix", "shop: return 750\n");
    let rewritten =
        gutted.clone().write("src/shop.py", &format!("{CODE}    floor()\n")).write("tests/fix", "shop: floor()\n");
    for (turn, status) in [(gutted, "a=gated"), (rewritten, "a=gated"), (discount(), "a=proven")] {
        assert!(shop(&["a", "b"]).turns([fix(), turn]).run().statuses().starts_with(status));
    }
}

#[test]
fn a_test_in_a_later_step_holds_the_code_of_an_earlier_one() {
    let code =
        Turn::reporting(r#"{"outcome":"progress"}"#).write("src/discount.py", "def discount():\n    return 1800\n");
    assert_eq!(shop(&["a"]).turns([code, discount()]).run().statuses(), "a=proven");
}

#[test]
fn no_command_runs_twice_on_one_tree_even_across_engines() {
    let second = Turn::done("More").write("src/b.py", "B = 5\n").write("tests/shop", "total: return 750\nb: B = 5\n");
    let mut night = shop(&["a", "b"]).turns([discount(), second]);
    night.state.settings.fresh_clone = Some(false);
    let runs = night.watch();
    night.start().step().unwrap();
    assert_eq!(night.carry_on().statuses(), "a=proven b=proven");
    let runs = runs.borrow();
    assert_eq!(runs.iter().filter(|(purpose, _)| *purpose == Purpose::Gate).count(), 3);
    // The control and a catch are run again on purpose.
    let runs: Vec<_> = runs
        .iter()
        .filter(|(purpose, _)| !matches!(purpose, Purpose::Control | Purpose::Mutant | Purpose::Proof))
        .collect();
    assert!(runs.iter().enumerate().all(|(at, (_, files))| runs[..at].iter().all(|(_, other)| other != files)));
}

#[test]
fn no_mutant_is_kept_or_lands_whenever_the_engine_dies() {
    let whole = shop(&["a"]).agent(|_| discount()).run();
    for (instant, loses_journal) in (0..whole.world.instants()).flat_map(|at| [(at, false), (at, true)]) {
        let mut night = shop(&["a"]).agent(|_| discount());
        let mut engine = night.start();
        night.world.crash_at(night.world.instants() + instant);
        engine.run().ok();
        night.world.crash_at(u64::MAX);
        if loses_journal {
            (0..2).for_each(|_| night.world.write_journal("torn").unwrap());
        }
        let night = night.carry_on();
        let revisions = night.world.history().into_iter().chain(night.world.kept().into_values());
        let versions: Vec<_> = revisions.filter_map(|mut it| it.files.remove("src/discount.py")).collect();
        assert!(
            !versions.is_empty() && versions.iter().all(|code| code.ends_with("return 1800\n")),
            "{instant}: {versions:?}"
        );
    }
}

#[test]
fn later_work_that_undoes_the_change_or_guts_its_test_takes_the_label_away() {
    let undone = Turn::done("Undo")
        .write("src/discount.py", "def discount():\n    pass\n")
        .write("tests/discount", "discount: pass\n");
    let gutted = Turn::done("Tidy").write("tests/discount", "discount: def discount():\n");
    for (turn, doubts) in [(undone, "a:untested b:judge_changed"), (gutted, "a:untested b:")] {
        let night = shop(&["a", "b"]).turns([discount(), turn]).run();
        assert!(night.statuses().starts_with("a=gated") && night.doubts().starts_with(doubts), "{}", night.doubts());
    }
}

#[test]
fn a_reopened_item_is_measured_anew() {
    let untested = Turn::done("Add more").write("src/more.py", "MORE = 3\n");
    let night = shop(&["a"]).turns([discount(), untested]).run();
    assert_eq!(night.statuses(), "a=proven");
    assert_eq!(night.answer("a", "add more").statuses(), "a=gated");
}

#[test]
fn a_check_counts_only_if_it_failed_before_and_passes_at_the_end() {
    let (add, undo) = (Turn::done("Add").write("src/a", "wanted"), Turn::done("Undo").write("src/a", "other"));
    let cases = [
        ("wanted", vec![add.clone(), discount()], "a=checked", "a: "),
        ("wanted", vec![add, undo], "a=gated", "a:check_failed "),
        ("return 750", vec![Turn::done("Nothing"), discount()], "a=claimed", "a:claimed,check_passed_before "),
    ];
    for (check, turns, status, doubts) in cases {
        let mut night = shop(&["a", "b"]).turns(turns);
        night.state.queue[0].check = Some(check.into());
        let night = night.run();
        assert!(night.statuses().starts_with(status) && night.doubts().starts_with(doubts), "{}", night.doubts());
    }
}

#[test]
fn the_evidence_is_tried_again_after_a_persons_last_commit() {
    for (theirs, status) in [("wanted\nand more", "a=checked"), ("other", "a=gated")] {
        let mut night = shop(&["a"]).turns([Turn::done("Add").write("src/a", "wanted")]);
        night.state.queue[0].check = Some("wanted".into());
        let mut engine = night.start();
        engine.step().unwrap();
        night.world.commit_file("src/a", theirs);
        drop(engine);
        let night = night.carry_on();
        assert_eq!(night.statuses(), status);
        assert!(!night.report().to_text().contains("tried again"), "{}", night.report().to_text());
    }
}

#[test]
fn one_item_cannot_rewrite_the_check_of_another() {
    let mut night = shop(&["a", "b"]).turns([Turn::done("Help b").write("ready.sh", "")]);
    night.world.commit_file("ready.sh", "exit 1");
    night.state.queue[1].check = Some("sh ready.sh".into());
    assert!(night.run().prompt(1).contains("ready.sh is protected"));
}

#[test]
fn the_checkup_names_a_check_that_passes_already_or_cannot_run() {
    let mut night = shop(&["a", "b", "c"]);
    (0..3)
        .zip(["true", "nosuchtool", "false"])
        .for_each(|(at, check)| night.state.queue[at].check = Some(check.into()));
    night.world.shell(|job, _| match job.command.as_str() {
        "nosuchtool" => (127, "sh: 1: nosuchtool: not found".into()),
        command => (i32::from(command == "false"), String::new()),
    });
    let findings = night.world.engine().checkup(&night.state, &night.world.parent()).unwrap();
    let found: Vec<_> = findings.iter().filter(|it| it.topic == "check").map(|it| it.message.as_str()).collect();
    assert!(
        matches!(found[..], [a, b] if a.contains("passes before any work") && b.contains("cannot run")),
        "{found:?}"
    );
}

#[test]
fn a_tree_that_the_item_has_had_is_a_strike() {
    let step = || Turn::reporting(r#"{"outcome":"progress"}"#);
    let night = shop(&["a"])
        .agent(move |job| if job.iteration == 1 { step().write("x", "") } else { step().delete("x") })
        .run();
    assert_eq!((night.statuses().as_str(), night.state.queue[0].commits().len()), ("a=blocked", 1));
}

#[test]
fn the_next_attempt_is_shown_what_failed_and_a_build_error_is_not_run_again() {
    let passing: String = (0..200).map(|nth| format!("t{nth}: def total():\n")).collect();
    let breaks = Turn::done("Break").write("src/shop.py", &CODE.replace("750", "0")).write("tests/z", &passing);
    let prompt = shop(&["a"]).turns([breaks]).run().prompt(1);
    assert!(prompt.contains("Failing tests: total") && prompt.contains("wanted return 750"), "{prompt}");
    assert!(prompt.matches("PASS").count() < 3, "{prompt}");

    let night =
        shop(&["a"]).turns([Turn::done("Break").write("src/x", "syntax error"), Turn::done("Mend").delete("src/x")]);
    let runs = night.watch();
    let prompt = night.run().prompt(1);
    assert!(prompt.contains("error[E0001]") && prompt.matches("noise").count() < 3, "{prompt}");
    assert_eq!(runs.borrow().iter().filter(|(_, files)| files.contains_key("src/x")).count(), 1);
}

#[test]
fn what_a_reviewer_distrusts_is_under_distrust() {
    let review = Turn::reporting(r#"{"outcome":"done","summary":"Fine","distrust":["Rounding"]}"#);
    let mut night = shop(&["a"]).turns([discount(), review]);
    night.state.settings.review = Some(true);
    let report = night.run().report();
    assert_eq!(report.distrust, ["a: The reviewer says: Rounding"]);
    assert!(report.proven[0].review.as_ref().unwrap().ends_with("Fine"));
}

#[test]
fn mutants_that_hang_or_do_not_build_show_nothing_and_end_with_their_time() {
    struct Hanging(autoloop_core::memory::World);
    impl Commands for Hanging {
        fn run(&mut self, job: &CommandJob, monitor: &mut dyn Monitor) -> PortResult<Option<Measurement>> {
            let hung = Measurement::new(&job.command, None, job.timeout, "");
            Ok(Commands::run(&mut self.0, job, monitor)?
                .map(|run| if job.purpose == Purpose::Mutant { hung } else { run }))
        }

        fn check_throwaway(&mut self) -> Result<(), String> {
            Ok(())
        }
    }
    for (session, mutants) in [(1, 6), (8, 8)] {
        let code: String = (0..30).map(|nth| format!("A{nth} = {nth}\n")).collect();
        let night =
            shop(&["a"]).turns([Turn::done("Add").write("src/a.py", &code).taking(Duration::from_mins(session))]);
        // One more run is to find out whether the file is loaded.
        let (runs, world) = (night.watch(), night.world.clone());
        let mut engine =
            autoloop_core::Engine::new(world.clone(), world.clone(), Hanging(world.clone()), world.clone());
        engine.start(night.state.clone(), &world.parent()).and_then(|()| engine.run()).unwrap();
        assert_eq!(runs.borrow().iter().filter(|(purpose, _)| *purpose == Purpose::Mutant).count(), mutants + 1);
        let night = night.carry_on();
        assert_eq!(night.doubts(), "a:untested");
        assert!(
            night
                .report()
                .to_text()
                .contains(&format!("{} changed lines that no wrong version was tried for", 30 - mutants))
        );
    }
}

#[test]
fn at_the_end_each_item_gets_its_own_run_of_a_shared_check() {
    let mut night = crate::Night::of(&["a", "b"]);
    night.state.queue.push(autoloop_core::state::Item::new("c", "Undo b"));
    night.state.queue[..2].iter_mut().for_each(|item| item.check = Some("./check".into()));
    let night = night
        .agent(|job| if job.item.as_str() == "c" { crate::diligent(job).delete("b") } else { crate::diligent(job) });
    night.world.shell(|job, files| {
        let is_lacking =
            job.command == "./check" && job.item.as_ref().is_none_or(|id| !files.contains_key(id.as_str()));
        (is_lacking.into(), String::new())
    });
    assert_eq!(night.run().statuses(), "a=checked b=gated c=gated");
}

#[test]
fn a_step_that_was_proven_still_is_after_a_retry_that_changes_nothing() {
    let step = Turn::reporting(r#"{"outcome": "progress", "summary": "Add a discount"}"#)
        .write("src/discount.py", "def discount():\n    return 1800\n")
        .write("tests/discount", "discount: return 1800\n");
    let blocked = Turn::reporting(r#"{"outcome": "blocked", "summary": "Unsure"}"#);
    let night = shop(&["a"]).turns([step, blocked, Turn::done("It is whole")]).run();
    assert_eq!(night.statuses(), "a=blocked");
    night.world.request(autoloop_core::ports::Request::Retry { item: "a".into() });
    night.world.request(autoloop_core::ports::Request::Resume(Box::default()));
    assert_eq!(night.carry_on().statuses(), "a=proven");
}

#[test]
fn a_change_that_no_test_notices_is_reviewed_before_documentation_and_gets_no_all_clear() {
    let turns =
        [Turn::done("Tell").write("README.md", "A shop.\n"), Turn::done("Add").write("src/more.py", "MORE = 3\n")];
    let night = shop(&["docs", "code"]).turns(turns).run();
    assert_eq!(night.statuses(), "docs=gated code=gated");
    let order = autoloop_core::morning::to_review(&night.state, &Default::default());
    assert_eq!(Vec::from_iter(order.iter().map(|item| item.id.as_str())), ["code", "docs"]);
    assert!(
        night.report().to_text().contains("What to distrust\n  Only what is marked as a doubt, in 1 item: code.\n")
    );
}
