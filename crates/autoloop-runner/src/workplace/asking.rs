//! Asking test runners for the names of their tests, in ways that do not change what the gate means.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::process::Command;

use autoloop_core::counts::Tally;
use autoloop_core::ports::{CommandJob, Purpose};
use autoloop_core::project::{STACKS, TestRunner};

use crate::process;

const RSPEC_REPORT: &str = "rspec.json";

/// The job's command, with the flags and variables that its runners may need.
pub(super) fn command(job: &CommandJob, worktree: &Path, scratch: &Path) -> io::Result<Command> {
    // Nothing reads the names of a check's tests, and the check may compare its output.
    let is_asked = job.purpose != Purpose::Check;
    let script = if is_asked { with_flags(&job.command, job.focus.is_some()) } else { job.command.clone() };
    let mut command = process::shell(&script);
    // Some runners otherwise watch for changes, or write the snapshots that they should compare with.
    command.envs(env::var_os("CI").is_none().then_some(("CI", "1")));
    if !is_asked {
        return Ok(command);
    }
    let mut extend = |name: &str, more: &str| {
        command.env(name, format!("{} {more}", env::var(name).unwrap_or_default()).trim_start());
    };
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

/// Reads what the runners were asked to write.
pub(super) fn collect(scratch: &Path, tally: &mut Tally) {
    File::open(scratch.join(RSPEC_REPORT)).into_iter().for_each(|file| tally.feed_rspec(BufReader::new(file)));
}

/// For the runners that heed no variable. Each flag goes where its runner takes it.
fn with_flags(command: &str, stops_early: bool) -> String {
    let mut asked = command.to_owned();
    let runners = STACKS.iter().flat_map(|stack| stack.runners).filter(|runner| !runner.names.is_empty());
    for &TestRunner { words, names, stops: stop, .. } in runners {
        for (at, _) in asked.clone().rmatch_indices(words) {
            let (before, after) = (&asked[..at], &asked[at + words.len()..]);
            // Inside quotes it is text, unless a shell is given it to run; and there a flag can have no quotes.
            let is_run = opening_quote(before).is_none_or(|at| before[..at].ends_with("c ") && !names.contains('"'));
            if is_run
                && !before.ends_with(char::is_alphanumeric)
                && after.chars().next().is_none_or(|c| " ;&|)\n".contains(c))
            {
                let place = at + words.len() + opening(after);
                asked.insert_str(place, &[names, if stops_early { stop } else { "" }].concat());
            }
        }
    }
    asked
}

/// Where the quote begins that is still open at the end of `text`.
fn opening_quote(text: &str) -> Option<usize> {
    let quotes = text.match_indices(['"', '\'']);
    quotes.fold(None, |open, (at, quote)| match open {
        None => Some(at),
        Some(start) => Some(start).filter(|start| !text[*start..].starts_with(quote)),
    })
}

/// The length of the arguments that have to come first: Go's `-C DIR`, and unittest's `discover`.
fn opening(args: &str) -> usize {
    let Some(folder) = args.strip_prefix(" -C ").or(args.strip_prefix(" -C=")) else {
        return if args.starts_with(" discover") { " discover".len() } else { 0 };
    };
    let mut ends = folder.match_indices([' ', ';', '&', '|', ')', '\n']).map(|(at, _)| at);
    " -C ".len() + ends.find(|at| opening_quote(&folder[..*at]).is_none()).unwrap_or(folder.len())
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
