//! Asking test runners for the names of their tests, in ways that do not change what the gate means.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::process::Command;

use autoloop_core::counts::Tally;
use autoloop_core::ports::{CommandJob, Purpose, Site};
use autoloop_core::project::{STACKS, TestRunner};
use autoloop_core::shell::{self, Statement, Word};

use crate::host::files::{open_regular, read_text};
use crate::process;

const RSPEC_REPORT: &str = "rspec.json";

/// What a command is given beyond what the user wrote.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asked {
    Names,
    Nothing,
}

/// Nothing reads the names of a check's tests, and the check may compare its output.
pub(super) fn runs_tests(job: &CommandJob) -> bool {
    use Purpose::{Check, Finding, Fix, Number, Setup, Show};
    !matches!(job.purpose, Setup | Fix | Check | Finding | Number | Show)
}

/// The job's command, with the flags and variables that its runners may need.
pub(super) fn command(job: &CommandJob, worktree: &Path, scratch: &Path, asked: Asked) -> io::Result<Command> {
    let is_asked = asked == Asked::Names && runs_tests(job);
    let mut command = process::shell(&if is_asked { script(job, worktree) } else { job.command.clone() });
    // Some runners otherwise watch for changes, or write the snapshots that they should compare with.
    command.envs(env::var_os("CI").is_none().then_some(("CI", "1")));
    // What a task runner replays is what another tree, or an agent, has left in its cache.
    command.env("TURBO_FORCE", "true").env("NX_SKIP_NX_CACHE", "true");
    if !is_asked {
        return Ok(command);
    }
    let (users, mut extend) = (Users::of(job, worktree), |name: &str, more: &str| extend(&mut command, name, more));
    extend("PYTEST_ADDOPTS", if job.focus.is_some() { "-rpXfE -x" } else { "-rpXfE" });
    if users.node {
        let script = scratch.join("names.cjs");
        fs::write(&script, include_str!("names.cjs"))?;
        fs::write(scratch.join("playwright.cjs"), include_str!("playwright.cjs"))?;
        extend("NODE_OPTIONS", &format!("--require {}", serde_json::json!(script)));
    }
    if users.rake {
        extend("TESTOPTS", "-v");
    }
    if users.rspec {
        let report = scratch.join(RSPEC_REPORT);
        extend(
            "SPEC_OPTS",
            &format!("--format progress --format json --out {}", shell_words::quote(&report.to_string_lossy())),
        );
    }
    command.envs(job.focus.iter().filter(|_| job.junit.is_empty()).map(|path| ("AUTOLOOP_FOCUS", worktree.join(path))));
    Ok(command)
}

/// Whether anything that the job may run would notice that it is asked.
pub(super) fn adds_to(job: &CommandJob, site: &Site) -> bool {
    let Users { node, rake, rspec } = Users::of(job, &site.worktree);
    let pytest = job.command.contains("pytest")
        || ["pyproject.toml", "setup.py"].iter().any(|it| site.worktree.join(it).exists());
    runs_tests(job) && (node || rake || rspec || pytest || script(job, &site.worktree) != job.command)
}

/// The runners that are asked through a variable, where the job may start them.
struct Users {
    node: bool,
    rake: bool,
    rspec: bool,
}

impl Users {
    fn of(job: &CommandJob, worktree: &Path) -> Self {
        let is_named = |words: &str| words.split(' ').any(|word| job.command.contains(word));
        // A reporter of ours would take the place of the one that writes the user's reports.
        let uses = |file: &str, words: &str| job.junit.is_empty() && (worktree.join(file).exists() || is_named(words));
        // The variables of Rake and RSpec take the place of the project's own options.
        let sets = |file: &str, option: &str| has_text(&worktree.join(file), option);
        Self {
            node: uses("package.json", "npm npx yarn bun jest vitest playwright turbo"),
            rake: uses("Rakefile", "rake") && !sets("Rakefile", ".options"),
            rspec: uses("spec", "rspec") && !sets(".rspec", "--out") && !job.command.contains("--out"),
        }
    }
}

fn has_text(file: &Path, text: &str) -> bool {
    file.is_file() && read_text(file).is_some_and(|whole| whole.contains(text))
}

fn script(job: &CommandJob, worktree: &Path) -> String {
    // With this runner, `dotnet test` takes other flags.
    let mut folders = job.folders.iter().map(|folder| worktree.join(folder)).chain([worktree.to_owned()]);
    let is_platform = folders.any(|folder| has_text(&folder.join("global.json"), "Microsoft.Testing.Platform"));
    with_flags(&job.command, Flags { stops_early: job.focus.is_some(), is_testing_platform: is_platform })
}

#[derive(Clone, Copy, Default)]
struct Flags {
    stops_early: bool,
    is_testing_platform: bool,
}

impl Flags {
    fn of(self, runner: &TestRunner) -> String {
        if self.is_testing_platform && runner.words == "dotnet test" {
            return " --output Detailed".to_owned();
        }
        [runner.names, if self.stops_early { runner.stops } else { "" }].concat()
    }
}

/// Adds to a variable of options that the user may have set too.
pub(super) fn extend(command: &mut Command, name: &str, more: &str) {
    command.env(name, format!("{} {more}", env::var(name).unwrap_or_default()).trim_start());
}

/// Reads what the runners were asked to write.
pub(super) fn collect(scratch: &Path, tally: &mut Tally) {
    File::open(scratch.join(RSPEC_REPORT)).into_iter().for_each(|file| tally.feed_rspec(BufReader::new(file)));
    let pattern = format!("{}/playwright-*.xml", glob::Pattern::escape(&scratch.to_string_lossy()));
    for file in glob::glob(&pattern).into_iter().flatten().flatten().filter_map(|path| open_regular(&path)) {
        tally.feed_runners_report(BufReader::new(file));
    }
}

/// For the runners that heed no variable. Each flag goes where its runner takes it.
fn with_flags(command: &str, flags: Flags) -> String {
    let (mut asked, mut additions) = (command.to_owned(), flags_for(command, flags));
    additions.sort();
    additions.iter().rev().for_each(|(place, flags)| asked.insert_str(*place, flags));
    asked
}

/// The flags to add, each with its place in `command`.
fn flags_for(command: &str, flags: Flags) -> Vec<(usize, String)> {
    let mut additions = Vec::new();
    for Statement { words, .. } in shell::parse(command) {
        for runner in STACKS.iter().flat_map(|stack| stack.runners).filter(|runner| !runner.names.is_empty()) {
            if let Some(last) = last_fixed_word(&words, runner) {
                additions.push((last.span.end, flags.of(runner)));
            }
        }
        // A shell may be given it to run, and in those quotes a flag can have none of its own.
        for pair in words.windows(2).filter(|pair| pair[0].text.starts_with('-') && pair[0].text.ends_with('c')) {
            let Word { text, span } = &pair[1];
            if command.get(span.start + 1..span.end - 1) == Some(text) {
                let inner = flags_for(text, flags).into_iter().filter(|(_, flags)| !flags.contains('"'));
                additions.extend(inner.map(|(place, flags)| (span.start + 1 + place, flags)));
            }
        }
    }
    additions
}

/// The last word of the runner's call that has to come before any flag, as Go's `-C DIR` and unittest's `discover` do.
fn last_fixed_word<'a>(words: &'a [Word], runner: &TestRunner) -> Option<&'a Word> {
    let call: Vec<_> = runner.words.split(' ').collect();
    let is_call = |some: &[Word]| some.iter().zip(&call).all(|(word, it)| word.text.rsplit('/').next() == Some(it));
    let last = words.windows(call.len()).position(is_call)? + call.len() - 1;
    let fixed = match words.get(last + 1).map(|word| word.text.as_str()) {
        Some("-C") => 2,
        Some(next) if next == "discover" || next.starts_with("-C=") => 1,
        _ => 0,
    };
    words.get(last + fixed)
}

#[cfg(test)]
mod tests {
    use super::{Flags, with_flags};

    #[test]
    fn each_flag_goes_where_its_runner_takes_it() {
        for (command, asked) in [
            (
                "cargo test && go test ./... && go tests; go test",
                "cargo test && go test -v ./... && go tests; go test -v",
            ),
            ("go test -C 'my app' ./... && go test -C=b", "go test -C 'my app' -v ./... && go test -C=b -v"),
            (
                "python -m unittest discover -s t; python -m unittest",
                "python -m unittest discover -v -s t; python -m unittest -v",
            ),
            ("sh -c 'go test .' && grep -q 'go test .' f", "sh -c 'go test -v .' && grep -q 'go test .' f"),
            (r#"sh -c "dotnet test App.sln""#, r#"sh -c "dotnet test App.sln""#),
        ] {
            assert_eq!(with_flags(command, Flags::default()), asked);
        }
        assert_eq!(
            with_flags("go test ./...", Flags { stops_early: true, ..Flags::default() }),
            "go test -v -failfast ./..."
        );
        let platform = Flags { is_testing_platform: true, ..Flags::default() };
        assert_eq!(with_flags("dotnet test --no-build", platform), "dotnet test --output Detailed --no-build");
    }
}
