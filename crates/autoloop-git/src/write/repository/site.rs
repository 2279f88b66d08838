//! Where the run's processes run.

use autoloop_core::ports::{GitView, PortResult, Site, Sited};
use autoloop_core::state::Slot;

use super::git_settings;
use super::handle::RunRepository;
use crate::worktree::layout::Layout;
use crate::write::worktrees::FAILURE_LOGS;

impl Sited for RunRepository {
    fn site(&self) -> PortResult<Site> {
        let (db, root) = (&self.checkout.db, self.worktree.root());
        let mut site = Site::new(root.into(), self.files.transcripts().into(), self.files.marker().to_owned());
        site.checkout = Some(db.root.clone().into());
        site.git_dir = Some(db.common_dir.clone().into());
        site.private = vec![db.common_dir.join("autoloop").into()];
        site.pictures = Some(self.files.pictures().into());
        site.failure_logs = Some(root.with_file_name(FAILURE_LOGS).into());
        git_settings::write(db, &self.worktree.annex())?;
        site.git_config = git_settings::including(db, &self.worktree.annex());
        site.annex = Some(self.worktree.annex().into());
        let user_settings = git_settings::shown(db, false);
        let view_of = |layout: &Layout| GitView {
            own_git_dir: layout.git_dir.clone().into(),
            folder: layout.git_view().into(),
            repository_settings: git_settings::for_stand_in(db, &layout.annex(), layout.has_reftable),
            user_settings: user_settings.clone(),
        };
        site.git_view = Some(view_of(self.worktree.layout()));
        site.grants = self.grants.clone();
        self.checkout.add_allowed(&mut site.grants)?;
        if let Some((lane, hidden)) = &self.on_stage {
            site.lane = Some(*lane);
            site.private.extend(hidden.iter().cloned());
        }
        let of_slot = |slot: Slot| {
            let (layout, mut own) = (self.worktree.layout_of(slot), site.clone());
            // Ending what one job left must not end the others.
            (own.slot, own.lane, own.marker) = (slot, slot.lane(), format!("{}:{slot}", site.marker));
            (own.git_config, own.annex) = (git_settings::including(db, &layout.annex()), Some(layout.annex().into()));
            own.git_view = Some(view_of(&layout));
            own.worktree = layout.root.into();
            own
        };
        site.others = Slot::others().map(of_slot).collect();
        Ok(site)
    }
}
