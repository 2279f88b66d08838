//! Reading, checking and writing STATE.json.

use std::sync::LazyLock;

use jsonschema::error::ValidationErrorKind;
use serde_json::Value;

use super::{FORMAT_VERSION, Problem, State, audit};
use crate::data::json::schema_of;
use crate::data::text;

/// A state that cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    /// It breaks the format.
    #[error("{}", list(.0))]
    Invalid(Vec<Problem>),
    /// A later release wrote it.
    #[error("it has format version {0}, and this autoloop reads up to {FORMAT_VERSION}; upgrade autoloop")]
    Newer(u64),
}

fn list(problems: &[Problem]) -> String {
    let mut lines: Vec<_> = problems.iter().take(5).map(Problem::to_string).collect();
    if problems.len() > lines.len() {
        lines.push(format!("and {} more", problems.len() - lines.len()));
    }
    lines.join("; ")
}

/// How much [`validate`] checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strictness {
    /// Exactly the published schema.
    Schema,
    /// Also what a schema cannot say: duplicate ids, unknown ids, cycles, impossible dates.
    Strict,
}

/// Everything wrong with the text of a STATE.json. Empty means valid.
pub fn validate(json: &str, strictness: Strictness) -> Vec<Problem> {
    let value = match serde_json::from_str(json) {
        Ok(value) => value,
        Err(error) => return vec![Problem::syntax(&error)],
    };
    if let Some(version) = newer_version(&value) {
        return vec![Problem::new("/format_version", StateError::Newer(version).to_string())];
    }
    let problems = against_schema(&value);
    if !problems.is_empty() || strictness == Strictness::Schema {
        return problems;
    }
    match from_value(&value) {
        Ok(state) => audit::queue(&state).into_iter().chain(audit::current(&state)).collect(),
        Err(problem) => vec![problem],
    }
}

/// The schema of STATE.json.
pub fn schema() -> Value {
    schema_of::<State>()
}

fn newer_version(value: &Value) -> Option<u64> {
    value["format_version"].as_u64().filter(|version| *version > FORMAT_VERSION.into())
}

fn against_schema(value: &Value) -> Vec<Problem> {
    static COMPILED: LazyLock<(jsonschema::Validator, Value)> = LazyLock::new(|| {
        let schema = schema();
        (jsonschema::draft202012::new(&schema).expect("the generated schema is tested to compile"), schema)
    });
    let (validator, schema) = &*COMPILED;
    let explain = |error: jsonschema::ValidationError<'_>| {
        let found = text::one_line(&error.instance().to_string(), 60);
        let rule = error.schema_path().as_str();
        let owner = rule.rsplit_once('/').and_then(|(owner, _)| schema.pointer(owner));
        let cause = match (error.kind(), owner) {
            (ValidationErrorKind::Enum { options }, _) => format!("{found} is not one of {options}"),
            (ValidationErrorKind::AnyOf { .. }, _) => {
                format!("{found} is neither a string nor an object with a `question`")
            }
            (ValidationErrorKind::Pattern { .. }, Some(owner)) => {
                format!("{found} is not like {}", owner["examples"][0])
            }
            _ => error.masked_with(found).to_string(),
        };
        Problem::new(error.instance_path().as_str(), cause)
    };
    validator.iter_errors(value).map(explain).collect()
}

fn from_value(value: &Value) -> Result<State, Problem> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let steps = error.path().iter().map(|step| format!("/{}", step.to_string().trim_matches(['[', ']'])));
        Problem::new(steps.collect::<String>(), error.inner().to_string())
    })
}

impl State {
    /// Reads the text of a STATE.json.
    pub fn from_json(json: &str) -> Result<Self, StateError> {
        Self::from_keys(serde_json::from_str(json).map_err(|error| StateError::Invalid(vec![Problem::syntax(&error)]))?)
    }

    /// As [`State::from_json`], from keys that are parsed already. The schema words the errors, where it can.
    pub(crate) fn from_keys(value: Value) -> Result<Self, StateError> {
        if let Some(version) = newer_version(&value) {
            return Err(StateError::Newer(version));
        }
        from_value(&value).map_err(|problem| {
            StateError::Invalid(Some(against_schema(&value)).filter(|all| !all.is_empty()).unwrap_or(vec![problem]))
        })
    }

    /// Refuses a queue or settings that no run could work through.
    pub fn check(&self) -> Result<(), StateError> {
        let problems: Vec<_> = audit::queue(self).into_iter().chain(audit::settings(&self.settings)).collect();
        if problems.is_empty() { Ok(()) } else { Err(StateError::Invalid(problems)) }
    }

    /// The text of the file, as the engine writes it.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a state has only string keys") + "\n"
    }
}
