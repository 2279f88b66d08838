//! What an agent session proposes.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::findings::{self, Flaw};
use crate::data::agent_report::{AgentReport, Outcome, keeps_promise};
use crate::data::history::LeftOut;
use crate::data::json::is_default;
use crate::data::session::{AgentEnd, Outage, Role, Session, UsageWindow};
use crate::data::state::{ItemId, Review, ReviewVerdict, Runner, Settings, Spend, WaitingChange};
use crate::data::text;
use crate::data::time::Moment;
use crate::reading::guard::Edit;

const CACHE_NOTE: &str = "Not committed, because it is a cache that .gitignore should name";

/// One iteration's task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub(crate) iteration: u32,
    pub(crate) item: ItemId,
    pub(crate) role: Role,
    pub(crate) runner: Runner,
    pub(crate) started_at: Moment,
}

/// What one iteration may spend, with its review.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Allowance {
    /// All that is left of the budget, if there is one.
    #[default]
    Rest,
    Usd(f64),
}

/// An iteration in flight, as the schedule sees it.
#[derive(Clone, Copy)]
pub(crate) struct Flying<'a> {
    pub(crate) assignment: &'a Assignment,
    pub(crate) allowance: Allowance,
    /// Set once its session is over.
    pub(crate) proposal: Option<&'a Proposal>,
}

/// Why an attempt was cut short, through no fault of the agent's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Interruption {
    /// A signal or a `cancel` stopped it.
    Stop,
    /// The engine died.
    Death,
    /// The engine stopped on an error, such as a full disk.
    Failure,
    /// Its edits cannot be merged with what was committed meanwhile.
    Conflict,
}

/// A session, cut down to what judging it needs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Proposal {
    pub(crate) end: AgentEnd,
    pub(crate) report: Option<AgentReport>,
    /// Why the report that it wrote could not be read.
    pub(crate) report_fault: Option<String>,
    pub(crate) last_words: String,
    pub(crate) spend: Spend,
    /// The part of that which its reviewers used.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) review_spend: Spend,
    pub(crate) rest: Option<Outage>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) windows: Vec<UsageWindow>,
    /// For the report's list of what to distrust.
    pub(crate) doubts: Vec<String>,
    /// For the log.
    pub(crate) notes: Vec<String>,
    /// The changes that no snapshot could take, each with its cause.
    pub(crate) refused: Vec<String>,
    /// The hosts that a restricted network refused to the session.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) refused_hosts: Vec<String>,
    pub(crate) interruption: Option<Interruption>,
    /// How long the session took.
    pub(crate) took: Duration,
    /// What landed while it was in flight, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) landed_meanwhile: Option<String>,
}

impl Proposal {
    pub(crate) fn from_session(session: Session, settings: &Settings) -> Self {
        let mut doubts: Vec<_> = session.notes.iter().take(10).map(|note| text::one_line(note, 300)).collect();
        let read = session.report.as_deref().map(AgentReport::read).transpose();
        let (written, report_fault) = read.map_or_else(|why| (None, Some(why.to_string())), |report| (report, None));
        let notes: Vec<_> = report_fault.iter().map(|why| format!("The agent's report was ignored: {why}.")).collect();
        doubts.extend(notes.clone());
        let promised = keeps_promise(&session.last_message, settings.promise());
        let report = written.or_else(|| promised.then(|| AgentReport::new(Outcome::Done)));
        let end = match session.end {
            AgentEnd::Failed(how) => AgentEnd::Failed(text::one_line(&how, 300)),
            AgentEnd::NeedsAttention(what) => AgentEnd::NeedsAttention(text::one_line(&what, 600)),
            end => end,
        };
        if let (Some(_), Some(how)) = (&report, failure(&end, settings)) {
            doubts.push(format!("The agent {how} after it reported."));
        }
        let last_words = text::tail(&session.last_message, 1500);
        let interruption = (end == AgentEnd::Stopped).then_some(Interruption::Stop);
        let Session { spend, rest, windows, refused_hosts, .. } = session;
        Self {
            end,
            report,
            report_fault,
            last_words,
            spend,
            rest,
            windows,
            refused_hosts,
            doubts,
            notes,
            interruption,
            ..Self::default()
        }
    }

    /// What this comes to as a review, given the files that the reviewer has `written`.
    pub(crate) fn as_review(&self, settings: &Settings, written: &[Edit]) -> Review {
        let has_answered = |it: &&AgentReport| it.outcome != Outcome::NeedsDecision || !it.findings.is_empty();
        let Some(report) = self.report.as_ref().filter(has_answered) else {
            return Review::failed(match &self.end {
                AgentEnd::Unavailable(Outage { reason, .. }) | AgentEnd::NeedsAttention(reason) => {
                    format!("was unavailable ({reason})")
                }
                AgentEnd::OverBudget => "reached the budget".to_owned(),
                AgentEnd::TimedOut => "ran out of time".to_owned(),
                end => failure(end, settings).unwrap_or_else(|| "gave no verdict".to_owned()),
            });
        };
        let (mut untried, mut dropped, mut objections) = (Vec::new(), Vec::new(), Vec::new());
        for finding in &report.findings {
            match finding.run.as_ref().map(|run| findings::reproduction(finding, run, written)) {
                None => objections.push(&finding.claim),
                Some(Ok(reproduction)) if untried.len() < findings::MOST_TRIED => untried.push(reproduction),
                Some(Ok(_)) => dropped.push(Flaw::TooMany.sentence(&finding.claim)),
                Some(Err(flaw)) => dropped.push(flaw.sentence(&finding.claim)),
            }
        }
        // What has a command is judged by that, whatever the reviewer says.
        let has_commands = objections.len() < report.findings.len();
        let objects = !has_commands && (report.outcome == Outcome::Blocked || !objections.is_empty());
        let words = report.summary.iter().chain(&report.handoff).chain(&report.next_action).chain(objections);
        let words = Vec::from_iter(words.cloned()).join("\n");
        Review {
            verdict: if objects { ReviewVerdict::Refuted } else { ReviewVerdict::Upheld },
            reasons: if words.is_empty() { "no reasons given".to_owned() } else { words },
            distrust: report.distrust.clone(),
            untried,
            dropped,
        }
    }

    /// Takes in what its reviewer's session has used.
    pub(crate) fn add_review(&mut self, review: &Self, is_same_runner: bool) {
        self.spend += &review.spend;
        self.review_spend += &review.spend;
        if is_same_runner {
            self.rest = self.rest.take().or(review.rest.clone());
            if !review.windows.is_empty() {
                self.windows.clone_from(&review.windows);
            }
        }
    }

    /// What stands for a session whose engine went before it. Nobody knows what it cost.
    pub(crate) fn unfinished(cause: Interruption) -> Self {
        Self { spend: Spend::unknown(), interruption: Some(cause), ..Self::default() }
    }

    /// A session that failed in this way, and did nothing.
    pub(crate) fn failed(how: String) -> Self {
        Self { end: AgentEnd::Failed(how), ..Self::default() }
    }

    /// What stands for a finished change that comes up for its verdict with no session.
    pub(crate) fn of_waiting(change: &WaitingChange) -> Self {
        Self { report: AgentReport::deserialize(&change.report).ok(), ..Self::default() }
    }

    /// Whether the next session might well end the same way.
    pub(crate) fn is_bad_sign(&self) -> bool {
        use AgentEnd::*;
        self.rest.is_some() || matches!(self.end, Failed(_) | Unavailable(_) | NeedsAttention(_))
    }

    pub(crate) fn outcome(&self) -> Option<Outcome> {
        self.report.as_ref().map(|report| report.outcome)
    }

    pub(crate) fn summary(&self) -> Option<&str> {
        self.report.as_ref()?.summary.as_deref()
    }

    /// The notes on files that the agent made and that will never land.
    pub(crate) fn cache_notes(&self) -> impl Iterator<Item = &String> {
        self.notes.iter().filter(|note| note.starts_with(CACHE_NOTE))
    }

    /// Says what a snapshot or a sweep left out.
    pub(crate) fn note_left_out(&mut self, left_out: &[LeftOut]) {
        let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
        for entry in left_out {
            let (why, path) = match entry {
                LeftOut::Cache(path) => (CACHE_NOTE, path),
                LeftOut::NestedRepository(path) => ("A nested git repository, taken as plain files", path),
                LeftOut::Record(path) => ("Ignored, because only the engine writes the run's records", path),
                LeftOut::Litter(path) => ("Left behind by verification, and not committed", path),
                LeftOut::Refused { path, why } => {
                    let line = format!("{}: {}", text::one_line(path, 200), text::one_line(why, 300));
                    self.refused.extend(Some(line).filter(|line| !self.refused.contains(line)));
                    continue;
                }
            };
            match groups.iter_mut().find(|(known, _)| *known == why) {
                Some((_, paths)) => paths.push(path),
                None => groups.push((why, vec![path])),
            }
        }
        for (why, paths) in groups {
            let note = format!("{why}: {}.", text::some_of(&paths, 5));
            if !self.notes.contains(&note) {
                self.notes.push(note);
            }
        }
    }
}

/// How a session failed, to follow "the agent".
pub(crate) fn failure(end: &AgentEnd, settings: &Settings) -> Option<String> {
    let period = crate::data::time::Period::from;
    match end {
        AgentEnd::Failed(how) => Some(how.clone()),
        AgentEnd::TimedOut => Some(format!("timed out after {}", period(settings.timeout()))),
        AgentEnd::WentSilent => Some(format!("timed out after {} of silence", period(settings.idle_timeout()))),
        _ => None,
    }
}

impl fmt::Display for Interruption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stop => "stopped on request",
            Self::Failure => "the engine stopped on an error",
            Self::Death => "the engine died",
            Self::Conflict => "its edits conflict with a commit that was made on the branch meanwhile",
        })
    }
}
