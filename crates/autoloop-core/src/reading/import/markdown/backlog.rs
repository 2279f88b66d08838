//! A file that is one task, with its fields in a YAML header, as Backlog.md keeps them.

use serde_json::{Value, json};

use crate::data::state::Problem;
use crate::reading::syntax::{self, members, one_or_many, scalar};

/// The task as an entry of a JSON list. `None` if the text is no such file.
pub(in crate::reading::import) fn task(source: &str) -> Option<Result<Value, Problem>> {
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    let (header, body) = syntax::front_matter(&source)?;
    let has = |key: &str| header.lines().any(|line| line.starts_with(key));
    if !(has("id:") && has("title:") && has("status:")) {
        return None;
    }
    // Its own early versions wrote `assignee: @name`, which YAML does not allow.
    let is_assignee = |line: &&str| line.contains(": @") || line.contains("[@") || line.trim_start().starts_with("- @");
    let header: Vec<_> = header.lines().map(|line| if is_assignee(&line) { "" } else { line }).collect();
    let fields = match syntax::yaml(&header.join("\n")) {
        Ok(fields) => fields,
        Err(why) => return Some(Err(Problem::new("its header", why))),
    };
    // Its ids are the same in any case.
    let id = |value: &Value| scalar(value).map(|id| id.to_lowercase());
    let details: Vec<_> = body.lines().filter(|line| !(line.starts_with("<!--") && line.ends_with("-->"))).collect();
    let mut task: Value = members(&fields).map(|(key, value)| (key.to_owned(), value.clone())).collect();
    (task["id"], task["title"]) = (json!(id(&fields["id"])), json!(scalar(&fields["title"])));
    task["dependencies"] = one_or_many(&fields["dependencies"]).iter().filter_map(id).collect();
    task["parent_task_id"] = json!(id(&fields["parent_task_id"]));
    task["details"] = details.join("\n").trim().into();
    Some(Ok(task))
}
