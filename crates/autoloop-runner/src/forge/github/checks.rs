//! The checks that fail on a pull request's last commit.

use std::collections::BTreeMap;

use autoloop_core::morning::{FailedCheck, Hosted};
use serde_json::Value;

use super::GitHub;
use crate::forge::program::{Result, entries, words};

/// GitHub says of a job that ran out of time only that it was cancelled, and gives the reason in an annotation.
const TIMED_OUT: &str = "exceeded the maximum execution time";

impl GitHub {
    pub(super) fn failed_checks(&self, home: &Hosted, number: u64) -> Result<Vec<FailedCheck>> {
        let list = "/commits/nodes/0/commit/statusCheckRollup/contexts";
        let all = self.nodes(home, number, include_str!("checks.graphql"), list)?;
        let latest = latest(&all);
        let has_failure = latest.iter().any(|check| has_failed(check));
        let counts = |check: &&Value| {
            // Other jobs are cancelled by a person, or because one beside them failed.
            let notes = annotations(check);
            let is_unexplained = notes.is_empty() && !has_failure;
            has_failed(check) || (check["conclusion"] == "CANCELLED" && (notes.contains(TIMED_OUT) || is_unexplained))
        };
        Ok(latest.into_iter().filter(counts).map(|check| self.failed_check(home, check)).collect())
    }

    fn failed_check(&self, home: &Hosted, check: &Value) -> FailedCheck {
        let either = |one: &str, other: &str| check[one].as_str().or(check[other].as_str()).map(str::to_owned);
        let job = check["databaseId"].as_u64().filter(|_| check["checkSuite"]["app"]["slug"] == "github-actions");
        // A log that has expired is no reason to leave the check out.
        let log = job.and_then(|job| self.log(home, job).ok());
        let notes = Some(annotations(check)).filter(|_| log.is_none() || check["conclusion"] == "CANCELLED");
        let said =
            [either("title", "description"), either("summary", "summary"), log.as_deref().map(up_to_failure), notes];
        let output = said.into_iter().flatten().collect::<Vec<_>>().join("\n");
        FailedCheck {
            name: either("name", "context").unwrap_or_default(),
            address: either("detailsUrl", "targetUrl"),
            output,
        }
    }

    /// It is coloured, and is made plain before anyone sees it. Newer releases want to be told so, and older ones refuse that.
    fn log(&self, home: &Hosted, job: u64) -> Result<String> {
        let path = format!("repos/{}/actions/jobs/{job}/logs", home.path);
        let args = ["api", &path, "--hostname", &home.host, "--allow-escape-sequences"];
        self.gh.run(&args, "").or_else(|_| self.gh.run(&args[..4], ""))
    }
}

/// The last run of each check. The commit keeps the earlier ones too.
fn latest(all: &[Value]) -> Vec<&Value> {
    // One that has yet to start has no time, and is the newest.
    let age = |check: &Value| {
        let time = check["startedAt"].as_str().or(check["createdAt"].as_str()).map(str::to_owned);
        (time.is_none(), time, check["databaseId"].as_u64())
    };
    let mut runs: Vec<_> = all.iter().collect();
    runs.sort_by_key(|check| age(check));
    let mut latest = BTreeMap::new();
    for check in runs {
        let (suite, run) = (&check["checkSuite"], &check["checkSuite"]["workflowRun"]);
        let key = [&check["name"], &check["context"], &suite["app"]["slug"], &run["workflow"]["name"], &run["event"]];
        latest.insert(key.map(words), check);
    }
    latest.into_values().collect()
}

fn has_failed(check: &Value) -> bool {
    let end = check["conclusion"].as_str().or(check["state"].as_str());
    matches!(end, Some("FAILURE" | "ERROR" | "TIMED_OUT" | "STARTUP_FAILURE"))
}

fn annotations(check: &Value) -> String {
    Vec::from_iter(entries(&check["annotations"]["nodes"]).map(|note| words(&note["message"]))).join("\n")
}

/// A job's log without the time on each line, and without the tidying up that follows its last error.
fn up_to_failure(log: &str) -> String {
    let is_time = |word: &str| word.trim_start_matches('\u{feff}').parse::<jiff::Timestamp>().is_ok();
    let lines =
        log.lines().map(|line| line.split_once(' ').filter(|(first, _)| is_time(first)).map_or(line, |it| it.1));
    let lines: Vec<_> = lines.collect();
    lines[..lines.iter().rposition(|line| line.starts_with("##[error]")).map_or(lines.len(), |last| last + 1)]
        .join("\n")
}
