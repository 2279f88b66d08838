//! The legs of a GitHub job's matrix that are worth running on one machine.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::reading::files::fits;
use crate::reading::syntax::{members, one_or_many, scalar};

const MOST_LEGS: usize = 32;
/// The names of axes that choose a machine or a tool's version.
const OF_MACHINES: &str = "os platform runner arch *version *versions *toolchain rust python py node go ruby java";

/// What the expressions of one job stand for.
pub(super) type Values = BTreeMap<String, String>;
type Leg = Map<String, Value>;

/// One machine, with every value of the axes that only change what is run, such as a shard of the tests.
pub(super) fn legs(job: &Value) -> Vec<Values> {
    let matrix = &job["strategy"]["matrix"];
    let mut legs = vec![Leg::new()];
    for (key, choices) in members(matrix).filter(|(key, _)| !["include", "exclude"].contains(key)) {
        let choices = one_or_many(choices);
        let choices = if changes_what_runs(job, key) { choices.to_vec() } else { Vec::from_iter(usual(choices)) };
        let with =
            |leg: &Leg, value: &Value| leg.clone().into_iter().chain([(key.to_owned(), value.clone())]).collect();
        legs = legs.iter().flat_map(|leg| choices.iter().map(|value| with(leg, value))).take(MOST_LEGS).collect();
    }
    let additions = one_or_many(&matrix["include"]);
    if legs == [Leg::new()] {
        legs = listed(job, additions);
    }
    let total = legs.len();
    let values = |(nth, mut leg): (usize, Leg)| {
        let extends = |more: &&Value| members(more).all(|(key, value)| leg.get(key).is_none_or(|own| own == value));
        let included = usual(&Vec::from_iter(additions.iter().filter(extends).cloned()));
        leg.extend(included.and_then(|more| more.as_object().cloned()).unwrap_or_default());
        // A key that only other legs have is empty in this one.
        let others = additions.iter().flat_map(members).map(|(key, _)| (key, &Value::Null));
        let mut values = Values::from([
            ("strategy.job-index".to_owned(), nth.to_string()),
            ("strategy.job-total".to_owned(), total.to_string()),
        ]);
        for (key, value) in others.chain(leg.iter().map(|(key, value)| (key.as_str(), value))) {
            if matrix[key].is_null() || matrix[key].is_array() {
                values.insert(format!("matrix.{key}"), scalar(value).unwrap_or_default());
                let fields = members(value).filter_map(|(field, value)| Some((field, scalar(value)?)));
                values.extend(fields.map(|(field, value)| (format!("matrix.{key}.{field}"), value)));
            }
        }
        values
    };
    let all = Vec::from_iter(legs.into_iter().enumerate().map(values));
    if all.is_empty() { vec![Values::new()] } else { all }
}

/// Of a matrix that only lists its legs, those on the same machine as the usual one.
fn listed(job: &Value, all: &[Value]) -> Vec<Leg> {
    let Some(first) = usual(all) else { return Vec::new() };
    let is_alike = |leg: &&Value| {
        members(leg).chain(members(&first)).all(|(key, _)| leg[key] == first[key] || !chooses_machine(job, key))
    };
    all.iter().filter(is_alike).filter_map(|leg| leg.as_object().cloned()).take(MOST_LEGS).collect()
}

/// That for Linux and the stable toolchain where there is a choice, and else the first.
fn usual(choices: &[Value]) -> Option<Value> {
    let is_usual = |value: &&Value| ["stable", "ubuntu"].iter().any(|word| value.to_string().contains(word));
    choices.iter().find(is_usual).or(choices.first()).cloned()
}

fn names(place: &Value, key: &str) -> bool {
    place.to_string().contains(&format!("matrix.{key}"))
}

fn chooses_machine(job: &Value, key: &str) -> bool {
    let is_set_up =
        |step: &&Value| step["uses"].as_str().is_some_and(|it| it.contains("setup") || it.contains("toolchain"));
    let mut places = one_or_many(&job["steps"]).iter().filter(is_set_up).chain([&job["runs-on"], &job["container"]]);
    // A `target` may be a triple such as `wasm32-unknown-unknown`, or a suite of tests.
    let is_triple = key == "target"
        && ["-linux", "-unknown", "-windows", "-apple"].iter().any(|it| job["strategy"].to_string().contains(it));
    fits(OF_MACHINES, &key.to_lowercase()) || is_triple || places.any(|place| names(place, key))
}

fn changes_what_runs(job: &Value, key: &str) -> bool {
    !chooses_machine(job, key) && [&job["steps"], &job["env"], &job["defaults"]].iter().any(|place| names(place, key))
}
