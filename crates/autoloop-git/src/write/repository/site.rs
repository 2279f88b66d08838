//! Where the run's processes run.

use autoloop_core::ports::{PortResult, Site, Sited};
use autoloop_core::state::Lane;

use super::git_settings;
use super::handle::RunRepository;
use crate::write::worktrees::FAILURE_LOGS;

impl Sited for RunRepository {
    fn site(&self) -> PortResult<Site> {
        let (db, root) = (&self.checkout.db, self.worktree.root());
        let mut site = Site::new(root.into(), self.files.transcripts().into(), self.files.marker().to_owned());
        site.checkout = Some(db.root.clone().into());
        site.git_dir = Some(db.common_dir.clone().into());
        site.private = vec![db.common_dir.join("autoloop").into()];
        site.failure_logs = Some(root.with_file_name(FAILURE_LOGS).into());
        git_settings::write(db, &self.worktree.annex())?;
        site.git_config = git_settings::including(db, &self.worktree.annex());
        site.annex = Some(self.worktree.annex().into());
        site.grants = self.grants.clone();
        if let Some((lane, hidden)) = &self.on_stage {
            (site.lane, site.stage) = (Some(*lane), db.root.parent().map(Into::into));
            site.private.extend(hidden.iter().cloned());
        }
        let of_lane = |lane| {
            let (layout, mut own) = (self.worktree.layout_of(lane), site.clone());
            // Ending what one session left must not end the others.
            (own.lane, own.marker) = (Some(lane), format!("{}:lane-{lane}", site.marker));
            (own.git_config, own.annex) = (git_settings::including(db, &layout.annex()), Some(layout.annex().into()));
            own.worktree = layout.root.into();
            own
        };
        site.lanes = Lane::all().map(of_lane).collect();
        Ok(site)
    }
}
