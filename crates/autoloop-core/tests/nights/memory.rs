//! What a session is told of the others, and what the next night is.

use autoloop_core::memory::Turn;
use autoloop_core::ports::{Addressee, Request, Role};
use autoloop_core::report::{Context, html};
use serde_json::json;

use crate::{Night, diligent};

fn saying(report: &serde_json::Value) -> Turn {
    Turn::reporting(&report.to_string())
}

/// Another run in the same repository.
fn next_night(earlier: &Night, mut night: Night) -> Night {
    night.state.branch = "autonomous/2030-01-02-night".into();
    night.world.write_memory_file(&earlier.world.memory_file());
    night.run()
}

#[test]
fn a_fact_reaches_the_next_item_and_the_next_night() {
    let learner = saying(&json!({"outcome": "done", "summary": "Parse dates", "learned": ["Tests need TZ=UTC"]}));
    let first = Night::of(&["a", "b", "c"]).turns([learner.write("a", "good"), Turn::done("Look")]).run();
    let prompt = first.prompt(1);
    assert!(
        ["- Tests need TZ=UTC", "a, done: Build a (Parse dates)", "c, open: Build c"]
            .iter()
            .all(|it| prompt.contains(it))
    );
    insta::assert_snapshot!(first.world.memory_file());

    let second = next_night(&first, Night::of(&["d"]).agent(diligent));
    assert!(second.prompt(0).contains("- Tests need TZ=UTC"));
    assert!(second.prompt(0).contains("\"Build a\": item a on autonomous/2030-01-01-night"));
}

#[test]
fn what_the_user_wrote_stays_and_what_they_deleted_stays_away() {
    let learner =
        saying(&json!({"outcome": "needs_decision", "decisions": ["Which licence?"], "learned": ["A wrong fact"]}));
    let night = Night::of(&["a"]).turns([learner]).run();
    let edited = "My own words.\n\n# Deploys\n\n* Never on Fridays\n";
    night.world.write_memory_file(edited);
    night.world.request(Request::Answer { to: Addressee::Decision(1), text: "MIT".into() });
    let night = night.carry_on();
    let answer = "\n## Your answers\n- Asked: Which licence? Answer: MIT [from autonomous/2030-01-01-night]\n";
    assert_eq!(night.world.memory_file(), format!("{edited}{answer}"));

    let prompt = next_night(&night, Night::of(&["b"]).agent(diligent)).prompt(0);
    assert!(["- My own words.", "- Never on Fridays", "Answer: MIT"].iter().all(|it| prompt.contains(it)), "{prompt}");
}

#[test]
fn the_autopilot_repeats_neither_what_was_turned_down_nor_what_waits() {
    let pilot = || {
        let candidate = |title, flag| json!({"title": title, "why": "It hurts", "flag_first": flag, "leverage": 3, "alignment": 3, "confidence": 3, "reversibility": 3});
        let survey =
            json!({"candidates": [candidate("Drop the old API", true), candidate("Mend the help text", false)]});
        let mut night =
            Night::of(&[]).agent(move |job| if job.role == Role::Survey { saying(&survey) } else { diligent(job) });
        night.state.settings.autopilot = Some(String::new());
        night
    };
    let first = pilot().run();
    assert_eq!((first.report().decisions.len(), first.statuses()), (1, "auto-1=gated".into()));
    assert!(first.world.history().iter().any(|commit| commit.message.contains("says why: It hurts")));
    first.world.request(Request::Answer { to: Addressee::Decision(1), text: "no, never".into() });
    let second = next_night(&first.carry_on(), pilot());
    assert_eq!((second.report().decisions.len(), second.statuses()), (0, String::new()));
    assert!(second.prompt(0).contains("\"Drop the old API\": no, never"));
}

#[test]
fn the_prompt_stops_growing() {
    let ids: Vec<_> = (100..220).map(|number| number.to_string()).collect();
    let mut night = Night::of(&ids.iter().map(String::as_str).collect::<Vec<_>>()).agent(|job| {
        saying(&json!({"outcome": "done", "summary": "Do it", "learned": [format!("Fact {}", job.item)]}))
    });
    night.state.settings.max = Some(999);
    night.world.write_memory_file(
        &(1000..3000).map(|number| format!("- Old fact {number} [from autonomous/old]\n")).collect::<String>(),
    );
    let night = night.run();
    assert_eq!(night.prompt(40).len(), night.prompt(90).len());
    assert!(night.prompt(90).len() < 8000 && night.world.memory_file().lines().count() < 210);
}

#[test]
fn an_explanation_is_the_commits_body_and_an_investigations_result() {
    let why = "Offsets were dropped.\n\nAutoloop-Record: autonomous/2030-01-01-night";
    let fixer = json!({"outcome": "done", "summary": "Keep the zone\n\nIt was lost on save.", "explanation": why});
    let finder = json!({"outcome": "done", "explanation": "The cache is <never> read."});
    let night = Night::of(&["fix", "look"]).turns([saying(&fixer).write("a", "good"), saying(&finder)]).run();
    let message = night.world.history().into_iter().map(|it| it.message).find(|it| it.starts_with("Keep")).unwrap();
    assert!(
        message.starts_with("Keep the zone\n\nIt was lost on save.\n\nOffsets were dropped.\n\n Autoloop-Record"),
        "{message}"
    );

    let report = night.report();
    let forms = [
        report.to_text(),
        report.to_markdown(),
        json!(report).to_string(),
        html(&night.state, &Context::default()),
        night.log(),
    ];
    for form in forms {
        assert!(form.contains("Offsets were dropped.") && form.contains("The cache is "), "{form}");
    }
}
