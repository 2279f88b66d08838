//! Runs that choose their own work.

use autoloop_core::memory::Turn;
use autoloop_core::ports::{Addressee, AgentJob, Request, Role};
use autoloop_core::state::StopReason;
use serde_json::{Value, json};

use crate::{Night, diligent, done};

fn candidate(title: &str, [leverage, alignment, confidence, reversibility]: [u32; 4]) -> Value {
    json!({"title": title, "why": "It hurts", "leverage": leverage, "alignment": alignment,
           "confidence": confidence, "reversibility": reversibility})
}

fn worthy(title: &str) -> Value {
    candidate(title, [3; 4])
}

/// Every survey finds the same candidates, and scribbles in the tree.
fn piloted(ids: &[&str], candidates: Vec<Value>, mut work: impl FnMut(&AgentJob) -> Turn + 'static) -> Night {
    let survey = json!({"outcome": "done", "candidates": candidates}).to_string();
    let mut night = Night::of(ids).agent(move |job| match job.role {
        Role::Survey => Turn::reporting(&survey).write("scribble", "good"),
        _ => work(job),
    });
    night.state.settings.autopilot = Some("error messages".into());
    night
}

fn answer(night: Night, text: &str) -> Night {
    night.world.request(Request::Answer { to: Addressee::Decision(1), text: text.into() });
    night.world.request(Request::Resume(Box::default()));
    night.carry_on()
}

#[test]
fn the_queue_goes_first_then_the_ranking_and_two_empty_surveys_end_it() {
    let candidates = vec![
        candidate("Fix the typo", [1, 5, 5, 5]),
        candidate("Rewrite everything", [5, 5, 2, 1]),
        candidate("Name the file in errors", [4, 4, 4, 2]),
        candidate("name files in the errors.", [2, 3, 3, 3]),
    ];
    let night = piloted(&["a"], candidates, diligent);
    night.world.commit_file("README.md", "A tool for ledgers");
    let night = night.run();
    assert_eq!(night.order(), "a survey auto-1 auto-2 survey survey");
    let titles: Vec<_> = night.state.queue.iter().map(|item| item.title.as_str()).collect();
    assert_eq!(titles, ["Build a", "Name the file in errors", "Fix the typo"]);
    assert_eq!((night.files().as_str(), night.reason()), ("README.md a auto-1 auto-2", StopReason::QueueEmpty));
    for fact in ["A tool for ledgers", "error messages", "all good", "Fix the typo", "Rewrite everything"] {
        assert!(night.prompt(4).contains(fact), "{fact} is not in {}", night.prompt(4));
    }
    let log = night.log();
    insta::assert_snapshot!("the_ranking", log.split("\n## ").find(|entry| entry.contains("Rewrite")).unwrap());
}

#[test]
fn a_flagged_candidate_waits_for_a_yes() {
    let mut flagged = worthy("Add a date library");
    (flagged["flag_first"], flagged["risk"]) = (true.into(), "One more dependency".into());
    let proposed = || piloted(&[], vec![flagged.clone()], |_| done("Cargo.toml")).run();
    assert_eq!(proposed().order(), "survey survey");
    assert_eq!(
        proposed().report().decisions,
        ["Proposal: Add a date library. Why: It hurts. Risk: One more dependency."]
    );
    assert_eq!(answer(proposed(), "No, thanks").files(), "");
    assert_eq!(answer(proposed(), "Yes").files(), "Cargo.toml");

    let night = answer(proposed(), "Yes, as long as it is a small one");
    assert_eq!((night.statuses().as_str(), night.files().as_str()), ("auto-1=blocked", ""));
    assert!(night.prompt(2).contains("as long as it is a small one"));
    assert!(night.report().decisions[0].contains("Cargo.toml"));
}

#[test]
fn a_yes_to_the_agents_own_question_allows_no_dependency() {
    let mut asks = Some(Turn::reporting(r#"{"outcome":"needs_decision","decisions":["Tabs?"]}"#));
    let night = piloted(&[], vec![worthy("Tidy")], move |_| asks.take().unwrap_or(done("package.json"))).run();
    assert_eq!(answer(night, "yes").files(), "");
}

#[test]
fn an_unflagged_dependency_or_migration_is_held_back() {
    for path in ["package.json", "db/migrations/002_drop.sql"] {
        let held = || piloted(&[], vec![worthy("Tidy")], move |_| done(path)).run();
        assert_eq!((held().statuses().as_str(), held().files().as_str()), ("auto-1=blocked", ""));
        assert!(held().report().decisions[0].contains(path));
        assert_eq!(answer(held(), "yes").files(), path);
        assert_eq!(answer(held(), "yes, provided that no row is lost").files(), "");
        assert_eq!(answer(held(), "no").statuses(), "auto-1=skipped");
        assert_eq!(piloted(&["asked-for"], vec![], move |_| done(path)).run().files(), path);
    }
}

#[test]
fn a_large_change_is_sent_back_to_be_sliced() {
    let mut sizes = [11, 10].into_iter();
    let work = move |_: &AgentJob| Turn::done("Tidy").write("a", &"line\n".repeat(sizes.next().unwrap()));
    let mut night = piloted(&[], vec![worthy("Tidy")], work);
    night.state.settings.max_diff_lines = Some(10);
    let night = night.run();
    assert!(night.prompt(2).contains("the change has 11 lines, and the limit is 10"));
    assert_eq!(night.statuses(), "auto-1=gated");
}

#[test]
fn an_agent_may_drop_only_what_the_autopilot_chose() {
    let drop = |_: &AgentJob| Turn::reporting(r#"{"outcome":"dropped","summary":"Only taste"}"#).write("churn", "good");
    let night = piloted(&["a"], vec![worthy("Rename things")], drop).run();
    assert_eq!((night.statuses().as_str(), night.files().as_str()), ("a=blocked auto-1=skipped", ""));
    assert_eq!(night.order(), "a survey auto-1 survey survey");
}

#[test]
fn a_red_gate_and_a_flaky_one_come_before_any_survey() {
    let red = piloted(&[], vec![], |_| done("old"));
    red.world.commit_file("old", "bad");
    assert!(red.run().order().ends_with(" survey survey"));

    let flaky = piloted(&["a", "b"], vec![], diligent);
    let mut flakes = 0..1;
    flaky.world.commands(move |_, files| !files.contains_key("a") || flakes.next().is_none());
    assert_eq!(flaky.run().order(), "a flaky-gate b survey survey");
}

#[test]
fn the_repair_of_a_flaky_gate_stays_first_when_other_items_are_moved() {
    let night = piloted(&["a", "b", "c"], vec![], diligent);
    let mut flakes = 0..1;
    night.world.commands(move |_, files| !files.contains_key("a") || flakes.next().is_none());
    night.spend(1);
    night.world.request(Request::Move { item: "c".into(), before: Some("b".into()) });
    assert_eq!(night.carry_on().order(), "a flaky-gate c b survey survey");
}
