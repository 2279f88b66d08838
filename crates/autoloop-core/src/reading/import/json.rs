//! Finds the list of tasks in a JSON or JSON Lines file.

use serde_json::{Map, Value};

use super::draft::Draft;
use super::entry::{Entries, Source, prose};
use super::{ImportError, state_file};
use crate::data::state::{Problem, State};
use crate::data::text;

const LIST_KEYS: [&str; 8] = ["userStories", "stories", "features", "tasks", "items", "issues", "todos", "backlog"];

/// A Markdown list can open with `[` too, as in `[ ] task` or a link.
pub(super) fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let first_entry = text.strip_prefix('[').map(str::trim_start);
    text.starts_with('{') || first_entry.is_some_and(|rest| rest.starts_with(['{', '"']) || rest.trim_end() == "]")
}

pub(super) fn values(text: &str) -> Result<Vec<Value>, Problem> {
    let values: Result<_, _> = serde_json::Deserializer::from_str(text).into_iter().collect();
    values.map_err(|error| Problem::syntax(&error))
}

pub(super) fn read(
    mut values: Vec<Value>,
    current_tag: Option<&str>,
    notes: &mut Vec<String>,
) -> Result<(State, Vec<Draft>), ImportError> {
    let mut state = State::default();
    let (source, place, entries) = match values.as_mut_slice() {
        [Value::Array(entries)] if entries.iter().any(is_of_beads) => {
            (Source::Ranked, String::new(), live_issues(std::mem::take(entries), notes))
        }
        [Value::Array(entries)] => (Source::Array, String::new(), std::mem::take(entries)),
        [Value::Object(keys)] if keys.get("queue").is_some_and(Value::is_array) => {
            let entries = take_array(keys, "queue").unwrap_or_default();
            state = state_file::read(std::mem::take(keys), notes)?;
            (Source::State, "/queue".to_owned(), entries)
        }
        [Value::Object(keys)] if !keys.contains_key("issue_type") && !is_one_issue(keys) => {
            state.goal =
                ["description", "project", "name"].iter().find_map(|key| Some(keys.get(*key)?.as_str()?.to_owned()));
            let (place, entries) = find_list(keys, current_tag, notes).ok_or_else(|| {
                let cause = format!(
                    "found no list of tasks; put them in an array under `queue` or `{}`",
                    LIST_KEYS.join("`, `")
                );
                ImportError::Invalid(Problem::new("", cause))
            })?;
            state.list_context.prose = beside_list(keys, state.goal.as_deref());
            let is_prd = place.to_lowercase().ends_with("stories");
            (if is_prd { Source::Ranked } else { Source::Foreign }, place, entries)
        }
        _ => (Source::Ranked, String::new(), live_issues(values, notes)),
    };
    let drafts = Entries::new(source, place).read(entries, notes).map_err(ImportError::Invalid)?;
    Ok((state, drafts))
}

/// JSON Lines with only one line.
fn is_one_issue(keys: &Map<String, Value>) -> bool {
    let has = |names: &[&str]| names.iter().all(|key| keys.contains_key(*key));
    (has(&["id", "title", "status"]) || has(&["number", "title"]))
        && !LIST_KEYS.iter().any(|key| keys.contains_key(*key))
}

fn is_of_beads(entry: &Value) -> bool {
    let is_ranked = entry["priority"].is_number() && entry["status"].is_string();
    let has_its_id = entry["id"].as_str().is_some_and(|id| id.contains('-'));
    let has_our_keys = ["check", "minimize", "maximize", "depends_on", "model", "allow_test_removal"]
        .iter()
        .any(|key| !entry[key].is_null());
    !has_our_keys && (entry["issue_type"].is_string() || (is_ranked && has_its_id))
}

/// What the file says beside its lists of tasks.
fn beside_list(keys: &Map<String, Value>, goal: Option<&str>) -> Option<String> {
    let is_prose = |(key, value): &(&String, &Value)| {
        !LIST_KEYS.contains(&key.as_str())
            && value["tasks"].is_null()
            && value.as_str().is_none_or(|text| Some(text) != goal)
    };
    prose(&keys.iter().filter(is_prose).map(|(key, value)| (key.clone(), value.clone())).collect())
}

fn take_array(keys: &mut Map<String, Value>, key: &str) -> Option<Vec<Value>> {
    keys.get_mut(key)?.as_array_mut().map(std::mem::take)
}

fn find_list(
    keys: &mut Map<String, Value>,
    current_tag: Option<&str>,
    notes: &mut Vec<String>,
) -> Option<(String, Vec<Value>)> {
    let lists: Vec<_> = LIST_KEYS.into_iter().filter(|key| keys.get(*key).is_some_and(Value::is_array)).collect();
    let has_tasks = |member: &Value| member["tasks"].is_array();
    let tags: Vec<_> = keys.iter().filter(|(_, member)| has_tasks(member)).map(|(tag, _)| tag.clone()).collect();
    let mut only = |chosen: &str, all: Vec<&str>| {
        let others: Vec<_> = all.into_iter().filter(|other| *other != chosen).collect();
        notes.extend(
            (!others.is_empty()).then(|| format!("only `{chosen}` was read, and not {}", text::some_of(&others, 10))),
        );
    };
    if let Some(key) = lists.first() {
        only(key, lists.clone());
        return Some((format!("/{key}"), take_array(keys, key)?));
    }
    let tasks = |member: &mut Value| take_array(member.as_object_mut()?, "tasks");
    match keys.get_mut("phases") {
        Some(Value::Array(phases)) => {
            return Some(("/phases/…/tasks".into(), phases.iter_mut().filter_map(tasks).flatten().collect()));
        }
        Some(Value::Object(phases)) => {
            return Some(("/phases/…/tasks".into(), phases.values_mut().filter_map(tasks).flatten().collect()));
        }
        _ => {}
    }
    let has_work = |tag: &&String| {
        let is_over = |task: &Value| ["done", "cancelled", "deferred"].iter().any(|word| task["status"] == *word);
        !keys[*tag]["tasks"].as_array().is_some_and(|tasks| tasks.iter().all(is_over))
    };
    let named = |name: &str| tags.iter().find(|tag| *tag == name);
    let working: Vec<_> = tags.iter().filter(has_work).collect();
    let tag = current_tag.and_then(named).or(working.first().copied().filter(|_| working.len() == 1));
    let tag = tag.or(named("master")).or(tags.first())?;
    only(tag, tags.iter().map(String::as_str).collect());
    Some((format!("/{tag}/tasks"), tasks(keys.get_mut(tag)?)?))
}

fn live_issues(mut lines: Vec<Value>, notes: &mut Vec<String>) -> Vec<Value> {
    let is_gone =
        |line: &mut Value| line["status"] == "tombstone" || line.get("_type").is_some_and(|kind| kind != "issue");
    let gone = lines.extract_if(.., is_gone).count();
    notes.extend(
        (gone > 0).then(|| format!("left out {} that held a deleted issue or no issue", text::count(gone, "line"))),
    );
    lines
}
