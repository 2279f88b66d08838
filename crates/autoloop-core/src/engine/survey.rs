//! An autopilot's survey: what it is shown, and how its result is recorded.

use super::journal::{Candidate, Flight};
use super::publish::Run;
use super::{Engine, EngineError, Step};
use crate::data::alert::AlertKind;
use crate::data::history::Commit;
use crate::data::session::Role;
use crate::data::state::Fate;
use crate::policy::judge::attempt;
use crate::policy::judge::ruling::{Ruling, Verdict};
use crate::policy::judge::trial::Trial;
use crate::policy::settle::autopilot;
use crate::ports::Event;
use crate::prose::log;
use crate::prose::prompt::Overview;

const COMMITS_SHOWN: usize = 20;
const MARKERS_SHOWN: usize = 40;

impl Engine {
    pub(super) fn look_around(&mut self, tip: &Commit) -> Result<Overview, EngineError> {
        let mut read = |paths: &[&str]| {
            let files =
                paths.iter().map(|path| self.repository.file(&tip.tree, path)).collect::<Result<Vec<_>, _>>()?;
            Ok::<_, EngineError>(files.into_iter().flatten().collect::<Vec<_>>().join("\n"))
        };
        Ok(Overview {
            readme: read(&["README.md", "readme.md", "README.rst", "README.txt", "README"])?,
            instructions: read(&["CLAUDE.md", "AGENTS.md", "CONTRIBUTING.md"])?,
            commits: self.repository.subjects(&tip.id, COMMITS_SHOWN)?,
            markers: self.repository.markers(&tip.tree, MARKERS_SHOWN)?,
        })
    }

    pub(super) fn conclude_survey(
        &mut self,
        mut run: Run,
        flight: &Flight,
        candidate: &Candidate,
    ) -> Result<Step, EngineError> {
        let (assignment, proposal, trial) = (&flight.assignment, &candidate.proposal, Trial::default());
        let ruling = crate::policy::judge::table::unverified_ruling(&run.state, Role::Survey, proposal, &trial)
            .unwrap_or(Ruling::Planned);
        if let Ruling::CutOff(why) = &ruling {
            return self.cut_off(run, None, flight, candidate, why);
        }
        self.rest_runner(assignment, proposal, &trial, &ruling)?;
        let asked_before = run.state.decisions_for_user.len();
        let ranking = autopilot::settle_survey(&mut run.state, assignment, proposal, &ruling);
        let number = |fate| ranking.iter().filter(|ranked| ranked.fate == fate).count();
        let (verdict, summary) = match (&ruling, &proposal.report) {
            (Ruling::Interrupted, _) => (Verdict::Interrupted, "it was interrupted".to_owned()),
            (_, None) => (
                Verdict::Surveyed,
                format!(
                    "the agent {}",
                    attempt::failure(&proposal.end, &run.state.settings).unwrap_or_else(|| "gave no report".to_owned())
                ),
            ),
            _ => (
                Verdict::Surveyed,
                [Fate::Queued, Fate::Proposed, Fate::Dropped, Fate::Repeat]
                    .map(|fate| format!("{} {fate}", number(fate)))
                    .join(", "),
            ),
        };
        let entry = log::survey(assignment, proposal, &summary, &ranking, self.now());
        let (branch, tip, spend) = (run.state.branch.clone(), run.tip.clone(), run.state.spend().clone());
        let proposals = run.state.decisions_for_user[asked_before..].to_vec();
        let (iteration, item) = (assignment.iteration, assignment.item.clone());
        if !self.publish(run, &tip, &format!("record iteration {iteration} ({verdict})"), entry)? {
            return self.hold_flight();
        }
        self.journal.flight = None;
        proposals.iter().for_each(|proposal| self.alert(AlertKind::DecisionNeeded, &branch, None, proposal.question()));
        self.emit(&Event::IterationFinished { iteration, item, verdict, summary, evidence: None, commit: None, spend });
        Ok(Step::Iterated)
    }
}
