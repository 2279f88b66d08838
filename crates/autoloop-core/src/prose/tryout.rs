//! What `init` shows.

use std::collections::BTreeMap;

use super::checkup::{failure, lacking_files};
use crate::data::state::{GateHealth, Measurement};
use crate::data::text::{self, one_line};
use crate::policy::judge::health::health;
use crate::policy::tryout::{StepFate, Tried, Tryout, is_far_short};
use crate::reading::project::{Authority, Kind, Omission, lacking_name, stale_lock, unreached_host};

const COMMAND_CHARS: usize = 200;

impl Tryout {
    /// What was tried, what was left out and why, and what came of it all.
    pub fn account(&self) -> String {
        let rows: String = self.tried.iter().map(row).collect();
        let mut left_out: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for Omission { source, what, why } in &self.omissions {
            let what = if what.is_empty() { "all of it".to_owned() } else { format!("`{}`", one_line(what, 80)) };
            left_out.entry(one_line(source, 200)).or_default().push(format!("    {what}: {}\n", one_line(why, 300)));
        }
        let left_out: String =
            left_out.into_iter().map(|(source, lines)| format!("  {source}\n{}", lines.concat())).collect();
        let parts = [("Tried, in a new worktree:", rows), ("Left out, and not tried:", left_out)];
        let parts =
            parts.into_iter().filter(|(_, body)| !body.is_empty()).map(|(title, body)| format!("{title}\n{body}\n"));
        text::plain(&(parts.collect::<String>() + &self.result()))
    }

    fn result(&self) -> String {
        let failed = |kind| {
            self.tried.iter().filter(move |it| it.step.kind == kind && !it.passed() && it.fate != StepFate::Replaced)
        };
        // Of the commands of the tool that the project prefers, the last is the plainest.
        let tool = |it: &Tried| it.step.command.split(' ').next().map(str::to_owned);
        let preferred = failed(Kind::Test).next().and_then(tool);
        let tests = failed(Kind::Test).rfind(|it| tool(it) == preferred);
        match (&self.together, failed(Kind::SetUp).next().or(tests)) {
            (Some(gate), _) if self.is_green() => {
                let lines = [format!("Together, the gate {} in {}.", gate.summary(), seconds(gate))];
                lines.into_iter().chain(self.gaps(gate)).collect::<Vec<_>>().join("\n")
            }
            (Some(run), _) => {
                format!(
                    "Each step passed alone, but `{}` {}:\n{}",
                    one_line(&run.command, 400),
                    run.result(),
                    quoted(run)
                )
            }
            (None, Some(tried)) => {
                let command = one_line(&tried.run.command, COMMAND_CHARS);
                let with_files = lacking_files(&tried.run);
                let remedy = match lacking_name(&tried.run.output) {
                    _ if let Some(remedy) = &with_files => remedy,
                    _ if tried.run.obstacle.is_some() => "Allow that, and run `autoloop init` again.",
                    _ if stale_lock(&tried.run.output) => {
                        "Update the lock file, commit it, and run `autoloop init` again."
                    }
                    _ if tried.run.failures() > 0 => {
                        "Mend those tests, or let them fail with `autoloop init --accept-failing`."
                    }
                    Some(_) => "Install that, and run `autoloop init` again.",
                    None if unreached_host(&tried.run.output).is_some() => {
                        "Run `autoloop init` again once this machine can reach that host, or a mirror of it."
                    }
                    None => "Mend that, or give the commands with --setup and --verify.",
                };
                format!("There is no gate, because `{command}` {}:\n{}{remedy}", cause(tried), quoted(&tried.run))
            }
            (None, None) => {
                "There is no gate: no manifest, CI job or task that is committed says how to run tests.".to_owned()
            }
        }
    }

    /// What the project demands and the gate lacks.
    fn gaps(&self, gate: &Measurement) -> Vec<String> {
        let is_lacking = |it: &&Tried| {
            !it.passed()
                && it.fate != StepFate::Replaced
                && it.step.kind != Kind::Fix
                && (it.step.authority < Authority::Convention || it.step.kind <= Kind::Test)
        };
        let lacking = self.tried.iter().filter(is_lacking);
        let mut gaps: Vec<_> = lacking
            .map(|it| format!("It lacks `{}`, which {}.", one_line(&it.step.command, COMMAND_CHARS), cause(it)))
            .collect();
        let has_lint = self.tried.iter().any(|it| {
            it.fate == StepFate::Gate && (it.step.kind > Kind::Test || it.step.authority == Authority::Given)
        });
        gaps.extend((!has_lint).then(|| "It has no lint of its own.".to_owned()));
        if let Some(tests) = gate.tests {
            let (seen, defined) = (tests.ran().saturating_add(tests.skipped), self.defined_tests);
            if is_far_short(seen, defined) {
                gaps.push(format!(
                    "It finds {}, and the project's files seem to define {defined}.",
                    text::count(seen as usize, "test")
                ));
            }
            if tests.skipped > seen / 20 {
                gaps.push(format!(
                    "It skips {} of its {seen} tests. If those need more packages, add them to `setup`.",
                    tests.skipped
                ));
            }
        }
        gaps.extend(match health(gate) {
            GateHealth::Empty => Some("It finds no tests yet, so the first change has to bring one.".to_owned()),
            _ => gate
                .tests
                .is_none()
                .then(|| "It shows no count of tests, so a deleted test would pass; see --junit.".to_owned()),
        });
        gaps
    }
}

fn row(tried: &Tried) -> String {
    let place = match tried.fate {
        StepFate::SetUp => "set-up",
        StepFate::Formatter => "formatter",
        StepFate::Gate => "gate",
        StepFate::FinalGate => "final gate",
        StepFate::Needless => "not needed",
        StepFate::Failed | StepFate::Replaced | StepFate::Rewrites => "left out",
    };
    let (command, source) = (one_line(&tried.step.command, COMMAND_CHARS), one_line(&tried.step.source, 200));
    let result = if tried.passed() { tried.run.summary() } else { cause(tried) };
    format!("  {place:<10} {:>7}  {command}\n{:22}{result}; from {source}\n", seconds(&tried.run), "")
}

/// Why a step is left out, to follow its command.
fn cause(Tried { step, run, fate }: &Tried) -> String {
    let said = || {
        let shown = format!("{}\n{}", run.highlights, text::last_lines(&run.output, 40));
        let is_error =
            |line: &&str| ["error", "fatal", "fail", "could not"].iter().any(|it| line.to_lowercase().contains(it));
        // make only says which of its targets failed.
        let mut lines = shown.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("make"));
        lines.clone().find(is_error).or(lines.next_back()).map(|line| format!(" ({})", one_line(line, 200)))
    };
    match lacking_name(&run.output) {
        _ if let Some(obstacle) = &run.obstacle => format!("{obstacle} ({})", obstacle.remedy()),
        _ if *fate == StepFate::Rewrites && step.kind == Kind::Fix => {
            "rewrites your committed files, so the project does not seem to follow it; set `fix` to use it anyway"
                .to_owned()
        }
        _ if *fate == StepFate::Rewrites => "changes tracked files as they are committed".to_owned(),
        _ if !run.lacks_files.is_empty() => {
            format!("needs what only your checkout has ({})", text::some_of(&run.lacks_files, 10))
        }
        _ if stale_lock(&run.output) => "fails on a lock file that is out of date".to_owned(),
        _ if run.failures() > 0 => run.summary(),
        Some(name) => format!("needs `{name}`, and that is not installed"),
        None if let Some(host) = unreached_host(&run.output) => format!("{}, and could not reach {host}", run.result()),
        None if run.command != step.command && step.needs.contains(&run.command) => {
            format!("needs `{}`, and that {}{}", one_line(&run.command, 100), run.result(), said().unwrap_or_default())
        }
        None => run.result() + &said().unwrap_or_default(),
    }
}

fn seconds(run: &Measurement) -> String {
    format!("{:.1}s", run.millis as f64 / 1e3)
}

fn quoted(run: &Measurement) -> String {
    failure(run).lines().map(|line| format!("  | {line}\n")).collect()
}
