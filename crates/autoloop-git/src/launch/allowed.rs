//! What the user has allowed all runs of this repository, by answering a question.

use std::fs;

use autoloop_core::{Grants, LaunchError, Need};
use camino::Utf8PathBuf;
use serde_json::json;

use crate::Checkout;
use crate::error::{Context, Result, if_present};
use crate::system::durable::{self, Sync};

impl Checkout {
    /// The file that holds what [`Checkout::allow`] was given. The user may edit or delete it.
    pub fn allowed_file(&self) -> Utf8PathBuf {
        self.db.common_dir.join("autoloop/.allowed.json")
    }

    /// What every run of this repository is allowed, beyond its own options.
    pub fn allowed(&self) -> Result<Vec<Need>> {
        let path = self.allowed_file();
        let Some(bytes) = if_present(fs::read(&path)).on("read", &path)? else { return Ok(Vec::new()) };
        let text = autoloop_core::text::decode(&bytes).0;
        let grants: Grants = serde_json::from_str(&text)
            .map_err(|error| LaunchError::file(path.as_str(), format!("{error}; correct or delete the file")))?;
        Ok(grants.allowed())
    }

    /// Allows these to all later runs of this repository, on this machine.
    pub fn allow(&self, needs: &[Need]) -> Result<()> {
        let (mut all, path) = (Grants::default(), self.allowed_file());
        self.allowed()?.iter().chain(needs).for_each(|need| all.allow(need));
        let kept = json!({
            "allow_read": all.allow_read, "allow_write": all.allow_write, "env": all.env, "allow_host": all.allow_host,
        });
        fs::create_dir_all(path.parent().unwrap_or(&path)).on("write", &path)?;
        durable::replace(&path, format!("{kept:#}\n").as_bytes(), Sync::Now)
    }

    /// Adds all that is allowed to `grants`.
    pub fn add_allowed(&self, grants: &mut Grants) -> Result<()> {
        self.allowed().map(|needs| needs.iter().for_each(|need| grants.allow(need)))
    }
}
