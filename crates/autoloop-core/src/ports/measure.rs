//! A measurement of an embedder's own.

use crate::data::state::{Item, Measurement};

/// A measurement that every change has to get through, once it has passed the gate and its item's check.
///
/// The engine runs its commands as it runs the gate: in the sandbox, and beside the jobs of other changes. Either method
/// may be called more than once for a change, so neither should have an effect.
pub trait Measure {
    /// The commands to run for a change to these paths. With none, the change is not measured.
    fn commands(&self, item: &Item, paths: &[String]) -> Vec<(Version, String)>;

    /// What it means that they did this. `runs` has one entry for each command, in their order.
    fn conclude(&self, item: &Item, runs: &[Measurement]) -> Conclusion;
}

/// The files that a command of a [`Measure`] runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Version {
    /// The project without the change.
    Before,
    /// The project with it.
    After,
}

/// What a [`Measure`] has found. Each text is a sentence or two.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Conclusion {
    /// Nothing is worth saying.
    Nothing,
    /// The report gives this among the item's facts.
    Fact(String),
    /// The change lands, and its item is in doubt for this reason.
    Doubt(String),
    /// The attempt has failed, and the next session is told this.
    Refusal(String),
}
