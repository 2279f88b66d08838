//! Task lists as JSON arrays.

use serde_json::Value;

use super::{Draft, ImportError};
use crate::state::{Item, Problem, Status};

/// Markdown can open with a bracket too: a link, a badge or a bare checkbox.
pub(super) fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let first_entry = text.strip_prefix('[').map(str::trim_start);
    text.starts_with('{') || first_entry.is_some_and(|rest| rest.starts_with(['{', '"']) || rest.trim_end() == "]")
}

pub(super) fn read(text: &str) -> Result<Vec<Draft>, ImportError> {
    let value: Value = serde_json::from_str(text).map_err(|error| ImportError::Invalid(Problem::syntax(&error)))?;
    let Value::Array(entries) = value else {
        return Err(ImportError::Invalid(Problem::new(
            "",
            "expected an array of objects with `id`, `title`, `done` and `check`",
        )));
    };
    entries.iter().enumerate().map(|(at, entry)| draft(at, entry).map_err(ImportError::Invalid)).collect()
}

fn draft(at: usize, entry: &Value) -> Result<Draft, Problem> {
    let wrong = |key: &str, wanted: &str| {
        Problem::new(format!("/{at}/{key}"), format!("expected {wanted}, found {}", entry[key]))
    };
    let text = |key: &str| match &entry[key] {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.clone()).filter(|text| !text.trim().is_empty())),
        _ => Err(wrong(key, "a string")),
    };
    let id = |value: &Value| match value {
        Value::String(id) if !id.trim().is_empty() => Some(id.trim().to_owned()),
        Value::Number(id) => Some(id.to_string()),
        _ => None,
    };
    let title = entry.as_str().map(str::to_owned).or(text("title")?).ok_or_else(|| wrong("title", "what to do"))?;
    let mut item = Item::new("", title);
    item.check = text("check")?;
    item.model = text("model")?;
    item.details = text("details")?.or(text("description")?);
    item.status = match (&entry["done"], text("status")?) {
        (Value::Bool(true), _) => Status::Done,
        (Value::Null, Some(word)) => {
            word.parse().map_err(|_| wrong("status", "open, in_progress, done, blocked or skipped"))?
        }
        (Value::Bool(false) | Value::Null, _) => Status::Open,
        _ => return Err(wrong("done", "true or false")),
    };
    for key in ["depends_on", "dependencies"].into_iter().filter(|key| !entry[*key].is_null()) {
        let ids = entry[key]
            .as_array()
            .and_then(|ids| ids.iter().map(|value| id(value).map(Into::into)).collect::<Option<Vec<_>>>());
        item.depends_on.extend(ids.ok_or_else(|| wrong(key, "an array of ids"))?);
    }
    Ok(Draft { id: id(&entry["id"]), item })
}
