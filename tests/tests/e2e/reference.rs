//! The command and config reference, generated from the program's own help.

use std::fmt::Write;

use autoloop_tests::project::Project;

use crate::project;
use crate::schema::assert_published;

const OPENING: &str = "# Command and config reference

This page is generated from `--help-all`. `autoloop man` and `autoloop completions SHELL` give the same to your shell.

## Options of a run

`run`, `start`, `tick`, `prep`, `doctor` and `routine add` take these. Each is also a key of `autoloop.toml`, at the
top of the checkout, without its dashes in front: `budget-usd = 5`, `review = true`, `protect = [\"db/\"]`. Flags beat a
prepared STATE.json, which beats the [config files](projects.md#config-files). [`[[service]]`](standing-work.md#services) exists only there. A
committed config cannot [widen the sandbox](sandbox.md).
";

fn help(project: &Project, command: &str) -> String {
    let args: Vec<_> = command.split(' ').skip(1).chain(["--help-all"]).collect();
    let help = project.autoloop(&args).exits(0).stdout;
    // Every command has these.
    let is_common =
        |block: &&str| ["--run <", "-h, --help", "--help-all"].iter().any(|flag| block.trim_start().starts_with(flag));
    let blocks = help.split("\n\n").filter(|block| command == "autoloop" || !is_common(block));
    let lines =
        blocks.flat_map(|block| block.starts_with(|c: char| c != ' ').then_some("").into_iter().chain(block.lines()));
    lines.skip(1).map(|line| format!("{}\n", line.trim_end())).collect()
}

#[test]
fn the_short_help_has_ten_options() {
    let help = project().autoloop(&["run", "--help"]).exits(0).says("--help-all").stdout;
    let options = help.lines().map(str::trim_start).filter(|line| line.starts_with('-') && !line.contains("--help"));
    assert_eq!(options.count(), 10, "{help}");
}

/// The sections from `Work:` to the examples, which several commands share.
fn shared(help: &str) -> &str {
    let rest = help.find("\nWork:\n").map_or("", |start| &help[start..]);
    rest.split("\nExample").next().unwrap()
}

fn describe(project: &Project, command: &str, page: &mut String) {
    let help = help(project, command);
    let own = if shared(&help).is_empty() {
        help.clone()
    } else {
        help.replace(shared(&help), "\nAnd the options of a run.\n")
    };
    write!(page, "\n## `{command}`\n\n```text\n{own}```\n").unwrap();
    let listed =
        help.split_once("\nCommands:\n").map_or("", |(_, rest)| rest).lines().take_while(|line| !line.is_empty());
    for name in
        listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).filter(|name| !["", "help"].contains(name))
    {
        describe(project, &format!("{command} {name}"), page);
    }
}

#[test]
fn the_reference_is_the_programs_help() {
    let project = project();
    let mut page = format!("{OPENING}\n```text{}```\n", shared(&help(&project, "autoloop run")));
    describe(&project, "autoloop", &mut page);
    assert_published("docs/reference.md", &page);
}

#[test]
fn the_harness_in_the_manual_is_the_example() {
    let (_, harness) = include_str!("../../../examples/minimal.rs").split_once("\n\n").unwrap();
    assert!(include_str!("../../../docs/embedding.md").contains(harness));
}

#[test]
fn every_option_of_a_run_is_a_key_of_the_config() {
    let project = project();
    let help = help(&project, "autoloop run");
    let flags: Vec<_> =
        shared(&help).lines().filter_map(|line| line.strip_prefix("      --")?.split([' ', '[']).next()).collect();
    assert!(flags.len() > 40, "{flags:?}");
    for flag in flags {
        // A date is the right type for no key.
        project.write("autoloop.toml", format!("{flag} = 2030-01-01"));
        project.autoloop(&["run", "Task"]).exits(1).says("autoloop.toml: line 1").never_says("unknown field");
    }
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    let project = project();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        project.autoloop(&["completions", shell]).exits(0).says("budget-usd");
    }
    project.autoloop(&["man", "--out", "../man"]).exits(0);
    assert!(project.sh("cat ../man/autoloop-run.1").contains(r"\-\-budget\-usd"));
}
