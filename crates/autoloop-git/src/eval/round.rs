//! Playing a round: every case as often as is asked, several at a time.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::channel;
use std::time::Duration;

use crate::system::remove::clear_away;
use autoloop_core::eval::{Budget, Case, Interruption, Play, Round, Setup, Unfinished};
use autoloop_core::launch::Options;
use autoloop_core::state::{ItemId, Lane, Spend};
use autoloop_core::{EngineError, Halt, HaltHandle};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use super::stage::{self, Ending, Stage};
use super::{Eval, NewEngine};
use crate::Checkout;
use crate::error::{Context, Result};
use crate::store::database::absolute;
use crate::store::objects::digest;
use crate::write::worktrees;

const LOOK_EVERY: Duration = Duration::from_millis(200);

/// What happens in a round.
#[derive(Clone, Copy, Debug)]
pub enum Happening<'a> {
    /// A case begins, or goes on, in a lane.
    Began(&'a ItemId, Lane),
    /// It has come to its end.
    Played(&'a Play),
    /// It has stopped short, for this reason.
    Interrupted(&'a ItemId, &'a str),
}

/// What a lane's thread has to tell.
enum News {
    Engine(HaltHandle),
    Ended(Ending),
}

/// A play in a lane.
struct Playing {
    case: ItemId,
    folder: Utf8PathBuf,
    budget: Budget,
    halt: Option<HaltHandle>,
}

impl Eval {
    /// Begins `round`, unless the unfinished one is the same and its conditions still hold. Says whether that goes on.
    pub fn begin(&mut self, round: Round, flags: Options, setups: &[Setup], new_engine: NewEngine) -> Result<bool> {
        let mut conditions: Vec<_> = setups.iter().map(Setup::conditions).collect();
        for path in self.checkout.instructions()? {
            conditions
                .push(format!("{path} {}", digest(fs::read(self.checkout.root().join(&path)).on("read", &path)?)));
        }
        let wanted = Unfinished { round, flags, conditions: digest(conditions.join("\n")) };
        if !self.book.clone().begin(wanted.clone()) {
            // First, so that no kill can leave the old plays to the new round.
            self.change(|book| book.unfinished = None)?;
            self.strike_stages(new_engine)?;
            clear_away(self.checkout.failed_plays())?;
        }
        self.change(|book| book.begin(wanted))
    }

    /// Plays what is left of the round that has begun, and gives it as it then stands. `setups` follow its cases.
    ///
    /// Any halt leaves the round to be carried on.
    pub fn play(
        &mut self,
        setups: &[Setup],
        lanes: usize,
        new_engine: NewEngine,
        halt: &HaltHandle,
        mut tell: impl FnMut(Happening<'_>),
    ) -> Result<Option<Round>> {
        let Some(round) = self.book.unfinished.as_ref().map(|it| it.round.clone()) else { return Ok(None) };
        let (stages, setups) = (self.stages()?, BTreeMap::from_iter(round.cases.iter().zip(setups)));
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
        let (sender, news) = channel();
        let mut failure = None;
        std::thread::scope(|scope| {
            loop {
                let is_stopping = halt.get().is_some() || failure.is_some();
                let free: Vec<_> = Lane::all().take(lanes).filter(|lane| !playing.contains_key(lane)).collect();
                let promised: Vec<_> = playing.values().map(|it: &Playing| it.budget).collect();
                let mut spent = Spend::default();
                spends.values().for_each(|spend| spent += spend);
                let share = budget.share(&spent, &promised, free.len().min(left.len()).max(1)).filter(|_| !is_stopping);
                if let Some((&lane, budget)) = free.first().zip(share)
                    && let Some((id, repeat)) = left.pop_front()
                    && let Some((case, setup)) = self.book.case(&id).cloned().zip(setups.get(&id))
                {
                    let folder = folder_of(&case, repeat);
                    let budget = budget.beyond(&spends.remove(&folder).unwrap_or_default());
                    let (root, setup, sender) =
                        (self.checkout.root().to_owned(), Setup::clone(setup).within(budget), sender.clone());
                    tell(Happening::Began(&id, lane));
                    playing.insert(lane, Playing { case: id, folder: folder.clone(), budget, halt: None });
                    scope.spawn(move || {
                        let on_engine = &|halt| drop(sender.send((lane, News::Engine(halt))));
                        let play = || {
                            let source = &Checkout::discover(root)?;
                            Stage { source, folder, lane, new_engine, on_engine }.play(&case, repeat, &setup)
                        };
                        sender.send((lane, News::Ended(ending_of(catch_unwind(AssertUnwindSafe(play)).ok())))).ok();
                    });
                    continue;
                }
                if playing.is_empty() {
                    return;
                }
                playing.values().filter(|_| is_stopping).flat_map(|it| &it.halt).for_each(|it| it.halt(Halt::Suspend));
                match news.recv_timeout(LOOK_EVERY) {
                    Ok((lane, News::Engine(halt))) => _ = playing.entry(lane).and_modify(|it| it.halt = Some(halt)),
                    Ok((lane, News::Ended(ending))) => {
                        let Some(Playing { case, folder, .. }) = playing.remove(&lane) else { continue };
                        match ending {
                            Ending::Played(play) => {
                                spends.insert(folder.clone(), play.spend.clone());
                                tell(Happening::Played(&play));
                                failure = failure.take().or(self.file(play, &folder, new_engine).err());
                            }
                            Ending::Interrupted(Interruption { why, stops_the_round }) => {
                                spends.insert(folder.clone(), stage::spent(&folder));
                                left.retain(|_| !stops_the_round);
                                tell(Happening::Interrupted(&case, &why));
                            }
                        }
                    }
                    Err(_) => {}
                }
            }
        });
        failure.map_or(Ok(()), Err)?;
        let round = self.book.unfinished.as_ref().map(|it| it.round.clone());
        self.change(|book| book.finish())?;
        self.book.unfinished.is_none().then(|| self.strike_stages(new_engine)).transpose().map(|_| round)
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

/// An error or a crash of one play does not stop the others.
fn ending_of(result: Option<std::result::Result<Ending, EngineError>>) -> Ending {
    let stopped = |why: String| Ending::Interrupted(Interruption { why, stops_the_round: false });
    result.map_or_else(
        || stopped("it crashed".to_owned()),
        |result| result.unwrap_or_else(|error| stopped(error.to_string())),
    )
}
