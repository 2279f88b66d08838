//! A run that begins without a gate, and finds one.

use autoloop_core::memory::Turn;
use autoloop_core::ports::Purpose;

use crate::{Night, broken, done, minutes};

/// `npm test` has one test, which fails while any file says `bad`.
fn new_project(ids: &[&str], counts: &'static str) -> Night {
    let mut night = Night::of(ids);
    night.state.settings.verify = None;
    night.world.shell(move |job, files| match job.purpose {
        Purpose::Setup => {
            let has_list = ["package.json", "requirements.txt", "Pipfile"].iter().any(|list| files.contains_key(*list));
            (i32::from(!has_list), String::new())
        }
        Purpose::Show => (0, files.len().to_string()),
        _ if files.values().any(|text| text == "bad") => (1, "# tests 1\n# pass 0\n# fail 1\n".to_owned()),
        _ => (0, counts.to_owned()),
    });
    night
}

const ONE_TEST: &str = "# tests 1\n# pass 1\n# fail 0\n";

fn with_tests(turn: Turn) -> Turn {
    turn.write("package.json", r#"{"scripts": {"test": "node --test"}}"#)
}

#[test]
fn the_first_tests_that_pass_are_the_gate_from_then_on() {
    let night =
        new_project(&["a", "b", "c"], ONE_TEST).turns([done("a"), with_tests(done("b")), broken("c"), done("c")]).run();
    assert_eq!((night.statuses().as_str(), night.order().as_str()), ("a=claimed b=gated c=gated", "a b c c"));
    let settings = &night.state.settings;
    assert_eq!((settings.gate(), settings.set_up()), (Some("npm test"), Some("npm install --no-package-lock")));
    assert!(
        night.prompt(1).contains("There is no gate yet") && night.prompt(2).contains("only if it passes: `npm test`")
    );
    assert!(night.report().to_text().contains("The gate is `npm test`, since item b."));
    assert!(night.report().distrust[0].contains("so 1 commit before that landed untested"));
}

#[test]
fn tests_that_fail_or_count_nothing_are_no_gate_and_the_next_session_is_told() {
    let night = new_project(&["a", "b"], ONE_TEST).turns([with_tests(broken("notes.md")), done("notes.md")]).run();
    assert_eq!((night.statuses().as_str(), night.state.settings.gate()), ("a=claimed b=gated", Some("npm test")));
    assert!(night.prompt(1).contains("When last tried, `npm test` failed"));

    let night = new_project(&["a"], "ok").turns([with_tests(done("a"))]).run();
    assert_eq!(night.state.settings.gate(), None);
    assert!(night.report().to_text().contains("`npm test` passed and counted no tests"));
}

#[test]
fn a_user_who_wants_no_gate_gets_none() {
    let mut night = new_project(&["a"], ONE_TEST).turns([with_tests(done("a"))]);
    night.state.settings.verify = Some(String::new());
    assert_eq!(night.run().statuses(), "a=claimed");
}

#[test]
fn a_change_that_began_before_there_was_a_gate_has_to_pass_it() {
    let night = new_project(&["a", "b"], ONE_TEST).lanes(2).agent(|job| match (job.item.as_str(), job.iteration) {
        ("a", _) => with_tests(done("a")).taking(minutes(5)),
        (_, 2) => broken("b").taking(minutes(5)),
        _ => done("b"),
    });
    let night = night.run();
    assert_eq!((night.statuses().as_str(), night.order().as_str()), ("a=gated b=gated", "a b b"));
}

#[test]
fn the_project_from_before_its_set_up_can_still_be_shown() {
    let shows = Turn::reporting(r#"{"outcome":"done","show":[{"title":"Files","run":"count"}]}"#);
    let night = new_project(&["a"], ONE_TEST).turns([with_tests(shows)]).run();
    let shown = night.report().items.remove(0).shown.remove(0).shown;
    assert_eq!([shown.before.output, shown.after.output], ["2", "3"]);
}

#[test]
fn the_set_up_follows_the_project() {
    let manifest = r#"{"dependencies": {"six": "1"}}"#;
    let turns = [done("a").write("Makefile", "test:\n\tnode --test\n"), done("b").write("package.json", manifest)];
    let night = new_project(&["a", "b"], ONE_TEST).turns(turns).run();
    let settings = &night.state.settings;
    assert_eq!((settings.gate(), settings.set_up()), (Some("make test"), Some("npm install --no-package-lock")));
    assert_eq!((night.report().gate_since, night.report().distrust), (Some("a".into()), Vec::new()));
}

#[test]
fn a_first_list_of_packages_brings_a_set_up_and_the_gate_moves_into_its_environment() {
    for (list, gate, set_up) in
        [("requirements.txt", "make test", "-r requirements.txt"), ("Pipfile", "pipenv run make test", "--dev")]
    {
        let first = done("a").write("Makefile", "test:\n\tpython3 -m unittest\n").write("till.py", "");
        let night = new_project(&["a", "b"], ONE_TEST).turns([first, done("b").write(list, "six")]).run();
        let settings = &night.state.settings;
        assert_eq!(
            (settings.gate(), settings.set_up().map(|it| it.ends_with(set_up))),
            (Some(gate), Some(true)),
            "{list}"
        );
    }
}
