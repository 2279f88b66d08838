//! Task lists as YAML, which have the keys of a list in JSON.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::status::flag;
use crate::data::state::Problem;
use crate::data::text::pattern;
use crate::reading::syntax;

/// The YAML in a text, if that is all it holds. It may be in a code fence, as a chat gives it.
pub(super) fn source(text: &str) -> Option<String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let is_fenced = text.trim_start().starts_with("```") && text.matches("```").count() == 2;
    // Empty lines take the fence's place, so that an error names the right line.
    let lines = text.lines().map(|line| if is_fenced && line.starts_with("```") { "" } else { line });
    let source = String::from_iter(lines.flat_map(|line| [line, "\n"]));
    is_yaml(&source).then_some(source)
}

/// A list of plain lines reads the same as Markdown, so only one with keys counts.
fn is_yaml(source: &str) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:- +\{? *)?[a-z_]\w*:(?:\s|$)"));
    static TITLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)(?:^ *- +\{? *|^ +|, *)"?(?:title|name|task|description)"?: "#));
    let mut lines = source.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let first = lines.find(|line| *line != "---").unwrap_or_default();
    let has_boxes = lines.any(|line| line.starts_with("- [ ]") || line.starts_with("- [x]"));
    // In `- fix: the crash`, a word with a colon only begins a task.
    let entries = source.lines().filter(|line| line.starts_with("- ")).count();
    let titles = TITLE.find_iter(source).count();
    let is_list_of_keys = titles > 0 && (titles >= entries || !first.starts_with('-'));
    (KEY.is_match(first) || first == "-") && is_list_of_keys && (!has_boxes || source.contains(": |"))
}

pub(super) fn value(source: &str) -> Result<Value, Problem> {
    let mut value = syntax::yaml(source).map_err(|why| Problem::new("", why))?;
    read_flags(&mut value);
    Ok(value)
}

/// People write `yes` or a date where JSON has `true`.
fn read_flags(value: &mut Value) {
    match value {
        Value::Array(entries) => entries.iter_mut().for_each(read_flags),
        Value::Object(keys) => {
            for (key, value) in keys {
                match value.as_str().filter(|_| key == "done" || key == "completed").and_then(flag) {
                    Some(is_set) => *value = is_set.into(),
                    None => read_flags(value),
                }
            }
        }
        _ => {}
    }
}
