//! The published JSON Schemas, generated from the types.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::Value;

use crate::AgentReport;
use crate::ports::Role;
use crate::state::State;

/// The schema of STATE.json.
pub fn state() -> Value {
    generate::<State>()
}

/// The schema of the agent's report.
pub fn agent_report() -> Value {
    generate::<AgentReport>()
}

/// The agent's report in the strict dialect that the structured output of agent CLIs takes:
/// every key required, optional values nullable, no other keys and no `$schema`.
#[doc(hidden)]
pub fn structured_output(role: Role) -> Value {
    let mut report = agent_report();
    let unused = [
        ("/properties", "candidates", Role::Survey),
        ("/properties/add/items/properties", "check", Role::Plan),
        ("/properties/add/items/properties", "next_action", Role::Plan),
    ];
    for (place, key, _) in unused.into_iter().filter(|(.., user)| *user != role) {
        report.pointer_mut(place).and_then(Value::as_object_mut).map(|keys| keys.shift_remove(key));
    }
    let mut schema = Schema::try_from(report).expect("a generated schema is an object");
    schema.remove("$schema");
    let mut close = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("default");
        if let Some(properties) = schema.get("properties").and_then(Value::as_object) {
            let keys: Vec<_> = properties.keys().cloned().collect();
            schema.insert("required".into(), keys.into());
            schema.insert("additionalProperties".into(), false.into());
        }
    });
    schemars::transform::Transform::transform(&mut close, &mut schema);
    schema.to_value()
}

/// The schema of the registry of routines.
pub fn routines() -> Value {
    generate::<crate::routine::Registry>()
}

/// Schemas are inlined and flattened so that a validator's error names one key and one cause.
fn generate<T: JsonSchema>() -> Value {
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
