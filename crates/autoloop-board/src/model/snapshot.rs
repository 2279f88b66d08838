//! One run as it stands now, read anew for each request.

use autoloop_core::launch::{self, Options};
use autoloop_core::morning::{Choices, Fates, Stance};
use autoloop_core::ports::Request;
use autoloop_core::report::{self, Question, Surroundings};
use autoloop_core::state::{Item, ItemId, State};
use autoloop_core::{Phase, text};
use autoloop_git::{Checkout, Run};

use super::links::Links;
use super::runs::Place;
use crate::problem::{Problem, Result};

pub(crate) struct Snapshot {
    pub(crate) place: Place,
    pub(crate) links: Links,
    pub(crate) checkout: Checkout,
    pub(crate) run: Run,
    /// With what the user has asked for and no engine has taken yet.
    pub(crate) state: State,
    pub(crate) fates: Fates,
    pub(crate) choices: Choices,
    pub(crate) questions: Vec<Question>,
    pub(crate) is_driven: bool,
    /// It has been asked to end.
    pub(crate) is_ending: bool,
    /// It is paused, or has been asked to pause.
    pub(crate) is_paused: bool,
}

impl Snapshot {
    pub(crate) fn of(place: Place, root: &str) -> Result<Self> {
        Self::read(Links::new(root, &place.key), place)
    }

    /// The same run, as it stands by now.
    pub(crate) fn again(&self) -> Result<Self> {
        Self::read(self.links.clone(), self.place.clone())
    }

    fn read(links: Links, place: Place) -> Result<Self> {
        let checkout = Checkout::discover(&place.repository)?;
        let (requests, is_driven) = (place.files.requests()?, place.files.is_locked());
        let run = checkout.run(&place.branch)?.ok_or(Problem::NotFound("run"))?;
        let state = checkout.state_now(&run)?;
        let requests = || requests.iter().map(|(_, request)| request);
        let is_paused = run.presence.is_paused_after(requests());
        let is_ending = state.ending().is_none() && requests().any(Request::cancels);
        Ok(Self {
            links,
            fates: checkout.fates(&run)?,
            choices: place.files.choices()?,
            questions: report::questions(&state, &Surroundings::default()),
            place,
            checkout,
            run,
            state,
            is_driven,
            is_ending,
            is_paused,
        })
    }

    pub(crate) fn name(&self) -> &str {
        self.place.branch.strip_prefix("autonomous/").unwrap_or(&self.place.branch)
    }

    pub(crate) fn item(&self, id: &ItemId) -> Result<&Item> {
        self.state.item(id).ok_or(Problem::NotFound("item"))
    }

    pub(crate) fn question(&self, number: usize) -> Option<&Question> {
        self.questions.iter().find(|question| question.number == number)
    }

    pub(crate) fn stance(&self, item: &Item) -> Stance {
        self.choices.stance(item, &self.fates)
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.run.presence.phase == Phase::Ended
    }

    /// The limits with which it would get more done, if no engine is at work on it and it can.
    pub(crate) fn to_carry_on(&self) -> Option<Options> {
        if self.is_driven || self.place.files.grants().is_none() {
            return None;
        }
        launch::options_to_carry_on(&self.state, jiff::Timestamp::now())
    }

    /// A class for its badge, and what the run is doing.
    pub(crate) fn phase(&self) -> (&'static str, String) {
        let presence = &self.run.presence;
        match presence.phase {
            Phase::Ended => ("", "Ended".to_owned()),
            Phase::Interrupted => ("blocked", "Interrupted".to_owned()),
            _ if self.is_ending => ("claimed", "Ending".to_owned()),
            Phase::Paused => ("claimed", "Paused".to_owned()),
            _ if self.is_paused => ("claimed", "Pausing".to_owned()),
            Phase::Waiting => {
                let until = presence.waiting_until.map(|until| format!(" until {}", until.clock()));
                ("claimed", format!("Waiting{}", until.unwrap_or_default()))
            }
            _ => ("live", "Running".to_owned()),
        }
    }
}

/// An item's id and title, on one line.
pub(crate) fn heading(item: &Item) -> String {
    format!("{}: {}", item.id, text::one_line(&item.title, 200))
}
