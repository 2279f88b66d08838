//! Pull requests: making them ready, gating them, and sending them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use autoloop_core::morning::{Description, Hosted, Proposal, PullRequest, Way};
use autoloop_core::ports::{Forge, ForgeError};
use autoloop_core::{Engine, EngineError};

use super::gate::{GateError, Gated, Gates, Tip};
use super::outgoing::Outgoing;
use super::selection::Selection;
use crate::checkout::Checkout;
use crate::error::{Refusal, Result};
use crate::read::runs::Run;
use crate::write::repository::handle::RunRepository;

/// `gh` takes no more in one comment.
const PICTURES_AT_ONCE: usize = 50;

/// Work that is ready to be sent for review. Making it has pushed nothing.
pub struct Sending {
    run: Arc<Run>,
    way: Way,
    signs_off: bool,
    gates: Gates,
    branches: Vec<Outgoing>,
    drafts: Vec<Draft>,
    forge: std::result::Result<Box<dyn Forge>, ForgeError>,
}

/// One pull request that is to be opened or brought up to date.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Draft {
    /// Its branch.
    pub outgoing: Outgoing,
    /// As it is on the forge, if it is open already.
    pub open: Option<PullRequest>,
    /// As it should be.
    pub wanted: PullRequest,
    /// The pictures that it is yet to be given in a comment, each after its caption.
    pub pictures: Vec<(String, PathBuf)>,
    /// The title that autoloop gives it, whether or not the user has given it another.
    own_title: String,
}

/// What has just been done for a [`Draft`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Delivery<'a> {
    /// Its branch was pushed.
    Pushed,
    /// The pull request at this address was opened.
    Opened(&'a str),
    /// It was given its new commits or words.
    Updated(&'a str),
    /// It had all of them already.
    Unchanged(&'a str),
    /// There is no forge to open it on, for this reason.
    NotOpened(&'a ForgeError),
    /// It was given its pictures.
    Pictured,
    /// It has its text, and could not be given its pictures for this reason.
    NotPictured(&'a ForgeError),
    /// It was opened as ready for review, since the repository takes no drafts.
    NoDraft,
}

impl Draft {
    /// Whether sending it would change anything.
    pub fn is_news(&self) -> bool {
        !self.outgoing.is_pushed() || self.open.as_ref() != Some(&self.wanted) || !self.pictures.is_empty()
    }
}

impl Sending {
    /// Every branch that was made, including one from which conflicts have left all work out.
    pub fn branches(&self) -> &[Outgoing] {
        &self.branches
    }

    /// The pull requests, each after the one that it is stacked on.
    pub fn drafts(&self) -> &[Draft] {
        &self.drafts
    }

    /// Whether they can be opened. Without a forge their branches are only pushed.
    pub fn has_forge(&self) -> bool {
        self.forge.is_ok()
    }

    /// Whether any branch has yet to pass the gates.
    pub fn needs_gate(&self) -> bool {
        !self.ungated().is_empty()
    }

    fn ungated(&self) -> Vec<Tip<'_>> {
        let commands = self.gates.commands(&self.run);
        let branches = self.drafts.iter().map(|draft| &draft.outgoing);
        let ungated = branches.filter(|it| !commands.is_empty() && !it.has_passed(&commands));
        ungated.map(|it| Tip { commit: &it.acceptance.tip, items: &it.items, onto: &it.base }).collect()
    }
}

impl Checkout {
    /// Makes the branches and the words of a selection's pull requests.
    ///
    /// What the selection leaves open is as it was when the run's work was last sent. `forge` finds the forge of a
    /// repository, as `autoloop_runner::forge::of` does.
    pub fn sending(
        &self,
        run: &Run,
        selection: &Selection,
        gates: &Gates,
        forge: impl FnOnce(&Path, Option<&Hosted>) -> std::result::Result<Box<dyn Forge>, ForgeError>,
    ) -> Result<Sending> {
        let Selection { onto, base, each, squash, .. } = selection.clone();
        let (run, handover) = (Arc::new(run.clone()), self.files(&run.state.branch).handover()?);
        let (way, signs_off) =
            (handover.way(Way { onto, base, each, squash }), selection.signs_off || handover.signs_off);
        let (route, mut forge) = self.route(&run, &way, forge)?;
        let branches = self.outgoing(&run, &Selection { signs_off, ..selection.clone() }, &way, &route)?;
        let (report, secrets, commands) = (self.report(&run)?, self.secrets(&run.state)?, gates.commands(&run));
        let (repository, mut drafts) = (route.target.as_ref(), Vec::new());
        for outgoing in branches.iter().filter(|outgoing| !outgoing.items.is_empty()) {
            let open = match forge.as_ref().map(|forge| forge.find(outgoing.branches())) {
                Err(_) => None,
                Ok(Err(absence)) if absence.is_absence() => {
                    forge = Err(absence);
                    None
                }
                Ok(found) => found?,
            };
            if let Some(open) = &open
                && outgoing.replaces
                && open.is_aimed_elsewhere(outgoing.last.base.as_deref(), &outgoing.base)
            {
                let (address, new, old) = (open.address.clone(), open.base.clone(), outgoing.base.clone());
                return Err(Refusal::AimedElsewhere { address, new, old }.into());
            }
            let mut words = Description::of(Proposal {
                state: &run.state,
                report: &report,
                items: &outgoing.items,
                partial: &outgoing.partial,
                gates: &commands,
                repository,
                secrets: &secrets,
            });
            if let Some(branch) = &outgoing.stacked_on {
                words.stack_on(branch);
            }
            let wanted = words.applied(open.as_ref(), outgoing.template.as_deref(), &outgoing.last, &outgoing.base);
            let is_new =
                |picture: &(String, PathBuf)| open.is_none() || !outgoing.last.pictures.contains(&key(picture));
            let pictures =
                words.pictures.into_iter().filter_map(|(caption, it)| Some((caption, self.picture(&run, &it)?)));
            let pictures = pictures.filter(is_new).filter(|_| forge.is_ok()).take(PICTURES_AT_ONCE).collect();
            drafts.push(Draft { outgoing: outgoing.clone(), open, wanted, pictures, own_title: words.title });
        }
        Ok(Sending { run, way, signs_off, gates: gates.clone(), branches, drafts, forge })
    }

    /// As [`gate`](Self::gate), for each branch on which the gates are not known to have passed.
    pub fn gate_sending<'a>(
        &self,
        sending: &'a Sending,
        engine: impl FnOnce(RunRepository) -> std::result::Result<Engine, EngineError>,
    ) -> std::result::Result<Gated<'a, Sending>, GateError> {
        self.pass(sending, &sending.run, &sending.ungated(), &sending.gates, engine)
    }

    /// Pushes each branch, and opens or updates its pull request. After an error, all of it can be done again.
    pub fn send(&self, gated: &Gated<'_, Sending>, mut tell: impl FnMut(&Draft, Delivery<'_>)) -> Result<()> {
        let Sending { run, way, signs_off, gates, drafts, forge, .. } = gated.work();
        for draft @ Draft { outgoing, open, wanted, pictures, own_title } in drafts {
            self.push_for_review(outgoing, way, &gates.commands(run))?;
            self.files(&run.state.branch).change_handover(|handover| handover.signs_off |= signs_off)?;
            if !outgoing.is_pushed() {
                tell(draft, Delivery::Pushed);
            }
            let mut is_ready = false;
            let address = match (forge, open) {
                (Err(why), _) => {
                    tell(draft, Delivery::NotOpened(why));
                    continue;
                }
                (Ok(forge), None) => match forge.open(outgoing.branches(), &wanted.title, &wanted.body) {
                    Err(ForgeError::NoDrafts) => {
                        is_ready = true;
                        forge.open_ready(outgoing.branches(), &wanted.title, &wanted.body)?
                    }
                    opened => opened?,
                },
                (Ok(forge), Some(open)) => {
                    if open != wanted {
                        forge.update(wanted)?;
                    }
                    open.address.clone()
                }
            };
            self.note_sent(outgoing, Some((&address, own_title)))?;
            match open {
                None => tell(draft, Delivery::Opened(&address)),
                Some(_) if draft.is_news() => tell(draft, Delivery::Updated(&address)),
                Some(_) => tell(draft, Delivery::Unchanged(&address)),
            }
            if is_ready {
                tell(draft, Delivery::NoDraft);
            }
            match forge.as_ref().ok().filter(|_| !pictures.is_empty()).map(|forge| forge.attach(&address, pictures)) {
                Some(Ok(())) => {
                    self.files(&run.state.branch).change_handover(|handover| {
                        handover
                            .sent
                            .entry(outgoing.branch().to_owned())
                            .or_default()
                            .pictures
                            .extend(pictures.iter().map(key));
                    })?;
                    tell(draft, Delivery::Pictured);
                }
                Some(Err(why)) => tell(draft, Delivery::NotPictured(&why)),
                None => {}
            }
        }
        Ok(())
    }
}

fn key((caption, file): &(String, PathBuf)) -> String {
    format!("{caption} {}", file.file_name().unwrap_or_default().display())
}

impl std::fmt::Debug for Sending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sending").field("drafts", &self.drafts).finish_non_exhaustive()
    }
}
