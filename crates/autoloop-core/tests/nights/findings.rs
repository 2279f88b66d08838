//! The reviewer's findings: which count, how they are mended, and what becomes of those that are not.

use std::time::Duration;

use autoloop_core::memory::Turn;
use autoloop_core::morning::{Fates, Offer};
use autoloop_core::ports::{AgentEnd, AgentJob, Outage, Purpose, Role};
use autoloop_core::report::{FindingKind, FindingStatus};
use autoloop_core::state::{Runner, Tokens};
use serde_json::json;

use crate::Night;
use crate::shop::{self, discount, shop};

/// The finding's command passes while some code has this line.
const WANTED: &str = "FLOOR = 0";

fn finding(run: &str, files: &[&str]) -> Turn {
    let finding = json!({"claim": "A total can be negative", "run": run, "files": files});
    Turn::reporting(&json!({"outcome": "done", "summary": "Tried refunds", "findings": [finding]}).to_string())
}

fn bug() -> Turn {
    finding(WANTED, &["refund.py"]).write("refund.py", "assert total() >= 0\n")
}

fn mended() -> Turn {
    discount().write("src/floor.py", WANTED).write("tests/floor", &format!("floor: {WANTED}\n"))
}

/// A run with the default reviewer, which always says the same. The worker is told whether its change has come back.
fn reviewed(review: Turn, work: impl Fn(bool) -> Turn + 'static) -> Night {
    let mut night = shop(&["a"]).agent(move |job: &AgentJob| match job.role {
        Role::Review => review.clone(),
        _ => work(job.prompt.contains("# What to mend")),
    });
    (night.state.runner, night.state.settings.attempts) = (Some(Runner::Claude), Some(1));
    night
}

fn mends(has_come_back: bool) -> Turn {
    if has_come_back { mended() } else { discount() }
}

#[test]
fn a_bug_goes_back_with_its_files_at_no_strike_and_is_mended() {
    let night = reviewed(bug().costing(0.25, Tokens::default()), mends).run();
    assert_eq!(night.roles(), [Role::Work, Role::Review, Role::Work, Role::Review]);
    assert_eq!((night.statuses().as_str(), night.state.queue[0].commits().len()), ("a=proven", 1));
    assert!(!night.files().contains("refund.py") && !night.state.to_json().contains("assert total()"));
    insta::assert_snapshot!("the_reviewers_prompt", night.prompt(1));
    insta::assert_snapshot!(
        "what_to_mend",
        night.prompt(2).split("\n# ").find(|it| it.starts_with("What to mend")).unwrap()
    );
    insta::assert_snapshot!("a_mended_bug", night.report().to_text());
}

#[test]
fn a_bug_that_is_not_mended_in_two_rounds_or_is_disputed_lands_as_a_doubt() {
    let disputes = Turn::reporting(r#"{"outcome":"done","disputed":"A refund is a negative total"}"#);
    for (answer, sessions, words) in
        [(discount(), 3, "did not mend it"), (disputes, 2, "meant: A refund is a negative")]
    {
        let night = reviewed(bug(), move |has_come_back| if has_come_back { answer.clone() } else { discount() }).run();
        // The same code is reviewed once.
        assert_eq!(night.roles().len(), sessions + 1);
        assert_eq!((night.statuses(), night.doubts()), ("a=gated".into(), "a:finding".into()));
        let report = night.report().to_text();
        assert!(report.lines().next().unwrap().contains("1 bug found and not mended"), "{report}");
        let first = report.split("\n\n").nth(1).unwrap();
        assert!(first.contains(words) && first.contains("autoloop reproduce a"), "{report}");
        assert!(report.contains("autoloop answer a") && report.contains("Item a has a bug"), "{report}");
        assert_eq!(night.report().items[0].summary.as_deref(), Some("Add a discount"));
        assert_eq!(Offer::of(&night.state, &Fates::default()).items, []);
    }
}

#[test]
fn a_bug_that_stands_is_mended_by_a_later_round_of_the_item() {
    let night =
        reviewed(bug(), |_| discount()).run().agent(|job| if job.role == Role::Work { mended() } else { bug() });
    let night = night.answer("a", "Mend it");
    assert_eq!((night.doubts().as_str(), night.report().items[0].findings[0].status), ("a:", FindingStatus::Mended));
}

#[test]
fn the_old_tree_tells_a_regression_from_what_the_item_did_not_get() {
    for (had_it, kind) in [(true, FindingKind::Regression), (false, FindingKind::Unmet)] {
        let night = reviewed(bug(), |_| discount().delete("src/floor.py"));
        night.world.commit_file("src/floor.py", if had_it { WANTED } else { "" });
        assert_eq!(night.run().report().items[0].findings[0].kind, kind);
    }
}

#[test]
fn what_does_not_reproduce_or_misbehaves_is_dropped_and_named_and_costs_nothing() {
    let cases = [
        (finding("passes", &[]), "passes on the change"),
        (finding("once", &[]), "failed only once"),
        (finding("missing", &[]), "cannot be run"),
        (finding("broken", &[]), "cannot be run"),
        (finding("floods", &[]), "printed more than 10 MB"),
        (finding("rewrites", &[]), "overwrites src/shop.py"),
        (finding("fails", &["src/shop.py"]).write("src/shop.py", "wrong"), "overwrites src/shop.py"),
        (finding("fails", &["../refund.py"]), "../refund.py lies outside"),
        (finding("fails", &["/etc/passwd"]), "/etc/passwd lies outside"),
        (finding("fails", &["big"]).write("big", &"x\n".repeat(20_000)), "more than 32 kB"),
    ];
    for (review, why) in cases {
        let (night, mut tries) = (reviewed(review, mends), 0);
        night.world.shell(move |job, files| {
            if job.purpose != Purpose::Finding {
                return shop::run(job, files);
            }
            tries += 1;
            if job.command == "rewrites" {
                files.insert("src/shop.py".into(), "wrong".into());
            }
            match job.command.as_str() {
                "passes" => (0, String::new()),
                "once" => (i32::from(tries == 1), String::new()),
                "missing" => (127, "sh: 1: missing: not found".into()),
                "broken" => (1, "  File \"refund.py\", line 1\nSyntaxError: invalid syntax\n".into()),
                "floods" => (1, format!("{}\n", "y".repeat(1 << 20)).repeat(11)),
                _ => (1, "expected 0, got -5".into()),
            }
        });
        let night = night.run();
        assert_eq!((night.statuses().as_str(), night.roles().len()), ("a=proven", 2), "{why}");
        assert!(night.report().to_text().contains(why), "{why}: {}", night.report().to_text());
    }
}

#[test]
fn the_reviewer_is_on_by_default_for_code_and_any_runner_but_a_command() {
    let docs = Turn::done("Explain").write("README.md", "Words");
    for (runner, review, work, sessions) in [
        (Runner::Claude, None, discount(), 2),
        (Runner::Claude, None, docs.clone(), 1),
        (Runner::Claude, Some(false), discount(), 1),
        (Runner::Command, None, discount(), 1),
        (Runner::Command, Some(true), docs, 2),
    ] {
        let mut night = reviewed(Turn::done("Sound"), move |_| work.clone());
        (night.state.runner, night.state.settings.review) = (Some(runner), review);
        assert_eq!(night.run().roles().len(), sessions, "{runner} {review:?}");
    }
}

#[test]
fn the_reviewer_gets_the_old_project_a_short_session_and_none_of_the_workers_words() {
    let work = Turn::reporting(r#"{"outcome":"done","summary":"Trust me","explanation":"It is right"}"#);
    let night = reviewed(Turn::done("Sound"), move |_| work.clone().write("src/a.py", "A = 1\n")).run();
    let job = &night.jobs.borrow()[1];
    assert!(job.old.is_some() && job.timeout == Duration::from_mins(15));
    assert!(!job.prompt.contains("Trust me") && !job.prompt.contains("It is right"));
}

#[test]
fn an_objection_with_nothing_to_run_fails_an_attempt_only_if_the_user_asked_for_the_review() {
    for (review, status) in [(None, "a=proven"), (Some(true), "a=blocked")] {
        let mut night = reviewed(Turn::reporting(r#"{"outcome":"blocked","summary":"It does too much"}"#), mends);
        night.state.settings.review = review;
        let night = night.run();
        assert!(night.statuses() == status && night.report().to_text().contains("It does too much"));
    }
}

#[test]
fn a_reviewer_that_fails_or_finds_the_budget_spent_leaves_the_item_not_reviewed() {
    let limited = Turn::ending(AgentEnd::Unavailable(Outage::new("limit", None)));
    for (review, budget, why) in
        [(limited, None, "was unavailable"), (bug(), Some(1.0), "would have gone over the budget")]
    {
        let mut night = reviewed(review, |_| discount().costing(1.0, Tokens::default()));
        night.state.settings.budget_usd = budget;
        let report = night.run().report().to_text();
        assert!(report.contains(&format!("not reviewed, because the reviewer {why}")), "{report}");
    }
}

#[test]
fn a_function_that_no_test_runs_is_asked_for_once() {
    let with_tax = || discount().write("src/tax.py", "def tax():\n    return 19\n");
    for (adds_test, status) in [(true, "a=proven"), (false, "a=gated")] {
        let night = reviewed(Turn::done("Sound"), move |has_come_back| match has_come_back && adds_test {
            true => with_tax().write("tests/tax", "tax: return 19\n"),
            false => with_tax(),
        });
        let night = night.run();
        assert_eq!((night.statuses().as_str(), night.roles()), (status, vec![Role::Work, Role::Review, Role::Work]));
        assert!(night.prompt(2).contains("no test ran `tax` at src/tax.py:1"));
    }
}

#[test]
fn a_death_at_any_effect_loses_no_finding_and_lands_no_file_of_the_reviewers() {
    for lanes in [1, 2] {
        let instants = reviewed(bug(), mends).lanes(lanes).run().world.instants();
        for instant in 0..instants {
            let night = reviewed(bug(), mends).lanes(lanes);
            let mut engine = night.start();
            night.world.crash_at(night.world.instants() + instant);
            engine.run().ok();
            night.world.crash_at(u64::MAX);
            let night = night.carry_on();
            assert!(
                night.report().headline.contains("1 proven, with 1 bug found and mended"),
                "{instant}: {}",
                night.log()
            );
            assert!(!night.files().contains("refund.py"));
        }
    }
}
