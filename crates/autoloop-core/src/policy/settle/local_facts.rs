//! What a branch that comes from the remote cannot change.

use serde::{Deserialize, Serialize};

use super::books::remember;
use crate::data::state::{Network, Posture, Settings, Spend, State};

const OTHER_COMMANDS: &str = "The remote's branch has another agent, set-up, gate or service than this machine had \
                              agreed to, and the run kept its own; pass the others as flags if you want them.";

/// How the run stood on this machine before it went on from the remote's tip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LocalFacts {
    posture: Posture,
    settings: Settings,
    spend: Spend,
}

impl LocalFacts {
    pub(crate) fn of(state: &State) -> Self {
        Self { posture: state.posture(), settings: state.settings.clone(), spend: state.spend().clone() }
    }

    /// A fenced run stays fenced and restricted, it runs the commands that were agreed to here, and what was spent stays spent.
    pub(crate) fn impose(&self, state: &mut State) {
        if self.posture == Posture::WorkspaceContained {
            state.permission_mode = Some(self.posture);
        }
        if self.settings.network() == Network::Restricted {
            state.settings.network = self.settings.network;
        }
        let Settings { command, agent_args, setup, fix, verify, final_verify, services, .. } = self.settings.clone();
        let agreed =
            Settings { command, agent_args, setup, fix, verify, final_verify, services, ..state.settings.clone() };
        if std::mem::replace(&mut state.settings, agreed) != state.settings {
            remember(&mut state.record.distrust, [OTHER_COMMANDS.to_owned()]);
        }
        let size = |spend: &Spend| (spend.usd, spend.tokens.total(), spend.unpriced_sessions);
        if size(&self.spend) > size(state.spend()) {
            state.record.spend = self.spend.clone();
        }
    }
}
