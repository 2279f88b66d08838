//! `fix`: the formatter that runs before the gate.

use autoloop_core::memory::Turn;

use crate::Night;

/// The gate wants capitals in `.rs` files other than `old.rs`, and the formatter gives them to all.
fn formatted(exit_code: i32, turns: impl IntoIterator<Item = Turn>) -> Night {
    let mut night = Night::of(&["a"]).turns(turns);
    night.world.commit_file("old.rs", "untidy");
    night.state.settings.fix = Some("format".into());
    night.world.shell(move |job, files| {
        let mut sources = files.iter_mut().filter(|(path, _)| path.ends_with(".rs"));
        if job.command == "format" {
            sources.for_each(|(_, text)| *text = text.to_uppercase());
            files.insert("formatter.log".into(), String::new());
            return (exit_code, String::new());
        }
        (sources.any(|(path, text)| path != "old.rs" && *text != text.to_uppercase()).into(), String::new())
    });
    night.run()
}

#[test]
fn it_costs_no_strike_and_keeps_to_the_files_that_the_agent_touched() {
    for exit_code in [0, 1] {
        let night = formatted(exit_code, [Turn::done("Add it").write("new.rs", "untidy")]);
        let files = night.world.history().pop().unwrap().files;
        assert_eq!(
            (night.statuses(), night.order(), night.files()),
            ("a=gated".into(), "a".into(), "new.rs old.rs".into())
        );
        assert_eq!([&files["new.rs"], &files["old.rs"]], ["UNTIDY", "untidy"]);
        assert_eq!(night.log().contains("The formatter failed with exit code 1"), exit_code == 1);
        assert!(night.prompt(0).contains("formats the files that you changed: `format`"));
    }
}

#[test]
fn what_a_crashed_formatter_wrote_is_dropped() {
    let night =
        formatted(2, [Turn::done("Add it").write("new.rs", "untidy"), Turn::done("Add it").write("new.rs", "TIDY")]);
    assert_eq!(night.world.history().pop().unwrap().files["new.rs"], "TIDY");
}

#[test]
fn an_agent_may_not_rewrite_the_formatter() {
    let mut night = Night::of(&["a"]).agent(|_| Turn::done("Tidy").write("format.sh", "true"));
    night.world.commit_file("format.sh", "prettier -w .");
    night.state.settings.fix = Some("sh format.sh".into());
    assert!(night.run().report().decisions[0].contains("format.sh"));
}
