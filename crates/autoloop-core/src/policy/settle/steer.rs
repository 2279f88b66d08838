//! What the user's `add`, `answer`, `retry` and `skip` do to a run.

use super::assent::{self, Assent};
use super::{autopilot, books, evidence, growth, waiting};
use crate::data::request::{Addressee, Request, RequestId};
use crate::data::state::{BlockCause, Consent, Item, ItemId, Origin, State, Status};
use crate::data::text;
use crate::policy::schedule::queue;

const ANSWERS_KEPT: usize = 10;

/// A command that cannot be applied to a run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SteerError {
    /// No item has this id.
    #[error("there is no item `{0}`")]
    NoItem(ItemId),
    /// No item or decision goes by this name.
    #[error("`{0}` is neither an item's id nor a decision's number")]
    NoAddressee(ItemId),
    /// The id of a new item is in use.
    #[error("there is an item `{0}` already; choose another id")]
    Taken(ItemId),
    /// The item has nothing to retry.
    #[error("item {0} is {1}, so the run will work on it as it is")]
    NotBlocked(ItemId, Status),
    /// The item is done, so there is nothing to skip.
    #[error("item {0} is done")]
    Done(ItemId),
    /// Nothing can land while the gate fails, so its repair cannot be skipped.
    #[error("item {0} repairs the gate, without which nothing can land")]
    Repair(ItemId),
    /// Other items have taken this one's place.
    #[error("item {0} was replaced by {1}; name one of those")]
    Replaced(ItemId, String),
    /// The answer to a proposal is neither a yes nor a no.
    #[error("this is a proposal, and the answer is not a clear yes or no; begin it with one of those")]
    Unclear,
    /// The title or the answer has no words.
    #[error("the text is empty; say it in words")]
    Empty,
}

/// Where an item is to go in the queue.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shift {
    /// Before all that wait.
    First,
    /// One place up.
    Earlier,
    /// One place down.
    Later,
}

impl State {
    /// What the user means by `name`: an item's id, or a decision's number, which `d2` makes plain.
    /// A bare number is an item's only if that item is blocked or no such decision is open.
    pub fn addressee(&self, name: &str) -> Result<Addressee, SteerError> {
        let item = self.item(&name.into());
        let number = name
            .trim_start_matches(['d', 'D', '#'])
            .parse()
            .ok()
            .filter(|number| (1..=self.decisions_for_user.len()).contains(number));
        let is_open = |number| self.open_decisions().any(|(open, _)| open == number);
        match (item, number) {
            (Some(item), Some(number)) if item.status != Status::Blocked && is_open(number) => {
                Ok(Addressee::Decision(number))
            }
            (Some(item), _) => Ok(Addressee::Item(item.id.clone())),
            (None, Some(number)) => Ok(Addressee::Decision(number)),
            (None, None) => Err(SteerError::NoAddressee(name.into())),
        }
    }

    /// Applies a request that changes the queue to this copy of the state, and says what it did.
    /// On a run that has begun, only the engine's copy counts: post the request to it.
    pub fn steer(&mut self, request: &Request) -> Result<String, SteerError> {
        let did = match request {
            Request::Add { item } => add(self, item, self.queue.len())?,
            Request::AddFirst { item } => {
                let did = add(self, item, 0)?;
                self.current = self.queue.first().map(|item| item.id.clone());
                did
            }
            Request::Skip { item } => skip(self, item)?,
            Request::Answer { text, .. } if text.trim().is_empty() => return Err(SteerError::Empty),
            Request::Answer { to, text } => answer(self, to, text)?,
            Request::Retry { item } => {
                let at = position(self, item)?;
                if self.queue[at].is_workable() {
                    return Err(SteerError::NotBlocked(item.clone(), self.queue[at].status));
                }
                reopen(&mut self.queue[at]);
                format!("Reopened item {item}.")
            }
            Request::Move { item, before } => move_item(self, item, before.as_ref())?,
            _ => return Ok(String::new()),
        };
        if self.is_started() {
            let reopens = matches!(request, Request::Answer { .. } | Request::Retry { .. });
            let current = self.current.as_ref().and_then(|id| self.item(id));
            // An item that has not been begun must not stay ahead of one that is opened above it.
            if reopens && current.is_some_and(|item| item.status == Status::Open) {
                self.current = None;
            }
            queue::point_at_next(self);
        }
        Ok(did)
    }

    /// The blocked items that a retry could help. One that has asked a question needs the answer.
    pub fn retriable(&self) -> Vec<ItemId> {
        let is_stuck = |item: &&Item| item.status == Status::Blocked && item.is_left() && !self.awaits_answer(item);
        self.queue.iter().filter(is_stuck).map(|item| item.id.clone()).collect()
    }

    /// The request that moves an item among those that wait for their turn.
    pub fn moving(&self, item: &ItemId, shift: Shift) -> Request {
        let waiting = self.queue.iter().filter(|other| other.status == Status::Open || other.id == *item);
        let waiting = Vec::from_iter(waiting.map(|other| &other.id));
        let at = waiting.iter().position(|id| *id == item).unwrap_or(0);
        let before = match shift {
            Shift::First => 0,
            Shift::Earlier => at.saturating_sub(1),
            Shift::Later => at + 2,
        };
        Request::Move { item: item.clone(), before: waiting.get(before).map(|id| (*id).clone()) }
    }

    /// Whether one of the item's questions is open.
    pub fn awaits_answer(&self, item: &Item) -> bool {
        self.open_decisions().any(|(_, decision)| item.record.questions.iter().any(|it| it == decision.question()))
    }
}

pub(crate) fn has_applied(state: &State, id: &RequestId) -> bool {
    state.record.requests.iter().any(|applied| applied == id.as_str())
}

/// Whether one of the requests that still wait sets this item aside.
pub(crate) fn will_skip(state: &State, waiting: &[(RequestId, Request)], id: &ItemId) -> bool {
    let is_its_skip = |request: &Request| matches!(request, Request::Skip { item } if item == id);
    waiting.iter().any(|(name, request)| {
        is_its_skip(request) && !has_applied(state, name) && state.clone().steer(request).is_ok()
    })
}

/// Applies a request and records its id with it, so that it is applied once whenever the engine dies.
pub(crate) fn apply(state: &mut State, id: &RequestId, request: &Request) -> String {
    books::remember(&mut state.record.requests, [id.as_str().to_owned()]);
    state.steer(request).unwrap_or_else(|error| format!("A command of the user's came too late: {error}."))
}

fn position(state: &State, id: &ItemId) -> Result<usize, SteerError> {
    let at = state.position(id).ok_or_else(|| SteerError::NoItem(id.clone()))?;
    let steps: Vec<_> = state.queue[at].record.replaced_by.iter().map(ItemId::as_str).collect();
    if steps.is_empty() { Ok(at) } else { Err(SteerError::Replaced(id.clone(), text::some_of(&steps, 10))) }
}

fn add(state: &mut State, wanted: &Item, at: usize) -> Result<String, SteerError> {
    if wanted.title.trim().is_empty() {
        return Err(SteerError::Empty);
    }
    if state.item(&wanted.id).is_some() {
        return Err(SteerError::Taken(wanted.id.clone()));
    }
    wanted.depends_on.iter().try_for_each(|id| position(state, id).map(drop))?;
    let id = if wanted.id.as_str().is_empty() { growth::free_id(state, "added-") } else { wanted.id.clone() };
    let did = format!("Added item {id}: {}", text::one_line(&wanted.title, 200));
    let mut item = Item { id, status: Status::Open, evidence: None, record: Box::default(), ..wanted.clone() };
    item.record.origin = Origin::Added;
    state.queue.insert(at, item);
    Ok(did)
}

fn move_item(state: &mut State, id: &ItemId, before: Option<&ItemId>) -> Result<String, SteerError> {
    let from = position(state, id)?;
    let to = before.map_or(Ok(state.queue.len()), |other| position(state, other))?;
    let item = state.queue.remove(from);
    state.queue.insert(if to > from { to - 1 } else { to }, item);
    // It would otherwise come first, wherever it stands.
    state.current = None;
    Ok(before.map_or(format!("Moved item {id} to the end."), |other| format!("Moved item {id} before item {other}.")))
}

fn skip(state: &mut State, id: &ItemId) -> Result<String, SteerError> {
    let at = position(state, id)?;
    match &mut state.queue[at] {
        item if item.status == Status::Done => return Err(SteerError::Done(id.clone())),
        item if item.record.origin == Origin::Repair && state.record.gate_is_red() => {
            return Err(SteerError::Repair(id.clone()));
        }
        item => item.status = Status::Skipped,
    }
    let waiting = state.queue.iter().filter(|item| item.is_left() && item.depends_on.contains(id));
    Ok(match waiting.map(|item| item.id.as_str()).collect::<Vec<_>>().as_slice() {
        [] => format!("Skipped item {id}."),
        waiting => format!("Skipped item {id}. What depends on it will not be done: {}.", text::some_of(waiting, 10)),
    })
}

fn answer(state: &mut State, to: &Addressee, text: &str) -> Result<String, SteerError> {
    let asks = |item: &Item, question: &str| item.record.questions.iter().any(|asked| asked == question);
    let (items, decisions): (Vec<usize>, Vec<usize>) = match to {
        Addressee::Item(id) => {
            let at = position(state, id)?;
            let open = state.open_decisions().filter(|(_, decision)| asks(&state.queue[at], decision.question()));
            (vec![at], open.map(|(number, _)| number).collect())
        }
        Addressee::Decision(number) => {
            let decision = number.checked_sub(1).and_then(|at| state.decisions_for_user.get(at));
            let question = decision.ok_or_else(|| SteerError::NoAddressee(number.to_string().into()))?.question();
            let askers = (0..state.queue.len())
                .filter(|at| asks(&state.queue[*at], question) && !state.queue[*at].is_replaced());
            (askers.collect(), vec![*number])
        }
    };
    let is_held_back =
        |item: &Item| item.record.blocked.as_ref().is_some_and(|block| block.cause == BlockCause::HeldBack);
    let is_proposal = decisions.iter().any(|number| autopilot::is_proposal(state, *number))
        || items.iter().any(|at| is_held_back(&state.queue[*at]));
    let assent = assent::read(text);
    if is_proposal && assent == Assent::Unclear {
        return Err(SteerError::Unclear);
    }
    let is_declined = is_proposal && assent == Assent::No;
    let (mut did, mut exchange) = (Vec::new(), String::new());
    for number in decisions {
        let decision = &mut state.decisions_for_user[number - 1];
        decision.set_answer(text);
        exchange += &format!("Asked: {}\n", decision.question());
        did.push(format!("Answered decision {number}."));
        if is_declined {
            did.push("The proposal is declined.".to_owned());
        } else {
            did.extend(autopilot::take_up_proposal(state, number, text).map(|id| format!("It is now item {id}.")));
        }
    }
    let still_open: Vec<_> = state.open_decisions().map(|(_, decision)| decision.question().to_owned()).collect();
    for at in items {
        let item = &mut state.queue[at];
        if is_declined && is_held_back(item) {
            item.status = Status::Skipped;
            did.push(format!("Set item {} aside.", item.id));
            continue;
        }
        // The question of a held change is its item's latest, and an answer to an earlier one is no answer to it.
        let is_open = |question: &String| still_open.contains(question);
        let was_held = item.consent() == Some(Consent::Asked) || is_held_back(item);
        if was_held && item.record.questions.last().is_some_and(is_open) {
            item.record.answers.push(format!("{exchange}Answer: {text}"));
            did.push(format!("The change for item {} still waits for its own answer.", item.id));
            continue;
        }
        let held = item.record.waiting.take().filter(|change| change.consent.is_some());
        reopen(item);
        item.record.waiting = held.and_then(|change| waiting::answered(change, text));
        // A yes to some other question of the agent's allows nothing.
        item.record.approved |= is_proposal && item.record.origin == Origin::Survey && assent == Assent::Yes;
        item.record.answers.push(format!("{exchange}Answer: {text}"));
        item.record.answers.drain(..item.record.answers.len().saturating_sub(ANSWERS_KEPT));
        did.push(match item.consent() {
            Some(Consent::Given) => {
                format!("The change for item {} will be gated and land, with no new session.", item.id)
            }
            _ if was_held && assent == Assent::Qualified => format!(
                "Only a bare yes allows the change, so item {} is open, and its agent will see the answer.",
                item.id
            ),
            _ => format!("Item {} is open, and its agent will see the answer.", item.id),
        });
    }
    Ok(did.join(" "))
}

pub(super) fn reopen(item: &mut Item) {
    let (was_done, known) = (item.status == Status::Done, item.record.facts.clone());
    if was_done {
        item.record.superseded_commits = item.record.commits.len();
    }
    (item.status, item.evidence) = (Status::Open, None);
    (item.record.strikes, item.record.blocked, item.record.waiting) = (0, None, None);
    (item.record.excuses, item.record.number.without_gain) = (0, 0);
    evidence::forget(&mut item.record);
    // The steps that it has landed stay, and the next session may have nothing to add to them.
    if !was_done {
        let facts = &mut item.record.facts;
        (facts.proof, facts.mutation, facts.reach) = (known.proof, known.mutation, known.reach);
    }
}
