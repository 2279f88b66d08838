//! `final_verify`: the slow gate at the end.

use std::cell::Cell;
use std::rc::Rc;

use autoloop_core::memory::Turn;
use autoloop_core::ports::{AgentJob, Request};
use autoloop_core::state::Amendment;

use crate::{Night, diligent};

const IDS: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

/// The final gate fails while the file `slow` says `wrong`. The counter counts its runs.
fn with_final_gate(agent: impl FnMut(&AgentJob) -> Turn + 'static) -> (Night, Rc<Cell<u32>>) {
    let (mut night, runs) = (Night::of(&IDS).agent(agent), Rc::new(Cell::new(0)));
    night.state.settings.final_verify = Some("slow gate".into());
    let counter = runs.clone();
    night.world.shell(move |job, files| {
        counter.set(counter.get() + u32::from(job.command == "slow gate"));
        let fails = job.command == "slow gate" && files.get("slow").is_some_and(|text| text == "wrong");
        (fails.into(), if fails { "checkout page is blank" } else { "" }.to_owned())
    });
    (night, runs)
}

fn breaking(culprit: &'static str, repair: Turn) -> impl FnMut(&AgentJob) -> Turn {
    move |job| match job.item.as_str() {
        id if id == culprit => diligent(job).write("slow", "wrong"),
        id if id.starts_with("repair") => repair.clone(),
        _ => diligent(job),
    }
}

#[test]
fn it_runs_once_for_a_sound_night() {
    let (night, runs) = with_final_gate(diligent);
    assert!(!night.run().state.fails_in_fresh_clone());
    assert_eq!(runs.get(), 1);
}

#[test]
fn the_item_that_broke_it_is_found_and_repaired() {
    for culprit in IDS {
        let (night, _) = with_final_gate(breaking(culprit, Turn::done("Mend it").write("slow", "right")));
        let night = night.run();
        let prompt = night.prompt(IDS.len());
        assert!(prompt.contains(&format!("which item {culprit} broke")) && prompt.contains("checkout page is blank"));
        assert!(night.state.is_complete() && !night.state.fails_in_fresh_clone(), "{}", night.log());
        assert!(night.state.queue.iter().all(|item| !item.is_in_doubt()));
    }
}

#[test]
fn with_no_time_left_the_report_leads_with_it_and_names_the_item() {
    let (mut night, runs) = with_final_gate(breaking("f", Turn::default()));
    night.state.settings.max = Some(8);
    let night = night.run();
    let report = night.report();
    assert!(report.headline.starts_with("The branch fails the final gate"), "{}", report.headline);
    assert!(report.distrust[0].contains("of item f.") && night.state.fails_in_fresh_clone());
    let doubted: Vec<_> = night.state.queue.iter().filter(|item| item.is_in_doubt()).map(|it| it.id.as_str()).collect();
    assert_eq!((doubted, night.order()), (vec!["f"], IDS.join(" ")));
    assert_eq!(runs.get(), 6, "twice on the tip, once on the base, and three halvings");

    let mut none = Amendment::default();
    none.settings.final_verify = Some(String::new());
    night.world.request(Request::Resume(Box::new(none)));
    assert!(!night.carry_on().state.fails_in_fresh_clone());
}

#[test]
fn a_repair_that_fails_is_not_tried_for_ever() {
    let night = with_final_gate(breaking("b", Turn::done("Look at it").write("other", "good"))).0.run();
    assert!(night.statuses().ends_with("h=gated repair-final-gate-1=blocked") && night.state.fails_in_fresh_clone());
}

#[test]
fn no_item_is_blamed_for_what_failed_before_the_run() {
    let (night, _) = with_final_gate(diligent);
    night.world.commit_file("slow", "wrong");
    let night = night.run();
    assert!(night.report().distrust[0].contains("It fails without the run's work too"));
    assert_eq!(night.order(), IDS.join(" "));
}

#[test]
fn a_death_at_any_instant_ends_in_one_repair() {
    let begun = || {
        let (mut night, _) = with_final_gate(breaking("a", Turn::done("Mend it").write("slow", "right")));
        night.state.queue.truncate(2);
        night.start();
        night
    };
    let calm = begun();
    let first = calm.world.instants() + 1;
    for instant in first..=calm.carry_on().world.instants() {
        let night = begun();
        night.world.crash_at(instant);
        night.world.engine().run().unwrap_err();
        let night = night.carry_on();
        assert_eq!(night.statuses(), "a=gated b=gated repair-final-gate-1=checked", "at {instant}");
        assert!(!night.state.fails_in_fresh_clone());
    }
}
