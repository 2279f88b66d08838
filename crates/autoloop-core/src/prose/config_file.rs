//! The config file that `init` writes.

use toml_edit::DocumentMut;

use crate::data::text::one_line;
use crate::policy::launch::error::LaunchError;
use crate::policy::launch::{CONFIG_FILE, Options};
use crate::policy::tryout::Tryout;
use crate::reading::project::{Authority, Kind};

/// The keys that a tryout decides.
const FOUND: [&str; 6] = ["setup", "fence-setup", "fix", "verify", "final-verify", "accept-failing"];
/// The options that commands may pass only with.
const NEEDED: [&str; 7] = ["junit", "network", "allow-host", "env", "allow-read", "allow-write", "copy"];

impl Tryout {
    /// The text of `autoloop.toml`.
    pub fn config(&self) -> String {
        let settings = &self.settings;
        let command = |command: &Option<String>| command.as_deref().map(toml::Value::from);
        let switch = |is_on: bool| is_on.then_some(toml::Value::from(true));
        let gate = format!("The gate: no change lands unless this passes.{}", self.lacking());
        let entries = [
            (command(&settings.setup), "Prepares each new worktree, and runs again when the dependencies change."),
            (switch(settings.setup.is_some()), "It stays in the sandbox, where it was tried."),
            (command(&settings.fix), "Formats the files that an agent changed, before the gate sees them."),
            (command(&settings.verify), &gate),
            (
                command(&settings.final_verify),
                "The final gate runs only at the end of a run, and in `autoloop accept`.",
            ),
            (
                switch(settings.accept_failing == Some(true)),
                "The tests that fail at the start of a run may go on failing.",
            ),
        ];
        let entry =
            |(key, (value, purpose)): (&str, (Option<_>, &str))| Some(format!("\n# {purpose}\n{key} = {}\n", value?));
        let entries: String = FOUND.into_iter().zip(entries).filter_map(entry).collect();
        format!("# Settings for autoloop. Any option of `autoloop run --help-all` can be a key here.\n{entries}")
    }

    /// As [`Tryout::config`], with the other settings of the `earlier` text and the `flags` that it was tried with.
    pub fn config_over(&self, earlier: &str, flags: &Options) -> Result<String, LaunchError> {
        let mut rest: DocumentMut = earlier.parse().map_err(|error| LaunchError::file(CONFIG_FILE, error))?;
        let mut given = flags.to_keys();
        given.retain(|key, _| NEEDED.contains(&key.as_str()));
        rest.retain(|key, _| {
            !FOUND.contains(&key.replace('_', "-").as_str()) && !given.contains_key(&key.replace('_', "-"))
        });
        let mut added = toml::to_string(&given).map_err(|error| LaunchError::file(CONFIG_FILE, error))?;
        if !added.is_empty() {
            added.insert_str(0, "# The commands were tried with these. What widens the sandbox is ignored once this file is committed.\n");
        }
        let parts = [self.config(), added, rest.to_string()];
        let parts: Vec<_> = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty()).collect();
        Ok(parts.join("\n\n") + "\n")
    }

    /// Further lines of a comment, on what CI demands and the gate lacks.
    fn lacking(&self) -> String {
        let failed = self.tried.iter().filter(|it| !it.passed()).map(|it| &it.step);
        let demanded = failed.filter(|step| step.authority == Authority::Demanded && step.kind != Kind::Fix);
        let lines: String = demanded.map(|step| format!("\n#   {}", one_line(&step.command, 400))).collect();
        if lines.is_empty() {
            lines
        } else {
            format!("\n# The project also runs these, which did not pass when this file was written:{lines}")
        }
    }
}
