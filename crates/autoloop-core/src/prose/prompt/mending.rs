//! What a session is told whose change has come back.

use crate::data::state::Item;
use crate::data::state::review::{Finding, FindingStatus};
use crate::data::text;
use crate::prose::markdown::block;

pub(super) fn to_mend(item: &Item) -> String {
    let record = &item.record;
    let failing = Vec::from_iter(record.findings.iter().filter(|finding| finding.failure.is_some()));
    let mut parts = Vec::new();
    if failing.iter().any(|finding| finding.status == FindingStatus::Open) {
        parts.push(include_str!("mend.md").to_owned());
    } else if !failing.is_empty() {
        parts.push(
            "The item's earlier work landed with these bugs, which a reviewer has shown. Mend them too.\n".to_owned(),
        );
    }
    parts.extend((1..).zip(failing).map(|(number, finding)| bug(number, finding)));
    if let Some(untested) = record.mending.as_ref().map(|mending| &mending.untested).filter(|it| !it.is_empty()) {
        parts.push(format!(
            "When the change was last measured, no test ran {}. Add a test that does, or take out what is not needed. \
             If no test can reach it, say why under `distrust`.\n",
            text::some_of(untested, 20)
        ));
    }
    parts.join("\n")
}

fn bug(number: usize, finding: &Finding) -> String {
    let it = &finding.reproduction;
    let files: String =
        it.files.iter().map(|(path, text)| format!("\nIts file {path}:\n{}", block(text, ""))).collect();
    let disputed = finding.disputed.as_ref().map(|why| format!("\nAn earlier session disputed it: {why}\n"));
    format!(
        "## Bug {number}: {}\n\nThe command:\n{}{files}\n{} Now it fails as follows:\n{}{}",
        it.claim,
        block(&it.run, ""),
        finding.kind.words(),
        block(finding.failure.as_deref().unwrap_or_default(), ""),
        disputed.unwrap_or_default()
    )
}
