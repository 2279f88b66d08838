//! One JSON task becomes one item.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::draft::Draft;
use super::status;
use crate::data::state::{Item, ItemId, Problem, Status};
use crate::data::text;
use crate::reading::files::fits;
use crate::reading::syntax;

const TITLE_KEYS: [&str; 6] = ["title", "name", "label", "task", "description", "content"];
/// Prose for the agent. The first four need no label.
const DETAIL_KEYS: [&str; 18] = [
    "description",
    "details",
    "detail",
    "body",
    "why",
    "design",
    "acceptanceCriteria",
    "acceptance_criteria",
    "done_when",
    "steps",
    "do",
    "where",
    "tests",
    "testStrategy",
    "verify",
    "subtasks",
    "note",
    "notes",
];
/// Keys of our own, which a foreign value must not stay under.
const OWN_KEYS: [&str; 12] = [
    "id",
    "title",
    "status",
    "details",
    "check",
    "minimize",
    "maximize",
    "depends_on",
    "model",
    "allow_test_removal",
    "evidence",
    "record",
];

/// Where an issue is on its tracker, best first.
const ADDRESS_KEYS: [&str; 3] = ["html_url", "web_url", "url"];
/// The other keys that are read, and those that only keep a tool's books.
const QUIET_KEYS: &str = "id iid number status state passes isDone done completed depends_on dependsOn dependencies \
    dependents parent* comments issue_type _type *_at *At *_date *_by *_id *_url *_count *_hash assignee* author owner user";

/// What kind of file the entries come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// A STATE.json: our keys count, and the others are kept.
    State,
    /// A bare array: our keys count.
    Array,
    /// Another tool's file, where a `check` is prose.
    Foreign,
    /// The same, ordered by `priority`.
    Ranked,
}

/// A task's keys. Most that are asked for are absent, which a glance shows faster than a hash.
struct Fields<'a>(&'a Value);

impl std::ops::Index<&str> for Fields<'_> {
    type Output = Value;

    fn index(&self, name: &str) -> &Value {
        let found = self.0.as_object().and_then(|keys| keys.iter().find(|(key, _)| *key == name));
        found.map_or(&Value::Null, |(_, value)| value)
    }
}

pub(super) struct Entries {
    source: Source,
    place: String,
    guessed: BTreeSet<String>,
    set_aside: Vec<String>,
    without_status: usize,
    unread: BTreeSet<String>,
}

impl Entries {
    pub(super) fn new(source: Source, place: String) -> Self {
        Self {
            source,
            place,
            guessed: BTreeSet::new(),
            set_aside: Vec::new(),
            without_status: 0,
            unread: BTreeSet::new(),
        }
    }

    pub(super) fn read(mut self, entries: Vec<Value>, notes: &mut Vec<String>) -> Result<Vec<Draft>, Problem> {
        let mut entries: Vec<_> = entries.into_iter().enumerate().collect();
        if self.source == Source::Ranked {
            entries.sort_by_cached_key(|(_, entry)| rank(&Fields(entry)["priority"]));
        }
        let mut drafts = Vec::with_capacity(entries.len());
        for (at, entry) in entries {
            drafts.push(self.draft(at, entry)?);
        }
        if !self.guessed.is_empty() {
            notes.push(format!("these statuses were guessed: {}", text::some_of(&Vec::from_iter(self.guessed), 10)));
        }
        if !self.set_aside.is_empty() {
            notes.push(format!("these items will not be run: {}", text::some_of(&self.set_aside, 10)));
        }
        if !self.unread.is_empty() {
            let keys = text::some_of(&Vec::from_iter(self.unread), 20);
            notes.push(format!(
                "these keys are not read, so agents will not see them: {keys}; put what matters in `details`"
            ));
        }
        if self.without_status > 0 && self.source != Source::Array {
            notes.push(format!("{} had no status, which is read as open", text::count(self.without_status, "item")));
        }
        Ok(drafts)
    }

    fn draft(&mut self, at: usize, value: Value) -> Result<Draft, Problem> {
        let (place, entry) = (self.place.clone(), Fields(&value));
        let wrong = |key: &str, wanted: &str| {
            Problem::new(format!("{place}/{at}/{key}"), format!("expected {wanted}, found {}", entry[key]))
        };
        let title_key = TITLE_KEYS.into_iter().find(|key| words(&entry[key]).is_some());
        let title = words(title_key.map_or(&value, |key| &entry[key])).ok_or_else(|| wrong("title", "what to do"))?;
        let mut item = Item::new("", title);
        // A tracker's `id` is its database's, and people know an issue by its number.
        let number =
            ["iid", "number"].into_iter().find_map(|key| id(&entry[key])).filter(|_| self.source != Source::State);
        let address = ADDRESS_KEYS.into_iter().find_map(|key| words(&entry[key]));
        let is_issue = address.is_some() || !entry["body"].is_null();
        item.tracked_at = match self.source {
            Source::State => words(&entry["tracked_at"]).map(str::to_owned),
            _ => address.map(str::to_owned).or(number.as_ref().filter(|_| is_issue).map(|number| format!("#{number}"))),
        };
        let id = number.filter(|_| is_issue || entry["id"].is_null()).or_else(|| id(&entry["id"]));
        // With no status beside it, a flag such as "yes" would silently count as open.
        let is_unclear = |key: &&str| {
            !entry[key].is_null() && !entry[key].is_boolean() && entry["status"].is_null() && entry["state"].is_null()
        };
        if let Some(key) = ["passes", "isDone", "done"].into_iter().find(is_unclear) {
            return Err(wrong(key, "true or false"));
        }
        item.status = self.status(&entry);
        if matches!(item.status, Status::Blocked | Status::Skipped) {
            self.set_aside.push(format!("{} ({})", id.clone().unwrap_or_else(|| (at + 1).to_string()), item.status));
        }
        let is_ours = matches!(self.source, Source::State | Source::Array);
        if is_ours {
            let text = |key| {
                if entry[key].is_null() || entry[key].is_string() {
                    Ok(words(&entry[key]).map(str::to_owned))
                } else {
                    Err(wrong(key, "a string"))
                }
            };
            (item.check, item.model) = (text("check")?, text("model")?);
            (item.minimize, item.maximize) = (text("minimize")?, text("maximize")?);
            item.allow_test_removal = entry["allow_test_removal"] == true;
        }
        // What an earlier import gathered into `details` is not gathered again.
        let gathered = words(&entry["details"]).filter(|_| self.source == Source::State);
        let keys = DETAIL_KEYS.into_iter().chain((!is_ours).then_some("check")).enumerate();
        for (nth, key) in keys.filter(|(_, key)| Some(*key) != title_key) {
            let Some(prose) =
                prose(&entry[key]).filter(|prose| key == "details" || gathered.is_none_or(|all| !all.contains(prose)))
            else {
                continue;
            };
            item.add_details(&if nth < 4 { prose } else { format!("{key}:\n{prose}") });
        }
        if self.source != Source::State {
            let comments = syntax::one_or_many(&entry["comments"]).iter();
            let comments = comments.filter_map(|it| words(&it["body"]).or(words(&it["text"])).or(words(it)));
            comments.for_each(|comment| item.add_details(&format!("A comment:\n{comment}")));
            address.iter().for_each(|address| item.add_details(&format!("Address: {address}")));
            self.note_unread(&value, is_ours);
        }
        let family = id.iter().flat_map(|own| family(&entry, own)).collect();
        item.depends_on =
            ["depends_on", "dependsOn", "dependencies"].iter().flat_map(|key| linked(&entry[key], "blocks")).collect();
        let has_exact_dependencies = is_ours && entry["depends_on"].is_array();
        if let (Source::State, Value::Object(keys)) = (self.source, value) {
            item.unknown = foreign_keys(keys, item.status);
        }
        Ok(Draft { id, item, has_exact_dependencies, family })
    }

    fn note_unread(&mut self, entry: &Value, is_ours: bool) {
        let is_read = |key: &str| {
            DETAIL_KEYS.contains(&key)
                || ADDRESS_KEYS.contains(&key)
                || key == "check"
                || (is_ours && OWN_KEYS.contains(&key))
                || (self.source == Source::Ranked && key == "priority")
                || TITLE_KEYS.into_iter().find(|key| words(&entry[key]).is_some()) == Some(key)
        };
        let unread = syntax::members(entry)
            .filter(|(key, _)| !is_read(key) && !self.unread.contains(*key) && !fits(QUIET_KEYS, key));
        let unread: Vec<_> = unread
            .filter(|(_, value)| !value.is_boolean() && prose(value).is_some())
            .map(|(key, _)| key.to_owned())
            .collect();
        self.unread.extend(unread);
    }

    fn status(&mut self, entry: &Fields<'_>) -> Status {
        let flag = ["passes", "isDone", "done", "completed"].iter().find_map(|key| entry[key].as_bool());
        let written = entry["status"].as_str().or(entry["state"].as_str()).map(|text| text.trim().to_lowercase());
        let written = match (flag, written) {
            (Some(true), _) => return Status::Done,
            (_, Some(written)) => written
                .replace("in-progress", "in_progress")
                .replace("in progress", "in_progress")
                .replace("to do", "todo"),
            (flag, None) => {
                self.without_status += usize::from(flag.is_none());
                return Status::Open;
            }
        };
        let word = written.split(|c: char| !c.is_ascii_lowercase() && c != '_').next().unwrap_or_default();
        let (status, is_plain) = match word {
            "done" | "complete" | "completed" | "closed" | "passing" if flag.is_none() => (Status::Done, true),
            "in_progress" => (Status::InProgress, true),
            "blocked" | "code_complete_pending_human_verification" => (Status::Blocked, true),
            "skipped" | "deferred" | "cancelled" | "canceled" | "removed_by_operator" => (Status::Skipped, true),
            _ => match status::named(&written) {
                Some(status) if flag.is_none() => return status,
                _ => (Status::Open, ["open", "opened", "pending", "todo", "failing"].contains(&word)),
            },
        };
        if !is_plain || word != written {
            self.guessed.insert(format!("`{}` as {status}", text::one_line(&written, 40)));
        }
        status
    }
}

/// Lowest first, however the number is written; `P1` is how beads shows it. The rest come last.
fn rank(priority: &Value) -> i64 {
    let written = || priority.as_str()?.trim().trim_start_matches(['P', 'p']).parse::<f64>().ok();
    priority.as_f64().or_else(written).map_or(i64::MAX, |number| (number * 1000.0) as i64)
}

fn words(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

fn id(value: &Value) -> Option<String> {
    words(value).map(|id| id.trim().to_owned()).or_else(|| value.as_number().map(ToString::to_string))
}

/// The other end of a link of this kind. One that names no kind blocks.
fn linked<'a>(links: &'a Value, kind: &'a str) -> impl Iterator<Item = ItemId> {
    let is_wanted = move |link: &&Value| {
        link["type"]
            .as_str()
            .filter(|_| !link["depends_on_id"].is_null())
            .or(link["dependency_type"].as_str())
            .unwrap_or("blocks")
            == kind
    };
    let target = |link: &Value| id(&link["depends_on_id"]).or_else(|| id(link)).or_else(|| id(&link["id"]));
    syntax::one_or_many(links).iter().filter(is_wanted).filter_map(target).map(Into::into)
}

/// Each pair of an epic and its part that the entry `own` names.
fn family(entry: &Fields<'_>, own: &str) -> Vec<(ItemId, ItemId)> {
    let named = ["parent", "parent_id", "parent_task_id"].into_iter().filter_map(|key| id(&entry[key]));
    let epics = linked(&entry["dependencies"], "parent-child").chain(named.map(Into::into));
    let parts = linked(&entry["dependents"], "parent-child").map(|part| (own.into(), part));
    epics.map(|epic| (epic, own.into())).chain(parts).collect()
}

pub(super) fn prose(value: &Value) -> Option<String> {
    let lines: Vec<_> = match value {
        Value::Null => return None,
        Value::String(_) => return words(value).map(str::to_owned),
        Value::Array(entries) => {
            entries.iter().filter_map(prose).map(|entry| format!("- {}", entry.replace('\n', "\n  "))).collect()
        }
        Value::Object(keys) => {
            keys.iter().filter_map(|(key, value)| Some(format!("{key}: {}", prose(value)?))).collect()
        }
        other => vec![other.to_string()],
    };
    Some(lines.join("\n")).filter(|prose| !prose.trim().is_empty())
}

fn foreign_keys(keys: Map<String, Value>, status: Status) -> Map<String, Value> {
    let keep = |(key, value): (String, Value)| match key.as_str() {
        "status" if value != status.to_string() => Some(("source_status".to_owned(), value)),
        "evidence" => Some(("source_evidence".to_owned(), value)),
        "record" if !value.is_object() => Some(("source_record".to_owned(), value)),
        "tracked_at" if value.is_string() => None,
        "tracked_at" => Some(("source_tracked_at".to_owned(), value)),
        own if OWN_KEYS.contains(&own) => None,
        _ => Some((key, value)),
    };
    keys.into_iter().filter_map(keep).collect()
}
