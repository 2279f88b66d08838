//! Verification in a run with lanes: gates that run ahead, and labels that come later.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use autoloop_core::launch::flags_to_carry_on;
use autoloop_core::memory::{Call, Files, Turn};
use autoloop_core::ports::{AgentJob, Clock, Event, Purpose, Request, Role, Setback, StoredEvent};
use autoloop_core::report::{self, Context, Span};
use autoloop_core::state::{Evidence, Network};
use autoloop_core::{Halt, Step};

use crate::shop::{self, discount, shop};
use crate::{Night, broken, diligent, done, minutes};

/// Has each gate take ten minutes, and gives those on changes as `files@minute`. `fails` is told how many others run.
fn slow_gates<F: Fn(&Files, usize) -> bool + 'static>(night: &Night, fails: F) -> impl Fn() -> String + use<F> {
    let (world, gates) = (night.world.clone(), Rc::new(RefCell::new(Vec::new())));
    let (seen, evening) = (gates.clone(), world.timestamp());
    night.world.shell(move |_, files| {
        let names: String = files.keys().filter(|path| !path.starts_with('.')).cloned().collect();
        let (now, seen) = (world.timestamp().duration_since(evening).as_mins(), &mut *seen.borrow_mut());
        let beside = seen.iter().filter(|(_, began)| now < began + 10).count();
        if !names.is_empty() {
            world.command_takes(minutes(10));
            seen.push((names, now));
        }
        (i32::from(files.values().any(|text| text == "bad") || fails(files, beside)), String::new())
    });
    move || gates.borrow().iter().map(|(names, began)| format!("{names}@{began}")).collect::<Vec<_>>().join(" ")
}

/// Three items, whose sessions end after one, two and three minutes.
fn three(turn: impl Fn(&AgentJob) -> Turn + 'static) -> Night {
    let mut night =
        Night::of(&["a", "b", "c"]).lanes(3).agent(move |job| turn(job).taking(minutes(job.iteration.into())));
    (night.state.settings.attempts, night.state.settings.fresh_clone) = (Some(1), Some(false));
    night
}

fn events(night: &Night) -> Vec<Event> {
    let history = night.world.history();
    history.iter().flat_map(|commit| StoredEvent::in_message(&commit.message)).map(|stored| stored.event).collect()
}

#[test]
fn each_change_is_gated_once_on_top_of_those_before_it() {
    let night = three(diligent);
    let gates = slow_gates(&night, |_, _| false);
    assert_eq!((night.run().statuses().as_str(), gates().as_str()), ("a=gated b=gated c=gated", "a@1 ab@2 abc@3"));
}

#[test]
fn those_behind_a_change_that_fails_are_gated_again_without_it() {
    let night = three(|job| if job.item.as_str() == "b" { broken("b") } else { diligent(job) });
    let gates = slow_gates(&night, |_, _| false);
    let night = night.run();
    assert_eq!((night.statuses().as_str(), night.files().as_str()), ("a=gated b=blocked c=gated", "a c"));
    // It fails alone too, the tip is green, and it fails without the other change.
    assert_eq!(gates(), "a@1 ab@2 abc@3 ab@13 a@23 ac@23 b@33");
    assert!(!night.report().to_text().contains("took turns"));
}

#[test]
fn a_gate_that_fails_only_beside_another_costs_nothing_and_gates_then_take_turns() {
    let mut night = three(diligent);
    night.state.queue.extend(Night::of(&["d", "e"]).state.queue);
    let gates = slow_gates(&night, |_, beside| beside > 0);
    let night = night.run();
    assert_eq!(night.statuses(), "a=gated b=gated c=gated d=gated e=gated");
    assert!(night.report().to_text().contains("Gates took turns from then on"));
    let starts: Vec<u32> = gates().split(' ').map(|gate| gate.split_once('@').unwrap().1.parse().unwrap()).collect();
    assert!(starts[starts.len() - 4..].windows(2).all(|pair| pair[1] >= pair[0] + 10), "{}", gates());
}

#[test]
fn a_change_lands_before_its_mutants_run_and_is_labelled_after() {
    let night = shop(&["a"]).lanes(2).turns([discount()]);
    let world = night.world.clone();
    night.world.shell(move |job, files| {
        let has_landed = world.history().last().is_some_and(|tip| tip.files.contains_key("src/discount.py"));
        assert!(job.purpose != Purpose::Mutant || has_landed);
        shop::run(job, files)
    });
    let night = night.run();
    assert_eq!(night.statuses(), "a=proven");
    assert!(matches!(
        &events(&night)[..],
        [
            Event::Started { .. },
            Event::IterationFinished { evidence: Some(Evidence::Gated), .. },
            Event::Labelled { evidence: Some(Evidence::Proven), .. },
            Event::Ended { .. }
        ]
    ));
}

#[test]
fn a_label_that_one_engine_had_no_time_for_is_measured_by_the_next() {
    for halt in [Halt::Suspend, Halt::CancelNow] {
        let mut night = shop(&["a"]).lanes(2).turns([discount()]);
        let mut engine = night.start();
        while engine.step().unwrap() != Step::Iterated {}
        engine.halt_handle().halt(halt);
        engine.run().unwrap();
        night.state = engine.state().unwrap().clone();
        assert!(night.state.queue[0].is_unlabelled() && night.statuses() == "a=gated");
        assert!(night.report().to_text().contains("not been run yet"), "{}", night.report().to_text());
        assert!(night.state.is_unfinished() && !night.report().headline.contains("queue is empty"));
        assert_eq!(flags_to_carry_on(&night.state, night.world.timestamp()).as_deref(), Some(""));

        night.world.request(Request::Resume(Box::default()));
        let night = night.carry_on();
        assert_eq!((night.statuses().as_str(), night.jobs.borrow().len()), ("a=proven", 1));
    }
}

#[test]
fn a_death_at_any_effect_costs_no_label() {
    for fatal in 0.. {
        let night = shop(&["a"]).lanes(2).agent(|_| discount());
        let (mut engine, mut effects) = (night.start(), 0);
        night.world.interfere(move |call| {
            effects += u32::from(matches!(call, Call::After(_)));
            if effects > fatal { Err(autoloop_core::ports::PortError::new("killed")) } else { Ok(()) }
        });
        if engine.run().is_ok() {
            return assert!(fatal > 20);
        }
        night.world.interfere(|_| Ok(()));
        assert_eq!(night.carry_on().statuses(), "a=proven", "death {fatal}");
    }
}

#[test]
fn a_check_that_a_package_is_installed_earns_the_same_label_in_lanes() {
    for lanes in [1, 2] {
        let mut night = Night::of(&["zod", "b"]).lanes(lanes).agent(|job| match job.item.as_str() {
            "zod" => done("package.json").write("node_modules/zod", "installed by the agent"),
            _ => diligent(job),
        });
        (night.state.queue[0].check, night.state.settings.setup) =
            (Some("has node_modules/zod".into()), Some("install".into()));
        night.world.shell(|job, files| {
            if job.purpose == Purpose::Setup && files.contains_key("package.json") {
                files.insert("node_modules/zod".into(), "installed".into());
            }
            (i32::from(job.purpose == Purpose::Check && !files.contains_key("node_modules/zod")), String::new())
        });
        let night = night.run();
        assert_eq!((night.statuses().as_str(), night.doubts().as_str()), ("zod=checked b=gated", "zod: b:untested"));
    }
}

#[test]
fn a_session_is_told_what_is_being_done_beside_it() {
    let night = Night::of(&["help", "readme", "later"]).lanes(2).agent(diligent).run();
    let (_, told) = night.prompt(1).split_once("Other sessions").map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap();
    insta::assert_snapshot!(told.split("\n# ").next().unwrap());
}

#[test]
fn the_words_of_an_event_mean_nothing_to_a_forge_and_come_back_whole() {
    let summary = "Fixes #12 for @someone [skip ci]";
    let night = Night::of(&["a"]).turns([Turn::done(summary).write("a", "good")]).run();
    let record = night.world.history().into_iter().find(|it| it.message.contains("iteration_finished")).unwrap();
    assert!(!record.message.contains("#12") && !record.message.contains("@someone"), "{}", record.message);
    assert!(matches!(&events(&night)[1], Event::IterationFinished { summary: stored, .. } if stored == summary));
}

#[test]
fn a_test_that_has_failed_beside_another_gate_proves_nothing() {
    let night = shop(&["a", "b"]).lanes(2).agent(|job| match job.item.as_str() {
        "a" => diligent(job),
        _ => discount().taking(minutes(1)),
    });
    let (world, mut has_failed) = (night.world.clone(), false);
    night.world.shell(move |job, files| {
        world.command_takes(minutes(5));
        if files.contains_key("tests/discount") && !std::mem::replace(&mut has_failed, true) {
            return (1, "=== RUN   discount\n--- FAIL: discount (0.00s)\n".into());
        }
        shop::run(job, files)
    });
    let night = night.run();
    assert!(night.report().to_text().contains("Gates took turns"));
    assert_eq!(night.statuses(), "a=gated b=gated");
}

#[test]
fn a_reviewer_in_a_run_with_lanes_is_told_what_the_old_judge_says() {
    let mut night = shop(&["a", "b"]).lanes(2).agent(|job| match (job.role, job.item.as_str()) {
        (Role::Review, _) => Turn::done("Sound").taking(minutes(30)),
        (_, "a") => discount(),
        _ => {
            let turn = Turn::done("Raise it").write("src/shop.py", "def total():\n    return 900\n");
            turn.write("tests/shop", "total: return 900\n").taking(minutes(1))
        }
    });
    night.state.settings.review = Some(true);
    let night = night.run();
    let jobs = night.jobs.borrow();
    let review = jobs.iter().find(|job| job.role == Role::Review && job.item.as_str() == "b").unwrap();
    assert!(review.prompt.contains("as they were"), "{}", review.prompt);
}

#[test]
fn labels_are_pushed_before_the_run_waits() {
    let mut night = shop(&["a", "b"]).lanes(2).turns([discount()]);
    night.state.queue[1].depends_on = vec!["a".into()];
    night.world.connect_remote(true);
    let (mut engine, world) = (night.start(), night.world.clone());
    while engine.step().unwrap() != Step::Iterated {}
    world.request(Request::Pause);
    while !matches!(engine.step().unwrap(), Step::Waiting { .. }) {}
    assert_eq!(engine.state().unwrap().queue[0].evidence, Some(Evidence::Proven));
    assert_eq!(world.remote_history().len(), world.history().len());
}

#[test]
fn a_long_night_tries_its_catches_again_in_few_runs_and_finds_the_one_that_is_lost() {
    let ids = Vec::from_iter((0..37).map(|nth| format!("n{nth}")));
    let mut night = shop(&Vec::from_iter(ids.iter().map(String::as_str))).agent(|job| match job.item.as_str() {
        // The test of one item comes to hold the line of its neighbour instead.
        "n36" => Turn::done("Loosen").write("tests/n7", "n7: return \"the n8\"\n"),
        id => Turn::done(id)
            .write(&format!("src/{id}.py"), &format!("def {id}():\n    return \"the {id}\"\n"))
            .write(&format!("tests/{id}"), &format!("{id}: return \"the {id}\"\n")),
    });
    night.state.settings.max = Some(99);
    let at_the_end = Rc::new(RefCell::new(0));
    let runs = at_the_end.clone();
    night.world.shell(move |job, files| {
        let is_loosened = files.get("tests/n7").is_some_and(|test| test.contains("n8"));
        *runs.borrow_mut() += usize::from(job.purpose == Purpose::Mutant && is_loosened);
        shop::run(job, files)
    });
    let statuses = night.run().statuses();
    assert_eq!(Vec::from_iter(statuses.split(' ').filter(|it| !it.ends_with("=proven"))), ["n7=gated", "n36=gated"]);
    assert_eq!(*at_the_end.borrow(), 6 + 6 + 1);
}

#[test]
fn a_port_that_another_lanes_agent_holds_costs_no_attempt() {
    for (network, statuses, starts_of_items) in [
        (Network::Open, "a=gated b=gated c=gated d=gated", "a@0 b@0 c@1 d@30"),
        // Here each lane has a loopback of its own, so the change itself is at fault.
        (Network::Restricted, "a=blocked b=gated c=gated d=gated", "a@0 b@0 c@1 d@11"),
    ] {
        let lengths = BTreeMap::from([("a", 1), ("b", 30), ("c", 10), ("d", 30)]);
        let (mut night, starts) = Night::of(&["a", "b", "c", "d"])
            .lanes(2)
            .timed(move |job| diligent(job).taking(minutes(lengths[job.item.as_str()])));
        (night.state.settings.attempts, night.state.settings.network) = (Some(1), Some(network));
        let (world, until) = (night.world.clone(), night.world.timestamp() + minutes(30));
        night.world.shell(move |_, files| match files.contains_key("a") && world.timestamp() < until {
            true => (1, "Error: listen EADDRINUSE: address already in use :::3000".into()),
            false => (0, String::new()),
        });
        assert_eq!((night.run().statuses().as_str(), starts().as_str()), (statuses, starts_of_items));
    }
}

#[test]
fn a_conflict_names_only_what_it_is_with_and_its_event_says_so() {
    let night = three(|job| match job.item.as_str() {
        "b" => diligent(job),
        item => diligent(job).write("shared", item),
    });
    let said = events(&night.run()).into_iter().find_map(|event| match event {
        Event::IterationFinished { cause: Some(cause), summary, .. } => Some((cause, summary)),
        _ => None,
    });
    assert_eq!(said, Some((Setback::Conflict, "its edits conflict with item a (Add a), which changed shared".into())));
}

#[test]
fn the_session_after_a_conflict_is_told_only_what_that_was_with() {
    let night = three(|job| match job.item.as_str() {
        "b" => diligent(job),
        item => diligent(job).write("shared", item),
    });
    let prompt = night.run().prompt(3);
    assert!(prompt.contains("item a (Add a), which changed shared") && !prompt.contains("item b (Add b),"), "{prompt}");
}

#[test]
fn the_timeline_shows_when_a_change_waited_for_a_slot() {
    let night = three(diligent);
    let _gates = slow_gates(&night, |_, beside| beside > 0);
    let night = night.run();
    let mut context = Context::default();
    context.timeline.extend(night.world.history().iter().flat_map(|commit| Span::in_message(&commit.message)));
    assert!(report::html(&night.state, &context).contains("Waiting for the gate: 1 time"));
}

#[test]
fn other_work_is_not_suspected_of_a_failure_that_the_change_has_alone() {
    let night = three(|job| if job.item.as_str() == "c" { broken("c") } else { diligent(job) });
    let _gates = slow_gates(&night, |_, _| false);
    let night = night.run();
    assert_eq!(night.statuses(), "a=gated b=gated c=blocked");
    assert!(!night.state.to_json().contains("may be the cause"));
}

#[test]
fn the_time_of_a_change_that_waited_for_the_gate_is_counted() {
    let night = three(diligent);
    let (world, until) = (night.world.clone(), night.world.timestamp() + minutes(20));
    night.world.commands(move |_, _| !(until - minutes(19)..until).contains(&world.timestamp()));
    let night = night.run();
    assert!(night.log().contains("This was the change that had waited"));
    assert!(
        night.report().to_text().contains("Agents worked for 6m 00s in all, in 3 lanes"),
        "{}",
        night.report().to_text()
    );
}

#[test]
fn a_cancel_ends_a_run_whose_queue_is_done_and_whose_autopilot_would_look_for_more() {
    let mut night = Night::of(&["a"]).agent(diligent);
    night.state.settings.autopilot = Some(String::new());
    let mut engine = night.start();
    while engine.step().unwrap() != Step::Iterated {}
    night.world.request(Request::Cancel);
    let mut calls = 0;
    night.world.interfere(move |_| {
        calls += 1;
        assert!(calls < 10_000, "the run does not end");
        Ok(())
    });
    engine.run().unwrap();
    assert!(engine.state().unwrap().ending().is_some() && night.jobs.borrow().len() == 1);
}
