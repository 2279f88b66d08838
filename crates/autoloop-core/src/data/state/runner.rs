//! The kinds of agent, and how STATE.json stores one.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::data::json::spelled_as_in_json;

/// The kind of agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Runner {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Any shell command.
    Command,
    /// Any shell command that speaks the Agent Client Protocol.
    Acp,
    /// Gemini CLI.
    Gemini,
    /// OpenCode.
    Opencode,
    /// Copilot CLI.
    Copilot,
    /// Aider.
    Aider,
}

spelled_as_in_json!(Runner);

impl Runner {
    /// Whether it is the user's own shell command.
    pub fn is_users_command(self) -> bool {
        matches!(self, Self::Command | Self::Acp)
    }
}

/// Format 1 allows three words for a runner, and programs validate against it. Any other runner is therefore stored
/// as `command`, with its own word under a second key.
macro_rules! stored {
    ($name:ident, $key:ident, $profile:ident, $meaning:literal) => {
        #[derive(Serialize, Deserialize, JsonSchema)]
        pub(super) struct $name {
            #[doc = $meaning]
            #[serde(skip_serializing_if = "Option::is_none")]
            $key: Option<Runner>,
            /// Which runner it really is, where the key before this one says `command`.
            #[serde(skip_serializing_if = "Option::is_none")]
            $profile: Option<Runner>,
        }

        impl $name {
            pub(super) fn serialize<S: Serializer>(runner: &Option<Runner>, to: S) -> Result<S::Ok, S::Error> {
                let $profile = runner.filter(|it| !matches!(it, Runner::Claude | Runner::Codex | Runner::Command));
                Serialize::serialize(&Self { $key: $profile.map(|_| Runner::Command).or(*runner), $profile }, to)
            }

            pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Runner>, D::Error> {
                let Self { $key, $profile } = Deserialize::deserialize(from)?;
                Ok($profile.filter(|_| $key == Some(Runner::Command)).or($key))
            }
        }
    };
}

stored!(Worker, runner, runner_profile, "The agent that does the work.");
stored!(Fallback, fallback, fallback_profile, "The runner to use while the first is unavailable.");
stored!(Reviewer, review_runner, review_runner_profile, "The reviewer's runner, in place of the run's.");
