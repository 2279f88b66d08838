//! Options as they are stored: in `autoloop.toml`, a routine or an armed start.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::error::{LaunchError, Result};
use super::options::Options;
use crate::data::grants::Grants;
use crate::data::state::{Posture, State};
use crate::reading::files::fits;
use crate::reading::syntax;

/// The config file, at the top of the checkout.
pub const CONFIG_FILE: &str = "autoloop.toml";

/// The keys that a committed file may set. No other is, since it might widen the fence, act outside it, send something
/// or answer for the user.
const COMMITTED: &str = "plan autopilot max-diff-lines service runner command model plan-model parallel agent-arg \
    fallback permission-mode limit promise limit-pattern verify fix final-verify check setup accept-failing \
    gate-retries junit allow-test-removal protect unprotect allow-file proof no-proof review review-runner \
    review-model no-review no-fresh-clone network fence-setup until max budget-usd budget-tokens reserve attempts \
    timeout idle-timeout gate-timeout webhook-format from topic allow-dirty no-push";

/// A config file, less whatever it has no right to say; or a project's on top of the user's.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// What counts of it.
    pub options: Options,
    /// A committed file may have come from anyone, so it is not the user's consent.
    pub(super) has_committed_set_up: bool,
    committed_commands: Vec<String>,
    accepts_full_access: bool,
    /// The keys that it sets to `false`, or to an empty list. A file that came with the project switches nothing off.
    switched_off: Vec<String>,
    /// What the user should know of how it was read.
    pub warnings: Vec<String>,
}

impl Config {
    /// Reads the text of the file `name`.
    pub fn read(name: &str, text: &str, is_committed: bool) -> Result<Self> {
        let options: Options = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            let line = before.map(|before| format!("line {}: ", before.matches('\n').count() + 1)).unwrap_or_default();
            let cause = error.message().split(", expected one of `queue").next().unwrap_or_default();
            LaunchError::file(name, format!("{line}{cause}; its keys are the options of `autoloop run --help-all`"))
        })?;
        let mut keys = options.to_keys();
        let ignored: Vec<_> = keys.keys().filter(|key| is_committed && !fits(COMMITTED, key)).cloned().collect();
        keys.retain(|key, _| !ignored.contains(key));
        keys.retain(|key, value| !is_committed || key != "network" || value != "open");
        let warning = format!(
            "{name} is committed, so what only you can allow is ignored in it ({}); pass those as flags",
            ignored.join(", ")
        );
        let (options, written) = (Options::from_keys(&keys)?, syntax::toml(text).unwrap_or_default());
        let switched_off = syntax::members(&written).filter(|(_, value)| !is_committed && is_unset(value));
        Ok(Self {
            has_committed_set_up: is_committed && options.setup.is_some(),
            committed_commands: if is_committed { commands_of(&options) } else { Vec::new() },
            accepts_full_access: !is_committed && options.accepts_full_access(),
            switched_off: switched_off.map(|(key, _)| key.replace('_', "-")).collect(),
            warnings: Vec::from_iter((!ignored.is_empty()).then_some(warning)),
            options,
        })
    }

    /// A project's config, with the gaps filled from the user's. Rules and grants add up.
    pub fn over(self, users: Config) -> Result<Self> {
        let (mut keys, own) = (users.options.to_keys(), self.options.to_keys());
        let standing_yes = keys.remove("yes").map(|_| {
            "`yes` is ignored in your own config file, since it would answer for every repository; pass --yes"
                .to_owned()
        });
        keys.retain(|key, _| key.starts_with("no-") || adds_up(key) || !self.switched_off.contains(key));
        if self
            .options
            .chosen_runner()
            .is_some_and(|runner| users.options.chosen_runner().is_some_and(|it| it != runner))
        {
            keys.retain(|key, _| !["runner", "model", "plan-model", "agent-arg"].contains(&key.as_str()));
        }
        for (key, mut value) in own {
            if let Some((more, earlier)) = value.as_array_mut().zip(keys.get(&key).and_then(Value::as_array)) {
                more.extend(earlier.iter().filter(|_| adds_up(&key)).cloned());
            }
            keys.insert(key, value);
        }
        Ok(Self {
            options: Options::from_keys(&keys)?,
            accepts_full_access: self.accepts_full_access
                || users.options.permission_mode == Some(Posture::UnattendedFullAccess),
            warnings: [users.warnings, Vec::from_iter(standing_yes), self.warnings].concat(),
            ..self
        })
    }

    /// Adds what it allows a run of `state`.
    pub(super) fn grant(&self, state: &State, grants: &mut Grants) -> Result<()> {
        grants.full_access |= self.accepts_full_access && state.posture() == Posture::UnattendedFullAccess;
        grants.committed_commands.clone_from(&self.committed_commands);
        self.options.grant(grants)
    }
}

fn commands_of(options: &Options) -> Vec<String> {
    let state = State { settings: options.settings(), ..State::for_queue(Vec::new()) };
    let of_task = [&options.check, &options.minimize, &options.maximize].into_iter().flatten().cloned();
    state.commands_of_run().map(|(_, command)| command.to_owned()).chain(of_task).collect()
}

fn adds_up(key: &str) -> bool {
    ["limit", "protect", "allow-host", "allow-write", "allow-read", "env", "copy", "notify", "webhook"].contains(&key)
}

fn is_unset(value: &Value) -> bool {
    [Value::Null, false.into(), Value::Array(Vec::new())].contains(value)
}

impl Options {
    /// The options that are set, under their keys in the config.
    pub fn to_keys(&self) -> Map<String, Value> {
        let all = serde_json::json!(self).as_object().cloned().unwrap_or_default();
        all.into_iter().filter(|(_, value)| !is_unset(value)).collect()
    }

    /// The reverse of [`Options::to_keys`].
    pub fn from_keys(keys: &Map<String, Value>) -> Result<Self> {
        Self::deserialize(keys).map_err(|error| {
            LaunchError::file("the stored options", format!("they cannot be read ({error}); set them again"))
        })
    }
}
