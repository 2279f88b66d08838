//! Iterations are numbered as they begin, and in lanes they end in any order.

use super::State;

impl State {
    pub(crate) fn has_spent(&self, number: u32) -> bool {
        number <= self.highest_spent() && !self.record.unspent.contains(&number)
    }

    /// The lowest number that is neither spent nor `taken`.
    pub(crate) fn next_iteration(&self, taken: &[u32]) -> u32 {
        let mut free = self.record.unspent.iter().copied().chain(self.highest_spent().saturating_add(1)..u32::MAX);
        free.find(|number| !taken.contains(number)).unwrap_or(u32::MAX)
    }

    pub(crate) fn spend_iteration(&mut self, number: u32) {
        let passed_over = self.highest_spent().saturating_add(1)..number;
        self.record.unspent.retain(|other| *other != number);
        self.record.unspent.extend(passed_over);
        self.iteration = self.iteration.saturating_add(1);
    }

    fn highest_spent(&self) -> u32 {
        self.iteration.saturating_add(self.record.unspent.len() as u32)
    }
}
