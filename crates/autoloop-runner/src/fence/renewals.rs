//! Keeping a login that an agent has renewed by putting a new file in the place of our link to it.

use std::fs;
use std::path::PathBuf;

use super::own_folders::put_text;
use super::rules::Rules;

/// They are written back when this is dropped.
pub(super) struct Renewals(Vec<Login>);

struct Login {
    file: PathBuf,
    link: PathBuf,
    at_start: String,
}

impl Renewals {
    pub(super) fn watch(rules: &Rules, logins: &[PathBuf]) -> Self {
        let link_to = |login: &PathBuf| {
            let place = login.parent()?.canonicalize().ok()?.join(login.file_name()?);
            let (own, way) = rules.in_own_folder(&place)?;
            Some(Login {
                file: login.canonicalize().ok()?,
                link: own.join(way),
                at_start: fs::read_to_string(login).ok()?,
            })
        };
        Self(logins.iter().filter_map(link_to).collect())
    }
}

impl Drop for Renewals {
    fn drop(&mut self) {
        for Login { file, link, at_start } in &self.0 {
            let is_replaced = link.symlink_metadata().is_ok_and(|found| found.is_file());
            // The agent could also have put a link to any folder of the user's on the way there.
            let is_in_place = link.canonicalize().is_ok_and(|real| real == *link);
            // The user may have logged in again meanwhile.
            let is_latest = fs::read_to_string(file).is_ok_and(|now| now == *at_start);
            if is_replaced
                && is_latest
                && is_in_place
                && let Ok(renewed) = fs::read_to_string(link)
            {
                put_text(file, &renewed).ok();
            }
        }
    }
}
