//! What a branch that comes from the remote cannot take back.

use serde::{Deserialize, Serialize};

use crate::data::state::{Posture, Spend, State};

/// How the run stood on this machine before it went on from the remote's tip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LocalFacts {
    posture: Posture,
    spend: Spend,
}

impl LocalFacts {
    pub(crate) fn of(state: &State) -> Self {
        Self { posture: state.posture(), spend: state.spend().clone() }
    }

    /// A fenced run stays fenced, and what was spent stays spent.
    pub(crate) fn impose(&self, state: &mut State) {
        if self.posture == Posture::WorkspaceContained {
            state.permission_mode = Some(self.posture);
        }
        let size = |spend: &Spend| (spend.usd, spend.tokens.total(), spend.unpriced_sessions);
        if size(&self.spend) > size(state.spend()) {
            state.record.spend = self.spend.clone();
        }
    }
}
