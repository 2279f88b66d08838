//! How our types are spelled in JSON, and described in JSON Schema.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value};

/// Keys that this release does not know. They survive a rewrite, in their order.
pub(crate) type Unknown = Map<String, Value>;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Gives an enum of plain words `Display` and `FromStr` with the spelling of its JSON.
macro_rules! spelled_as_in_json {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(word))
            }
        }
    )*};
}
pub(crate) use spelled_as_in_json;

/// Schemas are inlined and flattened so that a validator's error names one key and one cause.
pub(crate) fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(flatten_words))
        .with_transform(RecursiveTransform(flatten_nullable))
        .with_transform(RecursiveTransform(bound_numbers));
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// A choice between documented constants becomes one `enum`.
fn flatten_words(schema: &mut Schema) {
    let Some(Value::Array(choices)) = schema.get("oneOf") else { return };
    let Some(words) = choices.iter().map(|choice| choice.get("const").cloned()).collect::<Option<Vec<_>>>() else {
        return;
    };
    schema.remove("oneOf");
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), words.into());
}

/// A choice between such an `enum` and null becomes one as well.
fn flatten_nullable(schema: &mut Schema) {
    let Some(Value::Array(choices)) = schema.get("anyOf") else { return };
    let [Value::Object(inner), null] = choices.as_slice() else { return };
    let (Some(Value::Array(words)), Some("null")) = (inner.get("enum"), null["type"].as_str()) else { return };
    let words: Vec<_> = words.iter().cloned().chain([Value::Null]).collect();
    schema.remove("anyOf");
    schema.insert("enum".into(), words.into());
}

/// Rust's integer widths mean nothing to other validators; bounds do.
fn bound_numbers(schema: &mut Schema) {
    if schema.remove("format").is_some_and(|format| format == "uint32") && schema.get("maximum").is_none() {
        schema.insert("maximum".into(), u32::MAX.into());
    }
}

/// The last JSON object in some text that `is_wanted`, if no more than a line of other words follows it.
pub(crate) fn closing_object(text: &str, is_wanted: impl Fn(&Value) -> bool) -> Option<Value> {
    const STARTS_TRIED: usize = 500;
    const WORDS_AFTER: usize = 200;
    text.rmatch_indices('{').take(STARTS_TRIED).find_map(|(at, _)| {
        let mut values = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Value>();
        let object = values.next()?.ok().filter(&is_wanted)?;
        (text[at + values.byte_offset()..].trim().len() <= WORDS_AFTER).then_some(object)
    })
}
