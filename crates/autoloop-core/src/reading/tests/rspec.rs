//! RSpec's JSON report, which names the examples that its output only counts.

use serde::Deserialize;

use super::names::{Names, Outcome};

#[derive(Deserialize)]
struct Report {
    examples: Vec<Example>,
}

#[derive(Deserialize)]
struct Example {
    full_description: String,
    description: String,
    status: String,
}

pub(super) fn read(json: impl std::io::BufRead, names: &mut Names) {
    for example in serde_json::from_reader(json).into_iter().flat_map(|report: Report| report.examples) {
        let group = example.full_description.strip_suffix(&example.description).unwrap_or_default();
        let name = format!("{} > {}", group.trim_end(), example.description);
        match example.status.as_str() {
            "passed" => names.add(Outcome::Passed, &name),
            "failed" => names.add(Outcome::Failed, &name),
            _ => {}
        }
    }
}
