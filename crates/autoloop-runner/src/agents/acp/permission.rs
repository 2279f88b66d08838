//! Answering an agent's requests for permission, so that it never waits.

use std::path::{Component, Path, PathBuf};

use autoloop_core::state::Posture;
use serde_json::{Value, json};

use crate::agents::protocol::Context;

/// The fence is what contains an agent. A no only spares it an edit that would fail, and tells the user of it.
pub(super) struct Permissions {
    /// Where it may change files. `None` is anywhere.
    folders: Option<Vec<PathBuf>>,
}

impl Permissions {
    pub(super) fn of(&Context { job, site, scratch, .. }: &Context<'_>) -> Self {
        let own = [site.worktree.clone(), scratch.into(), "/tmp".into()];
        let given = own.into_iter().chain(site.grants.allow_write.iter().map(PathBuf::from));
        let folders = given.flat_map(|folder| [folder.canonicalize().ok(), Some(folder)]).flatten().collect();
        Self { folders: (job.posture != Posture::UnattendedFullAccess).then_some(folders) }
    }

    pub(super) fn allow(&self, call: &Value) -> bool {
        let is_edit = matches!(call["kind"].as_str(), Some("edit" | "delete" | "move"));
        let Some(folders) = self.folders.as_ref().filter(|_| is_edit) else { return true };
        let is_inside = |path: &Path| {
            let climbs = path.components().any(|part| part == Component::ParentDir);
            !climbs && (path.is_relative() || folders.iter().any(|folder| path.starts_with(folder)))
        };
        super::updates::paths(call).all(|path| is_inside(Path::new(path)))
    }
}

/// The answer that picks one of the options. One that would be remembered for the user's own sessions comes last.
pub(super) fn choose(options: &Value, is_allowed: bool) -> Value {
    let kinds = if is_allowed { ["allow_once", "allow_always"] } else { ["reject_once", "reject_always"] };
    let of_kind = |kind| options.as_array()?.iter().find(|option| option["kind"] == kind);
    match kinds.into_iter().find_map(of_kind) {
        Some(option) => json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}),
        None => cancelled(),
    }
}

pub(super) fn cancelled() -> Value {
    json!({"outcome": {"outcome": "cancelled"}})
}
