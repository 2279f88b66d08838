//! Several agents at once: who starts when, conflicts, and deaths.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use autoloop_core::memory::{Call, Turn};
use autoloop_core::ports::{AgentEnd, AgentJob, Outage, PortError, Purpose};
use autoloop_core::state::Item;

use crate::{Night, diligent, done, minutes};

fn slow(job: &AgentJob) -> Turn {
    diligent(job).taking(minutes(10))
}

#[test]
fn ready_items_go_to_free_lanes_in_order() {
    let (mut night, starts) = Night::of(&["a", "b", "c", "d", "e"]).lanes(3).timed(slow);
    night.state.queue[1].depends_on = vec!["a".into()];
    let night = night.run();
    assert_eq!((starts().as_str(), night.files().as_str()), ("a@0 c@0 d@0 e@10 b@10", "a b c d e"));
    assert!(night.prompt(1).contains("your number, 2, which is also in AUTOLOOP_LANE"));
}

#[test]
fn no_agent_waits_for_a_gate_that_is_not_its_own() {
    let takes = |job: &AgentJob| diligent(job).taking(minutes(if job.item.as_str() == "a" { 1 } else { 10 }));
    let (mut night, starts) = Night::of(&["a", "b", "c", "d", "e"]).lanes(2).timed(takes);
    night.state.settings.fresh_clone = Some(false);
    let world = night.world.clone();
    night.world.shell(move |job, files| {
        world.command_takes(minutes(if job.purpose == Purpose::Gate && !files.is_empty() { 30 } else { 0 }));
        (0, String::new())
    });
    let night = night.run();
    assert_eq!(starts(), "a@0 b@0 c@1 d@10 e@11");
    insta::assert_snapshot!(night.report().lanes.join("\n"));
}

#[test]
fn items_that_name_the_same_file_are_not_started_together() {
    let (mut night, starts) = Night::of(&[]).lanes(3).timed(slow);
    night.state.queue =
        vec![Item::new("a", "Tidy src/lexer.rs"), Item::new("b", "Speed lexer.rs up"), Item::new("c", "Other")];
    night.run();
    assert_eq!(starts(), "a@0 c@0 b@10");
}

#[test]
fn a_conflict_costs_no_attempt_and_after_the_second_the_item_runs_alone() {
    let mut night = Night::of(&["a", "b", "c", "d", "e", "f"]).lanes(2);
    (night.state.settings.attempts, night.state.queue[3].depends_on) = (Some(1), vec!["c".into()]);
    let (night, starts) = night.timed(|job| {
        let (item, turn) = (job.item.as_str(), diligent(job));
        let turn = if "abcd".contains(item) { turn.write("shared", &format!("by {item}\n")) } else { turn };
        turn.taking(minutes(BTreeMap::from([("b", 12), ("c", 1), ("d", 8)]).get(item).copied().unwrap_or(10)))
    });
    let night = night.run();
    assert_eq!(night.statuses(), "a=gated b=gated c=gated d=gated e=gated f=gated");
    insta::assert_snapshot!(starts());
    let again = (0..).map(|nth| night.prompt(nth)).find(|prompt| prompt.contains("edits conflict")).unwrap();
    insta::assert_snapshot!(
        again.split("# Where the item stands").nth(1).unwrap().split("\n# ").next().unwrap().trim()
    );
    assert!(!night.log().contains("Attempt 1"));
}

#[test]
fn green_alone_and_red_together_is_a_clash_and_costs_no_attempt() {
    let mut night = Night::of(&["a", "b"]).lanes(2).agent(|job| match job.item.as_str() {
        "a" => done("a").taking(minutes(1)),
        _ if job.prompt.contains("once it was merged with item a (Add a)") => done("fits").delete("b"),
        _ => done("b").taking(minutes(2)),
    });
    (night.state.settings.attempts, night.state.settings.fix) = (Some(1), Some("format".into()));
    night.world.shell(|job, files| {
        if job.purpose == Purpose::Fix {
            files.entry("b".into()).and_modify(|text| *text = "tidy".into());
        }
        let is_tidy = files.get("b").is_none_or(|text| text == "tidy");
        let clashes = files.contains_key("a") && files.contains_key("b");
        (i32::from(job.purpose == Purpose::Gate && (clashes || !is_tidy)), String::new())
    });
    let night = night.run();
    assert_eq!((night.order().as_str(), night.files().as_str()), ("a b b", "a fits"));
    assert!(night.log().contains("Iteration 2, b: interrupted"));
}

#[test]
fn a_check_or_a_set_up_that_fails_only_together_with_other_work_costs_no_attempt() {
    for step in [Purpose::Check, Purpose::Setup] {
        let mut night = Night::of(&["a", "b"]).lanes(2).agent(|job| match job.item.as_str() {
            "a" => done("a").taking(minutes(1)),
            _ if job.prompt.contains("once it was merged with item a") => done("fits").delete("package.json"),
            _ => done("package.json").taking(minutes(2)),
        });
        (night.state.settings.attempts, night.state.settings.setup) = (Some(1), Some("install".into()));
        night.state.queue[1].check = Some("check".into());
        night.world.shell(move |job, files| {
            let clashes = files.contains_key("a") && files.contains_key("package.json");
            (i32::from(job.purpose == step && clashes), String::new())
        });
        let night = night.run();
        assert_eq!((night.order().as_str(), night.files().as_str()), ("a b b", "a fits"), "{step}");
    }
}

#[test]
fn a_change_that_is_red_alone_too_has_failed() {
    let mut night = Night::of(&["a", "b"]).lanes(2).agent(|job| slow(job).taking(minutes(job.iteration.into())));
    night.state.settings.attempts = Some(1);
    night.world.commands(|_, files| !files.contains_key("b"));
    let night = night.run();
    assert_eq!((night.order().as_str(), night.statuses().as_str()), ("a b", "a=gated b=blocked"));
}

#[test]
fn without_a_journal_every_lanes_edits_are_kept_whenever_the_next_engine_dies_too() {
    for fatal in 0.. {
        let night = Night::of(&["a", "b", "c"]).lanes(3).agent(|job| slow(job).write(&format!("by-{}", job.item), ""));
        let (mut engine, jobs) = (night.start(), night.jobs.clone());
        night.world.interfere(move |_| if jobs.borrow().len() < 3 { Ok(()) } else { Err(PortError::new("killed")) });
        assert!(engine.run().is_err());
        drop(engine);
        night.world.lose_journal();

        let calls = Cell::new(0);
        night.world.interfere(move |_| {
            calls.set(calls.get() + 1);
            if calls.get() > fatal { Err(PortError::new("killed")) } else { Ok(()) }
        });
        let has_survived = night.world.engine().take_requests().is_ok();
        night.world.interfere(|_| Ok(()));
        night.world.engine().take_requests().unwrap();
        let kept = night.world.kept();
        for file in ["by-a", "by-b", "by-c"] {
            assert!(kept.values().any(|edits| edits.files.contains_key(file)), "{file} after death {fatal}");
        }
        night.world.clear_scripts();
        if has_survived {
            break;
        }
    }
}

#[test]
fn no_marker_of_a_conflict_lands() {
    let night = Night::of(&["a"])
        .agent(|_| Turn::done("Merge").write("a", "<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n"))
        .run();
    assert_eq!((night.statuses().as_str(), night.files().as_str()), ("a=blocked", ""));
}

#[test]
fn a_lane_is_set_up_when_it_is_needed_and_again_when_the_dependencies_change() {
    let mut night = Night::of(&["a", "b", "c"]).lanes(8).agent(|job| match job.item.as_str() {
        "b" => done("requirements.txt"),
        _ => diligent(job),
    });
    night.state.queue[1].depends_on = vec!["a".into()];
    night.state.queue[2].depends_on = vec!["b".into()];
    (night.state.settings.setup, night.state.settings.fresh_clone) = (Some("install".into()), Some(false));
    let runs = Rc::new(std::cell::RefCell::new(Vec::new()));
    let seen = runs.clone();
    night.world.shell(move |job, _| {
        seen.borrow_mut()
            .extend((job.purpose == Purpose::Setup).then(|| job.item.as_ref().map_or("-".into(), ToString::to_string)));
        (0, String::new())
    });
    night.run();
    // The run's own worktree, the one lane, the verifier on b's change, and that lane again.
    assert_eq!(runs.borrow().join(" "), "- a b c");
}

#[test]
fn lanes_that_cannot_be_set_up_leave_the_work_to_the_runs_own_worktree() {
    let mut night = Night::of(&["a", "b"]).lanes(2).agent(diligent);
    night.state.settings.setup = Some("install".into());
    night.world.shell(|job, _| (i32::from(job.purpose == Purpose::Setup && job.item.is_some()), "no registry".into()));
    let night = night.run();
    assert_eq!(night.statuses(), "a=gated b=gated");
    assert!(night.report().to_text().contains("Lane 2 is not used, because its set-up"));
}

#[test]
fn a_death_at_every_effect_lands_each_item_once_and_loses_no_edit() {
    for lanes in 1..=16u8 {
        let ids: Vec<_> = (0..=lanes).map(|number| format!("i{number}")).collect();
        for fatal in (0..).step_by(if lanes <= 4 { 1 } else { (usize::from(lanes) + 1) | 1 }) {
            let mut random = fastrand::Rng::with_seed(fatal);
            let mut night = Night::of(&Vec::from_iter(ids.iter().map(String::as_str))).lanes(lanes).agent(move |job| {
                diligent(job).write(&format!("by-{}", job.iteration), "good").taking(minutes(random.u64(..20)))
            });
            night.state.settings.max = Some(100);
            let (mut engine, instants) = (night.start(), Rc::new(Cell::new(0)));
            let seen = instants.clone();
            night.world.interfere(move |call| {
                seen.set(seen.get() + u64::from(matches!(call, Call::After(_))));
                if seen.get() > fatal { Err(PortError::new("killed")) } else { Ok(()) }
            });
            if engine.run().is_ok() {
                assert!(fatal > 10);
                break;
            }
            night.world.interfere(|_| Ok(()));
            let night = night.carry_on();
            let (files, sessions) = (night.files(), night.jobs.borrow().len());
            assert!(night.state.queue.iter().all(|item| item.commits().len() == 1), "{lanes} lanes, death {fatal}");
            assert!(sessions <= ids.len() + usize::from(lanes), "{lanes} lanes, death {fatal}");
            assert_eq!(files.matches("by-").count(), sessions, "{lanes} lanes, death {fatal}: {files}");
            night.world.clear_scripts();
        }
    }
}

#[test]
fn no_change_is_judged_with_the_dependencies_of_one_that_did_not_land() {
    let mut night = Night::of(&["a", "b"]).lanes(2).agent(|job| match job.item.as_str() {
        "a" => done("requirements.txt").write("a", "bad").taking(minutes(1)),
        _ => done("b").taking(minutes(2)),
    });
    (night.state.settings.setup, night.state.settings.attempts) = (Some("install".into()), Some(1));
    let mut has_extra = false;
    night.world.shell(move |job, files| {
        if job.purpose == Purpose::Setup {
            has_extra = files.contains_key("requirements.txt");
        }
        assert!(job.purpose != Purpose::Gate || has_extra == files.contains_key("requirements.txt"), "{files:?}");
        (i32::from(job.purpose == Purpose::Gate && files.contains_key("a")), String::new())
    });
    assert_eq!(night.run().statuses(), "a=blocked b=gated");
}

#[test]
fn a_check_is_tried_before_the_gate_has_built_the_change() {
    let mut night = Night::of(&["a", "b"]).lanes(2).agent(diligent);
    night.state.queue[0].check = Some("built".into());
    let mut is_built = false;
    night.world.shell(move |job, files| {
        is_built |= job.purpose == Purpose::Gate && files.contains_key("a");
        (i32::from(job.purpose == Purpose::Check && !is_built), String::new())
    });
    assert!(!night.run().doubts().contains("check_passed_before"));
}

#[test]
fn conflicting_edits_outlast_a_session_that_was_cut_off() {
    let mut sessions = 0;
    let night = Night::of(&["a", "b"]).lanes(2).agent(move |job| {
        sessions += 1;
        match sessions {
            3 => Turn::ending(AgentEnd::Unavailable(Outage::new("limit", None))),
            _ => diligent(job).write("shared", &format!("by {}\n", job.item)).taking(minutes(sessions)),
        }
    });
    let night = night.run();
    assert_eq!((night.order().as_str(), night.prompt(3).contains("+by b")), ("a b b b", true));
}

#[test]
fn a_gate_that_goes_down_beside_a_working_agent_still_gets_a_new_worktree() {
    let night = Night::of(&["a", "b"]).lanes(2).agent(|job| diligent(job).taking(minutes(job.iteration.into())));
    let (is_broken, mut engine) = (Rc::new(Cell::new(true)), night.start());
    let mended = is_broken.clone();
    night.world.commands(move |_, _| !is_broken.get());
    night.world.interfere(move |call| {
        mended.set(mended.get() && call != Call::Before("stop_services"));
        Ok(())
    });
    engine.run().unwrap();
    assert_eq!(night.carry_on().statuses(), "a=gated b=gated");
}
