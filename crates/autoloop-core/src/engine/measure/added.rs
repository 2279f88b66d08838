//! The measurements that an embedder has added.

use super::case::Case;
use super::runs::Runs;
use crate::data::state::evidence::{Doubt, DoubtKind};
use crate::data::state::facts::Purpose;
use crate::data::text;
use crate::engine::error::Later;
use crate::ports::{Conclusion, Version};

const CONCLUSION_CHARS: usize = 2000;

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let paths: Vec<_> = case.trial.inspection.shares.iter().map(|(path, _)| path.clone()).collect();
    let mut conclusions = Vec::new();
    for nth in 0..runs.additions.measures.len() {
        let mut measured = Vec::new();
        for (version, command) in runs.additions.measures[nth].commands(&case.item, &paths) {
            let tree = if version == Version::Before { &case.base.tree } else { &case.tree };
            measured.push(runs.run(runs.job(tree, runs.command(Purpose::Measure, Some(&command))))?.run);
        }
        if !measured.is_empty() {
            conclusions.push(runs.additions.measures[nth].conclude(&case.item, &measured));
        }
    }
    let shown = |words: &str| text::head(&text::plain(&runs.reporter.redact(words)), CONCLUSION_CHARS).into_owned();
    for conclusion in conclusions {
        match conclusion {
            Conclusion::Nothing => {}
            Conclusion::Fact(fact) => case.trial.facts.remarks.push(shown(&fact)),
            Conclusion::Doubt(doubt) => case.trial.doubts.push(Doubt::new(DoubtKind::Other, shown(&doubt))),
            Conclusion::Refusal(why) => case.trial.refusal = Some(shown(&why)),
        }
    }
    Ok(())
}
