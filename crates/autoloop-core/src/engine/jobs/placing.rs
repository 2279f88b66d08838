//! Which waiting job gets which slot.

use super::{Agents, Job, Jobs, Order, Outcome, Place, Process, Urgency};
use crate::data::state::{Lane, Slot};
use crate::engine::error::Result;
use crate::prose::report::SpanKind;

impl Jobs {
    /// The lanes that there is room for, of so many that are wanted. With none, agents work in the main slot.
    pub(in crate::engine) fn lanes(&mut self, wanted: usize) -> Result<Vec<Slot>> {
        let room = if wanted < 2 { 0 } else { self.room()?.unwrap_or(0) };
        let lanes = Lane::all().take(if room < 2 { 0 } else { wanted.min(room) }).map(Slot::Lane);
        Ok(lanes.filter(|lane| !self.slots.is_retired(*lane)).collect())
    }

    /// How many slots there can be beside the main one. `None` until that can be told.
    pub(in crate::engine) fn room(&mut self) -> Result<Option<usize>> {
        if self.has_other_slots { self.slots.room() } else { Ok(Some(0)) }
    }

    /// The main slot, and then one more for each of so many lanes, as far as the lanes have left room.
    fn slots_for_commands(&mut self, lanes: usize) -> Result<Vec<Slot>> {
        let room = if lanes < 2 { 0 } else { self.room()?.unwrap_or(0).saturating_sub(lanes) };
        let others = Slot::gates().take(lanes.min(room));
        Ok([Slot::Main].into_iter().chain(others).filter(|slot| !self.slots.is_retired(*slot)).collect())
    }

    /// The slots for old copies, as far as the lanes and the slots for commands have left room.
    pub(in crate::engine) fn old_copies(&mut self, lanes: usize) -> Result<Vec<Slot>> {
        let room = self.room()?.unwrap_or(0).saturating_sub(if lanes < 2 { 0 } else { 2 * lanes });
        Ok(Slot::old_copies().take(room).filter(|slot| !self.slots.is_retired(*slot)).collect())
    }

    /// Starts every job that can start now, in a run of so many lanes.
    pub(in crate::engine) fn start_waiting(&mut self, lanes: usize, agents: Agents) -> Result<()> {
        self.waiting.retain(Order::is_wanted);
        self.running.retain(|_, running| running.process.is_some() || running.order.is_wanted());
        if self.is_idle() {
            self.end_queueing();
            return Ok(());
        }
        if self.inbox.must_stop_now() {
            self.stop_all();
            return Ok(());
        }
        let held_back =
            Vec::from_iter(self.running.iter().filter(|(_, it)| it.process.is_none()).map(|(slot, _)| *slot));
        for slot in held_back {
            self.go_on(slot, agents)?;
        }
        self.waiting.sort_by_key(|order| order.urgency);
        let (slots, mut is_held_up) = (self.slots_for_commands(lanes)?, false);
        for order in std::mem::take(&mut self.waiting) {
            let may_start = !is_held_up && (agents == Agents::Allowed || !order.job.is_session());
            match if may_start { self.slot_for(&order.job, &slots) } else { None } {
                Some(slot) => self.begin(slot, order, agents)?,
                None => {
                    // Nothing overtakes it, so the slots run dry and its turn comes.
                    is_held_up |= match order.job.place {
                        Place::AloneIn(_) => true,
                        Place::QuietIn(_) => !self.has_busy_lane(),
                        Place::Any | Place::In(_) => false,
                    };
                    self.waiting.push(order);
                }
            }
        }
        if lanes > 1 && self.waiting.iter().any(|order| order.urgency != Urgency::Label) {
            self.queued_since.get_or_insert(self.clock.timestamp());
        } else {
            self.end_queueing();
        }
        Ok(())
    }

    fn slot_for(&mut self, job: &Job, slots: &[Slot]) -> Option<Slot> {
        let others: Vec<_> = self.running.iter().filter(|(slot, _)| slot.lane().is_none()).map(|(_, it)| it).collect();
        let takes_turns = self.journal.entry().takes_turns;
        // The services run from the main worktree, and start anew for each command.
        let needs_services = job.command().is_some_and(|command| !command.services.is_empty());
        let place = match job.place {
            Place::Any if takes_turns => Place::AloneIn(Slot::Main),
            Place::Any if needs_services => Place::In(Slot::Main),
            Place::QuietIn(_) if self.has_busy_lane() => return None,
            Place::QuietIn(slot) => Place::AloneIn(slot),
            place => place,
        };
        if !others.is_empty() {
            let is_alone = |place| takes_turns || matches!(place, Place::AloneIn(_) | Place::QuietIn(_));
            if is_alone(place) || others.iter().any(|other| is_alone(other.order.job.place)) {
                return None;
            }
        }
        // A reviewer mostly waits for its model.
        let commands = others
            .iter()
            .filter(|it| matches!(it.process, Some(Process::SetUp | Process::Build)) || !it.order.job.is_session())
            .count();
        if commands > 0
            && !job.is_session()
            && !self.load.is_some_and(|it| it.fits(commands + 1, self.workers.machine()))
        {
            return None;
        }
        let free = |slot: &Slot| !self.running.contains_key(slot);
        if let Place::In(slot) | Place::AloneIn(slot) = place {
            return Some(slot).filter(free);
        }
        // A throwaway run keeps nothing that it builds, so in a cold worktree each would build everything.
        let usable = slots.iter().copied().filter(free).filter(|slot| !job.is_throwaway() || self.slots.is_warm(*slot));
        if job.is_session() {
            return usable.min_by_key(|slot| *slot == Slot::Main);
        }
        usable.min_by_key(|slot| (self.slots.built_for(*slot) != Some(&job.basis), !self.slots.is_warm(*slot)))
    }

    fn has_busy_lane(&self) -> bool {
        self.running.iter().any(|(slot, running)| slot.lane().is_some() && running.process.is_some())
    }

    /// Whether a job needs the lanes to stand still.
    pub(in crate::engine) fn wants_quiet(&self) -> bool {
        let mut orders = self.waiting.iter().chain(self.running.values().map(|running| &running.order));
        orders.any(|order| matches!(order.job.place, Place::QuietIn(_)) && order.is_wanted())
    }

    /// Has every process end soon, and starts no job that waits.
    pub(in crate::engine) fn stop_all(&mut self) {
        self.workers.stop_all();
        let held_back = self.running.extract_if(.., |_, running| running.process.is_none()).map(|(_, it)| it.order);
        for order in self.waiting.drain(..).chain(held_back) {
            order.end(Outcome::Stopped);
            self.has_news = true;
        }
    }

    pub(super) fn end_queueing(&mut self) {
        let Some(since) = self.queued_since.take() else { return };
        let now = self.clock.timestamp();
        if let Ok(length) = now.duration_since(since).try_into() {
            self.queued += length;
            self.journal.jot(|entry| entry.add_span(SpanKind::Queued, since, now));
        }
    }
}
