//! Keeping a login that an agent has renewed by putting a new file in the place of our link to it.

use std::fs;
use std::path::PathBuf;

use super::own_folders::put_text;
use super::rules::Rules;

/// Each stored login, with the link that leads there. It is written back when this is dropped.
pub(super) struct Renewals(Vec<(PathBuf, PathBuf)>);

impl Renewals {
    pub(super) fn watch(rules: &Rules, logins: &[PathBuf]) -> Self {
        let link_to = |login: &PathBuf| {
            let place = login.parent()?.canonicalize().ok()?.join(login.file_name()?);
            let (own, way) = rules.in_own_folder(&place)?;
            Some((login.canonicalize().ok()?, own.join(way)))
        };
        Self(logins.iter().filter_map(link_to).collect())
    }
}

impl Drop for Renewals {
    fn drop(&mut self) {
        for (login, link) in &self.0 {
            let is_replaced = link.symlink_metadata().is_ok_and(|found| found.is_file());
            // The agent could also have put a link to any folder of the user's on the way there.
            let is_in_place = link.canonicalize().is_ok_and(|real| real == *link);
            if is_replaced
                && is_in_place
                && let Ok(renewed) = fs::read_to_string(link)
            {
                put_text(login, &renewed).ok();
            }
        }
    }
}
