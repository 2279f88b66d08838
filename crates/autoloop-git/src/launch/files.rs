//! The user's files that bear on a launch: the two config files, and a prepared STATE.json.

use std::fs::File;

use autoloop_core::launch::{self, CONFIG_FILE, Config, KnownRun, Work};
use autoloop_core::paths::STATE_FILE;
use autoloop_core::{Input, InputError, LaunchError, import};
use camino::Utf8PathBuf;
use etcetera::BaseStrategy;

use crate::Checkout;
use crate::error::Result;

/// In the platform's folder for settings.
const USER_CONFIG_FILE: &str = "autoloop/config.toml";

impl Checkout {
    /// The config file at the top of the checkout, on top of the user's own.
    pub fn config(&self) -> Result<Config> {
        let of_project = self.read_config(CONFIG_FILE, self.is_committed(CONFIG_FILE))?;
        let folders = etcetera::choose_base_strategy().ok();
        let users = folders.and_then(|folders| Utf8PathBuf::try_from(folders.config_dir().join(USER_CONFIG_FILE)).ok());
        match users.filter(|path| path.exists()) {
            Some(path) => Ok(of_project.over(self.read_config(path.as_str(), false)?)?),
            None => Ok(of_project),
        }
    }

    /// The text of the project's config file, which is empty if there is none.
    pub fn config_text(&self) -> Result<String> {
        Ok(self.read_input(CONFIG_FILE, Input::read)?.map(|input| input.text).unwrap_or_default())
    }

    fn read_config(&self, name: &str, is_committed: bool) -> Result<Config> {
        let Some(input) = self.read_input(name, Input::read)? else { return Ok(Config::default()) };
        let mut config = Config::read(name, &input.text, is_committed)?;
        config.warnings.extend(input.warning(name));
        Ok(config)
    }

    /// The prepared work, unless its run has begun.
    pub(super) fn prepared_work(&self, runs: &[KnownRun]) -> Result<Option<Work>> {
        let is_a_record = self.head().is_ok_and(|head| runs.iter().any(|run| run.state.branch == head.branch));
        let Some(input) = (!is_a_record).then(|| self.read_input(STATE_FILE, Input::read_state)).transpose()?.flatten()
        else {
            return Ok(None);
        };
        let imported = import::read(&input.text).map_err(|error| LaunchError::file(STATE_FILE, error))?;
        let (state, notes) = (imported.state, imported.notes.iter().map(|note| format!("{STATE_FILE}: {note}")));
        if launch::has_begun(&state, runs.iter().map(|run| &run.state)) {
            return Ok(None);
        }
        if state.branch.starts_with("autonomous/")
            && self.is_name_taken(&state.branch)
            && self.fetch_run(&state.branch)?
        {
            return Err(LaunchError::OnRemote(state.branch).into());
        }
        let notes = notes.chain(input.warning(STATE_FILE)).collect();
        let is_committed = self.is_committed(STATE_FILE);
        Ok(Some(Work { file: Some(STATE_FILE.to_owned()), is_committed, notes, ..state.into() }))
    }

    fn read_input(
        &self,
        name: &str,
        read: fn(File) -> std::result::Result<Input, InputError>,
    ) -> Result<Option<Input>> {
        let path = self.root().join(name);
        let input = path.exists().then(|| File::open(path).map_err(InputError::from).and_then(read));
        Ok(input.transpose().map_err(|error| LaunchError::file(name, error))?)
    }
}
