//! Asking test runners for the names of their tests, in ways that do not change what the gate means.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::process::Command;

use autoloop_core::counts::Tally;
use autoloop_core::ports::{CommandJob, Purpose};
use autoloop_core::project::{STACKS, TestRunner};
use autoloop_core::shell::{self, Statement, Word};

use crate::process;

const RSPEC_REPORT: &str = "rspec.json";

/// The job's command, with the flags and variables that its runners may need.
pub(super) fn command(job: &CommandJob, worktree: &Path, scratch: &Path) -> io::Result<Command> {
    // Nothing reads the names of a check's tests, and the check may compare its output.
    let is_asked = !matches!(job.purpose, Purpose::Check | Purpose::Finding | Purpose::Number | Purpose::Show);
    let script = if is_asked { with_flags(&job.command, job.focus.is_some()) } else { job.command.clone() };
    let mut command = process::shell(&script);
    // Some runners otherwise watch for changes, or write the snapshots that they should compare with.
    command.envs(env::var_os("CI").is_none().then_some(("CI", "1")));
    if !is_asked {
        return Ok(command);
    }
    let mut extend = |name: &str, more: &str| extend(&mut command, name, more);
    extend("PYTEST_ADDOPTS", if job.focus.is_some() { "-rpXfE -x" } else { "-rpXfE" });
    // A reporter of ours would take the place of the one that writes the user's reports.
    if !job.junit.is_empty() {
        return Ok(command);
    }
    let uses =
        |file: &str, words: &[&str]| worktree.join(file).exists() || words.iter().any(|it| job.command.contains(it));
    if uses("package.json", &["npm", "npx", "yarn", "jest", "vitest"]) {
        let script = scratch.join("names.cjs");
        fs::write(&script, include_str!("names.cjs"))?;
        extend("NODE_OPTIONS", &format!("--require {}", serde_json::json!(script)));
    }
    // These two variables take the place of the project's own options.
    let sets =
        |file: &str, option: &str| fs::read_to_string(worktree.join(file)).is_ok_and(|text| text.contains(option));
    if uses("Rakefile", &["rake"]) && !sets("Rakefile", ".options") {
        extend("TESTOPTS", "-v");
    }
    if uses("spec", &["rspec"]) && !sets(".rspec", "--out") && !job.command.contains("--out") {
        let report = scratch.join(RSPEC_REPORT);
        extend(
            "SPEC_OPTS",
            &format!("--format progress --format json --out {}", shell_words::quote(&report.to_string_lossy())),
        );
    }
    command.envs(job.focus.iter().map(|path| ("AUTOLOOP_FOCUS", worktree.join(path))));
    Ok(command)
}

/// Adds to a variable of options that the user may have set too.
pub(super) fn extend(command: &mut Command, name: &str, more: &str) {
    command.env(name, format!("{} {more}", env::var(name).unwrap_or_default()).trim_start());
}

/// Reads what the runners were asked to write.
pub(super) fn collect(scratch: &Path, tally: &mut Tally) {
    File::open(scratch.join(RSPEC_REPORT)).into_iter().for_each(|file| tally.feed_rspec(BufReader::new(file)));
}

/// For the runners that heed no variable. Each flag goes where its runner takes it.
fn with_flags(command: &str, stops_early: bool) -> String {
    let (mut asked, mut additions) = (command.to_owned(), flags_for(command, stops_early));
    additions.sort();
    additions.iter().rev().for_each(|(place, flags)| asked.insert_str(*place, flags));
    asked
}

/// The flags to add, each with its place in `command`.
fn flags_for(command: &str, stops_early: bool) -> Vec<(usize, String)> {
    let mut additions = Vec::new();
    for Statement { words, .. } in shell::parse(command) {
        for runner in STACKS.iter().flat_map(|stack| stack.runners).filter(|runner| !runner.names.is_empty()) {
            if let Some(last) = last_fixed_word(&words, runner) {
                additions.push((last.span.end, [runner.names, if stops_early { runner.stops } else { "" }].concat()));
            }
        }
        // A shell may be given it to run, and in those quotes a flag can have none of its own.
        for pair in words.windows(2).filter(|pair| pair[0].text.starts_with('-') && pair[0].text.ends_with('c')) {
            let Word { text, span } = &pair[1];
            if command.get(span.start + 1..span.end - 1) == Some(text) {
                let inner = flags_for(text, stops_early).into_iter().filter(|(_, flags)| !flags.contains('"'));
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
    use super::with_flags;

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
            assert_eq!(with_flags(command, false), asked);
        }
        assert_eq!(with_flags("go test ./...", true), "go test -v -failfast ./...");
    }
}
