//! What `accept` and `pr` share: choosing work, running the gate on the result, and handing conflicts back.

mod choice;
mod gate;

pub(crate) use choice::{ChoiceArgs, hand_back, listed};
pub(crate) use gate::{GateArgs, until_settled};
