//! Asking test runners for the names of their tests, in ways that do not change what the gate means.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::process::Command;

use autoloop_core::counts::Tally;
use autoloop_core::ports::CommandJob;

use crate::process;

const RSPEC_REPORT: &str = "rspec.json";

/// The job's command, with the flags and variables that its runners may need.
pub(super) fn command(job: &CommandJob, worktree: &Path, scratch: &Path) -> io::Result<Command> {
    let mut command = process::shell(&with_flags(&job.command, job.focus.is_some()));
    // Some runners otherwise watch for changes, or write the snapshots that they should compare with.
    command.envs(env::var_os("CI").is_none().then_some(("CI", "1")));
    let mut extend = |name: &str, more: &str| {
        command.env(name, format!("{} {more}", env::var(name).unwrap_or_default()).trim_start());
    };
    extend("PYTEST_ADDOPTS", if job.focus.is_some() { "-rfEpX -x" } else { "-rfEpX" });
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
    if uses("Rakefile", &["rake"]) {
        extend("TESTOPTS", "-v");
    }
    if uses("spec", &["rspec"]) {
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
    let runners = [
        ("go test", " -v", " -failfast"),
        ("-m unittest", " -v", " -f"),
        ("dotnet test", r#" --logger "console;verbosity=normal""#, ""),
    ];
    let mut asked = command.to_owned();
    for (words, names, stop) in runners {
        for (at, _) in asked.clone().rmatch_indices(words) {
            let (before, after) = (&asked[..at], &asked[at + words.len()..]);
            if !before.ends_with(char::is_alphanumeric) && after.chars().next().is_none_or(|c| " ;&|)\n".contains(c)) {
                let place = at + words.len() + opening(after);
                asked.insert_str(place, &[names, if stops_early { stop } else { "" }].concat());
            }
        }
    }
    asked
}

/// The length of the arguments that have to come first: Go's `-C DIR`, and unittest's `discover`.
fn opening(args: &str) -> usize {
    let Some(folder) = args.strip_prefix(" -C ").or(args.strip_prefix(" -C=")) else {
        return if args.starts_with(" discover") { " discover".len() } else { 0 };
    };
    let mut quote = None;
    let is_end = |c: char| {
        quote = if quote == Some(c) { None } else { quote.or("\"'".contains(c).then_some(c)) };
        quote.is_none() && " ;&|)\n".contains(c)
    };
    " -C ".len() + folder.find(is_end).unwrap_or(folder.len())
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
        ] {
            assert_eq!(with_flags(command, false), asked);
        }
        assert_eq!(with_flags("go test ./...", true), "go test -v -failfast ./...");
    }
}
