//! Reading the journals of earlier releases.

use serde_json::{Map, Value, json};

/// Brings an entry to today's form.
pub(super) fn upgrade(entry: &mut Map<String, Value>) {
    if entry.contains_key("flights") {
        return;
    }
    // They had one `flight` in the run's own worktree, which came before those in `lanes`.
    let mut flights = Vec::from_iter(entry.remove("flight").filter(|flight| !flight.is_null()));
    if let Some(Value::Array(lanes)) = entry.remove("lanes") {
        flights.extend(lanes);
    }
    for flight in flights.iter_mut().filter(|flight| flight.is_object()) {
        if flight.get("verifications").is_some() {
            give_stage(flight);
        }
        let in_lane = flight["in_lane"].take();
        if in_lane.is_object() {
            flight["slot"] = json!({"lane": in_lane["lane"]});
            flight["is_overtaken"] = in_lane["is_overtaken"].clone();
        } else {
            flight["slot"] = json!("main");
        }
    }
    entry.insert("flights".to_owned(), flights.into());
}

/// The first release stored no stage, but a candidate and a count of the verifications that had begun.
fn give_stage(flight: &mut Value) {
    let begun = flight["verifications"].as_u64().unwrap_or(0);
    let mut candidate = flight["candidate"].take();
    if let Some(proposal) = candidate.get_mut("proposal").filter(|proposal| proposal["end"] == "stopped") {
        proposal["interruption"] = json!(if proposal["engine_died"] == true { "death" } else { "stop" });
    }
    if let Some(candidate) = candidate.as_object_mut() {
        candidate.insert("deaths".to_owned(), begun.saturating_sub(1).into());
    }
    flight["stage"] = match (candidate, begun) {
        (Value::Null, _) => json!("working"),
        (candidate, 0) => json!({"proposed": candidate}),
        (candidate, _) => json!({"verifying": candidate}),
    };
}
