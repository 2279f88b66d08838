//! Playing a round: every case as often as is asked, several at a time.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::time::Duration;

use crate::system::remove::clear_away;
use autoloop_core::HaltHandle;
use autoloop_core::eval::{Budget, Case, Interruption, Play, Round, Setup, Unfinished};
use autoloop_core::state::{ItemId, Lane, Spend};
use autoloop_core::time::Moment;
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use super::stage::{self, Ending, Stage};
use super::{Eval, NewEngine, RoundPlan};
use crate::error::{Context, Refusal, Result};
use crate::store::database::absolute;
use crate::store::objects::digest;
use crate::write::worktrees;

/// Each play gets its turn about this often.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// What happens in a round.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Happening<'a> {
    /// The round is a new one.
    Started,
    /// It is new, and an unfinished one with other options or instructions was dropped for it.
    Replaced,
    /// It is the unfinished one.
    CarriedOn,
    /// A case begins, or goes on, in a lane.
    Began(&'a ItemId, Lane),
    /// It has come to its end.
    Played(&'a Play),
    /// It has stopped short, for this reason.
    Interrupted(&'a ItemId, &'a str),
}

impl Eval {
    /// Makes `plan` the unfinished round, unless that is the same and its conditions still hold.
    fn begin(&mut self, plan: &RoundPlan, new_engine: NewEngine) -> Result<Happening<'static>> {
        let (started_at, cases) =
            (Moment::from(&jiff::ZonedDateTime::now()), plan.cases.iter().map(|(id, _)| id.clone()));
        let round =
            Round { started_at, agent: plan.agent(), cases: cases.collect(), repeats: plan.repeats, plays: Vec::new() };
        let mut conditions: Vec<_> = plan.setups().iter().map(Setup::conditions).collect();
        for path in self.checkout.instructions()? {
            conditions
                .push(format!("{path} {}", digest(fs::read(self.checkout.root().join(&path)).on("read", &path)?)));
        }
        let wanted = Unfinished { round, flags: plan.options.clone(), conditions: digest(conditions.join("\n")) };
        let mut happening = Happening::CarriedOn;
        if !self.book.clone().begin(wanted.clone()) {
            happening = if self.book.unfinished.is_some() { Happening::Replaced } else { Happening::Started };
            // First, so that no kill can leave the old plays to the new round.
            self.change(|book| book.unfinished = None)?;
            self.strike_stages(new_engine)?;
            clear_away(self.checkout.failed_plays())?;
        }
        self.change(|book| book.begin(wanted))?;
        Ok(happening)
    }

    /// Plays what is left of the round, and gives it as it then stands.
    ///
    /// Any halt leaves the round to be carried on.
    pub fn play(
        &mut self,
        plan: &RoundPlan,
        new_engine: NewEngine,
        halt: &HaltHandle,
        mut tell: impl FnMut(Happening<'_>),
    ) -> Result<Round> {
        tell(self.begin(plan, new_engine)?);
        let (round, lanes) = (self.unfinished_round()?, plan.lanes());
        let (stages, setups) = (self.stages()?, BTreeMap::from_iter(round.cases.iter().zip(plan.setups())));
        let budget = setups.values().next().map(|setup| Budget::of(&setup.state.settings)).unwrap_or_default();
        let (mut left, mut playing) = (VecDeque::from(round.left()), BTreeMap::new());
        let folder_of = |case: &Case, repeat| stages.join(format!("{}-{repeat}", digest(json!(case).to_string())));
        // By folder, what each play that is not in a lane has used.
        let mut spends = BTreeMap::new();
        for folder in stages.read_dir_utf8().on("read", &stages)?.flatten().map(|entry| entry.into_path()) {
            spends.insert(folder.clone(), stage::spent(&folder));
        }
        for play in &round.plays {
            spends.extend(self.book.case(&play.case).map(|case| (folder_of(case, play.repeat), play.spend.clone())));
        }
        let mut failure = None;
        loop {
            let is_stopping = halt.get().is_some() || failure.is_some();
            let free: Vec<_> = Lane::all().take(lanes).filter(|lane| !playing.contains_key(lane)).collect();
            let promised: Vec<_> = playing.values().map(|(_, budget): &(Stage, Budget)| *budget).collect();
            let mut spent = Spend::default();
            spends.values().for_each(|spend| spent += spend);
            if !is_stopping
                && let Some(&lane) = free.first()
                && let Some(share) = budget.share(&spent, &promised, free.len().min(left.len()).max(1))
                && let Some((id, repeat)) = left.pop_front()
                && let Some((case, setup)) = self.book.case(&id).cloned().zip(setups.get(&id))
            {
                let folder = folder_of(&case, repeat);
                let budget = share.beyond(&spends.remove(&folder).unwrap_or_default());
                let setup = Setup::clone(setup).within(budget);
                tell(Happening::Began(&id, lane));
                let stage = Stage::new(self.checkout.clone(), folder, (case, repeat), setup, lane, new_engine);
                playing.insert(lane, (stage, budget));
                continue;
            }
            if playing.is_empty() {
                break;
            }
            let patience = LOOK_EVERY / playing.len() as u32;
            for (lane, (mut stage, budget)) in std::mem::take(&mut playing) {
                if is_stopping {
                    stage.suspend();
                }
                // An error of one play does not stop the others.
                let ending = stage.poll(patience).unwrap_or_else(|error| {
                    Some(Ending::Interrupted(Interruption { why: error.to_string(), stops_the_round: false }))
                });
                match ending {
                    None => _ = playing.insert(lane, (stage, budget)),
                    Some(Ending::Played(play)) => {
                        spends.insert(stage.folder.clone(), play.spend.clone());
                        tell(Happening::Played(&play));
                        failure = failure.or(self.file(play, &stage.folder, new_engine).err());
                    }
                    Some(Ending::Interrupted(Interruption { why, stops_the_round })) => {
                        spends.insert(stage.folder.clone(), stage::spent(&stage.folder));
                        if stops_the_round {
                            left.clear();
                        }
                        tell(Happening::Interrupted(&stage.case.id, &why));
                    }
                }
            }
        }
        if let Some(error) = failure {
            return Err(error);
        }
        let round = self.unfinished_round()?;
        self.change(|book| book.finish())?;
        if self.book.unfinished.is_none() {
            self.strike_stages(new_engine)?;
        }
        Ok(round)
    }

    fn unfinished_round(&self) -> Result<Round> {
        Ok(self.book.unfinished.as_ref().ok_or(Refusal::NoCases)?.round.clone())
    }

    fn file(&mut self, play: Play, folder: &Utf8Path, new_engine: NewEngine) -> Result<()> {
        self.change(|book| book.unfinished.as_mut().map(|it| it.round.plays.push(play)))?;
        stage::strike(folder, new_engine)
    }

    /// Beside the worktrees of runs, and so outside the checkout.
    fn stages(&self) -> Result<Utf8PathBuf> {
        let folder = worktrees::home(&self.checkout)?.join("evals").join(digest(self.checkout.db.common_dir.as_str()));
        fs::create_dir_all(&folder).on("create", &folder)?;
        absolute(&folder)
    }

    fn strike_stages(&self, new_engine: NewEngine) -> Result<()> {
        let stages = self.stages()?;
        stages
            .read_dir_utf8()
            .on("read", &stages)?
            .flatten()
            .try_for_each(|it| stage::strike(it.path(), new_engine))?;
        fs::remove_dir(&stages).ok();
        Ok(())
    }
}
