//! What a reviewer's findings have to be, and to do, before they count.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::{health, mutation};
use crate::data::agent_report::ReportedFinding;
use crate::data::paths::{self, Part};
use crate::data::state::review::Reproduction;
use crate::data::state::{GateHealth, Measurement, State};
use crate::data::text;
use crate::reading::guard::Edit;

/// How often one change may go back to its agent.
pub(crate) const ROUNDS: u32 = 2;
/// The reviewer is asked for two, and each costs several runs.
pub(crate) const MOST_TRIED: usize = 4;
pub(crate) const LONGEST_REVIEW: Duration = Duration::from_mins(15);
const LEAST_PATIENCE: Duration = Duration::from_mins(1);
/// They are stored in STATE.json, and shown in a prompt.
const FILE_BYTES: u64 = 32 * 1024;
const OUTPUT_BYTES: u64 = 10 * 1024 * 1024;
const FAILURE_CHARS: usize = 2000;

/// Why a finding does not count.
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("its file {0} lies outside the project")]
    Outside(String),
    #[error("it overwrites {0}, which is part of the product")]
    Overwrites(String),
    #[error("its file {0} is not text")]
    NotText(String),
    #[error("its files have more than {} kB", FILE_BYTES / 1024)]
    TooLarge,
    #[error("its files could not be put in place")]
    NoPlace,
    #[error("its command hung")]
    Hangs,
    #[error("its command printed more than {} MB", OUTPUT_BYTES >> 20)]
    Floods,
    #[error("its command passes on the change")]
    Passes,
    #[error("its command failed only once in two runs")]
    DoesNotRepeat,
    #[error("its command or its files cannot be run")]
    CannotRun,
    #[error("only {MOST_TRIED} findings are tried")]
    TooMany,
}

impl Flaw {
    pub(crate) fn sentence(&self, claim: &str) -> String {
        format!("A finding was dropped, because {self}. It claimed: {}", text::one_line(claim, 300))
    }
}

/// A finding with its files. `written` are the reviewer's edits, which are all that is ever read for it.
pub(crate) fn reproduction(finding: &ReportedFinding, run: &str, written: &[Edit]) -> Result<Reproduction, Flaw> {
    let mut wanted = Vec::from_iter(written.iter().filter(|edit| edit.before.is_none() && run.contains(&edit.path)));
    for path in &finding.files {
        let plain = path.replace('\\', "/");
        let is_absolute = plain.starts_with(['/', '~']) || plain.get(1..3) == Some(":/");
        let is_it = |edit: &&Edit| match is_absolute {
            true => plain.ends_with(&format!("/{}", edit.path)),
            false => plain.trim_start_matches("./") == edit.path,
        };
        match written.iter().filter(is_it).max_by_key(|edit| edit.path.len()) {
            Some(edit) => wanted.push(edit),
            None if is_absolute || plain.split('/').any(|part| part == "..") => {
                return Err(Flaw::Outside(text::one_line(path, 200)));
            }
            // It may be a file of the project's own. If it is missing, the command cannot be run.
            None => {}
        }
    }
    let mut files = BTreeMap::new();
    for edit in wanted {
        let name = || text::one_line(&edit.path, 200);
        if edit.before.is_some() && paths::part(&edit.path) != Part::Test {
            return Err(Flaw::Overwrites(name()));
        }
        let content = edit.after.as_ref().ok_or(Flaw::NoPlace)?;
        if content.size > FILE_BYTES {
            return Err(Flaw::TooLarge);
        }
        if content.size > 0 && content.text.is_empty() {
            return Err(Flaw::NotText(name()));
        }
        files.insert(edit.path.clone(), content.text.clone());
    }
    if files.values().map(|text| text.len() as u64).sum::<u64>() > FILE_BYTES {
        return Err(Flaw::TooLarge);
    }
    Ok(Reproduction { claim: finding.claim.clone(), run: run.to_owned(), files })
}

/// How long a finding's command may run before it counts as hanging.
pub(crate) fn patience(state: &State, gate: Option<&Measurement>) -> Duration {
    gate.map_or(LEAST_PATIENCE, |gate| mutation::patience(state, gate).max(LEAST_PATIENCE))
}

/// What is wrong with one run of a finding's command, whatever its result. It has `rewritten` these tracked files.
pub(crate) fn misconduct(run: &Measurement, rewritten: &[String], finding: &Reproduction) -> Option<Flaw> {
    if run.printed > OUTPUT_BYTES {
        return Some(Flaw::Floods);
    }
    if run.exit_code.is_none() {
        return Some(Flaw::Hangs);
    }
    let is_product = |path: &&String| {
        !finding.files.contains_key(*path) && paths::part(path) == Part::Product && !paths::is_lockfile(path)
    };
    rewritten.iter().find(is_product).map(|path| Flaw::Overwrites(text::one_line(path, 200)))
}

/// Whether a command that fails on the old tree too has failed before it could show anything.
///
/// A name that is missing counts as the change's own fault if the failure leads through one of its `changed` files.
pub(crate) fn cannot_run(run: &Measurement, changed: &[String]) -> bool {
    static NOT_BUILT: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(concat!(
            r"(?m)^error(?:\[E\d+\]|: (?:could not compile|no \w+ target))|\[(?:build|setup) failed\]",
            r"|^\S+\.go:\d+:\d+: |^\S+[:(]\d+[\d:,)]*: (?:fatal )?error\b|error TS\d+",
        ))
    });
    static NOT_LOADED: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(concat!(
            r"\b(?:Indentation|Load)Error\b|\d: (?:[Ss]yntax error|cannot open)|can't open file|No module named",
            r"|Cannot find (?:module|package)|Could not find '|file or directory not found",
        ))
    });
    let said = format!("{}\n{}", run.highlights, run.output);
    let is_in = |path: &String| said.contains(&format!("{path}:")) || said.contains(&format!("{path}\", line"));
    let is_unloaded =
        run.tests.is_some_and(|tests| tests.broken) || NOT_LOADED.is_match(&said) || mutation::lacks_a_name(&said);
    matches!(run.exit_code, Some(126 | 127))
        || health::health(run) == GateHealth::Empty
        || NOT_BUILT.is_match(&said)
        || (is_unloaded && !changed.iter().any(is_in))
}

/// Whether a dispute is about the bug with this number. One that names none is about them all.
pub(crate) fn is_about(dispute: &str, number: usize) -> bool {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(?im)(?:^|[.;] )bug (\d+):"));
    let mut named = NAMED.captures_iter(dispute).peekable();
    named.peek().is_none() || named.any(|found| found[1].parse() == Ok(number))
}

/// What the agent and the user are shown of a failure.
pub(crate) fn shown(run: &Measurement) -> String {
    match text::ends(run.output.trim_end(), FAILURE_CHARS) {
        output if output.trim().is_empty() => format!("It {}, and printed nothing.", run.result()),
        output => output,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_products_own_error_is_told_from_a_finding_that_cannot_be_run() {
        for (output, is_unrunnable) in [
            ("shop: error: unrecognized arguments: --tsv", false),
            ("syntax error near WHERE", false),
            ("  File \"/w/shop.py\", line 2\nModuleNotFoundError: No module named 'tax'", false),
            ("  File \"/w/bug.py\", line 2\nModuleNotFoundError: No module named 'tax'", true),
            ("bug.c:3:1: error: expected ';'", true),
            ("./bug_test.go:5:2: undefined: Tax", true),
            ("error[E0425]: no function `tax`\n --> shop.py:1", true),
            ("sh: 0: cannot open bug.sh: No such file", true),
        ] {
            let run = Measurement::new("", Some(1), Duration::ZERO, output);
            assert_eq!(cannot_run(&run, &["shop.py".to_owned()]), is_unrunnable, "{output}");
        }
    }

    #[test]
    fn a_dispute_may_be_of_one_bug_among_several() {
        assert_eq!([1, 2].map(|number| is_about("Bug 2: it is meant. Bug 1 is mended.", number)), [false, true]);
        assert_eq!([1, 2].map(|number| is_about("It is meant.", number)), [true, true]);
    }
}
