//! Where the run's processes run.

use autoloop_core::ports::{PortResult, Site, Sited};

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
        site.git_config = git_settings::included(db, &self.worktree.annex())?;
        site.annex = Some(self.worktree.annex().into());
        site.grants = self.grants.clone();
        Ok(site)
    }
}
