//! Options as they are stored: in `autoloop.toml`, a routine or an armed start.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::error::{LaunchError, Result};
use super::options::Options;
use crate::data::grants::Grants;
use crate::data::state::{Posture, State};

/// The config file, at the top of the checkout.
pub const CONFIG_FILE: &str = "autoloop.toml";

/// The keys that widen the fence, act outside it, send something or answer for the user.
const GRANTS: [&str; 11] = [
    "allow-write",
    "allow-read",
    "env",
    "trust-project",
    "allow-overage",
    "no-sign",
    "copy",
    "notify",
    "webhook",
    "desktop",
    "yes",
];

/// A project's `autoloop.toml`, less whatever it has no right to say.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// What counts of it.
    pub options: Options,
    /// It may then have come from anyone, so it is not the user's consent.
    pub(super) is_committed: bool,
    /// What the user should know of how it was read.
    pub warnings: Vec<String>,
}

impl Config {
    /// Reads the text of the file.
    pub fn read(text: &str, is_committed: bool) -> Result<Self> {
        let options: Options = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            let line = before.map(|before| format!("line {}: ", before.matches('\n').count() + 1)).unwrap_or_default();
            let cause = error.message().split(", expected one of `plan`").next().unwrap_or_default();
            LaunchError::file(CONFIG_FILE, format!("{line}{cause}; its keys are the options of `autoloop run --help`"))
        })?;
        let mut keys = options.to_keys();
        let ignored: Vec<_> = GRANTS.into_iter().filter(|key| is_committed && keys.remove(*key).is_some()).collect();
        if ignored.is_empty() {
            return Ok(Self { options, is_committed, warnings: Vec::new() });
        }
        let ignored = ignored.join(", ");
        let warning = format!(
            "{CONFIG_FILE} is committed, so what only you can allow is ignored in it ({ignored}); pass those as flags"
        );
        Ok(Self { options: Options::from_keys(&keys)?, is_committed, warnings: vec![warning] })
    }

    /// Adds what it allows a run of `state`.
    pub(super) fn grant(&self, state: &State, grants: &mut Grants) -> Result<()> {
        let accepts = !self.is_committed && self.options.accepts_full_access();
        grants.full_access |= accepts && state.posture() == Posture::UnattendedFullAccess;
        self.options.grant(grants)
    }
}

impl Options {
    /// The options that are set, under their keys in the config.
    pub fn to_keys(&self) -> Map<String, Value> {
        let all = serde_json::json!(self).as_object().cloned().unwrap_or_default();
        all.into_iter()
            .filter(|(_, value)| ![Value::Null, false.into(), Value::Array(Vec::new())].contains(value))
            .collect()
    }

    /// The reverse of [`Options::to_keys`].
    pub fn from_keys(keys: &Map<String, Value>) -> Result<Self> {
        Self::deserialize(keys).map_err(|error| {
            LaunchError::file("the stored options", format!("they cannot be read ({error}); set them again"))
        })
    }
}
