//! JSON, TOML and YAML as one kind of value. An error says where, in one line.

use serde_json::Value;

use crate::data::text;

pub(crate) fn json(source: &str) -> Result<Value, String> {
    serde_json::from_str(source).map_err(|error| format!("it is not valid JSON: {error}"))
}

pub(crate) fn toml(source: &str) -> Result<Value, String> {
    toml::from_str(source).map_err(|error| {
        let line = error.span().and_then(|span| source.get(..span.start)).unwrap_or_default().split('\n').count();
        format!("it is not valid TOML: {} at line {line}", text::one_line(error.message(), 200))
    })
}

/// The last document of a file, since GitLab puts a header before it.
pub(crate) fn yaml(source: &str) -> Result<Value, String> {
    let documents = serde_saphyr::from_multiple::<Value>(source);
    let cause = |error: serde_saphyr::Error| text::one_line(&error.without_snippet().to_string(), 200);
    Ok(documents.map_err(|error| format!("it is not valid YAML: {}", cause(error)))?.pop().unwrap_or_default())
}

/// A Markdown file's YAML header, and the text after it.
pub(crate) fn front_matter(source: &str) -> Option<(&str, &str)> {
    let rest = source.trim_start().strip_prefix("---")?.trim_start_matches([' ', '\r']).strip_prefix('\n')?;
    let (header, rest) = rest.split_once("\n---")?;
    Some((header, rest.split_once('\n').map_or("", |(_, body)| body)))
}

/// A string, a number or a boolean, as it would be written.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| (value.is_number() || value.is_boolean()).then(|| value.to_string()))
}

/// The entries of a list, or else the one value that stands in its place.
pub(crate) fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(entries) => entries,
        one => std::slice::from_ref(one),
    }
}

/// The keys and values of a table. Anything else has none.
pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value))
}
