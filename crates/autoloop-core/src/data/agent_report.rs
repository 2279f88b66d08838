//! What an agent says about its iteration.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::data::state::shown::{MOST_SHOWS, Show};
use crate::data::text;

const LIST_ENTRIES: usize = 10;
const SENTENCE_CHARS: usize = 600;
const NOTE_CHARS: usize = 4000;
const EXPLANATION_CHARS: usize = 12_000;
const FACT_CHARS: usize = 300;

/// How the agent says that its iteration ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// The item is finished.
    Done,
    /// A step is finished, and the item needs more.
    Progress,
    /// The item cannot be done.
    Blocked,
    /// The item needs an answer that only the user can give.
    NeedsDecision,
    /// The autopilot's item turned out not to be worth its diff.
    Dropped,
}

/// The agent's report. All of it is the agent's word.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(title = "autoloop agent report")]
#[non_exhaustive]
pub struct AgentReport {
    /// How the iteration ended.
    pub outcome: Outcome,
    /// What changed, as a commit subject.
    pub summary: Option<String>,
    /// Why it was done this way, as a commit's body. For an item that only investigates, the findings.
    pub explanation: Option<String>,
    /// Short facts about the project that would save a later session time.
    #[serde(default)]
    #[schemars(with = "Option<Vec<String>>")]
    pub learned: Vec<String>,
    /// The next step, as an instruction to a stranger.
    pub next_action: Option<String>,
    /// What the next attempt should understand.
    pub handoff: Option<String>,
    /// What was not verified.
    #[serde(default)]
    #[schemars(with = "Option<Vec<String>>")]
    pub distrust: Vec<String>,
    /// Questions for the user.
    #[serde(default)]
    #[schemars(with = "Option<Vec<String>>")]
    pub decisions: Vec<String>,
    /// Work to put in the queue.
    #[serde(default)]
    #[schemars(with = "Option<Vec<NewItem>>")]
    pub add: Vec<NewItem>,
    /// What a survey found.
    #[serde(default)]
    #[schemars(with = "Option<Vec<Candidate>>")]
    pub candidates: Vec<Candidate>,
    /// The bugs that a reviewer found.
    #[serde(default)]
    #[schemars(with = "Option<Vec<ReportedFinding>>")]
    pub findings: Vec<ReportedFinding>,
    /// Why the behaviour that the reviewer took for a bug is meant.
    pub disputed: Option<String>,
    /// Whether the change is to leave all behaviour as it was.
    #[serde(default)]
    #[schemars(with = "Option<bool>")]
    pub refactor: bool,
    /// Commands that show a person what the change does.
    #[serde(default)]
    #[schemars(with = "Option<Vec<Show>>")]
    pub show: Vec<Show>,
}

/// A bug, and how to see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReportedFinding {
    /// What a user would expect, and what happens.
    pub claim: String,
    /// A shell command, run at the top of the project, that fails because of the bug.
    pub run: Option<String>,
    /// The paths of the files that were written for that command, from the top of the project.
    #[serde(default)]
    #[schemars(with = "Option<Vec<String>>")]
    pub files: Vec<String>,
}

/// Work that the agent splits off.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NewItem {
    /// One line that says what to do.
    pub title: String,
    /// What a stranger needs to know to do it.
    pub details: Option<String>,
    /// The first action, which a stranger could follow.
    pub next_action: Option<String>,
    /// A shell command that succeeds once it is done. It counts only in a plan that the user asked for.
    pub check: Option<String>,
    /// A shell command whose last line is a number that the item is to lower. It counts where `check` does.
    pub minimize: Option<String>,
    /// The same, for a number to raise.
    pub maximize: Option<String>,
    /// The entries of this list that have to be done first, counted from 1. In a plan, none stated means the one before.
    pub depends_on: Option<Vec<u32>>,
}

/// Work that a survey found. Scores run from 1 to 5, and 2 or less is weak.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Candidate {
    /// One line that says what to do.
    pub title: String,
    /// Who gains, and the evidence.
    pub why: Option<String>,
    /// How much it helps.
    pub leverage: u32,
    /// How well it fits the project's direction and the focus.
    pub alignment: u32,
    /// How sure it is to be right and verifiable.
    pub confidence: u32,
    /// How easily it is undone.
    pub reversibility: u32,
    /// Whether the user has to agree first.
    #[serde(default)]
    pub flag_first: bool,
    /// What could go wrong.
    pub risk: Option<String>,
}

impl NewItem {
    /// An item that has only its title.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            details: None,
            next_action: None,
            check: None,
            minimize: None,
            maximize: None,
            depends_on: None,
        }
    }
}

impl Candidate {
    /// A candidate with every score at 3, and no flag.
    pub fn new(title: impl Into<String>) -> Self {
        let [leverage, alignment, confidence, reversibility] = [3; 4];
        Self {
            title: title.into(),
            why: None,
            leverage,
            alignment,
            confidence,
            reversibility,
            flag_first: false,
            risk: None,
        }
    }
}

impl AgentReport {
    /// A report that has only its outcome.
    pub fn new(outcome: Outcome) -> Self {
        Self {
            outcome,
            summary: None,
            explanation: None,
            learned: vec![],
            next_action: None,
            handoff: None,
            distrust: vec![],
            decisions: vec![],
            add: vec![],
            candidates: vec![],
            findings: vec![],
            disputed: None,
            refactor: false,
            show: vec![],
        }
    }

    /// Reads a report and cuts it to size. Only a missing or unknown `outcome` is an error, since
    /// a slip in an optional field should not cost the agent its work.
    pub(crate) fn read(json: &str) -> Result<Self, String> {
        let value: Value = serde_json::from_str(json).map_err(|error| format!("it is not JSON ({error})"))?;
        let outcome = match &value["outcome"] {
            Value::Null if value["candidates"].is_array() => Ok(Outcome::Done),
            // A worker may quote some tool's findings, and that does not finish its item.
            Value::Null if value["findings"].is_array() => Ok(Outcome::Progress),
            outcome => Outcome::deserialize(outcome),
        };
        let outcome = outcome.map_err(|_| "its `outcome` is not one of done, progress, blocked and needs_decision")?;
        let note = |value: &Value| {
            let note = value.as_str().map(str::trim).filter(|note| !note.is_empty())?;
            Some(text::plain(&text::head(note, NOTE_CHARS)))
        };
        let line = |value: &Value, key: &str, limit| {
            let line = text::one_line(value.as_str().or(value[key].as_str())?, limit);
            (!line.is_empty()).then_some(line)
        };
        let entries = |key: &str| match &value[key] {
            Value::Array(entries) => entries.as_slice(),
            single => std::slice::from_ref(single),
        };
        let sentences = |key| {
            let mut all: Vec<_> =
                entries(key).iter().filter_map(|entry| line(entry, "question", SENTENCE_CHARS)).collect();
            if all.len() > LIST_ENTRIES {
                let rest = all.split_off(LIST_ENTRIES - 1).join(" / ");
                all.push(text::one_line(&rest, NOTE_CHARS));
            }
            all
        };
        let new_item = |entry: &Value| {
            let [details, next_action, check, minimize, maximize] =
                ["details", "next_action", "check", "minimize", "maximize"].map(|key| note(&entry[key]));
            let position = |value: &Value| value.to_string().trim_matches('"').parse::<u32>().ok();
            let depends_on = match &entry["depends_on"] {
                Value::Array(positions) => positions.iter().map(position).collect(),
                one => position(one).map(|one| vec![one]),
            };
            Some(NewItem {
                title: line(entry, "title", 200)?,
                details,
                next_action,
                check,
                minimize,
                maximize,
                depends_on,
            })
        };
        let candidate = |entry: &Value| {
            // A score that is missing is weak, and anything but a plain no is a flag.
            let score = |key: &str| {
                entry[key]
                    .as_f64()
                    .or(entry[key].as_str().and_then(|text| text.parse().ok()))
                    .map_or(1, |score| score.clamp(1.0, 5.0) as u32)
            };
            let [leverage, alignment, confidence, reversibility] =
                ["leverage", "alignment", "confidence", "reversibility"].map(score);
            let flag_first = ![Value::Null, false.into(), "false".into(), "".into()].contains(&entry["flag_first"]);
            let [why, risk] = ["why", "risk"].map(|key| line(&entry[key], "text", SENTENCE_CHARS));
            Some(Candidate {
                title: line(entry, "title", 200)?,
                why,
                leverage,
                alignment,
                confidence,
                reversibility,
                flag_first,
                risk,
            })
        };
        let finding = |entry: &Value| {
            let files = entry["files"].as_array().map_or(std::slice::from_ref(&entry["files"]), Vec::as_slice);
            let files = files.iter().filter_map(|file| note(file).or_else(|| note(&file["path"])));
            let (claim, run) = (line(entry, "claim", SENTENCE_CHARS), note(&entry["run"]));
            let claim = claim.or_else(|| run.as_ref().map(|_| "The reviewer did not say what is wrong.".to_owned()))?;
            Some(ReportedFinding { claim, run, files: files.take(LIST_ENTRIES).collect() })
        };
        let show = |entry: &Value| {
            let run = note(&entry["run"]).or(note(&entry["command"])).or(note(entry))?;
            Some(Show { title: line(entry, "title", 200).unwrap_or_else(|| text::one_line(&run, 80)), run })
        };
        // A summary may be a whole commit message, whose subject ends at the first empty line.
        let summary = value["summary"].as_str().or(value["summary"]["text"].as_str()).unwrap_or_default();
        let summary = summary.trim().replace("\r\n", "\n");
        let (subject, body) = summary.split_once("\n\n").unwrap_or((&summary, ""));
        let explanation = [body, value["explanation"].as_str().unwrap_or_default()].map(str::trim).join("\n\n");
        let explanation = text::plain(&text::head(explanation.trim(), EXPLANATION_CHARS));
        let learned = entries("learned").iter().filter_map(|entry| line(entry, "text", FACT_CHARS));
        Ok(Self {
            outcome,
            summary: line(&subject.into(), "text", SENTENCE_CHARS),
            explanation: Some(explanation).filter(|text| !text.is_empty()),
            learned: learned.take(LIST_ENTRIES).collect(),
            next_action: note(&value["next_action"]),
            handoff: note(&value["handoff"]),
            distrust: sentences("distrust"),
            decisions: sentences("decisions"),
            add: entries("add").iter().filter_map(new_item).take(200).collect(),
            candidates: entries("candidates").iter().filter_map(candidate).take(50).collect(),
            findings: entries("findings").iter().filter_map(finding).take(LIST_ENTRIES).collect(),
            disputed: note(&value["disputed"]),
            refactor: value["refactor"] == true || subject.to_lowercase().starts_with("refactor"),
            show: entries("show").iter().filter_map(show).take(MOST_SHOWS).collect(),
        })
    }
}

impl AgentReport {
    /// The text of the report with which a message ends, for an agent that has no structured output.
    pub fn in_message(message: &str) -> Option<String> {
        let is_report = |object: &Value| object["outcome"].is_string() || is_list_of_results(object);
        super::json::closing_object(message, is_report).map(|report| report.to_string())
    }
}

/// A surveyor or a reviewer may give its list and no more.
fn is_list_of_results(report: &Value) -> bool {
    report["candidates"].is_array() || report["findings"].is_array()
}

/// Whether the last line of the agent's final message is the promise, bare or in its tags.
pub(crate) fn keeps_promise(message: &str, promise: &str) -> bool {
    let last = text::plain(message.trim_end().lines().last().unwrap_or_default());
    let last = last.trim();
    let tagged = last.strip_prefix("<promise>").and_then(|rest| rest.strip_suffix("</promise>"));
    !last.is_empty() && [Some(last), tagged.map(str::trim)].contains(&Some(promise.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_in_optional_fields_are_forgiven() {
        let json = r#"{"outcome":"done","summary":null,"distrust":"No Postgres","add":["A",{"title":"B"},7],"x":1}"#;
        let report = AgentReport::read(json).unwrap();
        assert_eq!(report.distrust, ["No Postgres"]);
        assert_eq!(report.add.iter().map(|item| &item.title).collect::<Vec<_>>(), ["A", "B"]);
        for broken in ["", "[]", "{}", r#"{"outcome":"finished"}"#] {
            assert!(AgentReport::read(broken).is_err(), "{broken}");
        }
    }

    #[test]
    fn the_promise_counts_only_as_the_last_line() {
        for message in ["DONE", "work\n DONE \r\n\n", "work\n<promise>DONE</promise>"] {
            assert!(keeps_promise(message, "DONE"), "{message}");
        }
        for message in ["", "DONE\nnot yet", "I will say DONE", "NOT DONE", "`DONE`"] {
            assert!(!keeps_promise(message, "DONE"), "{message}");
        }
    }
}
