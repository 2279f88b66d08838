//! The JSON Schemas of an agent's report and of the routines, generated from the types.

use schemars::Schema;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use crate::data::agent_report::AgentReport;
use crate::data::json::schema_of;
use crate::data::session::Role;

/// The schema of the agent's report.
pub fn agent_report() -> Value {
    schema_of::<AgentReport>()
}

/// The agent's report as the structured output of agent CLIs takes it: no other keys, and no `$schema`. In the
/// dialect that `is_strict`, every key is required, and an optional value is null.
pub fn structured_output(role: Role, is_strict: bool) -> Value {
    let mut report = agent_report();
    let unused = [
        ("/properties", "candidates", Role::Survey),
        ("/properties", "findings", Role::Review),
        ("/properties", "disputed", Role::Work),
        ("/properties", "refactor", Role::Work),
        ("/properties", "show", Role::Work),
        ("/properties/add/items/properties", "check", Role::Plan),
        ("/properties/add/items/properties", "minimize", Role::Plan),
        ("/properties/add/items/properties", "maximize", Role::Plan),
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
            if is_strict {
                schema.insert("required".into(), keys.into());
            }
            schema.insert("additionalProperties".into(), false.into());
        }
    });
    schemars::transform::Transform::transform(&mut close, &mut schema);
    schema.to_value()
}

/// The schema of the registry of routines.
pub fn routines() -> Value {
    schema_of::<crate::policy::routine::Registry>()
}
